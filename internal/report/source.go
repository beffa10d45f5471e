package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// source is one source's tables against the callers. A fleet repeats a few answers, so each is stored once.
type source struct {
	ID          string      `json:"id"`
	Kind        schema.Kind `json:"kind"`
	Description string      `json:"description"`
	Basis       string      `json:"basis"`
	Nested      bool        `json:"nested"` // its columns are paths into documents
	Tables      []table     `json:"tables"`
	Cells       []cell      `json:"cells"`
	Reaches     []*reach    `json:"reaches"`
	ReachOf     []int       `json:"reachOf"` // by caller; -1 if it lacks the source
	// Citations turns, for a caller that shares another's reach, each layer and line of that other into its own.
	Citations map[int]map[string]string `json:"citations"`

	places    map[policy.Name]int
	cellIndex map[string]int
	rules     columnRules
}

type table struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Columns []column `json:"columns,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

// A reach is all that some callers have of a source.
type reach struct {
	Scopes  []string `json:"scopes"`
	Tools   []string `json:"tools"`
	Queries []query  `json:"queries,omitempty"`
	// Faults are its rules that do not fit the schema. Some make every call fail.
	Faults []remark `json:"faults,omitempty"`
	// The tables come in runs: Cells[i] is the index of the cell for those before Ends[i].
	Ends  []int `json:"ends"`
	Cells []int `json:"cells"`

	first *schema.Grant
}

type query struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
	Why  string `json:"why"`
}

var basisWords = map[inspect.Basis]string{inspect.Unknown: "config", inspect.Locked: "lock", inspect.Live: "source"}

func newSource(ctx context.Context, in *inspect.Inspector, src *schema.Source) (*source, error) {
	s := &source{
		ID: src.ID, Kind: src.Kind, Description: src.Description, Basis: basisWords[in.Basis(src)], Nested: !src.Kind.SQL(),
		Tables: []table{}, Cells: []cell{}, Citations: map[int]map[string]string{},
		places: map[policy.Name]int{}, cellIndex: map[string]int{}, rules: columnRules{},
	}
	own, err := in.Inspect(ctx, src.Grant)
	if err != nil {
		return nil, err
	}
	resources := slices.Collect(own.All())
	if in.Basis(src) != inspect.Unknown {
		slices.SortFunc(resources, func(a, b *connectors.Resource) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
	}
	for _, r := range resources {
		s.addTable(r)
	}

	grants := []*schema.Grant{src.Grant}
	for _, agent := range in.Config.Agents {
		grants = append(grants, agent.Grant(src))
	}
	type likeness struct {
		inspect.Class
		schema.Scopes
	}
	known := map[likeness]int{}
	for i, g := range grants {
		if g == nil {
			s.ReachOf = append(s.ReachOf, -1)
			continue
		}
		key := likeness{inspect.ClassOf(g), g.Scopes}
		place, shared := known[key]
		if !shared {
			place = len(s.Reaches)
			known[key] = place
			if err := s.addReach(ctx, in, g); err != nil {
				return nil, err
			}
		}
		s.ReachOf = append(s.ReachOf, place)
		if own := citations(s.Reaches[place].first, g); len(own) > 0 {
			s.Citations[i] = own
		}
	}
	return s, nil
}

func (s *source) addTable(r *connectors.Resource) {
	t := table{Name: r.Name.String(), Kind: r.Kind}
	if r.Kind == inspect.DefaultKind {
		t.Name = "(anything else)"
	}
	for _, field := range r.Fields {
		t.Columns = append(t.Columns, column{field.Name, field.Type})
	}
	s.places[r.Name] = len(s.Tables)
	s.Tables = append(s.Tables, t)
}

func (s *source) addReach(ctx context.Context, in *inspect.Inspector, g *schema.Grant) error {
	seen, err := in.Inspect(ctx, g)
	if err != nil {
		return err
	}
	tools, err := in.Tools(g)
	if err != nil {
		return err
	}
	j := newJudge(in, g, seen, tools, s.rules)
	r := &reach{Scopes: append([]string{}, g.Scopes.Names()...), Tools: j.builtInTools(), Queries: j.queryList(), Ends: []int{}, Cells: []int{}, first: g}

	for _, finding := range seen.Findings {
		if !finding.Warning && !finding.Account {
			r.Faults = append(r.Faults, remark{finding.Message, finding.Origin.String()})
		}
	}

	// What an inspection leaves out, as it may a system collection, is hidden.
	cells := slices.Repeat([]int{s.intern(cell{Access: "none", Why: "its policy does not open it"})}, len(s.Tables))
	hidden := map[policy.Reason]int{}
	inOrder := make([]*connectors.Resource, len(s.Tables))
	for resource := range seen.All() {
		if place, listed := s.places[resource.Name]; listed {
			inOrder[place] = resource
		}
	}
	for place, resource := range inOrder {
		if resource == nil {
			continue
		}
		// Most of a fleet's cells are hidden by one of a few lines, and are not worded again.
		rule, layer := g.Policy.Access(resource.Name)
		if rule.Access > policy.None || resource.Access > policy.None {
			cells[place] = s.intern(j.cellOf(resource))
			continue
		}
		reason := cmp.Or(resource.Why, policy.ReasonOf(layer, rule.Origin))
		if _, known := hidden[reason]; !known {
			hidden[reason] = s.intern(j.cellOf(resource))
		}
		cells[place] = hidden[reason]
	}
	for i, index := range cells {
		if i+1 == len(cells) || cells[i+1] != index {
			r.Ends, r.Cells = append(r.Ends, i+1), append(r.Cells, index)
		}
	}
	s.Reaches = append(s.Reaches, r)
	return nil
}

func (s *source) intern(c cell) int {
	key := c.Access + c.Why
	if c.Limits != nil || c.Columns != nil || c.Filters != nil || c.Queried != nil {
		key = fmt.Sprintf("%#v", c)
	}
	index, known := s.cellIndex[key]
	if !known {
		index = len(s.Cells)
		s.cellIndex[key], s.Cells = index, append(s.Cells, c)
	}
	return index
}
