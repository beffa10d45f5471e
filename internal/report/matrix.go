package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// matrix is one source: its tables against the callers.
type matrix struct {
	ID          string      `json:"id"`
	Kind        schema.Kind `json:"kind"`
	Description string      `json:"description"`
	Grants      []*summary  `json:"grants"` // by caller; nil when it does not have the source
	Rows        []*row      `json:"rows"`
	// Cells holds each distinct cell once, since a fleet repeats a few. The first is for a caller without the source.
	Cells []cell `json:"cells"`

	source  *schema.Source
	indexes map[string]int
	hidden  map[schema.Reason]int
	columns map[*schema.Layer]map[string][]string // a layer's restricted columns, by their owner's key
}

type summary struct {
	Scopes  []string `json:"scopes"`
	Queries []string `json:"queries,omitempty"`
}

type row struct {
	Name   string  `json:"name"`
	Kind   string  `json:"kind,omitempty"`
	Fields []field `json:"fields,omitempty"`
	Cells  []int   `json:"cells"` // by caller, an index into matrix.Cells

	name schema.Name
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type cell struct {
	Access  string        `json:"access"` // none, schema, read or write
	Why     string        `json:"why"`
	Columns []restriction `json:"columns,omitempty"`
	Filters []restriction `json:"filters,omitempty"`
}

type restriction struct {
	Text   string `json:"text"` // a column's name, or a filter
	Masked bool   `json:"masked,omitempty"`
	Why    string `json:"why"`
}

func newMatrix(source *schema.Source, grants []*schema.Grant) *matrix {
	m := &matrix{
		ID: source.ID, Kind: source.Kind, Description: source.Description, Rows: []*row{},
		Cells:  []cell{{Access: "none", Why: "it does not have this source"}},
		source: source, indexes: map[string]int{}, hidden: map[schema.Reason]int{}, columns: map[*schema.Layer]map[string][]string{},
	}
	for _, grant := range grants {
		var s *summary
		if grant != nil {
			s = &summary{Scopes: grant.Scopes.Names()}
			for _, query := range grant.Queries {
				s.Queries = append(s.Queries, query.Name)
			}
		}
		m.Grants = append(m.Grants, s)
	}
	return m
}

// fillFromConfig makes a row for each name that a policy writes, and one for all others.
func (m *matrix) fillFromConfig(grants []*schema.Grant) {
	rows := map[schema.Name]*row{}
	for _, grant := range grants {
		if grant == nil {
			continue
		}
		for _, layer := range grant.Policy.Layers {
			for _, written := range m.readLayer(layer) {
				if name := m.source.NameOf(written, grant.Policy); written != "*" && rows[name] == nil {
					rows[name] = &row{Name: written, name: name}
				}
			}
		}
	}
	m.Rows = slices.SortedFunc(maps.Values(rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.name.Schema, b.name.Schema))
	})
	m.Rows = append(m.Rows, &row{Name: "anything else", Kind: "default", name: m.source.Names("", nil)[0]})
	for _, r := range m.Rows {
		r.Cells = make([]int, len(grants))
		for i, grant := range grants {
			if grant == nil {
				continue
			}
			if rule, layer := grant.Policy.Access(r.name); rule.Access == schema.None {
				r.Cells[i] = m.hiddenBy(schema.ReasonOf(layer, rule.Origin))
			} else {
				r.Cells[i] = m.add(cellOf(grant, r.name, rule.Access, m.restrictedColumns(grant, r.name)))
			}
		}
	}
}

// readLayer indexes a layer's column rules, and returns the tables that it names; nothing if it was read before.
func (m *matrix) readLayer(layer *schema.Layer) []string {
	if m.columns[layer] != nil {
		return nil
	}
	owners := map[string][]string{}
	for _, rule := range layer.Columns {
		table, column, _ := m.source.SplitColumn(rule.Key, m.source.Grant.Policy)
		owners[table] = append(owners[table], column)
	}
	m.columns[layer] = owners
	var names []string
	for _, key := range slices.Sorted(maps.Keys(layer.Tables)) {
		names = append(names, layer.Tables[key].Key)
	}
	return slices.Concat(names, slices.Sorted(maps.Keys(owners)), slices.Sorted(maps.Keys(layer.Filters)), slices.Sorted(maps.Keys(layer.Unfiltered)))
}

