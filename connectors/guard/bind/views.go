package bind

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Reach is what a view's definition reads, whatever the policy.
type Reach struct {
	Tables    []*catalog.Table
	Columns   map[*catalog.Column]bool // nil: any of them
	Functions []Call                   // those that are not pure
	Opaque    bool                     // the definition is unknown or unreadable, so it could read anything
}

// Call is a function that some SQL may run.
type Call struct {
	Schema, Name string
	Kind         catalog.FunctionKind
}

const maxViewDepth = 64

type layerAndView struct {
	layer *schema.Layer
	view  *catalog.Table
}

// reachesRestricted reports whether a view reads, at any depth, anything that the layer restricts.
func (g *Binder) reachesRestricted(layer *schema.Layer, view *catalog.Table, depth int) bool {
	if known, ok := g.reaches.Load(layerAndView{layer, view}); ok {
		return known.(bool)
	}
	found := g.reader.Reach(view)
	unknown := found.Opaque || depth > maxViewDepth || slices.ContainsFunc(found.Functions, func(c Call) bool {
		return c.Kind != catalog.UserFunction || !g.AllowsFunction(c.Schema, c.Name)
	})
	// The source always restricts something: system tables, and functions that it does not list.
	reaches := unknown && (layer.Level == schema.SourceLevel || restrictsAnything(layer))
	if depth <= maxViewDepth {
		reaches = reaches || slices.ContainsFunc(found.Tables, func(t *catalog.Table) bool {
			return g.restricts(layer, t, found.Columns) || t.View && g.reachesRestricted(layer, t, depth+1)
		})
	}
	g.reaches.Store(layerAndView{layer, view}, reaches)
	return reaches
}

// restricts reports whether the layer hides the table, any of its rows, or one of these columns (nil: any).
func (g *Binder) restricts(layer *schema.Layer, t *catalog.Table, columns map[*catalog.Column]bool) bool {
	if g.restrictsOwner(layer, t) || splitByHidden(layer, t) {
		return true
	}
	below := t.Descendants()
	for _, member := range append(below, t) {
		if tableRule(layer, member).Access == schema.None || len(rowFilters(layer, member)) > 0 {
			return true
		}
	}
	family := append(t.Lineage(), below...)
	return slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool {
		return (columns == nil || columns[c]) && columnRule(layer, family, c).Visibility != schema.Visible
	})
}

// restrictsOwner reports whether t is the shadow table of one that the layer restricts in any way.
func (g *Binder) restrictsOwner(layer *schema.Layer, t *catalog.Table) bool {
	return t.Owner != nil && (g.restricts(layer, t.Owner, nil) || g.reachesRestricted(layer, t.Owner, 0))
}

func restrictsAnything(layer *schema.Layer) bool {
	for _, rule := range layer.Tables {
		if rule.Access == schema.None {
			return true
		}
	}
	return layer.Default == schema.None || len(layer.Columns) > 0 || len(layer.Filters) > 0
}

// WithSources appends t and, if it is a view, all that it reads.
func (g *Binder) WithSources(tables []*catalog.Table, t *catalog.Table) []*catalog.Table {
	if slices.Contains(tables, t) {
		return tables
	}
	tables = append(tables, t)
	if t.View {
		for _, source := range g.reader.Reach(t).Tables {
			tables = g.WithSources(tables, source)
		}
	}
	return tables
}
