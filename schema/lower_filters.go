package schema

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// lowerFilters collects the row filters. Each stays with its layer, and all must hold.
func (w *lowering) lowerFilters() {
	hasRows := w.source.Kind != OpenAPI
	filters := w.part("rowFilters", hasRows)
	for _, n := range w.entries(filters) {
		w.checkFilter(n)
		if text, ok := w.filterText(n); ok {
			w.rules = append(w.rules, newRule(w.tableKey(lattice.RowFilters, n), lattice.Bound{Names: []string{text}}, n, w.layer))
		}
	}
	w.lowerExemptions(w.part("unfiltered", hasRows).Writings(), filters.Get("*").Writings())
}

func (w *lowering) lowerExemptions(lists, everywhere []*tree.Node) {
	if len(lists) > 0 && len(everywhere) == 0 {
		w.Warnf(lists[0], `has no effect: it exempts tables only from a "*" filter in the same policy`)
	}
	// One file's exemption must not lift another file's filter.
	for _, filter := range everywhere {
		if len(everywhere) > 1 && !slices.ContainsFunc(lists, func(list *tree.Node) bool { return list.File == filter.File }) {
			return
		}
	}
	for _, list := range lists {
		var tables []string
		for _, name := range list.Strings() {
			tables = append(tables, w.source.Kind.tableKey(name))
		}
		w.rules = append(w.rules, setRule(unfilteredKey, tables, list, w.layer))
	}
}

func (w *lowering) filterText(n *tree.Node) (string, bool) {
	isDocument := n.Kind == tree.ObjectNode
	switch {
	case isDocument && w.source.Kind == Mongo:
		return n.JSON(), true
	case !isDocument && w.source.Kind.SQL():
		return n.Text, true
	case w.layer.EverySource && n.Key != "*":
		w.Warnf(n, "does not apply to the %s source %q; move it under guardrails.sources to say which source it bounds", w.source.Kind, w.source.ID)
	case w.layer.EverySource:
		w.Errorf(n, "cannot bound the %s source %q; write each source's filter under guardrails.sources", w.source.Kind, w.source.ID)
	case isDocument:
		w.Errorf(n, `must be a SQL condition such as "tenant_id = :tenant", not a map`)
	default:
		w.Errorf(n, `must be a query document such as {tenant: ":tenant"}, not text`)
	}
	return "", false
}
