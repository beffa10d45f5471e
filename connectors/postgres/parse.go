package postgres

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// converter turns the parser's tree into the guard's.
type converter struct {
	text    *syntax.Text
	patches []syntax.Patch
}

func parse(text *syntax.Text) (*syntax.Statement, error) {
	tree, err := parser.ParseToTree(text.SQL)
	if fault, ok := errors.AsType[*parser.Error](err); ok {
		runes := []rune(text.SQL)
		offset := len(string(runes[:min(max(fault.Cursorpos-1, 0), len(runes))]))
		problem, _, _ := strings.Cut(fault.Message, " at or near")
		return nil, syntax.Unreadable(text.SQL, offset, problem)
	}
	if err != nil || len(tree.Stmts) != 1 {
		return nil, syntax.Unreadable(text.SQL, 0, "it is not one statement")
	}
	c, statement := &converter{text: text}, &syntax.Statement{}
	switch n := tree.Stmts[0].Stmt.Node.(type) {
	case *ast.Node_SelectStmt:
		statement.Query = c.selectStmt(n.SelectStmt)
	case *ast.Node_InsertStmt:
		statement.Write = c.insert(n.InsertStmt)
	case *ast.Node_UpdateStmt:
		statement.Write = c.update(n.UpdateStmt)
	case *ast.Node_DeleteStmt:
		statement.Write = c.delete(n.DeleteStmt)
	default:
		syntax.UnknownNode(n)
	}
	knownFields.Check(tree.Stmts[0].Stmt)
	statement.Patches = c.patches
	return statement, nil
}

func (c *converter) subquery(n *ast.Node) *syntax.Query {
	s := n.GetSelectStmt()
	if s == nil {
		syntax.Abort(connectors.Errorf(connectors.ForbiddenReadOnly,
			"A WITH clause is read-only: its writes could not be counted. Send each write to the execute tool as its own statement."))
	}
	return c.selectStmt(s)
}

func (c *converter) selectStmt(s *ast.SelectStmt) *syntax.Query {
	if s.IntoClause != nil {
		syntax.RefuseInto()
	}
	if len(s.LockingClause) > 0 {
		syntax.RefuseLocks()
	}
	q := &syntax.Query{With: c.with(s.WithClause), OrderBy: c.sortKeys(s.SortClause), Windows: c.exprs(s.WindowClause...)}
	q.Limit, q.Offset = c.expr(s.LimitCount), c.expr(s.LimitOffset)
	if s.LimitOption == ast.LimitOption_LIMIT_OPTION_WITH_TIES { // which is no plain count
		q.Limit = syntax.Node(syntax.Opaque, "", q.Limit)
	}
	if s.Larg != nil {
		q.Arms = []*syntax.Query{c.selectStmt(s.Larg), c.selectStmt(s.Rarg)}
		q.Matches = s.Op != ast.SetOperation_SETOP_UNION
		q.Distinct = q.Matches || !s.All
		return q
	}
	for _, row := range s.ValuesLists {
		q.Rows = append(q.Rows, c.exprs(row.GetList().GetItems()...))
	}
	q.DistinctOn = c.exprs(s.DistinctClause...)
	q.Distinct = len(s.DistinctClause) > len(q.DistinctOn)
	q.Items, q.From, q.Where = c.items(s.TargetList), c.fromList(s.FromClause), c.expr(s.WhereClause)
	q.GroupBy, q.Having = c.groupKeys(s.GroupClause), c.expr(s.HavingClause)
	return q
}

var nullsOrders = map[ast.SortByNulls]string{ast.SortByNulls_SORTBY_NULLS_FIRST: "FIRST", ast.SortByNulls_SORTBY_NULLS_LAST: "LAST"}

func (c *converter) sortKeys(nodes []*ast.Node) []syntax.SortKey {
	var keys []syntax.SortKey
	for _, n := range nodes {
		by := n.GetSortBy()
		keys = append(keys, syntax.SortKey{Expr: c.expr(by.Node), Descending: by.SortbyDir == ast.SortByDir_SORTBY_DESC, Nulls: nullsOrders[by.SortbyNulls]})
		if len(by.UseOp) > 0 { // within the operator, the key would no longer be taken for an output's name or position
			keys = append(keys, syntax.SortKey{Expr: operatorNode(by.UseOp, syntax.Node(syntax.Opaque, ""), syntax.Node(syntax.Opaque, ""))})
		}
	}
	return keys
}

