package postgres

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The catalog is read from pg_catalog, which shows keys to any role; information_schema does not.

func isSystem(schemaName, table string) bool {
	return schemaName == "information_schema" || strings.HasPrefix(schemaName, "pg_") || (schemaName == "" && strings.HasPrefix(table, "pg_"))
}

// tableSet selects the tables to read: the user's, and those system tables that the source's policy names.
func tableSet(source *schema.Source) string {
	named := "NULL"
	for _, name := range sqlsource.NamedTables(source) {
		if isSystem(name.Schema, name.Table) {
			named += ", '" + strings.ReplaceAll(name.String(), "'", "''") + "'"
		}
	}
	return `WITH c AS (SELECT c.*, n.nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND (nspname !~ '^(pg_|information_schema$)' OR nspname || '.' || relname IN (` + named + `))) `
}

var tablesSQL = `SELECT c.oid, nspname, relname, relkind, relispartition, relhassubclass, relpages <= ` + smallPages + `, ` + tableVersion + `,
	pg_catalog.has_schema_privilege(relnamespace, 'USAGE')
		AND (pg_catalog.has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE') OR pg_catalog.has_table_privilege(c.oid, 'DELETE')),
	relhasrules OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),
	(SELECT ` + columnsIn("partexprs::text", "partrelid", "a.attnum = ANY (partattrs)") + ` FROM pg_catalog.pg_partitioned_table WHERE partrelid = c.oid),
	relrowsecurity, ` + scanVersion + ` FROM c`

var columnsSQL = `SELECT attrelid, attname, pg_catalog.format_type(atttypid, atttypmod), atttypid, attnotnull, attnum,
	CASE WHEN attcollation NOT IN (0, 100) THEN attcollation::regcollation END,
	CASE WHEN attgenerated <> '' THEN ` + columnsIn("adbin::text", "adrelid", "false") + ` END,
	attgenerated = '' AND (adbin IS NOT NULL OR attidentity <> '' OR (SELECT typdefaultbin IS NOT NULL FROM pg_catalog.pg_type WHERE oid = atttypid)),
	attidentity <> '' OR EXISTS (SELECT FROM pg_catalog.regexp_matches(adbin::text, ':funcid (\d+)', 'g') AS called (id)
		JOIN pg_catalog.pg_proc p ON p.oid = id[1]::oid WHERE provolatile = 'v' AND proname ~ '` + makesNewValues + `') AND NOT ` + mayRepeatValues + `,
	attgenerated <> '' AND ` + fillsNull("adbin::text") + `,
	attidentity <> '' OR ` + callsInSequence + `
	FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
	WHERE attrelid IN (SELECT oid FROM c) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum`

// Older servers lack indnullsnotdistinct, so it is read by name.
var indexesSQL = `SELECT indrelid, i.relname, indisunique, indisprimary, indpred IS NOT NULL, array_to_string(indkey[0:indnkeyatts - 1], ' '),
	CASE WHEN indexprs IS NOT NULL OR indpred IS NOT NULL THEN ` + columnsIn("concat(indexprs, indpred)", "indrelid", "false") + ` END,
	array_to_string(indkey[indnkeyatts:], ' '), indisvalid, indisclustered,
	indisexclusion OR (indisunique AND pg_catalog.row_to_json(x) ->> 'indnullsnotdistinct' = 'true'),
	` + inexactCollation + `, ` + fillsNull("indexprs::text") + `,
	NOT indimmediate AND indexrelid IN (SELECT conindid FROM pg_catalog.pg_constraint WHERE condeferred AND contype <> 'f'), indclass
	FROM pg_catalog.pg_index x JOIN pg_catalog.pg_class i ON i.oid = indexrelid WHERE indrelid IN (SELECT oid FROM c) ORDER BY 2`

