package sqlite

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// converter turns the parser's tree into the guard's.
type converter struct {
	text    *syntax.Text
	patches []syntax.Patch
}

func spanOf(n ast.Node) syntax.Span { return syntax.Span{Start: n.Pos(), End: n.End()} }

func parse(text *syntax.Text) (*syntax.Statement, error) {
	tree, err := parser.ParseStatement(text.SQL)
	if err != nil {
		return nil, syntaxError(text.SQL, err)
	}
	c, statement := &converter{text: text}, &syntax.Statement{}
	switch s := tree.(type) {
	case *ast.SelectStmt:
		statement.Query = c.selectStmt(s)
	case *ast.InsertStmt:
		statement.Write = c.insert(s)
	case *ast.UpdateStmt:
		statement.Write = c.update(s)
	case *ast.DeleteStmt:
		statement.Write = c.delete(s)
	default:
		syntax.UnknownNode(s)
	}
	knownFields.Check(tree)
	statement.Patches = c.patches
	return statement, nil
}

func syntaxError(sql string, err error) error {
	fault, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return syntax.Unreadable(sql, 0, "it is not one statement")
	}
	problem, offset := fault.Message, fault.Offset
	if strings.HasSuffix(problem, ": syntax error") {
		problem = "syntax error"
	}
	if offset < 0 {
		offset = len(sql)
	}
	return syntax.Unreadable(sql, offset, problem)
}

func name(ident *ast.Ident) string {
	if ident == nil {
		return ""
	}
	return ident.Name
}

func names(idents []*ast.Ident) []string {
	var list []string
	for _, ident := range idents {
		list = append(list, ident.Name)
	}
	return list
}

func (c *converter) with(w *ast.With) (with syntax.With) {
	for i := 0; w != nil && i < len(w.CTEs); i++ {
		cte := w.CTEs[i]
		with.CTEs = append(with.CTEs, syntax.CTE{Name: cte.Name.Name, Columns: names(cte.Columns), Query: c.selectStmt(cte.Select)})
	}
	return with
}

func (c *converter) selectStmt(s *ast.SelectStmt) *syntax.Query {
	q := c.core(s.Cores[0])
	if len(s.Cores) > 1 {
		q = &syntax.Query{Arms: []*syntax.Query{q}}
		for i, core := range s.Cores[1:] {
			q.Arms, q.Distinct = append(q.Arms, c.core(core)), q.Distinct || !s.Ops[i].All
			q.Matches = q.Matches || s.Ops[i].Op != "UNION"
		}
		// The last SELECT holds the ORDER BY and LIMIT of the whole, which may name the outputs of any.
		last := q.Arms[len(q.Arms)-1]
		q.OrderBy, q.Limit, q.Offset = last.OrderBy, last.Limit, last.Offset
		last.OrderBy, last.Limit, last.Offset = nil, nil, nil
	}
	q.With = c.with(s.With)
	return q
}

func (c *converter) core(core ast.SelectCore) *syntax.Query {
	q := &syntax.Query{}
	switch s := core.(type) {
	case *ast.ValuesClause:
		for _, row := range s.Rows {
			q.Rows = append(q.Rows, c.exprs(row...))
		}
	case *ast.SelectQuery:
		q.Items, q.Distinct, q.From = c.items(s.Columns), s.Distinct == ast.DistinctDistinct, c.fromList(s.From)
		q.Where, q.GroupBy, q.Having, q.OrderBy = c.expr(s.Where), c.exprs(s.GroupBy...), c.expr(s.Having), c.sortKeys(s.OrderBy)
		for _, window := range s.Windows {
			q.Windows = append(q.Windows, c.window(window))
		}
		if s.Limit != nil {
			q.Limit, q.Offset = c.expr(s.Limit.Count), c.expr(s.Limit.Offset)
		}
	default:
		syntax.UnknownNode(s)
	}
	return q
}

func (c *converter) items(columns []*ast.ResultColumn) []syntax.Item {
	items := make([]syntax.Item, len(columns))
	for i, column := range columns {
		e := c.expr(column.Expr)
		items[i].Expr = e
		switch {
		case column.Alias != nil:
			items[i].Name = column.Alias.Name
		case e.Kind == syntax.ColumnOf:
			items[i].Name = e.Name
		default:
			items[i].Name, items[i].NamedByText = c.text.Slice(spanOf(column)), true
		}
	}
	return items
}

