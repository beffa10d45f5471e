package compare

import (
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
	tools            map[string]*connectors.Tool
	tables           map[string][2]inspect.Table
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
	c := &caller{agent: r.now.Config.Agent(agentID), tools: map[string]*connectors.Tool{}, tables: map[string][2]inspect.Table{}, retried: map[string]verdict{}}
	before := r.old.Config.Agent(agentID)
	c.old = grantIn(r.old.Config, before, sourceID)
	if before == nil || c.agent != nil {
		c.now = grantIn(r.now.Config, c.agent, sourceID)
	}
	r.callers[[2]string{agentID, sourceID}] = c
	if c.now == nil {
		return c, nil
	}
	for _, tool := range r.newView.AllTools(c.now) {
		c.tools[tool.Verb] = tool
	}
	var err error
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
		v = v.worse(c.table(name, verb, line))
	}
	for _, use := range line.Uses {
		v = v.worse(c.use(use, line))
	}
	if v.outcome == MayBeRefused || (v.outcome == ShowsLess && !line.KnowsUses()) {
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
	case line.HasToken && !slices.ContainsFunc(c.agent.Tokens, func(t schema.Token) bool { return t.Label == line.TokenLabel && t.Active(time.Now()) }):
		return verdictf(Refused, "it has no active token with the label %q", line.TokenLabel)
	case tool == nil:
		return verdictf(Refused, "it does not have the tool %s", line.Tool)
	case !c.now.Scopes.Has(tool.Scopes):
		return verdictf(Refused, "it lacks the scope %s (%s)", tool.Scopes&^c.now.Scopes, c.now.WhyNot(tool.Scopes))
	case line.WriteID > 0 && c.now.Source.Kind.SQL() && line.Rows > max(c.now.Policy.MaxWritesPerCall, c.now.Policy.MaxApprovedWrites):
		return verdictf(Refused, "maxWritesPerCall is %d (%s)", c.now.Policy.MaxWritesPerCall, c.now.Why(policy.MaxWritesPerCall))
	}
	return verdict{}
}

// both returns a table before and after.
func (c *caller) both(name string) (old, now inspect.Table) {
	pair, known := c.tables[name]
	if !known {
		pair = [2]inspect.Table{c.oldView.Table(name), c.newView.Table(name)}
		if !pair[0].Known && pair[0].Access == policy.None && pair[0].Name.Elsewhere {
			pair = [2]inspect.Table{pair[0].Reread(), pair[1].Reread()} // it was allowed, so the search path must lead to it
		}
		c.tables[name] = pair
	}
	return pair[0], pair[1]
}

func (c *caller) table(name, verb string, line *history.Line) verdict {
	old, now := c.both(name)
	switch {
	case old.Known && !now.Known && c.newView.KnowsSchema():
		return verdictf(Refused, "%s is not in the new lock", name)
	case now.Access == policy.None && !now.Known && old.Access == policy.None:
		return verdictf(MayBeRefused, "no key opens %s (%s), though a partition may show through its parent", name, now.Why())
	case now.Access == policy.None:
		return verdictf(Refused, "%s is hidden (%s)", name, now.Why())
	case history.Describes(verb):
		return verdict{}
	}
	var v verdict
	for _, filter := range now.Filters {
		if !slices.Contains(old.Filters, filter) {
			v = verdictf(ShowsLess, "%s gains the row filter %s", name, filter)
		}
	}
	if line.KnowsUses() {
		return v
	}
	if line.WriteID > 0 && now.Access < policy.Write && old.Access == policy.Write {
		outcome := MayBeRefused // the line does not say which of its tables it wrote
		if len(line.Tables) == 1 {
			outcome = Refused
		}
		return verdictf(outcome, "%s is read-only (%s)", name, now.Why())
	}
	return v.worse(c.guessColumns(name, line))
}

// guessColumns takes each word of an old line's statement for a column.
func (c *caller) guessColumns(table string, line *history.Line) verdict {
	var v verdict
	for _, word := range history.Words(line.Statement) {
		if guessed := c.column(table, word, line); guessed.outcome != "" {
			v = v.worse(verdict{MayBeRefused, guessed.cause})
		}
	}
	return v
}

func (c *caller) use(use connectors.Use, line *history.Line) verdict {
	old, now := c.both(use.Table)
	p := c.now.Policy
	switch {
	case use.Implied && now.Access == policy.None && old.Access > policy.None:
		return verdictf(MayBeRefused, "%s is hidden (%s)", use.Table, now.Why())
	case use.Implied || now.Access == policy.None:
		return verdict{}
	case use.Verb != "" && now.Access < policy.Write:
		return verdictf(Refused, "%s is read-only (%s)", use.Table, now.Why())
	case use.Verb != "" && p.ForbidsVerb(now.Name, use.Verb) != nil:
		return verdictf(Refused, "%s allows no %s (%s)", use.Table, use.Verb, p.ForbidsVerb(now.Name, use.Verb).LeftOutBy(use.Verb).Reason())
	}
	var v verdict
	for _, column := range use.Written {
		if rule := p.ForbidsSetting(now.Name, column); rule != nil {
			return verdictf(Refused, "%s.%s cannot be set (%s)", use.Table, column, rule.LeftOutBy(strings.ToLower(column)).Reason())
		}
		if set := c.column(use.Table, column, line); set.outcome != "" {
			return verdict{Refused, set.cause}
		}
	}
	for _, column := range use.Read {
		v = v.worse(c.column(use.Table, column, line))
	}
	return v
}

func (c *caller) column(table, column string, line *history.Line) verdict {
	old, now := c.both(table)
	if column == connectors.WholeDocument {
		return c.wholeDocument(table, old, now)
	}
	was, existed := old.Column(column)
	rule, exists := now.Column(column)
	cause := func() string {
		return fmt.Sprintf("%s.%s is %s (%s)", table, column, strings.Replace(rule.Shows(), "none", "denied", 1), policy.ReasonOf(rule.Layer, rule.Origin))
	}
	isSQL := c.now.Source.Kind.SQL()
	dropped := isSQL && existed && now.Known && !exists
	if !dropped && was.Within(rule) && (rule.Visibility > policy.Denied || !line.KnowsUses()) {
		return verdict{}
	}
	why := table + "." + column + " is not in the new lock"
	if !dropped {
		why = cause()
	}
	// A * leaves out what is hidden. Only a statement that names the column is refused for it.
	named := !isSQL || strings.HasSuffix(line.Statement, "…") || slices.ContainsFunc(history.Words(line.Statement), func(word string) bool { return strings.EqualFold(word, column) })
	certain := isSQL && !strings.Contains(line.Statement, "*")
	switch {
	case !named && !certain:
		return verdict{ShowsLess, why}
	case certain && (dropped || rule.Visibility == policy.Denied):
		return verdict{Refused, why}
	}
	return verdict{MayBeRefused, why}
}

func (c *caller) wholeDocument(table string, old, now inspect.Table) verdict {
	if c.old == nil {
		return verdict{}
	}
	for _, rule := range c.now.Policy.Fields(now.Name.Table) {
		if was, _ := old.Column(rule.Dotted()); !was.Within(rule.ColumnRule) {
			return verdictf(ShowsLess, "%s.%s is hidden (%s)", table, rule.Dotted(), policy.ReasonOf(rule.Layer, rule.Origin))
		}
	}
	return verdict{}
}

// mostTrials bounds the time that the guard takes, and the memory of its answers.
const mostTrials = 10_000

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
