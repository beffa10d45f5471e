package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// How a visible value is stored, and where, can depend on hidden ones.

// checkLockColumn refuses the column that shows which rows a hidden one refers to. An upsert may
// return it, since there it only tells an insert from an update.
func (w *walker) checkLockColumn(e *syntax.Expr) {
	p := w.Binder.Policy
	if e.Name != w.dialect.LockColumn || p == nil || !slices.ContainsFunc(p.Layers, (*policy.Layer).RestrictsAnything) {
		return
	}
	returned := w.Tree.Write != nil && w.Tree.Write.Upserts() && w.Text.Index(e.Pos) > w.Text.Find(0, "returning")
	if !returned || slices.ContainsFunc(w.Tree.Write.Returning, func(item syntax.Item) bool { return item.Expr.Contains(hasQuery) }) {
		refuse("%s tells which rows others refer to, hidden ones too. It may be used only in the RETURNING of an upsert.", e.Name)
	}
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
