package rewrite

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// disarmRepeats makes each comparison of WHERE that a barrier repeats true outside it. A planner would
// count it twice, expect too few rows, and join them by a nested loop.
func (r *rewriter) disarmRepeats(in *standIn) {
	if !in.barrier || in.Nullable || r.dialect.StoresBarriers {
		return
	}
	for _, c := range in.Block.Conditions {
		test := r.analysis.Tests[c.Expr]
		if !c.Where || test == nil || test.Column == nil || test.LooksUp != nil || !r.known.holds(in.Relation, test) {
			continue
		}
		if span, ok := r.comparisonSpan(c); ok {
			r.Edits.Insert(span.Start, splice.Text(" (1 = 1 OR "))
			r.Edits.Insert(span.End, splice.Text(") "))
		}
	}
}

// afterCondition holds the words that can follow a condition of WHERE.
var afterCondition = strings.Fields("and group having window order limit offset fetch for lock union intersect except returning on ;")

// comparisonSpan returns the text of a comparison that starts with its column, and has no brackets around it.
func (r *rewriter) comparisonSpan(c resolve.Condition) (span syntax.Span, ok bool) {
	t, column := r.Text, c.Expr.Args[0]
	if c.Expr.Kind != syntax.Compare || column.Kind != syntax.ColumnOf || column.Pos < 0 {
		return span, false
	}
	first := t.Index(column.Pos)
	end := t.Find(t.NameEnd(first)+1, afterCondition...)
	if c.Expr.Name == "BETWEEN" {
		end = t.Find(end+1, afterCondition...)
	}
	r.budget.Spend((end - first) / 16)
	readsAnother := slices.ContainsFunc(c.Expr.Args[1:], func(e *syntax.Expr) bool { return e.Kind == syntax.ColumnOf })
	return t.Range(first, end-1), t.Is(first-1, "where", "and") && !readsAnother
}
