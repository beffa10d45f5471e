package mysql

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// knownFields lists what the converter reads of the parser's tree, and what can name no table, column or function.
var knownFields = syntax.KnownFields(`
	CIStr: *
	FieldType: *
	ValueExprBase: *
	ParamMarkerExprBase: *

	SelectStmt: SelectStmtOpts Distinct From Where Fields GroupBy Having WindowSpecs OrderBy Limit IsInBraces WithBeforeBraces QueryBlockOffset AfterSetOperator Kind Lists With
	SelectStmtOpts: Distinct SQLBigResult SQLBufferResult SQLCache SQLSmallResult CalcFoundRows StraightJoin Priority ExplicitAll
	SetOprStmt: IsInBraces SelectList OrderBy Limit With
	SetOprSelectList: With AfterSetOperator Selects Limit OrderBy
	WithClause: IsRecursive CTEs
	CommonTableExpression: Name Query ColNameList IsRecursive
	FieldList: Fields
	SelectField: Offset WildCard Expr AsName
	WildCardField: Table Schema
	GroupByClause: Items Rollup
	HavingClause: Expr
	OrderByClause: Items ForUnion
	ByItem: Expr Desc NullOrder
	Limit: Count Offset
	WindowSpec: Name Ref PartitionBy OrderBy Frame OnlyAlias
	PartitionByClause: Items
	FrameClause: Type Extent
	FrameExtent: Start End
	FrameBound: Type UnBounded Expr Unit

	TableRefsClause: TableRefs
	Join: Left Right Tp On Using NaturalJoin StraightJoin ExplicitParens
	OnCondition: Expr
	TableSource: Source AsName Lateral ColumnNames
	TableName: Schema Name IndexHints PartitionNames
	IndexHint: IndexNames HintType HintScope
	JSONTableExpr: Doc Path Columns
	JSONTableColumn: ForOrdinality Name Tp Exists Path OnEmpty OnError Nested NestedPath NestedColumns
	JSONOnResponse: Tp Value

	InsertStmt: IgnoreErr Table Columns Lists Setlist Priority OnDuplicate Select RowAlias ColumnAliases PartitionNames
	UpdateStmt: TableRefs List Where Order Limit Priority IgnoreErr MultipleTable With
	DeleteStmt: TableRefs Tables Where Order Limit Priority IgnoreErr Quick IsMultiTable BeforeFrom With
	DeleteTableList: Tables
	Assignment: Column Expr
	DefaultExpr: Name
	ValuesExpr: Column

	ColumnName: Schema Table Name
	ColumnNameExpr: Name
	PositionExpr: N P
	ParenthesesExpr: Expr
	BinaryOperationExpr: Op L R
	UnaryOperationExpr: Op V
	IsNullExpr: Expr Not
	IsTruthExpr: Expr Not True
	BetweenExpr: Expr Left Right Not
	PatternInExpr: Expr List Not Sel
	PatternLikeOrIlikeExpr: Expr Pattern Not IsLike Escape EscapeExplicit
	PatternRegexpExpr: Expr Pattern Not
	SubqueryExpr: Query MultiRows Exists
	ExistsSubqueryExpr: Sel Not
	CompareSubqueryExpr: L Op R All
	CaseExpr: Value WhenClauses ElseClause
	WhenClause: Expr Result
	FuncCallExpr: Tp Schema FnName Args
	FuncCastExpr: Expr Tp FunctionType ExplicitCharSet AtTimeZone
	AggregateFuncExpr: F Args Distinct Order NullClause
	WindowFuncExpr: Name Args Distinct IgnoreNull FromLast Spec
	JSONValueExpr: Doc Path Returning OnEmpty OnError
	MatchAgainst: ColumnNames Against Modifier
	RowExpr: Values
	SetCollationExpr: Expr Collate
	TimeUnitExpr: Unit
	TrimDirectionExpr: Direction
	GetFormatSelectorExpr: Selector
`)