func (c *converter) groupKeys(nodes []*ast.Node) []*syntax.Expr {
	var keys []*syntax.Expr
	for _, n := range nodes {
		row, set := n.GetRowExpr(), n.GetGroupingSet()
		switch {
		case row.GetRowFormat() == ast.CoercionForm_COERCE_IMPLICIT_CAST:
			keys = append(keys, syntax.Node(syntax.KeyList, "", c.groupKeys(row.Args)...))
		case set.GetKind() == ast.GroupingSetKind_GROUPING_SET_SETS:
			keys = append(keys, syntax.Node(syntax.GroupingSet, syntax.EachSet, c.groupKeys(set.Content)...))
		case set != nil:
			keys = append(keys, syntax.Node(syntax.GroupingSet, "", c.groupKeys(set.Content)...))
		default:
			keys = append(keys, c.expr(n))
		}
	}
	return keys
}

func (c *converter) with(w *ast.WithClause) syntax.With {
	with := syntax.With{Recursive: w.GetRecursive()}
	for _, n := range w.GetCtes() {
		cte := n.GetCommonTableExpr()
		search, cycle := cte.SearchClause, cte.CycleClause
		with.CTEs = append(with.CTEs, syntax.CTE{
			Name: cte.Ctename, Columns: names(cte.Aliascolnames), Query: c.subquery(cte.Ctequery),
			Compares: names(slices.Concat(search.GetSearchColList(), cycle.GetCycleColList())),
			Marks:    c.exprs(cycle.GetCycleMarkValue(), cycle.GetCycleMarkDefault()),
		})
	}
	return with
}

func names(nodes []*ast.Node) []string {
	var list []string
	for _, n := range nodes {
		list = append(list, n.GetString_().GetSval())
	}
	return list
}

func (c *converter) items(targets []*ast.Node) []syntax.Item {
	items := make([]syntax.Item, len(targets))
	for i, n := range targets {
		target := n.GetResTarget()
		items[i] = syntax.Item{Expr: c.expr(target.Val), Name: cmp.Or(target.Name, columnName(target.Val))}
	}
	return items
}

// columnName returns the name that Postgres gives an unnamed output, where that is plain.
func columnName(n *ast.Node) (name string) {
	switch v := n.Node.(type) {
	case *ast.Node_ColumnRef:
		_, name = splitName(v.ColumnRef.Fields)
	case *ast.Node_FuncCall:
		_, name = splitName(v.FuncCall.Funcname)
	case *ast.Node_TypeCast:
		if v.TypeCast.Arg.GetColumnRef() != nil {
			return columnName(v.TypeCast.Arg)
		}
	case *ast.Node_AConst, *ast.Node_BoolExpr:
		return "?column?"
	}
	return name
}

func (c *converter) fromList(nodes []*ast.Node) []*syntax.From {
	list := make([]*syntax.From, len(nodes))
	for i, n := range nodes {
		list[i] = c.from(n)
	}
	return list
}

func aliased(f *syntax.From, alias *ast.Alias) *syntax.From {
	f.Alias, f.Columns = alias.GetAliasname(), names(alias.GetColnames())
	return f
}

var joinKinds = map[ast.JoinType]syntax.JoinKind{
	ast.JoinType_JOIN_LEFT: syntax.LeftJoin, ast.JoinType_JOIN_RIGHT: syntax.RightJoin, ast.JoinType_JOIN_FULL: syntax.FullJoin,
}

