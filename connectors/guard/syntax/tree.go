package syntax

import "github.com/mcpolyglot/mcpolyglot/schema/policy"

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
	With       With
	Arms       []*Query
	Matches    bool // some of Arms are joined by INTERSECT or EXCEPT
	Rows       [][]*Expr
	Items      []Item
	Distinct   bool // rows are compared: DISTINCT, or any set operation but UNION ALL
	DistinctOn []*Expr
	From       []*From
	Where      *Expr
	GroupBy    []*Expr
	Rollup     bool // GROUP BY … WITH ROLLUP
	Having     *Expr
	Windows    []*Expr // what the WINDOW clause computes
	OrderBy    []SortKey
	Limit      *Expr
	Offset     *Expr
}

// SortKey is one entry of ORDER BY.
type SortKey struct {
	Expr       *Expr
	Descending bool
	Nulls      string // FIRST, LAST or empty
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
	// Compares names the columns by which SEARCH or CYCLE compares rows. Those clauses also add columns.
	Compares []string
	Marks    []*Expr // the values that CYCLE sets
}

// Item is one entry of a select list.
type Item struct {
	Expr *Expr
	Name string // its alias, or the name that the database would give it; empty when unknown
	// NamedByText says that Name is the item's own text. In a subquery, the database may name it after a column in it instead.
	NamedByText bool
}

// From is a table, a subquery, a table function (Calls) or a join (Left and Right).
type From struct {
	Table   *TableRef
	Query   *Query
	Lateral bool
	Calls   []*Expr // with Table, the arguments of a virtual table
	Alias   string
	Columns []string // column aliases
	// Gives names the columns of a table function, if the text or the dialect says which they are.
	Gives []string
	// Inlinable is the span of a table function, with its alias, whose body the planner may merge into the query.
	Inlinable Span

	Left, Right *From
	Join        JoinKind
	Natural     bool
	Using       []string
	UsingAlias  string // USING (…) AS name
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

// Verb is the kind of a statement, in lower case.
type Verb = string

const (
	Select Verb = "select"
	Insert Verb = "insert"
	Update Verb = "update"
	Delete Verb = "delete"
)

// Write is an INSERT, UPDATE or DELETE on one table.
type Write struct {
	Verb    Verb
	With    With
	Target  *From
	Columns []string // those that an INSERT lists
	Rows    *Query   // what is inserted; nil for DEFAULT VALUES
	// Set is the assignments of an UPDATE, or of an INSERT on a conflict.
	Set []Assignment
	// SetInPart names the columns of which only an element or a field is given.
	SetInPart []string
	From      []*From
	Where     *Expr
	Limit     *Expr
	// Rest holds every other expression that sees the target's rows: sort keys, subscripts, and the conditions of a conflict.
	Rest      []*Expr
	Returning []Item

	// Sortable says that an ORDER BY may follow WHERE, and decides in which order the rows are written.
	Sortable bool
	// SkipsConflicts marks DO NOTHING and IGNORE.
	SkipsConflicts bool
	// ConflictKeys lists the columns of the key that an upsert names. Empty, any key may conflict.
	ConflictKeys []string
	// ConflictIndex is the constraint that ON CONFLICT names.
	ConflictIndex string
	// Respelled says that the parser read a stand-in for more of the text than names, so the tree may not be just the statement's.
	Respelled bool
	// InsertedName is the name that an upsert has for the row that it would have inserted.
	InsertedName string
	// InsertedColumns are aliases for that row's values.
	InsertedColumns []string
	// OtherNames are further names for the target's rows, such as old and new.
	OtherNames []string
	// AfterVerb is where OR ABORT would go; 0 when it cannot stand there.
	AfterVerb int
}

// Assignment sets columns to one value, which is a row if there are several.
type Assignment struct {
	Columns []string
	Value   *Expr
}

// SetColumns returns the columns of all assignments.
func (w *Write) SetColumns() []string {
	var columns []string
	for _, assignment := range w.Set {
		columns = append(columns, assignment.Columns...)
	}
	return columns
}

// Upserts reports whether the write is an INSERT that may update.
func (w *Write) Upserts() bool { return w.Verb == Insert && len(w.Set) > 0 }

// SelectAll returns SELECT * FROM from.
func SelectAll(from *From) *Query {
	return &Query{Items: []Item{{Expr: Node(Star, "")}}, From: []*From{from}}
}

// Exprs returns the expressions of the query's own clauses, but for those in FROM and WITH.
func (q *Query) Exprs() []*Expr {
	var all []*Expr
	for _, item := range q.Items {
		all = append(all, item.Expr)
	}
	for _, row := range q.Rows {
		all = append(all, row...)
	}
	for _, key := range q.OrderBy {
		all = append(all, key.Expr)
	}
	all = append(all, q.DistinctOn...)
	all = append(all, q.GroupBy...)
	all = append(all, q.Windows...)
	for _, e := range []*Expr{q.Where, q.Having, q.Limit, q.Offset} {
		if e != nil {
			all = append(all, e)
		}
	}
	return all
}

// ReservedPrefix starts the names that the rewrite brings in. No statement may use it, so none can capture them.
const ReservedPrefix = "mcpolyglot_"

// CTEPrefix is put before the name of each common table expression.
const CTEPrefix = ReservedPrefix + "with_"

// RemovedKey is the name that hidden JSON keys get while they are being removed.
const RemovedKey = ReservedPrefix + "removed"

// RowAlias names a table wherever the guard's own text reads it.
const RowAlias = ReservedPrefix + "row"

// Written returns the name as the statement has it.
func (r *TableRef) Written() string { return policy.Name{Schema: r.Schema, Table: r.Name}.String() }
