package language

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// Shape is one type of the outline, with its alternatives sorted by kind.
type Shape struct {
	objects  []*object // several differ in their first field, the tag
	entries  []entry   // of a map
	element  *Shape    // of a list
	document bool      // any map
	scalars  []scalar
	referent bool     // #Ref is among the alternatives
	unknown  bool     // some alternative could not be read, so it may take anything
	fallback ast.Expr // the default
}

type object struct {
	fields     []*field
	definition string // its name, if it has one
	open       bool   // it may have further keys
}

type entry struct{ key, value *Shape }

type field struct {
	name, doc  string
	shape      *Shape
	constraint token.Token // OPTION, NOT (required), or neither for a field with defaults
	Attributes
}

// Attributes are explained at the top of config.cue.
type Attributes struct{ Meet, Append, Literal, Secret bool }

// scalar is one alternative: a constant, or a type with bounds.
type scalar struct {
	expr     ast.Expr
	constant *tree.Node
	kind     string // string, int, number or bool
	bounds   map[token.Token]*tree.Node
	expect   string
}

func (s *Shape) include(other *Shape) {
	s.objects = append(s.objects, other.objects...)
	s.entries = append(s.entries, other.entries...)
	s.scalars = append(s.scalars, other.scalars...)
	s.unknown = s.unknown || other.unknown
	if other.element != nil {
		s.element = other.element
	}
}

func (o *object) field(name string) *field {
	for _, f := range o.fields {
		if f.name == name {
			return f
		}
	}
	return nil
}

func (o *object) names() []string {
	var names []string
	for _, f := range o.fields {
		names = append(names, f.name)
	}
	return names
}

// IsDocument reports whether the shape takes any map, as a MongoDB filter is. A nil shape does not.
func (s *Shape) IsDocument() bool { return s != nil && s.document }

// Child returns what any alternative says of a key, for steps that come before the tag is known.
func (s *Shape) Child(key string) (*Shape, Attributes) {
	if s == nil {
		return nil, Attributes{}
	}
	for _, o := range s.objects {
		if f := o.field(key); f != nil {
			return f.shape, f.Attributes
		}
	}
	if len(s.entries) > 0 {
		return s.entries[0].value, Attributes{}
	}
	return nil, Attributes{}
}

// tag returns the key that tells the shape's objects apart, and the values that it takes.
func (s *Shape) tag() (string, *Shape) {
	values := &Shape{}
	for _, o := range s.objects {
		values.scalars = append(values.scalars, o.fields[0].shape.scalars...)
	}
	return s.objects[0].fields[0].name, values
}

// objectOf returns the alternative that a value's tag names, or nil.
func (s *Shape) objectOf(n *tree.Node) *object {
	if len(s.objects) == 1 {
		return s.objects[0]
	}
	for _, o := range s.objects {
		if tag := n.Get(o.fields[0].name); tag != nil && slices.Contains(o.fields[0].shape.words(), tag.Text) {
			return o
		}
	}
	return nil
}

// takes reports whether some alternative is of this type, whatever its bounds.
func (s *Shape) takes(kind string) bool {
	return slices.ContainsFunc(s.scalars, func(alternative scalar) bool { return alternative.kind == kind })
}

// words returns the strings among the constants.
func (s *Shape) words() []string {
	var words []string
	for _, alternative := range s.scalars {
		if c := alternative.constant; c != nil && c.Kind == tree.StringNode && !slices.Contains(words, c.Text) {
			words = append(words, c.Text)
		}
	}
	return words
}

// expectation words what may be written.
func (s *Shape) expectation() string {
	var choices []string
	for _, alternative := range s.scalars {
		switch {
		case alternative.kind == "bool":
			choices = append(choices, "true", "false")
		case alternative.constant == nil:
			choices = append(choices, alternative.expectation())
		case alternative.expr != s.fallback, alternative.constant.Kind == tree.StringNode && !s.takes("string"):
			choices = append(choices, alternative.constant.JSON())
		}
	}
	if len(s.objects) > 0 || len(s.entries) > 0 || s.document {
		choices = append(choices, "a map")
	}
	if s.element != nil {
		choices = append(choices, "a list")
	}
	return problem.AnyOf(choices)
}

func (s scalar) expectation() string {
	least, most, above := s.bounds[token.GEQ], s.bounds[token.LEQ], s.bounds[token.GTR]
	noun := map[string]string{"string": "text", "number": "a number", "int": "a whole number"}[s.kind]
	switch {
	case s.expect != "":
		return s.expect
	case least != nil && most != nil:
		return fmt.Sprintf("%s from %s to %s", noun, least.Text, most.Text)
	case above != nil && most != nil:
		return fmt.Sprintf("%s above %s and at most %s", noun, above.Text, most.Text)
	case above != nil:
		return noun + " above " + above.Text
	case least != nil:
		return noun + " of " + least.Text + " or more"
	case s.bounds[token.MAT] != nil:
		return noun + " that matches " + s.bounds[token.MAT].Text
	}
	return noun
}
