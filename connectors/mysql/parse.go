package mysql

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

var parsers = sync.Pool{New: func() any { return parser.New() }}

// converter turns the parser's tree into the guard's.
type converter struct {
	text      *syntax.Text
	patches   []syntax.Patch
	respelled respelling
	mariaDB   bool
}

func parseMySQL(text *syntax.Text) (*syntax.Statement, error) {
	return (&converter{text: text}).parse()
}

func parseMariaDB(text *syntax.Text) (*syntax.Statement, error) {
	return (&converter{text: text, mariaDB: true}).parse()
}

func (c *converter) parse() (*syntax.Statement, error) {
	text := c.text
	if slices.ContainsFunc(text.Tokens, func(t syntax.Token) bool { return t.Kind == syntax.NumberToken && isTooLong(text.Slice(t.Span)) }) {
		return nil, syntax.Refusal("A number has more digits than this database's DECIMAL holds. Round it to 65 digits, or give it an exponent.")
	}
	checkQualifiers(text)
	p := parsers.Get().(*parser.Parser)
	defer parsers.Put(p)
	statement := &syntax.Statement{}
	parsed := text
	trees, _, err := p.ParseSQL(forParser(parsed))
	if err != nil {
		parsed, c.respelled = respell(text)
		if parsed.SQL != text.SQL {
			trees, _, err = p.ParseSQL(forParser(parsed))
		}
	}
	if err != nil || len(trees) != 1 {
		return nil, syntaxError(text.SQL, err)
	}
	switch s := trees[0].(type) {
	case *ast.InsertStmt:
		statement.Write = c.insert(s)
	case *ast.UpdateStmt:
		statement.Write = c.update(s)
	case *ast.DeleteStmt:
		statement.Write = c.delete(s)
	default:
		statement.Query = c.query(s)
	}
	knownFields.Check(trees[0])
	checkWhole(parsed, trees[0])
	statement.Patches = c.patches
	return statement, nil
}

// isTooLong reports whether the parser would panic on a number. It has nine words of nine digits for the two sides of the point.
func isTooLong(number string) bool {
	whole, fraction, _ := strings.Cut(number, ".")
	words := (len(whole)+8)/9 + (len(fraction)+8)/9
	return words > 9 && !strings.ContainsAny(number, "eExXbB")
}

var nearText = lazy.Regexp(`(?s)near "(.*)"(?:.*\(total length (\d+)\))?`)

// syntaxError finds the place from the rest of the text, which the parser quotes.
func syntaxError(sql string, err error) error {
	if err == nil {
		return syntax.Unreadable(sql, 0, "it is not one statement")
	}
	near := nearText().FindStringSubmatch(err.Error())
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
		// The parser gives a query in brackets its WITH clause twice.
		if inner, ok := s.Selects[0].(*ast.SelectStmt); ok && inner.With == s.With {
			s.With = nil
		}
		q := &syntax.Query{}
		for i, arm := range s.Selects {
			q.Arms = append(q.Arms, c.query(arm))
			q.Distinct = q.Distinct || (i > 0 && !followsOneOf(arm, ast.UnionAll))
			q.Matches = q.Matches || (i > 0 && !followsOneOf(arm, ast.UnionAll, ast.Union))
		}
		return c.finish(q, s.With, s.OrderBy, s.Limit)
	}
	syntax.UnknownNode(n)
	return nil
}

func (c *converter) finish(q *syntax.Query, with *ast.WithClause, order *ast.OrderByClause, limit *ast.Limit) *syntax.Query {
	q.With = c.with(with)
	if order != nil {
		for _, item := range order.Items {
			q.OrderBy = append(q.OrderBy, syntax.SortKey{Expr: c.expr(item.Expr), Descending: item.Desc})
		}
	}
	if limit != nil {
		q.Limit, q.Offset = c.expr(limit.Count), c.expr(limit.Offset)
	}
	// What the parser was not shown may hold a count of rows.
	if c.respelled.clauses && q.Limit != nil && c.text.Mentions("fetch") {
		q.Limit = syntax.Node(syntax.Opaque, "", q.Limit)
	}
	return q
}