// fromList builds one tree, since SQLite joins from left to right whether or not there is a comma.
func (c *converter) fromList(refs []*ast.TableRef) []*syntax.From {
	if len(refs) == 0 {
		return nil
	}
	tree := c.from(refs[0])
	if refs[0].On != nil || refs[0].Using != nil {
		syntax.Abort(syntax.Unreadable(c.text.SQL, refs[0].Pos(), "ON and USING need a JOIN before them"))
	}
	for _, ref := range refs[1:] {
		tree = &syntax.From{Left: tree, Right: c.later(ref), Natural: ref.Join.Type&ast.JoinNatural != 0, Using: names(ref.Using), On: c.expr(ref.On)}
		switch ref.Join.Type & (ast.JoinLeft | ast.JoinRight) {
		case ast.JoinLeft:
			tree.Join = syntax.LeftJoin
		case ast.JoinRight:
			tree.Join = syntax.RightJoin
		case ast.JoinLeft | ast.JoinRight:
			tree.Join = syntax.FullJoin
		}
	}
	return []*syntax.From{tree}
}

// later converts an entry that is not the first. SQLite drops an alias that stands within brackets around such a one.
func (c *converter) later(ref *ast.TableRef) *syntax.From {
	f := c.from(ref)
	if len(ref.List) != 1 || ref.Alias != nil {
		return f
	}
	if f.Alias != "" {
		syntax.Unsupported("An alias within brackets around one table", "Write it after them.")
	}
	if f.Table != nil && f.Calls == nil { // nor would it keep the alias of a subquery that takes the table's place
		c.patches = append(c.patches, c.text.WithoutBrackets(f.Table)...)
	}
	return f
}

func (c *converter) from(ref *ast.TableRef) *syntax.From {
	var f *syntax.From
	switch {
	case ref.Select != nil:
		f = &syntax.From{Query: c.selectStmt(ref.Select)}
	case ref.Name == nil:
		f = c.fromList(ref.List)[0]
	default:
		f = c.tableOrFunction(ref.Name, ref.HasArgs, ref.Args)
		if f.Table != nil && !ref.HasArgs {
			f.Table.Hints = c.hints(f.Table, ref.Alias, ref.IndexedBy)
		}
	}
	if ref.Alias == nil {
		return f
	}
	f.Alias = ref.Alias.Name
	if f.Alias == "" { // which would pass for none
		syntax.Unsupported("An empty alias", "Choose another.")
	}
	return f
}

// hints returns the span of INDEXED BY or NOT INDEXED, or the empty one where that would stand.
func (c *converter) hints(ref *syntax.TableRef, alias, index *ast.Ident) syntax.Span {
	end := ref.Span.End
	if alias != nil {
		end = alias.End()
	}
	next := c.text.Index(end)
	if index != nil {
		ref.Indexes = []string{index.Name}
		return c.text.Range(next, next+2)
	} else if c.text.Is(next, "not") && c.text.Is(next+1, "indexed") {
		return c.text.Range(next, next+1)
	}
	return syntax.Span{Start: end, End: end}
}

var (
	jsonColumns    = strings.Fields("key value type atom id parent fullkey path json root")
	tableFunctions = map[string][]string{
		"json_each": jsonColumns, "json_tree": jsonColumns, "jsonb_each": jsonColumns, "jsonb_tree": jsonColumns,
		"generate_series": {"value", "start", "stop", "step"},
	}
)

func (c *converter) tableOrFunction(n *ast.QualifiedName, called bool, args []ast.Expr) *syntax.From {
	if lower := strings.ToLower(n.Name.Name); called && n.Schema == nil && tableFunctions[lower] != nil {
		return &syntax.From{Calls: []*syntax.Expr{syntax.Node(syntax.Opaque, lower, c.exprs(args...)...)}, Gives: tableFunctions[lower]}
	}
	f := &syntax.From{Table: &syntax.TableRef{Schema: name(n.Schema), Name: n.Name.Name, Span: spanOf(n)}}
	if called { // a search of a virtual table
		f.Calls = []*syntax.Expr{syntax.Node(syntax.Opaque, "", c.exprs(args...)...)}
	}
	return f
}
