package report

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A cell is what a caller can really do with a table: its policy's access, lowered to what its tools can use.
type cell struct {
	Access  string       `json:"access"` // none, schema, queries, read or write
	Why     string       `json:"why"`
	Limits  []remark     `json:"limits,omitempty"`
	Filters []remark     `json:"filters,omitempty"`
	Columns []columnRule `json:"columns,omitempty"`
	// Queried holds the columns that named queries read, when only they reach the table and the schema is known.
	Queried []string `json:"queried,omitzero"`
}

type remark struct {
	Text string `json:"text"`
	Why  string `json:"why"`
}

// A judge words the cells of one grant.
type judge struct {
	grant   *schema.Grant
	blind   bool
	tools   []*connectors.Tool
	checks  map[string]connectors.QueryCheck
	rules   columnRules
	reading schema.Scopes // what it takes to read any row that the policy shows
	writing schema.Scopes
}

func newJudge(in *inspect.Inspector, g *schema.Grant, seen *connectors.Inspection, tools []*connectors.Tool, rules columnRules) *judge {
	tools = slices.DeleteFunc(tools, func(t *connectors.Tool) bool { return !g.Scopes.Has(t.Scopes) })
	j := &judge{grant: g, blind: in.Basis(g.Source) == inspect.Unknown, tools: tools, checks: map[string]connectors.QueryCheck{}, rules: rules}
	for _, check := range seen.Queries {
		j.checks[check.Name] = check
	}
	switch g.Source.Kind {
	case schema.OpenAPI:
		j.reading, j.writing = schema.HTTPCall, schema.HTTPCall
	case schema.Mongo:
		j.reading, j.writing = schema.TablesRead, schema.TablesWrite
	default:
		j.reading, j.writing = schema.TablesRead|schema.QueryRaw, schema.TablesWrite
	}
	return j
}

func (j *judge) hasTool(verb string) bool {
	return slices.ContainsFunc(j.tools, func(t *connectors.Tool) bool { return t.Verb == verb })
}

func (j *judge) builtInTools() []string {
	verbs := []string{}
	for _, tool := range j.tools {
		if !slices.ContainsFunc(j.grant.Queries, func(q *schema.Query) bool { return q.Name == tool.Verb }) {
			verbs = append(verbs, tool.Verb)
		}
	}
	return verbs
}

func (j *judge) queryList() []query {
	var queries []query
	for _, q := range j.grant.Queries {
		why := q.Origin.String()
		if !j.hasTool(q.Name) {
			why = "not usable: it lacks the scope; " + why
		} else if refusal := j.checks[q.Name].Refusal; refusal != "" {
			why = "not usable: " + refusal + " " + why
		}
		queries = append(queries, query{q.Name, q.SQL, why})
	}
	return queries
}

func (j *judge) lacks(scopes schema.Scopes) string {
	return "it lacks the scope " + (scopes &^ j.grant.Scopes).String() + ": " + j.grant.WhyNot(scopes).String()
}

func (j *judge) cellOf(r *connectors.Resource) cell {
	g := j.grant
	c := cell{Access: r.Access.String(), Why: inspect.Why(g.Policy, r)}
	if r.Access == policy.None {
		return c
	}
	reads := g.Scopes.Has(j.reading)
	switch writes := r.Access == policy.Write && g.Scopes.Has(j.writing); {
	case writes:
		c.Limits = j.writeLimits(r.Name)
		if !reads {
			c.Limits = append(c.Limits, remark{"it reads only what its writes and named queries return", j.lacks(j.reading)})
		}
	case reads && r.Access == policy.Write:
		c.Access, c.Why = "read", j.lacks(j.writing)
	case !reads:
		c.Why = j.lacks(j.reading)
		c.Access, c.Queried = j.withoutFreeReads(r)
	}
	if c.Access == "none" {
		return c
	}
	c.Filters = j.filters(r)
	if j.blind || !g.Source.Kind.SQL() {
		c.Columns = j.rules.on(g, r.Name)
	} else {
		c.Columns = listedColumns(r)
	}
	return c
}

// withoutFreeReads is the access of a caller that has no tool for reading rows of its own choice.
func (j *judge) withoutFreeReads(r *connectors.Resource) (access string, queried []string) {
	access = "none"
	if j.grant.Source.Kind != schema.OpenAPI && j.grant.Scopes.Has(schema.SchemaRead) {
		access = "schema"
	}
	for _, q := range j.grant.Queries {
		check := j.checks[q.Name]
		if !j.hasTool(q.Name) || check.Refusal != "" {
			continue
		}
		standsForMany := r.Kind == inspect.DefaultKind || r.Kind == inspect.PatternKind
		if j.blind && (standsForMany || strings.Contains(strings.ToLower(q.SQL), strings.ToLower(r.Name.Table))) {
			return "queries", nil
		}
		for _, use := range check.Uses {
			if use.Table == r.Name.String() && !use.Implied {
				access, queried = "queries", append(append([]string{}, queried...), use.Read...)
			}
		}
	}
	slices.Sort(queried)
	return access, slices.Compact(queried)
}

func (j *judge) writeLimits(name policy.Name) []remark {
	var limits []remark
	for _, verb := range []string{"insert", "update", "delete"} {
		if rule := j.grant.Policy.ForbidsVerb(name, verb); rule != nil {
			limits = append(limits, remark{"no " + verb, rule.LeftOutBy(verb).Reason().String()})
		}
	}
	for _, rule := range j.grant.Policy.Settable(name) {
		limits = append(limits, remark{"sets only " + strings.Join(rule.Names, ", "), rule.Lists[len(rule.Lists)-1].Reason().String()})
	}
	return limits
}

// filters finds each filter's line. On a partition, it may be written for the parent.
func (j *judge) filters(r *connectors.Resource) []remark {
	var remarks []remark
	for _, text := range r.Filters {
		why := j.lineOf(text, func(l *policy.Layer) []policy.Filter { return l.RowFilters(r.Name) })
		if why == "" {
			why = j.lineOf(text, allFilters)
		}
		remarks = append(remarks, remark{text, why})
	}
	return remarks
}

func (j *judge) lineOf(text string, among func(*policy.Layer) []policy.Filter) string {
	for _, layer := range j.grant.Policy.Layers {
		for _, filter := range among(layer) {
			if filter.Text == text {
				return policy.ReasonOf(layer, filter.Origin).String()
			}
		}
	}
	return ""
}

func allFilters(layer *policy.Layer) []policy.Filter {
	var all []policy.Filter
	for _, filters := range layer.Filters {
		all = append(all, filters...)
	}
	slices.SortFunc(all, func(a, b policy.Filter) int { return strings.Compare(a.Key, b.Key) })
	return all
}
