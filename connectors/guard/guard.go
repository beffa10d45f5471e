package guard

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Guard is one policy applied to one catalog. It is safe for concurrent use.
type Guard struct {
	Catalog *Catalog
	policy  *schema.Policy // nil restricts nothing
	family  Family

	bindings  sync.Map // *Table → *Binding
	unmatched func() []Problem
	visible   func() []*Binding
	ruleNames func() map[string]bool // the last segments of the column rules
	above     []*Guard               // by layer: what judges that layer's filters
}

// New applies a policy to a catalog. Each table is worked out when it is first needed.
func New(catalog *Catalog, policy *schema.Policy) *Guard {
	g := &Guard{Catalog: catalog, policy: policy, family: catalog.Dialect.Family}
	g.unmatched = sync.OnceValue(g.findUnmatched)
	g.visible = sync.OnceValue(g.findVisible)
	g.ruleNames = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, layer := range g.layers() {
			for _, rule := range layer.Columns {
				names[rule.Key[strings.LastIndexByte(rule.Key, '.')+1:]] = true
			}
		}
		return names
	})
	for _, layer := range g.layers() {
		judge := catalog.open
		if layer.Level > schema.SourceLevel {
			judge = New(catalog, policy.Above(layer))
		}
		g.above = append(g.above, judge)
	}
	return g
}

func (g *Guard) layers() []*schema.Layer {
	if g.policy == nil {
		return nil
	}
	return g.policy.Layers
}

// Binding is a table as one policy shows it.
type Binding struct {
	*Table
	Access schema.Access
	// Reason tells the operator why the table is hidden. It may name hidden things, so agents never get it.
	Reason string
	// Advice is what an agent may be told of that.
	Advice string
	// Fault is set when a filter that names the table cannot be applied to it.
	Fault   *Problem
	Filters []*Filter
	// Opened marks a view over restricted data that the policy lists by name.
	Opened bool

	columns      []column
	hidesColumns bool
	quotedName   string
	selectList   string
}

// Visibility returns how much of a visible table's i-th column shows.
func (b *Binding) Visibility(i int) schema.Visibility { return b.columns[i].visibility }

// Shows reports whether all of the named columns are fully visible. Names that are no column are ignored.
func (b *Binding) Shows(names ...string) bool {
	return !b.hidesColumns || !slices.ContainsFunc(b.columns, func(c column) bool {
		return c.visibility != schema.Visible && containsFold(names, c.name)
	})
}

// ShowsIndex reports whether an index reads only visible columns.
func (b *Binding) ShowsIndex(index *Index) bool {
	return b.Shows(index.Columns...) && b.Shows(index.Reads...)
}

// Restricted reports whether any of the table's columns or rows are hidden.
func (b *Binding) Restricted() bool { return b.hidesColumns || len(b.Filters) > 0 }

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// Bind returns the table as the policy shows it.
func (g *Guard) Bind(t *Table) *Binding {
	if b, ok := g.bindings.Load(t); ok {
		return b.(*Binding)
	}
	// Most tables are hidden from most agents of a fleet, so those cost little and are not kept.
	for _, layer := range g.layers() {
		if rule := tableRule(layer, t); rule.Access == schema.None && rule.Key == "" {
			return &Binding{Table: t, Reason: layer.Name + " does not list it"}
		} else if rule.Access == schema.None {
			return &Binding{Table: t, Reason: fmt.Sprintf("%s sets %q to none", layer.Name, rule.Key)}
		}
	}
	b := &Binding{Table: t, Access: schema.Write, quotedName: g.Catalog.QuotedName(t)}
	g.bindColumns(b)
	for i, layer := range g.layers() {
		g.applyLayer(b, layer, g.above[i])
	}
	if t.View || t.Owner != nil || t.Name.System && g.family != MySQL {
		b.Access = min(b.Access, schema.Read)
	}
	stored, _ := g.bindings.LoadOrStore(t, b)
	return stored.(*Binding)
}

// Visible returns the tables that the policy shows, sorted. Partitions and shadow tables are left out.
func (g *Guard) Visible() []*Binding { return g.visible() }

