package policy

import (
	"slices"
	"strings"
)

// Set is a sorted list of the names and patterns that are allowed.
type Set []string

// Has reports whether the set allows a name.
func (s Set) Has(name string) bool {
	_, found := slices.BinarySearch(s, name)
	return found || slices.ContainsFunc(s, func(member string) bool { return IsPattern(member) && Match(member, name) })
}

// HasAll reports whether the set allows each of the names.
func (s Set) HasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !s.Has(name) })
}

// SetRule is the meet of the lists that were written for one key: their intersection.
type SetRule struct {
	Key   string // as written
	Names Set
	// Lists holds what was met, outermost first. It only serves to explain.
	Lists []List
}

// List is one written list of names.
type List struct {
	Names  Set
	Origin Origin
	Layer  *Layer
}

// Reason returns the list's layer and line.
func (l List) Reason() Reason { return ReasonOf(l.Layer, l.Origin) }

// LeftOutBy returns the outermost list that lacks a name, or else the innermost.
func (r *SetRule) LeftOutBy(name string) List {
	for _, list := range r.Lists {
		if !list.Names.Has(name) {
			return list
		}
	}
	return r.Lists[len(r.Lists)-1]
}

// Withheld is a scope, function or named query that a layer takes away.
type Withheld struct {
	Name string
	Reason
}

// Withheld returns those of the names that the rule does not allow. A nil rule allows all.
func (r *SetRule) Withheld(names []string) []Withheld {
	var withheld []Withheld
	for _, name := range names {
		if r != nil && !r.Names.Has(name) {
			withheld = append(withheld, Withheld{name, r.LeftOutBy(name).Reason()})
		}
	}
	return withheld
}

// ForbidsVerb returns the rule of policy.writes that keeps insert, update or delete from a table, or nil.
// It only narrows: the table needs write access too.
func (p *Policy) ForbidsVerb(n Name, verb string) *SetRule {
	return firstLacking(&p.rules.verbs, n, verb)
}

// ForbidsSetting returns the rule of policy.writes that keeps a write from setting a column, or nil.
func (p *Policy) ForbidsSetting(n Name, column string) *SetRule {
	return firstLacking(&p.rules.settable, n, column)
}

// Settable returns the rules that bound the columns which a write may set in a table. Each must allow a column.
func (p *Policy) Settable(n Name) []*SetRule { return allOn(&p.rules.settable, n) }

// Verbs returns the rules that bound the statements which may write to a table. Each must allow a verb.
func (p *Policy) Verbs(n Name) []*SetRule { return allOn(&p.rules.verbs, n) }

// Allowed returns the rules of allowColumns on a table. Each must allow a column.
func (p *Policy) Allowed(n Name) []*SetRule { return allOn(&p.rules.allowed, n) }

func allOn(rules *keyed[*SetRule], n Name) []*SetRule {
	var found []*SetRule
	for _, rule := range rules.on(n.lower()) {
		found = append(found, rule)
	}
	return found
}

func firstLacking(rules *keyed[*SetRule], n Name, name string) *SetRule {
	if !rules.any {
		return nil
	}
	for _, rule := range rules.on(n.lower()) {
		if !rule.Names.Has(strings.ToLower(name)) {
			return rule
		}
	}
	return nil
}
