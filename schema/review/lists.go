package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A listPart is a part of a policy that allows, for a table, only the names that it lists.
type listPart struct {
	title   string
	written func(*policy.Layer) map[string]*policy.SetRule
	met     func(*policy.Policy, policy.Name) []*policy.SetRule
	writes  bool // it bounds nothing but writes
}

var (
	allowedColumns  = listPart{"allowed columns", func(l *policy.Layer) map[string]*policy.SetRule { return l.Allowed }, (*policy.Policy).Allowed, false}
	writeVerbs      = listPart{"write verbs", func(l *policy.Layer) map[string]*policy.SetRule { return l.Verbs }, (*policy.Policy).Verbs, true}
	settableColumns = listPart{"write columns", func(l *policy.Layer) map[string]*policy.SetRule { return l.Settable }, (*policy.Policy).Settable, true}
	listParts       = []listPart{allowedColumns, writeVerbs, settableColumns}
)

func (c *comparison) lists() {
	for _, part := range listParts {
		if part.writes && !c.now.Policy.MayWrite() {
			continue
		}
		for _, key := range c.keysIn(func(l *policy.Layer) []string { return keysOf(part.written(l)) }) {
			table := c.now.Source.Names(key, nil)[0]
			old, now := part.met(c.old.Policy, table), part.met(c.now.Policy, table)
			direction, bound := Widened, exceeded(old, now)
			if bound == nil {
				direction, bound = Narrowed, exceeded(now, old)
			}
			if bound == nil {
				continue
			}
			list := bound.Lists[len(bound.Lists)-1]
			if !c.mattersOn(key, direction, list.Layer) {
				continue
			}
			change := c.add(direction, part.title, key, listText(c.old, old), listText(c.now, now))
			if len(now) > 0 {
				change.At = now[0].Lists[len(now[0].Lists)-1].Origin.String()
			}
		}
	}
}

// exceeded returns one of the bounds beyond which the lists may allow something, or nil.
func exceeded(bounds, lists []*policy.SetRule) *policy.SetRule {
	for _, bound := range bounds {
		within := func(list *policy.SetRule) bool {
			return !slices.ContainsFunc(list.Names, func(name string) bool { return !bound.Names.Has(name) && mayAllow(lists, name) })
		}
		if !slices.ContainsFunc(lists, within) {
			return bound
		}
	}
	return nil
}

func mayAllow(lists []*policy.SetRule, name string) bool {
	return policy.IsPattern(name) || allAllow(lists, name)
}

func allAllow(lists []*policy.SetRule, name string) bool {
	return !slices.ContainsFunc(lists, func(list *policy.SetRule) bool { return !list.Names.Has(name) })
}

// allowedNames returns what all of the lists allow, as their authors wrote it.
func allowedNames(g *schema.Grant, lists []*policy.SetRule) []string {
	names := []string{}
	for _, list := range lists {
		for _, name := range list.Names {
			// In a document, the loader adds name.* to each name.
			parent, below := strings.CutSuffix(name, ".*")
			implied := below && !g.Source.Kind.SQL() && list.Names.Has(parent)
			if !implied && allAllow(lists, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func listText(g *schema.Grant, lists []*policy.SetRule) string {
	if len(lists) == 0 {
		return "any"
	}
	return cmp.Or(strings.Join(allowedNames(g, lists), ", "), "none")
}

// explain returns the met lists of a part, by each key that a layer writes.
func (part listPart) explain(g *schema.Grant) map[string]*Only {
	explained := map[string]*Only{}
	for _, layer := range g.Policy.Layers {
		for key, own := range part.written(layer) {
			names := allowedNames(g, part.met(g.Policy, g.Source.Names(key, nil)[0]))
			if above := explained[key]; above == nil || !own.Names.HasAll(aboveNames(g, part, layer, key)) {
				explained[key] = &Only{names, WhyOf(own.Lists[0].Reason())}
			}
		}
	}
	return explained
}

func aboveNames(g *schema.Grant, part listPart, layer *policy.Layer, key string) []string {
	return allowedNames(g, part.met(g.Policy.Above(layer), g.Source.Names(key, nil)[0]))
}
