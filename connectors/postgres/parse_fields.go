package postgres

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// knownFields lists what the converter reads of the parser's tree, and what can name no table, column or function.
var knownFields = syntax.KnownFields(`
	Node: Node
	List: Items
	String: Sval
	Integer: Ival
	Float: Fval
	Boolean: Boolval
	BitString: Bsval

	SelectStmt: DistinctClause TargetList FromClause WhereClause GroupClause GroupDistinct HavingClause WindowClause ValuesLists SortClause LimitOffset LimitCount LimitOption WithClause Op All Larg Rarg
	WithClause: Ctes Recursive Location
	CommonTableExpr: Ctename Aliascolnames Ctematerialized Ctequery SearchClause CycleClause Location
	CTESearchClause: SearchColList SearchBreadthFirst SearchSeqColumn Location
	CTECycleClause: CycleColList CycleMarkColumn CycleMarkValue CycleMarkDefault CyclePathColumn Location
	ResTarget: Name Indirection Val Location
	SortBy: Node SortbyDir SortbyNulls UseOp Location
	GroupingSet: Kind Content Location
	WindowDef: Name Refname PartitionClause OrderClause FrameOptions StartOffset EndOffset Location

	RangeVar: Catalogname Schemaname Relname Inh Relpersistence Alias Location
	Alias: Aliasname Colnames
	RangeSubselect: Lateral Subquery Alias
	JoinExpr: Jointype IsNatural Larg Rarg UsingClause JoinUsingAlias Quals Alias
	RangeFunction: Lateral Ordinality IsRowsfrom Functions Alias Coldeflist
	ColumnDef: Colname TypeName IsLocal CollClause Location
	RangeTableSample: Relation Method Args Repeatable Location
	RangeTableFunc: Lateral Docexpr Rowexpr Namespaces Columns Alias Location
	RangeTableFuncCol: Colname TypeName ForOrdinality IsNotNull Colexpr Coldefexpr Location

	InsertStmt: Relation Cols SelectStmt OnConflictClause ReturningClause WithClause Override
	UpdateStmt: Relation TargetList WhereClause FromClause ReturningClause WithClause
	DeleteStmt: Relation UsingClause WhereClause ReturningClause WithClause
	ReturningClause: Exprs
	OnConflictClause: Action Infer TargetList WhereClause Location
	InferClause: IndexElems WhereClause Conname Location
	IndexElem: Name Expr Collation Opclass Ordering NullsOrdering
	MultiAssignRef: Source Colno Ncolumns
	SetToDefault: Location

	ColumnRef: Fields Location
	A_Star:
	A_Const: Val Isnull Location
	ParamRef: Number Location
	A_Expr: Kind Name Lexpr Rexpr RexprListStart RexprListEnd Location
	BoolExpr: Boolop Args Location
	NullTest: Arg Nulltesttype Location
	BooleanTest: Arg Booltesttype Location
	FuncCall: Funcname Args AggOrder AggFilter Over AggWithinGroup AggStar AggDistinct FuncVariadic Funcformat Location
	NamedArgExpr: Arg Name Argnumber Location
	TypeCast: Arg TypeName Location
	TypeName: Names Typmods Typemod ArrayBounds Location
	SubLink: SubLinkType Testexpr OperName Subselect Location
	CaseExpr: Arg Args Defresult Location
	CaseWhen: Expr Result Location
	CoalesceExpr: Args Location
	MinMaxExpr: Op Args Location
	SQLValueFunction: Op Typmod Location
	A_Indirection: Arg Indirection
	A_Indices: IsSlice Lidx Uidx
	RowExpr: Args RowFormat Location
	A_ArrayExpr: Elements ListStart ListEnd Location
	CollateClause: Arg Collname Location
	GroupingFunc: Args Location
	XmlExpr: Op Name NamedArgs Args Xmloption Indent Location
	XmlSerialize: Xmloption Expr TypeName Indent Location

	JsonTable: ContextItem Pathspec Passing Columns OnError Alias Lateral Location
	JsonTableColumn: Coltype Name TypeName Pathspec Format Wrapper Quotes Columns OnEmpty OnError Location
	JsonTablePathSpec: String_ Name NameLocation Location
	JsonObjectConstructor: Exprs Output AbsentOnNull Unique Location
	JsonArrayConstructor: Exprs Output AbsentOnNull Location
	JsonArrayQueryConstructor: Query Output Format AbsentOnNull Location
	JsonObjectAgg: Constructor Arg AbsentOnNull Unique
	JsonArrayAgg: Constructor Arg AbsentOnNull
	JsonAggConstructor: Output AggFilter AggOrder Over Location
	JsonFuncExpr: Op ContextItem Pathspec Passing Output OnEmpty OnError Wrapper Quotes Location
	JsonParseExpr: Expr Output UniqueKeys Location
	JsonScalarExpr: Expr Output Location
	JsonSerializeExpr: Expr Output Location
	JsonIsPredicate: Expr Format ItemType UniqueKeys Location
	JsonKeyValue: Key Value
	JsonValueExpr: RawExpr Format
	JsonArgument: Val Name
	JsonOutput: TypeName Returning
	JsonReturning: Format
	JsonFormat: FormatType Encoding Location
	JsonBehavior: Btype Expr Location
`)
