package splice

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Edits are changes to a statement's text. No two may overlap.
type Edits struct {
	text   *syntax.Text
	edits  []edit
	sorted bool
}

type edit struct {
	syntax.Span
	with Fragment
}

// Edit starts a list of changes to a text.
func Edit(text *syntax.Text) *Edits { return &Edits{text: text} }

// Replace puts a fragment in place of a span.
func (e *Edits) Replace(span syntax.Span, with Fragment) {
	e.edits = append(e.edits, edit{span, with})
	e.sorted = false
}

// ReplaceText is Replace for a fragment that holds no value.
func (e *Edits) ReplaceText(span syntax.Span, text string) { e.Replace(span, Text(text)) }

// Insert adds a fragment at an offset, after what has been inserted there already.
func (e *Edits) Insert(pos int, with Fragment) { e.Replace(syntax.Span{Start: pos, End: pos}, with) }

// All returns the whole text, edited.
func (e *Edits) All() Fragment { return e.Apply(syntax.Span{End: len(e.text.SQL)}) }

// Apply returns a span of the text with the edits inside it made. It aborts if two overlap, or if one
// crosses an end of the span: dropping either could drop a restriction.
func (e *Edits) Apply(span syntax.Span) Fragment {
	if !e.sorted {
		slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
		e.sorted = true
	}
	first, _ := slices.BinarySearchFunc(e.edits, span.Start, func(change edit, start int) int { return change.Start - start })
	if first > 0 && e.edits[first-1].End > span.Start {
		syntax.Abort(errOverlap)
	}
	var out Fragment
	done := span.Start
	for _, change := range e.edits[first:] {
		if change.Start >= span.End && change.End > span.End {
			break
		}
		if change.Start < done || change.End > span.End {
			syntax.Abort(errOverlap)
		}
		out = append(out, Piece{Text: e.text.SQL[done:change.Start]})
		out = append(out, change.with...)
		done = change.End
	}
	return append(out, Piece{Text: e.text.SQL[done:span.End]})
}

var errOverlap = syntax.Refusal("The policy cannot be applied to this statement, since two of its rewrites overlap. Write it in a plainer way.")
