package lattice

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var accessWords = [...]string{"none", "read", "write"}

// spell writes the value as CUE, with what belongs to the layer under its name.
func (v Value) spell(layer string) string {
	var byPart [len(parts)]strings.Builder
	for _, entry := range v {
		out := &byPart[entry.Part]
		out.WriteString(quote(entry.Name))
		out.WriteString(": ")
		out.WriteString(entry.spell(parts[entry.Part].kind))
		out.WriteByte('\n')
	}
	var out strings.Builder
	for part := range byPart {
		if byPart[part].Len() == 0 {
			continue
		}
		if Part(part).Own() {
			fmt.Fprintf(&out, "own: %s: ", quote(layer))
		}
		fmt.Fprintf(&out, "%s: {\n%s}\n", quote(parts[part].label), byPart[part].String())
	}
	return "{" + out.String() + "}"
}

func (b Bound) spell(kind kind) string {
	switch kind {
	case access:
		return accessWords[b.Limit]
	case number:
		return fmt.Sprint("<=", b.Limit)
	case learnt:
		return strings.Join(b.Names, " | ")
	case texts:
		return "{" + members(b.Names) + "}"
	}
	patterns := make([]string, len(b.Names))
	for i, name := range b.Names {
		// A pattern is kept by another set only if one of that set's patterns covers it, stars and all.
		patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(escape(name)), `\*`, `(?:[^%]|%..)*`)
	}
	return fmt.Sprintf(`{%s[!~#"^(?:%s)$"#]: excluded}`, members(b.Names), strings.Join(patterns, "|"))
}

func members(names []string) string {
	var out strings.Builder
	for _, name := range names {
		out.WriteString(quote(name) + ": _, ")
	}
	return out.String()
}

func quote(name string) string { return `"` + escape(name) + `"` }

// escape keeps a label to plain ASCII. CUE would normalize other text, and a database does not.
func escape(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || strings.IndexByte(`%"\#`, c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func unescape(label string) string {
	name, err := url.PathUnescape(label)
	must(err)
	return name
}
