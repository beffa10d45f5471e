package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is one fault of a config: where it is, and what to write instead.
type Problem struct {
	Origin
	Column  int    `json:"column,omitempty"`
	Path    string `json:"path,omitempty"` // such as sources.shop.policy.maxRows
	Message string `json:"message"`
	Warning bool   `json:"-"` // the config can be served all the same
}

func (p Problem) String() string {
	var parts []string
	if place := p.Origin.String(); p.Column > 0 {
		parts = append(parts, place+":"+strconv.Itoa(p.Column))
	} else if place != "" {
		parts = append(parts, place)
	}
	if p.Warning {
		parts = append(parts, "warning")
	}
	if p.Path != "" {
		parts = append(parts, p.Path)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// Problems is the error of Load: all that is wrong with a config, in the order of its files.
type Problems []Problem

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps {
		if !p.Warning {
			lines = append(lines, p.String())
		}
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("the config has %d errors:\n%s", len(lines), strings.Join(lines, "\n"))
}

// Failed reports whether any problem is more than a warning.
func (ps Problems) Failed() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Sorted returns the problems by place, without repeats.
func (ps Problems) Sorted() Problems {
	return slices.Compact(slices.SortedFunc(slices.Values(ps), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	}))
}

// Reporting a problem costs far more than reading a value, so a config that is wrong throughout is cut short.
const (
	maxErrors   = 1000
	maxWarnings = 1000
)

// report collects the problems of one load.
type report struct {
	problems         Problems
	errors, warnings int
}

func (r *report) full() bool { return r.errors > maxErrors }

func (r *report) errorf(at *node, format string, args ...any) {
	if r.errors++; r.errors == maxErrors+1 {
		r.problems = append(r.problems, Problem{Message: fmt.Sprintf("only the first %d errors are shown", maxErrors)})
	} else if !r.full() {
		r.problems = append(r.problems, problemAt(at, fmt.Sprintf(format, args...)))
	}
}

// reject reports a value and keeps later steps from reading it.
func (r *report) reject(n *node, format string, args ...any) {
	n.invalid = true
	r.errorf(n, format, args...)
}

func (r *report) warnf(at *node, format string, args ...any) {
	if r.warnings++; r.warnings == maxWarnings+1 {
		r.problems = append(r.problems, Problem{Warning: true, Message: fmt.Sprintf("only the first %d warnings are shown", maxWarnings)})
	} else if r.warnings <= maxWarnings {
		p := problemAt(at, fmt.Sprintf(format, args...))
		p.Warning = true
		r.problems = append(r.problems, p)
	}
}

func (r *report) add(p Problem) {
	r.errors++
	r.problems = append(r.problems, p)
}

func problemAt(n *node, message string) Problem {
	p := Problem{Origin: n.origin(), Path: n.path(), Message: message}
	if n != nil {
		p.Column = int(n.column)
	}
	return p
}

// suggest ends a message about a name that is not among the known ones.
func (r *report) suggest(name string, known []string) string {
	const mostListed = 16
	if r.full() {
		return ""
	}
	if near := Nearest(name, known); len(near) > 0 {
		return fmt.Sprintf("; did you mean %q?", near[0])
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "; write " + anyOf(known)
}

// anyOf joins choices as a sentence does.
func anyOf(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
