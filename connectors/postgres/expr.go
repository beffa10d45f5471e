package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// exprs converts nodes, leaving out absent ones and bare names.
func (c *converter) exprs(nodes ...*ast.Node) []*syntax.Expr {
	if len(nodes) == 0 {
		return nil
	}
	list := make([]*syntax.Expr, 0, len(nodes))
	for _, n := range nodes {
		if n.GetNode() != nil && n.GetString_() == nil {
			list = append(list, c.expr(n))
		}
	}
	return list
}

func (c *converter) node(kind syntax.ExprKind, name string, args ...*ast.Node) *syntax.Expr {
	return syntax.Node(kind, name, c.exprs(args...)...)
}

var connectives = map[ast.BoolExprType]syntax.ExprKind{
	ast.BoolExprType_AND_EXPR: syntax.And, ast.BoolExprType_OR_EXPR: syntax.Or, ast.BoolExprType_NOT_EXPR: syntax.Not,
}

func (c *converter) booleanTest(v *ast.BooleanTest) *syntax.Expr {
	name, negated := strings.CutPrefix(strings.TrimPrefix(v.Booltesttype.String(), "IS_"), "NOT_")
	if name == "UNKNOWN" {
		name = "NULL"
	}
	return c.node(syntax.Is, name, v.Arg).NegatedIf(negated)
}

func (c *converter) expr(n *ast.Node) *syntax.Expr {
	switch v := n.GetNode().(type) {
	case nil:
		return nil
	case *ast.Node_ColumnRef:
		return columnRef(v.ColumnRef)
	case *ast.Node_AConst:
		return constant(v.AConst)
	case *ast.Node_ParamRef:
		return &syntax.Expr{Kind: syntax.Param, Pos: int(v.ParamRef.Location)}
	case *ast.Node_AExpr:
		return c.operator(v.AExpr)
	case *ast.Node_BoolExpr:
		return c.node(connectives[v.BoolExpr.Boolop], "", v.BoolExpr.Args...)
	case *ast.Node_NullTest:
		return c.node(syntax.Is, "NULL", v.NullTest.Arg).NegatedIf(v.NullTest.Nulltesttype == ast.NullTestType_IS_NOT_NULL)
	case *ast.Node_BooleanTest:
		return c.booleanTest(v.BooleanTest)
	case *ast.Node_FuncCall:
		return c.call(v.FuncCall)
	case *ast.Node_TypeCast:
		return cast(v.TypeCast.TypeName, c.expr(v.TypeCast.Arg))
	case *ast.Node_SubLink:
		return c.subLink(v.SubLink)
	case *ast.Node_CaseExpr:
		return c.caseExpr(v.CaseExpr)
	case *ast.Node_CoalesceExpr:
		return c.node(syntax.Builtin, "coalesce", v.CoalesceExpr.Args...)
	case *ast.Node_SqlvalueFunction:
		return syntax.Node(syntax.Builtin, strings.ToLower(strings.TrimPrefix(v.SqlvalueFunction.Op.String(), "SVFOP_")))
	case *ast.Node_AIndirection:
		return c.indirection(v.AIndirection)
	case *ast.Node_SortBy:
		key := c.expr(v.SortBy.Node)
		if len(v.SortBy.UseOp) > 0 {
			return operatorNode(v.SortBy.UseOp, key, syntax.Node(syntax.Opaque, ""))
		}
		return key
	case *ast.Node_WindowDef:
		return c.window(v.WindowDef)
	case *ast.Node_SetToDefault:
		return syntax.Node(syntax.Default, "")
	case *ast.Node_JsonObjectConstructor, *ast.Node_JsonArrayConstructor, *ast.Node_JsonObjectAgg, *ast.Node_JsonArrayAgg,
		*ast.Node_JsonFuncExpr, *ast.Node_JsonParseExpr, *ast.Node_JsonScalarExpr, *ast.Node_JsonSerializeExpr, *ast.Node_JsonArrayQueryConstructor:
		return c.sqlJSON(n)
	case *ast.Node_SelectStmt:
		return syntax.Node(syntax.Opaque, "", &syntax.Expr{Kind: syntax.Subquery, Query: c.selectStmt(v.SelectStmt), Pos: -1})
	case *ast.Node_List, *ast.Node_RowExpr, *ast.Node_AArrayExpr, *ast.Node_AIndices, *ast.Node_MinMaxExpr, *ast.Node_CollateClause,
		*ast.Node_NamedArgExpr, *ast.Node_GroupingFunc, *ast.Node_ColumnDef,
		*ast.Node_XmlExpr, *ast.Node_XmlSerialize, *ast.Node_ResTarget, *ast.Node_RangeTableFuncCol, *ast.Node_Boolean, *ast.Node_Integer,
		*ast.Node_JsonIsPredicate, *ast.Node_JsonKeyValue, *ast.Node_JsonValueExpr, *ast.Node_JsonArgument, *ast.Node_JsonTableColumn:
		return syntax.Node(syntax.Opaque, "", c.parts(n)...)
	}
	syntax.UnknownNode(n.Node)
	return nil
}

