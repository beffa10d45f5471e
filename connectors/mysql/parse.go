package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

var parsers = sync.Pool{New: func() any { return parser.New() }}

// converter turns the parser's tree into the guard's.
type converter struct {
	text      *syntax.Text
	patches   []syntax.Patch
	respelled map[string]string
}

func parse(text *syntax.Text) (*syntax.Statement, error) {
	p := parsers.Get().(*parser.Parser)
	defer parsers.Put(p)
	trees, _, err := p.ParseSQL(text.SQL)
	c, statement := &converter{text: text}, &syntax.Statement{}
	if err != nil {
		var sql string
		if sql, c.respelled = respell(text); sql != text.SQL {
			trees, _, err = p.ParseSQL(sql)
		}
	}
	if err != nil || len(trees) != 1 {
		return nil, syntaxError(text.SQL, err)
	}
	switch s := trees[0].(type) {
	case *ast.InsertStmt:
		statement.Write = c.insert(s)
	case *ast.UpdateStmt:
		w := c.write("update", "update", s.With, s.TableRefs, s.Where, s.Order, s.Limit)
		w.Columns, statement.Write = c.assignments(s.List, w), w
	case *ast.DeleteStmt:
		// DELETE t FROM t and DELETE FROM t USING t can mean only the one table that follows.
		before := "from"
		if s.IsMultiTable && !s.BeforeFrom {
			before = "using"
		}
		statement.Write = c.write("delete", before, s.With, s.TableRefs, s.Where, s.Order, s.Limit)
	default:
		statement.Query = c.query(s)
	}
	statement.Patches = c.patches
	return statement, nil
}

var nearText = regexp.MustCompile(`(?s)near "(.*)"(?:.*\(total length (\d+)\))?`)

// syntaxError finds the place from the rest of the text, which the parser quotes.
func syntaxError(sql string, err error) error {
	if err == nil {
		return syntax.Unreadable(sql, 0, "it is not one statement")
	}
	near := nearText.FindStringSubmatch(err.Error())
	if near == nil {
		_, problem, _ := strings.Cut(err.Error(), "]")
		return syntax.Unreadable(sql, 0, problem)
	}
	rest := len(near[1])
	if near[2] != "" {
		rest, _ = strconv.Atoi(near[2])
	}
	return syntax.Unreadable(sql, len(sql)-rest, "syntax error")
}

func (c *converter) names(list []ast.CIStr) []string {
	var converted []string
	for _, name := range list {
		converted = append(converted, c.spelled(name))
	}
	return converted
}

func (c *converter) with(w *ast.WithClause) (with syntax.With) {
	if w == nil {
		return with
	}
	for _, cte := range w.CTEs {
		with.CTEs = append(with.CTEs, syntax.CTE{Name: c.spelled(cte.Name), Columns: c.names(cte.ColNameList), Query: c.query(cte.Query.Query)})
	}
	with.Recursive = w.IsRecursive
	return with
}

func (c *converter) query(n ast.Node) *syntax.Query {
	switch s := n.(type) {
	case *ast.SelectStmt:
		return c.selectStmt(s)
	case *ast.SubqueryExpr:
		return c.query(s.Query)
	case *ast.SetOprStmt:
		return c.finish(&syntax.Query{Arms: []*syntax.Query{c.query(s.SelectList)}}, s.With, s.OrderBy, s.Limit)
	case *ast.SetOprSelectList:
		q := &syntax.Query{}
		for _, arm := range s.Selects {
			var op *ast.SetOprType
			if one, ok := arm.(*ast.SelectStmt); ok {
				op = one.AfterSetOperator
			} else if list, ok := arm.(*ast.SetOprSelectList); ok {
				op = list.AfterSetOperator
			}
			q.Arms, q.Distinct = append(q.Arms, c.query(arm)), q.Distinct || len(q.Arms) > 0 && (op == nil || *op != ast.UnionAll)
		}
		return c.finish(q, s.With, s.OrderBy, s.Limit)
	}
	syntax.UnknownNode(n)
	return nil
}

func (c *converter) finish(q *syntax.Query, with *ast.WithClause, order *ast.OrderByClause, limit *ast.Limit) *syntax.Query {
	if q.With, q.OrderBy = c.with(with), c.ordering(order); limit != nil {
		q.Limit, q.Rest = c.expr(limit.Count), append(q.Rest, c.exprs(limit.Offset)...)
	}
	return q
}

