package mysql

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	types "github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/opcode"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// exprs converts expressions, leaving out absent ones.
func (c *converter) exprs(list ...ast.ExprNode) []*syntax.Expr {
	converted := make([]*syntax.Expr, 0, len(list))
	for _, e := range list {
		if e != nil {
			converted = append(converted, c.expr(e))
		}
	}
	return converted
}

func (c *converter) node(kind syntax.ExprKind, name string, args ...ast.ExprNode) *syntax.Expr {
	return syntax.Node(kind, name, c.exprs(args...)...)
}

func (c *converter) subquery(kind syntax.ExprKind, query ast.ExprNode, args ...ast.ExprNode) *syntax.Expr {
	e := c.node(kind, "=", args...)
	e.Query = c.query(query)
	return e
}

// position returns where an expression starts, or -1 where the parser does not record it.
func position(e ast.ExprNode) int {
	if pos := e.OriginTextPosition(); pos > 0 {
		return pos
	}
	return -1
}

func (c *converter) column(name *ast.ColumnName, pos int) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.ColumnOf, Schema: c.spelled(name.Schema), Table: c.spelled(name.Table), Name: c.spelled(name.Name), Pos: pos}
}

var castClasses = map[byte]syntax.Class{
	types.TypeLonglong: syntax.Integer, types.TypeNewDecimal: syntax.Decimal, types.TypeDate: syntax.Time, types.TypeDatetime: syntax.Time, types.TypeJSON: syntax.JSON,
}

func (c *converter) expr(e ast.ExprNode) *syntax.Expr {
	switch v := e.(type) {
	case nil:
		return nil
	case *ast.ColumnNameExpr:
		return c.column(v.Name, position(v))
	case *ast.ParamMarkerExprBase:
		return &syntax.Expr{Kind: syntax.Param, Pos: v.Offset}
	case *ast.ValueExprBase:
		return literal(v)
	case *ast.PositionExpr:
		if v.P != nil {
			return c.expr(v.P)
		}
		return &syntax.Expr{Kind: syntax.Literal, Class: syntax.Integer, Name: strconv.Itoa(v.N), Pos: -1}
	case *ast.ParenthesesExpr:
		return c.expr(v.Expr)
	case *ast.BinaryOperationExpr:
		return c.binary(v)
	case *ast.UnaryOperationExpr:
		return c.unary(v)
	case *ast.IsNullExpr:
		return c.node(syntax.Is, "NULL", v.Expr).NegatedIf(v.Not)
	case *ast.IsTruthExpr:
		return c.node(syntax.Is, strings.ToUpper(strconv.FormatBool(v.True != 0)), v.Expr).NegatedIf(v.Not)
	case *ast.BetweenExpr:
		return c.node(syntax.Compare, "BETWEEN", v.Expr, v.Left, v.Right).NegatedIf(v.Not)
	case *ast.PatternInExpr:
		if v.Sel != nil {
			return c.subquery(syntax.InQuery, v.Sel, v.Expr).NegatedIf(v.Not)
		}
		return c.node(syntax.Compare, "IN", append([]ast.ExprNode{v.Expr}, v.List...)...).NegatedIf(v.Not)
	case *ast.PatternLikeOrIlikeExpr:
		if !v.IsLike { // the servers take the word for an alias
			syntax.Unsupported("ILIKE", "Use LIKE, which ignores case under most collations.")
		}
		if v.EscapeExplicit {
			return c.node(syntax.Opaque, "", v.Expr, v.Pattern)
		}
		return c.node(syntax.Like, "LIKE", v.Expr, v.Pattern).NegatedIf(v.Not)
	case *ast.SubqueryExpr:
		return c.subquery(syntax.Subquery, v)
	case *ast.ExistsSubqueryExpr:
		return c.subquery(syntax.Exists, v.Sel).NegatedIf(v.Not)
	case *ast.CompareSubqueryExpr:
		quantified := c.subquery(syntax.InQuery, v.R, v.L)
		quantified.Name, quantified.Negated = comparisons[v.Op], v.All
		return quantified
	case *ast.CaseExpr:
		var arms [][2]*syntax.Expr
		for _, when := range v.WhenClauses {
			arms = append(arms, [2]*syntax.Expr{c.expr(when.Expr), c.expr(when.Result)})
		}
		return syntax.CaseOf(c.expr(v.Value), arms, c.expr(v.ElseClause))
	case *ast.FuncCallExpr:
		return c.call(v)
	case *ast.FuncCastExpr:
		cast := c.node(syntax.Cast, "", v.Expr)
		cast.Class = castClasses[v.Tp.GetType()]
		if v.Tp.GetType() == types.TypeDate {
			cast.SQL = "DATE"
		}
		if cast.Class == syntax.Integer {
			cast.Name = "SIGNED"
		}
		if cast.Class == syntax.Integer && types.HasUnsignedFlag(v.Tp.GetFlag()) {
			cast.Name = "UNSIGNED"
		}
		return cast
	case *ast.AggregateFuncExpr:
		return c.aggregate(v)
	case *ast.WindowFuncExpr:
		call := syntax.Node(syntax.Builtin, strings.ToLower(v.Name), append(c.exprs(v.Args...), c.window(&v.Spec))...)
		call.Decorated = true
		return call
	case *ast.JSONValueExpr:
		return syntax.Node(syntax.Builtin, "json_value", append(c.exprs(v.Doc, v.Path), c.responses(v.OnEmpty, v.OnError)...)...)
	case *ast.MatchAgainst:
		return c.search(v)
	case *ast.DefaultExpr:
		if v.Name != nil {
			return syntax.Node(syntax.Builtin, syntax.DefaultOf, c.column(v.Name, -1))
		}
		return syntax.Node(syntax.Default, "")
	case *ast.ValuesExpr:
		return syntax.Node(syntax.Inserted, "", c.column(v.Column.Name, -1))
	case *ast.PatternRegexpExpr:
		return c.node(syntax.Opaque, "", v.Expr, v.Pattern)
	case *ast.RowExpr:
		return c.node(syntax.Opaque, "", v.Values...)
	case *ast.SetCollationExpr:
		return c.node(syntax.Opaque, "", v.Expr)
	case *ast.TimeUnitExpr, *ast.TrimDirectionExpr, *ast.GetFormatSelectorExpr:
		return syntax.Node(syntax.Literal, "")
	case *ast.VariableExpr:
		syntax.Unsupported("A variable", "It is state of the session or the server. Use params, a subquery or a window function.")
	}
	syntax.UnknownNode(e)
	return nil
}

