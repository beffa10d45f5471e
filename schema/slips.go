package schema

import (
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// These values are of the right type, but a common slip in them would silently protect nothing.

var (
	// sqlEquality finds a = b between two plain names, and skips strings.
	sqlEquality  = lazy.Regexp(`'[^']*'|(?:^|[\s(])([A-Za-z_][\w.]*)\s*=\s*([A-Za-z_][\w.]*)\s*(?:$|\)|\b(?i:and|or)\b)`)
	slashedRegex = lazy.Regexp(`^/.+/([dgimsuy]*)$`)
	webURL       = lazy.Regexp(`^(?i:https?)://[^/\s]`)
)

func (f *fleet) checkSlips() {
	if url := f.root.Get("audit", "webhookUrl"); url.String() != "" && !url.Unknown && !webURL().MatchString(url.Text) {
		f.Errorf(url, "must be a URL that starts with http:// or https://, or else no audit line would arrive")
	}
	for _, source := range f.root.Get("sources").Items() {
		for _, pattern := range source.Get("redact", "patterns").Items() {
			f.checkRegex(pattern.Get("regex"))
		}
	}
}

func (f *fleet) checkRegex(n *tree.Node) {
	switch slashed := slashedRegex().FindStringSubmatch(n.String()); {
	case strings.ContainsFunc(n.String(), func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		f.Errorf(n, `holds a control character, as \b does inside double quotes; use single quotes in YAML, or else write \\b`)
	case slashed != nil && strings.Contains(slashed[1], "g"):
		f.Errorf(n, "would match its slashes and flags as text; leave them out, and start with (?i) to ignore case")
	case slashed != nil:
		f.Warnf(n, `matches its outer slashes as text; leave them out, or write \/ if they are meant`)
	}
}

// checkFilter refuses a row filter that lets every row through by mistake.
func (f *fleet) checkFilter(n *tree.Node) {
	if n.Kind == tree.ObjectNode && len(n.Kids) == 0 {
		f.Warnf(n, "is empty, so it hides no document")
	}
	for _, match := range sqlEquality().FindAllStringSubmatch(n.Text, -1) {
		if name := match[1]; name != "" && strings.EqualFold(name, match[2]) {
			f.Errorf(n, "compares %s with itself, which hides no row; an attribute is written :%s", name, lastSegment(name))
		}
	}
}
