package schema

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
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
func (f *fleet) sourceGrant(s *Source, n, ownGuardrails *node) *narrowed {
	g := &narrowed{Grant: &Grant{Source: s, Queries: s.Queries}}
	everySource := f.root.get("guardrails")
	for _, written := range []*node{everySource, ownGuardrails} {
		if written == nil || written.invalid {
			continue
		}
		w := f.newLowering(s, policy.Guardrails, layerName(policy.Guardrails, s.ID), written)
		if written == everySource {
			w.layer.Name, w.layer.EverySource, w.layer.Holders = "guardrails", true, f.guardrailHolders
		}
		w.lowerPolicy()
		w.countHolder()
		f.narrowPolicy(g, w)
		f.narrowUses(g, w.layer, written.get("scopes"), nil)
	}

	written := n.get("policy")
	if written == nil {
		written = &node{kind: objectNode, parent: n}
	}
	w := f.newLowering(s, policy.SourceLevel, layerName(policy.SourceLevel, s.ID), written)
	w.lowerPolicy()
	w.lowerDefaults()
	w.lowerSource(n)
	f.narrowPolicy(g, w)
	f.narrowUses(g, w.layer, n.get("scopes"), nil)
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
func (f *fleet) narrowGrant(above *narrowed, n, entry *node, level policy.Level, takesDefaults bool) *narrowed {
	grant := *above.Grant
	if level == policy.AgentLevel {
		grant.Agent = n.key
	}
	g := &narrowed{&grant, above.policy, above.uses}
	written := entry.get("policy")
	w := f.newLowering(g.Source, level, layerName(level, n.key), written)
	f.narrowUses(g, w.layer, n.get("scopes"), entry.get("queries"))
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

func (f *fleet) narrowUses(g *narrowed, layer *policy.Layer, scopes, queries *node) {
	var rules []rule
	for _, list := range scopes.writings() {
		rules = append(rules, setRule(scopesKey, list.strings(), list, layer))
	}
	for _, list := range queries.writings() {
		rules = append(rules, setRule(queriesKey, list.strings(), list, layer))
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

func (f *fleet) checkQueries(g *narrowed, lists *node) {
	names := g.Source.queryNames()
	for _, list := range lists.writings() {
		for _, n := range list.items() {
			if !slices.Contains(names, n.text) {
				f.errorf(n, "source %q has no query %s%s", g.Source.ID, n.describe(), f.suggest(n.text, names))
			} else if !g.queries.Names.Has(n.text) {
				f.warnf(n, "void: %s withholds this query", g.queries.LeftOutBy(n.text).Reason())
			}
		}
	}
}

func (f *fleet) narrowRates(above *meet, written *node, name string) *meet {
	var rules []rule
	for _, setting := range written.items() {
		for _, n := range setting.writings() {
			entry := lattice.Entry{Key: capKey(n.key), Bound: lattice.Bound{Limit: int64(n.int())}}
			rules = append(rules, rule{Entry: entry, reason: reasonAt(n, name)})
		}
	}
	return f.meets.narrow(above, &policy.Layer{Name: name}, rules)
}

func rateLimitOf(rates *meet) (RateLimit, [2]policy.Reason) {
	calls, inFlight := rates.get(capKey(perMinute)), rates.get(capKey(maxConcurrent))
	return RateLimit{int(calls.Limit), int(inFlight.Limit)}, [2]policy.Reason{calls.reason, inFlight.reason}
}
