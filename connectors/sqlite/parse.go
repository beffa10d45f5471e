package sqlite

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
)

// Dialect reads SQL with SQLite's grammar.
var Dialect = &guard.Dialect{Family: guard.SQLite, Parse: parse}

// converter turns the parser's tree into the guard's.
type converter struct {
	text    *guard.Text
	patches []guard.Patch
}

func spanOf(n ast.Node) guard.Span { return guard.Span{Start: n.Pos(), End: n.End()} }

func parse(text *guard.Text) (*guard.Statement, error) {
	tree, err := parser.ParseStatement(text.SQL)
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		problem := syntax.Message
		if strings.HasSuffix(problem, ": syntax error") {
			problem = "syntax error"
		}
		if syntax.Offset < 0 {
			syntax.Offset = len(text.SQL)
		}
		return nil, guard.SyntaxError(text.SQL, syntax.Offset, problem)
	} else if err != nil {
		return nil, guard.SyntaxError(text.SQL, 0, "it is not one statement")
	}
	c, statement := &converter{text: text}, &guard.Statement{}
	switch s := tree.(type) {
	case *ast.SelectStmt:
		statement.Query = c.selectStmt(s)
	case *ast.InsertStmt:
		statement.Write = c.insert(s)
	case *ast.UpdateStmt:
		w := c.write("update", s.With, s.Table, s.Alias, s.IndexedBy, s.OrConflict, s.Returning)
		w.From, w.Where = c.fromList(s.From), c.expr(s.Where)
		w.Columns, statement.Write = c.assignments(s.Set, w), w
	case *ast.DeleteStmt:
		statement.Write = c.write("delete", s.With, s.Table, s.Alias, s.IndexedBy, ast.ConflictAbort, s.Returning)
		statement.Write.Where = c.expr(s.Where)
	default:
		guard.UnknownNode(s)
	}
	statement.Patches = c.patches
	return statement, nil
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

func (c *converter) with(w *ast.With) (with guard.With) {
	for i := 0; w != nil && i < len(w.CTEs); i++ {
		cte := w.CTEs[i]
		with.CTEs = append(with.CTEs, guard.CTE{Name: cte.Name.Name, Columns: names(cte.Columns), Query: c.selectStmt(cte.Select)})
	}
	return with
}

func (c *converter) selectStmt(s *ast.SelectStmt) *guard.Query {
	q := c.core(s.Cores[0])
	if len(s.Cores) > 1 {
		q = &guard.Query{Arms: []*guard.Query{q}}
		for i, core := range s.Cores[1:] {
			q.Arms, q.Distinct = append(q.Arms, c.core(core)), q.Distinct || !s.Ops[i].All
		}
		// The last SELECT holds the ORDER BY and LIMIT of the whole, which may name the outputs of any.
		last := q.Arms[len(q.Arms)-1]
		q.OrderBy, q.Limit, last.OrderBy, last.Limit = last.OrderBy, last.Limit, nil, nil
	}
	q.With = c.with(s.With)
	return q
}

func (c *converter) core(core ast.SelectCore) *guard.Query {
	q := &guard.Query{}
	switch s := core.(type) {
	case *ast.ValuesClause:
		for _, row := range s.Rows {
			q.Rows = append(q.Rows, c.exprs(row...))
		}
	case *ast.SelectQuery:
		q.Items, q.Distinct, q.From = c.items(s.Columns), s.Distinct == ast.DistinctDistinct, c.fromList(s.From)
		q.Where, q.GroupBy, q.Having, q.OrderBy = c.expr(s.Where), c.exprs(s.GroupBy...), c.expr(s.Having), c.ordering(s.OrderBy)
		for _, window := range s.Windows {
			q.Rest = append(q.Rest, c.window(window)...)
		}
		if s.Limit != nil {
			q.Limit, q.Rest = c.expr(s.Limit.Count), append(q.Rest, c.exprs(s.Limit.Offset)...)
		}
	default:
		guard.UnknownNode(s)
	}
	return q
}

func (c *converter) items(columns []*ast.ResultColumn) []guard.Item {
	items := make([]guard.Item, len(columns))
	for i, column := range columns {
		e := c.expr(column.Expr)
		switch items[i].Expr = e; {
		case column.Alias != nil:
			items[i].Name = column.Alias.Name
		case e.Kind == guard.ColumnOf:
			items[i].Name = e.Name
		default:
			items[i].Name = c.text.Slice(spanOf(column))
		}
	}
	return items
}

