package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Table is a table or view.
type Table struct {
	Name    policy.Name   `json:"-"`
	Comment string        `json:"-"`
	Columns []*Column     `json:"columns"`
	Indexes []*Index      `json:"indexes"`
	Keys    []*ForeignKey `json:"-"`
	Checks  [][]string    `json:"checks"` // the columns that each CHECK constraint reads

	// View is also set for materialized views, and for virtual and foreign tables.
	View bool `json:"view"`
	// Definition is the SELECT that gives a view's rows. Empty, the view could reach anything.
	Definition string `json:"-"`
	// Unreadable says why a view has no Definition, or a table is known only in part, such as a privilege that the account lacks.
	Unreadable  string   `json:"unreadable"`
	Parents     []*Table `json:"-"` // of a partition or child table
	Partition   bool     `json:"partition"`
	Partitioned bool     `json:"partitioned"` // it has partitions or children, or is made to
	SplitBy     []string `json:"splitBy"`     // the names in its partition key
	StoredBy    []string `json:"storedBy"`    // the columns by which the rows are kept sorted, as under a clustered primary key
	Owner       *Table   `json:"-"`           // of a shadow table

	Triggers     bool `json:"triggers"`    // triggers or rules may change further rows
	RowSecurity  bool `json:"rowSecurity"` // the database adds conditions of its own, which may read any table
	Replaces     bool `json:"replaces"`    // a constraint says ON CONFLICT REPLACE
	Ignores      bool `json:"ignores"`     // a constraint says ON CONFLICT IGNORE
	NoRollback   bool `json:"noRollback"`
	Materialized bool `json:"materialized,omitempty"` // a view whose rows are stored
	Small        bool `json:"-"`                      // any plan will do. It counts hidden rows, so no text may depend on it

	// RowPolicies joins by OR those conditions of its row security that may look a table up. One that is unknown is left empty, so the text does not parse.
	RowPolicies string `json:"-"`
	// PolicyTests holds the columns that each test in its row security reads of an updated row. AND, OR and NOT join tests.
	PolicyTests [][]string `json:"policyTests,omitempty"`
	// PolicyReads names the columns that its row security reads, for any command.
	PolicyReads []string `json:"policyReads,omitempty"`

	// HeldBy names those of Catalog.Types that have its row as a part.
	HeldBy []string `json:"heldBy,omitempty"`

	// Ungranted is set where the account has no privilege on the table, which is then not listed.
	Ungranted bool `json:"-"`

	// ID and Version let a connector tell that the table is still as it was read.
	ID      uint32 `json:"-"`
	Version string `json:"-"`

	children     []*Table
	referencedBy []*ForeignKey
	keysOutside  []*ForeignKey
}

// Column is a column of a Table.
type Column struct {
	Name       string       `json:"name"`
	Type       string       `json:"type"`
	Comment    string       `json:"-"`
	Collation  string       `json:"-"`
	Class      syntax.Class `json:"class"`
	Nullable   bool         `json:"nullable"`
	PrimaryKey bool         `json:"primaryKey"`
	Default    string       `json:"default"`            // as the database prints it; empty for NULL or none
	Generated  bool         `json:"generated"`          // from a counter, as by AUTO_INCREMENT or a sequence
	BaseType   string       `json:"baseType,omitempty"` // where Type is a domain or an array, what that is made of
	Fresh      bool         `json:"fresh"`              // its default is a new value each time, from a counter or at random
	Stamped    bool         `json:"stamped"`            // by ON UPDATE CURRENT_TIMESTAMP
	Enum       []string     `json:"enum"`
	// Inputs are the names that a computed column reads, or the column that a name such as rowid stands for.
	Inputs []string `json:"inputs"`
	// FillsNull marks a computed column that may have a value where all of its inputs are null.
	FillsNull bool `json:"fillsNull,omitempty"`
	// Sequential marks a default whose values may tell in which order they were made, as those of a counter, a running clock or a random series do.
	Sequential bool `json:"sequential,omitempty"`
	// Skipped marks a column that * shows, and that an INSERT with no column list passes over.
	Skipped bool `json:"skipped,omitempty"`
	// Implicit marks a column that * leaves out.
	Implicit bool `json:"implicit"`
	// Pseudo marks a name, such as rowid, that is no column of the table's own.
	Pseudo bool `json:"pseudo"`
	// ActiveType names its type, if Catalog.LookupTypes has it, or Catalog.Overloads has a check or an indirect cast for it.
	ActiveType string `json:"activeType,omitempty"`
	// Ungroupable marks a type with no equality.
	Ungroupable bool `json:"ungroupable"`

	// TypeID and Number let a connector tell that the column is still as it was read.
	TypeID uint32 `json:"-"`
	Number uint16 `json:"-"`
}

