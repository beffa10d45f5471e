package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// How a visible value is stored, and where, can depend on hidden ones.

// passOverTables is for a bare name that is found past some tables. One of them may have it, as a column that no catalog lists.
func (w *walker) passOverTables(e *syntax.Expr) {
	if w.inFilter && !w.dialect.SystemColumns[e.Name] { // it would else seem to read every column
		return
	}
	w.checkTracingColumn(e)
	w.Expands = true // so that a table with hidden columns shows only those that are listed
}

// checkSystemNamesake refuses a bare name such as ctid that is found in a subquery, if a table around it has a system column of that name.
func (w *walker) checkSystemNamesake(e *syntax.Expr, found *scope) {
	if e.Table != "" || !w.dialect.SystemColumns[e.Name] || !w.Binder.HidesAnything() {
		return
	}
	for s := found.parent; s != nil; s = s.parent {
		if slices.ContainsFunc(s.relations, func(rel *Relation) bool { return rel.Table != nil }) {
			refuse("%s is also a system column of a table around this subquery. Write the alias of its own part of FROM before it.", e.Name)
		}
	}
}

// checkTracingColumn refuses the columns that show what the foreign keys of hidden data have done.
func (w *walker) checkTracingColumn(e *syntax.Expr) {
	p := w.Binder.Policy
	if !w.dialect.TracingColumns[e.Name] || p == nil || !slices.ContainsFunc(p.Layers, (*policy.Layer).RestrictsAnything) {
		return
	}
	if !w.tellsInsertFromUpdate(e) {
		refuse("%s tells what foreign keys have looked up, hidden ones too. Only %s = 0 is allowed, in the RETURNING of an upsert.", e.Name, w.dialect.LockColumn)
	}
}

// tellsInsertFromUpdate reports whether a name is the lock column of an upsert's own row, and is only compared with 0.
func (w *walker) tellsInsertFromUpdate(e *syntax.Expr) bool {
	if e.Name != w.dialect.LockColumn || !w.inReturning || !w.Tree.Write.Upserts() {
		return false
	}
	isReturned := func(test func(*syntax.Expr) bool) bool {
		w.budget.Spend(len(w.Text.Tokens) / 4)
		return slices.ContainsFunc(w.Tree.Write.Returning, func(item syntax.Item) bool { return item.Expr.Contains(test) })
	}
	return !isReturned(hasQuery) && isReturned(func(part *syntax.Expr) bool { return comparesWithZero(part, e) })
}

func comparesWithZero(comparison, column *syntax.Expr) bool {
	if comparison.Kind != syntax.Compare || len(comparison.Args) != 2 || (comparison.Name != "=" && comparison.Name != "<>") {
		return false
	}
	isZero := func(e *syntax.Expr) bool { return e.Kind == syntax.Literal && e.Name == "0" }
	return slices.Contains(comparison.Args, column) && slices.ContainsFunc(comparison.Args, isZero)
}

func hasQuery(e *syntax.Expr) bool { return e.Query != nil }

// checkStorageFunctions refuses to measure a stored value where some column is hidden.
func (w *walker) checkStorageFunctions() {
	hidesColumns := func(t *catalog.Table) bool { return w.Binder.Bind(t).HidesColumns }
	for _, e := range slices.Concat(w.Operations, w.Names) {
		if w.dialect.StorageFunctions[e.Name] && slices.ContainsFunc(w.Dependencies(), hidesColumns) {
			refuse("%s depends on the hidden columns of a row. Use length or octet_length.", e.Name)
		}
	}
}

// checkSystemField refuses (t).ctid and its like, which the database reads as t.ctid, but the rules on names would not.
func (w *walker) checkSystemField(e *syntax.Expr) {
	mayBeRow := func(part *syntax.Expr) bool {
		return part.Kind == syntax.Star || (part.Kind == syntax.ColumnOf && w.Reference(part) == nil)
	}
	if w.dialect.SystemColumns[e.Name] && e.Args[0].Contains(mayBeRow) {
		refuse("%s may be a system column here. Write it after its table's name, with no brackets.", e.Name)
	}
}