const (
	// Older servers lack conenforced, so it is read by name.
	constraintsSQL = `SELECT conrelid, contype, array_to_string(conkey, ' '), confrelid, array_to_string(confkey, ' '), confdeltype, confupdtype, convalidated, conparentid <> 0,
		NOT convalidated AND pg_catalog.row_to_json(x) ->> 'conenforced' IS DISTINCT FROM 'false', ` + comparisonsSQL + `
		FROM pg_catalog.pg_constraint x WHERE (contype IN ('f', 'c') OR NOT convalidated) AND conrelid <> 0 ORDER BY conname`
	parentsSQL  = `SELECT inhrelid, inhparent FROM pg_catalog.pg_inherits ORDER BY inhseqno`
	commentsSQL = `SELECT objoid, objsubid, description FROM pg_catalog.pg_description WHERE objoid >= ` + firstUserOID + ` AND classoid = 1259`
	typesSQL    = `SELECT oid, typname, typnamespace = 11, typbasetype, CASE WHEN typinput = 'array_in'::regproc THEN typelem ELSE 0 END, typdelim,
		CASE WHEN typtype = 'e' THEN (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_catalog.pg_enum WHERE enumtypid = t.oid) END
		FROM pg_catalog.pg_type t WHERE typtype <> 'c'`
	typeNamesSQL = `SELECT t.typname, nspname FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
		LEFT JOIN pg_catalog.pg_type element ON element.oid = t.typelem
		LEFT JOIN pg_catalog.pg_class c ON c.oid = greatest(t.typrelid, element.typrelid) WHERE c.oid IS NULL OR relkind = 'c'`
	pathSQL = `SELECT pg_catalog.unnest(pg_catalog.current_schemas(true)), pg_catalog.current_database()`
)

// reader builds a catalog from the rows of the queries above.
type reader struct {
	*catalog.Catalog
	tables  map[string]*catalog.Table
	columns map[[2]string]*catalog.Column // by table and number
	types   map[string]pgType
}

type pgType struct {
	name, base string
	builtin    bool
	enum       []string
}

func (c *conn) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	set := tableSet(c.source)
	queries := []string{pathSQL, typesSQL, set + tablesSQL, set + columnsSQL, set + indexesSQL, constraintsSQL, parentsSQL, commentsSQL,
		functionsSQL, overloadsSQL, typeNamesSQL, lookupTypesSQL, policiesSQL, heldRowsSQL, stableBodiesSQL, operatorClassesSQL}
	results, err := pastLocks(func(definitions string) ([][][]string, error) {
		return c.script(ctx, false, slices.Concat(queries, []string{"SET LOCAL lock_timeout = 200", set + definitions})...)
	})
	if err != nil {
		return nil, err
	}
	rowsOf := func(query string) [][]string { return results[slices.Index(queries, query)] }
	r := &reader{&catalog.Catalog{Dialect: Dialect, Arrays: map[uint32]catalog.ArrayType{}},
		map[string]*catalog.Table{}, map[[2]string]*catalog.Column{}, map[string]pgType{}}
	if c.pg.ParameterStatus("server_encoding") != "UTF8" {
		r.LastSafeRune = unicode.MaxASCII
	}
	var path []string
	for _, row := range rowsOf(pathSQL) {
		path, r.Database = append(path, row[0]), row[1]
	}
	// A name that no table has is taken to lie in the first schema, which should be the user's own.
	r.SearchPath = append(slices.DeleteFunc(slices.Clone(path), func(s string) bool { return isSystem(s, "") }), "pg_catalog")
	r.readTypes(rowsOf(typesSQL))
	r.readTables(rowsOf(set + tablesSQL))
	r.readDefinitions(results[len(results)-1])
	r.readColumns(rowsOf(set + columnsSQL))
	r.readIndexes(rowsOf(set+indexesSQL), readEqualities(rowsOf(operatorClassesSQL)))
	r.readPolicies(rowsOf(policiesSQL))
	keys := r.readConstraints(rowsOf(constraintsSQL))
	for _, row := range rowsOf(parentsSQL) {
		if child, parent := r.tables[row[0]], r.tables[row[1]]; child != nil && parent != nil {
			child.Parents = append(child.Parents, parent)
			markSplitByChecks(parent, child)
		}
	}
	r.markForeignParts()
	for _, row := range rowsOf(commentsSQL) {
		if column := r.columns[[2]string{row[0], row[1]}]; column != nil {
			column.Comment = row[2]
		} else if t := r.tables[row[0]]; t != nil && row[1] == "0" {
			t.Comment = row[2]
		}
	}
	r.Functions, r.FunctionPath = readFunctions(rowsOf(functionsSQL)), path
	r.readActiveTypes(rowsOf(overloadsSQL), rowsOf(lookupTypesSQL), rowsOf(set+columnsSQL), rowsOf(functionsSQL))
	r.markComputing(rowsOf(functionsSQL))
	r.markLookups(rowsOf(functionsSQL), rowsOf(stableBodiesSQL))
	r.Types = make(map[string][]string, len(rowsOf(typeNamesSQL)))
	for _, row := range rowsOf(typeNamesSQL) {
		r.Types[row[0]] = append(r.Types[row[0]], row[1])
	}
	r.readHeldRows(rowsOf(heldRowsSQL))
	return r.Link(keys), nil
}

func oid(text string) uint32 {
	n, _ := strconv.ParseUint(text, 10, 32)
	return uint32(n)
}