// Index is an index of a Table.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"` // its keys; an expression is empty
	Reads   []string `json:"reads"`   // the names in its expressions and its condition
	Carries []string `json:"carries"` // columns that it stores and does not sort by
	Unique  bool     `json:"unique"`
	Partial bool     `json:"partial"`
	// Conflicts marks an exclusion constraint, or a unique index under which NULL equals NULL.
	Conflicts bool `json:"conflicts"`
	// FillsNull marks an index with an expression that may have a value where all that it reads is null.
	FillsNull bool `json:"fillsNull,omitempty"`
	// Loose marks an index that may compare otherwise than = does: it has a collation or an operator class of its own, or keeps a prefix.
	Loose bool `json:"loose"`
	// Deferred marks a unique index that several rows may share until their transaction ends.
	Deferred bool `json:"deferred,omitempty"`
	// TestedFirst marks a unique index that may refuse a new row before that row has taken an id.
	TestedFirst bool `json:"testedFirst,omitempty"`
	// Unusable marks an index that writes maintain but no plan may use.
	Unusable bool `json:"unusable"`
}

// ForeignKey is a reference from Table to Target. Either is nil when it lies outside the catalog.
type ForeignKey struct {
	Table         *Table   `json:"-"`
	Target        *Table   `json:"-"`
	Columns       []string `json:"columns"`
	TargetColumns []string `json:"targetColumns"`
	OnDelete      Action   `json:"onDelete"`
	OnUpdate      Action   `json:"onUpdate"`
	// Copy marks a key that the database made for a partition, at either end, from a key of its parent's.
	Copy bool `json:"copy,omitempty"`
	// Unvalidated marks a key that the database enforces, and says that old rows may break.
	Unvalidated bool `json:"unvalidated,omitempty"`
	// Comparisons says how the key compares each of Columns, where a bare = might do otherwise.
	Comparisons map[string]Comparison `json:"comparisons,omitempty"`
}

// Comparison is SQL for how a foreign key compares a column with the one that it refers to.
type Comparison struct {
	Operator string `json:"operator"`
	// TargetCast and Cast each follow their column.
	TargetCast string `json:"targetCast"`
	Cast       string `json:"cast"`
	// Union is set for a period, which several rows may cover between them. It is the format of the condition that theirs hold the row's.
	Union string `json:"union,omitempty"`
}

// SameEnds reports whether two keys lead from the same columns to the same columns of one table.
func (key *ForeignKey) SameEnds(other *ForeignKey) bool {
	return key.Target == other.Target && slices.Equal(key.Columns, other.Columns) && slices.Equal(key.TargetColumns, other.TargetColumns) &&
		maps.Equal(key.Comparisons, other.Comparisons)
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
	switch rule {
	case "CASCADE":
		return Cascade
	case "SET NULL", "SET DEFAULT":
		return SetColumns
	}
	return NoAction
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

// Virtual reports whether a module keeps the table's rows, and finds them in its own way.
func (t *Table) Virtual() bool { return t.View && t.HasRowID() }

// HasRowID reports whether the table has a name, such as rowid, that is no column of its own.
func (t *Table) HasRowID() bool {
	return slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Pseudo })
}

