// Package bind applies a policy to a catalog: it says what each table shows.
package bind

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Reader reads the SQL that views and row filters are written in. That takes the later stages, so the guard supplies it.
type Reader interface {
	// Reach says what a view's definition reads.
	Reach(view *catalog.Table) *Reach
	// Filter compiles a row filter for a table. Its subqueries see what the binder shows.
	Filter(above *Binder, t *catalog.Table, written schema.Filter) (*Filter, error)
}

// Binder is one policy applied to one catalog. It is safe for concurrent use.
type Binder struct {
	Catalog *catalog.Catalog
	Policy  *schema.Policy // nil restricts nothing

	reader    Reader
	tables    sync.Map // *catalog.Table → *Table
	reaches   sync.Map // layerAndView → bool
	unmatched func() []Problem
	visible   func() []*Table
	above     []*Binder // by layer: what that layer's filters may see
}

// New applies a policy to a catalog. Each table is worked out when it is first needed.
func New(c *catalog.Catalog, policy *schema.Policy, reader Reader) *Binder {
	g := &Binder{Catalog: c, Policy: policy, reader: reader}
	g.unmatched = sync.OnceValue(g.findUnmatched)
	g.visible = sync.OnceValue(g.findVisible)
	for _, layer := range g.layers() {
		var above *schema.Policy
		if layer.Level > schema.SourceLevel {
			above = policy.Above(layer)
		}
		g.above = append(g.above, New(c, above, reader))
	}
	return g
}

func (g *Binder) layers() []*schema.Layer {
	if g.Policy == nil {
		return nil
	}
	return g.Policy.Layers
}

// Bind returns the table as the policy shows it.
func (g *Binder) Bind(t *catalog.Table) *Table {
	if b, ok := g.tables.Load(t); ok {
		return b.(*Table)
	}
	// Most tables are hidden from most agents of a fleet, so those cost little and are not kept.
	for _, layer := range g.layers() {
		if rule := tableRule(layer, t); rule.Access == schema.None && rule.Key == "" {
			return &Table{Table: t, Reason: layer.Name + " does not list it"}
		} else if rule.Access == schema.None {
			return &Table{Table: t, Reason: fmt.Sprintf("%s sets %q to none", layer.Name, rule.Key)}
		}
	}
	b := &Table{Table: t, Access: schema.Write, QuotedName: g.Catalog.QuotedName(t)}
	g.bindColumns(b)
	for i, layer := range g.layers() {
		g.applyLayer(b, layer, g.above[i])
	}
	if t.View || t.Owner != nil || (t.Name.System && !g.Catalog.Dialect.SchemasAreDatabases) {
		b.Access = min(b.Access, schema.Read)
	}
	stored, _ := g.tables.LoadOrStore(t, b)
	return stored.(*Table)
}

// Visible returns the tables that the policy shows, sorted. Partitions and shadow tables are left out.
func (g *Binder) Visible() []*Table { return g.visible() }

func (g *Binder) findVisible() []*Table {
	var visible []*Table
	for _, t := range g.Catalog.Tables {
		if t.Owner != nil || t.Partition && len(t.Parents) > 0 && g.Bind(t.Parents[0]).Access > schema.None {
			continue
		}
		if b := g.Bind(t); b.Access > schema.None {
			visible = append(visible, b)
		}
	}
	return visible
}

