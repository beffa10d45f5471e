package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// target keeps a write's statement from the hidden columns of its table, which no subquery can stand in for.
// It goes by names and ignores scopes, so another table's column that has a hidden one's name must be qualified.
type target struct {
	*Relation
	catalog *catalog.Catalog
	budget  *syntax.Budget
	names   []string // that its rows go by
}

// check refuses a name that could mean something hidden in the target. A nil target refuses nothing.
func (t *target) check(e *syntax.Expr) {
	if t == nil || !t.Table.HidesColumns {
		return
	}
	qualified := catalog.HasName(t.names, e.Table)
	if (e.Kind == syntax.Star && qualified) || t.mayMeanRow(e, qualified) {
		refuse("Whole-row use of %q would read its hidden columns. Name the columns that you need.", t.Name)
	}
	if e.Kind == syntax.ColumnOf && (qualified || e.Table == "") {
		t.checkColumn(e.Name)
	}
}

// mayMeanRow reports whether a name is the target's own, or t.name for name(t).
func (t *target) mayMeanRow(e *syntax.Expr, qualified bool) bool {
	if !t.catalog.Dialect.RowsAreValues || e.Kind != syntax.ColumnOf || t.shows(e.Name) {
		return false
	}
	if e.Table == "" {
		return catalog.HasName(t.names, e.Name)
	}
	return qualified && t.catalog.Callee("", e.Name).Unary
}

func (t *target) shows(name string) bool {
	t.budget.Spend(len(t.Columns))
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == name && c.Stored.ShowsAsStored() })
}

func (t *target) checkColumn(name string) {
	if t.shows(name) {
		return
	}
	for _, c := range t.Columns {
		if !c.Stored.ShowsAsStored() && t.catalog.Dialect.MayMean(name, c.Name) {
			refuseHidden(c.Stored)
		}
	}
}
