package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Usage is what each agent did, gathered over many calls.
type Usage struct {
	Agents map[string]*AgentUsage
	// Overflowed says that the log held more distinct names than are kept, and so that some use is missing.
	Overflowed bool
	names      int
}

// mostNames bounds memory. A client chooses its own name on stdio, and any caller the names of a document's fields.
const mostNames = 2_000_000

// AgentUsage is one agent's part of a Usage.
type AgentUsage struct {
	Counts
	ToolCalls int // leaves out the requests that were refused for their credentials
	Last      time.Time
	Tokens    map[string]*int // requests that were let in, by label
	Sources   map[string]*SourceUsage
	// OldCalls counts the calls whose lines name no token because of their version.
	OldCalls int
}

// Counts splits calls by their outcome. Dry runs and previews are among the allowed.
type Counts struct {
	Calls    int `json:"calls"`
	Allowed  int `json:"allowed"`
	Refused  int `json:"refused"`
	Failed   int `json:"failed"`
	DryRuns  int `json:"dryRuns"`
	Previews int `json:"previews"`
}

// SourceUsage is the calls of an agent on one source that the policy let through.
type SourceUsage struct {
	Verbs  map[string]*int // calls of each tool
	Tables map[string]*TableUsage
	// ReadSchema says that some statement needed the scope schema:read, beside those of its tool.
	ReadSchema bool
}

// TableUsage is those calls on one table, collection or operation.
type TableUsage struct {
	Reads, Writes, Previews, Failures int
	// Described counts the calls that only looked at its schema.
	Described int
	// Untold counts the calls whose lines, of version 1, do not say what they did with it.
	Untold int
	// MaybeWritten says that one of those calls may have changed it.
	MaybeWritten bool
	Explained    bool
	// KnowsKind says that some line tells whether it is a View, or a Part of another table.
	KnowsKind, View, Part bool
	// Whole says that some call might be refused if any of its columns were hidden.
	Whole bool
	// Implied says that some call needed it without naming it.
	Implied bool

	Verbs, Read, Written Names
	// Configs holds the hashes of the latest few configs under which it was used.
	Configs []string
}

// Names is a set.
type Names map[string]struct{}

