package advice

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A narrowing is the suggested policy of one agent on one source.
//
// What two files write for an agent is one layer. So the suggestion must lower each key that the agent's own policy
// has, and must take care with each key that it adds: naming a view opens it, whatever else that layer hides.
type narrowing struct {
	grant      *schema.Grant
	agent      *schema.Agent
	configHash string
	own        *policy.Layer // nil if the agent has no policy of its own
	needs      []*need
	notes      []string
}

// A need is a table that past calls used, and that the config still allows.
type need struct {
	inspect.Table
	key    string // as the log spells it
	uses   []*history.TableUsage
	access policy.Access
}

func (n *need) any(holds func(*history.TableUsage) bool) bool {
	return slices.ContainsFunc(n.uses, holds)
}

// names gathers one set over all its uses.
func (n *need) names(of func(*history.TableUsage) history.Names) []string {
	all := history.Names{}
	for _, use := range n.uses {
		maps.Copy(all, of(use))
	}
	return all.Sorted()
}

func newNarrowing(in *inspect.Inspector, agent *schema.Agent, g *schema.Grant, view *inspect.View, used *history.SourceUsage) *narrowing {
	n := &narrowing{grant: g, agent: agent, configHash: in.Config.Hash}
	if last := g.Policy.Last(); last.Level == policy.AgentLevel {
		n.own = last
	}
	schemaKnown := in.Basis(g.Source) != inspect.Unknown
	byKey := map[string]*need{} // keys ignore case
	for _, logged := range slices.Sorted(maps.Keys(used.Tables)) {
		table, use := view.Table(logged), used.Tables[logged]
		if !table.Known && table.Access == policy.None && n.usedUnderThisConfig(use) {
			table.Access = policy.Read // as through its parent, or its schema's place on the search path
			if use.MayWrite() {
				table.Access = policy.Write
			}
		}
		switch {
		case schemaKnown && !table.Known:
			n.note("%s is left out, since the schema does not have it. If it is new, run `mcpolyglot snapshot` first.", logged)
		case table.Access == policy.None:
			n.note("%s was used, but the config no longer allows it.", logged)
		case byKey[strings.ToLower(logged)] != nil:
			twin := byKey[strings.ToLower(logged)]
			twin.uses = append(twin.uses, use)
		default:
			byKey[strings.ToLower(logged)] = &need{Table: table, key: logged, uses: []*history.TableUsage{use}}
			n.needs = append(n.needs, byKey[strings.ToLower(logged)])
		}
	}
	for _, table := range n.needs {
		table.access = policy.Read
		// An operation that writes can be described only by a caller who may call it.
		describedOperation := g.Source.Kind == schema.OpenAPI && table.any(func(u *history.TableUsage) bool { return u.Described > 0 })
		if describedOperation || table.any((*history.TableUsage).MayWrite) {
			table.access = table.Access
		}
	}
	return n
}

func (n *narrowing) note(format string, args ...any) {
	n.notes = append(n.notes, n.grant.Source.ID+": "+fmt.Sprintf(format, args...))
}

func (n *narrowing) usedUnderThisConfig(use *history.TableUsage) bool {
	return slices.Contains(use.Configs, n.configHash)
}

// policy returns nil if no policy can be proved to keep both promises.
func (n *narrowing) policy() *draft.Node {
	tables, ok := n.tables()
	if !ok {
		return nil
	}
	written := draft.NewMap("policy", draft.NewString("defaultAccess", "none"))
	for _, part := range []*draft.Node{tables, n.columns(), n.writes(), n.functions()} {
		if len(part.Children) > 0 {
			written.Add(part)
		}
	}
	written.Add(n.caps()...)
	return written
}

func (n *narrowing) tables() (*draft.Node, bool) {
	tables := draft.NewMap("tables")
	if n.grant.Source.Kind == schema.OpenAPI {
		tables.Key = "operations"
	}
	written := map[string]bool{}
	for _, key := range n.ownKeys() {
		rule, needed := n.own.Tables[key], policy.None
		for _, table := range n.needs {
			if table.Name.Matches(key) && table.isPart() {
				needed = policy.Write // to lower its key would lower its parent too
			} else if table.Name.Matches(key) {
				needed = max(needed, table.access)
			}
		}
		if needed < rule.Access || needed > policy.None {
			written[key] = true
			tables.Add(draft.NewString(rule.Key, min(needed, rule.Access).String()))
		}
	}
	for _, table := range n.needs {
		if table.Kind == "partition" && !table.isPart() {
			n.note("its policy is left as it is, since the lines that name the partition %s do not name its parent.", table.key)
			return nil, false
		}
		opensItAlready := n.own != nil && (n.own.Default == policy.None || n.own.Lists(table.Name))
		if opensItAlready || table.isPart() {
			continue
		}
		key, ok := n.keyFor(table)
		if !ok {
			return nil, false
		}
		if !written[strings.ToLower(key.Key)] {
			written[strings.ToLower(key.Key)] = true
			tables.Add(key)
		}
	}
	return tables, n.keepsViews()
}

func (n *narrowing) ownKeys() []string {
	if n.own == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(n.own.Tables))
}

