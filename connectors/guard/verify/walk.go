package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// query reads a query of the caller's. ctes holds the names that are common table expressions there.
func (r *reader) query(q *syntax.Query, ctes []string) {
	if isStandIn(q) {
		r.standIn(q, false)
		return
	}
	ctes = r.with(q.With, ctes)
	plainClauses := q.With.CTEs == nil && q.Arms == nil && q.Having == nil && len(q.Windows) == 0 && !q.Rollup
	r.mayFail = r.mayFail || !plainClauses
	for _, arm := range q.Arms {
		r.query(arm, ctes)
	}
	for _, from := range q.From {
		r.from(from, ctes)
	}
	for _, item := range q.Items {
		r.readsShape = r.readsShape || item.Expr.Kind == syntax.Star
	}
	r.exprs(q.Exprs(), ctes)
}

func (r *reader) with(with syntax.With, outer []string) []string {
	all := slices.Clone(outer)
	for _, cte := range with.CTEs {
		all = append(all, cte.Name)
	}
	for i, cte := range with.CTEs {
		seen := all[:len(outer)+i]
		switch scope := r.dialect.CTEs; {
		case scope == syntax.SeesAll, scope == syntax.SeesAllIfRecursive && with.Recursive:
			seen = all
		case with.Recursive:
			seen = all[:len(outer)+i+1]
		}
		r.query(cte.Query, seen)
		r.exprs(cte.Marks, seen)
	}
	return all
}

func (r *reader) from(f *syntax.From, ctes []string) {
	r.exprs(f.Calls, ctes)
	r.mayFail = r.mayFail || f.Calls != nil
	switch {
	case f.Left != nil:
		r.from(f.Left, ctes)
		r.from(f.Right, ctes)
		r.exprs([]*syntax.Expr{f.On}, ctes)
		r.readsShape = r.readsShape || f.Natural || f.Alias != ""
		for _, name := range f.Using {
			r.names = append(r.names, syntax.Node(syntax.ColumnOf, name))
		}
	case f.Query != nil:
		r.mayFail = r.mayFail || !isStandIn(f.Query)
		r.query(f.Query, ctes)
	case f.Table != nil && !r.isCTE(f.Table, ctes):
		t := r.table(f.Table)
		require(len(t.Filters) == 0, "a table is read without its row filter")
		r.mayFail = r.mayFail || t.View
		if t.HidesColumns {
			require(len(f.Columns) == 0 && f.Calls == nil, "a table with hidden columns is read whole")
			r.inPlace = append(r.inPlace, mention{t, cmp.Or(f.Alias, f.Table.Name)})
		}
	}
}

func (r *reader) isCTE(ref *syntax.TableRef, ctes []string) bool {
	return ref.Schema == "" && slices.ContainsFunc(ctes, func(name string) bool { return r.binder.Catalog.SameCTE(name, ref.Name) })
}

func (r *reader) exprs(exprs []*syntax.Expr, ctes []string) {
	for _, e := range exprs {
		if e != nil {
			r.expr(e, ctes)
		}
	}
}

// expr reads an expression, and reports whether it depends on any row.
func (r *reader) expr(e *syntax.Expr, ctes []string) bool {
	onRows := readsRows(e)
	if column := lookedUpIn(e); column != nil {
		r.lookups[column] = true
	}
	for _, arg := range e.Args {
		argOnRows := r.expr(arg, ctes)
		onRows = onRows || argOnRows
	}
	if e.Kind == syntax.ColumnOf || e.Kind == syntax.Star || e.Kind == syntax.Field {
		r.names = append(r.names, e)
	}
	if e.Query != nil {
		r.query(e.Query, ctes)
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
		return testFunctions[strings.ToLower(e.Name)] && !e.Decorated
	}
	return false
}

func isTestOrAggregate(e *syntax.Expr) bool {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	return isTest(e) || e.Kind == syntax.KeyList || (isCall && aggregates[strings.ToLower(e.Name)] && !e.Decorated)
}
