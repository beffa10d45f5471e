// Package problem collects and words the faults of a config.
package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// Problem is one fault of a config: where it is, and what to write instead.
type Problem struct {
	policy.Origin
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

// Report collects the problems of one load.
type Report struct {
	Problems         Problems
	errors, warnings int
}

// Failed reports whether there is an error.
func (r *Report) Failed() bool { return r.errors > 0 }

// Full reports whether further errors would be dropped.
func (r *Report) Full() bool { return r.errors > maxErrors }

func (r *Report) Errorf(at *tree.Node, format string, args ...any) {
	if r.errors++; r.errors == maxErrors+1 {
		r.Problems = append(r.Problems, Problem{Message: fmt.Sprintf("only the first %d errors are shown", maxErrors)})
	} else if !r.Full() {
		r.Problems = append(r.Problems, At(at, fmt.Sprintf(format, args...)))
	}
}

// Reject reports a value and keeps later steps from reading it.
func (r *Report) Reject(n *tree.Node, format string, args ...any) {
	n.Invalid = true
	r.Errorf(n, format, args...)
}

func (r *Report) Warnf(at *tree.Node, format string, args ...any) {
	if r.warnings++; r.warnings == maxWarnings+1 {
		r.Problems = append(r.Problems, Problem{Warning: true, Message: fmt.Sprintf("only the first %d warnings are shown", maxWarnings)})
	} else if r.warnings <= maxWarnings {
		p := At(at, fmt.Sprintf(format, args...))
		p.Warning = true
		r.Problems = append(r.Problems, p)
	}
}

func (r *Report) Add(p Problem) {
	r.errors++
	r.Problems = append(r.Problems, p)
}

func At(n *tree.Node, message string) Problem {
	p := Problem{Origin: n.Origin(), Path: n.Path(), Message: message}
	if n != nil {
		p.Column = int(n.Column)
	}
	return p
}

// Suggest ends a message about a name that is not among the known ones.
func (r *Report) Suggest(name string, known []string) string {
	const mostListed = 16
	if r.Full() {
		return ""
	}
	if near := spelling.Nearest(name, known); len(near) > 0 {
		return fmt.Sprintf("; did you mean %q?", near[0])
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "; write " + AnyOf(known)
}

// AnyOf joins choices as a sentence does.
func AnyOf(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
