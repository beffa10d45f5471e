package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// query reads a query of the caller's.
func (r *reader) query(q *syntax.Query) {
	if isStandIn(q) {
		r.standIn(q, false)
		return
	}
	r.with(q.With)
	plainClauses := q.With.CTEs == nil && q.Arms == nil && q.Having == nil && len(q.Windows) == 0 && !q.Rollup
	r.mayFail = r.mayFail || !plainClauses
	for _, arm := range q.Arms {
		r.query(arm)
	}
	for _, from := range q.From {
		r.from(from)
	}
	for _, item := range q.Items {
		r.readsShape = r.readsShape || item.Expr.Kind == syntax.Star
	}
	r.exprs(q.Exprs())
}

func (r *reader) with(with syntax.With) {
	for _, cte := range with.CTEs {
		r.query(cte.Query)
		r.exprs(cte.Marks)
	}
}

func (r *reader) from(f *syntax.From) {
	r.exprs(f.Calls)
	r.mayFail = r.mayFail || f.Calls != nil
	switch {
	case f.Left != nil:
		r.from(f.Left)
		r.from(f.Right)
		r.exprs([]*syntax.Expr{f.On})
		r.readsShape = r.readsShape || f.Natural || f.Alias != ""
		for _, name := range f.Using {
			r.names = append(r.names, syntax.Node(syntax.ColumnOf, name))
		}
	case f.Query != nil:
		r.mayFail = r.mayFail || !isStandIn(f.Query)
		r.query(f.Query)
	case f.Table != nil && isCTE(f.Table):
		r.meet(f.Table)
	case f.Table != nil:
		t := r.table(f.Table)
		require(len(t.Filters) == 0, "a table is read without its row filter")
		require(!t.HidesRows(), "a view that selects rows is read without a barrier")
		r.mayFail = r.mayFail || t.View
		if t.HidesColumns {
			require(len(f.Columns) == 0 && f.Calls == nil, "a table with hidden columns is read whole")
			r.inPlace = append(r.inPlace, mention{t, cmp.Or(f.Alias, f.Table.Name)})
		}
	}
}

// isCTE needs no model of scopes: no table has such a name.
func isCTE(ref *syntax.TableRef) bool {
	return ref.Schema == "" && strings.HasPrefix(ref.Name, syntax.CTEPrefix)
}

func (r *reader) exprs(exprs []*syntax.Expr) {
	for _, e := range exprs {
		if e != nil {
			r.expr(e)
		}
	}
}

// expr reads an expression, and reports whether it depends on any row.
func (r *reader) expr(e *syntax.Expr) bool {
	onRows := readsRows(e)
	if column := lookedUpIn(e); column != nil {
		r.lookups[column] = true
	}
	for _, arg := range operands(e) {
		argOnRows := r.expr(arg)
		onRows = onRows || argOnRows
	}
	if e.Kind == syntax.ColumnOf || e.Kind == syntax.Star || e.Kind == syntax.Field {
		r.names = append(r.names, e)
	}
	if e.Kind == syntax.Call {
		r.calls = append(r.calls, e)
	}
	if e.Query != nil {
		r.query(e.Query)
	}
	countsRows := e.Query != nil && (e.Query.Limit != nil || e.Query.Offset != nil)
	r.mayFail = r.mayFail || countsRows || (onRows && (!isTestOrAggregate(e) || r.hasRiskyValue(e)))
	return onRows
}

// hasRiskyValue reports whether a test's constant can fail it on some rows only: it is a row or
// the like, which is compared field by field, or a pattern that ends in its escape character.
func (r *reader) hasRiskyValue(e *syntax.Expr) bool {
	switch e.Kind {
	case syntax.Compare:
		return slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return arg.Kind == syntax.Opaque })
	case syntax.Like:
		pattern := e.Args[1].Name
		if e.Args[1].Kind == syntax.Param && r.dialect.NumberedPlaceholders {
			pattern = r.args[r.text.ParamAt(e.Args[1].Pos)].Text
		}
		return strings.HasSuffix(pattern, `\`)
	}
	return false
}

func readsRows(e *syntax.Expr) bool {
	return e.Query != nil || (e.Kind == syntax.ColumnOf && !catalog.HasName([]string{"true", "false"}, e.Name))
}

var (
	testFunctions = syntax.Set("lower upper")
	testOperators = syntax.Set("@> <@ ? && ->>")
	aggregates    = syntax.Set("count min max sum avg")
)

// isTest reports whether one node is of a kind that may be applied to a row which the filter has yet to reject.
func isTest(e *syntax.Expr) bool {
	switch e.Kind {
	case syntax.ColumnOf, syntax.And, syntax.Or, syntax.Not, syntax.Is, syntax.Compare, syntax.Like, syntax.InQuery, syntax.Exists:
		return true
	case syntax.Operator:
		return testOperators[e.Name]
	case syntax.Call:
		return (testFunctions[strings.ToLower(e.Name)] || isMember(e)) && !e.Decorated
	case syntax.Cast:
		return e.Class == syntax.Integer && isMember(e.Args[0])
	}
	return false
}

// isMember reports whether e takes a part out of a JSON column by a path that is written out.
func isMember(e *syntax.Expr) bool {
	if e.Kind == syntax.Call && e.Name == "json_unquote" && len(e.Args) == 1 {
		e = e.Args[0]
	}
	return e.Kind == syntax.Call && e.Name == "json_extract" && len(e.Args) == 2 && e.Args[0].Kind == syntax.ColumnOf && e.Args[1].Kind == syntax.Literal
}

func isTestOrAggregate(e *syntax.Expr) bool {
	return isTest(e) || e.Kind == syntax.KeyList || isAggregate(e)
}

func isAggregate(e *syntax.Expr) bool {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	return isCall && aggregates[strings.ToLower(e.Name)] && !e.Decorated
}

// operands returns a node's arguments, and for an aggregate of a product of columns, those columns.
func operands(e *syntax.Expr) []*syntax.Expr {
	if !isAggregate(e) || len(e.Args) != 1 {
		return e.Args
	}
	product := e.Args[0]
	computed := slices.ContainsFunc(product.Args, func(factor *syntax.Expr) bool { return factor.Kind != syntax.ColumnOf })
	if product.Kind != syntax.Operator || product.Name != "*" || computed {
		return e.Args
	}
	return product.Args
}
