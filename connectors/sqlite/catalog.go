package sqlite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func isSystem(schemaName, table string) bool {
	table = strings.ToLower(table)
	return schemaName != "" && !strings.EqualFold(schemaName, "main") || strings.HasPrefix(table, "sqlite_") ||
		strings.HasPrefix(table, "pragma_") || table == "dbstat"
}

// reader builds a catalog from the pragmas.
type reader struct {
	*conn
	catalog *catalog.Catalog
	sql     map[string]string // CREATE statements by name
	err     error
}

// pragma returns nothing for an object that cannot be read, such as a broken view.
func (r *reader) pragma(name, argument string) [][]string {
	rows, err := r.rows("PRAGMA main." + name + "(" + Dialect.Quote(argument) + ")")
	if !errors.Is(err, sqlite3.ERROR) {
		r.err = cmp.Or(r.err, err)
	}
	return rows
}

func (c *conn) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	c.db.SetInterrupt(ctx)
	defer c.version.Reset()
	version, err := c.readVersion()
	objects, objectsErr := c.rows("SELECT type, name, tbl_name, sql FROM main.sqlite_schema")
	functions, functionsErr := c.rows("PRAGMA function_list")
	if err := cmp.Or(err, objectsErr, functionsErr); err != nil {
		return nil, translate(err, nil)
	}
	r := &reader{conn: c, sql: map[string]string{}, catalog: &catalog.Catalog{Dialect: Dialect, Version: version,
		SearchPath: []string{""}, FoldsTables: true, Broken: map[string]string{}, Functions: readFunctions(functions), FunctionPath: []string{""}}}
	triggered := map[string]bool{}
	for _, row := range objects {
		if row[0] == "trigger" {
			triggered[strings.ToLower(row[2])] = true
		} else {
			r.sql[row[1]] = row[3]
		}
	}
	byName := map[string]*catalog.Table{}
	add := func(name string) {
		key, t := strings.ToLower(name), r.table(name)
		switch {
		case len(t.Columns) == 0 && r.sql[name] != "":
			r.catalog.Broken[key] = whyBroken(r.sql[name])
		case len(t.Columns) > 0 && byName[key] == nil:
			t.Triggers, byName[key] = triggered[key], t
			r.catalog.Tables = append(r.catalog.Tables, t)
		}
	}
	for _, row := range objects {
		if (row[0] == "table" || row[0] == "view") && !strings.HasPrefix(row[1], "sqlite_") {
			add(row[1])
		}
	}
	for _, name := range sqlsource.NamedTables(c.source) {
		if strings.HasPrefix(name.Table, "sqlite_") {
			add(name.Table)
		}
	}
	var keys []*catalog.ForeignKey
	for _, t := range r.catalog.Tables {
		t.Owner = r.ownerOf(t, byName)
		keys = append(keys, r.foreignKeys(t, byName)...)
	}
	return r.catalog.Link(keys), translate(r.err, nil)
}

func (r *reader) table(name string) *catalog.Table {
	t := &catalog.Table{Name: policy.Name{Table: name, System: strings.HasPrefix(name, "sqlite_")}}
	var hidden []*catalog.Column
	var stored, key []string
	for _, row := range r.pragma("table_xinfo", name) {
		column := &catalog.Column{Name: row[1], Type: cmp.Or(row[2], "ANY"), Class: classOf(row[2]), Nullable: row[3] == "0", PrimaryKey: row[5] != "0"}
		if !strings.EqualFold(row[4], "null") {
			column.Default, column.Fresh = row[4], makesNewValues().MatchString(row[4])
		}
		column.Skipped = row[6] == "2" || row[6] == "3" // generated
		t.Columns = append(t.Columns, column)
		if row[6] == "1" {
			hidden = append(hidden, column)
			continue
		}
		stored = append(stored, column.Name)
		if column.PrimaryKey {
			key = append(key, column.Name)
		}
	}
	// A virtual table's hidden columns search, rank or quote all of the others.
	for _, column := range hidden {
		column.Implicit, column.Pseudo, column.Inputs = true, true, stored
	}
	hasRowID := readDefinition(t, r.sql[name], stored)
	isRowID := hasRowID && len(key) == 1 && strings.EqualFold(t.Column(key[0]).Type, "integer")
	if isRowID || !hasRowID {
		t.StoredBy = key
	}
	if isRowID {
		t.Column(key[0]).Nullable, t.Column(key[0]).Fresh = false, true
	} else {
		key = nil
	}
	if findsRowsByAnyColumn(r.sql[name]) {
		t.StoredBy = stored
	}
	if rowIDMayBeColumn(r.sql[name], stored) {
		key = stored
	}
	for _, alias := range []string{"rowid", "oid", "_rowid_"} {
		if hasRowID && len(stored) > 0 && t.Column(alias) == nil {
			t.Columns = append(t.Columns, &catalog.Column{Name: alias, Class: syntax.Integer, Implicit: true, Pseudo: true, Inputs: key})
		}
	}
	for _, row := range r.pragma("index_list", name) {
		t.Indexes = append(t.Indexes, r.index(t, row))
	}
	return t
}

