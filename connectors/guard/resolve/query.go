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
	for _, from := range q.From {
		w.from(from, s)
	}
	w.endFrom(s)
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
	for _, e := range keys {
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

// key resolves an entry of GROUP BY or ORDER BY, which may name an output by position or alias.
func (w *walker) key(e *syntax.Expr, s *scope, result Result, preferOutput bool) Field {
	f := w.likelyKey(e, s, result, preferOutput)
	if !preferOutput {
		return f
	}
	rivals := w.rivalOutputs(e, f, s.block, result)
	if len(rivals) == 0 {
		return f
	}
	// Whichever is meant does more than pass to the reply.
	for _, rival := range append(rivals, f) {
		w.checkKeys(rival.Column)
		if rival.Relation != nil {
			w.refer(syntax.Node(syntax.ColumnOf, rival.Name), rival, s)
		}
	}
	return Field{}
}

// rivalOutputs returns what the outputs hold, other than f, that the database might take a bare sort key for.
func (w *walker) rivalOutputs(e *syntax.Expr, f Field, block *Block, result Result) (rivals []Field) {
	if e.Kind != syntax.ColumnOf || e.Table != "" {
		return nil
	}
	w.budget.Spend(len(block.Selected) + len(block.Query.Items))
	key := w.dialect.Fold(e.Name)
	for i, selected := range block.Selected {
		if result.Columns[i].key == key && selected != f {
			rivals = append(rivals, selected)
		}
	}
	for _, item := range block.Query.Items {
		if item.Name == "" && !w.dialect.OutputsNamedByText && w.mayBeNamed(item.Expr, key) {
			rivals = append(rivals, Field{})
		}
	}
	return rivals
}

var namesOfSyntax = syntax.Set("case array row exists greatest least grouping")

// mayBeNamed reports whether the database might give an output with no alias this name, after one of its parts.
func (w *walker) mayBeNamed(e *syntax.Expr, key string) bool {
	switch e.Kind {
	case syntax.Star, syntax.Operator, syntax.Compare, syntax.Like, syntax.Is, syntax.Param, syntax.InQuery:
		return false
	}
	return namesOfSyntax[key] || e.Contains(func(part *syntax.Expr) bool {
		w.budget.Spend(1)
		if part.Query != nil {
			inner := w.Block(part.Query).Result
			return inner.Open || w.findIn(inner.Columns, key) != nil
		}
		return part.Name == key || (part.Kind == syntax.Field && part.Name == "")
	})
}

func (w *walker) likelyKey(e *syntax.Expr, s *scope, result Result, preferOutput bool) Field {
	at := w.outputNamedBy(e, s, result, preferOutput)
	if at >= 0 && e.Kind == syntax.Literal && (result.Uncounted || w.mayBeTrue(e)) {
		// Unknown columns only move the known ones to later positions.
		for i := range min(at+1, len(result.Columns)) {
			w.mayBeKey(&result.Columns[i], i, s)
		}
		return Field{}
	}
	if at < 0 || at >= len(result.Columns) {
		v := w.pass(e, s)
		w.checkKeys(v.Column)
		if ref := w.Reference(e); ref == nil || ref.Unsure {
			return Field{}
		}
		return v.Field
	}
	if at >= len(s.block.Selected) || (e.Kind == syntax.Literal && anyOpen(s.relations)) {
		w.mayBeKey(&result.Columns[at], at, s)
		return Field{}
	}
	w.checkKeys(&result.Columns[at])
	return s.block.Selected[at]
}

// mayBeKey notes that the output at some index may do more than pass to the reply.
func (w *walker) mayBeKey(output *Column, at int, s *scope) {
	w.checkKeys(output)
	if selected := s.block.Selected; at < len(selected) && selected[at].Relation != nil {
		w.refer(syntax.Node(syntax.ColumnOf, selected[at].Name), selected[at], s)
	}
}

// mayBeTrue reports whether a position may be the word TRUE, which a parser and some databases take for 1, and others for no key.
func (w *walker) mayBeTrue(position *syntax.Expr) bool {
	t := w.Text
	if position.Name != "1" {
		return false
	}
	if position.Pos >= 0 {
		return !t.IsNumber(t.Index(position.Pos))
	}
	w.budget.Spend(len(t.Tokens) / 16)
	for i := range t.Tokens {
		if t.Is(i, "true") && t.Is(i-1, "by", ",") {
			return true
		}
	}
	return false
}

// outputNamedBy returns the index of the output that a key names, or -1.
func (w *walker) outputNamedBy(e *syntax.Expr, s *scope, result Result, preferOutput bool) int {
	if e.Kind == syntax.Literal && e.Class == syntax.Integer {
		position, _ := strconv.Atoi(e.Name)
		return position - 1
	}
	if e.Kind != syntax.ColumnOf || e.Table != "" {
		return -1
	}
	if !preferOutput && w.findColumn(&scope{relations: s.relations, fields: s.fields}, e).Column != nil {
		return -1
	}
	w.budget.Spend(len(result.Columns))
	key := w.dialect.Fold(e.Name)
	at := slices.IndexFunc(result.Columns, func(c Column) bool { return c.key == key })
	if at >= 0 {
		w.Names = append(w.Names, e)
		w.protected.check(e)
	}
	return at
}
