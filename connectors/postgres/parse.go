package postgres

import (
	"errors"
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
	} else if err != nil || len(tree.Stmts) != 1 {
		return nil, syntax.Unreadable(text.SQL, 0, "it is not one statement")
	}
	c, statement := &converter{text: text}, &syntax.Statement{}
	switch n := tree.Stmts[0].Stmt.Node.(type) {
	case *ast.Node_SelectStmt:
		statement.Query = c.selectStmt(n.SelectStmt)
	case *ast.Node_InsertStmt:
		statement.Write = c.insert(n.InsertStmt)
	case *ast.Node_UpdateStmt:
		s := n.UpdateStmt
		w := c.write("update", s.WithClause, s.Relation, s.ReturningClause)
		w.From, w.Where = c.fromList(s.FromClause), c.expr(s.WhereClause)
		w.Columns, statement.Write = c.assignments(s.TargetList, w), w
	case *ast.Node_DeleteStmt:
		s := n.DeleteStmt
		statement.Write = c.write("delete", s.WithClause, s.Relation, s.ReturningClause)
		statement.Write.From, statement.Write.Where = c.fromList(s.UsingClause), c.expr(s.WhereClause)
	default:
		syntax.UnknownNode(n)
	}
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
	q := &syntax.Query{With: c.with(s.WithClause), OrderBy: c.exprs(s.SortClause...), Limit: c.expr(s.LimitCount)}
	if s.LimitOption == ast.LimitOption_LIMIT_OPTION_WITH_TIES {
		q.Limit = syntax.Node(syntax.Opaque, "", q.Limit)
	}
	if q.Rest = c.exprs(s.WindowClause...); s.LimitOffset != nil {
		q.Rest = append(q.Rest, c.expr(s.LimitOffset))
	}
	if s.Larg != nil {
		q.Arms = []*syntax.Query{c.selectStmt(s.Larg), c.selectStmt(s.Rarg)}
		q.Distinct = s.Op != ast.SetOperation_SETOP_UNION || !s.All
		return q
	}
	for _, row := range s.ValuesLists {
		q.Rows = append(q.Rows, c.exprs(row.GetList().GetItems()...))
	}
	distinctOn := c.exprs(s.DistinctClause...)
	q.Distinct, q.OrderBy = len(s.DistinctClause) > len(distinctOn), append(q.OrderBy, distinctOn...)
	q.Items, q.From = c.items(s.TargetList), c.fromList(s.FromClause)
	q.Where, q.GroupBy, q.Having = c.expr(s.WhereClause), c.exprs(s.GroupClause...), c.expr(s.HavingClause)
	for i, key := range q.GroupBy {
		if s.GroupClause[i].GetRowExpr() != nil { // GROUP BY (a, b) is GROUP BY a, b
			key.Name = syntax.GroupingSet
		}
	}
	return q
}

func (c *converter) with(w *ast.WithClause) syntax.With {
	with := syntax.With{Recursive: w.GetRecursive()}
	for _, n := range w.GetCtes() {
		cte := n.GetCommonTableExpr()
		q := c.subquery(cte.Ctequery)
		q.Rest = append(q.Rest, c.exprs(cte.CycleClause.GetCycleMarkValue(), cte.CycleClause.GetCycleMarkDefault())...)
		with.CTEs = append(with.CTEs, syntax.CTE{Name: cte.Ctename, Columns: names(cte.Aliascolnames),
			Query: q, Open: cte.SearchClause != nil || cte.CycleClause != nil})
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
		if items[i] = (syntax.Item{Expr: c.expr(target.Val), Name: target.Name}); target.Name == "" {
			items[i].Name = columnName(target.Val)
		}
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
			Natural: j.IsNatural, Using: names(j.UsingClause), On: c.expr(j.Quals)}, j.Alias)
	case *ast.Node_RangeFunction:
		f := &syntax.From{}
		for _, call := range v.RangeFunction.Functions {
			f.Calls = append(f.Calls, c.exprs(call.GetList().GetItems()...)...)
		}
		for _, call := range f.Calls {
			if call.Name == "unnest" && call.Schema == "" && len(call.Args) > 1 { // this is syntax, which a pinned name would undo
				call.Pos = -1
			}
		}
		f.Calls = append(f.Calls, c.exprs(v.RangeFunction.Coldeflist...)...)
		return aliased(f, v.RangeFunction.Alias)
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
	if ref.Span = t.Range(first, last); t.Is(first-1, "table") {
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

func (c *converter) write(verb string, with *ast.WithClause, target *ast.RangeVar, returning *ast.ReturningClause) *syntax.Write {
	if len(returning.GetOptions()) > 0 {
		syntax.Unsupported("RETURNING WITH", "Use the names old and new.")
	}
	return &syntax.Write{Verb: verb, With: c.with(with), Target: c.table(target), Returning: c.items(returning.GetExprs()),
		ConflictNames: []string{"excluded", "old", "new"}}
}

func (c *converter) insert(s *ast.InsertStmt) *syntax.Write {
	w := c.write("insert", s.WithClause, s.Relation, s.ReturningClause)
	if w.Columns = c.assignments(s.Cols, w); s.SelectStmt != nil {
		w.Rows = c.subquery(s.SelectStmt)
	}
	if conflict := s.OnConflictClause; conflict != nil {
		w.Upsert = c.assignments(conflict.TargetList, w)
		w.Values = append(w.Values, c.exprs(conflict.WhereClause, conflict.Infer.GetWhereClause())...)
		for _, n := range conflict.Infer.GetIndexElems() {
			if key := n.GetIndexElem(); key.Expr != nil {
				w.Values = append(w.Values, c.expr(key.Expr))
			} else {
				w.Values = append(w.Values, syntax.Node(syntax.ColumnOf, key.Name))
			}
		}
	}
	return w
}

// assignments returns the columns that are set, and adds their values to w.
func (c *converter) assignments(targets []*ast.Node, w *syntax.Write) []string {
	var columns []string
	for _, n := range targets {
		target := n.GetResTarget()
		columns = append(columns, target.Name)
		w.Values = append(w.Values, c.exprs(target.Indirection...)...)
		if multi := target.Val.GetMultiAssignRef(); multi == nil {
			w.Values = append(w.Values, c.exprs(target.Val)...)
		} else if multi.Colno == 1 { // the columns share one source
			w.Values = append(w.Values, c.expr(multi.Source))
		}
	}
	return columns
}