// Has reports whether the set holds a name, in any case.
func (n Names) Has(name string) bool {
	if _, ok := n[name]; ok {
		return true
	}
	for other := range n {
		if strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}

// Sorted lists the names.
func (n Names) Sorted() []string { return slices.Sorted(maps.Keys(n)) }

// Gather reads the calls that match a filter. With asOne, they all count for the agent "".
// It fails rather than leave some use out, since its result decides what is taken away.
func Gather(logs Logs, filter Filter, asOne bool) (*Usage, *Coverage, error) {
	usage := new(Usage)
	coverage, err := logs.Calls(func(line *Line) {
		if asOne {
			line.Agent = ""
		}
		if filter.Matches(line) {
			usage.add(line)
		}
	})
	if err == nil && usage.Overflowed {
		err = errors.New("the log holds too many distinct names; choose fewer lines with --agent or --since")
	}
	return usage, coverage, err
}

// entry returns a map's value under a name, which it adds if there is room. If not, what is done to the value is lost.
func entry[V any](u *Usage, m *map[string]*V, name string) *V {
	if value := (*m)[name]; value != nil {
		return value
	}
	value := new(V)
	if u.makeRoom() {
		if *m == nil {
			*m = map[string]*V{}
		}
		(*m)[name] = value
	}
	return value
}

func (u *Usage) makeRoom() bool {
	u.names++
	u.Overflowed = u.names > mostNames
	return !u.Overflowed
}

func (u *Usage) note(set *Names, names ...string) {
	for _, name := range names {
		if _, known := (*set)[name]; known || !u.makeRoom() {
			continue
		}
		if *set == nil {
			*set = Names{}
		}
		(*set)[name] = struct{}{}
	}
}

func (u *Usage) add(line *Line) {
	if line.IsDecision() {
		return
	}
	agent := entry(u, &u.Agents, line.Agent)
	agent.Counts.add(line)
	if line.Tool == "" {
		return
	}
	agent.ToolCalls++
	if line.Time.After(agent.Last) {
		agent.Last = line.Time
	}
	if line.HasToken {
		*entry(u, &agent.Tokens, line.TokenLabel)++
	}
	if !line.KnowsUses() {
		agent.OldCalls++
	}
	if !line.Used() {
		return
	}
	id, verb := line.SplitTool()
	source := entry(u, &agent.Sources, id)
	*entry(u, &source.Verbs, verb)++
	source.ReadSchema = source.ReadSchema || line.Asked != ""
	for _, name := range line.Described {
		table := entry(u, &source.Tables, name)
		table.Described++
		table.noteConfig(line.ConfigHash)
	}
	for _, name := range line.Tables {
		u.addTable(entry(u, &source.Tables, name), name, verb, line)
	}
	for _, use := range line.Uses {
		table := entry(u, &source.Tables, use.Table)
		table.noteConfig(line.ConfigHash)
		table.KnowsKind = true
		table.View = table.View || use.View
		table.Whole = table.Whole || use.Whole
		table.Part = table.Part || use.Part
		table.Implied = table.Implied || use.Implied
		u.note(&table.Read, use.Read...)
		u.note(&table.Written, use.Written...)
		if use.Verb != "" {
			u.note(&table.Verbs, use.Verb)
		}
	}
}

func (t *TableUsage) noteConfig(hash string) {
	const most = 8
	if !slices.Contains(t.Configs, hash) {
		t.Configs = append(t.Configs[max(len(t.Configs)+1-most, 0):], hash)
	}
}

func (c *Counts) add(line *Line) {
	c.Calls += line.Count
	switch line.Decision {
	case Allow:
		c.Allowed += line.Count
	case Deny:
		c.Refused += line.Count
	default:
		c.Failed += line.Count
	}
	if line.Decision == Allow && line.DryRun {
		c.DryRuns++
	}
	if line.Decision == Allow && line.Preview {
		c.Previews++
	}
}

// Describes reports whether a tool shows a table's schema, and none of its rows.
func Describes(verb string) bool {
	return verb == "describe_table" || verb == "describe_collection" || verb == "describe_operation"
}

func (u *Usage) addTable(table *TableUsage, name, verb string, line *Line) {
	table.Explained = table.Explained || verb == "explain" || line.Asked == connectors.AskedForPlan
	table.noteConfig(line.ConfigHash)
	var reads, writes bool
	for _, use := range line.Uses {
		if use.Table == name && !use.Implied {
			reads, writes = true, writes || use.Verb != ""
		}
	}
	switch {
	case line.Decision != Allow:
		table.Failures++
	case writes && line.Preview:
		table.Previews++
	case writes && line.Replayed: // it changed nothing
	case writes:
		table.Writes++
	case reads:
		table.Reads++
	case Describes(verb):
		table.Described++
	default:
		table.Untold++
		table.MaybeWritten = table.MaybeWritten || line.WriteID > 0 || line.Replayed
	}
}

// Touched reports whether some call needed more of the table than its description.
func (t *TableUsage) Touched() bool {
	return t.Reads+t.Untold+t.Failures > 0 || t.MayWrite() || t.Implied
}

// MayWrite reports whether some call changed the table, previewed a change, or may have.
func (t *TableUsage) MayWrite() bool { return len(t.Verbs) > 0 || t.MaybeWritten }

// KnowsColumns reports whether Read and Written are all that the calls needed.
func (t *TableUsage) KnowsColumns() bool {
	_, whole := t.Read[connectors.WholeDocument]
	return t.Untold == 0 && !whole
}

// Source returns an agent's use of a source, which may be none.
func (u *Usage) Source(agent, source string) *SourceUsage {
	return cmp.Or(cmp.Or(u.Agents[agent], new(AgentUsage)).Sources[source], new(SourceUsage))
}
