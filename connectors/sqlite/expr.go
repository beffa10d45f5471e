package sqlite

import (
	"slices"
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
		if number, ok := v.X.(*ast.Literal); ok && v.Op == ast.OpMinus && (number.Kind == ast.LitInteger || number.Kind == ast.LitFloat) {
			return &syntax.Expr{Kind: syntax.Literal, Name: "-" + number.Value, Class: literalClasses[number.Kind], Pos: v.Pos()}
		}
		return c.node(syntax.Logic, "", v.X)
	case *ast.LikeExpr:
		if op := strings.ToLower(v.Op.Name); v.Escape != nil || op != "like" && op != "glob" {
			return c.node(syntax.Opaque, "", v.X, v.Y, v.Escape)
		}
		return c.node(syntax.Like, "", v.X, v.Y)
	case *ast.IsExpr:
		return c.node(syntax.Logic, "", v.X, v.Y)
	case *ast.NullCheckExpr:
		return c.node(syntax.Logic, "", v.X)
	case *ast.CollateExpr:
		return c.node(syntax.Logic, "", v.X)
	case *ast.VectorExpr:
		return c.node(syntax.Logic, "", v.List...)
	case *ast.BetweenExpr:
		return c.node(syntax.Compare, syntax.Unless(v.Not, "between"), v.X, v.Lo, v.Hi)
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
		call.Args = append(append(append(call.Args, c.ordering(v.OrderBy)...), c.exprs(v.Filter)...), c.window(v.Over)...)
		if timeFunctions[strings.ToLower(call.Name)] && !slices.ContainsFunc(call.Args, func(arg *syntax.Expr) bool { return arg.Kind != syntax.Literal }) {
			call.SQL = c.text.Slice(syntax.Span{Start: v.Pos(), End: v.End()})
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

var timeFunctions = syntax.Set("date datetime julianday unixepoch")

var (
	comparisons = map[ast.Operator]string{ast.OpEq: "=", ast.OpNe: "<>", ast.OpLt: "<", ast.OpLe: "<=", ast.OpGt: ">", ast.OpGe: ">="}
	operators   = map[ast.Operator]string{ast.OpAdd: "+", ast.OpSub: "-", ast.OpConcat: "||", ast.OpPtr: "->", ast.OpPtr2: "->>"}
)

func (c *converter) binary(v *ast.BinaryExpr) *syntax.Expr {
	switch {
	case v.Op == ast.OpAnd:
		return c.node(syntax.And, "", v.X, v.Y)
	case v.Op == ast.OpOr:
		return c.node(syntax.Logic, "", v.X, v.Y)
	case comparisons[v.Op] != "":
		return c.node(syntax.Compare, comparisons[v.Op], v.X, v.Y)
	}
	return c.node(syntax.Operator, operators[v.Op], v.X, v.Y)
}

func (c *converter) in(v *ast.InExpr) *syntax.Expr {
	e := c.node(syntax.InQuery, "=", v.X)
	switch {
	case v.Select != nil:
		e.Query = c.selectStmt(v.Select)
	case v.Table != nil:
		e.Query = syntax.SelectAll(c.tableOrFunction(v.Table, v.HasArgs, v.Args))
		c.patches = append(c.patches, syntax.Patch{Span: syntax.Span{Start: v.Table.Pos(), End: v.Table.Pos()}, Text: "(SELECT * FROM "},
			syntax.Patch{Span: syntax.Span{Start: v.End(), End: v.End()}, Text: ")"})
	default:
		e.Kind, e.Name, e.Args = syntax.Compare, syntax.Unless(v.Not || len(v.List) == 0, "in"), append(e.Args, c.exprs(v.List...)...)
	}
	return e
}

func (c *converter) ordering(terms []*ast.OrderingTerm) []*syntax.Expr {
	var keys []*syntax.Expr
	for _, term := range terms {
		key := c.expr(term.Expr)
		key.Descending, keys = term.Order == ast.SortDesc, append(keys, key)
	}
	return keys
}

func (c *converter) window(w *ast.WindowDef) []*syntax.Expr {
	if w == nil {
		return nil
	}
	parts := append(c.exprs(w.Partition...), c.ordering(w.OrderBy)...)
	for _, bound := range []*ast.FrameBound{w.StartBound, w.EndBound} {
		if bound != nil {
			parts = append(parts, c.exprs(bound.Expr)...)
		}
	}
	return parts
}
