package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// Summary says who used what, and what was refused by which rule.
type Summary struct {
	Log *Coverage `json:"log"`
	Counts
	Agents   []AgentSummary `json:"agents"`
	Refusals []*Refusal     `json:"refusals"`
	Notes    []string       `json:"notes"`
}

// AgentSummary is one agent's calls.
type AgentSummary struct {
	Agent string `json:"agent"`
	Counts
	Last   time.Time       `json:"last,omitzero"`
	Tokens map[string]*int `json:"tokens,omitempty"`
	Tools  map[string]int  `json:"tools,omitempty"`
	Tables []TableSummary  `json:"tables,omitempty"`
}

// TableSummary is one agent's calls on one table that the policy let through.
type TableSummary struct {
	Source    string   `json:"source"`
	Table     string   `json:"table"`
	Reads     int      `json:"reads"`
	Writes    int      `json:"writes"`
	Previews  int      `json:"previews,omitempty"`
	Failures  int      `json:"failures,omitempty"`
	Described int      `json:"described,omitempty"`
	Untold    int      `json:"untold,omitempty"`
	Verbs     []string `json:"verbs,omitempty"`
	Read      []string `json:"read,omitempty"`
	Written   []string `json:"written,omitempty"`
}

// Refusal is one agent's calls that were refused for one cause.
type Refusal struct {
	Agent string `json:"agent"`
	Code  string `json:"code"`
	Rule  string `json:"rule,omitempty"`
	Count int    `json:"count"`
	// The rest is of the latest of those calls.
	Last   time.Time `json:"last"`
	Reason string    `json:"reason"`
	Tool   string    `json:"tool,omitempty"`
	Tables []string  `json:"tables,omitempty"`
}

// A caller can word any number of refusals. Past this many, those with no rule are told apart by their code alone.
const mostCauses = 1000

type refusals map[[3]string]*Refusal

func (r refusals) add(line *Line) {
	key := [3]string{line.Agent, line.Code, cmp.Or(line.Rule, line.Reason)}
	if r[key] == nil && line.Rule == "" && len(r) >= mostCauses {
		key[2] = ""
	}
	if r[key] == nil && len(r) >= 100*mostCauses {
		key = [3]string{"(others)", line.Code}
	}
	if r[key] == nil {
		r[key] = &Refusal{Agent: key[0], Code: line.Code, Rule: line.Rule}
	}
	group := r[key]
	group.Count += line.Count
	if !line.Time.Before(group.Last) {
		group.Last, group.Reason, group.Tool, group.Tables = line.Time, line.Reason, line.Tool, line.Tables
	}
}

// Summarize reads the calls that match a filter.
func Summarize(logs Logs, filter Filter) (*Summary, error) {
	s := &Summary{Agents: []AgentSummary{}}
	usage, refused := new(Usage), refusals{}
	var err error
	s.Log, err = logs.Calls(func(line *Line) {
		if !filter.Matches(line) {
			return
		}
		s.Counts.add(line)
		usage.add(line)
		// A hidden operation is answered like a missing one, so only its rule marks the refusal.
		if line.Decision == Deny || (line.Decision == Error && line.Rule != "") {
			refused.add(line)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(usage.Agents)) {
		s.Agents = append(s.Agents, summarizeAgent(id, usage.Agents[id]))
	}
	s.Refusals = slices.AppendSeq([]*Refusal{}, maps.Values(refused))
	slices.SortFunc(s.Refusals, func(a, b *Refusal) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Reason, b.Reason))
	})
	s.Notes = s.Log.Notes()
	if len(refused) > mostCauses {
		s.Notes = append(s.Notes, fmt.Sprintf("Past %d causes, refusals with no rule are counted by their code alone.", mostCauses))
	}
	if usage.Overflowed {
		s.Notes = append(s.Notes, "The log holds too many distinct names to list them all. Choose fewer lines with --agent or --since.")
	}
	return s, nil
}

