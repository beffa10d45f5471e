// Package fields applies a policy's column rules to nested documents, for the sources that have no columns.
//
// A rule is an owner (a collection or an operation) and a dotted path. Arrays take no step in a path,
// names match in any case, and under the owner * a path matches at any depth.
package fields

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Rule is a column rule as it bears on one owner.
type Rule struct {
	schema.ColumnRule
	Layer    *schema.Layer
	Path     []string
	Anywhere bool
}

func (r *Rule) String() string { return fmt.Sprintf("%q of %s", r.Key, r.Layer.Name) }

// Denies reports whether the rule removes its field. A nil rule does not.
func (r *Rule) Denies() bool { return r != nil && r.Visibility == schema.Denied }

// Shows is how much shows of a field under the rule, which may be nil.
func (r *Rule) Shows() schema.Visibility {
	if r == nil {
		return schema.Visible
	}
	return r.Visibility
}

// Rules are all the rules on one owner's documents.
type Rules []*Rule

// For returns the rules that the layers put on an owner.
func For(layers []*schema.Layer, owner string) Rules {
	var rules Rules
	prefix := strings.ToLower(owner) + "."
	for _, layer := range layers {
		for _, key := range slices.Sorted(maps.Keys(layer.Columns)) {
			column := layer.Columns[key]
			path, anywhere := strings.CutPrefix(column.Key, "*.")
			owned := false
			if !anywhere {
				path, owned = strings.CutPrefix(column.Key, prefix)
			}
			if anywhere || owned {
				rules = append(rules, &Rule{column, layer, strings.Split(path, "."), anywhere})
			}
		}
	}
	return rules
}

// Root is the position of a whole document.
func (rules Rules) Root() Position {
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

// Judge returns the fields, each with how much of it the rules show.
func (rules Rules) Judge(found []connectors.Field) []connectors.Field {
	root, judged := rules.Root(), slices.Clone(found)
	for i := range judged {
		_, rule := root.Enter(judged[i].Name)
		judged[i].Visibility = rule.Shows()
	}
	return judged
}

// Position is a place in a document, with the rules that can still match below it.
type Position struct {
	anywhere Rules
	begun    []progress
}

type progress struct {
	rule    *Rule
	matched int
}

// Guarded reports whether a value here could hold a restricted field.
func (p Position) Guarded() bool { return len(p.anywhere) > 0 || len(p.begun) > 0 }

// Targeted reports whether a rule's path leads through here, as opposed to one that may begin anywhere.
func (p Position) Targeted() bool { return len(p.begun) > 0 }

// Enter steps down a dotted path, and returns the strictest rule met on the way, or nil.
// A key that itself holds dots counts as a path, so it is no way round a rule.
func (p Position) Enter(path string) (Position, *Rule) {
	var strictest *Rule
	for more := true; more && p.Guarded(); {
		var name string
		var next []progress
		name, path, more = strings.Cut(path, ".")
		step := func(rule *Rule, matched int) {
			switch {
			case !SameName(rule.Path[matched], name):
			case matched+1 < len(rule.Path):
				next = append(next, progress{rule, matched + 1})
			case rule.Visibility < strictest.Shows():
				strictest = rule
			}
		}
		for _, rule := range p.anywhere {
			step(rule, 0)
		}
		for _, b := range p.begun {
			step(b.rule, b.matched)
		}
		p.begun = next
	}
	return p, strictest
}

// SameName reports whether a step of a rule, which is in lower case, names a field. İ alone does not fold to its lower case.
func SameName(step, name string) bool {
	return strings.EqualFold(step, name) || len(name) > len(step) && strings.EqualFold(step, strings.ReplaceAll(name, "İ", "i"))
}

// Join is the position of a value that may be at p or at q, in one document.
func (p Position) Join(q Position) Position {
	for _, b := range q.begun {
		if !slices.Contains(p.begun, b) {
			p.begun = append(slices.Clip(p.begun), b)
		}
	}
	return p
}