// WithInputs returns the named columns and all that they are computed from.
func (t *Table) WithInputs(names []string) []string {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		column := t.Column(names[i])
		if column == nil {
			continue
		}
		for _, input := range column.Inputs {
			if c := t.Column(input); c != nil && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// Computed reports whether the database works the column out from others.
func (c *Column) Computed() bool { return len(c.Inputs) > 0 && !c.Pseudo }

// Unlisted returns the columns that take the values of an INSERT with no column list, in order.
func (t *Table) Unlisted() (names []string) {
	for _, c := range t.Columns {
		if !c.Implicit && !c.Skipped {
			names = append(names, c.Name)
		}
	}
	return names
}

// ChangedWith returns the named columns and all that change with them: their other names, and those that are computed from them.
func (t *Table) ChangedWith(names []string) []string {
	changed, columns := slices.Clone(names), slices.Clip(t.Columns)
	for _, child := range t.Descendants() { // it may compute columns that its parent lacks or stores
		for _, c := range child.Columns {
			if c.Computed() {
				columns = append(columns, c)
			}
		}
	}
	for i := 0; i < len(changed); i++ {
		set := t.Column(changed[i])
		for _, c := range columns {
			computedFromIt := c.Computed() && HasName(c.Inputs, changed[i])
			behindIt := set != nil && set.Pseudo && HasName(set.Inputs, c.Name)
			standsForIt := c.Pseudo && len(c.Inputs) == 1 && HasName(c.Inputs, changed[i])
			if (computedFromIt || behindIt || standsForIt) && !HasName(changed, c.Name) {
				changed = append(changed, c.Name)
			}
		}
	}
	return changed
}

// ReferencedBy returns the foreign keys that point at the table.
func (t *Table) ReferencedBy() []*ForeignKey { return t.referencedBy }

// AllKeys returns Keys, and the foreign keys that lead out of the catalog.
func (t *Table) AllKeys() []*ForeignKey { return slices.Concat(t.Keys, t.keysOutside) }

// UniqueKeys returns the indexes that can refuse a row. A primary key that has no index is among them.
func (t *Table) UniqueKeys() []*Index {
	primary := &Index{Unique: true}
	for _, c := range t.Columns {
		if c.PrimaryKey {
			primary.Columns = append(primary.Columns, c.Name)
		}
	}
	keys := slices.DeleteFunc(slices.Clone(t.Indexes), func(i *Index) bool { return !i.Unique && !i.Conflicts })
	if len(primary.Columns) == 1 && !slices.ContainsFunc(keys, func(i *Index) bool { return slices.Equal(i.Columns, primary.Columns) }) {
		keys = append(keys, primary)
	}
	return keys
}

// TellsRowsApart reports whether no two rows can ever be equal in these columns.
func (t *Table) TellsRowsApart(columns []string) bool {
	return !t.HasHeirs() && slices.ContainsFunc(t.UniqueKeys(), func(index *Index) bool {
		hasOthers := slices.ContainsFunc(index.Columns, func(name string) bool { return !HasName(columns, name) })
		return index.Unique && !index.Partial && !index.Loose && !index.Deferred && !hasOthers
	})
}

// Lineage returns t and all that it is a partition or child of.
func (t *Table) Lineage() []*Table {
	tables := []*Table{t}
	for _, parent := range t.Parents {
		tables = append(tables, parent.Lineage()...)
	}
	return tables
}

// Within reports whether t is whole, or one of its partitions at any depth. Only then do the keys of whole cover its rows.
func (t *Table) Within(whole *Table) bool {
	return t == whole || (t.Partition && slices.ContainsFunc(t.Parents, func(parent *Table) bool { return parent.Within(whole) }))
}

// ChosenBy returns the names in the partition keys above t, which decide whether a row lies in it.
func (t *Table) ChosenBy() (names []string) {
	for _, parent := range t.Lineage()[1:] {
		names = append(names, parent.SplitBy...)
	}
	return names
}

// Descendants returns the partitions and children whose rows t shows.
func (t *Table) Descendants() []*Table {
	var tables []*Table
	for _, child := range t.children {
		tables = append(tables, child)
		tables = append(tables, child.Descendants()...)
	}
	return tables
}

// Family returns t, its ancestors and its descendants.
func (t *Table) Family() []*Table { return append(t.Lineage(), t.Descendants()...) }

// Kin returns Family, and the other parents of its descendants, which show some of the same rows.
func (t *Table) Kin() []*Table {
	kin := t.Family()
	for _, child := range t.Descendants() {
		if len(child.Parents) > 1 {
			kin = append(kin, child.Lineage()...)
		}
	}
	return kin
}

// HasHeirs reports whether other tables inherit from t without being its partitions. Its keys do not cover their rows.
func (t *Table) HasHeirs() bool {
	return slices.ContainsFunc(t.children, func(child *Table) bool { return !child.Partition })
}

// Names returns every name that the index's keys, expressions and condition read.
func (i *Index) Names() []string { return slices.Concat(i.Columns, i.Reads) }

// HasName reports whether a list holds a name, in any case.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// ShareName reports whether two lists have a name in common, in any case.
func ShareName(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return HasName(b, name) })
}

// Index returns the index with this name in any case, or nil.
func (t *Table) Index(name string) *Index {
	for _, index := range t.Indexes {
		if strings.EqualFold(index.Name, name) {
			return index
		}
	}
	return nil
}
