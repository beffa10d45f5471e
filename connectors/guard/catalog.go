package guard

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Catalog is a database's schema at one moment. A connector fills it in and calls Link; then it never changes.
type Catalog struct {
	Dialect *Dialect
	Version int64 // SQLite's count of schema changes
	// Tables holds every table of the source, and those system tables that its policy names.
	Tables     []*Table
	Database   string   // Postgres lets a name start with it
	SearchPath []string // the schemas that a bare name is looked up in
	// Foreign reports whether a name lies among the system tables, or in another MySQL database.
	Foreign func(schemaName, table string) bool
	// Others holds the lower-case names of the server's other MySQL databases, whose tables were not read.
	Others []string
	// Function says what calling a name would run.
	Function func(schemaName, name string) Function
	// Overloads lists the operators, and under "::type" the casts, that run a user-defined function.
	Overloads map[string][]Overload
	// FoldsTables is set when the names of tables ignore case.
	FoldsTables bool
	// MariaDB differs from MySQL in what subqueries and CTEs can see.
	MariaDB bool
	// Types holds the names of the Postgres types that belong to no table.
	Types map[string]bool
	// Arrays gives the element type of each Postgres array type.
	Arrays map[uint32]ArrayType

	byName map[string][]*Table // by lower-case bare name
	memory memory
	open   *Guard // restricts nothing
}

// ArrayType says how to read an array's text.
type ArrayType struct {
	Element   uint32
	Delimiter byte
}

// Function is the kind of code behind a name.
type Function struct {
	Kind   FunctionKind
	Schema string // where it lives. A bare call is pinned to it, so that no other overload can answer
	// Rivals are the schemas of user-defined functions of the same name that the call might mean instead.
	Rivals []string
	Shared bool // an extension in another schema adds overloads, which pinning would shut out
	Unary  bool // it can take one argument, so Postgres may read x.name as a call
}

// FunctionKind says whether a function may be called.
type FunctionKind uint8

const (
	UnknownFunction FunctionKind = iota
	PureFunction                 // built in or from an extension, and only computes
	BlockedFunction              // runs SQL, reads server state or has effects
	UserFunction
)

// Overload is a user-defined operator or cast.
type Overload struct {
	Schema, Function string
	Operands         []Operand
}

// Operand is a type that an Overload takes.
type Operand struct {
	Class       Class
	Polymorphic bool
}

// Table is a table or view.
type Table struct {
	Name    schema.Name
	Comment string
	Columns []*Column
	Indexes []*Index
	Keys    []*ForeignKey
	Checks  [][]string // the columns that each CHECK constraint reads

	// View is also set for materialized views, and for virtual and foreign tables.
	View bool
	// Definition is the SELECT that gives a view's rows. Empty, the view could reach anything.
	Definition  string
	Parents     []*Table // of a partition or child table
	Partition   bool
	Partitioned bool     // it has partitions or children, or is made to
	SplitBy     []string // the names in its partition key
	Owner       *Table   // of a shadow table

	Triggers   bool // triggers or rules may change further rows
	Replaces   bool // a constraint says ON CONFLICT REPLACE
	NoRollback bool
	Small      bool // so small that any plan will do

	// ID and Version let a connector tell that the table is still as it was read.
	ID      uint32
	Version string

	children     []*Table
	referencedBy []*ForeignKey
	reachOnce    sync.Once
	reached      *reach
}

// Column is a column of a Table.
type Column struct {
	Name, Type, Comment string
	Collation           string
	TypeID              uint32
	Class               Class
	Nullable            bool
	PrimaryKey          bool
	Generated           bool // by AUTO_INCREMENT
	Stamped             bool // by ON UPDATE CURRENT_TIMESTAMP
	Enum                []string
	// Inputs are the names that a computed column reads, or the column that a name such as rowid stands for.
	Inputs []string
	// Implicit marks a column that * leaves out.
	Implicit bool
	// Pseudo marks a name, such as rowid, that is no column of the table's own.
	Pseudo bool
	// Ungroupable marks a type with no equality.
	Ungroupable bool
}

// Index is an index of a Table.
type Index struct {
	Name    string
	Columns []string // its keys; an expression is empty
	Reads   []string // the names in its expressions and its condition
	Unique  bool
	Partial bool
}

// ForeignKey is a reference from Table to Target. Table is nil when it lies outside the catalog.
type ForeignKey struct {
	Table, Target          *Table
	Columns, TargetColumns []string
	OnDelete, OnUpdate     Action
}

// Action is what a foreign key does to the referring rows.
type Action uint8

const (
	NoAction Action = iota
	Cascade
	SetColumns // to NULL or their defaults
)

