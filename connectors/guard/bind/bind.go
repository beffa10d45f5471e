// Package bind applies a policy to a catalog: it says what each table shows.
package bind

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// Reader reads the SQL that views and row filters are written in. That takes the later stages, so the guard supplies it.
type Reader interface {
	// Reach says what a view's definition reads.
	Reach(view *catalog.Table) *Reach
	// Filter compiles a row filter for a table. Its subqueries see what the binder shows.
	Filter(above *Binder, t *catalog.Table, written policy.Filter) (*Filter, error)
}

// Binder is one policy applied to one catalog. It is safe for concurrent use.
//
// Access and columns are read from the policy's meet. Its layers are asked only for what belongs to each:
// its row filters, and whether it lists a view or a function that reaches what it restricts.
type Binder struct {
	Catalog *catalog.Catalog
	Policy  *policy.Policy // nil restricts nothing

	reader  Reader
	tables  sync.Map // *catalog.Table → *Table
	reaches sync.Map // layerAndView → reached
	misfits func() []policy.Misfit
	visible func() []*Table
	seen    []func() *Binder // by layer: what that layer's filters may see
}

// New applies a policy to a catalog. Each table is worked out when it is first needed.
func New(c *catalog.Catalog, p *policy.Policy, reader Reader) *Binder {
	g := &Binder{Catalog: c, Policy: p, reader: reader}
	g.misfits = sync.OnceValue(g.findMisfits)
	g.visible = sync.OnceValue(g.findVisible)
	if p == nil {
		return g
	}
	for _, layer := range p.Layers {
		g.seen = append(g.seen, sync.OnceValue(func() *Binder { return New(c, p.Seen(layer), reader) }))
	}
	return g
}

// Bind returns the table as the policy shows it.
func (g *Binder) Bind(t *catalog.Table) *Table {
	if b, ok := g.tables.Load(t); ok {
		return b.(*Table)
	}
	b := &Table{Table: t, Access: policy.Write}
	if g.Policy != nil {
		b.lower(g.access(t))
	}
	// Most tables are hidden from most agents of a fleet, so those cost little and are not kept.
	if b.Access == policy.None {
		return b
	}
	b.QuotedName = g.Catalog.QuotedName(t)
	g.bindColumns(b)
	if g.Policy != nil {
		g.restrict(b)
	}
	if t.View || t.Owner != nil || (t.Name.System && !g.Catalog.Dialect.SchemasAreDatabases) {
		b.Access = min(b.Access, policy.Read)
	}
	stored, _ := g.tables.LoadOrStore(t, b)
	return stored.(*Table)
}

// Visible returns the tables that the policy shows, sorted. Partitions and shadow tables are left out.
func (g *Binder) Visible() []*Table { return g.visible() }

func (g *Binder) findVisible() []*Table {
	var visible []*Table
	for _, t := range g.Catalog.Tables {
		readThroughParent := t.Partition && len(t.Parents) > 0 && g.Bind(t.Parents[0]).Access > policy.None
		if t.Owner != nil || readThroughParent {
			continue
		}
		if b := g.Bind(t); b.Access > policy.None {
			visible = append(visible, b)
		}
	}
	return visible
}

// restrict hides a table that would tell of hidden data, and gives it its row filters.
func (g *Binder) restrict(b *Table) {
	g.restrictByChildren(b)
	for _, layer := range g.Policy.Layers {
		if g.restrictsOwner(layer, b.Table) {
			b.hide(cause{layer: layer, origin: g.restriction(layer, b.Owner, nil).origin,
				reason: fmt.Sprintf("it stores the data of %s, which %s restricts", b.Owner.Name.Table, layer.Name)})
		}
		if rule, split := splitByHidden(layer, b.Table); split {
			b.hide(cause{layer: layer, origin: rule.Origin, advice: " Query the table that it is a partition of.",
				reason: "its bounds tell of a column that " + layer.Name + " hides"})
		}
	}
	if b.View {
		g.restrictView(b)
	}
	for i, layer := range g.Policy.Layers {
		if b.Access > policy.None && b.Owner == nil && len(layer.Filters) > 0 {
			g.applyFilters(b, layer, g.seen[i]())
		}
	}
	if b.HidesColumns && !slices.ContainsFunc(b.Shown, Column.InStar) {
		b.hide(cause{reason: "all of its columns are denied"})
		b.Why = b.Shown[0].Why
	}
}

