package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// reach is what a view's definition reads, whatever the policy.
type reach struct {
	tables    []*Table
	columns   map[*Column]bool // nil: any of them
	functions []call           // those that are not pure
	opaque    bool             // the definition is unknown or unreadable, so it could read anything
}

type call struct {
	schema, name string
	kind         FunctionKind
}

const maxViewDepth = 64

func (c *Catalog) reachOf(view *Table) *reach {
	view.reachOnce.Do(func() {
		view.reached = &reach{opaque: true}
		if found, err := c.analyse(view.Definition); err == nil {
			view.reached = found
		}
	})
	return view.reached
}

func (c *Catalog) analyse(definition string) (found *reach, err error) {
	defer catch(&err)
	text, statement := c.Dialect.mustParse(definition)
	if statement.Query == nil {
		return nil, refuse("not a query")
	}
	r := c.open.newResolver(text)
	r.touched = map[*Column]bool{}
	r.query(statement.Query, nil)
	found = &reach{columns: r.touched, functions: r.impure}
	if r.unresolved || r.wholeRows {
		found.columns = nil
	}
	for _, rel := range r.tables {
		found.tables = append(found.tables, rel.binding.Table)
	}
	return found, nil
}

// reachesRestricted reports whether a view reads, at any depth, anything that the layer restricts.
func (g *Guard) reachesRestricted(layer *schema.Layer, view *Table, depth int) bool {
	type memo struct {
		layer *schema.Layer
		view  *Table
	}
	if known, ok := g.bindings.Load(memo{layer, view}); ok {
		return known.(bool)
	}
	found := g.Catalog.reachOf(view)
	unknown := found.opaque || depth > maxViewDepth || slices.ContainsFunc(found.functions, func(c call) bool {
		return c.kind != UserFunction || !g.allowsFunction(c.schema, c.name)
	})
	// The source always restricts something: system tables, and functions that it does not list.
	reaches := unknown && (layer.Level == schema.SourceLevel || restrictsAnything(layer))
	if depth <= maxViewDepth {
		reaches = reaches || slices.ContainsFunc(found.tables, func(t *Table) bool {
			return g.restricts(layer, t, found.columns) || t.View && g.reachesRestricted(layer, t, depth+1)
		})
	}
	g.bindings.Store(memo{layer, view}, reaches)
	return reaches
}

// restricts reports whether the layer hides the table, any of its rows, or one of these columns (nil: any).
func (g *Guard) restricts(layer *schema.Layer, t *Table, columns map[*Column]bool) bool {
	if g.restrictsOwner(layer, t) || splitByHidden(layer, t) {
		return true
	}
	below := t.descendants()
	for _, member := range append(below, t) {
		if tableRule(layer, member).Access == schema.None || len(rowFilters(layer, member)) > 0 {
			return true
		}
	}
	family := append(t.lineage(), below...)
	return slices.ContainsFunc(t.Columns, func(c *Column) bool {
		return (columns == nil || columns[c]) && columnRule(layer, family, c).Visibility != schema.Visible
	})
}

// restrictsOwner reports whether t is the shadow table of one that the layer restricts in any way.
func (g *Guard) restrictsOwner(layer *schema.Layer, t *Table) bool {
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

// withSources appends t and, if it is a view, all that it reads.
func (c *Catalog) withSources(tables []*Table, t *Table) []*Table {
	if slices.Contains(tables, t) {
		return tables
	}
	tables = append(tables, t)
	if t.View {
		for _, source := range c.reachOf(t).tables {
			tables = c.withSources(tables, source)
		}
	}
	return tables
}
