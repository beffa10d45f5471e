package auth

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// claims is a token's payload, with numbers as json.Number.
type claims map[string]any

// get takes a claim's own name, which may hold dots, or else a dotted path such as realm_access.roles.
func (c claims) get(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, ok := c[outer].(map[string]any); ok {
		return claims(nested).get(inner)
	}
	return nil
}

func (c claims) match(agent *schema.Agent) bool {
	for name, want := range agent.Claims {
		if !c.holds(name, want) {
			return false
		}
	}
	return agent.Claims != nil
}

// holds reports whether a claim is the value, or is a list that has it.
func (c claims) holds(name string, want schema.Scalar) bool {
	is := func(value any) bool { return want.Kind != schema.Null && scalarOf(value) == want }
	switch value := c.get(name).(type) {
	case []any:
		return slices.ContainsFunc(value, is)
	case string:
		listsWords := name == "scope" || name == "scp"
		return is(value) || listsWords && slices.Contains(strings.Fields(value), want.Text)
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

// actAs picks the token's agent, and binds the agent's attributes.
func (t *accessToken) actAs(chosen string) (Identity, *Refusal) {
	identity := Identity{Subject: t.subject}
	forbid := func(reason, detail string) (Identity, *Refusal) {
		return Identity{}, &Refusal{Status: http.StatusForbidden, Reason: reason, Detail: detail, Identity: identity}
	}
	i := slices.IndexFunc(t.agents, func(a *schema.Agent) bool { return chosen == "" || a.ID == chosen })
	if i < 0 {
		return forbid("no_matching_agent", "")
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
		if attribute.Claim != "" {
			if attribute.Value = scalarOf(t.claims.get(attribute.Claim)); attribute.Value.Text == "" {
				return forbid("missing_claim", "the token needs one value in the claim "+attribute.Claim)
			}
		}
		identity.Attributes[name] = attribute.Value
	}
	return identity, nil
}
