package syntax

import (
	"regexp"
	"strings"
)

// Span is a range of bytes in a Text.
type Span struct{ Start, End int }

// Statement is what a dialect reports of one statement. Exactly one of Query and Write is set.
type Statement struct {
	Query *Query
	Write *Write
	// Patches spell out shorthands, such as TABLE t, so that each table stands in a FROM clause.
	Patches []Patch
}

// Patch replaces a span of the text.
type Patch struct {
	Span
	Text string
}

// Query is a SELECT, a VALUES list (Rows) or a set operation (Arms).
type Query struct {
	With     With
	Arms     []*Query
	Rows     [][]*Expr
	Items    []Item
	Distinct bool // rows are compared: DISTINCT, or any set operation but UNION ALL
	From     []*From
	Where    *Expr
	GroupBy  []*Expr
	Having   *Expr
	OrderBy  []*Expr // DISTINCT ON too
	Limit    *Expr
	Rest     []*Expr // offsets and windows
}

// With is a list of common table expressions.
type With struct {
	CTEs      []CTE
	Recursive bool
}

// CTE is one named subquery.
type CTE struct {
	Name    string
	Columns []string
	Query   *Query
	Open    bool // it has further columns, as from SEARCH or CYCLE
}

// Item is one entry of a select list.
type Item struct {
	Expr *Expr
	Name string // its alias, or the name that the database would give it; empty when unknown
}

// From is a table, a subquery, a table function (Calls) or a join (Left and Right).
type From struct {
	Table   *TableRef
	Query   *Query
	Lateral bool
	Calls   []*Expr // with Table, the arguments of a SQLite virtual table
	Alias   string
	Columns []string // column aliases

	Left, Right *From
	Join        JoinKind
	Natural     bool
	Using       []string
	On          *Expr
}

// JoinKind says which sides of a join keep their unmatched rows.
type JoinKind uint8

const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// TableRef is a name in a FROM clause, or a write's target.
type TableRef struct {
	Database, Schema, Name string
	Span                   Span   // the name, with Prefix and Suffix
	Prefix                 string // ONLY
	Suffix                 string // PARTITION (…)
	Hints                  Span   // what follows the alias: index hints or a sample. Empty, it marks that place
	Indexes                []string
	ForcesIndex            bool // the hints already limit which indexes are used
	Sampled                bool
}

// Write is an INSERT, UPDATE or DELETE on one table.
type Write struct {
	Verb    string // lower case
	With    With
	Target  *From
	Columns []string // those inserted or set
	Rows    *Query   // what is inserted; nil for DEFAULT VALUES
	Values  []*Expr  // what is set, and any other expression that sees the target's rows
	From    []*From
	Where   *Expr

	Upsert          []string // the columns that a conflict updates
	ConflictNames   []string // other names for the target's rows, such as excluded
	ConflictColumns []string // MySQL's aliases for the inserted values
	Returning       []Item
	// AfterVerb is where SQLite's OR ABORT would go; 0 when the statement has an OR clause of its own.
	AfterVerb int
}

// Expr is an expression. Only what the rules need is kept.
type Expr struct {
	Kind          ExprKind
	Schema, Table string // qualifiers of a column or star; Schema also of a function, operator or type
	Name          string // the column, function, operator, type or field; a literal's text
	Class         Class  // of a literal, or that a cast gives
	Pos           int    // where a column, literal, parameter or plainly written call starts; else -1
	// SQL spells a typed literal or the current time so that it can be repeated. Of a cast, it spells the type.
	SQL        string
	Args       []*Expr
	Query      *Query
	Descending bool // as a key of ORDER BY
}

// ExprKind is the kind of an Expr.
type ExprKind uint8

const (
	Opaque   ExprKind = iota // built-in syntax that only computes, and may fail
	ColumnOf                 // a column, or in Postgres a whole row
	Star
	Literal
	Param
	And
	Logic    // OR, NOT and IS tests, which never fail
	Compare  // Args[0] against each of the rest. Name is =, <>, <, <=, >, >=, between, in, any (= ANY), or empty for any other
	Like     // with no ESCAPE clause
	Case     // conditions and results in turn, then the ELSE
	Operator // any other operator
	Call
	Builtin // a call that the grammar itself provides, such as COALESCE
	Cast
	Field    // (x).name, which Postgres may also read as name(x)
	Search   // MATCH … AGAINST Args[0]. Name is empty when it widens the search by what it finds
	Subquery // one value
	Exists
	InQuery // Args against the rows of Query
)

// Class groups types by what can go wrong when their values are compared.
type Class uint8

const (
	Other Class = iota
	Integer
	Decimal
	Float
	String
	Boolean
	Time // dates and timestamps
	Key  // compares safely with its own type only: uuid, enums, addresses
	JSON
	NullClass
	Now         // the current time, to which a ShortPeriod can be added
	ShortPeriod // an interval of under a thousand years
	Untyped     // a string literal or a parameter, which takes the type of what it meets
)

// Node returns an expression with no position.
func Node(kind ExprKind, name string, args ...*Expr) *Expr {
	return &Expr{Kind: kind, Name: name, Args: args, Pos: -1}
}

// CaseOf returns CASE [subject] WHEN … THEN … [ELSE otherwise] END.
func CaseOf(subject *Expr, arms [][2]*Expr, otherwise *Expr) *Expr {
	e, compared := Node(Case, ""), Node(Compare, "", subject)
	for _, arm := range arms {
		if subject != nil { // it stands once, so the first condition holds all of its comparisons
			compared.Args, arm[0] = append(compared.Args, arm[0]), Node(Logic, "")
		}
		e.Args = append(e.Args, arm[0], arm[1])
	}
	if subject != nil {
		e.Args[0] = compared
	}
	if otherwise == nil {
		otherwise = &Expr{Kind: Literal, Class: NullClass, Pos: -1}
	}
	e.Args = append(e.Args, otherwise)
	return e
}

// Unless returns the name of a Compare, which a negated one does not have.
func Unless(negated bool, name string) string {
	if negated {
		return ""
	}
	return name
}

// SelectAll returns SELECT * FROM from.
func SelectAll(from *From) *Query {
	return &Query{Items: []Item{{Expr: Node(Star, "")}}, From: []*From{from}}
}

var periodText = regexp.MustCompile(`^[0-9]{1,3} ?(second|minute|hour|day|week|month|year)s?$`)

// PeriodClass returns the class of an interval written as "7 days".
func PeriodClass(text string) Class {
	if periodText.MatchString(strings.ToLower(text)) {
		return ShortPeriod
	}
	return Other
}

// GroupingSet names the Opaque node of ROLLUP, CUBE and GROUPING SETS, whose members may name outputs.
const GroupingSet = "grouping set"

// ReservedPrefix starts the names that the rewrite brings in. No statement may use it, so none can capture them.
const ReservedPrefix = "mcpolyglot_"

// Numeric reports whether the class holds numbers.
func (c Class) Numeric() bool { return c == Integer || c == Decimal || c == Float }