func (m *matrix) restrictedColumns(grant *schema.Grant, name schema.Name) []restriction {
	var columns []string
	for _, layer := range grant.Policy.Layers {
		for _, owner := range []string{name.Table, name.String(), name.Schema + ".*", "*"} {
			columns = append(columns, m.columns[layer][owner]...)
		}
	}
	slices.Sort(columns)
	var restricted []restriction
	for _, column := range slices.Compact(columns) {
		rule, _ := grant.Visibility(name, column)
		restricted = append(restricted, columnOf(grant, name, column, rule.Visibility))
	}
	return restricted
}

func (m *matrix) fillFromSource(ctx context.Context, inspector *inspect.Inspector, grants []*schema.Grant) error {
	rows := map[schema.Name]*row{}
	for i, grant := range grants {
		if grant == nil {
			continue
		}
		seen, err := inspector.Inspect(ctx, grant)
		if err != nil {
			return err
		}
		for _, resource := range seen.Resources {
			r := rows[resource.Name]
			if r == nil {
				r = &row{Name: resource.Name.String(), Kind: resource.Kind, Cells: make([]int, len(grants))}
				for _, f := range resource.Fields {
					r.Fields = append(r.Fields, field{f.Name, f.Type})
				}
				rows[resource.Name], m.Rows = r, append(m.Rows, r)
			}
			var columns []restriction
			for _, f := range resource.Fields {
				if f.Visibility != schema.Visible {
					columns = append(columns, columnOf(grant, resource.Name, f.Name, f.Visibility))
				}
			}
			c := cellOf(grant, resource.Name, resource.Access, columns)
			// The source knows more than the keys do: what a view reads, and whose partition a table is.
			if rule, _ := grant.Policy.Access(resource.Name); rule.Access != resource.Access && resource.Reason != "" {
				c.Why = resource.Reason
			}
			if c.Access != "none" && len(c.Filters) != len(resource.Filters) {
				c.Filters = nil
				for _, text := range resource.Filters {
					c.Filters = append(c.Filters, restriction{Text: text})
				}
			}
			r.Cells[i] = m.add(c)
		}
	}
	return nil
}

func columnOf(grant *schema.Grant, name schema.Name, column string, visibility schema.Visibility) restriction {
	rule, layer := grant.Visibility(name, column)
	return restriction{column, visibility == schema.Masked, schema.ReasonOf(layer, rule.Origin).String()}
}

// cellOf lowers the policy's access to what the grant's scopes let it use.
func cellOf(grant *schema.Grant, name schema.Name, access schema.Access, columns []restriction) cell {
	rule, layer := grant.Policy.Access(name)
	c := cell{Access: access.String(), Why: schema.ReasonOf(layer, rule.Origin).String()}
	reading, writing := schema.TablesRead, schema.TablesWrite
	if grant.Source.Kind == schema.OpenAPI {
		reading, writing = schema.HTTPCall, schema.HTTPCall
	}
	switch {
	case access == schema.None, access == schema.Write && grant.Scopes.Has(writing):
	case !grant.Scopes.Has(reading):
		if c.Access, c.Why = "none", "it lacks the scope "+reading.String(); grant.Scopes.Has(schema.SchemaRead) && reading == schema.TablesRead {
			c.Access = "schema"
		}
	case access == schema.Write:
		c.Access, c.Why = "read", "it lacks the scope "+writing.String()
	}
	if c.Access == "none" {
		return c
	}
	c.Columns = columns
	for _, layer := range grant.Policy.Layers {
		for _, filter := range layer.RowFilters(name) {
			c.Filters = append(c.Filters, restriction{Text: filter.Text, Why: schema.ReasonOf(layer, filter.Origin).String()})
		}
	}
	return c
}

// hiddenBy is add for the cell that most of a fleet's are, without wording it each time.
func (m *matrix) hiddenBy(reason schema.Reason) int {
	if m.hidden[reason] == 0 {
		m.hidden[reason] = m.add(cell{Access: "none", Why: reason.String()})
	}
	return m.hidden[reason]
}

func (m *matrix) add(c cell) int {
	key := c.Access + c.Why
	if len(c.Columns)+len(c.Filters) > 0 {
		key = fmt.Sprintf("%#v", c)
	}
	index, known := m.indexes[key]
	if !known {
		index = len(m.Cells)
		m.indexes[key], m.Cells = index, append(m.Cells, c)
	}
	return index
}
