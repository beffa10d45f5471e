// Package splice builds SQL out of the caller's own text. Printing it again from a tree could respell a literal.
package splice

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Fragment is SQL whose values are not placed yet.
type Fragment []Piece

// Piece is text, a value, or the name of the row that a filter tests.
type Piece struct {
	Text  string
	Value *Value
	Row   bool
}

// Value is a parameter of the caller's, an attribute, or a literal.
type Value struct {
	Param int // from 1

	Attribute string
	Class     syntax.Class // that the attribute must have

	Literal string // as written
	Span    syntax.Span
	Scalar  schema.Scalar
	// Liftable marks a literal for which a parameter would mean just the same.
	Liftable bool
}

// Text returns a fragment that holds no value.
func Text(text string) Fragment { return Fragment{{Text: text}} }

// Named returns the fragment with a name in place of the row that it tests.
func (f Fragment) Named(row string) Fragment {
	named := slices.Clone(f)
	for i := range named {
		if named[i].Row {
			named[i] = Piece{Text: row}
		}
	}
	return named
}
