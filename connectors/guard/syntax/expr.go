package syntax

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Expr is an expression. Only what the rules need is kept.
type Expr struct {
	Kind          ExprKind
	Schema, Table string // qualifiers of a column or star; Schema also of a function, operator or type
	Name          string // the column, function, operator, type or field; a literal's text
	Class         Class  // of a literal, or that a cast gives
	Pos           int    // where a column, literal, parameter or plainly written call starts; else -1
	// SQL spells a typed literal, or the type of a cast, as the dialect writes it.
	SQL   string
	Args  []*Expr
	Query *Query
	// Negated marks NOT IN, NOT BETWEEN, NOT LIKE and IS NOT.
	Negated bool
	// Decorated marks a call with more than arguments: OVER, FILTER or ORDER BY. Their parts follow in Args.
	Decorated bool
	// Exact marks a cast or a typed literal whose type is text that is not padded, or a time without a zone.
	Exact bool
	// Keys counts the last of Args that only partition or sort rows, as in a window.
	Keys int
}

// ExprKind is the kind of an Expr.
type ExprKind uint8

const (
	Opaque   ExprKind = iota // built-in syntax that only computes, and may fail
	ColumnOf                 // a column, or a whole row where rows are values
	Star
	Literal
	Param
	And
	Or
	Not
	Is       // Name is NULL, TRUE or FALSE
	Compare  // Args[0] against each of the rest. Name is =, <>, <, <=, >, >=, BETWEEN, IN, = ANY, or empty for any other
	Like     // with no ESCAPE clause. Name is LIKE, ILIKE or GLOB
	Case     // conditions and results in turn, then the ELSE
	Operator // any other operator
	Call
	Builtin // a call that the grammar itself provides, such as COALESCE
	Cast
	Field    // (x).name, which may also be read as name(x)
	Search   // MATCH (Args[1:]) AGAINST (Args[0] Name). Name is the mode
	Subquery // one value
	Exists
	InQuery     // Args against the rows of Query, by the operator Name
	KeyList     // (a, b) in GROUP BY, which means a, b
	GroupingSet // ROLLUP, CUBE or GROUPING SETS
	Default     // the keyword, as a value to write
	Inserted    // VALUES(Args[0]), the value that an upsert would have inserted
)

// DefaultOf names the Builtin that gives a column's default.
const DefaultOf = "default"

// Wrapper names a sign or a collation, through which a key of ORDER BY or GROUP BY may still stand for an output.
const Wrapper = "±"

// ModuleSearch names the operation, and the function, by which a virtual table searches the column Args[1] for the words Args[0].
const ModuleSearch = "match"

// EachSet names a GroupingSet whose Args are its sets, as those of ROLLUP and CUBE are not.
const EachSet = "SETS"

// The modes of a Search.
const (
	NaturalSearch = "IN NATURAL LANGUAGE MODE"
	BooleanSearch = "IN BOOLEAN MODE"
	WidenedSearch = "WITH QUERY EXPANSION" // also looks for the words of what it finds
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
	ShortPeriod // an interval of under a hundred years
	Untyped     // a string literal or a parameter, which takes the type of what it meets
)

// ParamType is what the guard needs to know of the type that a parameter is sent with.
type ParamType struct {
	Class Class
	Exact bool // as in an Expr
}

// Numeric reports whether the class holds numbers.
func (c Class) Numeric() bool { return c == Integer || c == Decimal || c == Float }

// Ordered reports whether any two values of one type of the class compare without fail.
func (c Class) Ordered() bool { return Integer <= c && c <= Key }

var periodText = lazy.Regexp(`^([0-9]{1,3} ?(second|minute|hour|day|week|month)|[0-9]{1,2} ?year)s?$`)

// PeriodClass returns the class of an interval written as "7 days".
func PeriodClass(text string) Class {
	if periodText().MatchString(strings.ToLower(text)) {
		return ShortPeriod
	}
	return Other
}

// Mirrored maps each comparison of two values to the one that holds with its sides exchanged.
var Mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Node returns an expression with no position.
func Node(kind ExprKind, name string, args ...*Expr) *Expr {
	return &Expr{Kind: kind, Name: name, Args: args, Pos: -1}
}

// NegatedIf sets Negated, and returns e.
func (e *Expr) NegatedIf(negated bool) *Expr {
	e.Negated = negated
	return e
}

// CaseOf returns CASE [subject] WHEN … THEN … [ELSE otherwise] END.
func CaseOf(subject *Expr, arms [][2]*Expr, otherwise *Expr) *Expr {
	e := Node(Case, "")
	for _, arm := range arms {
		e.Args = append(e.Args, arm[0], arm[1])
	}
	// The subject stands once, so the first condition holds all of its comparisons.
	if subject != nil {
		compared := Node(Compare, "", subject)
		for i, arm := range arms {
			compared.Args = append(compared.Args, arm[0])
			e.Args[2*i] = Node(Opaque, "")
		}
		e.Args[0] = compared
	}
	if otherwise == nil {
		otherwise = &Expr{Kind: Literal, Class: NullClass, Pos: -1}
	}
	e.Args = append(e.Args, otherwise)
	return e
}

// Window returns a window's definition, given the bounds of its frame and the keys that partition and sort it.
func Window(bounds, keys []*Expr) *Expr {
	e := Node(Opaque, "", slices.Concat(bounds, keys)...)
	e.Keys = len(keys)
	return e
}

// Contains reports whether e or a part of it passes a test. It does not look into subqueries.
func (e *Expr) Contains(test func(*Expr) bool) bool {
	if e == nil {
		return false
	}
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(test) })
}

// HasSubquery reports whether any part of e is a query.
func (e *Expr) HasSubquery() bool {
	return e.Contains(func(part *Expr) bool { return part.Query != nil })
}

// steadyFunctions depend on nothing but their arguments.
var steadyFunctions = Set(`abs ceil ceiling floor round mod lower upper length char_length trim btrim ltrim rtrim substr substring left right
	replace concat concat_ws coalesce ifnull nullif if iif greatest least year month day date_format md5 hex unhex json_extract json_unquote
	count sum min max avg`)

// MayVaryByCall reports whether e calls a function that is not known to give the same each time.
func (e *Expr) MayVaryByCall() bool {
	return (e.Kind == Call || e.Kind == Builtin) && !steadyFunctions[strings.ToLower(e.Name)]
}

// Conjuncts returns the conditions that e joins with AND.
func (e *Expr) Conjuncts() []*Expr { return e.appendFlat(nil, And) }

// Operands returns the arguments of an AND or an OR, with those of any nested one of its kind in their place.
func (e *Expr) Operands() []*Expr { return e.appendFlat(nil, e.Kind) }

func (e *Expr) appendFlat(all []*Expr, kind ExprKind) []*Expr {
	if e == nil {
		return all
	}
	if e.Kind != kind {
		return append(all, e)
	}
	for _, arg := range e.Args {
		all = arg.appendFlat(all, kind)
	}
	return all
}

// IsModuleSearch reports whether e asks a virtual table's module to find words, its first operand, in a column, its second.
func (e *Expr) IsModuleSearch() bool {
	return (e.Kind == Opaque || e.Kind == Call) && len(e.Args) == 2 && strings.EqualFold(e.Name, ModuleSearch)
}
