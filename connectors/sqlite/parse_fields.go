package sqlite

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// knownFields lists what the converter reads of the parser's tree, and what can name no table, column or function.
var knownFields = syntax.KnownFields(`
	Span: *
	Ident: Span Name Raw Quote

	SelectStmt: Span With Cores Ops
	CompoundOp: Span Op All
	SelectQuery: Span Distinct Columns From Where GroupBy Having Windows OrderBy Limit
	ValuesClause: Span Rows
	With: Span Recursive CTEs
	CTE: Span Name Columns Materialized Select
	ResultColumn: Span Expr Alias HasAs
	TableRef: Span Join Name Args HasArgs Select List Alias HasAs IndexedBy NotIndexed On Using
	JoinOperator: Span Type Words
	QualifiedName: Span Schema Name
	OrderingTerm: Span Expr Order Nulls
	Limit: Span Count Offset Comma
	WindowDef: Span Name Base NameOnly Partition OrderBy Frame StartBound EndBound Exclude
	FrameBound: Span Type Expr

	InsertStmt: Span With OrConflict Table Alias Columns Select DefaultValues Upserts Returning
	UpdateStmt: Span With OrConflict Table Alias IndexedBy NotIndexed Set From Where Returning
	DeleteStmt: Span With Table Alias IndexedBy NotIndexed Where Returning
	Upsert: Span Target TargetWhere DoNothing Set Where
	SetPair: Span Columns Paren Value

	QualifiedRef: Span Parts
	Star: Span Table
	Literal: Span Kind Value Raw
	BindParam: Span Kind Number Name Raw
	ParenExpr: Span X
	BinaryExpr: Span Op X Y
	UnaryExpr: Span Op X
	LikeExpr: Span Op Not X Y Escape
	IsExpr: Span Not Distinct X Y
	NullCheckExpr: Span Test X
	CollateExpr: Span X Name
	VectorExpr: Span List
	BetweenExpr: Span Not X Lo Hi
	InExpr: Span Not X Parens List Select Table Args HasArgs
	CaseExpr: Span Operand Whens Else
	CaseWhen: Span When Then
	CastExpr: Span X Type
	TypeName: Span Name Args Raw
	FuncCall: Span Name Distinct All Star Args OrderBy Filter Over
	ExistsExpr: Span Select
	SubqueryExpr: Span Select
`)