func (r *reader) readTypes(rows [][]string) {
	for _, row := range rows {
		t := pgType{name: row[1], builtin: row[2] == "t", base: row[3]}
		if row[6] != "" {
			json.Unmarshal([]byte(row[6]), &t.enum)
		}
		r.types[row[0]] = t
	}
	for _, row := range rows {
		if row[4] != "0" {
			r.Arrays[oid(row[0])] = catalog.ArrayType{Element: oid(r.baseType(row[4])), Delimiter: row[5][0]}
		}
	}
}

// baseType looks through domains.
func (r *reader) baseType(id string) string {
	for t, ok := r.types[id]; ok && t.base != "0"; t, ok = r.types[id] {
		id = t.base
	}
	return id
}

func (r *reader) classOf(id string) syntax.Class {
	switch t := r.types[r.baseType(id)]; {
	case t.builtin:
		return classesByType[t.name]
	case t.enum != nil, t.name == "citext":
		return syntax.Key
	}
	return syntax.Other
}

func (r *reader) readTables(rows [][]string) {
	for _, row := range rows {
		view := row[3] != "r" && row[3] != "p"
		t := &catalog.Table{ID: oid(row[0]), Name: policy.Name{Schema: row[1], Table: row[2], System: isSystem(row[1], row[2])},
			View: view, Partition: row[4] == "t", Partitioned: row[3] == "p" || row[5] == "t", Version: row[7] + scanMark + row[12], Ungranted: row[8] != "t", Triggers: row[9] == "t"}
		t.SplitBy, t.RowSecurity = Dialect.Identifiers(row[10]), row[11] == "t"
		t.Materialized = row[3] == "m"
		t.Small = row[6] == "t" && !view && !t.Partitioned
		r.tables[row[0]], r.Tables = t, append(r.Tables, t)
	}
}

func (r *reader) readDefinitions(rows [][]string) {
	for _, row := range rows {
		view := r.tables[row[0]]
		if view.RowSecurity {
			view.RowPolicies = row[1]
			continue
		}
		view.Definition = row[1]
		if view.Definition == "" {
			view.Unreadable = sqlsource.LockedView
		}
	}
}

// markForeignParts makes a view of each table that shows the rows of a foreign one, which may come from anywhere.
func (r *reader) markForeignParts() {
	for _, t := range r.Tables {
		if !t.View {
			continue
		}
		for _, parent := range t.Lineage()[1:] {
			parent.View, parent.Unreadable = true, "one of its partitions or children is a foreign table"
		}
	}
}

var ungroupable = syntax.Set("json xml point polygon box line lseg path circle jsonpath refcursor pg_snapshot txid_snapshot")

func (r *reader) readColumns(rows [][]string) {
	for _, row := range rows {
		base := r.baseType(row[3])
		column := &catalog.Column{
			Name: row[1], Type: row[2], TypeID: oid(base), Class: r.classOf(base), Nullable: row[4] == "f", Number: uint16(oid(row[5])),
			Collation: row[6], Inputs: Dialect.Identifiers(row[7]), Fresh: row[9] == "t", FillsNull: row[10] == "t", Sequential: row[11] == "t",
			Enum: r.types[base].enum, Ungroupable: ungroupable[strings.TrimPrefix(r.types[base].name, "_")],
		}
		if base != row[3] {
			column.BaseType = r.types[base].name
		}
		if array, ok := r.Arrays[column.TypeID]; ok {
			column.BaseType = r.types[strconv.FormatUint(uint64(array.Element), 10)].name + "[]"
		}
		if column.Collation != "" && column.Class == syntax.String { // two collations may clash when they meet
			column.Class = syntax.Key
		}
		if row[8] == "t" {
			column.Default = sqlsource.UnreadDefault // its text cannot be printed without locking the table
		}
		t := r.tables[row[0]]
		t.Columns = append(t.Columns, column)
		r.columns[[2]string{row[0], row[5]}] = column
	}
}

// named turns a table's column numbers into names.
func (r *reader) named(table, numbers string) []string {
	var names []string
	for number := range strings.FieldsSeq(numbers) {
		name := ""
		if column := r.columns[[2]string{table, number}]; column != nil {
			name = column.Name
		}
		names = append(names, name)
	}
	return names
}

