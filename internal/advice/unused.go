// Package advice holds a config against what its agents did: what nobody used, and the narrowest policy that would do.
package advice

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

// Unused lists the grants and tokens that a log shows no use of.
type Unused struct {
	Log    *history.Coverage `json:"log"`
	Agents []*UnusedByAgent  `json:"agents"`
	Notes  []string          `json:"notes"`
}

// UnusedByAgent is one agent's part. In a config with no agents, Agent is empty and stands for every caller.
type UnusedByAgent struct {
	Agent   string            `json:"agent"`
	Calls   int               `json:"calls"`
	Tokens  []string          `json:"tokens,omitempty"`
	Sources []*UnusedOfSource `json:"sources,omitempty"`
}

// UnusedOfSource is what an agent has of one source and did not use.
type UnusedOfSource struct {
	Source  string   `json:"source"`
	Whole   bool     `json:"whole,omitempty"` // it used nothing of it
	Scopes  []string `json:"scopes,omitempty"`
	Queries []string `json:"queries,omitempty"`
	Tables  []string `json:"tables,omitempty"`
	// Writes holds the tables that it may write, and never did.
	Writes  []string `json:"writes,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

// FindUnused reads the logs, and judges one agent, or all of them if agent is nil.
func FindUnused(ctx context.Context, in *inspect.Inspector, logs history.Logs, agent *schema.Agent) (*Unused, error) {
	agents, filter := in.Config.Agents, history.Filter{}
	if agent != nil {
		agents, filter.Agent = []*schema.Agent{agent}, agent.ID
	}
	// With no agents, a line names only its client, and every client has the same grants.
	usage, coverage, err := history.Gather(logs, filter, agents == nil)
	if err != nil {
		return nil, err
	}
	if agents == nil {
		agents = []*schema.Agent{anyCaller(in.Config)}
	}
	f := &finder{in: in, usage: usage, granted: map[inspect.Class][]connectors.Resource{}}
	f.Log, f.Agents, f.Notes = coverage, []*UnusedByAgent{}, coverage.Notes()
	for _, a := range agents {
		if err := f.agent(ctx, a); err != nil {
			return nil, err
		}
	}
	return &f.Unused, nil
}

func anyCaller(config *schema.Resolved) *schema.Agent {
	caller := new(schema.Agent)
	for _, src := range config.Sources {
		caller.Grants = append(caller.Grants, src.Grant)
	}
	return caller
}

type finder struct {
	Unused
	in      *inspect.Inspector
	usage   *history.Usage
	granted map[inspect.Class][]connectors.Resource
}

func (f *finder) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

func (f *finder) agent(ctx context.Context, a *schema.Agent) error {
	used := cmp.Or(f.usage.Agents[a.ID], new(history.AgentUsage))
	found := &UnusedByAgent{Agent: a.ID, Calls: used.ToolCalls, Tokens: f.tokens(a, used)}
	for _, g := range a.Grants {
		unused, err := f.grant(ctx, g, f.usage.Source(a.ID, g.Source.ID))
		if err != nil {
			return fmt.Errorf("source %q: %w", g.Source.ID, err)
		}
		if unused.Whole || len(unused.Scopes)+len(unused.Queries)+len(unused.Tables)+len(unused.Writes)+len(unused.Columns) > 0 {
			found.Sources = append(found.Sources, unused)
		}
	}
	if found.Calls == 0 || found.Tokens != nil || found.Sources != nil {
		f.Agents = append(f.Agents, found)
	}
	return nil
}

// tokens lists the active tokens that no line names. A line has only a token's label.
func (f *finder) tokens(a *schema.Agent, used *history.AgentUsage) []string {
	if used.OldCalls > 0 {
		return nil // the log's own note says why
	}
	var unused []string
	holders := map[string]int{}
	for i, token := range a.Tokens {
		if !token.Active(time.Now()) {
			continue
		}
		holders[token.Label]++
		if used.Tokens[token.Label] == nil {
			unused = append(unused, cmp.Or(token.Label, fmt.Sprintf("tokens[%d]", i)))
		} else if holders[token.Label] == 2 {
			f.note("Agent %s has tokens that the log cannot tell apart. Give each its own label.", a.ID)
		}
	}
	return unused
}

func (f *finder) grant(ctx context.Context, g *schema.Grant, used *history.SourceUsage) (*UnusedOfSource, error) {
	unused := &UnusedOfSource{Source: g.Source.ID, Whole: len(used.Verbs) == 0}
	if !unused.Whole {
		tools, err := f.in.Tools(g)
		if err != nil {
			return nil, err
		}
		unused.Scopes = (g.Scopes &^ scopesOf(tools, used)).Names()
	}
	for _, q := range g.Queries {
		if used.Verbs[q.Name] == nil {
			unused.Queries = append(unused.Queries, q.Name)
		}
	}
	granted, err := f.grantedTo(ctx, g)
	if err != nil {
		return nil, err
	}
	tables := newUsedTables(g, used, f.in.Basis(g.Source) == inspect.Unknown)
	for _, r := range granted {
		f.table(g, r, tables.of(r), unused)
	}
	return unused, nil
}

func (f *finder) grantedTo(ctx context.Context, g *schema.Grant) ([]connectors.Resource, error) {
	if granted, known := f.granted[inspect.ClassOf(g)]; known {
		return granted, nil
	}
	seen, err := f.in.Inspect(ctx, g)
	if err != nil {
		return nil, err
	}
	var granted []connectors.Resource
	for _, r := range seen.Resources {
		if r.Access > policy.None && r.Kind == inspect.DefaultKind {
			f.note("The schema of %s is not known, so the tables that no key names are not listed. Run `mcpolyglot snapshot`, or add --live.", g.Source.ID)
		} else if r.Access > policy.None {
			granted = append(granted, r)
		}
	}
	f.granted[inspect.ClassOf(g)] = granted
	return granted, nil
}

func (f *finder) table(g *schema.Grant, r connectors.Resource, uses []*history.TableUsage, unused *UnusedOfSource) {
	name := r.Name.String()
	mayWrite := r.Access == policy.Write && g.Scopes.Has(schema.TablesWrite)
	if mayWrite && !slices.ContainsFunc(uses, (*history.TableUsage).MayWrite) {
		unused.Writes = append(unused.Writes, name)
	}
	if !slices.ContainsFunc(uses, (*history.TableUsage).Touched) {
		unused.Tables = append(unused.Tables, name)
		return
	}
	if f.in.Basis(g.Source) == inspect.Unknown || g.Source.Kind == schema.OpenAPI {
		return
	}
	for _, field := range r.Fields {
		needed := func(t *history.TableUsage) bool {
			return !t.KnowsColumns() || t.Read.Has(field.Name) || t.Written.Has(field.Name)
		}
		nested := !g.Source.Kind.SQL() && strings.Contains(field.Name, ".")
		if field.Visibility > policy.Denied && !nested && !slices.ContainsFunc(uses, needed) {
			unused.Columns = append(unused.Columns, name+"."+field.Name)
		}
	}
}

// scopesOf returns the scopes of the tools that were called.
func scopesOf(tools []*connectors.Tool, used *history.SourceUsage) schema.Scopes {
	var scopes schema.Scopes
	if used.ReadSchema {
		scopes = schema.SchemaRead
	}
	for _, tool := range tools {
		if used.Verbs[tool.Verb] != nil {
			scopes |= tool.Scopes
		}
	}
	return scopes
}

// usedTables finds the use of a resource. Without a schema, a resource is a key, which may match several tables.
type usedTables struct {
	used  *history.SourceUsage
	names map[string]policy.Name // by their spelling in the log; nil if the schema is known
}

func newUsedTables(g *schema.Grant, used *history.SourceUsage, blind bool) usedTables {
	tables := usedTables{used: used}
	if blind {
		tables.names = map[string]policy.Name{}
		for logged := range used.Tables {
			tables.names[logged] = g.Source.NameOf(logged, g.Policy)
		}
	}
	return tables
}

func (t usedTables) of(r connectors.Resource) []*history.TableUsage {
	if exact := t.used.Tables[r.Name.String()]; exact != nil && t.names == nil {
		return []*history.TableUsage{exact}
	}
	// The search path is unknown too, so a key that is not for another schema may mean a table in any.
	key := r.Name.Table
	if r.Name.Elsewhere {
		key = r.Name.String()
	}
	key = strings.ToLower(key)
	var uses []*history.TableUsage
	for logged, name := range t.names {
		if name.Matches(key) {
			uses = append(uses, t.used.Tables[logged])
		}
	}
	return uses
}

// Text writes the list for a person.
func (u *Unused) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Read %s.\n", u.Log.Span())
	if len(u.Agents) == 0 {
		out.WriteString("Every grant and token was used.\n")
	}
	list := func(label string, names []string) {
		const most = 200
		if len(names) > most {
			names = append(names[:most:most], fmt.Sprintf("and %d more, which --format json lists", len(names)-most))
		}
		if len(names) > 0 {
			fmt.Fprintf(&out, "  %s: %s\n", label, inspect.Printable(strings.Join(names, ", ")))
		}
	}
	for _, a := range u.Agents {
		fmt.Fprintf(&out, "\n%s made %s. Unused:\n", cmp.Or(a.Agent, "All clients"), history.Counted(a.Calls, "call"))
		list("tokens", a.Tokens)
		for _, s := range a.Sources {
			if s.Whole {
				fmt.Fprintf(&out, "  %s: the whole source\n", s.Source)
			}
			list(s.Source+" scopes", s.Scopes)
			list(s.Source+" queries", s.Queries)
			list(s.Source+" tables", s.Tables)
			list(s.Source+" write access to", s.Writes)
			list(s.Source+" columns", s.Columns)
		}
	}
	return out.String() + history.NotesText(u.Notes)
}
