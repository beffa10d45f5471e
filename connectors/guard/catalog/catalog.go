// Package catalog is the guard's picture of a database's schema: plain data that a connector fills in.
//
// A field's tag is its name in a lock. lock_test.go says why each field tagged "-" is left out, or how it is kept.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Catalog is a database's schema at one moment. A connector fills it in and calls Link; then it never changes.
type Catalog struct {
	Dialect *syntax.Dialect `json:"-"`
	Version int64           `json:"-"` // the database's count of schema changes, if it keeps one
	// Tables holds every table of the source, and those system tables that its policy names.
	Tables     []*Table `json:"-"`
	Database   string   `json:"-"`          // a table's name may start with it
	SearchPath []string `json:"searchPath"` // the schemas that a bare name is looked up in
	// Others holds the lower-case names of the server's other databases, where schemas are databases.
	Others []string `json:"-"`
	// Broken says, by lower-case name, why a table or view cannot be read at all. The caller may be told.
	Broken map[string]string `json:"broken"`
	// LastSafeRune is the highest character that the server surely keeps as it is in a name. Zero stands for all of them.
	LastSafeRune rune `json:"-"`
	// FoldsTables is set when the names of tables ignore case.
	FoldsTables bool `json:"foldsTables"`

	// Functions holds every function by its name, in lower case where the dialect folds them.
	Functions    map[string][]Function `json:"-"`
	FunctionPath []string              `json:"functionPath"` // the schemas that a bare call or type is looked up in
	// Overloads lists the operators, and under "::type" the casts, that are not built in.
	Overloads map[string][]Overload `json:"overloads"`
	// Types gives the schemas that have a type of some name which belongs to no table, where tables are types.
	Types map[string][]string `json:"-"`
	// LookupTypes holds the names of the types whose text, or a part of it, is looked up among the database's names.
	LookupTypes map[string]bool `json:"lookupTypes,omitempty"`
	// ActiveResults gives, by a user-defined function's name, the types of its results that Overloads or LookupTypes has.
	ActiveResults map[string][]string `json:"activeResults,omitempty"`
	// Arrays gives the element type of each array type.
	Arrays map[uint32]ArrayType `json:"-"`

	byName    map[string][]*Table // by lower-case bare name
	byHolder  map[string][]*Table
	inventory func() *policy.Inventory
}

// ArrayType says how to read an array's text.
type ArrayType struct {
	Element   uint32
	Delimiter byte
}

// Link records the foreign keys and builds the catalog's indexes.
func (c *Catalog) Link(keys []*ForeignKey) *Catalog {
	slices.SortFunc(c.Tables, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Table, b.Name.Table))
	})
	c.inventory = sync.OnceValue(c.takeInventory)
	c.byHolder = map[string][]*Table{}
	c.byName = make(map[string][]*Table, len(c.Tables))
	for _, t := range c.Tables {
		key := strings.ToLower(t.Name.Table)
		c.byName[key] = append(c.byName[key], t)
		for _, holder := range t.HeldBy {
			c.byHolder[holder] = append(c.byHolder[holder], t)
		}
		for _, parent := range t.Parents {
			parent.children = append(parent.children, t)
		}
	}
	for _, t := range c.Tables {
		found := c.Lookup("", t.Name.Table)
		t.Name.Elsewhere = found != t && (found != nil || len(c.Named(t.Name.Table)) > 1)
	}
	for _, key := range keys {
		key.link()
	}
	return c
}

func (key *ForeignKey) link() {
	if key.Target != nil {
		key.Target.referencedBy = append(key.Target.referencedBy, key)
	}
	switch {
	case key.Table == nil:
	case key.Target == nil:
		key.Table.keysOutside = append(key.Table.keysOutside, key)
	default:
		key.Table.Keys = append(key.Table.Keys, key)
	}
}

// Named returns the tables of any schema that have this bare name, in any case.
func (c *Catalog) Named(name string) []*Table { return c.byName[strings.ToLower(name)] }

// HasType reports whether any schema has a type of this name that belongs to no table.
func (c *Catalog) HasType(name string) bool {
	_, found := c.Types[name]
	return found
}

// LookupType reports whether the database is sure to take a name for a type, and returns the table whose row that is, if any.
func (c *Catalog) LookupType(schemaName, name string) (row *Table, found bool) {
	path := c.FunctionPath
	if schemaName != "" {
		path = []string{schemaName}
	}
	for _, s := range path {
		if t := c.Lookup(s, name); t != nil {
			return t, true
		}
		if slices.Contains(c.Types[name], s) {
			return nil, true
		}
		// The arrays of tables have such names, by no fixed rule, and one could come before the next schema's type.
		if strings.HasPrefix(name, "_") && s != c.Dialect.BuiltinSchema {
			break
		}
	}
	return nil, false
}

// HeldIn returns the tables whose rows are a part of a type.
func (c *Catalog) HeldIn(typeName string) []*Table { return c.byHolder[typeName] }

// Lookup returns the table that the database would take a name for, or nil.
func (c *Catalog) Lookup(schemaName, name string) *Table {
	d := c.Dialect
	folds := c.FoldsTables || (d.SchemasAreDatabases && strings.EqualFold(schemaName, "information_schema"))
	same := func(a, b string) bool { return a == b || (folds && d.Fold(a) == d.Fold(b)) }
	path := c.SearchPath
	if schemaName != "" {
		path = []string{c.SchemaOf(schemaName)}
	}
	candidates := c.Named(name)
	for _, s := range path {
		for _, t := range candidates {
			if same(t.Name.Table, name) && same(t.Name.Schema, s) {
				return t
			}
		}
	}
	return nil
}

// SameAlias reports whether the database takes two names of tables, or of their aliases, for the same.
func (c *Catalog) SameAlias(a, b string) bool {
	return a == b || (c.FoldsTables && c.Dialect.Fold(a) == c.Dialect.Fold(b))
}

// Foreign reports whether a name lies among the system tables, or in another database.
func (c *Catalog) Foreign(schemaName, table string) bool {
	if c.Dialect.SchemasAreDatabases {
		return schemaName != "" && !slices.Contains(c.SearchPath, schemaName)
	}
	return c.Dialect.IsSystem(schemaName, table)
}

// SchemaOf returns a written schema as Table.Name has it.
func (c *Catalog) SchemaOf(written string) string {
	if strings.EqualFold(written, c.Dialect.OnlySchema) {
		return ""
	}
	return written
}

// Matching returns the tables that a bare or qualified name matches in any case.
func (c *Catalog) Matching(name string) []*Table {
	tables := slices.Clone(c.Named(name))
	for i, r := range name {
		if r != '.' {
			continue
		}
		for _, t := range c.Named(name[i+1:]) {
			if strings.EqualFold(t.Name.Schema, c.SchemaOf(name[:i])) {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// QuotedName returns the table's full name as SQL.
func (c *Catalog) QuotedName(t *Table) string {
	d := c.Dialect
	return d.Quote(cmp.Or(t.Name.Schema, d.OnlySchema)) + "." + d.Quote(t.Name.Table)
}

// ShortName returns the shortest name that leads to the table.
func (c *Catalog) ShortName(t *Table) string {
	if c.Lookup("", t.Name.Table) == t {
		return t.Name.Table
	}
	return t.Name.String()
}

// SameCTE reports whether the database takes a name for that of a common table expression.
func (c *Catalog) SameCTE(a, b string) bool {
	return c.SameAlias(a, b) || (c.Dialect.FoldsCTENames && c.Dialect.Fold(a) == c.Dialect.Fold(b))
}