// followsOneOf reports whether an arm follows one of these set operators.
func followsOneOf(arm ast.Node, operators ...ast.SetOprType) bool {
	var op *ast.SetOprType
	switch v := arm.(type) {
	case *ast.SelectStmt:
		op = v.AfterSetOperator
	case *ast.SetOprSelectList:
		op = v.AfterSetOperator
	}
	return op != nil && slices.Contains(operators, *op)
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
		q.Items = c.items(s.Fields.Fields)
		if s.From != nil {
			q.From = []*syntax.From{c.from(s.From.TableRefs)}
		}
	}
	if s.GroupBy != nil {
		q.GroupBy, q.Rollup = c.keys(s.GroupBy.Items), s.GroupBy.Rollup
	}
	if s.Having != nil {
		q.Having = c.expr(s.Having.Expr)
	}
	for i := range s.WindowSpecs {
		q.Windows = append(q.Windows, c.window(&s.WindowSpecs[i]))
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
		items[i].Expr = e
		switch {
		case c.spelled(field.AsName) != "":
			items[i].Name = outputName(c.spelled(field.AsName))
		case e.Kind == syntax.ColumnOf:
			items[i].Name = e.Name
		case e.Kind == syntax.Literal && e.Class == syntax.Untyped:
			items[i].Name = outputName(e.Name)
		default:
			first := c.text.Index(field.Offset)
			items[i].Name = c.text.Slice(c.text.Range(first, max(c.text.Find(first, itemEnders...)-1, first)))
			items[i].NamedByText = true
		}
	}
	return items
}

// outputName returns the name that the servers make of an alias or a string: they drop the spaces and controls that start it.
func outputName(written string) string {
	return strings.TrimLeftFunc(written, func(r rune) bool { return r <= ' ' || r == '\x7f' })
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
			c.patches = append(c.patches, c.text.WithoutBrackets(f.Table)...) // a subquery that takes its place may not stand alone in them
		case *ast.JSONTableExpr:
			f.Calls = append(c.exprs(source.Doc, source.Path), c.jsonColumns(source.Columns)...)
			f.Gives = c.jsonColumnNames(source.Columns)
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
	ref := &syntax.TableRef{Schema: c.spelled(v.Schema), Name: c.spelled(v.Name)}
	writtenSchema := ""
	if first != last {
		writtenSchema = t.Name(first)
	}
	if t.Name(last) != ref.Name || writtenSchema != ref.Schema {
		syntax.Unsupported("This way of naming a table", "Write its name plainly.")
	}
	if t.Is(last+1, "partition") && t.At(last+2) == "(" {
		ref.Suffix = " " + t.Slice(t.Range(last+1, t.Closer(last+2)))
		last = t.Closer(last + 2)
	}
	ref.Span = t.Range(first, last)
	if t.Is(last+1, "as") {
		last += 2
	} else if aliased {
		last++
	}
	ref.Hints = syntax.Span{Start: t.Range(last, last).End, End: t.Range(last, last).End}
	for _, hint := range v.IndexHints {
		last = t.Closer(t.Find(last+1, "("))
		ref.Hints.End, ref.Indexes = t.Range(last, last).End, append(ref.Indexes, c.names(hint.IndexNames)...)
		ref.ForcesIndex = ref.ForcesIndex || (hint.HintType != ast.HintIgnore && hint.HintScope == ast.HintForScan)
	}
	return ref
}

func (c *converter) repeatsShorthand(name *ast.TableName) bool {
	t, mentions := c.text, 0
	for i := range t.Tokens {
		if t.Is(i, "table") && t.Name(t.NameEnd(i+1)) == c.spelled(name.Name) {
			mentions++
		}
	}
	return mentions > 1
}

// shorthand converts TABLE t, taking the first such text that is not yet accounted for.
func (c *converter) shorthand(n ast.ResultSetNode) *syntax.From {
	name, _ := onlyTable(n)
	t := c.text
	if t.Mentions("with") && c.repeatsShorthand(name) { // the WITH clause is converted last, so they would change places
		syntax.Unsupported("A second TABLE of one name beside WITH", "Write SELECT * FROM instead.")
	}
	for i, token := range t.Tokens {
		if t.Is(i, "table") && t.Name(t.NameEnd(i+1)) == c.spelled(name.Name) && !slices.ContainsFunc(c.patches, func(p syntax.Patch) bool { return p.Span == token.Span }) {
			c.patches = append(c.patches, syntax.Patch{Span: token.Span, Text: "SELECT * FROM"})
			return &syntax.From{Table: c.table(name, i+1, false)}
		}
	}
	syntax.UnknownNode(n)
	return nil
}
