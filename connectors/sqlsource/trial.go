package sqlsource

import (
	"context"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Try implements connectors.StatementJudge. The statement meets the scopes of the tool that would take it,
// then the guard, and then the database's own check of what the guard wrote. It is never run.
func (s *Source) Try(ctx context.Context, grant *schema.Grant, attributes map[string]schema.Scalar, statement string) (doubt string, err error) {
	// The statement is not run, so any claims will do for a session that takes them.
	c, call := s.inspecting(grant), &connectors.Call{Attributes: attributes, Claims: "{}"}
	j, err := c.newJob(call, statement, nil)
	if err == nil {
		j.request.Unbound = j.request.TakesParams()
		err = j.try(ctx)
	}
	if h := c.habitBehind(err, statement); h != nil {
		if j, err = c.habitJob(ctx, call, h, nil, true); err == nil {
			err = j.try(ctx)
		}
	}
	switch {
	case syntax.IsUnreadable(err):
		doubt = "it is refused only because it cannot be parsed"
	case err == nil && s.driver.offline && j.verdict.UnknownColumn != "":
		doubt = fmt.Sprintf("it names %q, which is no column in the lock", j.verdict.UnknownColumn)
	}
	return doubt, err
}

func (j *job) try(ctx context.Context) error {
	grant := j.grant
	needed := schema.TablesWrite
	if j.request.Verb() == "select" {
		needed = schema.TablesRead | schema.QueryRaw
	}
	if !grant.Scopes.Has(needed) {
		return connectors.Errorf(connectors.ForbiddenScope, "It lacks the scope %s.", needed&^grant.Scopes).By(grant.WhyNot(needed).Of("scopes", ""))
	}
	return j.prepare(ctx)
}

// inspecting returns a session on the source's own pool: a fleet must not open one for each agent.
func (s *Source) inspecting(grant *schema.Grant) *session {
	return &session{s, grant, s.sessionFor(s.config.Grant).pool}
}
