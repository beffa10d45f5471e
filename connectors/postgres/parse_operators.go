package postgres

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (c *converter) operator(v *ast.A_Expr) *syntax.Expr {
	operands := []*ast.Node{v.Lexpr, v.Rexpr}
	if list := v.Rexpr.GetList(); list != nil {
		operands = append(operands[:1], list.Items...)
	}
	e := operatorNode(v.Name, c.exprs(operands...)...)
	compares := syntax.Mirrored[e.Name] != "" && e.Schema == "" && len(e.Args) == 2
	as := func(kind syntax.ExprKind, name string, negated bool) {
		e.Kind, e.Name, e.Negated = kind, name, negated
	}
	switch v.Kind {
	case ast.A_Expr_Kind_AEXPR_OP:
		if compares {
			e.Kind = syntax.Compare
		}
	case ast.A_Expr_Kind_AEXPR_IN:
		as(syntax.Compare, "IN", e.Name != "=")
	case ast.A_Expr_Kind_AEXPR_BETWEEN, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		as(syntax.Compare, "BETWEEN", v.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN)
	case ast.A_Expr_Kind_AEXPR_DISTINCT, ast.A_Expr_Kind_AEXPR_NOT_DISTINCT, ast.A_Expr_Kind_AEXPR_BETWEEN_SYM, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		as(syntax.Compare, "", false)
	case ast.A_Expr_Kind_AEXPR_OP_ANY:
		if compares && e.Name == "=" {
			equalsAny(e, v.Rexpr)
		}
	case ast.A_Expr_Kind_AEXPR_LIKE:
		as(syntax.Like, "LIKE", e.Name != "~~")
	case ast.A_Expr_Kind_AEXPR_ILIKE:
		as(syntax.Like, "ILIKE", e.Name != "~~*")
	case ast.A_Expr_Kind_AEXPR_NULLIF:
		as(syntax.Builtin, "nullif", false)
	}
	// The operator takes the array's elements, whose type is not the array's.
	quantified := v.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY || v.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL
	if quantified && e.Kind == syntax.Operator {
		e.Args[1] = syntax.Node(syntax.Opaque, "", e.Args[1])
	}
	return e
}

// equalsAny makes x = ANY (array) a comparison with the elements, if the array is a parameter, a literal or a list of integers.
func equalsAny(e *syntax.Expr, written *ast.Node) {
	array := e.Args[1]
	if array.Kind == syntax.Param || array.Kind == syntax.Literal || typeByElement(array, written.GetTypeCast()) {
		e.Kind, e.Name = syntax.Compare, "= ANY"
		return
	}
	// An array makes its strings text, where IN would give them the column's type.
	integers := !slices.ContainsFunc(array.Args, func(element *syntax.Expr) bool { return element.Class != syntax.Integer })
	if written.GetAArrayExpr() != nil && len(array.Args) > 0 && integers {
		e.Kind, e.Name, e.Args = syntax.Compare, "IN", append(e.Args[:1], array.Args...)
	}
}

func operatorNode(name []*ast.Node, args ...*syntax.Expr) *syntax.Expr {
	e := syntax.Node(syntax.Operator, "", args...)
	e.Schema, e.Name = splitName(name)
	return e
}

// typeByElement gives $1::int[] or '{1}'::int[] the class of its elements, and reports whether array is of that form.
func typeByElement(array *syntax.Expr, written *ast.TypeCast) bool {
	to := written.GetTypeName()
	constant := written.GetArg().GetParamRef() != nil || written.GetArg().GetAConst().GetSval() != nil
	if len(to.GetArrayBounds()) == 0 || !constant {
		return false
	}
	element := cast(&ast.TypeName{Names: to.Names, Typmods: to.Typmods}, array.Args[0])
	if element.SQL == "" {
		return false
	}
	*array = *element
	array.SQL += "[]"
	return true
}