func (c *converter) from(n *ast.Node) *syntax.From {
	switch v := n.Node.(type) {
	case *ast.Node_RangeVar:
		return c.table(v.RangeVar)
	case *ast.Node_RangeSubselect:
		return aliased(&syntax.From{Query: c.subquery(v.RangeSubselect.Subquery), Lateral: v.RangeSubselect.Lateral}, v.RangeSubselect.Alias)
	case *ast.Node_JoinExpr:
		j := v.JoinExpr
		return aliased(&syntax.From{Left: c.from(j.Larg), Right: c.from(j.Rarg), Join: joinKinds[j.Jointype],
			Natural: j.IsNatural, Using: names(j.UsingClause), UsingAlias: j.JoinUsingAlias.GetAliasname(), On: c.expr(j.Quals)}, j.Alias)
	case *ast.Node_RangeFunction:
		return c.tableFunction(v.RangeFunction)
	case *ast.Node_RangeTableFunc:
		return aliased(&syntax.From{Calls: c.parts(v.RangeTableFunc)}, v.RangeTableFunc.Alias)
	case *ast.Node_JsonTable:
		return aliased(&syntax.From{Calls: c.parts(v.JsonTable)}, v.JsonTable.Alias)
	case *ast.Node_RangeTableSample:
		return c.sample(v.RangeTableSample)
	}
	syntax.UnknownNode(n.Node)
	return nil
}

func (c *converter) tableFunction(v *ast.RangeFunction) *syntax.From {
	f := &syntax.From{}
	for _, call := range v.Functions {
		f.Calls = append(f.Calls, c.exprs(call.GetList().GetItems()...)...)
	}
	if first := f.Calls[0]; len(v.Functions) == 1 && !v.Ordinality && first.Kind == syntax.Call && first.Pos >= 0 {
		f.Inlinable = c.spanOfFunction(v, first.Pos)
	}
	for _, call := range f.Calls {
		if call.Name == "unnest" && call.Schema == "" && len(call.Args) > 1 { // this is syntax, which a pinned name would undo
			call.Pos = -1
		}
	}
	f.Calls = append(f.Calls, c.exprs(v.Coldeflist...)...)
	return aliased(f, v.Alias)
}

// spanOfFunction returns all of [LATERAL] [ROWS FROM (] call [)] [AS] [alias] [(columns)], given where the call starts.
func (c *converter) spanOfFunction(v *ast.RangeFunction, pos int) syntax.Span {
	t := c.text
	first := t.Index(pos)
	last := t.Closer(t.NameEnd(first) + 1)
	if v.IsRowsfrom {
		first, last = first-3, t.Closer(first-1)
	}
	if v.Lateral {
		first--
	}
	if t.Is(last+1, "as") {
		last++
	}
	if v.Alias != nil {
		last++
	}
	if len(v.Alias.GetColnames()) > 0 || len(v.Coldeflist) > 0 {
		last = t.Closer(last + 1)
	}
	return t.Range(first, last)
}

func (c *converter) table(v *ast.RangeVar) *syntax.From {
	t, ref := c.text, &syntax.TableRef{Schema: v.Schemaname, Name: v.Relname, Database: v.Catalogname}
	first := t.Index(int(v.Location))
	last := t.NameEnd(first)
	switch {
	case !v.Inh && t.At(first-1) == "(":
		first, last, ref.Prefix = first-2, last+1, "ONLY "
	case !v.Inh:
		first, ref.Prefix = first-1, "ONLY "
	case t.At(last+1) == "*":
		last++
	}
	ref.Span = t.Range(first, last)
	if t.Is(first-1, "table") {
		c.patches = append(c.patches, syntax.Patch{Span: t.Range(first-1, first-1), Text: "SELECT * FROM"})
	}
	return aliased(&syntax.From{Table: ref}, v.Alias)
}

func (c *converter) sample(v *ast.RangeTableSample) *syntax.From {
	f, t := c.from(v.Relation), c.text
	method := t.Index(int(v.Location))
	last := t.Closer(method + 1)
	if v.Repeatable != nil {
		last = t.Closer(last + 2)
	}
	constant := true
	for _, arg := range c.exprs(append(v.Args, v.Repeatable)...) {
		constant = constant && arg.Kind == syntax.Literal
	}
	if !constant || !t.Is(method, "system", "bernoulli") || len(v.Method) != 1 {
		syntax.Unsupported("This TABLESAMPLE", "Use SYSTEM or BERNOULLI with a plain number.")
	}
	f.Table.Sampled, f.Table.Hints = true, t.Range(method-1, last)
	return f
}
