package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The settings of a rate limit, by their keys.
const (
	perMinute     = "defaultPerMinute"
	maxConcurrent = "maxConcurrent"
	maxSlow       = "maxSlow"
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
	everyone := caller{grants: f.sourceGrants, rates: f.narrowRates(nil, f.root.Get("rateLimit"), "rateLimit")}
	f.resolved.RateLimit = rateLimitOf(everyone.rates)

	roles := map[string]caller{}
	for _, n := range f.root.Get("roles").Items() {
		role := &Agent{ID: n.Key, Origin: n.Origin()}
		roles[role.ID] = f.narrowCaller(role, everyone, n, policy.RoleLevel)
		f.resolved.Roles = append(f.resolved.Roles, role)
	}
	if f.root.Find("agents") != nil {
		f.resolved.Agents = []*Agent{}
	}
	hashes := map[[32]byte]*tree.Node{}
	for _, n := range f.root.Get("agents").Items() {
		agent := &Agent{ID: n.Key, Role: n.Get("role").String(), Origin: n.Origin()}
		f.readIdentity(agent, n, hashes)
		outer, known := roles[agent.Role]
		if role := n.Get("role"); !known {
			if outer = everyone; role != nil && role.Unknown {
				f.Errorf(role, "this decides the agent's policy, so give its reference a fallback, as in ${env:NAME:-role}")
			} else if role != nil && f.root.Get("roles").Find(role.Text) == nil {
				f.Errorf(role, "unknown role: %s%s", role.Describe(), f.Suggest(role.Text, f.root.Get("roles").Keys()))
			}
		}
		f.narrowCaller(agent, outer, n, policy.AgentLevel)
		f.warnOfMissingAttributes(agent, n)
		f.resolved.Agents = append(f.resolved.Agents, agent)
	}
	f.resolveApprovals(hashes)
}

// narrowCaller meets a role or an agent with what stands above it.
func (f *fleet) narrowCaller(a *Agent, outer caller, n *tree.Node, level policy.Level) caller {
	sources := n.Get("sources")
	c := caller{listed: outer.listed || sources != nil, role: a.ID}
	c.rates = f.narrowRates(outer.rates, n.Get("rateLimit"), layerName(level, a.ID))
	a.RateLimit, a.rates = rateLimitOf(c.rates), c.rates
	entries := sources.Index()
	for _, above := range outer.grants {
		entry := entries[above.Source.ID]
		if entry != nil || outer.listed || (level == policy.RoleLevel && sources == nil) {
			c.grants = append(c.grants, f.narrowGrant(above, n, entry, level, outer.role == ""))
		}
	}
	for _, entry := range sources.Items() {
		source := f.sourceNamed(entry.Key, entry)
		if source != nil && !slices.ContainsFunc(c.grants, func(g *narrowed) bool { return g.Source == source }) {
			f.Warnf(entry, "void: role %q does not have this source, and an agent only narrows its role; add the source to the role", outer.role)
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

func (f *fleet) readIdentity(a *Agent, n *tree.Node, hashes map[[32]byte]*tree.Node) {
	if hasNoCredential(n) {
		f.Errorf(n, `nobody can act as this agent; add "tokens" (make one with `+"`mcpolyglot token create %s`"+`) or, under OAuth, "claims"`, a.ID)
	}
	a.Tokens, a.Claims = f.tokensOf(n, hashes), claimsOf(n)
	a.Attributes = map[string]Attribute{}
	for _, attribute := range n.Get("attributes").Items() {
		a.Attributes[attribute.Key] = f.attributeOf(attribute)
	}
}

func hasNoCredential(n *tree.Node) bool {
	tokens := n.Find("tokens")
	hasNoToken := tokens == nil || (!tokens.Invalid && len(tokens.Kids) == 0)
	return hasNoToken && n.Find("claims") == nil
}

// tokensOf reads the tokens of an agent or an approver, and adds them to the hashes that are taken.
func (f *fleet) tokensOf(n *tree.Node, hashes map[[32]byte]*tree.Node) (tokens []Token) {
	for _, entry := range n.Get("tokens").Items() {
		hash := entry.Get("hash")
		if hash == nil {
			continue
		}
		token := Token{Label: entry.Get("label").String(), Revoked: entry.Get("revoked").Bool()}
		if digits, err := hex.DecodeString(hash.Text); err == nil {
			token.Hash = [32]byte(digits)
		} else {
			token.Hash = sha256.Sum256([]byte(hash.Text)) // stands in for a reference that was not read
		}
		if first := hashes[token.Hash]; first != nil {
			f.Errorf(hash, "duplicate token hash: %s has it too (%s); give each its own token", first.Path(), first.Origin())
		}
		hashes[token.Hash] = entry
		if expires := entry.Get("expires"); expires != nil && !expires.Unknown {
			var ok bool
			if token.Expires, ok = momentOf(expires.Text); !ok || token.Expires.IsZero() {
				f.Errorf(expires, "must be %s, not %s", configLanguage().Expectation("#Moment"), expires.Describe())
			}
		}
		tokens = append(tokens, token)
	}
	return tokens
}

func claimsOf(n *tree.Node) map[string]Scalar {
	if n.Get("claims") == nil {
		return nil
	}
	claims := map[string]Scalar{}
	for _, claim := range n.Get("claims").Items() {
		claims[claim.Key] = claim.Datum()
	}
	return claims
}

func (f *fleet) attributeOf(n *tree.Node) Attribute {
	switch n.Kind {
	case tree.ObjectNode:
		return Attribute{Claim: n.Get("claim").String()}
	case tree.ListNode:
		if len(n.Kids) == 0 || len(n.Kids) > MaxListLength {
			f.Errorf(n, "a list must have 1 to %d values", MaxListLength)
		}
		var elements []Scalar
		for _, element := range n.Items() {
			if element.Written != "" {
				f.Errorf(element, "a secret reference cannot stand in a list, which `resolve` and `diff` print; write the value itself")
			}
			elements = append(elements, element.Datum())
		}
		return Attribute{Value: ListOf(elements)}
	}
	return Attribute{Value: n.Datum()}
}
