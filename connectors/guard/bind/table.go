package bind

import (
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Table is a table as one policy shows it.
type Table struct {
	*catalog.Table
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

	// Shown says how much of each of Columns shows. It is empty if the table is hidden.
	Shown        []Column
	HidesColumns bool
	QuotedName   string
}

// Column is a column as one policy shows it.
type Column struct {
	*catalog.Column
	Visibility schema.Visibility
	Rule       string // the key of the rule that hides it
}

// InStar reports whether * gives the column.
func (c Column) InStar() bool { return c.Visibility != schema.Denied && !c.Implicit }

// Visibility returns how much of a visible table's i-th column shows.
func (b *Table) Visibility(i int) schema.Visibility { return b.Shown[i].Visibility }

// Shows reports whether all of the named columns are fully visible. Names that are no column are ignored.
func (b *Table) Shows(names ...string) bool {
	return !b.HidesColumns || !slices.ContainsFunc(b.Shown, func(c Column) bool {
		return c.Visibility != schema.Visible && catalog.HasName(names, c.Name)
	})
}

// ShowsIndex reports whether an index reads only visible columns.
func (b *Table) ShowsIndex(index *catalog.Index) bool {
	return b.Shows(index.Columns...) && b.Shows(index.Reads...) && b.Shows(index.Carries...)
}

// Restricted reports whether any of the table's columns or rows are hidden.
func (b *Table) Restricted() bool { return b.HidesColumns || len(b.Filters) > 0 }

func (b *Table) hide(advice, reason string, args ...any) {
	if b.Access > schema.None {
		b.Access, b.Advice, b.Reason = schema.None, advice, fmt.Sprintf(reason, args...)
	}
}

func (g *Binder) bindColumns(b *Table) {
	family := []*catalog.Table{b.Table}
	if slices.ContainsFunc(g.layers(), func(l *schema.Layer) bool { return len(l.Columns) > 0 }) {
		family = b.Family()
	}
	b.Shown = make([]Column, len(b.Columns))
	for i, c := range b.Columns {
		shown := Column{Column: c, Visibility: schema.Visible}
		for _, layer := range g.layers() {
			if rule := columnRule(layer, family, c); rule.Visibility < shown.Visibility {
				shown.Visibility, shown.Rule = rule.Visibility, rule.Key
			}
		}
		if c.Pseudo && shown.Visibility == schema.Masked {
			shown.Visibility = schema.Denied
		}
		b.Shown[i] = shown
		b.HidesColumns = b.HidesColumns || shown.Visibility != schema.Visible
	}
}

// columnRule returns a layer's strictest rule on a column. What is computed from a hidden column is hidden too.
func columnRule(layer *schema.Layer, family []*catalog.Table, c *catalog.Column) schema.ColumnRule {
	strictest := schema.ColumnRule{Visibility: schema.Visible}
	if len(layer.Columns) == 0 {
		return strictest
	}
	reads := []*catalog.Column{c}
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