// ActionOf reads an action as SQL spells it.
func ActionOf(rule string) Action {
	return map[string]Action{"CASCADE": Cascade, "SET NULL": SetColumns, "SET DEFAULT": SetColumns}[rule]
}

// Link records the foreign keys and builds the catalog's indexes.
func (c *Catalog) Link(keys []*ForeignKey) *Catalog {
	slices.SortFunc(c.Tables, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Table, b.Name.Table))
	})
	c.byName = make(map[string][]*Table, len(c.Tables))
	for _, t := range c.Tables {
		key := strings.ToLower(t.Name.Table)
		c.byName[key] = append(c.byName[key], t)
		for _, parent := range t.Parents {
			parent.children = append(parent.children, t)
		}
	}
	for _, t := range c.Tables {
		found := c.Lookup("", t.Name.Table)
		t.Name.Elsewhere = found != t && (found != nil || len(c.byName[strings.ToLower(t.Name.Table)]) > 1)
	}
	for _, key := range keys {
		if key.Target == nil {
			continue
		}
		key.Target.referencedBy = append(key.Target.referencedBy, key)
		if key.Table != nil {
			key.Table.Keys = append(key.Table.Keys, key)
		}
	}
	c.open = New(c, nil)
	return c
}

// Lookup returns the table that the database would take a name for, or nil.
func (c *Catalog) Lookup(schemaName, name string) *Table {
	folds := c.FoldsTables || c.Dialect.Family == MySQL && strings.EqualFold(schemaName, "information_schema")
	same := func(a, b string) bool {
		return a == b || folds && c.Dialect.Family.fold(a) == c.Dialect.Family.fold(b)
	}
	path := c.SearchPath
	if schemaName != "" {
		path = []string{c.schemaOf(schemaName)}
	}
	candidates := c.byName[strings.ToLower(name)]
	for _, s := range path {
		for _, t := range candidates {
			if same(t.Name.Table, name) && same(t.Name.Schema, s) {
				return t
			}
		}
	}
	return nil
}

// schemaOf returns a written schema as Table.Name has it. SQLite's tables have none, and are written under main.
func (c *Catalog) schemaOf(written string) string {
	if c.Dialect.Family == SQLite && strings.EqualFold(written, "main") {
		return ""
	}
	return written
}

// Matching returns the tables that a bare or qualified name matches in any case.
func (c *Catalog) Matching(name string) []*Table {
	name = strings.ToLower(name)
	tables := slices.Clone(c.byName[name])
	for i, r := range name {
		if r != '.' {
			continue
		}
		for _, t := range c.byName[name[i+1:]] {
			if strings.EqualFold(t.Name.Schema, c.schemaOf(name[:i])) {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// QuotedName returns the table's full name as SQL.
func (c *Catalog) QuotedName(t *Table) string {
	f := c.Dialect.Family
	return f.Quote(cmp.Or(t.Name.Schema, "main")) + "." + f.Quote(t.Name.Table)
}

// ShortName returns the shortest name that leads to the table.
func (c *Catalog) ShortName(t *Table) string {
	if c.Lookup("", t.Name.Table) == t {
		return t.Name.Table
	}
	return t.Name.String()
}

// Column returns the column with this name in any case, or nil.
func (t *Table) Column(name string) *Column {
	var found *Column
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
		if found == nil && strings.EqualFold(c.Name, name) {
			found = c
		}
	}
	return found
}

// changedWith returns the named columns and all that change with them: those that they stand for, or that are computed from them.
func (t *Table) changedWith(names []string) []string {
	changed := slices.Clone(names)
	for i := 0; i < len(changed); i++ {
		set := t.Column(changed[i])
		for _, c := range t.Columns {
			follows := !c.Pseudo && containsFold(c.Inputs, changed[i]) || set != nil && set.Pseudo && containsFold(set.Inputs, c.Name)
			if follows && !containsFold(changed, c.Name) {
				changed = append(changed, c.Name)
			}
		}
	}
	return changed
}

// ReferencedBy returns the foreign keys that point at the table.
func (t *Table) ReferencedBy() []*ForeignKey { return t.referencedBy }

// lineage returns t and all that it is a partition or child of.
func (t *Table) lineage() []*Table {
	tables := []*Table{t}
	for _, parent := range t.Parents {
		tables = append(tables, parent.lineage()...)
	}
	return tables
}

// descendants returns the partitions and children whose rows t shows.
func (t *Table) descendants() []*Table {
	var tables []*Table
	for _, child := range t.children {
		tables = append(append(tables, child), child.descendants()...)
	}
	return tables
}
