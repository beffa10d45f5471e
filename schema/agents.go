package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// The settings of a rate limit, by their keys.
const (
	perMinute     = "defaultPerMinute"
	maxConcurrent = "maxConcurrent"
)

// A caller is what a role or an agent starts from, and what it hands on.
type caller struct {
	grants []*Grant
	rates  bounds
	// listed is false until a layer names the sources, since an agent gets none that it is not given.
	listed bool
	role   string
}

func (f *fleet) resolveCallers() {
	everyone := caller{rates: bounds{}}
	for _, source := range f.resolved.Sources {
		everyone.grants = append(everyone.grants, source.Grant)
	}
	f.resolved.RateLimit = f.narrowRates(everyone.rates, f.root.get("rateLimit"), "rateLimit")

	roles := map[string]caller{}
	for _, n := range f.root.get("roles").items() {
		role := &Agent{ID: n.key, Origin: n.origin()}
		roles[role.ID] = f.narrowCaller(role, everyone, n, RoleLevel)
		f.resolved.Roles = append(f.resolved.Roles, role)
	}
	if f.root.find("agents") != nil {
		f.resolved.Agents = []*Agent{}
	}
	hashes := map[[32]byte]*node{}
	for _, n := range f.root.get("agents").items() {
		agent := &Agent{ID: n.key, Role: n.get("role").string(), Origin: n.origin()}
		f.readIdentity(agent, n, hashes)
		outer, known := roles[agent.Role]
		if role := n.get("role"); !known {
			if outer = everyone; role != nil && role.unknown {
				f.errorf(role, "this decides the agent's policy, so give its reference a fallback, as in ${env:NAME:-role}")
			} else if role != nil && f.root.get("roles").find(role.text) == nil {
				f.errorf(role, "unknown role: %s%s", role.describe(), f.suggest(role.text, f.root.get("roles").keys()))
			}
		}
		f.narrowCaller(agent, outer, n, AgentLevel)
		f.warnOfMissingAttributes(agent, n)
		f.resolved.Agents = append(f.resolved.Agents, agent)
	}
}

// narrowCaller meets a role or an agent with what stands above it.
func (f *fleet) narrowCaller(a *Agent, outer caller, n *node, level Level) caller {
	sources := n.get("sources")
	c := caller{rates: maps.Clone(outer.rates), listed: outer.listed || sources != nil, role: a.ID}
	a.RateLimit = f.narrowRates(c.rates, n.get("rateLimit"), layerName(level, a.ID))
	a.rateReasons = [2]Reason{c.rates[key{settingPart, perMinute}].reason(), c.rates[key{settingPart, maxConcurrent}].reason()}
	entries := sources.index()
	for _, above := range outer.grants {
		entry := entries[above.Source.ID]
		if entry != nil || outer.listed || level == RoleLevel && sources == nil {
			c.grants = append(c.grants, f.narrowGrant(above, n, entry, level, outer.role == ""))
		}
	}
	for _, entry := range sources.items() {
		source := f.sourceNamed(entry.key, entry)
		if source != nil && !slices.ContainsFunc(c.grants, func(g *Grant) bool { return g.Source == source }) {
			f.warnf(entry, "void: role %q does not have this source, and an agent only narrows its role; add the source to the role", outer.role)
		}
	}
	if c.listed {
		a.Grants = c.grants
	}
	f.warnOfVoidLimits(a, n)
	return c
}

func layerName(level Level, id string) string {
	return fmt.Sprintf("%s %q", [...]string{"guardrails for", "source", "role", "agent"}[level], id)
}

func (f *fleet) narrowGrant(above *Grant, n, entry *node, level Level, takesDefaults bool) *Grant {
	g := &Grant{Source: above.Source, Policy: above.Policy, Queries: above.Queries, limits: maps.Clone(above.limits)}
	if level == AgentLevel {
		g.Agent = n.key
	}
	w := f.newLowering(g.Source, level, layerName(level, n.key), entry.get("policy"))
	if w.policy != nil {
		var defaults *node
		if takesDefaults {
			defaults = f.defaults
		}
		g.Policy = f.lattice.under(above.Policy, w.lower(defaults, above.Policy.Functions))
	}
	f.narrowScopes(g, n.get("scopes"), w.layer)
	f.warnOfVoidPolicy(g, w.policy)
	f.narrowQueries(g, entry.get("queries"), w.layer)
	return g
}

