package history

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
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
			_, err = w.WriteString(line.text())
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

// text is the line for a person, on one line so that grep can choose further.
func (l *Line) text() string {
	parts := []string{Moment(l.Time), agentName(l.Agent), inspect.Printable(l.Decision), cmp.Or(inspect.Printable(l.Tool), "(credentials)")}
	add := func(present bool, text string) {
		if present {
			parts = append(parts, text)
		}
	}
	add(l.DryRun, "dry run")
	add(l.Preview, "preview")
	add(l.Replayed, "replayed")
	if l.Count > 1 {
		add(true, Counted(l.Count, "request"))
	}
	if l.TokenLabel != "" {
		add(true, fmt.Sprintf("token %q", l.TokenLabel))
	}
	if l.WriteID > 0 {
		add(true, fmt.Sprintf("write %d", l.WriteID))
	}
	for _, use := range l.Uses {
		what := cmp.Or(use.Verb, "read") + " " + use.Table
		if len(use.Written) > 0 {
			what += " set(" + strings.Join(use.Written, ", ") + ")"
		}
		if len(use.Read) > 0 {
			what += " (" + strings.Join(use.Read, ", ") + ")"
		}
		add(!use.Implied, inspect.Printable(what))
	}
	add(len(l.Uses) == 0 && len(l.Tables) > 0, listed(l.Tables))
	if l.Rows > 0 {
		add(true, Counted(l.Rows, "row"))
	}
	add(l.Statement != "", oneLine(l.Statement))
	if l.Reason != "" {
		add(true, oneLine(strings.TrimPrefix(l.Code+": "+l.Reason, ": ")))
	}
	if l.Rule != "" {
		add(true, "rule: "+oneLine(l.Rule))
	}
	return strings.Join(parts, "  ") + "\n"
}