func literal(v *ast.ValueExprBase) *syntax.Expr {
	e := &syntax.Expr{Kind: syntax.Literal, Pos: position(v)}
	switch value := v.GetValue().(type) {
	case nil:
		e.Class = syntax.NullClass
	case string:
		e.Class, e.Name = syntax.Untyped, value
	case int64, uint64:
		e.Class, e.Name = syntax.Integer, fmt.Sprint(value)
	case *ast.MyDecimal:
		e.Class, e.Name = syntax.Decimal, value.String()
	case float64:
		e.Class, e.Name = syntax.Float, fmt.Sprint(value)
	}
	return e
}

var (
	comparisons = map[opcode.Op]string{opcode.EQ: "=", opcode.NE: "<>", opcode.LT: "<", opcode.LE: "<=", opcode.GT: ">", opcode.GE: ">=", opcode.NullEQ: ""}
	operators   = map[opcode.Op]string{opcode.Plus: "+", opcode.Minus: "-", opcode.Mul: "*"}
)

func (c *converter) binary(v *ast.BinaryOperationExpr) *syntax.Expr {
	switch name, compares := comparisons[v.Op]; {
	case compares:
		return c.node(syntax.Compare, name, v.L, v.R)
	case v.Op == opcode.LogicAnd:
		return c.node(syntax.And, "", v.L, v.R)
	case v.Op == opcode.LogicOr:
		return c.node(syntax.Or, "", v.L, v.R)
	}
	return c.node(syntax.Operator, operators[v.Op], v.L, v.R)
}

func (c *converter) unary(v *ast.UnaryOperationExpr) *syntax.Expr {
	operand := c.expr(v.V)
	_, plain := v.V.(*ast.ValueExprBase)
	switch {
	case v.Op == opcode.Not || v.Op == opcode.Not2:
		return syntax.Node(syntax.Not, "", operand)
	case v.Op == opcode.Minus && plain && (operand.Class == syntax.Integer || operand.Class == syntax.Decimal):
		operand.Name, operand.Pos = "-"+operand.Name, position(v)
		return operand
	}
	return syntax.Node(syntax.Operator, syntax.Wrapper, operand)
}

func (c *converter) aggregate(v *ast.AggregateFuncExpr) *syntax.Expr {
	name := strings.ToLower(v.F)
	if c.text.Is(c.text.Index(position(v)-1), "json_arrayagg") { // it may have been respelled
		name = "json_arrayagg"
	}
	keys := c.ordering(v.Order)
	call := syntax.Node(syntax.Builtin, name, append(c.exprs(v.Args...), keys...)...)
	call.Decorated, call.Keys = v.Order != nil, len(keys)
	return call
}

func (c *converter) search(v *ast.MatchAgainst) *syntax.Expr {
	mode := syntax.NaturalSearch
	switch {
	case v.Modifier.WithQueryExpansion():
		mode = syntax.WidenedSearch
	case v.Modifier.IsBooleanMode():
		mode = syntax.BooleanSearch
	}
	match := c.node(syntax.Search, mode, v.Against)
	match.Pos = position(v)
	for _, name := range v.ColumnNames {
		match.Args = append(match.Args, c.column(name, -1))
	}
	return match
}