func (f *fleet) narrowQueries(g *Grant, lists *node, layer *Layer) {
	if lists == nil {
		return
	}
	names := g.Source.queryNames()
	exists := setOf(names)
	for _, list := range lists.writings() {
		f.lattice.narrow(g.limits, allowList(queryPart, names, list, layer, setOf(list.strings())))
		for _, n := range list.items() {
			if b := g.limits[key{queryPart, n.text}]; !exists(n.text) {
				f.errorf(n, "source %q has no query %s%s", g.Source.ID, n.describe(), f.suggest(n.text, names))
			} else if b.limit == 0 {
				f.warnf(n, "void: %s withholds this query", b.reason())
			}
		}
	}
	given := setOf(allowed(g.limits.lookup, queryPart, names))
	g.Queries = slices.DeleteFunc(slices.Clone(g.Source.Queries), func(q *Query) bool { return !given(q.Name) })
}

func (f *fleet) narrowRates(rates bounds, written *node, name string) RateLimit {
	for _, setting := range written.items() {
		for _, n := range setting.writings() {
			why := reasonAt(n, name)
			f.lattice.bind(rates, key{settingPart, n.key}, &bound{limit: int64(n.int()), origin: why.Origin, layer: &Layer{Name: why.Layer}})
		}
	}
	return RateLimit{int(rates[key{settingPart, perMinute}].limit), int(rates[key{settingPart, maxConcurrent}].limit)}
}

func (f *fleet) readIdentity(a *Agent, n *node, hashes map[[32]byte]*node) {
	tokens := n.find("tokens")
	if (tokens == nil || !tokens.invalid && len(tokens.kids) == 0) && n.find("claims") == nil {
		f.errorf(n, `nobody can act as this agent; add "tokens" (make one with `+"`mcpolyglot token create %s`"+`) or, under OAuth, "claims"`, a.ID)
	}
	for _, entry := range n.get("tokens").items() {
		hash := entry.get("hash")
		if hash == nil {
			continue
		}
		token := Token{Label: entry.get("label").string(), Revoked: entry.get("revoked").bool()}
		if digits, err := hex.DecodeString(hash.text); err == nil {
			token.Hash = [32]byte(digits)
		} else {
			token.Hash = sha256.Sum256([]byte(hash.text)) // stands in for a reference that was not read
		}
		if first := hashes[token.Hash]; first != nil {
			f.errorf(hash, "duplicate token hash: %s has it too (%s); give each its own token", first.path(), first.origin())
		}
		hashes[token.Hash] = entry
		if expires := entry.get("expires"); expires != nil && !expires.unknown {
			var ok bool
			if token.Expires, ok = momentOf(expires.text); !ok || token.Expires.IsZero() {
				f.errorf(expires, "must be %s, not %s", f.language.named("#Moment").expectation(), expires.describe())
			}
		}
		a.Tokens = append(a.Tokens, token)
	}
	if claims := n.get("claims"); claims != nil {
		a.Claims = map[string]Scalar{}
		for _, claim := range claims.items() {
			a.Claims[claim.key] = claim.datum()
		}
	}
	a.Attributes = map[string]Attribute{}
	for _, attribute := range n.get("attributes").items() {
		a.Attributes[attribute.key] = f.attributeOf(attribute)
	}
}

func (f *fleet) attributeOf(n *node) Attribute {
	switch n.kind {
	case objectNode:
		return Attribute{Claim: n.get("claim").string()}
	case listNode:
		if len(n.kids) == 0 || len(n.kids) > MaxListLength {
			f.errorf(n, "a list must have 1 to %d values", MaxListLength)
		}
		var elements []Scalar
		for _, element := range n.items() {
			if element.written != "" {
				f.errorf(element, "a secret reference cannot stand in a list, which `resolve` and `diff` print; write the value itself")
			}
			elements = append(elements, element.datum())
		}
		return Attribute{Value: ListOf(elements)}
	}
	return Attribute{Value: n.datum()}
}
