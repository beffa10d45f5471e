package resolve

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// checkDefaults refuses to work out, for a row that exists, a default that may read its hidden columns.
func (w *walker) checkDefaults() {
	if slices.ContainsFunc(w.Operations, func(e *syntax.Expr) bool { return e.Kind == syntax.Builtin && e.Name == syntax.DefaultOf }) {
		for _, t := range w.Dependencies() {
			w.refuseDefaults(t, t.Columns...)
		}
	}
	if w.Tree.Write == nil {
		return
	}
	for _, assignment := range w.Tree.Write.Set {
		if t := w.Target.Table; assignment.Value.Kind == syntax.Default {
			w.refuseDefaults(t.Table, t.Column(assignment.Columns[0]))
		}
	}
}

func (w *walker) refuseDefaults(t *catalog.Table, columns ...*catalog.Column) {
	// Where a default can read a column, the database prints that name in quotes.
	readsRow := func(c *catalog.Column) bool { return strings.Contains(c.Default, w.dialect.NameQuotes[:1]) }
	if !slices.ContainsFunc(columns, readsRow) {
		return
	}
	w.WholeRows = true // for a view, which is read under no policy
	if w.Binder.Bind(t).HidesColumns {
		refuse("A default here is computed from other columns, which may be hidden. Write the value instead of DEFAULT.")
	}
}
