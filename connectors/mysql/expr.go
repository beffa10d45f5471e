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
		return c.node(syntax.Logic, "", v.Expr)
	case *ast.IsTruthExpr:
		return c.node(syntax.Logic, "", v.Expr)
	case *ast.BetweenExpr:
		return c.node(syntax.Compare, syntax.Unless(v.Not, "between"), v.Expr, v.Left, v.Right)
	case *ast.PatternInExpr:
		if v.Sel != nil {
			return c.subquery(syntax.InQuery, v.Sel, v.Expr)
		}
		return c.node(syntax.Compare, syntax.Unless(v.Not, "in"), append([]ast.ExprNode{v.Expr}, v.List...)...)
	case *ast.PatternLikeOrIlikeExpr:
		if v.EscapeExplicit {
			return c.node(syntax.Opaque, "", v.Expr, v.Pattern)
		}
		return c.node(syntax.Like, "", v.Expr, v.Pattern)
	case *ast.SubqueryExpr:
		return c.subquery(syntax.Subquery, v)
	case *ast.ExistsSubqueryExpr:
		return c.subquery(syntax.Exists, v.Sel)
	case *ast.CompareSubqueryExpr:
		return c.subquery(syntax.InQuery, v.R, v.L)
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
		return cast
	case *ast.AggregateFuncExpr:
		name := v.F
		if c.text.Is(c.text.Index(position(v)-1), "json_arrayagg") { // it may have been respelled
			name = "json_arrayagg"
		}
		return syntax.Node(syntax.Builtin, strings.ToLower(name), append(c.exprs(v.Args...), c.ordering(v.Order)...)...)
	case *ast.WindowFuncExpr:
		return syntax.Node(syntax.Builtin, strings.ToLower(v.Name), append(c.exprs(v.Args...), c.window(&v.Spec)...)...)
	case *ast.JSONValueExpr:
		return syntax.Node(syntax.Builtin, "json_value", append(c.exprs(v.Doc, v.Path), c.responses(v.OnEmpty, v.OnError)...)...)
	case *ast.MatchAgainst:
		match := c.node(syntax.Search, syntax.Unless(v.Modifier.WithQueryExpansion(), "plain"), v.Against)
		for _, name := range v.ColumnNames {
			match.Args = append(match.Args, c.column(name, -1))
		}
		return match
	case *ast.DefaultExpr:
		if v.Name != nil {
			return syntax.Node(syntax.Opaque, "", c.column(v.Name, -1))
		}
		return syntax.Node(syntax.Opaque, "")
	case *ast.ValuesExpr:
		return syntax.Node(syntax.Opaque, "", c.column(v.Column.Name, -1))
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
		e.Class = syntax.Decimal
	case float64:
		e.Class = syntax.Float
	}
	return e
}

var (
	comparisons = map[opcode.Op]string{opcode.EQ: "=", opcode.NE: "<>", opcode.LT: "<", opcode.LE: "<=", opcode.GT: ">", opcode.GE: ">=", opcode.NullEQ: ""}
	operators   = map[opcode.Op]string{opcode.Plus: "+", opcode.Minus: "-"}
)

func (c *converter) binary(v *ast.BinaryOperationExpr) *syntax.Expr {
	switch name, compares := comparisons[v.Op]; {
	case compares:
		return c.node(syntax.Compare, name, v.L, v.R)
	case v.Op == opcode.LogicAnd:
		return c.node(syntax.And, "", v.L, v.R)
	case v.Op == opcode.LogicOr || v.Op == opcode.LogicXor:
		return c.node(syntax.Logic, "", v.L, v.R)
	}
	return c.node(syntax.Operator, operators[v.Op], v.L, v.R)
}

func (c *converter) unary(v *ast.UnaryOperationExpr) *syntax.Expr {
	operand := c.expr(v.V)
	_, plain := v.V.(*ast.ValueExprBase)
	switch {
	case v.Op == opcode.Not || v.Op == opcode.Not2:
		return syntax.Node(syntax.Logic, "", operand)
	case v.Op == opcode.Minus && plain && (operand.Class == syntax.Integer || operand.Class == syntax.Decimal):
		operand.Name, operand.Pos = "-"+operand.Name, position(v)
		return operand
	}
	return syntax.Node(syntax.Operator, "", operand)
}

var currentTime = syntax.Set("now curdate current_date current_timestamp")

func (c *converter) call(v *ast.FuncCallExpr) *syntax.Expr {
	e := c.node(syntax.Call, v.FnName.L, v.Args...)
	switch e.Schema = c.spelled(v.Schema); {
	case e.Schema != "":
	case v.FnName.L == ast.DateLiteral || v.FnName.L == ast.TimestampLiteral:
		keyword := map[string]string{ast.DateLiteral: "DATE ", ast.TimestampLiteral: "TIMESTAMP "}[v.FnName.L]
		typed := &syntax.Expr{Kind: syntax.Literal, Class: syntax.Time, Pos: -1}
		if len(e.Args) == 1 && e.Args[0].Class == syntax.Untyped {
			typed.SQL = keyword + quote(e.Args[0].Name)
		}
		return typed
	case currentTime[v.FnName.L] && len(e.Args) == 0:
		e.SQL = v.FnName.L + "()"
	case v.FnName.L == ast.TimeLiteral:
		return syntax.Node(syntax.Literal, "")
	case (v.FnName.L == "date_add" || v.FnName.L == "date_sub") && len(e.Args) == 3 && e.Args[1].Kind == syntax.Literal:
		if unit, ok := v.Args[2].(*ast.TimeUnitExpr); ok {
			period, text := e.Args[1], e.Args[1].Name+" "+unit.Unit.String()
			if period.Class, period.Pos = syntax.PeriodClass(text), -1; period.Class == syntax.ShortPeriod {
				period.SQL = "INTERVAL " + text
			}
			return syntax.Node(syntax.Operator, map[string]string{"date_add": "+", "date_sub": "-"}[v.FnName.L], e.Args[:2]...)
		}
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

func (c *converter) window(w *ast.WindowSpec) []*syntax.Expr {
	parts := c.ordering(w.OrderBy)
	if w.PartitionBy != nil {
		parts = append(parts, c.keys(w.PartitionBy.Items)...)
	}
	if w.Frame != nil {
		parts = append(parts, c.exprs(w.Frame.Extent.Start.Expr, w.Frame.Extent.End.Expr)...)
	}
	return parts
}

func (c *converter) responses(list ...*ast.JSONOnResponse) (parts []*syntax.Expr) {
	for _, response := range list {
		if response != nil {
			parts = append(parts, c.exprs(response.Value)...)
		}
	}
	return parts
}

func (c *converter) jsonColumns(columns []*ast.JSONTableColumn) (parts []*syntax.Expr) {
	for _, col := range columns {
		parts = append(parts, c.exprs(col.Path, col.NestedPath)...)
		parts = append(append(parts, c.responses(col.OnEmpty, col.OnError)...), c.jsonColumns(col.NestedColumns)...)
	}
	return parts
}
