package sqlsource

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A systemView stands in for one of a database's own. It has the columns that models ask for, of all engines.
type systemView struct {
	columns []string
	rows    func(shownSchema) iter.Seq[viewRow]
}

// A viewRow holds a text under each name that some view gives to it. What is absent is NULL.
type viewRow map[string]string

// set gives one value to several names.
func (r viewRow) set(names, value string) {
	for name := range strings.FieldsSeq(names) {
		r[name] = value
	}
}

// setIf leaves an empty value NULL.
func (r viewRow) setIf(names, value string) {
	if value != "" {
		r.set(names, value)
	}
}

func viewOf(rows func(shownSchema) iter.Seq[viewRow], columns string) *systemView {
	return &systemView{strings.Fields(columns), rows}
}

const (
	ofTable      = "table_catalog table_schema table_name "
	ofConstraint = "constraint_catalog constraint_schema constraint_name "
)

var (
	sqliteMaster = viewOf(shownSchema.objectRows, "type name tbl_name sql")
	systemViews  = map[string]*systemView{
		"information_schema.schemata": viewOf(shownSchema.schemaRows, "catalog_name schema_name"),
		"information_schema.tables":   viewOf(shownSchema.tableRows, ofTable+"table_type table_comment"),
		"information_schema.views":    viewOf(only(true), ofTable),
		"information_schema.columns": viewOf(shownSchema.columnRows, ofTable+`column_name ordinal_position column_default is_nullable data_type
			character_maximum_length numeric_precision numeric_scale udt_name column_type column_key extra column_comment`),
		"information_schema.table_constraints": viewOf(shownSchema.constraintRows, ofConstraint+ofTable+"constraint_type"),
		"information_schema.key_column_usage": viewOf(shownSchema.keyColumnRows, ofConstraint+ofTable+`column_name ordinal_position
			position_in_unique_constraint referenced_table_schema referenced_table_name referenced_column_name`),
		"information_schema.constraint_column_usage": viewOf(shownSchema.usedColumnRows, ofTable+"column_name "+ofConstraint),
		"information_schema.referential_constraints": viewOf(shownSchema.referenceRows, ofConstraint+`unique_constraint_catalog
			unique_constraint_schema unique_constraint_name table_name referenced_table_name`),
		"information_schema.statistics": viewOf(shownSchema.indexColumnRows, ofTable+"non_unique index_name seq_in_index column_name"),
		"pg_indexes":                    viewOf(shownSchema.indexRows, "schemaname tablename indexname indexdef"),
		"pg_tables":                     viewOf(only(false), "schemaname tablename"),
		"pg_views":                      viewOf(only(true), "schemaname viewname"),
		"sqlite_master":                 sqliteMaster,
		"sqlite_schema":                 sqliteMaster,
	}

	tableInfo = viewOf(shownSchema.columnRows, "cid name type notnull dflt_value pk")
	indexInfo = viewOf(shownSchema.indexColumnRows, "seqno cid name")
	pragmas   = map[string]*systemView{
		"table_info":       tableInfo,
		"table_xinfo":      tableInfo,
		"index_list":       viewOf(shownSchema.indexRows, "seq name unique origin partial"),
		"index_info":       indexInfo,
		"foreign_key_list": viewOf(shownSchema.foreignKeyRows, "id seq table from to"),
	}

	showDatabases   = viewOf(shownSchema.schemaRows, "Database")
	showTables      = viewOf(shownSchema.tableRows, "Table")
	showFullTables  = viewOf(shownSchema.tableRows, "Table Table_type")
	showCreateTable = &systemView{[]string{"Table", "Create Table"}, shownSchema.tableRows}
	showColumns     = viewOf(shownSchema.columnRows, "Field Type Null Key Default Extra")
	showFullColumns = viewOf(shownSchema.columnRows, "Field Type Null Key Default Extra Comment")
	showIndex       = viewOf(shownSchema.indexColumnRows, "Table Non_unique Key_name Seq_in_index Column_name")

	integerColumns = syntax.Set(`ordinal_position character_maximum_length numeric_precision numeric_scale position_in_unique_constraint
		cid notnull pk id seq seqno unique partial Non_unique non_unique Seq_in_index seq_in_index`)
)

