package policy

import (
	"slices"
	"strings"
)

// Position is a place in a document, with the rules that can still match below it.
type Position struct {
	anywhere FieldRules
	begun    []progress
}

type progress struct {
	rule    *FieldRule
	matched int // steps of its path
}

// Root is the position of a whole document.
func (rules FieldRules) Root() Position {
	var root Position
	for _, rule := range rules {
		if rule.Anywhere {
			root.anywhere = append(root.anywhere, rule)
		} else {
			root.begun = append(root.begun, progress{rule, 0})
		}
	}
	return root
}

// Guarded reports whether a value here could hold a restricted field.
func (p Position) Guarded() bool { return len(p.anywhere) > 0 || len(p.begun) > 0 }

// Targeted reports whether a rule's path leads through here, as opposed to one that may begin anywhere.
func (p Position) Targeted() bool { return len(p.begun) > 0 }

// Enter steps down a dotted path, and returns the meet of the rules on the way, or nil.
// A key that itself holds dots counts as a path, so it is no way round a rule.
func (p Position) Enter(path string) (Position, *FieldRule) {
	var met *FieldRule
	for more := true; more && p.Guarded(); {
		var field string
		field, path, more = strings.Cut(path, ".")
		next := Position{anywhere: p.anywhere}
		for _, rule := range p.anywhere {
			met = next.advance(progress{rule, 0}, field, met)
		}
		for _, at := range p.begun {
			met = next.advance(at, field, met)
		}
		p = next
	}
	return p, met
}

// advance takes one rule past a field. If that ends its path, the rule joins met.
func (p *Position) advance(at progress, field string, met *FieldRule) *FieldRule {
	step := at.rule.Path[at.matched]
	if step.AnyDepth {
		p.add(at)
	}
	if !step.Matches(field) {
		return met
	}
	if at.matched+1 == len(at.rule.Path) {
		return met.or(at.rule)
	}
	p.add(progress{at.rule, at.matched + 1})
	return met
}

func (p *Position) add(at progress) {
	if !slices.Contains(p.begun, at) {
		p.begun = append(p.begun, at)
	}
}

// Join is the position of a value that may be at p or at q, in one document.
func (p Position) Join(q Position) Position {
	p.begun = slices.Clip(p.begun)
	for _, at := range q.begun {
		p.add(at)
	}
	return p
}
