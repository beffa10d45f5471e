package doctor

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
)

// page writes indented lines, and counts the findings among them.
type page struct {
	out                io.Writer
	err                error
	failures, warnings int
}

func (p *page) line(depth int, format string, args ...any) {
	_, err := fmt.Fprintf(p.out, strings.Repeat("  ", depth)+format+"\n", args...)
	p.err = cmp.Or(p.err, err)
}

func (p *page) ok(depth int, format string, args ...any) { p.line(depth, "ok    "+format, args...) }

func (p *page) list(depth int, label string, items []string) {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = inspect.Printable(item)
	}
	p.line(depth, "%s: %s", label, cmp.Or(strings.Join(shown, ", "), "none"))
}

func (p *page) finding(depth int, f connectors.Finding) {
	label := "note"
	switch {
	case !f.Warning:
		label = "FAIL"
		p.failures++
	case !f.Notice:
		label = "warn"
		p.warnings++
	}
	if f.Origin.File != "" {
		f.Message = f.Origin.String() + ": " + f.Message
	}
	p.line(depth, "%s  %s", label, inspect.Printable(f.Message))
	for line := range strings.Lines(f.Fix) {
		p.line(depth+3, "%s", inspect.Printable(strings.TrimRight(line, "\n")))
	}
}