func (r *reader) readIndexes(rows [][]string, e equalities) {
	for _, row := range rows {
		t := r.tables[row[0]]
		index := &catalog.Index{Name: row[1], Unique: row[2] == "t", Partial: row[4] == "t", Columns: r.named(row[0], row[5])}
		index.Reads, index.Carries = Dialect.Identifiers(row[6]), r.named(row[0], row[7])
		index.FillsNull, index.Deferred = row[12] == "t", row[13] == "t"
		index.Unusable, index.Conflicts, index.Loose = row[8] != "t", row[10] == "t", row[11] == "t"
		if index.Unique && !r.comparesAsColumns(e, row[0], row[5], row[14]) {
			index.Loose = true
		}
		if row[9] == "t" {
			t.StoredBy = index.Names()
		}
		for i := 0; row[3] == "t" && i < len(index.Columns); i++ {
			t.Column(index.Columns[i]).PrimaryKey = true
		}
		t.Indexes = append(t.Indexes, index)
	}
}

var actions = map[string]catalog.Action{"c": catalog.Cascade, "n": catalog.SetColumns, "d": catalog.SetColumns}

func (r *reader) readConstraints(rows [][]string) (keys []*catalog.ForeignKey) {
	for _, row := range rows {
		switch t := r.tables[row[0]]; {
		case t == nil:
		case row[1] != "f": // a check, or a NOT NULL that old rows need not meet
			t.Checks = append(t.Checks, checkedColumns(t, r.named(row[0], row[2]), row[7] == "t"))
		default:
			keys = append(keys, &catalog.ForeignKey{Table: t, Columns: r.named(row[0], row[2]), Target: r.tables[row[3]],
				TargetColumns: r.named(row[3], row[4]), OnDelete: actions[row[5]], OnUpdate: actions[row[6]], Copy: row[8] == "t", Unvalidated: row[9] == "t",
				Comparisons: readComparisons(row[10])})
		}
	}
	return keys
}

// markSplitByChecks takes a child with no column of its own for a partition, and the checks that it adds for the partition key.
func markSplitByChecks(parent, child *catalog.Table) {
	if child.Partition || len(child.Columns) != len(parent.Columns) {
		return
	}
	added := slices.Clone(child.Checks)
	for _, inherited := range parent.Checks {
		if i := slices.IndexFunc(added, func(check []string) bool { return slices.Equal(check, inherited) }); i >= 0 {
			added = slices.Delete(added, i, i+1)
		}
	}
	for _, name := range slices.Concat(added...) {
		if !slices.Contains(parent.SplitBy, name) {
			parent.SplitBy = append(parent.SplitBy, name)
		}
	}
}

// checkedColumns returns the columns on which a check's outcome depends. It may read the whole row,
// and one that was never validated may fail any update of an old row.
func checkedColumns(t *catalog.Table, listed []string, validated bool) []string {
	if validated && !slices.Contains(listed, "") {
		return listed
	}
	var all []string
	for _, c := range t.Columns {
		all = append(all, c.Name)
	}
	return all
}

// fillsNull is the condition that an expression's tree has more than columns, constants, and calls that give null for null.
func fillsNull(tree string) string {
	return `(` + tree + ` ~ '[{](?!(VAR|CONST|FUNCEXPR|OPEXPR|RELABELTYPE|COERCEVIAIO|COLLATEEXPR) )'
		OR EXISTS (SELECT FROM pg_catalog.regexp_matches(` + tree + `, ':(?:op)?funcid (\d+)', 'g') AS called (id)
			JOIN pg_catalog.pg_proc p ON p.oid = id[1]::oid WHERE NOT proisstrict))`
}

// mayRepeatValues is the condition that a default has an operator, such as %, that could make two new values one.
const mayRepeatValues = `EXISTS (SELECT FROM pg_catalog.regexp_matches(adbin::text, ':opno (\d+)', 'g') AS used (id)
	JOIN pg_catalog.pg_operator o ON o.oid = id[1]::oid WHERE oprname NOT IN ('||', '+', '-', '*', '<<', '|'))`

// callsInSequence is the condition that a column's default, or else its type's, calls a volatile function that is not known to be beyond prediction.
const callsInSequence = `EXISTS (SELECT FROM pg_catalog.regexp_matches(
		coalesce(adbin, (SELECT typdefaultbin FROM pg_catalog.pg_type WHERE oid = atttypid))::text, ':funcid (\d+)', 'g') AS called (id)
	JOIN pg_catalog.pg_proc p ON p.oid = id[1]::oid WHERE provolatile = 'v' AND proname !~ '^(gen_random_(uuid|bytes)|uuid(_generate_)?v4)$')`

// makesNewValues matches the functions that never give the same value twice.
const makesNewValues = `^(nextval|gen_random_uuid|gen_random_bytes|uuidv[47]|uuid_generate_v(1|1mc|4|7))$`
