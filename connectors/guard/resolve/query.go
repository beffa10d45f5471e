package resolve

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const maxColumns = 4096

func (w *walker) query(q *syntax.Query, parent *scope) Result {
	return w.queryWithAnchor(q, parent, nil)
}

// queryWithAnchor tells anchor of the first arm of a set operation, before it reads the others.
func (w *walker) queryWithAnchor(q *syntax.Query, parent *scope, anchor func(Result)) Result {
	s := w.newScope(w.with(q.With, parent), q)
	var result Result
	switch {
	case q.Arms != nil:
		result = w.setOperation(q, s.parent, anchor)
		s.add(&Relation{Result: result})
	case q.Rows != nil:
		result = w.values(q.Rows, s)
		s.add(&Relation{Result: result})
	default:
		result = w.selectBlock(q, s)
	}
	s.block.Result = result
	if q.Distinct {
		for i := range result.Columns {
			w.checkKeys(&result.Columns[i])
		}
	}
	for _, key := range q.OrderBy {
		s.block.SortKeys = append(s.block.SortKeys, w.key(key.Expr, s, result, true))
	}
	for _, e := range q.DistinctOn {
		s.block.SetKeys = append(s.block.SetKeys, w.key(e, s, result, true))
	}
	w.useAll(s, q.Windows...)
	if q.Arms != nil { // its count does not see its outputs
		s = &scope{parent: s.parent, block: s.block}
	}
	w.useAll(s, q.Limit, q.Offset)
	return result
}

func (w *walker) setOperation(q *syntax.Query, s *scope, anchor func(Result)) Result {
	arms := q.Arms
	result := w.queryWithAnchor(arms[0], s, anchor)
	if anchor != nil {
		anchor(result)
	}
	result.Columns = slices.Clone(result.Columns)
	for _, arm := range arms[1:] {
		w.unite(&result, w.query(arm, s))
	}
	// These match one query's rows with another's, as a join does, and of the masks only a pseudonym can stand that.
	for i := range result.Columns {
		if c := &result.Columns[i]; c.Masked() && w.form(c) != policy.Hash && q.Matches {
			refuseHidden(c.Hidden)
		}
	}
	return result
}

// unite makes each column of left stand for that of right too.
func (w *walker) unite(left *Result, right Result) {
	w.budget.Spend(len(left.Columns))
	refuseLatent(cmp.Or(latentIn(left.Columns), latentIn(right.Columns)))
	left.Uncounted = left.Uncounted || right.Uncounted
	if left.Uncounted { // a mask could be united with any column
		refuseMasks(left.Columns)
		refuseMasks(right.Columns)
	}
	for i := range left.Columns {
		c := &left.Columns[i]
		var other Column
		if i < len(right.Columns) {
			other = right.Columns[i]
		}
		if c.Class != other.Class || left.Open || right.Open {
			c.Class = syntax.Other
		}
		c.Stored, c.Hidden = nil, uniteMasks(c.Hidden, other.Hidden)
	}
}

func (w *walker) values(rows [][]*syntax.Expr, s *scope) Result {
	for _, row := range rows {
		w.useAll(s, row...)
	}
	result := Result{Open: w.dialect.UnknownValuesNames}
	for i := range rows[0] {
		result.Columns = append(result.Columns, w.newColumn("column"+strconv.Itoa(i+1)))
	}
	return result
}

// selectBlock resolves one SELECT, but for its ORDER BY and LIMIT.
func (w *walker) selectBlock(q *syntax.Query, s *scope) Result {
	s.inFrom = true
	for _, from := range q.From {
		w.from(from, s)
	}
	w.endFrom(s)
	s.inFrom = false
	s.grouped = true
	result := w.items(q.Items, s)
	s.outputs, s.grouped = result.Columns, false
	w.condition(q.Where, s, s.relations, true)
	s.grouped = true
	w.groupBy(q.GroupBy, s, result, false)
	w.useAll(s, q.Having)
	return result
}

func (w *walker) groupBy(keys []*syntax.Expr, s *scope, result Result, inSet bool) {
	block := s.block
	isTable := func(rel *Relation) bool { return rel.Table != nil }
	for _, e := range keys {
		if e.Kind == syntax.ColumnOf && e.Table == "" && w.dialect.SystemColumns[e.Name] && slices.ContainsFunc(s.relations, isTable) { // a table's own wins over an alias
			w.passOverTables(e)
		}
		switch {
		case e.Kind == syntax.KeyList || e.Kind == syntax.GroupingSet:
			w.groupBy(e.Args, s, result, inSet || e.Kind == syntax.GroupingSet)
		case inSet:
			block.SetKeys = append(block.SetKeys, w.key(e, s, result, false))
		default:
			block.GroupKeys = append(block.GroupKeys, w.key(e, s, result, false))
			block.GroupKeyExprs = append(block.GroupKeyExprs, e)
		}
	}
}