func summarizeAgent(id string, usage *AgentUsage) AgentSummary {
	a := AgentSummary{Agent: id, Counts: usage.Counts, Last: usage.Last, Tokens: usage.Tokens, Tools: map[string]int{}}
	for _, sourceID := range slices.Sorted(maps.Keys(usage.Sources)) {
		source := usage.Sources[sourceID]
		for verb, calls := range source.Verbs {
			a.Tools[sourceID+"."+verb] = *calls
		}
		for _, name := range slices.Sorted(maps.Keys(source.Tables)) {
			t := source.Tables[name]
			a.Tables = append(a.Tables, TableSummary{
				Source: sourceID, Table: name, Reads: t.Reads, Writes: t.Writes, Previews: t.Previews, Failures: t.Failures, Described: t.Described, Untold: t.Untold,
				Verbs: t.Verbs.Sorted(), Read: t.Read.Sorted(), Written: t.Written.Sorted(),
			})
		}
	}
	return a
}

// Text writes the summary for a person.
func (s *Summary) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Read %s.\n%s.\n", s.Log.Span(), s.Counts)
	for _, agent := range s.Agents {
		agent.write(&out)
	}
	if len(s.Refusals) > 0 {
		out.WriteString("\nRefused\n")
	}
	for _, r := range s.Refusals {
		fmt.Fprintf(&out, "  %s of %s: %s\n", Counted(r.Count, "call"), agentName(r.Agent), review.OneLine(r.Code))
		if r.Rule != "" {
			fmt.Fprintf(&out, "    rule: %s\n", review.OneLine(r.Rule))
		}
		call := strings.Fields(Moment(r.Last) + " " + r.Tool + " " + strings.Join(r.Tables, ", "))
		fmt.Fprintf(&out, "    last: %s\n", review.OneLine(strings.Join(call, " ")+": "+r.Reason))
	}
	return out.String() + NotesText(s.Notes)
}

// NotesText ends a report with what it could not tell.
func NotesText(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return "\nNote: " + strings.Join(notes, "\nNote: ") + "\n"
}

func (c Counts) String() string {
	text := fmt.Sprintf("%s: %d allowed", Counted(c.Calls, "call"), c.Allowed)
	if trials := joinCounts(count{c.DryRuns, "dry run"}, count{c.Previews, "preview"}); trials != "" {
		text += " (" + trials + ")"
	}
	return text + fmt.Sprintf(", %d refused, %d failed", c.Refused, c.Failed)
}

type count struct {
	n    int
	noun string
}

func joinCounts(counts ...count) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, Counted(c.n, c.noun))
		}
	}
	return strings.Join(parts, ", ")
}

func (a AgentSummary) write(out *strings.Builder) {
	fmt.Fprintf(out, "\n%s: %s\n", agentName(a.Agent), a.Counts)
	var tokens, tools []string
	for _, label := range slices.Sorted(maps.Keys(a.Tokens)) {
		tokens = append(tokens, fmt.Sprintf("%s (%d)", cmp.Or(label, "no label"), *a.Tokens[label]))
	}
	for _, tool := range slices.Sorted(maps.Keys(a.Tools)) {
		tools = append(tools, fmt.Sprintf("%s (%d)", tool, a.Tools[tool]))
	}
	writeList(out, "  tokens", tokens)
	writeList(out, "  tools", tools)
	for _, t := range a.Tables {
		calls := joinCounts(count{t.Reads, "read"}, count{t.Writes, "write"}, count{t.Previews, "preview"},
			count{t.Failures, "failure"}, count{t.Described, "description"}, count{t.Untold, "other call"})
		fmt.Fprintf(out, "  %s: %s\n", inspect.Printable(t.Source+" "+t.Table), cmp.Or(calls, "needed by other calls"))
		writeList(out, "    verbs", t.Verbs)
		writeList(out, "    read", t.Read)
		writeList(out, "    written", t.Written)
	}
}

func writeList(out *strings.Builder, label string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "%s: %s\n", label, listed(items))
	}
}
