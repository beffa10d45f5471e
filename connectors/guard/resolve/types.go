package resolve

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Where rows are values, every table is also a type. So types are a second way to the names of tables and columns.

// TypeOf is the function whose result is a name from the catalog. It would lend that type to any literal
// beside it, and so look the literal up, unless the rewrite makes it text.
const TypeOf = "pg_typeof"

// checkCast refuses the row type of a restricted table, and in the same words a type that does not exist.
func checkCast(binder *bind.Binder, e *syntax.Expr) {
	c := binder.Catalog
	if !c.Dialect.RowsAreValues || e.Class != syntax.Other || binder.Policy == nil {
		return
	}
	row, exists := c.LookupType(e.Schema, e.Name)
	if !exists || holdsHiddenRow(binder, e.Name) || (row != nil && hidesRowType(binder, row)) {
		refuse("The type %q does not exist or is not accessible. Check its spelling in this dialect, or name the columns that you need.", e.Name)
	}
	if c.LookupTypes[e.Name] {
		refuseLatent(&latentType{name: e.Name})
	}
}

func hidesRowType(binder *bind.Binder, t *catalog.Table) bool {
	bound := binder.Bind(t)
	return bound.Access == policy.None || bound.HidesColumns || t.Name.System
}

// holdsHiddenRow reports whether the fields of a type, at any depth, are the columns of a restricted table.
func holdsHiddenRow(binder *bind.Binder, typeName string) bool {
	isHidden := func(t *catalog.Table) bool { return hidesRowType(binder, t) }
	return binder.Policy != nil && slices.ContainsFunc(binder.Catalog.HeldIn(typeName), isHidden)
}

// checkFieldCast checks x.name, which is a cast if x is text. Of a table's types, only its array, _name, can be reached so.
func checkFieldCast(binder *bind.Binder, name string) {
	syntax.RefuseLookupType(name)
	if (strings.HasPrefix(name, "_") && binder.Policy != nil) || holdsHiddenRow(binder, name) {
		refuse("After a dot, %q could be read as a cast. Select it in FROM, and write it with no qualifier.", name)
	}
	if binder.Catalog.HasType(name) {
		refuseLatent(latentOf(binder, name, syntax.Other))
	}
}

// isCastCall reports whether a call such as inet('10.0.0.1') names a type that belongs to no table.
func isCastCall(c *catalog.Catalog, e *syntax.Expr) bool {
	if e.Kind != syntax.Call || len(e.Args) != 1 || !c.HasType(e.Name) || strings.HasPrefix(e.Name, "_") {
		return false
	}
	syntax.RefuseLookupType(e.Name)
	return true
}