func (g *Guard) findVisible() []*Binding {
	var visible []*Binding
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

func (b *Binding) hide(advice, reason string, args ...any) {
	if b.Access > schema.None {
		b.Access, b.Advice, b.Reason = schema.None, advice, fmt.Sprintf(reason, args...)
	}
}

func (g *Guard) bindColumns(b *Binding) {
	b.columns = make([]column, len(b.Columns))
	family := []*Table{b.Table}
	if slices.ContainsFunc(g.layers(), func(l *schema.Layer) bool { return len(l.Columns) > 0 }) {
		family = append(b.lineage(), b.descendants()...)
	}
	var list []string
	for i, c := range b.Columns {
		bound := column{name: c.Name, key: g.family.fold(c.Name), class: c.Class, base: c, visibility: schema.Visible}
		for _, layer := range g.layers() {
			if rule := columnRule(layer, family, c); rule.Visibility < bound.visibility {
				bound.visibility, bound.rule = rule.Visibility, rule.Key
			}
		}
		if c.Pseudo && bound.visibility == schema.Masked {
			bound.visibility = schema.Denied
		}
		bound.fails = b.View || len(c.Inputs) > 0 && !c.Pseudo
		b.hidesColumns = b.hidesColumns || bound.visibility != schema.Visible
		if b.columns[i] = bound; bound.visibility != schema.Denied && !c.Implicit {
			list = append(list, g.selectItem(&bound))
		}
	}
	b.selectList = strings.Join(list, ", ")
}

// columnRule returns a layer's strictest rule on a column. What is computed from a hidden column is hidden too.
func columnRule(layer *schema.Layer, family []*Table, c *Column) schema.ColumnRule {
	strictest := schema.ColumnRule{Visibility: schema.Visible}
	if len(layer.Columns) == 0 {
		return strictest
	}
	reads := []*Column{c}
	for i := 0; i < len(reads); i++ {
		for _, name := range reads[i].Inputs {
			if input := family[0].Column(name); input != nil && !slices.Contains(reads, input) {
				reads = append(reads, input)
			}
		}
		for _, t := range family {
			if rule := layer.Column(t.Name, reads[i].Name); rule.Visibility < strictest.Visibility {
				strictest = rule
			}
		}
	}
	return strictest
}

func (g *Guard) applyLayer(b *Binding, layer *schema.Layer, above *Guard) {
	b.Access = min(b.Access, tableRule(layer, b.Table).Access)
	if g.restrictsOwner(layer, b.Table) {
		b.hide("", "it stores the data of %s, which %s restricts", b.Owner.Name.Table, layer.Name)
	}
	if splitByHidden(layer, b.Table) {
		b.hide(" Query the table that it is a partition of.", "its bounds tell of a column that %s hides", layer.Name)
	}
	if b.View && g.reachesRestricted(layer, b.Table, 0) {
		if b.Opened = true; !layer.Lists(b.Name) {
			b.hide(" It is a view that may reach restricted data, so the policy must list it by name.",
				"it is a view that may reach what %s restricts; list it by name there to open it", layer.Name)
		}
	}
	filters := rowFilters(layer, b.Table)
	for _, child := range b.descendants() {
		if tableRule(layer, child).Access == schema.None || len(rowFilters(layer, child)) > len(filters) {
			b.hide(" Some of its partitions are restricted; query the others by name.",
				"%s restricts its partition or child %s", layer.Name, child.Name)
		}
		b.Access = min(b.Access, tableRule(layer, child).Access)
	}
	if b.Access > schema.None && b.Owner == nil {
		g.applyFilters(b, layer, filters, above)
	}
	if b.selectList == "" && b.hidesColumns {
		b.hide("", "all of its columns are denied")
	}
}

// splitByHidden reports whether t is a partition whose rows are chosen by a column that the layer hides.
func splitByHidden(layer *schema.Layer, t *Table) bool {
	if !t.Partition || len(layer.Columns) == 0 {
		return false
	}
	lineage := t.lineage()
	return slices.ContainsFunc(lineage[1:], func(parent *Table) bool {
		return slices.ContainsFunc(t.Columns, func(c *Column) bool {
			return slices.Contains(parent.SplitBy, c.Name) && columnRule(layer, lineage, c).Visibility != schema.Visible
		})
	})
}

// tableRule returns a layer's access to a table. A child takes its parents', which its own key can only lower.
func tableRule(layer *schema.Layer, t *Table) schema.TableRule {
	own, parents := layer.Access(t.Name), t.Parents
	if t.Owner != nil {
		parents = []*Table{t.Owner}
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
func rowFilters(layer *schema.Layer, t *Table) []schema.Filter {
	if len(layer.Filters) == 0 {
		return nil
	}
	var filters []schema.Filter
	for _, member := range t.lineage() {
		for _, f := range layer.RowFilters(member.Name) {
			if (f.Key != "*" || len(member.Parents) == 0) && !slices.Contains(filters, f) {
				filters = append(filters, f)
			}
		}
	}
	return filters
}

// allowsFunction reports whether policy.functions lists a user-defined function.
func (g *Guard) allowsFunction(schemaName, name string) bool {
	if g.policy == nil {
		return true
	}
	onPath := slices.Contains(g.Catalog.SearchPath, schemaName)
	return containsFold(g.policy.Functions, schemaName+"."+name) || onPath && containsFold(g.policy.Functions, name)
}
