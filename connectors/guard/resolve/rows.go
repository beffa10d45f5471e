package resolve

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Where rows are values, a relation's name is its whole row, and x.name may be a field, the call name(x) or a cast.

func (w *walker) rowByName(e *syntax.Expr, rel *Relation, mayBeColumn bool) value {
	if w.dialect.SystemColumns[e.Name] { // a table's own wins
		refuse("%s is the name of a system column. Give the part of FROM another.", e.Name)
	}
	row := w.wholeRow(rel)
	row.mayBeColumn = mayBeColumn
	w.Unresolved = w.Unresolved || (mayBeColumn && !rel.Open)
	if w.inFilter {
		w.takeAliasAsColumn(e, rel)
	}
	return row
}

func (w *walker) wholeRow(rel *Relation) value {
	// A column of the statement around a filter could take the row's name.
	if w.inFilter && (rel.From == nil || rel.From.Calls == nil) {
		refuse("A row filter must name columns, not the whole row.")
	}
	if w.Tree.Write != nil {
		refuseMasks(rel.Columns)
	}
	w.WholeRows, rel.UsedWhole = true, true
	return value{row: rel}
}

// field resolves (x).name.
func (w *walker) field(e *syntax.Expr, s *scope) value {
	w.Names = append(w.Names, e)
	of := w.use(e.Args[0], s)
	if of.row != nil && e.Name == "" { // (t).*
		return of
	}
	var known *Column
	if of.row != nil {
		known = w.findIn(of.row.Columns, e.Name)
		w.refuseIfDenied(of.row, e.Name)
	}
	if known != nil && known.Denied() {
		refuseHidden(known.Hidden)
	}
	// Even the name of a known column is judged as a call, so that no mistake about x can let one through.
	w.fieldOrCall(e, of.row == nil || of.mayBeColumn || of.row.mayBeScalar())
	if known != nil && !of.mayBeColumn {
		return value{Field: Field{Column: known}}
	}
	w.checkSystemField(e)
	refuseLatent(of.latentType())
	return value{}
}

// fieldOrCall checks x.name as name(x), and as a cast if x may be a plain value.
func (w *walker) fieldOrCall(e *syntax.Expr, ofScalar bool) {
	if ofScalar {
		checkFieldCast(w.Binder, e.Name)
		w.Calls.checkOverloads(w.Binder, syntax.Node(syntax.Cast, e.Name, e), []value{{}})
	}
	w.Calls.Guessed = true
	if w.catalog.Callee("", e.Name).Unary {
		call := syntax.Node(syntax.Call, e.Name)
		w.Calls.checkFunction(w.Statement, call)
		refuseLatent(w.latentResult(call))
		w.Operations = append(w.Operations, call)
	}
}

// isSurelyColumn reports whether x.name can be taken for no call. Only a table's own column may have the name of a forbidden function.
func (w *walker) isSurelyColumn(e *syntax.Expr, m match) bool {
	if m.OfTable() && m.Stored.Name == e.Name {
		return true
	}
	callee := w.catalog.Callee("", e.Name)
	return !callee.Unary || callee.Kind != catalog.BlockedFunction
}
