package schema

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// narrowed is a grant with the meets behind it, which the next layer narrows.
type narrowed struct {
	*Grant
	policy *meet
	// uses holds the scopes and queries. They stand apart, so that narrowing only them keeps the policy and its pool.
	uses *meet
}

// sourceGrant meets guardrails & source.
func (f *fleet) sourceGrant(s *Source, n, ownGuardrails *tree.Node) *narrowed {
	g := &narrowed{Grant: &Grant{Source: s, Queries: s.Queries}}
	everySource := f.root.Get("guardrails")
	for _, written := range []*tree.Node{everySource, ownGuardrails} {
		if written == nil || written.Invalid {
			continue
		}
		w := f.newLowering(s, policy.Guardrails, layerName(policy.Guardrails, s.ID), written)
		if written == everySource {
			w.layer.Name, w.layer.EverySource, w.layer.Holders = "guardrails", true, f.guardrailHolders
		}
		w.lowerPolicy()
		w.countHolder()
		f.narrowPolicy(g, w)
		f.narrowUses(g, w.layer, written.Get("scopes"), nil)
	}

	written := n.Get("policy")
	if written == nil {
		written = &tree.Node{Kind: tree.ObjectNode, Parent: n}
	}
	w := f.newLowering(s, policy.SourceLevel, layerName(policy.SourceLevel, s.ID), written)
	w.lowerPolicy()
	w.lowerDefaults()
	w.lowerSource(n)
	f.narrowPolicy(g, w)
	f.narrowUses(g, w.layer, n.Get("scopes"), nil)
	return g
}

// countHolder notes the names of the guardrails of all sources that bound this one.
func (w *lowering) countHolder() {
	counted := map[string]bool{}
	for _, r := range w.rules {
		name := strings.ToLower(r.written)
		if w.layer.EverySource && !counted[name] {
			counted[name] = true
			w.layer.Holders[name]++
		}
	}
}

// narrowGrant meets a grant with what a role or an agent n writes, for the source under entry.
func (f *fleet) narrowGrant(above *narrowed, n, entry *tree.Node, level policy.Level, takesDefaults bool) *narrowed {
	grant := *above.Grant
	if level == policy.AgentLevel {
		grant.Agent = n.Key
	}
	g := &narrowed{&grant, above.policy, above.uses}
	written := entry.Get("policy")
	w := f.newLowering(g.Source, level, layerName(level, n.Key), written)
	f.narrowUses(g, w.layer, n.Get("scopes"), entry.Get("queries"))
	if written == nil {
		return g
	}
	w.lowerPolicy()
	if takesDefaults {
		w.lowerDefaults()
	}
	f.narrowPolicy(g, w)
	f.warnOfVoidPolicy(g, written)
	f.warnOfDroppedCaps(g, written)
	if level == policy.AgentLevel {
		g.policy.bounds = nil // nothing stands below an agent
	}
	return g
}

func (f *fleet) narrowPolicy(g *narrowed, w *lowering) {
	g.policy = f.meets.narrowPolicy(g.policy, w.layer, w.rules)
	g.Policy = g.policy.policy
}

func (f *fleet) narrowUses(g *narrowed, layer *policy.Layer, scopes, queries *tree.Node) {
	var rules []rule
	for _, list := range scopes.Writings() {
		rules = append(rules, setRule(scopesKey, list.Strings(), list, layer))
	}
	for _, list := range queries.Writings() {
		rules = append(rules, setRule(queriesKey, list.Strings(), list, layer))
	}
	g.uses = f.meets.narrow(g.uses, layer, rules)
	g.scopes, g.queries = g.uses.get(scopesKey).setRule(), g.uses.get(queriesKey).setRule()

	g.Scopes = 0
	for i, name := range scopeNames {
		if g.scopes == nil || g.scopes.Names.Has(name) {
			g.Scopes |= 1 << i
		}
	}
	if queries != nil {
		g.Queries = slices.DeleteFunc(slices.Clone(g.Source.Queries), func(q *Query) bool { return !g.queries.Names.Has(q.Name) })
		f.checkQueries(g, queries)
	}
}

func (f *fleet) checkQueries(g *narrowed, lists *tree.Node) {
	names := g.Source.queryNames()
	for _, list := range lists.Writings() {
		for _, n := range list.Items() {
			if !slices.Contains(names, n.Text) {
				f.Errorf(n, "source %q has no query %s%s", g.Source.ID, n.Describe(), f.Suggest(n.Text, names))
			} else if !g.queries.Names.Has(n.Text) {
				f.Warnf(n, "void: %s withholds this query", g.queries.LeftOutBy(n.Text).Reason())
			}
		}
	}
}

func (f *fleet) narrowRates(above *meet, written *tree.Node, name string) *meet {
	var rules []rule
	for _, setting := range written.Items() {
		for _, n := range setting.Writings() {
			entry := lattice.Entry{Key: capKey(n.Key), Bound: lattice.Bound{Limit: int64(n.Int())}}
			rules = append(rules, rule{Entry: entry, reason: reasonAt(n, name)})
		}
	}
	return f.meets.narrow(above, &policy.Layer{Name: name}, rules)
}

func rateLimitOf(rates *meet) RateLimit {
	limit := func(key string) int { return int(rates.get(capKey(key)).Limit) }
	return RateLimit{PerMinute: limit(perMinute), MaxConcurrent: limit(maxConcurrent), MaxSlow: limit(maxSlow)}
}