func (c *converter) respelledSearch(args []*syntax.Expr, pos int) *syntax.Expr {
	first, end := searchMode(c.text, c.text.Index(pos))
	mode := syntax.NaturalSearch
	switch {
	case first == end:
	case c.text.Is(end-1, "expansion"):
		mode = syntax.WidenedSearch
	case c.text.Is(first+1, "boolean"):
		mode = syntax.BooleanSearch
	}
	last := len(args) - 1
	return &syntax.Expr{Kind: syntax.Search, Name: mode, Pos: pos, Args: append(args[last:], args[:last]...)}
}

var (
	timeKeywords = map[string]string{ast.DateLiteral: "DATE ", ast.TimestampLiteral: "TIMESTAMP "}
	timeShifts   = map[string]string{"date_add": "+", "date_sub": "-"}
)

func (c *converter) call(v *ast.FuncCallExpr) *syntax.Expr {
	name := v.FnName.L
	e := c.node(syntax.Call, name, v.Args...)
	e.Schema = c.spelled(v.Schema)
	switch {
	case e.Schema != "":
	case name == ast.CurrentRole && !c.mariaDB && c.isBareWord(v, name): // only MariaDB reserves it
		return &syntax.Expr{Kind: syntax.ColumnOf, Name: v.FnName.O, Pos: position(v)}
	case name == searchCall && c.text.Is(c.text.Index(position(v)), "match"):
		return c.respelledSearch(e.Args, position(v))
	case timeKeywords[name] != "" && len(e.Args) == 1 && e.Args[0].Class == syntax.Untyped:
		text := e.Args[0].Name
		return &syntax.Expr{Kind: syntax.Literal, Class: syntax.Time, Name: text, SQL: timeKeywords[name] + quote(text), Pos: -1}
	case timeKeywords[name] != "" || name == ast.TimeLiteral:
		return syntax.Node(syntax.Opaque, "", e.Args...)
	case timeShifts[name] != "" && len(e.Args) == 3 && e.Args[1].Kind == syntax.Literal:
		if unit, ok := v.Args[2].(*ast.TimeUnitExpr); ok {
			return syntax.Node(syntax.Operator, timeShifts[name], e.Args[0], period(e.Args[1].Name+" "+unit.Unit.String()))
		}
	}
	return e
}

// isBareWord reports whether an expression is written as one word, with no brackets after it.
func (c *converter) isBareWord(e ast.ExprNode, word string) bool {
	i := c.text.Index(position(e))
	return c.text.Is(i, word) && c.text.At(i+1) != "("
}

// period converts INTERVAL 7 DAY.
func period(text string) *syntax.Expr {
	e := &syntax.Expr{Kind: syntax.Literal, Class: syntax.PeriodClass(text), Pos: -1}
	if e.Class == syntax.ShortPeriod {
		e.SQL = "INTERVAL " + text
	}
	return e
}

func (c *converter) keys(items []*ast.ByItem) []*syntax.Expr {
	var keys []*syntax.Expr
	for _, item := range items {
		keys = append(keys, c.expr(item.Expr))
	}
	return keys
}

func (c *converter) ordering(order *ast.OrderByClause) []*syntax.Expr {
	if order == nil {
		return nil
	}
	return c.keys(order.Items)
}

func (c *converter) window(w *ast.WindowSpec) *syntax.Expr {
	var bounds []*syntax.Expr
	if w.Frame != nil {
		bounds = c.exprs(w.Frame.Extent.Start.Expr, w.Frame.Extent.End.Expr)
	}
	keys := c.ordering(w.OrderBy)
	if w.PartitionBy != nil {
		keys = append(keys, c.keys(w.PartitionBy.Items)...)
	}
	return syntax.Window(bounds, keys)
}

func (c *converter) responses(list ...*ast.JSONOnResponse) (parts []*syntax.Expr) {
	for _, response := range list {
		if response != nil {
			parts = append(parts, c.exprs(response.Value)...)
		}
	}
	return parts
}

func (c *converter) jsonColumnNames(columns []*ast.JSONTableColumn) (names []string) {
	for _, col := range columns {
		names = append(append(names, c.spelled(col.Name)), c.jsonColumnNames(col.NestedColumns)...)
	}
	return names
}

func (c *converter) jsonColumns(columns []*ast.JSONTableColumn) (parts []*syntax.Expr) {
	for _, col := range columns {
		parts = append(parts, c.exprs(col.Path, col.NestedPath)...)
		parts = append(append(parts, c.responses(col.OnEmpty, col.OnError)...), c.jsonColumns(col.NestedColumns)...)
	}
	return parts
}