// shownSchema is a catalog as the schema tools show it to one caller.
type shownSchema struct {
	*guard.Guard
	tables  []*bind.Table
	details map[*catalog.Table]*Details
}

func (s shownSchema) schemaOf(t *catalog.Table) string {
	return cmp.Or(t.Name.Schema, s.Catalog.Dialect.OnlySchema)
}

func (s shownSchema) within(schemaName string) shownSchema {
	s.tables = slices.DeleteFunc(slices.Clone(s.tables), func(b *bind.Table) bool { return !strings.EqualFold(s.schemaOf(b.Table), schemaName) })
	return s
}

// rowOf starts a row about a table.
func (s shownSchema) rowOf(t *catalog.Table) viewRow {
	row := viewRow{}
	row.set("table_catalog constraint_catalog unique_constraint_catalog catalog_name", cmp.Or(s.Catalog.Database, "def"))
	row.set("table_schema constraint_schema schemaname schema_name Database", s.schemaOf(t))
	row.set("table_name tablename viewname tbl_name name "+argumentColumn, t.Name.Table)
	row["Table"] = s.Catalog.ShortName(t)
	return row
}

// each yields the rows that each table gives.
func (s shownSchema) each(rowsOf func(*bind.Table) []viewRow) iter.Seq[viewRow] {
	return func(yield func(viewRow) bool) {
		for _, b := range s.tables {
			for _, row := range rowsOf(b) {
				if !yield(row) {
					return
				}
			}
		}
	}
}

func (s shownSchema) schemaRows() iter.Seq[viewRow] {
	seen := map[string]bool{}
	return s.each(func(b *bind.Table) []viewRow {
		if seen[b.Name.Schema] {
			return nil
		}
		seen[b.Name.Schema] = true
		return []viewRow{s.rowOf(b.Table)}
	})
}

func (s shownSchema) tableRows() iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) []viewRow {
		row := s.rowOf(b.Table)
		row["table_comment"], row["type"] = b.Comment, "table"
		row.set("table_type Table_type", "BASE TABLE")
		if b.View {
			row["type"] = "view"
			row.set("table_type Table_type", "VIEW")
		}
		row["sql"] = s.definition(b)
		row["Create Table"] = row["sql"]
		return []viewRow{row}
	})
}

// objectRows gives the tables and then their indexes, whose sql is NULL.
func (s shownSchema) objectRows() iter.Seq[viewRow] {
	return inTurn(s.tableRows(), s.each(func(b *bind.Table) (rows []viewRow) {
		for _, index := range shownIndexes(b) {
			rows = append(rows, viewRow{"type": "index", "name": index.Name, "tbl_name": b.Name.Table})
		}
		return rows
	}))
}

// only gives the rows of the views, or of the other tables.
func only(views bool) func(shownSchema) iter.Seq[viewRow] {
	return func(s shownSchema) iter.Seq[viewRow] {
		s.tables = slices.DeleteFunc(slices.Clone(s.tables), func(b *bind.Table) bool { return b.View != views })
		return s.tableRows()
	}
}