// fromList builds one tree, since SQLite joins from left to right whether or not there is a comma.
func (c *converter) fromList(refs []*ast.TableRef) []*guard.From {
	if len(refs) == 0 {
		return nil
	}
	tree := c.from(refs[0])
	if refs[0].On != nil || refs[0].Using != nil {
		guard.Abort(guard.SyntaxError(c.text.SQL, refs[0].Pos(), "ON and USING need a JOIN before them"))
	}
	for _, ref := range refs[1:] {
		tree = &guard.From{Left: tree, Right: c.from(ref), Natural: ref.Join.Type&ast.JoinNatural != 0, Using: names(ref.Using), On: c.expr(ref.On)}
		switch ref.Join.Type & (ast.JoinLeft | ast.JoinRight) {
		case ast.JoinLeft:
			tree.Join = guard.LeftJoin
		case ast.JoinRight:
			tree.Join = guard.RightJoin
		case ast.JoinLeft | ast.JoinRight:
			tree.Join = guard.FullJoin
		}
	}
	return []*guard.From{tree}
}

func (c *converter) from(ref *ast.TableRef) *guard.From {
	var f *guard.From
	switch {
	case ref.Select != nil:
		f = &guard.From{Query: c.selectStmt(ref.Select)}
	case ref.Name == nil:
		f = c.fromList(ref.List)[0]
	default:
		f = c.tableOrFunction(ref.Name, ref.HasArgs, ref.Args)
		if f.Table != nil && !ref.HasArgs {
			f.Table.Hints = c.hints(f.Table, ref.Alias, ref.IndexedBy)
		}
	}
	if ref.Alias != nil {
		f.Alias = ref.Alias.Name
	}
	return f
}

// hints returns the span of INDEXED BY or NOT INDEXED, or the empty one where that would stand.
func (c *converter) hints(ref *guard.TableRef, alias, index *ast.Ident) guard.Span {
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
	return guard.Span{Start: end, End: end}
}

var tableFunctions = guard.Set("json_each json_tree jsonb_each jsonb_tree generate_series")

func (c *converter) tableOrFunction(n *ast.QualifiedName, called bool, args []ast.Expr) *guard.From {
	if lower := strings.ToLower(n.Name.Name); called && n.Schema == nil && tableFunctions[lower] {
		return &guard.From{Calls: []*guard.Expr{guard.Node(guard.Opaque, lower, c.exprs(args...)...)}}
	}
	f := &guard.From{Table: &guard.TableRef{Schema: name(n.Schema), Name: n.Name.Name, Span: spanOf(n)}}
	if called { // a search of a virtual table
		f.Calls = []*guard.Expr{guard.Node(guard.Opaque, "", c.exprs(args...)...)}
	}
	return f
}

func (c *converter) write(verb string, with *ast.With, table *ast.QualifiedName, alias, index *ast.Ident, conflict ast.ConflictAction, returning []*ast.ResultColumn) *guard.Write {
	if conflict == ast.ConflictReplace {
		guard.RefuseReplace()
	}
	w := &guard.Write{Verb: verb, With: c.with(with), Target: c.tableOrFunction(table, false, nil), Returning: c.items(returning), ConflictNames: []string{"excluded"}}
	w.Target.Alias = name(alias)
	if c.hints(w.Target.Table, alias, index); alias != nil { // RETURNING knows the table by its own name
		w.ConflictNames = append(w.ConflictNames, table.Name.Name)
	}
	if conflict == ast.ConflictDefault {
		w.AfterVerb = c.text.Tokens[c.text.Find(0, verb)].End
	}
	return w
}

func (c *converter) insert(s *ast.InsertStmt) *guard.Write {
	if s.Replace {
		guard.RefuseReplace()
	}
	w := c.write("insert", s.With, s.Table, s.Alias, nil, s.OrConflict, s.Returning)
	if w.Columns = names(s.Columns); s.Select != nil {
		w.Rows = c.selectStmt(s.Select)
	}
	for _, upsert := range s.Upserts {
		w.Upsert = append(w.Upsert, c.assignments(upsert.Set, w)...)
		w.Values = append(append(w.Values, c.ordering(upsert.Target)...), c.exprs(upsert.TargetWhere, upsert.Where)...)
	}
	return w
}

// assignments returns the columns that are set, and adds their values to w.
func (c *converter) assignments(pairs []*ast.SetPair, w *guard.Write) (columns []string) {
	for _, pair := range pairs {
		columns, w.Values = append(columns, names(pair.Columns)...), append(w.Values, c.expr(pair.Value))
	}
	return columns
}
