package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The kinds of resource that stand for many tables, where the schema is unknown.
const (
	PatternKind = "pattern"
	DefaultKind = "default" // the tables that no key names
)

// namesInConfig stands in for a schema: each table and column that some policy on the source names, and one table for all others.
func (in *Inspector) namesInConfig(src *schema.Source) []connectors.Resource {
	byName := map[string]*connectors.Resource{}
	read := map[*policy.Layer]bool{}
	for _, alike := range in.Classes(src) {
		p := alike[0].Policy
		note := func(written string, columns ...string) {
			if written == "*" {
				return
			}
			name := spelledName(src, written, p)
			key := strings.ToLower(name.String())
			if byName[key] == nil {
				byName[key] = &connectors.Resource{Name: name, Kind: kindOf(src, written)}
			}
			for _, column := range slices.DeleteFunc(slices.Clone(columns), policy.IsPattern) {
				byName[key].Fields = append(byName[key].Fields, connectors.Field{Name: column})
			}
		}
		for _, layer := range p.Layers {
			if !read[layer] {
				read[layer] = true
				noteLayer(src, p, layer, note)
			}
		}
	}
	var named []connectors.Resource
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		r := *byName[key]
		slices.SortFunc(r.Fields, func(a, b connectors.Field) int { return cmp.Compare(a.Name, b.Name) })
		r.Fields = slices.CompactFunc(r.Fields, func(a, b connectors.Field) bool { return a.Name == b.Name })
		named = append(named, r)
	}
	return append(named, connectors.Resource{Name: src.Names("", nil)[0], Kind: DefaultKind})
}

func noteLayer(src *schema.Source, p *policy.Policy, layer *policy.Layer, note func(table string, columns ...string)) {
	for _, key := range slices.Sorted(maps.Keys(layer.Tables)) {
		note(layer.Tables[key].Key)
	}
	for key := range layer.Columns {
		table, column, _ := src.SplitColumn(key, p)
		note(table, column)
	}
	for key := range layer.JSONKeys {
		columnKey, _, _ := strings.Cut(key, policy.Arrow)
		table, column, _ := src.SplitColumn(columnKey, p)
		note(table, column)
	}
	for key, allowed := range layer.Allowed {
		note(key, allowed.Names...)
	}
	for key := range layer.Filters {
		note(key)
	}
	for key := range layer.Unfiltered {
		note(key)
	}
}

// spelledName is Source.NameOf in the case that was written.
func spelledName(src *schema.Source, written string, p *policy.Policy) policy.Name {
	name := src.NameOf(written, p)
	if tail := written[max(len(written)-len(name.Table), 0):]; strings.EqualFold(tail, name.Table) {
		name.Table = tail
	}
	return name
}

func kindOf(src *schema.Source, written string) string {
	switch {
	case policy.IsPattern(written):
		return PatternKind
	case src.Kind == schema.OpenAPI:
		return "operation"
	case src.Kind == schema.Mongo:
		return "collection"
	}
	return "table"
}

// byKeys is what a policy's keys say of a resource. It cannot know what a view reads, or whose partition a table is.
func byKeys(p *policy.Policy, r connectors.Resource) connectors.Resource {
	rule, _ := p.Access(r.Name)
	r.Access = rule.Access
	if r.Access == policy.None {
		return r
	}
	r.Fields = slices.Clone(r.Fields)
	for i := range r.Fields {
		r.Fields[i].ColumnRule, _ = p.Column(r.Name, r.Fields[i].Name)
	}
	for _, layer := range p.Layers {
		for _, filter := range layer.RowFilters(r.Name) {
			r.Filters = append(r.Filters, filter.Text)
		}
	}
	return r
}
