package sqlite

import (
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// exprs converts expressions, leaving out absent ones.
func (c *converter) exprs(list ...ast.Expr) []*syntax.Expr {
	converted := make([]*syntax.Expr, 0, len(list))
	for _, e := range list {
		if e != nil {
			converted = append(converted, c.expr(e))
		}
	}
	return converted
}

func (c *converter) node(kind syntax.ExprKind, name string, args ...ast.Expr) *syntax.Expr {
	return syntax.Node(kind, name, c.exprs(args...)...)
}

var literalClasses = map[ast.LiteralKind]syntax.Class{
	ast.LitNull: syntax.NullClass, ast.LitInteger: syntax.Integer, ast.LitFloat: syntax.Float, ast.LitString: syntax.Untyped,
}

func (c *converter) expr(e ast.Expr) *syntax.Expr {
	switch v := e.(type) {
	case nil:
		return nil
	case *ast.Ident:
		return &syntax.Expr{Kind: syntax.ColumnOf, Name: v.Name, Pos: v.Pos()}
	case *ast.QualifiedRef:
		parts := append([]string{""}, names(v.Parts)...)
		parts = parts[len(parts)-3:]
		return &syntax.Expr{Kind: syntax.ColumnOf, Schema: parts[0], Table: parts[1], Name: parts[2], Pos: v.Pos()}
	case *ast.Star:
		return &syntax.Expr{Kind: syntax.Star, Table: name(v.Table), Pos: v.Pos()}
	case *ast.Literal:
		return &syntax.Expr{Kind: syntax.Literal, Name: v.Value, Class: literalClasses[v.Kind], Pos: v.Pos()}
	case *ast.BindParam:
		return &syntax.Expr{Kind: syntax.Param, Pos: v.Pos()}
	case *ast.ParenExpr:
		return c.expr(v.X)
	case *ast.BinaryExpr:
		return c.binary(v)
	case *ast.UnaryExpr:
		return c.unary(v)
	case *ast.LikeExpr:
		op := strings.ToUpper(v.Op.Name)
		if op == "MATCH" && v.Escape == nil {
			return c.node(syntax.Opaque, syntax.ModuleSearch, v.Y, v.X)
		}
		if v.Escape != nil || (op != "LIKE" && op != "GLOB") {
			return c.node(syntax.Opaque, "", v.X, v.Y, v.Escape)
		}
		return c.node(syntax.Like, op, v.X, v.Y).NegatedIf(v.Not)
	case *ast.IsExpr:
		if null, ok := v.Y.(*ast.Literal); ok && null.Kind == ast.LitNull && !v.Distinct {
			return c.node(syntax.Is, "NULL", v.X).NegatedIf(v.Not)
		}
		return c.node(syntax.Compare, "", v.X, v.Y)
	case *ast.NullCheckExpr:
		return c.node(syntax.Is, "NULL", v.X).NegatedIf(v.Test != ast.TestIsNull)
	case *ast.CollateExpr:
		return c.node(syntax.Opaque, syntax.Wrapper, v.X)
	case *ast.VectorExpr:
		return c.node(syntax.Opaque, "", v.List...)
	case *ast.BetweenExpr:
		return c.node(syntax.Compare, "BETWEEN", v.X, v.Lo, v.Hi).NegatedIf(v.Not)
	case *ast.InExpr:
		return c.in(v)
	case *ast.CaseExpr:
		var arms [][2]*syntax.Expr
		for _, when := range v.Whens {
			arms = append(arms, [2]*syntax.Expr{c.expr(when.When), c.expr(when.Then)})
		}
		return syntax.CaseOf(c.expr(v.Operand), arms, c.expr(v.Else))
	case *ast.CastExpr:
		return c.node(syntax.Cast, "", v.X)
	case *ast.FuncCall:
		call := c.node(syntax.Call, v.Name.Name, v.Args...)
		call.Decorated = len(v.OrderBy) > 0 || v.Filter != nil || v.Over != nil
		if len(v.OrderBy) > 0 {
			call.Args = append(call.Args, syntax.Window(nil, c.ordering(v.OrderBy)))
		}
		if v.Filter != nil { // as an argument of its own, it would pass for what is counted
			call.Args = append(call.Args, c.node(syntax.Opaque, "", v.Filter))
		}
		if v.Over != nil {
			call.Args = append(call.Args, c.window(v.Over))
		}
		return call
	case *ast.ExistsExpr:
		return &syntax.Expr{Kind: syntax.Exists, Query: c.selectStmt(v.Select), Pos: -1}
	case *ast.SubqueryExpr:
		return &syntax.Expr{Kind: syntax.Subquery, Query: c.selectStmt(v.Select), Pos: -1}
	}
	syntax.UnknownNode(e)
	return nil
}

func (c *converter) unary(v *ast.UnaryExpr) *syntax.Expr {
	number, isLiteral := v.X.(*ast.Literal)
	switch {
	case v.Op == ast.OpNot:
		return c.node(syntax.Not, "", v.X)
	case v.Op == ast.OpMinus && isLiteral && literalClasses[number.Kind].Numeric():
		return &syntax.Expr{Kind: syntax.Literal, Name: "-" + number.Value, Class: literalClasses[number.Kind], Pos: v.Pos()}
	}
	return c.node(syntax.Opaque, syntax.Wrapper, v.X)
}

var (
	comparisons = map[ast.Operator]string{ast.OpEq: "=", ast.OpNe: "<>", ast.OpLt: "<", ast.OpLe: "<=", ast.OpGt: ">", ast.OpGe: ">="}
	operators   = map[ast.Operator]string{ast.OpAdd: "+", ast.OpSub: "-", ast.OpMul: "*", ast.OpConcat: "||", ast.OpPtr: "->", ast.OpPtr2: "->>"}
)

func (c *converter) binary(v *ast.BinaryExpr) *syntax.Expr {
	switch {
	case v.Op == ast.OpAnd:
		return c.node(syntax.And, "", v.X, v.Y)
	case v.Op == ast.OpOr:
		return c.node(syntax.Or, "", v.X, v.Y)
	case comparisons[v.Op] != "":
		return c.node(syntax.Compare, comparisons[v.Op], v.X, v.Y)
	}
	return c.node(syntax.Operator, operators[v.Op], v.X, v.Y)
}

func (c *converter) in(v *ast.InExpr) *syntax.Expr {
	e := c.node(syntax.InQuery, "=", v.X).NegatedIf(v.Not)
	switch {
	case v.Select != nil:
		e.Query = c.selectStmt(v.Select)
	case v.Table != nil:
		e.Query = syntax.SelectAll(c.tableOrFunction(v.Table, v.HasArgs, v.Args))
		c.patches = append(c.patches, syntax.Patch{Span: syntax.Span{Start: v.Table.Pos(), End: v.Table.Pos()}, Text: "(SELECT * FROM "},
			syntax.Patch{Span: syntax.Span{Start: v.End(), End: v.End()}, Text: ")"})
	case len(v.List) == 0: // which is false even for NULL
		e.Kind, e.Name = syntax.Compare, ""
	default:
		e.Kind, e.Name, e.Args = syntax.Compare, "IN", append(e.Args, c.exprs(v.List...)...)
	}
	return e
}

var nullsOrders = map[ast.NullsOrder]string{ast.NullsFirst: "FIRST", ast.NullsLast: "LAST"}

func (c *converter) sortKeys(terms []*ast.OrderingTerm) []syntax.SortKey {
	var keys []syntax.SortKey
	for _, term := range terms {
		keys = append(keys, syntax.SortKey{Expr: c.expr(term.Expr), Descending: term.Order == ast.SortDesc, Nulls: nullsOrders[term.Nulls]})
	}
	return keys
}

func (c *converter) ordering(terms []*ast.OrderingTerm) []*syntax.Expr {
	var keys []*syntax.Expr
	for _, term := range terms {
		keys = append(keys, c.expr(term.Expr))
	}
	return keys
}

func (c *converter) window(w *ast.WindowDef) *syntax.Expr {
	var bounds []*syntax.Expr
	for _, bound := range []*ast.FrameBound{w.StartBound, w.EndBound} {
		if bound != nil {
			bounds = append(bounds, c.exprs(bound.Expr)...)
		}
	}
	return syntax.Window(bounds, append(c.exprs(w.Partition...), c.ordering(w.OrderBy)...))
}
