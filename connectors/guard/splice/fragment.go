// Package splice builds SQL out of the caller's own text. Printing it again from a tree could respell a literal.
package splice

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Fragment is SQL whose values are not placed yet.
type Fragment []Piece

// Piece is text, a value, or the name of the row that a condition tests.
type Piece struct {
	Text  string
	Value *Value
	Row   bool
}

// Value is a parameter of the caller's, an attribute, a pad, or a literal.
type Value struct {
	Param int // from 1

	Attribute string
	Class     syntax.Class // that the attribute must have
	InList    bool         // the attribute stands in IN (…), so it may be a list

	Pad Pad

	// With no Literal, Scalar is always a parameter.
	Literal string // as written
	Span    syntax.Span
	Scalar  schema.Scalar
	// Liftable marks a literal for which a parameter would mean just the same.
	Liftable bool
}

// Pad is one half of the key that pseudonyms are made with.
type Pad uint8

const (
	InnerPad Pad = iota + 1
	OuterPad
)

// Text returns a fragment that holds no value.
func Text(text string) Fragment { return Fragment{{Text: text}} }

// Of returns a fragment that is one value.
func Of(v *Value) Fragment { return Fragment{{Value: v}} }

// Column returns a column of the row that a condition tests. The name is quoted already.
func Column(quoted string) Fragment { return Fragment{{Row: true}, {Text: "." + quoted}} }

// Format puts the parts in place of each %s, in order. The format is the guard's own text, and holds no name.
func Format(format string, parts ...Fragment) Fragment {
	var out Fragment
	for _, part := range parts {
		before, after, _ := strings.Cut(format, "%s")
		out = append(out, Piece{Text: before})
		out = append(out, part...)
		format = after
	}
	return append(out, Piece{Text: format})
}

// Join puts a separator between fragments.
func Join(parts []Fragment, separator string) Fragment {
	size := 0
	for _, part := range parts {
		size += len(part) + 1
	}
	out := slices.Grow(Fragment(nil), max(size-1, 0))
	for i, part := range parts {
		if i > 0 {
			out = append(out, Piece{Text: separator})
		}
		out = append(out, part...)
	}
	return out
}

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
