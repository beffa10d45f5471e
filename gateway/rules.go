package gateway

import (
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// ruleBehind names, for the audit log, the rule of the config that refused a call. A connector names its own.
func (c *callState) ruleBehind(refusal *connectors.Error) string {
	switch {
	case refusal.Rule == limit.PerMinute || refusal.Rule == limit.Concurrent || refusal.Rule == limit.Slow:
		return c.rateRule(refusal.Rule)
	case refusal.Rule != "":
		return refusal.Rule
	case refusal.Code == connectors.ForbiddenScope:
		return c.tool.Grant.WhyNot(c.tool.Scopes).Of("scopes", "")
	case refusal.Code == connectors.Timeout:
		return c.tool.Grant.Why(policy.StatementTimeout).Of(policy.StatementTimeout, "")
	}
	return ""
}

func (c *callState) rateRule(key string) string {
	agent := c.gen.config.Agent(c.caller.Agent)
	if agent == nil {
		return "rateLimit." + key
	}
	return agent.WhyRate(key).Of(key, "")
}

// whyLacks names the rule that keeps a source's tool from an agent, which may be nil.
func whyLacks(agent *schema.Agent, tool *Tool) string {
	if agent == nil {
		return ""
	}
	grant := agent.Grant(tool.Grant.Source)
	if grant == nil {
		return policy.Reason{Layer: fmt.Sprintf("agent %q", agent.ID), Origin: agent.Origin}.Of("sources", "")
	}
	if !grant.Scopes.Has(tool.Scopes) {
		return grant.WhyNot(tool.Scopes).Of("scopes", "")
	}
	_, _, queries := grant.Withheld()
	if i := slices.IndexFunc(queries, func(w policy.Withheld) bool { return w.Name == tool.Verb }); i >= 0 {
		return queries[i].Reason.Of("queries", "")
	}
	last := grant.Policy.Last()
	return "no table is writable under " + policy.ReasonOf(last, last.DefaultOrigin).String()
}