// parts converts every expression and type within a node that does nothing but compute.
func (c *converter) parts(m proto.Message) []*syntax.Expr {
	var parts []*syntax.Expr
	add := func(child proto.Message) {
		switch v := child.(type) {
		case *ast.Node:
			parts = append(parts, c.exprs(v)...)
		case *ast.TypeName:
			parts = append(parts, cast(v, syntax.Node(syntax.Opaque, "")))
		default:
			parts = append(parts, c.parts(v)...)
		}
	}
	message := m.ProtoReflect()
	visit := func(field protoreflect.FieldDescriptor) {
		switch {
		case field.Message() == nil || !message.Has(field):
		case field.IsList():
			for list, i := message.Get(field).List(), 0; i < list.Len(); i++ {
				add(list.Get(i).Message().Interface())
			}
		default:
			add(message.Get(field).Message().Interface())
		}
	}
	if _, wrapper := m.(*ast.Node); wrapper {
		visit(message.WhichOneof(message.Descriptor().Oneofs().Get(0)))
		return parts
	}
	// Range has no fixed order, and the first refusal must always be the same one.
	for fields, i := message.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		visit(fields.Get(i))
	}
	return parts
}

// sqlJSON converts JSON_VALUE and its like. Postgres 15 reads them as calls of ordinary functions.
func (c *converter) sqlJSON(n *ast.Node) *syntax.Expr {
	name := "json"
	switch v := n.Node.(type) {
	case *ast.Node_JsonObjectConstructor:
		name = "json_object"
	case *ast.Node_JsonArrayConstructor, *ast.Node_JsonArrayQueryConstructor:
		name = "json_array"
	case *ast.Node_JsonObjectAgg:
		name = "json_objectagg"
	case *ast.Node_JsonArrayAgg:
		name = "json_arrayagg"
	case *ast.Node_JsonScalarExpr:
		name = "json_scalar"
	case *ast.Node_JsonSerializeExpr:
		name = "json_serialize"
	case *ast.Node_JsonFuncExpr:
		name = strings.ToLower(strings.TrimSuffix(v.JsonFuncExpr.Op.String(), "_OP"))
	}
	return syntax.Node(syntax.Builtin, name, c.parts(n)...)
}

// splitName returns the last two parts of a dotted name.
func splitName(nodes []*ast.Node) (schemaName, name string) {
	if len(nodes) > 1 {
		schemaName = nodes[len(nodes)-2].GetString_().GetSval()
	}
	return schemaName, nodes[len(nodes)-1].GetString_().GetSval()
}

func columnRef(v *ast.ColumnRef) *syntax.Expr {
	e, last := &syntax.Expr{Kind: syntax.ColumnOf, Pos: int(v.Location)}, len(v.Fields)-1
	e.Name = v.Fields[last].GetString_().GetSval()
	if v.Fields[last].GetAStar() != nil {
		e.Kind = syntax.Star
	}
	if last > 0 {
		e.Schema, e.Table = splitName(v.Fields[:last])
	}
	return e
}

func constant(v *ast.A_Const) *syntax.Expr {
	e := &syntax.Expr{Kind: syntax.Literal, Pos: int(v.Location)}
	switch value := v.Val.(type) {
	case nil:
		e.Class = syntax.NullClass
	case *ast.A_Const_Sval:
		e.Class, e.Name = syntax.Untyped, value.Sval.Sval
	case *ast.A_Const_Ival:
		e.Class, e.Name = syntax.Integer, strconv.Itoa(int(value.Ival.Ival))
	case *ast.A_Const_Fval:
		e.Class, e.Name = syntax.Decimal, value.Fval.Fval
	case *ast.A_Const_Boolval:
		e.Class = syntax.Boolean
	}
	return e
}

