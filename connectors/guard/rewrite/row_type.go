package rewrite

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// keepsRowType lists the functions whose result has the type of their first argument, or is an array of it.
var keepsRowType = syntax.Set(`array_agg first_value last_value nth_value lag lead
	json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset`)

// restoreRowType gives a stand-in's row its table's type where a function passes it on, since no field of an anonymous one can then be named.
func (r *rewriter) restoreRowType(rel *resolve.Relation) {
	if rel.Table.HidesColumns || r.Unresolved {
		return
	}
	grouped := rel.Block.Query != nil && len(rel.Block.Query.GroupBy) > 0
	for _, call := range rel.TakenWhole {
		row := call.Args[0]
		isNamed := (row.Kind == syntax.ColumnOf && row.Table == "") || (row.Kind == syntax.Star && row.Schema == "")
		// The cast reads each column, which after grouping only an aggregate may.
		readsColumns := !grouped || r.isPlainAggregate(call)
		if !keepsRowType[call.Name] || r.Calls.RunsUserCode(call) || !isNamed || row.Pos < 0 || !readsColumns {
			continue
		}
		whole := r.dialect.Quote(rel.Name) + ".*"
		// A cast alone would make a row of nulls out of the null that an outer join gives.
		r.Edits.ReplaceText(r.Text.NameSpan(row.Pos), " CASE WHEN "+whole+" IS DISTINCT FROM NULL THEN CAST("+whole+" AS "+rel.Table.QuotedName+") END ")
	}
}

// isPlainAggregate reports whether a call is an array_agg with no window.
func (r *rewriter) isPlainAggregate(call *syntax.Expr) bool {
	if call.Name != "array_agg" || call.Pos < 0 {
		return false
	}
	t := r.Text
	after := t.Closer(t.NameEnd(t.Index(call.Pos))+1) + 1
	if t.Is(after, "filter") {
		after = t.Closer(after+1) + 1
	}
	return !t.Is(after, "over")
}
