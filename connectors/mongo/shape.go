package mongo

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A shape says which restricted parts of stored documents a value may be or hold. nil says none.
// An array has the shape of its elements.
//
// Shapes keep nothing secret: hidden fields are removed before the caller's stages run. They serve
// to refuse a stage that names one, whose answer would otherwise be silently wrong.
type shape struct {
	rule   *policy.FieldRule // the value itself is denied or masked
	stored policy.Position   // it is a stored value, here
	anyOf  []*shape

	// A built document has member under name, and the members of rest.
	built        bool
	name         string
	member, rest *shape
}

// missing is the shape of a member that a built document lacks.
var missing = &shape{}

func storedAt(at policy.Position) *shape {
	if !at.Guarded() {
		return nil
	}
	return &shape{stored: at}
}

// either is the shape of a value that is one of several. It is denied only if all that it can be is.
func either(shapes ...*shape) *shape {
	var possible []*shape
	result := missing
	for _, s := range shapes {
		switch {
		case s == missing:
		case s != nil && s.rule.Denies():
			result = s
		case len(possible) == 0 || possible[len(possible)-1] != s:
			possible = append(possible, s)
		}
	}
	switch len(possible) {
	case 0:
		return result
	case 1:
		return possible[0]
	}
	union := &shape{anyOf: possible}
	for _, s := range possible {
		if s != nil && s.rule != nil {
			union.rule = s.rule
		}
	}
	return union
}

// guarded reports whether s is a stored value that could hold a restricted field.
func (s *shape) guarded() bool { return s != nil && s.stored.Guarded() }

// A checker follows shapes through filters, expressions and stages. It keeps the first refusal.
type checker struct {
	err   error
	steps int
}

const maxSteps = 2_000_000

func (c *checker) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func isIndex(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }

func hasIndex(path string) bool {
	for name := range strings.SplitSeq(path, ".") {
		if isIndex(name) {
			return true
		}
	}
	return false
}

// exhausted counts a step of work, and fails when there have been too many.
func (c *checker) exhausted() bool {
	if c.steps++; c.steps == maxSteps {
		c.fail(invalid("The pipeline is too intricate to check against the policy. Use fewer stages."))
	}
	return c.steps >= maxSteps
}

func (c *checker) member(s *shape, name string) *shape {
	if c.exhausted() {
		return nil
	}
	switch {
	case s == nil || s == missing || s.rule != nil:
		return s
	case s.built && s.name == name:
		return s.member
	case s.built && isIndex(name):
		return s
	case s.built:
		return c.member(s.rest, name)
	case s.anyOf != nil:
		found := make([]*shape, len(s.anyOf))
		for i, alternative := range s.anyOf {
			found[i] = c.member(alternative, name)
		}
		return either(found...)
	}
	below, rule := s.stored.Enter(name)
	if rule != nil {
		return &shape{rule: rule}
	}
	if isIndex(name) { // a field with that name, or an array's element
		below = below.Join(s.stored)
	}
	return storedAt(below)
}

// follow returns the shape at a dotted path, and refuses one that is denied or goes into a mask.
func (c *checker) follow(s *shape, path string) *shape {
	for name := range strings.SplitSeq(path, ".") {
		s = c.member(c.use(s), name)
		if s != nil && s.rule.Denies() {
			c.fail(refuse("The field %q is a denied column %s. Leave it out: describe_collection lists the fields that you can read.", path, s.rule).By(s.rule.By()))
			return nil
		}
	}
	return s
}

// use refuses a masked value, which may only pass to the reply.
func (c *checker) use(s *shape) *shape {
	if s != nil && s.rule != nil {
		c.fail(refuse("The masked column %s can be returned as it is, but not filtered, sorted, grouped, joined or computed with.", s.rule).By(s.rule.By()))
	}
	return s
}

// assign is the shape of s after the field at path has been set.
func (c *checker) assign(s *shape, path string, value *shape) *shape {
	name, below, nested := strings.Cut(path, ".")
	if s != nil && s.rule != nil {
		s = missing
	}
	if nested {
		value = c.assign(c.member(s, name), below, value)
	}
	if s == nil && value == nil {
		return nil
	}
	return &shape{built: true, name: name, member: value, rest: s}
}

// A scope is what a filter or an expression can see.
type scope struct {
	root      *shape
	variables *variable
	reads     *reads
}

type variable struct {
	name  string
	shape *shape
	outer *variable
}

func (s scope) define(name string, value *shape) scope {
	s.variables = &variable{name, value, s.variables}
	return s
}

// reads are the top-level fields that something depends on.
type reads struct {
	names []string
	all   bool
}

func rootOf(path string) string {
	root, _, _ := strings.Cut(path, ".")
	return root
}

// field returns the shape at a path of the current document.
func (c *checker) field(in scope, path string) *shape {
	in.reads.names = append(in.reads.names, rootOf(path))
	return c.follow(in.root, path)
}
