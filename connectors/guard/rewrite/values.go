package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// maxLifted is where a list of values costs more as parameters than a shared plan could save.
const maxLifted = 500

// placeValues marks the parameters, and the literals that may become parameters, outside the spans that are gone.
func (r *rewriter) placeValues(gone []syntax.Span) {
	for _, token := range r.Text.Tokens {
		if token.Kind == syntax.ParamToken && !within(gone, token.Start) {
			r.Edits.Replace(token.Span, splice.Of(&splice.Value{Param: int(token.Param) + 1}))
		}
	}
	for _, e := range r.Times {
		if v, ok := r.analysis.Constant(e); ok && v.Param() == 0 && !within(gone, e.Pos) {
			r.Edits.Replace(v.SQL[0].Value.Span, splice.Format(" %s ", v.SQL))
		}
	}
	literals := slices.DeleteFunc(r.liftableLiterals(), func(literal *splice.Value) bool { return within(gone, literal.Span.Start) })
	r.Lifted = len(literals) <= maxLifted && !r.sortsBySubquery() && !r.mayGroupByLiteral() && !slices.ContainsFunc(r.Tables, r.mayNamePartialIndex)
	r.SharesPlan = r.Lifted && r.plansAlike()
	if !r.Lifted {
		return
	}
	for _, literal := range literals {
		r.Edits.Replace(literal.Span, splice.Format(" %s ", splice.Of(literal)))
	}
}

func (r *rewriter) liftableLiterals() []*splice.Value {
	var literals []*splice.Value
	for _, test := range r.analysis.Tests {
		for _, piece := range test.SQL {
			if piece.Value != nil && piece.Value.Liftable {
				literals = append(literals, piece.Value)
			}
		}
	}
	return literals
}

// mayNamePartialIndex reports whether a hint may need the statement's literals, to prove an index's condition.
func (r *rewriter) mayNamePartialIndex(rel *resolve.Relation) bool {
	return len(rel.From.Table.Indexes) > 0 && slices.ContainsFunc(rel.Table.Indexes, func(index *catalog.Index) bool { return index.Partial })
}

// sortsBySubquery reports whether a key holds a subquery. If that is also selected, it must stay the same text in both places.
func (r *rewriter) sortsBySubquery() bool {
	return slices.ContainsFunc(r.Blocks, func(block *resolve.Block) bool {
		q := block.Query
		if q == nil {
			return false
		}
		keys := slices.Concat(q.GroupBy, q.DistinctOn)
		for _, key := range q.OrderBy {
			keys = append(keys, key.Expr)
		}
		return slices.ContainsFunc(keys, func(key *syntax.Expr) bool { return key.Contains(resolve.MayBeRewritten) })
	})
}

// plansAlike reports whether the best plan is the same whatever the values: every table is small,
// or the only one is read by a unique key. Otherwise skewed data needs a plan for each value.
func (r *rewriter) plansAlike() bool {
	large := slices.ContainsFunc(r.Tables, func(rel *resolve.Relation) bool { return !rel.Table.Small || rel.Table.FiltersBySubquery() })
	return !r.dialect.KeepsOnePlan || !large || (len(r.Tables) == 1 && r.readsOneRow(r.Tables[0]))
}

// readsOneRow reports whether WHERE gives a value for each column of a unique key.
func (r *rewriter) readsOneRow(rel *resolve.Relation) bool {
	if rel.Table.Partitioned {
		return false
	}
	r.budget.Spend(len(rel.Block.Conditions))
	var pinned []string
	for _, c := range rel.Block.Conditions {
		test := r.analysis.Tests[c.Expr]
		if r.analysis.Distrusted && rel == r.Target { // a hidden value may have caused this try, so it must refuse no more than the first
			test = r.analysis.Test(c.Expr)
		}
		if c.Where && test != nil && test.FindsOneValue && test.Relation == rel {
			pinned = append(pinned, test.Column.Name)
		}
	}
	return slices.ContainsFunc(rel.Table.UniqueKeys(), func(index *catalog.Index) bool {
		open := slices.ContainsFunc(index.Columns, func(name string) bool { return !slices.Contains(pinned, name) && !rel.Table.PinsOneValue(name) })
		return index.Unique && !index.Partial && !index.Unusable && !index.Loose && !index.Deferred && !open
	})
}