func (g *Binder) applyLayer(b *Table, layer *schema.Layer, above *Binder) {
	b.Access = min(b.Access, tableRule(layer, b.Table).Access)
	if g.restrictsOwner(layer, b.Table) {
		b.hide("", "it stores the data of %s, which %s restricts", b.Owner.Name.Table, layer.Name)
	}
	if splitByHidden(layer, b.Table) {
		b.hide(" Query the table that it is a partition of.", "its bounds tell of a column that %s hides", layer.Name)
	}
	if b.View && g.reachesRestricted(layer, b.Table, 0) {
		b.Opened = true
		if !layer.Lists(b.Name) {
			b.hide(" It is a view that may reach restricted data, so the policy must list it by name.",
				"it is a view that may reach what %s restricts; list it by name there to open it", layer.Name)
		}
	}
	filters := rowFilters(layer, b.Table)
	for _, child := range b.Descendants() {
		if tableRule(layer, child).Access == schema.None || len(rowFilters(layer, child)) > len(filters) {
			b.hide(" Some of its partitions are restricted; query the others by name.",
				"%s restricts its partition or child %s", layer.Name, child.Name)
		}
		b.Access = min(b.Access, tableRule(layer, child).Access)
	}
	if b.Access > schema.None && b.Owner == nil {
		g.applyFilters(b, layer, filters, above)
	}
	if b.HidesColumns && !slices.ContainsFunc(b.Shown, Column.InStar) {
		b.hide("", "all of its columns are denied")
	}
}

// splitByHidden reports whether t is a partition whose rows are chosen by a column that the layer hides.
func splitByHidden(layer *schema.Layer, t *catalog.Table) bool {
	if !t.Partition || len(layer.Columns) == 0 {
		return false
	}
	lineage := t.Lineage()
	return slices.ContainsFunc(lineage[1:], func(parent *catalog.Table) bool {
		return slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool {
			return slices.Contains(parent.SplitBy, c.Name) && columnRule(layer, lineage, c).Visibility != schema.Visible
		})
	})
}

// tableRule returns a layer's access to a table. A child takes its parents', which its own key can only lower.
func tableRule(layer *schema.Layer, t *catalog.Table) schema.TableRule {
	own, parents := layer.Access(t.Name), t.Parents
	if t.Owner != nil {
		parents = []*catalog.Table{t.Owner}
	}
	if len(parents) > 0 && own.Key == "" {
		own.Access = schema.Write
	}
	for _, parent := range parents {
		if rule := tableRule(layer, parent); rule.Access < own.Access {
			own = rule
		}
	}
	return own
}

// rowFilters returns a layer's filters on a table, those of its parents included.
func rowFilters(layer *schema.Layer, t *catalog.Table) []schema.Filter {
	if len(layer.Filters) == 0 {
		return nil
	}
	var filters []schema.Filter
	for _, member := range t.Lineage() {
		for _, f := range layer.RowFilters(member.Name) {
			if (f.Key != "*" || len(member.Parents) == 0) && !slices.Contains(filters, f) {
				filters = append(filters, f)
			}
		}
	}
	return filters
}

// AllowsFunction reports whether policy.functions lists a user-defined function.
func (g *Binder) AllowsFunction(schemaName, name string) bool {
	if g.Policy == nil {
		return true
	}
	onPath := slices.Contains(g.Catalog.SearchPath, schemaName)
	return catalog.HasName(g.Policy.Functions, schemaName+"."+name) || onPath && catalog.HasName(g.Policy.Functions, name)
}

// WouldHide reports whether the policy hides a name that no table has. The reply is then the same as if one had.
func (g *Binder) WouldHide(schemaName, table string) bool {
	if g.Policy == nil {
		return false
	}
	name := schema.Name{Schema: g.Catalog.SchemaOf(schemaName), Table: table}
	if name.Schema == "" && len(g.Catalog.SearchPath) > 0 {
		name.Schema = g.Catalog.SearchPath[0]
	}
	rule, _ := g.Policy.Access(name)
	return rule.Access == schema.None
}

// WouldDeny returns the key of the rule that denies a name in t, whether or not t has such a column.
func (g *Binder) WouldDeny(t *Table, column string) (rule string, denied bool) {
	if g.Policy == nil {
		return "", false
	}
	found, _ := g.Policy.Column(t.Name, column)
	return found.Key, found.Visibility == schema.Denied
}

// SuggestTables returns a sentence that names the nearest visible tables, or the tool that lists them.
func (g *Binder) SuggestTables(name string) string {
	var bare, suggestions []string
	for _, t := range g.Visible() {
		bare = append(bare, t.Name.Table)
	}
	for _, near := range schema.Nearest(name[strings.LastIndexByte(name, '.')+1:], bare) {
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