func (c *converter) call(v *ast.FuncCall) *syntax.Expr {
	e := c.node(syntax.Call, "", v.Args...)
	e.Schema, e.Name = splitName(v.Funcname)
	e.Pos = int(v.Location)
	e.Decorated = len(v.AggOrder) > 0 || v.AggFilter != nil || v.Over != nil || v.FuncVariadic
	order := c.exprs(v.AggOrder...)
	if len(order) > 0 && !v.AggWithinGroup { // there the keys are the values
		order = []*syntax.Expr{syntax.Window(nil, order)}
	}
	e.Args = append(e.Args, order...)
	if v.AggFilter != nil { // which is converted to a boolean, and is no argument
		e.Args = append(e.Args, c.node(syntax.Opaque, "", v.AggFilter))
	}
	if v.Over != nil {
		e.Args = append(e.Args, c.window(v.Over))
	}
	return e
}

func (c *converter) window(v *ast.WindowDef) *syntax.Expr {
	return syntax.Window(c.exprs(v.StartOffset, v.EndOffset), c.exprs(slices.Concat(v.PartitionClause, v.OrderClause)...))
}

var classesByType = map[string]syntax.Class{
	"int2": syntax.Integer, "int4": syntax.Integer, "int8": syntax.Integer, "numeric": syntax.Decimal, "float4": syntax.Float, "float8": syntax.Float,
	"text": syntax.String, "varchar": syntax.String, "bpchar": syntax.String, "bool": syntax.Boolean,
	"date": syntax.Time, "timestamp": syntax.Time, "timestamptz": syntax.Time, "json": syntax.JSON, "jsonb": syntax.JSON,
	"uuid": syntax.Key, "inet": syntax.Key, "cidr": syntax.Key, "macaddr": syntax.Key, "bytea": syntax.Key, "time": syntax.Key, "interval": syntax.Key,
}

var exactTypes = syntax.Set("text varchar date timestamp")

func cast(to *ast.TypeName, arg *syntax.Expr) *syntax.Expr {
	e := syntax.Node(syntax.Cast, "", arg)
	e.Schema, e.Name = splitName(to.Names)
	syntax.RefuseLookupType(e.Name)
	for _, modifier := range to.Typmods {
		if modifier.GetAConst() == nil && modifier.GetColumnRef() == nil {
			syntax.UnknownNode(modifier.Node)
		}
	}
	if len(to.ArrayBounds) == 0 && (e.Schema == "" || e.Schema == "pg_catalog") {
		e.Class = classesByType[e.Name]
	}
	if e.Class != syntax.Other && len(to.Typmods) == 0 {
		e.SQL, e.Exact = "pg_catalog."+e.Name, exactTypes[e.Name]
	}
	// A quoted literal is converted while the statement is read, so it cannot fail on a row.
	if arg.Kind == syntax.Literal && arg.Class == syntax.Untyped && e.SQL != "" {
		if e.Name == "interval" {
			e.Class = syntax.PeriodClass(arg.Name)
		}
		return &syntax.Expr{Kind: syntax.Literal, Name: arg.Name, Class: e.Class, Exact: e.Exact, Pos: -1, SQL: "'" + strings.ReplaceAll(arg.Name, "'", "''") + "'::" + e.SQL}
	}
	return e
}

func (c *converter) subLink(v *ast.SubLink) *syntax.Expr {
	e := c.node(syntax.InQuery, "=", v.Testexpr)
	e.Query = c.subquery(v.Subselect)
	switch v.SubLinkType {
	case ast.SubLinkType_ALL_SUBLINK:
		e.Negated = true
	case ast.SubLinkType_EXISTS_SUBLINK:
		e.Kind = syntax.Exists
	case ast.SubLinkType_EXPR_SUBLINK:
		e.Kind = syntax.Subquery
	case ast.SubLinkType_ARRAY_SUBLINK:
		e.Kind = syntax.Subquery
		return syntax.Node(syntax.Opaque, "", e)
	}
	if len(v.OperName) > 0 {
		e.Schema, e.Name = splitName(v.OperName)
	}
	return e
}

func (c *converter) caseExpr(v *ast.CaseExpr) *syntax.Expr {
	var arms [][2]*syntax.Expr
	for _, n := range v.Args {
		arms = append(arms, [2]*syntax.Expr{c.expr(n.GetCaseWhen().Expr), c.expr(n.GetCaseWhen().Result)})
	}
	return syntax.CaseOf(c.expr(v.Arg), arms, c.expr(v.Defresult))
}

func (c *converter) indirection(v *ast.A_Indirection) *syntax.Expr {
	e := c.expr(v.Arg)
	for _, step := range v.Indirection {
		if step.GetAIndices() != nil {
			e = syntax.Node(syntax.Opaque, "", e, c.expr(step))
		} else {
			e = syntax.Node(syntax.Field, step.GetString_().GetSval(), e)
		}
	}
	return e
}
