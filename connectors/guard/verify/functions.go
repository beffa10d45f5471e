package verify

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// requireNoForbiddenCall looks for the functions that could read any table. Where x.name may mean name(x), it goes by the spelling.
func (r *reader) requireNoForbiddenCall() {
	if r.binder.Policy == nil {
		return
	}
	const called = "a forbidden function may be called"
	for _, e := range r.calls {
		require(r.binder.Catalog.Callee(e.Schema, e.Name).Kind != catalog.BlockedFunction, called)
	}
	for _, e := range r.names {
		followsDot := e.Kind == syntax.Field || e.Table != ""
		if !r.dialect.RowsAreValues || !followsDot {
			continue
		}
		callee := r.binder.Catalog.Callee("", e.Name)
		hasColumn := func(t *bind.Table) bool { return t.Column(e.Name) != nil }
		require(callee.Kind != catalog.BlockedFunction || !callee.Unary || slices.ContainsFunc(r.tables, hasColumn), called)
	}
}
