package verify

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// isStandIn reports whether a query claims to be the guard's own, by the alias of its only table.
func isStandIn(q *syntax.Query) bool {
	return len(q.From) == 1 && q.From[0].Table != nil && strings.HasPrefix(q.From[0].Alias, syntax.RowAlias)
}

// standIn checks the subquery that takes a table's place, or one inside it that looks a key up.
func (r *reader) standIn(q *syntax.Query, nested bool) {
	from := q.From[0]
	m := mention{r.table(from.Table), from.Alias}
	plainClauses := q.With.CTEs == nil && len(q.GroupBy) == 0 && q.Having == nil && len(q.Windows) == 0
	require(plainClauses && from.Calls == nil && len(from.Columns) == 0, "a table's subquery has clauses of its own")

	conditions := q.Where.Conjuncts()
	if len(m.Filters) > 0 {
		require(len(conditions) > 0 && r.marks.holds(conditions[0], m.Table, m.name), "a table is read without its row filter")
		conditions = conditions[1:]
	}
	hasBarrier := q.Limit != nil || q.Offset != nil
	needsBarrier := m.HidesRows() || slices.ContainsFunc(conditions, func(e *syntax.Expr) bool { return looksUp(e, m) })
	r.unbarriered = r.unbarriered || (needsBarrier && !hasBarrier && !nested)
	for _, condition := range conditions {
		r.test(condition, m)
	}
	for _, item := range q.Items {
		r.shown(item.Expr, m)
	}
	for _, key := range q.OrderBy {
		r.shown(key.Expr, m)
	}
}

func looksUp(e *syntax.Expr, m mention) bool {
	column := lookedUpIn(e)
	return column != nil && strings.EqualFold(column.Table, m.name) && mayLookUp(m.Table, column.Name)
}

// shown checks an expression whose value leaves a stand-in.
func (r *reader) shown(e *syntax.Expr, m mention) {
	if looksUp(e, m) {
		return
	}
	require(e.Kind != syntax.Star && e.Query == nil, "a table's subquery selects more than columns")
	if e.Kind == syntax.ColumnOf {
		require((e.Table == m.name && shows(m.Table, e.Name)) || r.marks.isMaskOf(e, m.Table, m.name), "a hidden column is read")
	}
	for _, arg := range e.Args {
		r.shown(arg, m)
	}
}

// test checks a condition that stands beside a filter, and so may run before it.
func (r *reader) test(e *syntax.Expr, m mention) {
	if looksUp(e, m) {
		return
	}
	if !isTest(e) && e.Kind != syntax.Search {
		require(!e.Contains(readsRows), "something that can fail stands beside a row filter")
		return
	}
	switch {
	case e.Query != nil:
		require(isStandIn(e.Query), "a subquery stands beside a row filter")
		r.standIn(e.Query, true)
	case e.Kind == syntax.ColumnOf && (r.marks[e.Name] != nil || !readsRows(e)):
	case e.Kind == syntax.ColumnOf && strings.EqualFold(e.Table, m.name):
		require(shows(m.Table, e.Name), "a hidden column is read")
	case e.Kind == syntax.ColumnOf:
		require(e.Table != "", "a name beside a row filter is not qualified")
		r.names = append(r.names, e)
	}
	for _, arg := range e.Args {
		r.test(arg, m)
	}
}