// restrictByChildren gives a table no more than each partition or child whose rows it shows.
func (g *Binder) restrictByChildren(b *Table) {
	hideFor := func(child *catalog.Table, layer *policy.Layer, origin policy.Origin) {
		b.hide(cause{layer: layer, origin: origin, advice: " Some of its partitions are restricted; query the others by name.",
			reason: fmt.Sprintf("%s restricts its partition or child %s", layer.Name, child.Name)})
	}
	for _, child := range b.Descendants() {
		rule := g.access(child)
		if rule.Access == policy.None {
			hideFor(child, rule.Layer, rule.Origin)
		}
		b.lower(rule)
		for _, layer := range g.Policy.Layers {
			own := rowFilters(layer, b.Table)
			for _, filter := range rowFilters(layer, child) {
				if !slices.Contains(own, filter) {
					hideFor(child, layer, filter.Origin)
				}
			}
		}
	}
}

// splitByHidden finds a rule of the layer on a column that chooses the rows of t, a partition.
func splitByHidden(layer *policy.Layer, t *catalog.Table) (policy.ColumnRule, bool) {
	if len(t.Parents) == 0 {
		return policy.ColumnRule{}, false
	}
	lineage := t.Lineage()
	rules := layerColumns(layer, lineage)
	for _, parent := range lineage[1:] {
		for _, c := range t.Columns {
			if !slices.Contains(parent.SplitBy, c.Name) {
				continue
			}
			if rule, hidden := rules.hiding(c); hidden {
				return rule, true
			}
		}
	}
	return policy.ColumnRule{}, false
}

func (g *Binder) access(t *catalog.Table) policy.TableRule {
	named := func(n policy.Name) policy.TableRule {
		rule, _ := g.Policy.Access(n)
		return rule
	}
	return inherited(t, named, g.Policy.Keyed)
}

// inherited returns the access to a table. A child takes its parents', which its own key can only lower.
func inherited(t *catalog.Table, access, keyed func(policy.Name) policy.TableRule) policy.TableRule {
	parents := t.Parents
	if t.Owner != nil {
		parents = []*catalog.Table{t.Owner}
	}
	if len(parents) == 0 {
		return access(t.Name)
	}
	rule := keyed(t.Name)
	for _, parent := range parents {
		rule = rule.Or(inherited(parent, access, keyed))
	}
	return rule
}

// WouldHide reports whether the policy hides a name that no table has, wherever on the search path it might lie.
// The reply is then the same as if one had.
func (g *Binder) WouldHide(schemaName, table string) bool {
	if g.Policy == nil {
		return false
	}
	schemas := []string{g.Catalog.SchemaOf(schemaName)}
	if path := g.Catalog.SearchPath; schemas[0] == "" && len(path) > 0 {
		isBuiltIn := func(s string) bool { return s == g.Catalog.Dialect.BuiltinSchema }
		schemas = append(slices.DeleteFunc(slices.Clone(path[1:]), isBuiltIn), path[0])
	}
	return slices.ContainsFunc(schemas, func(s string) bool {
		rule, _ := g.Policy.Access(policy.Name{Schema: s, Table: table})
		return rule.Access == policy.None
	})
}

// SuggestTables returns a sentence that names the nearest visible tables, or the tool that lists them.
func (g *Binder) SuggestTables(name string) string {
	var bare, suggestions []string
	for _, t := range g.Visible() {
		bare = append(bare, t.Name.Table)
	}
	for _, near := range spelling.Nearest(name[strings.LastIndexByte(name, '.')+1:], bare) {
		for _, t := range g.Visible() {
			if t.Name.Table == near && len(suggestions) < 3 {
				suggestions = append(suggestions, g.Catalog.Dialect.QuoteIfNeeded(g.Catalog.ShortName(t.Table)))
			}
		}
	}
	if suggestions == nil {
		return " list_tables and search_schema show the tables that you may use."
	}
	return syntax.DidYouMean(suggestions)
}
