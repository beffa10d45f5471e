package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// topRows repeats a query's ORDER BY inside a barrier, where an index can give it, and also its LIMIT if it can.
// If not, and the database would store the whole subquery first, it repeats nothing.
func (r *rewriter) topRows(rel *resolve.Relation) (order, limit string) {
	q := rel.Block.Query
	if q == nil || q.Limit == nil || len(q.GroupBy) > 0 || rel.Nullable {
		return "", ""
	}
	var keys []string
	for i, key := range q.OrderBy {
		f := rel.Block.SortKeys[i]
		sortable := f.Relation == rel && f.Stored.ShowsAsStored() && !f.Stored.Computed() && f.Class.Ordered()
		if !sortable || (rel.Table.View && len(rel.Table.Filters) > 0) {
			break
		}
		keys = append(keys, r.sortKey(f.Stored, key))
	}
	if len(keys) > 0 {
		order = " ORDER BY " + strings.Join(keys, ", ")
	}
	if rows, known := r.rowsNeeded(rel); known && len(keys) == len(q.OrderBy) {
		return order, " LIMIT " + strconv.Itoa(rows)
	}
	// Without an index, the sort is better left outside, where it need keep only the first rows.
	if r.dialect.StoresBarriers || len(keys) == 0 || !leadsIndex(rel.Table, rel.Block.SortKeys[0].Stored.Name) {
		return "", ""
	}
	return order, ""
}

// refuseEarlyLimit refuses a query that a barrier could lead the planner to cut short before HAVING has tested its rows.
// The planner merges blocks, so the barrier, the join and the LIMIT may stand in any of them.
// Any stand-in counts, since a second try, which hidden data can cause, gives each a barrier.
func (r *rewriter) refuseEarlyLimit(standIns map[*resolve.Relation]*standIn) {
	if !r.dialect.LimitsBeforeHaving || len(standIns) == 0 {
		return
	}
	someBlock := func(test func(*syntax.Query) bool) bool {
		return slices.ContainsFunc(r.Blocks, func(b *resolve.Block) bool { return b.Query != nil && test(b.Query) })
	}
	testsLate := func(q *syntax.Query) bool { return len(q.GroupBy) == 0 && q.Having.HasSubquery() }
	limits := func(q *syntax.Query) bool { return q.Limit != nil }
	joins := func(b *resolve.Block) bool { return len(b.Relations) > 1 }
	if someBlock(testsLate) && someBlock(limits) && slices.ContainsFunc(r.Blocks, joins) {
		syntax.Abort(syntax.Refusal("This database can lose rows where a join with a LIMIT has a subquery in HAVING and no GROUP BY. Move that condition to WHERE."))
	}
}

// followsTopRows reports whether a link's second table is best read anew for each row of its first: a query
// takes only that one's top rows, by an index.
func (r *rewriter) followsTopRows(l link) bool {
	from, to := l.from.Relation, l.to.Relation
	block := from.Block
	if !r.dialect.Lateral || to.Block != block || block.Query == nil || block.Query.Limit == nil || len(block.Query.GroupBy) > 0 {
		return false
	}
	drives := len(block.SortKeys) > 0 && block.SortKeys[0].Relation == from && !from.Nullable && leadsIndex(from.Table, block.SortKeys[0].Stored.Name)
	comesLater := slices.Index(block.Relations, to) > slices.Index(block.Relations, from)
	return drives && comesLater && !l.from.Stored.Implicit && len(from.From.Columns) == 0 && leadsIndex(to.Table, l.to.Stored.Name)
}

func (r *rewriter) sortKey(c *bind.Column, key syntax.SortKey) string {
	sql := syntax.RowAlias + "." + r.dialect.Quote(c.Name)
	if key.Descending {
		sql += " DESC"
	}
	if key.Nulls != "" {
		sql += " NULLS " + key.Nulls
	}
	return sql
}

// rowsNeeded returns how many rows a query takes from its only table, if it makes one row of each that passes the tests.
func (r *rewriter) rowsNeeded(rel *resolve.Relation) (rows int, known bool) {
	block, q := rel.Block, rel.Block.Query
	if len(block.Relations) != 1 || q.Distinct || q.Having != nil || len(q.Windows) > 0 || len(q.DistinctOn) > 0 || r.Text.Mentions("ties") || r.Calls.Guessed {
		return 0, false
	}
	for _, c := range block.Conditions {
		if test := r.analysis.Tests[c.Expr]; test == nil || test.Relation != rel {
			return 0, false
		}
	}
	if slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Expr.Contains(r.mayCombineRows) }) {
		return 0, false
	}
	for _, count := range []*syntax.Expr{q.Limit, q.Offset} {
		if count == nil {
			continue
		}
		v, _ := r.analysis.Constant(count)
		text, _ := r.analysis.TextOf(v)
		if count.Kind == syntax.Literal {
			text = count.Name
		}
		n, err := strconv.ParseUint(text, 10, 30)
		if err != nil {
			return 0, false
		}
		rows += int(n)
	}
	return rows, true
}

// mayCombineRows reports whether a part of an expression may be an aggregate or a window function.
func (r *rewriter) mayCombineRows(e *syntax.Expr) bool {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	return e.Query != nil || (isCall && (!everydayScalars[strings.ToLower(e.Name)] || r.Calls.RunsUserCode(e)))
}
