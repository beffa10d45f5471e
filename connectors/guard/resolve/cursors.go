package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The column that has a full-text table's name holds the number of its cursor. All the searches of a connection share
// those numbers, so one would lead to another table's row, or count the rows for which a filter has searched.

// checkCursor allows a full-text function only on that column, which is hidden with any part of its table.
func (w *walker) checkCursor(e *syntax.Expr) {
	if !w.takesCursor(e) {
		return
	}
	ref := w.Reference(e.Args[0])
	if ref == nil || ref.Unsure || ref.Outer || !ref.OfTable() || !w.isCursor(ref.Relation, ref.Stored.Column) {
		refuse("The first argument of %s must be the name of a full-text table of the same query.", e.Name)
	}
}

func (w *walker) takesCursor(e *syntax.Expr) bool {
	return e.Kind == syntax.Call && len(e.Args) > 0 && w.catalog.Callee(e.Schema, e.Name).TakesCursor
}

func (w *walker) isCursor(rel *Relation, c *catalog.Column) bool {
	return c != nil && c.Pseudo && c.Class != syntax.Integer && w.catalog.SameAlias(c.Name, rel.Table.Name.Table)
}

// checkCursorUses goes by what the statement spells, so that nothing rests on how a name is bound.
func (w *walker) checkCursorUses() {
	searched := slices.DeleteFunc(slices.Clone(w.Tables), func(rel *Relation) bool { return !rel.Table.Virtual() })
	if len(searched) == 0 || !w.Binder.HidesAnything() {
		return
	}
	searches := map[*syntax.Expr]bool{}
	for _, e := range w.Operations {
		if w.takesCursor(e) && slices.ContainsFunc(w.Dependencies(), w.hasSecretCursor) {
			refuse("%s cannot stand beside a full-text table that has hidden parts. Query each table by itself.", e.Name)
		}
		searches[w.searchedBy(e)] = true
	}
	for _, e := range w.Names {
		w.budget.Spend(len(searched))
		ref := w.Reference(e)
		isOtherColumn := ref != nil && !ref.Unsure && (ref.Stored == nil || !ref.Stored.Pseudo)
		isSpelled := func(rel *Relation) bool { return w.isCursor(rel, rel.Table.Table.Column(e.Name)) }
		if !searches[e] && !isOtherColumn && slices.ContainsFunc(searched, isSpelled) {
			refuse("The column %q holds a counter of the server's. Use it only before MATCH, or in highlight, snippet and bm25.", e.Name)
		}
	}
}

func (w *walker) hasSecretCursor(t *catalog.Table) bool {
	bound := w.Binder.Bind(t)
	return t.Virtual() && (bound.Restricted() || bound.Access == policy.None)
}

// searchedBy returns the operand whose value an operation does not show, though it is a cursor, or nil.
func (w *walker) searchedBy(e *syntax.Expr) *syntax.Expr {
	switch {
	case w.takesCursor(e):
		return e.Args[0]
	case e.IsModuleSearch():
		return e.Args[1]
	case e.Kind == syntax.Compare && e.Name == "=" && e.Args[1].Kind == syntax.Literal && e.Args[1].Class == syntax.Untyped:
		return e.Args[0]
	}
	return nil
}