func (c *converter) selectStmt(s *ast.SelectStmt) *syntax.Query {
	if s.SelectIntoOpt != nil {
		syntax.RefuseInto()
	}
	if s.LockInfo != nil && s.LockInfo.LockType != ast.SelectLockNone {
		syntax.RefuseLocks()
	}
	q := &syntax.Query{Distinct: s.Distinct, Where: c.expr(s.Where)}
	switch s.Kind {
	case ast.SelectStmtKindValues:
		for _, row := range s.Lists {
			q.Rows = append(q.Rows, c.exprs(row.Values...))
		}
	case ast.SelectStmtKindTable:
		q = syntax.SelectAll(c.shorthand(s.From.TableRefs))
	default:
		if q.Items = c.items(s.Fields.Fields); s.From != nil {
			q.From = []*syntax.From{c.from(s.From.TableRefs)}
		}
	}
	if s.GroupBy != nil {
		q.GroupBy = c.keys(s.GroupBy.Items)
	}
	if s.Having != nil {
		q.Having = c.expr(s.Having.Expr)
	}
	for i := range s.WindowSpecs {
		q.Rest = append(q.Rest, c.window(&s.WindowSpecs[i])...)
	}
	return c.finish(q, s.With, s.OrderBy, s.Limit)
}

var itemEnders = strings.Fields(", from where group having order limit union except intersect window on")

func (c *converter) items(fields []*ast.SelectField) []syntax.Item {
	items := make([]syntax.Item, len(fields))
	for i, field := range fields {
		if star := field.WildCard; star != nil {
			items[i].Expr = &syntax.Expr{Kind: syntax.Star, Schema: c.spelled(star.Schema), Table: c.spelled(star.Table), Pos: field.Offset}
			continue
		}
		e := c.expr(field.Expr)
		switch items[i].Expr = e; {
		case c.spelled(field.AsName) != "":
			items[i].Name = c.spelled(field.AsName)
		case e.Kind == syntax.ColumnOf, e.Kind == syntax.Literal && e.Class == syntax.Untyped:
			items[i].Name = e.Name
		default:
			first := c.text.Index(field.Offset)
			items[i].Name = c.text.Slice(c.text.Range(first, max(c.text.Find(first, itemEnders...)-1, first)))
		}
	}
	return items
}

var joinKinds = map[ast.JoinType]syntax.JoinKind{ast.LeftJoin: syntax.LeftJoin, ast.RightJoin: syntax.RightJoin}

func (c *converter) from(n ast.ResultSetNode) *syntax.From {
	switch v := n.(type) {
	case *ast.Join:
		if v.Right == nil {
			return c.from(v.Left)
		}
		f := &syntax.From{Left: c.from(v.Left), Right: c.from(v.Right), Join: joinKinds[v.Tp], Natural: v.NaturalJoin}
		for _, column := range v.Using {
			f.Using = append(f.Using, c.spelled(column.Name))
		}
		if v.On != nil {
			f.On = c.expr(v.On.Expr)
		}
		return f
	case *ast.TableSource:
		f := &syntax.From{Alias: c.spelled(v.AsName), Columns: c.names(v.ColumnNames), Lateral: v.Lateral}
		switch source := v.Source.(type) {
		case *ast.TableName:
			f.Table = c.table(source, c.text.Index(source.OriginTextPosition()), f.Alias != "")
		case *ast.JSONTableExpr:
			f.Calls = append(c.exprs(source.Doc, source.Path), c.jsonColumns(source.Columns)...)
		default:
			f.Query = c.query(source)
		}
		return f
	}
	syntax.UnknownNode(n)
	return nil
}

