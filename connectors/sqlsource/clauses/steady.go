package clauses

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
)

// What is steady gives the same in a derived statement as in the write, while the data is the same.
// Each method here needs a write that has passed Confirm.

// transactionClock stands still within a transaction on Postgres. SQLite has no such calls.
var transactionClock = syntax.Set("now current_timestamp current_date")

// isSteady reports whether one node adds nothing unsteady to its arguments and its subquery.
func isSteady(e *syntax.Expr) bool {
	switch e.Kind {
	case syntax.ColumnOf, syntax.Star, syntax.Param, syntax.Default, syntax.Cast, syntax.Operator, syntax.Opaque, syntax.And, syntax.Or, syntax.Not,
		syntax.Is, syntax.Compare, syntax.Like, syntax.Case, syntax.Subquery, syntax.Exists, syntax.InQuery:
		return true
	case syntax.Literal:
		return e.Class != syntax.Other || !freshWords[strings.ToLower(e.Name)]
	case syntax.Call, syntax.Builtin:
		return !e.MayVaryByCall()
	}
	return false
}

func mayVary(e *syntax.Expr) bool {
	return e.Contains(func(part *syntax.Expr) bool { return !isSteady(part) || queryMayVary(part.Query) })
}

func queryMayVary(q *syntax.Query) bool {
	return q != nil && (slices.ContainsFunc(q.Exprs(), mayVary) || slices.ContainsFunc(q.Arms, queryMayVary) ||
		slices.ContainsFunc(q.From, fromMayVary) || withMayVary(q.With))
}

func withMayVary(with syntax.With) bool {
	return slices.ContainsFunc(with.CTEs, func(cte syntax.CTE) bool { return queryMayVary(cte.Query) })
}

func fromMayVary(from *syntax.From) bool {
	return from != nil && (len(from.Calls) > 0 || queryMayVary(from.Query) || mayVary(from.On) || fromMayVary(from.Left) || fromMayVary(from.Right))
}

// MeetsRowsSteadily reports whether an UPDATE with RETURNING surely meets the rows that Met gave just before.
// A subquery is not trusted, since its plan may decide what it gives.
func (w *Write) MeetsRowsSteadily() bool {
	varies := w.parsed.Where.Contains(func(e *syntax.Expr) bool {
		isClock := (e.Kind == syntax.Call || e.Kind == syntax.Builtin) && transactionClock[e.Name]
		return e.Query != nil || !(isSteady(e) || isClock)
	})
	return !varies && len(w.parsed.From) == 0 && w.parsed.Limit == nil
}

// GivesKeysSteadily reports whether an INSERT's rows, and their values in the keys, are steady.
func (w *Write) GivesKeysSteadily(table *catalog.Table, keys [][]string) bool {
	if w.parsed.Rows == nil {
		return true
	}
	rest, parts := *w.parsed.Rows, slices.Concat(keys...)
	itemsChooseRows := rest.Distinct || len(rest.GroupBy) > 0 || rest.Having != nil || rest.Limit != nil
	if !itemsChooseRows {
		rest.Rows, rest.Items = nil, nil
	}
	keyVaries := slices.ContainsFunc(w.newValues(table), func(v newValue) bool {
		if v.expr == nil { // it is among those of a * or a UNION
			return queryMayVary(w.parsed.Rows)
		}
		return !v.assigned && catalog.HasName(parts, v.column.Name) && mayVary(v.expr)
	})
	return !keyVaries && !queryMayVary(&rest) && !withMayVary(w.parsed.With)
}

// LeavesToCounter reports whether every row of an INSERT has the database number it.
func (w *Write) LeavesToCounter(column string, table *catalog.Table, params Params) bool {
	j := originJudge{Write: w, params: params}
	return !slices.ContainsFunc(w.newValues(table), func(v newValue) bool {
		return v.column.Name == column && (v.expr == nil || !j.leavesToDatabase(v))
	})
}

// FindsOwnRows reports whether Proposed surely finds, both before an upsert and after, the row that has a key which it gives.
// So it is if each part of such a key is a constant that its column stores as given, and the upsert leaves it so.
func (w *Write) FindsOwnRows(table *catalog.Table, keys [][]string, params Params) bool {
	j, parts := originJudge{Write: w, params: params}, slices.Concat(keys...)
	return w.query.empty() && !slices.ContainsFunc(w.newValues(table), func(v newValue) bool {
		if !catalog.HasName(parts, v.column.Name) {
			return false
		}
		if v.expr == nil {
			return true
		}
		if v.assigned {
			keepsGiven := v.expr.Kind == syntax.Inserted && table.Column(v.expr.Args[0].Name) == v.column
			return !keepsGiven
		}
		value, isConstant := j.constant(v.expr)
		return !isConstant || !write.IsStoredAsGiven(v.column, value, w.dialect)
	})
}

// FindsNoOtherRow reports whether a row that Proposed finds after an upsert of one row is the one that it wrote.
// With two keys, the upsert could meet a row by one that is then not found, and the other key find another row.
func (w *Write) FindsNoOtherRow(table *catalog.Table, keys [][]string, params Params) bool {
	given := slices.DeleteFunc(slices.Clone(keys), func(key []string) bool {
		return slices.ContainsFunc(key, func(name string) bool {
			return !catalog.HasName(w.Inserted(table), name) || (table.Column(name).Generated && w.LeavesToCounter(name, table, params))
		})
	})
	return len(given) <= 1 || w.FindsOwnRows(table, given, params)
}