// keyFor returns the key that keeps a table open under defaultAccess: none.
func (n *narrowing) keyFor(table *need) (*draft.Node, bool) {
	if policy.IsPattern(table.key) || schema.HasReference(table.key) {
		n.note("its policy is left as it is, since no key can spell the name %q.", table.key)
		return nil, false
	}
	byName := draft.NewString(table.key, table.access.String())
	couldOpenAView := !table.Known && n.own != nil && n.own.RestrictsAnything() && n.grant.Source.Kind != schema.OpenAPI
	if !couldOpenAView {
		return byName, true
	}
	mayBeView := table.mayBeView()
	switch {
	case !mayBeView && table.access == policy.Read:
		byPattern := draft.NewString("*."+table.key[len(table.key)-len(table.Name.Table):], "read")
		byPattern.Remark = "a pattern, which opens no view"
		return byPattern, true
	case !mayBeView || table.any(n.usedUnderThisConfig):
		return byName, true
	}
	n.note("its policy is left as it is: %s may be a view that the agent's policy hides today. Run `mcpolyglot snapshot`, or add --live.", table.key)
	return nil, false
}

// isPart reports whether the table needs no key, since it has its parent's access.
func (n *need) isPart() bool { return n.any(func(u *history.TableUsage) bool { return u.Part }) }

func (n *need) mayBeView() bool {
	if n.Known {
		return n.Kind == "view"
	}
	return n.any(func(u *history.TableUsage) bool { return u.View || !u.KnowsKind })
}

// keepsViews reports whether each view that was used stays open once the tables behind it are hidden.
func (n *narrowing) keepsViews() bool {
	for _, table := range n.needs {
		openByPattern := n.own != nil && n.own.Default == policy.None && !n.own.Lists(table.Name) && !table.isPart()
		explained := table.any(func(u *history.TableUsage) bool { return u.Explained })
		if table.mayBeView() && n.grant.Source.Kind != schema.OpenAPI && (openByPattern || explained) {
			n.note("its policy is left as it is: hiding the tables behind %s, if that is a view, would refuse some of its calls.", table.key)
			return false
		}
	}
	return true
}

// columns narrows the SQL tables that were only read. Hiding a column can forbid a write that sets others.
func (n *narrowing) columns() *draft.Node {
	allowed := draft.NewMap("allowColumns")
	// A plan may be refused for a table that has hidden columns.
	keepsAll := func(u *history.TableUsage) bool {
		return !u.KnowsColumns() || u.MayWrite() || u.Whole || u.Implied || u.Part || u.Explained
	}
	for _, table := range n.needs {
		if !n.grant.Source.Kind.SQL() || table.any(keepsAll) || len(table.uses) > 1 {
			continue
		}
		columns := n.stillAllowed(table, table.names(func(u *history.TableUsage) history.Names { return u.Read }))
		if len(columns) > 0 {
			allowed.Add(draft.NewStrings(table.key, columns...))
		}
	}
	return allowed
}

// stillAllowed drops the columns that are gone or denied by now. It returns none if one cannot be spelt.
func (n *narrowing) stillAllowed(table *need, columns []string) []string {
	var kept []string
	for _, column := range columns {
		if policy.IsPattern(column) || schema.HasReference(column) {
			return nil
		}
		rule, exists := table.Column(column)
		if rule.Visibility > policy.Denied && (exists || !table.Known) {
			kept = append(kept, column)
		}
	}
	return kept
}

func (n *narrowing) writes() *draft.Node {
	writes := draft.NewMap("writes")
	unsure := func(u *history.TableUsage) bool { return u.MaybeWritten || u.Part }
	for _, table := range n.needs {
		if !n.grant.Source.Kind.SQL() || table.access < policy.Write || table.any(unsure) || len(table.uses) > 1 {
			continue
		}
		bounds := draft.NewMap(table.key, draft.NewStrings("verbs", table.names(func(u *history.TableUsage) history.Names { return u.Verbs })...))
		if columns := n.stillAllowed(table, table.names(func(u *history.TableUsage) history.Names { return u.Written })); len(columns) > 0 {
			bounds.Add(draft.NewStrings("columns", columns...))
		}
		writes.Add(bounds)
	}
	return writes
}

// functions keeps those that work today. The log does not name them, and a layer that hides something must list them.
func (n *narrowing) functions() *draft.Node {
	if n.own != nil && n.own.RestrictsAnything() {
		return draft.NewStrings("functions")
	}
	return draft.NewStrings("functions", n.grant.Policy.Functions...)
}

// caps restates what would otherwise fall to its default, as it does when an agent with no role gets its first policy.
func (n *narrowing) caps() []*draft.Node {
	writes := slices.ContainsFunc(n.needs, func(table *need) bool { return table.access == policy.Write })
	if n.own != nil || n.agent.Role != "" || !writes {
		return nil
	}
	p := n.grant.Policy
	window := draft.NewInt(policy.IdempotencyWindow, 0)
	window.Value.Text = strconv.FormatFloat(p.IdempotencyWindow.Minutes(), 'f', -1, 64)
	caps := []*draft.Node{draft.NewInt(policy.MaxWritesPerCall, p.MaxWritesPerCall), draft.NewInt(policy.MaxApprovedWrites, p.MaxApprovedWrites), window}
	caps[0].Commented("These are as they are now.")
	return caps
}