// table describes the name at a token. The parser gives only some positions, so each is checked against the text.
func (c *converter) table(v *ast.TableName, first int, aliased bool) *syntax.TableRef {
	t := c.text
	last := t.NameEnd(first)
	if t.Name(last) != c.spelled(v.Name) || t.Name(first) != c.spelled(v.Schema) && (first != last || c.spelled(v.Schema) != "") || v.TableSample != nil || v.AsOf != nil {
		syntax.Unsupported("This way of naming a table", "Write its name plainly.")
	}
	ref := &syntax.TableRef{Schema: c.spelled(v.Schema), Name: c.spelled(v.Name)}
	if t.Is(last+1, "partition") && t.At(last+2) == "(" {
		ref.Suffix = " " + t.Slice(t.Range(last+1, t.Closer(last+2)))
		last = t.Closer(last + 2)
	}
	if ref.Span = t.Range(first, last); t.Is(last+1, "as") {
		last += 2
	} else if aliased {
		last++
	}
	ref.Hints = syntax.Span{Start: t.Range(last, last).End, End: t.Range(last, last).End}
	for _, hint := range v.IndexHints {
		last = t.Closer(t.Find(last+1, "("))
		ref.Hints.End, ref.Indexes = t.Range(last, last).End, append(ref.Indexes, c.names(hint.IndexNames)...)
		ref.ForcesIndex = ref.ForcesIndex || hint.HintType != ast.HintIgnore && hint.HintScope == ast.HintForScan
	}
	return ref
}

// onlyTable returns the single table of a clause, and its alias.
func onlyTable(n ast.ResultSetNode) (*ast.TableName, string) {
	switch v := n.(type) {
	case *ast.Join:
		if v.Right == nil {
			return onlyTable(v.Left)
		}
	case *ast.TableSource:
		if name, ok := v.Source.(*ast.TableName); ok {
			return name, v.AsName.O
		}
	}
	refuseManyTables()
	return nil, ""
}

func refuseManyTables() {
	syntax.Unsupported("A write that joins tables", "Name one table, and put the others in subqueries.")
}

// shorthand converts TABLE t, taking the first such text that is not yet accounted for.
func (c *converter) shorthand(n ast.ResultSetNode) *syntax.From {
	name, _ := onlyTable(n)
	t := c.text
	for i, token := range t.Tokens {
		if t.Is(i, "table") && t.Name(t.NameEnd(i+1)) == c.spelled(name.Name) && !slices.ContainsFunc(c.patches, func(p syntax.Patch) bool { return p.Span == token.Span }) {
			c.patches = append(c.patches, syntax.Patch{Span: token.Span, Text: "SELECT * FROM"})
			return &syntax.From{Table: c.table(name, i+1, false)}
		}
	}
	syntax.UnknownNode(n)
	return nil
}

// write converts what all writes share. The target is the first table after the keyword before.
func (c *converter) write(verb, before string, with *ast.WithClause, target *ast.TableRefsClause, where ast.ExprNode, order *ast.OrderByClause, limit *ast.Limit) *syntax.Write {
	name, alias := onlyTable(target.TableRefs)
	first := c.text.Find(0, before) + 1
	for c.text.Is(first, "low_priority", "high_priority", "ignore", "into") {
		first++
	}
	rest := c.finish(&syntax.Query{}, with, order, limit)
	return &syntax.Write{Verb: verb, With: rest.With, Target: &syntax.From{Table: c.table(name, first, alias != ""), Alias: alias},
		Where: c.expr(where), Values: rest.OrderBy}
}

func (c *converter) insert(s *ast.InsertStmt) *syntax.Write {
	if s.IsReplace {
		syntax.RefuseReplace()
	}
	w := c.write("insert", "insert", nil, s.Table, nil, nil, nil)
	for _, column := range s.Columns {
		w.Columns = append(w.Columns, c.spelled(column.Name))
	}
	if s.Select != nil {
		w.Rows = c.query(s.Select)
	} else if len(s.Lists[0]) > 0 {
		w.Rows = &syntax.Query{}
		for _, row := range s.Lists {
			w.Rows.Rows = append(w.Rows.Rows, c.exprs(row...))
		}
	}
	if s.RowAlias != nil {
		w.ConflictNames = []string{s.RowAlias.O}
		for _, alias := range s.ColumnAliases {
			w.ConflictColumns = append(w.ConflictColumns, c.spelled(*alias))
		}
	}
	w.Upsert = c.assignments(s.OnDuplicate, w)
	return w
}

// assignments returns the columns that are set, and adds their values to w.
func (c *converter) assignments(list []*ast.Assignment, w *syntax.Write) (columns []string) {
	for _, assignment := range list {
		columns, w.Values = append(columns, c.spelled(assignment.Column.Name)), append(w.Values, c.expr(assignment.Expr))
	}
	return columns
}