// definition spells out a table's visible columns and keys. The real text would name the hidden ones.
func (s shownSchema) definition(b *bind.Table) string {
	quote := s.Catalog.Dialect.QuoteIfNeeded
	list := func(names []string) string {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = quote(name)
		}
		return "(" + strings.Join(quoted, ", ") + ")"
	}
	var parts []string
	for _, i := range shownColumns(b) {
		part := quote(b.Columns[i].Name) + " " + shownType(s.Guard, b, i)
		if !b.Columns[i].Nullable {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	for _, c := range s.constraintsOf(b) {
		part := c.kind + " " + list(c.columns)
		if c.key != nil {
			part += " REFERENCES " + quote(c.key.Target.Name.Table) + " " + list(c.key.TargetColumns)
		}
		parts = append(parts, part)
	}
	kind := "TABLE"
	if b.View {
		kind = "VIEW"
	}
	return "CREATE " + kind + " " + quote(b.Name.Table) + " (" + strings.Join(parts, ", ") + ")"
}

// typeSize matches the (20) of varchar(20) and the (10,2) of numeric(10,2), or else the labels of an enum.
var typeSize = lazy.Regexp(`\((\d+)(?:, ?(\d+))?\)|\('.*\)| unsigned| zerofill`)

// shortTypes holds Postgres's internal names, where they differ.
var shortTypes = map[string]string{
	"smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8", "boolean": "bool",
	"character varying": "varchar", "character": "bpchar", "timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

// columnRows numbers the visible columns alone: a gap would tell of a hidden one.
func (s shownSchema) columnRows() iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) (rows []viewRow) {
		detailed := detailedTable{b, s.Guard, s.details[b.Table]}
		primary, indexes := primaryKeyOf(b), shownIndexes(b)
		for position, i := range shownColumns(b) {
			c, row := b.Columns[i], s.rowOf(b.Table)
			row.set("column_name Field name", c.Name)
			row["cid"], row["ordinal_position"] = strconv.Itoa(position), strconv.Itoa(position+1)
			row.set("column_comment Comment", c.Comment)
			row.setType(shownType(s.Guard, b, i))
			row.setPrecision(s.Catalog.Dialect.SchemasAreDatabases)
			row.set("column_key Key", keyOf(c.Name, primary, indexes))
			row.set("extra Extra", extraOf(b.Shown[i]))
			row.setIf("column_default dflt_value Default", detailed.defaultOf(i))
			row.set("is_nullable Null", "YES")
			row["notnull"], row["pk"] = "0", strconv.Itoa(slices.Index(primary, c.Name)+1)
			if !c.Nullable {
				row.set("is_nullable Null", "NO")
				row["notnull"] = "1"
			}
			rows = append(rows, row)
		}
		return rows
	})
}

func extraOf(c bind.Column) string {
	switch {
	case c.Visibility == policy.Masked:
		return "masked"
	case c.Generated:
		return "auto_increment"
	case c.Computed():
		return "GENERATED"
	case c.Stamped:
		return "on update CURRENT_TIMESTAMP"
	}
	return ""
}

// The precision of the number types that declare none: Postgres counts bits, and MySQL digits.
var (
	precisionInBits   = map[string]string{"smallint": "16", "integer": "32", "bigint": "64", "real": "24", "double precision": "53"}
	precisionInDigits = map[string]string{"tinyint": "3", "smallint": "5", "mediumint": "7", "int": "10", "bigint": "19", "float": "12", "double": "22"}
)

func (r viewRow) setPrecision(inDigits bool) {
	precision := precisionInBits[r["data_type"]]
	if inDigits {
		precision = precisionInDigits[r["data_type"]]
	}
	if r["data_type"] == "bigint" && strings.Contains(r["column_type"], "unsigned") {
		precision = "20"
	}
	r.setIf("numeric_precision", precision)
	if precision != "" && strings.Contains(r["data_type"], "int") {
		r["numeric_scale"] = "0"
	}
}

func (r viewRow) setType(full string) {
	bare := typeSize().ReplaceAllString(full, "")
	r.set("column_type Type type", full)
	r["data_type"], r["udt_name"] = bare, cmp.Or(shortTypes[bare], bare)
	size := typeSize().FindStringSubmatch(full)
	switch lower := strings.ToLower(bare); {
	case size == nil:
	case strings.Contains(lower, "char"):
		r.setIf("character_maximum_length", size[1])
	case lower == "numeric" || lower == "decimal":
		r.setIf("numeric_precision", size[1])
		r.set("numeric_scale", cmp.Or(size[2], "0"))
	}
}
