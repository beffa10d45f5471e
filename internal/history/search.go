package history

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// Search writes the lines that match, oldest first: as text, or unchanged inside a JSON array.
func Search(logs Logs, filter Filter, asJSON bool, out io.Writer) (*Coverage, error) {
	w := bufio.NewWriterSize(out, 64<<10)
	found := 0
	coverage, err := logs.Read(func(line *Line) (err error) {
		if !filter.Matches(line) {
			return nil
		}
		found++
		if !asJSON {
			_, err = w.Write(line.appendText(w.AvailableBuffer()))
			return err
		}
		separator := ",\n"
		if found == 1 {
			separator = "[\n"
		}
		w.WriteString(separator)
		_, err = w.Write(line.Raw)
		return err
	})
	if err == nil && asJSON {
		if found == 0 {
			w.WriteString("[")
		}
		w.WriteString("\n]\n")
	}
	return coverage, cmp.Or(err, w.Flush())
}

// appendText writes the line for a person, on one line so that grep can choose further.
func (l *Line) appendText(b []byte) []byte {
	start := len(b)
	b = l.Time.UTC().AppendFormat(b, time.RFC3339)
	add := func(present bool, pieces ...string) {
		if present {
			b = append(b, "  "...)
			for _, piece := range pieces {
				b = append(b, piece...)
			}
		}
	}
	add(true, cmp.Or(l.Agent, "(no agent)"), "  ", l.Decision, "  ", cmp.Or(l.Tool, "(credentials)"))
	add(l.DryRun, "dry run")
	add(l.Preview, "preview")
	add(l.Replayed, "replayed")
	add(l.Count > 1, strconv.Itoa(l.Count), " requests")
	add(l.TokenLabel != "", "token ", l.TokenLabel)
	add(l.WriteID > 0, "write ", strconv.Itoa(l.WriteID))
	for _, use := range l.Uses {
		if !use.Implied {
			add(true, cmp.Or(use.Verb, "read"), " ", use.Table)
			b = appendNames(appendNames(b, " set(", use.Written), " (", use.Read)
		}
	}
	add(len(l.Uses) == 0 && len(l.Tables) > 0, strings.Join(l.Tables, ", "))
	add(l.Rows > 0, "rows ", strconv.Itoa(l.Rows))
	add(l.Changed != nil, "changed ", string(l.Changed))
	add(l.Statement != "", l.Statement)
	add(l.Code != "", l.Code)
	add(l.Reason != "", l.Reason)
	add(l.Rule != "", "rule: ", l.Rule)
	if slices.ContainsFunc(b[start:], func(c byte) bool { return c < ' ' || c > '~' }) {
		b = append(b[:start], review.OneLine(string(b[start:]))...)
	}
	return append(b, '\n')
}

func appendNames(b []byte, opening string, names []string) []byte {
	for _, name := range names {
		b = append(append(b, opening...), name...)
		opening = ", "
	}
	if len(names) > 0 {
		b = append(b, ')')
	}
	return b
}