func (r *reader) index(t *catalog.Table, listed []string) *catalog.Index {
	index := &catalog.Index{Name: listed[1], Unique: listed[2] == "1", Partial: listed[4] == "1"}
	for _, row := range r.pragma("index_xinfo", index.Name) {
		if row[5] != "1" { // what follows the key
			continue
		}
		index.Columns = append(index.Columns, row[2])
		if c := t.Column(row[2]); c != nil && !strings.EqualFold(row[4], cmp.Or(c.Collation, "binary")) {
			index.Loose = true
		}
	}
	index.Reads = indexReads(r.sql[index.Name], slices.Contains(index.Columns, ""))
	index.FillsNull = index.Reads != nil && indexFillsNull(t, r.sql[index.Name])
	return index
}

// classOf follows SQLite's rules of affinity.
func classOf(declared string) syntax.Class {
	declared = strings.ToUpper(declared)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
	}
	switch {
	case has("INT"):
		return syntax.Integer
	case has("JSON"):
		return syntax.JSON
	case has("CHAR", "CLOB", "TEXT"):
		return syntax.String
	case has("REAL", "FLOA", "DOUB", "NUMERIC", "DECIMAL"):
		return syntax.Float
	}
	return syntax.Other
}

var shadowSuffixes = syntax.Set("content data idx docsize config segdir segments stat node parent rowid")

// ownerOf returns the virtual table whose data t stores. SQLite itself knows only those of the modules that it has loaded.
func (r *reader) ownerOf(t *catalog.Table, byName map[string]*catalog.Table) *catalog.Table {
	name := strings.ToLower(t.Name.Table)
	for i := range name {
		if name[i] != '_' {
			continue
		}
		owner := t.Name.Table[:min(i, len(t.Name.Table))]
		if module := moduleOf(r.sql[owner]); module != "" && (shadowSuffixes[name[i+1:]] || !selfContained[module]) {
			// A table whose module is missing has no columns, and nothing is known of what it holds.
			return cmp.Or(byName[name[:i]], &catalog.Table{Name: policy.Name{Table: owner}, View: true})
		}
	}
	return nil
}

func (r *reader) foreignKeys(t *catalog.Table, byName map[string]*catalog.Table) []*catalog.ForeignKey {
	var keys []*catalog.ForeignKey
	for _, row := range r.pragma("foreign_key_list", t.Name.Table) {
		if row[1] == "0" {
			keys = append(keys, &catalog.ForeignKey{Table: t, Target: byName[strings.ToLower(row[2])], OnUpdate: catalog.ActionOf(row[5]), OnDelete: catalog.ActionOf(row[6])})
		}
		key := keys[len(keys)-1]
		if key.Columns = append(key.Columns, row[3]); row[4] != "" {
			key.TargetColumns = append(key.TargetColumns, row[4])
		}
	}
	for _, key := range keys {
		if key.Target != nil && key.TargetColumns == nil {
			key.TargetColumns = r.primaryKey(key.Target)
		}
	}
	return slices.DeleteFunc(keys, isMismatch)
}

// isMismatch reports whether a key lacks a column to lead to. It ties no rows, since SQLite refuses any write that would use it.
func isMismatch(key *catalog.ForeignKey) bool {
	if key.Target == nil {
		return false
	}
	isMissing := func(name string) bool { return key.Target.Column(name) == nil }
	return len(key.TargetColumns) != len(key.Columns) || slices.ContainsFunc(key.TargetColumns, isMissing)
}

// primaryKey returns the columns of a table's primary key in the key's own order.
func (r *reader) primaryKey(t *catalog.Table) (names []string) {
	rows := slices.DeleteFunc(r.pragma("table_xinfo", t.Name.Table), func(row []string) bool { return row[5] == "0" })
	slices.SortFunc(rows, func(a, b []string) int { return cmp.Or(len(a[5])-len(b[5]), cmp.Compare(a[5], b[5])) })
	for _, row := range rows {
		names = append(names, row[1])
	}
	return names
}

// makesNewValues matches a whole default: a random value, within functions that keep it new, and with any text joined to it.
var makesNewValues = lazy.Regexp(`(?is)^(\s|\(|'[^']*'\s*\|\||(lower|upper|hex|abs)\s*\()*` +
	`(random\s*\(\s*\)|randomblob\s*\(\s*([4-9]|\d\d+)\s*\))[\s)]*(\|\|.*)?$`)
