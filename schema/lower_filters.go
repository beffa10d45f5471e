package schema

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
)

// lowerFilters collects the row filters. Each stays with its layer, and all must hold.
func (w *lowering) lowerFilters() {
	hasRows := w.source.Kind != OpenAPI
	filters := w.part("rowFilters", hasRows)
	for _, n := range w.entries(filters) {
		if text, ok := w.filterText(n); ok {
			w.rules = append(w.rules, newRule(w.tableKey(lattice.RowFilters, n), lattice.Bound{Names: []string{text}}, n, w.layer))
		}
	}
	w.lowerExemptions(w.part("unfiltered", hasRows).writings(), filters.get("*").writings())
}

func (w *lowering) lowerExemptions(lists, everywhere []*node) {
	if len(lists) > 0 && len(everywhere) == 0 {
		w.warnf(lists[0], `has no effect: it exempts tables only from a "*" filter in the same policy`)
	}
	// One file's exemption must not lift another file's filter.
	for _, filter := range everywhere {
		if len(everywhere) > 1 && !slices.ContainsFunc(lists, func(list *node) bool { return list.file == filter.file }) {
			return
		}
	}
	for _, list := range lists {
		var tables []string
		for _, name := range list.strings() {
			tables = append(tables, w.source.Kind.tableKey(name))
		}
		w.rules = append(w.rules, setRule(unfilteredKey, tables, list, w.layer))
	}
}

func (w *lowering) filterText(n *node) (string, bool) {
	isDocument := n.kind == objectNode
	switch {
	case isDocument && w.source.Kind == Mongo:
		return n.json(), true
	case !isDocument && w.source.Kind.SQL():
		return n.text, true
	case w.layer.EverySource && n.key != "*":
		w.warnf(n, "does not apply to the %s source %q; move it under guardrails.sources to say which source it bounds", w.source.Kind, w.source.ID)
	case w.layer.EverySource:
		w.errorf(n, "cannot bound the %s source %q; write each source's filter under guardrails.sources", w.source.Kind, w.source.ID)
	case isDocument:
		w.errorf(n, `must be a SQL condition such as "tenant_id = :tenant", not a map`)
	default:
		w.errorf(n, `must be a query document such as {tenant: ":tenant"}, not text`)
	}
	return "", false
}
