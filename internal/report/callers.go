package report

import (
	"maps"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

type caller struct {
	ID    string   `json:"id"`
	Facts []string `json:"facts"`
	At    string   `json:"at,omitempty"`
	// SourcesWhy says why it lacks the sources that it lacks.
	SourcesWhy string `json:"sourcesWhy,omitempty"`
	// LockedOut says why no credential acts as it.
	LockedOut string `json:"lockedOut,omitempty"`
}

// callersOf starts with the caller who is no agent. No id has brackets, so its name is no agent's.
func callersOf(config *schema.Resolved) []caller {
	nobody := caller{ID: "(no agent)", Facts: []string{"any caller, with each source's own policy"}}
	if config.Agents != nil {
		nobody.Facts = []string{"stdio without --agent, with each source's own policy"}
	}
	roles := map[string]*schema.Agent{}
	for _, role := range config.Roles {
		roles[role.ID] = role
	}
	callers := []caller{nobody}
	for _, agent := range config.Agents {
		own := policy.Reason{Layer: `agent "` + agent.ID + `"`, Origin: agent.Origin}
		c := caller{ID: agent.ID, Facts: factsOf(config, agent), At: agent.Origin.String()}
		lister := own
		if role := roles[agent.Role]; role != nil {
			lister = policy.Reason{Layer: `role "` + role.ID + `"`, Origin: role.Origin}
		}
		c.SourcesWhy = "this source is not given to " + lister.String()
		if !canSignIn(config, agent) {
			c.LockedOut = "no active token or OAuth sign-in acts as " + own.String()
		}
		callers = append(callers, c)
	}
	return callers
}

func canSignIn(config *schema.Resolved, agent *schema.Agent) bool {
	if agent.Claims != nil && config.Transport.OAuth != nil {
		return true
	}
	return slices.ContainsFunc(agent.Tokens, func(t schema.Token) bool { return t.Active(time.Now()) })
}

func factsOf(config *schema.Resolved, agent *schema.Agent) []string {
	facts := []string{}
	if agent.Role != "" {
		facts = append(facts, "role "+agent.Role)
	}
	if len(agent.Attributes) > 0 {
		identity := *agent
		identity.Grants = nil // only its attributes are wanted
		attributes := review.ExplainAgent(config, &identity).Attributes
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			facts = append(facts, ":"+name+" = "+attributes[name])
		}
	}
	return facts
}
