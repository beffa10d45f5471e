package auth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// claims is a token's payload, with numbers as json.Number.
type claims map[string]any

// get takes a claim's own name, or else a dotted path such as realm_access.roles.
// Any name on the path may hold dots itself, as Keycloak's client ids do.
func (c claims) get(path string) any {
	if value, ok := c[path]; ok {
		return value
	}
	for i := range len(path) {
		if path[i] != '.' {
			continue
		}
		nested, _ := c[path[:i]].(map[string]any)
		if nested == nil {
			continue
		}
		if value := claims(nested).get(path[i+1:]); value != nil {
			return value
		}
	}
	return nil
}

func (c claims) match(agent *schema.Agent) bool {
	return agent.Claims != nil && len(c.unmet(agent)) == 0
}

// unmet returns the names of the agent's claims that the token does not hold.
func (c claims) unmet(agent *schema.Agent) []string {
	var names []string
	for name, want := range agent.Claims {
		if !c.holds(name, want) {
			names = append(names, name)
		}
	}
	return names
}

// holds reports whether a claim is the value, or is a list that has it.
func (c claims) holds(name string, want schema.Scalar) bool {
	is := func(value any) bool { return want.Kind != schema.Null && scalarOf(value) == want }
	switch value := c.get(name).(type) {
	case []any:
		return slices.ContainsFunc(value, is)
	case string:
		listsWords := slices.Contains(scopeClaims, name)
		return is(value) || (listsWords && slices.Contains(strings.Fields(value), want.Text))
	default:
		return is(value)
	}
}

// scalarOf is Null for a list or an object.
func scalarOf(value any) schema.Scalar {
	switch value := value.(type) {
	case string:
		return schema.Scalar{Kind: schema.String, Text: value}
	case json.Number:
		return schema.Scalar{Kind: schema.Number, Text: value.String()}
	case bool:
		return schema.Scalar{Kind: schema.Bool, Text: strconv.FormatBool(value)}
	}
	return schema.Scalar{}
}

// attributeOf returns a claim as an attribute. It must be one value or a list of them, and nothing in it may be empty.
func attributeOf(claim any) (attribute schema.Scalar, ok bool) {
	list, isList := claim.([]any)
	if !isList {
		attribute = scalarOf(claim)
		return attribute, attribute.Text != ""
	}
	if len(list) == 0 || len(list) > schema.MaxListLength {
		return attribute, false
	}
	elements := make([]schema.Scalar, len(list))
	for i, element := range list {
		elements[i] = scalarOf(element)
		if elements[i].Text == "" {
			return attribute, false
		}
	}
	return schema.ListOf(elements), true
}

// identify picks the token's agent, and binds the agent's attributes.
func (o *oauth) identify(t *accessToken, chosen string) (Identity, *Refusal) {
	identity := Identity{Subject: t.subject, Claims: t.payload}
	forbid := func(reason, detail string, scopes ...string) (Identity, *Refusal) {
		refused := Identity{Agent: identity.Agent, Subject: t.subject}
		return Identity{}, &Refusal{Status: http.StatusForbidden, Reason: reason, Detail: detail, Scopes: scopes, Identity: refused}
	}
	if !t.inScope {
		return forbid("insufficient_scope", "the token needs one of the scopes "+strings.Join(o.config.Scopes, ", "), o.config.Scopes...)
	}
	if o.agents == nil {
		return identity, nil
	}
	i := slices.IndexFunc(t.agents, func(a *schema.Agent) bool { return chosen == "" || a.ID == chosen })
	if i < 0 {
		return forbid("no_matching_agent", "", t.claims.lackedScopes(o.agents, chosen, o.config.Scopes)...)
	}
	if chosen == "" && len(t.agents) > 1 {
		var ids []string
		for _, agent := range t.agents {
			ids = append(ids, agent.ID)
		}
		return forbid("ambiguous_agent", "send the header x-mcpolyglot-agent with one of "+strings.Join(ids, ", "))
	}
	agent := t.agents[i]
	identity.Agent, identity.Attributes = agent.ID, make(map[string]schema.Scalar, len(agent.Attributes))
	for name, attribute := range agent.Attributes {
		value, ok := attribute.Value, true
		if attribute.Claim != "" {
			value, ok = attributeOf(t.claims.get(attribute.Claim))
		}
		if !ok {
			return forbid("missing_claim", fmt.Sprintf("the token needs a value, or a list of 1 to %d, in the claim %s", schema.MaxListLength, attribute.Claim))
		}
		identity.Attributes[name] = value
	}
	return identity, nil
}
