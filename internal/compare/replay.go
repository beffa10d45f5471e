package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// What the new config would do to a past call.
const (
	Refused      = "refused"
	MayBeRefused = "may be refused"
	ShowsLess    = "would show less"
)

var outcomes = []string{Refused, MayBeRefused, ShowsLess}

// A verdict is the zero value for a call that would fare as it did.
type verdict struct{ outcome, cause string }

func (v verdict) worse(other verdict) verdict {
	if v.outcome == "" || (other.outcome != "" && slices.Index(outcomes, other.outcome) < slices.Index(outcomes, v.outcome)) {
		return other
	}
	return v
}

func verdictf(outcome, format string, args ...any) verdict {
	return verdict{outcome, fmt.Sprintf(format, args...)}
}

// A replayer judges past calls under the new config.
type replayer struct {
	*Comparison
	ctx     context.Context
	callers map[[2]string]*caller // by agent and source
	trials  int
}

// A caller is an agent's use of one source, on both sides.
type caller struct {
	agent            *schema.Agent // nil for the caller who is no agent
	old, now         *schema.Grant // either may be nil
	oldView, newView *inspect.View
	labels           []string // of its active tokens
	tools            map[string]*connectors.Tool
	tables           map[string]*tableChange
	retried          map[string]verdict // by statement
}

func grantIn(config *schema.Resolved, agent *schema.Agent, sourceID string) *schema.Grant {
	i := slices.IndexFunc(config.Sources, func(s *schema.Source) bool { return s.ID == sourceID })
	switch {
	case i < 0:
		return nil
	case agent == nil:
		return config.Sources[i].Grant
	}
	return agent.Grant(config.Sources[i])
}

func (r *replayer) caller(agentID, sourceID string) (*caller, error) {
	if known := r.callers[[2]string{agentID, sourceID}]; known != nil {
		return known, nil
	}
	const mostCallers = 100_000 // a stdio client chooses its own name
	if len(r.callers) >= mostCallers {
		clear(r.callers)
	}
	c := &caller{agent: r.now.Config.Agent(agentID), tools: map[string]*connectors.Tool{}, tables: map[string]*tableChange{}, retried: map[string]verdict{}}
	for _, token := range cmp.Or(c.agent, new(schema.Agent)).Tokens {
		if token.Active(time.Now()) {
			c.labels = append(c.labels, token.Label)
		}
	}
	before := r.old.Config.Agent(agentID)
	c.old = grantIn(r.old.Config, before, sourceID)
	if before == nil || c.agent != nil {
		c.now = grantIn(r.now.Config, c.agent, sourceID)
	}
	r.callers[[2]string{agentID, sourceID}] = c
	if c.now == nil {
		return c, nil
	}
	tools, err := r.newView.Tools(c.now)
	if err != nil {
		return nil, err
	}
	for _, tool := range tools {
		c.tools[tool.Verb] = tool
	}
	if c.newView, err = r.newView.View(r.ctx, c.now); err != nil {
		return nil, err
	}
	c.oldView = c.newView
	if c.old != nil {
		c.oldView, err = r.oldView.View(r.ctx, c.old)
	}
	return c, err
}

func (r *replayer) judge(line *history.Line) (verdict, error) {
	sourceID, verb := line.SplitTool()
	c, err := r.caller(line.Agent, sourceID)
	if err != nil {
		return verdict{}, err
	}
	if v := c.admits(line, sourceID, verb); v.outcome != "" {
		return v, nil
	}
	var v verdict
	for _, name := range line.Tables {
		v = v.worse(c.table(name).named(verb, line))
	}
	for _, name := range line.Described {
		v = v.worse(c.table(name).hidden)
	}
	for _, use := range line.Uses {
		v = v.worse(c.table(use.Table).used(use, line))
	}
	if v.outcome == MayBeRefused {
		return r.retry(c, line, v), nil
	}
	return v, nil
}

// admits judges all that comes before the tables.
func (c *caller) admits(line *history.Line, sourceID, verb string) verdict {
	tool := c.tools[verb]
	switch {
	case c.agent == nil && (line.HasToken || (c.now == nil && c.old != nil && c.old.Agent != "")):
		return verdictf(Refused, "the agent is gone")
	case c.now == nil:
		return verdictf(Refused, "it does not have the source %s", sourceID)
	case line.HasToken && !slices.Contains(c.labels, line.TokenLabel):
		return verdictf(Refused, "it has no active token with the label %q", line.TokenLabel)
	case tool == nil:
		return verdictf(Refused, "it does not have the tool %s", line.Tool)
	case !c.now.Scopes.Has(tool.Scopes):
		return verdictf(Refused, "it lacks the scope %s (%s)", tool.Scopes&^c.now.Scopes, c.now.WhyNot(tool.Scopes))
	case line.Asked != "" && !c.now.Scopes.Has(schema.SchemaRead):
		return verdictf(Refused, "it lacks the scope %s (%s)", schema.SchemaRead, c.now.WhyNot(schema.SchemaRead))
	case line.WriteID > 0 && c.now.Source.Kind.SQL() && line.Rows > max(c.now.Policy.MaxWritesPerCall, c.now.Policy.MaxApprovedWrites):
		return verdictf(Refused, "maxWritesPerCall is %d (%s)", c.now.Policy.MaxWritesPerCall, c.now.Why(policy.MaxWritesPerCall))
	}
	return verdict{}
}

// mostTrials bounds the time that the guard takes, and the memory of its answers.
const mostTrials = 2000

// retry has the guard settle a doubt. A logged statement has ? for each value, so it is trusted only
// if, with some value put back, the old config allows it.
func (r *replayer) retry(c *caller, line *history.Line, doubt verdict) verdict {
	canTry := c.old != nil && c.now.Source.Kind.SQL() && line.Statement != "" && c.oldView.KnowsSchema() && c.newView.KnowsSchema()
	if settled, known := c.retried[line.Statement]; known {
		return settled
	}
	if !canTry || r.trials >= mostTrials {
		return doubt
	}
	r.trials++
	settled := doubt
	for _, value := range []string{"1", "'1'"} {
		statement := strings.ReplaceAll(line.Statement, "?", value)
		if !r.oldView.Try(r.ctx, withEveryScope(c.old), statement).Allowed {
			continue
		}
		settled.outcome = Refused
		if r.newView.Try(r.ctx, withEveryScope(c.now), statement).Allowed {
			settled.outcome = ShowsLess
		}
		break
	}
	c.retried[line.Statement] = settled
	return settled
}

// withEveryScope lets the statement of a named query be tried as if it had been sent whole.
func withEveryScope(g *schema.Grant) *schema.Grant {
	unscoped := *g
	unscoped.Scopes = schema.TablesRead | schema.TablesWrite | schema.QueryRaw
	return &unscoped
}
