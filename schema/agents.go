package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// The settings of a rate limit, by their keys.
const (
	perMinute     = "defaultPerMinute"
	maxConcurrent = "maxConcurrent"
)

// A caller is what a role or an agent starts from, and what it hands on.
type caller struct {
	grants []*narrowed
	rates  *meet
	// listed is false until a layer names the sources, since an agent gets none that it is not given.
	listed bool
	role   string
}

func (f *fleet) resolveCallers() {
	everyone := caller{grants: f.sourceGrants, rates: f.narrowRates(nil, f.root.get("rateLimit"), "rateLimit")}
	f.resolved.RateLimit, _ = rateLimitOf(everyone.rates)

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
	f.resolveApprovals(hashes)
}

// narrowCaller meets a role or an agent with what stands above it.
func (f *fleet) narrowCaller(a *Agent, outer caller, n *node, level Level) caller {
	sources := n.get("sources")
	c := caller{listed: outer.listed || sources != nil, role: a.ID}
	c.rates = f.narrowRates(outer.rates, n.get("rateLimit"), layerName(level, a.ID))
	a.RateLimit, a.rateReasons = rateLimitOf(c.rates)
	entries := sources.index()
	for _, above := range outer.grants {
		entry := entries[above.Source.ID]
		if entry != nil || outer.listed || (level == RoleLevel && sources == nil) {
			c.grants = append(c.grants, f.narrowGrant(above, n, entry, level, outer.role == ""))
		}
	}
	for _, entry := range sources.items() {
		source := f.sourceNamed(entry.key, entry)
		if source != nil && !slices.ContainsFunc(c.grants, func(g *narrowed) bool { return g.Source == source }) {
			f.warnf(entry, "void: role %q does not have this source, and an agent only narrows its role; add the source to the role", outer.role)
		}
	}
	if c.listed {
		for _, g := range c.grants {
			a.Grants = append(a.Grants, g.Grant)
		}
	}
	f.warnOfVoidLimits(a, n)
	return c
}

func (f *fleet) readIdentity(a *Agent, n *node, hashes map[[32]byte]*node) {
	if hasNoCredential(n) {
		f.errorf(n, `nobody can act as this agent; add "tokens" (make one with `+"`mcpolyglot token create %s`"+`) or, under OAuth, "claims"`, a.ID)
	}
	a.Tokens, a.Claims = f.tokensOf(n, hashes), claimsOf(n)
	a.Attributes = map[string]Attribute{}
	for _, attribute := range n.get("attributes").items() {
		a.Attributes[attribute.key] = f.attributeOf(attribute)
	}
}

func hasNoCredential(n *node) bool {
	tokens := n.find("tokens")
	hasNoToken := tokens == nil || (!tokens.invalid && len(tokens.kids) == 0)
	return hasNoToken && n.find("claims") == nil
}

// tokensOf reads the tokens of an agent or an approver, and adds them to the hashes that are taken.
func (f *fleet) tokensOf(n *node, hashes map[[32]byte]*node) (tokens []Token) {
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
		tokens = append(tokens, token)
	}
	return tokens
}

func claimsOf(n *node) map[string]Scalar {
	if n.get("claims") == nil {
		return nil
	}
	claims := map[string]Scalar{}
	for _, claim := range n.get("claims").items() {
		claims[claim.key] = claim.datum()
	}
	return claims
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
