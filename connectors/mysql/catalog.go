package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Reading information_schema opens every table, so the stamp is the server's count of schema changes instead.
// A change is counted when it starts, so the stamp also holds the number of tables, and moves on every five minutes.
const stampSQL = `SHOW GLOBAL STATUS WHERE Variable_name REGEXP '^Com_(create|alter|drop|rename|grant|revoke)' AND Variable_name NOT LIKE '%temporary%' AND Value > 0;
	SELECT COUNT(*), UNIX_TIMESTAMP() DIV 300 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()`

func (c *conn) Stamp(ctx context.Context) (string, error) {
	var rows [][]string
	err := c.watch(ctx, func() (err error) {
		rows, err = c.rows(c.unlimited(stampSQL))
		return err
	})
	c.broken = c.broken || err != nil
	return fmt.Sprint(rows), c.translate(nil, err)
}

// unlimited lifts the session's limits for statements of our own. If they fail, the connection must be dropped.
func (c *conn) unlimited(sql string) string {
	return fmt.Sprintf("SET SESSION sql_select_limit = DEFAULT, %s; %s; SET SESSION sql_select_limit = %d, %s",
		c.timeLimit(sqlsource.CatalogTimeout), sql, c.source.Limits.RowCap+1, c.timeLimit(c.timeout))
}

// reader builds a catalog from information_schema.
type reader struct {
	*conn
	*catalog.Catalog
	tables     map[policy.Name]*catalog.Table
	collations map[*catalog.Table]string
	keys       map[[2]string]*catalog.ForeignKey // by database and name
	order      []*catalog.ForeignKey
	err        error
}

// each calls f with the rows of a query whose first two columns name a table that was read.
func (r *reader) each(sql string, f func(t *catalog.Table, row []string)) {
	for _, row := range r.all(sql) {
		if t := r.tables[policy.Name{Schema: row[0], Table: row[1]}]; t != nil {
			f(t, row[2:])
		}
	}
}

func (r *reader) all(sql string) (rows [][]string) {
	if r.err == nil {
		rows, r.err = r.rows(r.unlimited(sql))
	}
	return rows
}

func (c *conn) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	r := &reader{conn: c, tables: map[policy.Name]*catalog.Table{}, keys: map[[2]string]*catalog.ForeignKey{}, collations: map[*catalog.Table]string{},
		Catalog: &catalog.Catalog{Dialect: Dialect, SearchPath: []string{c.database}, LastSafeRune: '\uffff'}}
	if c.mariaDB {
		r.Dialect = MariaDB
	}
	if err := c.watch(ctx, r.read); err != nil {
		c.broken = true
		return nil, c.translate(nil, err)
	}
	if c.database == "" && len(r.Tables) == 0 {
		return nil, connectors.Errorf(connectors.Unavailable, `The source's url names no database. End it with one, as in mysql://host/shop, `+
			`or open databases in policy.tables, as in "shop.*": read.`)
	}
	return r.Link(r.order), nil
}

func (r *reader) read() error {
	named := sqlsource.NamedTables(r.source)
	for _, row := range r.all("SELECT SCHEMA_NAME, @@lower_case_table_names FROM information_schema.SCHEMATA") {
		database := row[0]
		if r.FoldsTables = row[1] != "0"; database != r.database {
			r.Others = append(r.Others, strings.ToLower(database))
		}
		if database == r.database || slices.ContainsFunc(named, func(n policy.Name) bool { return strings.EqualFold(n.Schema, database) }) {
			r.readDatabase(database, named)
		}
	}
	for _, database := range slices.Compact(databasesOf(r.Tables)) {
		r.readKeys(database)
	}
	r.Functions = functionsWith(r.all("SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION'"))
	r.FunctionPath = []string{"", strings.ToLower(r.database)}
	return r.err
}

func databasesOf(tables []*catalog.Table) []string {
	var names []string
	for _, t := range tables {
		names = append(names, t.Name.Schema)
	}
	return names
}

var (
	systemDatabases = syntax.Set("mysql sys information_schema performance_schema")
	transactional   = syntax.Set("innodb rocksdb ndbcluster")
	storesOwnRows   = syntax.Set("innodb rocksdb ndbcluster myisam aria memory archive csv")
)

// opens reports whether a key of the source's policy opens a table of another database. A pattern opens no system table.
func opens(key, table policy.Name) bool {
	if systemDatabases[strings.ToLower(table.Schema)] {
		return strings.EqualFold(key.String(), table.String())
	}
	return strings.EqualFold(key.Schema, table.Schema) && policy.Match(key.Table, strings.ToLower(table.Table))
}

func (r *reader) readDatabase(database string, named []policy.Name) {
	in, partitioned := quote(database), []string{"NULL"}
	var versioned []*catalog.Table
	foreign := database != r.database || systemDatabases[database]
	for _, row := range r.all("SELECT TABLE_NAME, TABLE_TYPE, LOWER(ENGINE), TABLE_COMMENT, CREATE_OPTIONS, TABLE_COLLATION FROM information_schema.TABLES WHERE TABLE_SCHEMA = " + in) {
		name := policy.Name{Schema: database, Table: row[0]}
		if foreign && !slices.ContainsFunc(named, func(n policy.Name) bool { return opens(n, name) }) {
			continue
		}
		t := &catalog.Table{Name: name, View: !storesOwnRows[row[2]] || row[1] == "SEQUENCE", NoRollback: !transactional[row[2]]}
		t.Name.System = foreign
		if row[1] != "VIEW" {
			t.Comment = row[3]
		}
		if row[1] == "SYSTEM VERSIONED" {
			versioned = append(versioned, t)
		}
		r.collations[t] = row[5]
		if strings.Contains(row[4], "partitioned") {
			partitioned = append(partitioned, quote(name.Table))
		}
		r.tables[name], r.Tables = t, append(r.Tables, t)
	}
	r.each("SELECT TABLE_SCHEMA, TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = "+in, func(t *catalog.Table, row []string) {
		t.Definition, t.Version = qualifyStoredCalls(database, parsable(row[0])), "view "+row[0]
		if row[0] == "" {
			t.Unreadable = "the database account lacks SHOW VIEW on it"
		}
	})
	var generated []func() // each waits for all of its table's columns
	r.each(`SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, DATA_TYPE, IS_NULLABLE, COLLATION_NAME, EXTRA, GENERATION_EXPRESSION, COLUMN_COMMENT,
CASE WHEN COLUMN_DEFAULT = '' THEN '''''' ELSE COLUMN_DEFAULT END
		FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = `+in+` ORDER BY ORDINAL_POSITION`, func(t *catalog.Table, row []string) {
		column := r.addColumn(t, row)
		if row[6] != "" {
			generated = append(generated, func() {
				expression := r.expression(row[6])
				noteUnseenIn(t, expression)
				column.Inputs, column.FillsNull = namesIn(t, expression), catalog.FillsNull(Dialect, t, expression)
			})
		}
	})
	created := r.readSight(database)
	for _, t := range versioned {
		addPeriod(t)
	}
	for _, readInputs := range generated {
		readInputs()
	}
	for _, t := range r.Tables {
		if t.Definition != "" && t.Columns == nil && t.Name.Schema == database {
			r.readViewHeader(t)
		}
	}
	r.each("SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = "+in, func(t *catalog.Table, _ []string) {
		t.Triggers = true
	})
	usable, expression, checks := "IS_VISIBLE = 'YES'", "EXPRESSION", `JOIN information_schema.TABLE_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)`
	if r.mariaDB {
		usable, expression, checks = "IGNORED = 'NO'", "NULL", ""
	}
	r.each("SELECT TABLE_SCHEMA, TABLE_NAME, INDEX_NAME, NON_UNIQUE, COLUMN_NAME, "+expression+", "+usable+" AND COMMENT <> 'disabled', SUB_PART, INDEX_TYPE"+
		" FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = "+in+" ORDER BY INDEX_NAME, SEQ_IN_INDEX", r.addIndexColumn)
	// SYSTEM_TIME keeps all current rows together, whatever they hold.
	r.each("SELECT DISTINCT TABLE_SCHEMA, TABLE_NAME, IF(PARTITION_METHOD = 'SYSTEM_TIME', '', PARTITION_EXPRESSION), SUBPARTITION_EXPRESSION"+
		" FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = "+in+" AND TABLE_NAME IN ("+strings.Join(partitioned, ", ")+")", func(t *catalog.Table, row []string) {
		noteUnseenIn(t, row[0]+" "+row[1])
		t.SplitBy = namesIn(t, row[0]+" "+row[1])
	})
	for _, t := range r.Tables {
		if t.Name.Schema == database {
			t.StoredBy = clusteredKey(t)
		}
	}
	r.each("SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS "+checks+" WHERE CONSTRAINT_SCHEMA = "+in, func(t *catalog.Table, row []string) {
		r.addCheck(t, r.expression(row[0]))
	})
	for _, t := range r.Tables {
		switch {
		case isPartlySeen(t) && t.Name.Schema == database:
			r.assumeWorst(t)
		case r.mariaDB && t.Checks == nil && created[t] != "":
			r.addChecksFrom(t, created[t])
		}
	}
}

// addPeriod gives a versioned table the columns that information_schema leaves out. They change with any other, and so tell of all.
func addPeriod(t *catalog.Table) {
	all := columnNames(t)
	for _, name := range []string{"row_start", "row_end"} {
		if t.Column(name) == nil {
			t.Columns = append(t.Columns, &catalog.Column{Name: name, Type: "timestamp(6)", Implicit: true, Pseudo: true, Inputs: all})
		}
	}
}

func (r *reader) addCheck(t *catalog.Table, sql string) {
	names := namesIn(t, sql)
	t.Checks = append(t.Checks, names)
	// This is all that surely marks MariaDB's JSON columns.
	if len(names) == 2 && names[0] == "json_valid" && t.Column(names[1]) != nil {
		t.Column(names[1]).Class = syntax.JSON
	}
	r.markLikelyJSON(t, names)
}

func (r *reader) markLikelyJSON(t *catalog.Table, checked []string) {
	for _, c := range t.Columns {
		if catalog.HasName(checked, c.Name) && r.isStoredAsJSON(c) {
			c.BaseType = likelyJSON
		}
	}
}

// jsonCollation is what MariaDB gives a JSON column, which is else a longtext.
const jsonCollation = "utf8mb4_bin"

// likelyJSON is the base type of a column that may have been declared as JSON, and has lost the check that says so:
// to one of its own, or in a copy or a view. Rules on keys hold for it.
const likelyJSON = "json"

func (r *reader) isStoredAsJSON(c *catalog.Column) bool {
	return r.mariaDB && c.Type == "longtext" && c.Collation == jsonCollation && c.Class != syntax.JSON
}

var (
	bareMatch       = lazy.Regexp("\\(match (`.+?`) against \\(")
	jsonTableString = lazy.Regexp(` character set \w+(?: collate \w+)? (path|exists) `)
	rollupInternals = strings.NewReplacer("rollup_group_item(", "coalesce(", "rollup_sum_switcher(", "coalesce(")
)

// parsable respells what the server prints in a view's definition but the parser lacks. The same columns are read.
func parsable(definition string) string {
	definition = bareMatch().ReplaceAllString(definition, "(match ($1) against (")
	return rollupInternals.Replace(jsonTableString().ReplaceAllString(definition, " $1 "))
}

var classes = map[string]syntax.Class{
	"tinyint": syntax.Integer, "smallint": syntax.Integer, "mediumint": syntax.Integer, "int": syntax.Integer, "bigint": syntax.Integer,
	"decimal": syntax.Decimal, "float": syntax.Float, "double": syntax.Float, "date": syntax.Time, "datetime": syntax.Time, "timestamp": syntax.Time,
	"char": syntax.String, "varchar": syntax.String, "tinytext": syntax.String, "text": syntax.String, "mediumtext": syntax.String, "longtext": syntax.String,
	"enum": syntax.String, "binary": syntax.String, "varbinary": syntax.String, "uuid": syntax.Key, "json": syntax.JSON,
}

// makesNewValues matches a whole default: a new value, within functions that keep it new.
var makesNewValues = lazy.Regexp(`(?i)^\(*((uuid_to_bin|bin_to_uuid|replace|unhex|hex|lower|upper|lcase|ucase|md5|sha\d?|to_base64|convert|concat)\(([^()]*,)?)*` +
	`((uuid(_short|_v\d)?|sys_guid|rand)\(\)|random_bytes\(([89]|\d\d+)\)|nextval\([^()]+\))(\)|,[^()]*| using \w+)*$`)

var enumValue = lazy.Regexp(`'((?:[^']|'')*)'`)

func (r *reader) addColumn(t *catalog.Table, row []string) *catalog.Column {
	column := &catalog.Column{Name: row[0], Type: row[1], Class: classes[row[2]], Nullable: row[3] == "YES", Collation: row[4], Comment: row[7],
		Generated: strings.Contains(row[5], "auto_increment"), Stamped: strings.Contains(strings.ToLower(row[5]), "on update"),
		Implicit: strings.Contains(row[5], "INVISIBLE")}
	if row[8] != "NULL" || !r.mariaDB { // MariaDB prints none so, and MySQL that word
		column.Default = row[8]
	}
	if strings.Contains(row[5], "DEFAULT_GENERATED") {
		column.Default = r.expression(column.Default)
	}
	if r.isStoredAsJSON(column) && r.collations[t] != jsonCollation {
		column.BaseType = likelyJSON
	}
	column.Fresh = column.Generated || makesNewValues().MatchString(column.Default)
	column.Sequential = callsInSequence().MatchString(column.Default)
	if row[2] == "enum" || row[2] == "set" {
		for _, match := range enumValue().FindAllStringSubmatch(row[1], -1) {
			column.Enum = append(column.Enum, strings.ReplaceAll(match[1], "''", "'"))
		}
	}
	t.Columns = append(t.Columns, column)
	return column
}

func (r *reader) addIndexColumn(t *catalog.Table, row []string) {
	if n := len(t.Indexes); n == 0 || t.Indexes[n-1].Name != row[0] {
		t.Indexes = append(t.Indexes, &catalog.Index{Name: row[0], Unique: row[1] == "0", Unusable: row[4] != "1"})
	}
	index := t.Indexes[len(t.Indexes)-1]
	noteUnseen(t, row[2])
	noteUnseenIn(t, r.expression(row[3]))
	index.Columns, index.Reads = append(index.Columns, row[2]), append(index.Reads, namesIn(t, r.expression(row[3]))...)
	index.FillsNull = index.FillsNull || (row[3] != "" && catalog.FillsNull(Dialect, t, r.expression(row[3])))
	index.Loose = index.Loose || row[5] != ""
	index.TestedFirst = r.mariaDB && index.Unique && (row[6] == "HASH" || mayEndInPeriod(t, index))
	column := t.Column(row[2])
	if column == nil || column.Pseudo {
		return
	}
	if row[0] == "PRIMARY" {
		column.PrimaryKey = true
	}
	// _rowid is another name for a key that is stored as an integer, as a year and bits are too.
	if index.Unique && (column.Class == syntax.Integer || column.Class == syntax.Other) {
		if t.Column("_rowid") == nil {
			t.Columns = append(t.Columns, &catalog.Column{Name: "_rowid", Class: syntax.Integer, Implicit: true, Pseudo: true})
		}
		if alias := t.Column("_rowid"); alias.Pseudo {
			alias.Inputs = append(alias.Inputs, column.Name)
		}
	}
}

// mayEndInPeriod reports whether an index may be one WITHOUT OVERLAPS, which information_schema shows only as two more columns.
func mayEndInPeriod(t *catalog.Table, index *catalog.Index) bool {
	isNoTime := func(name string) bool { return t.Column(name) == nil || t.Column(name).Class != syntax.Time }
	return len(index.Columns) > 2 && !slices.ContainsFunc(index.Columns[len(index.Columns)-2:], isNoTime)
}

// readKeys reads a database's foreign keys. For a source that writes it also reads those that point at it
// from anywhere, which is slow on a server with many databases.
func (r *reader) readKeys(database string) {
	in, writes := quote(database), r.source.Grant.Policy.MayWrite()
	scope := "TABLE_SCHEMA = " + in
	if writes {
		scope = "(" + scope + " OR REFERENCED_TABLE_SCHEMA = " + in + ")"
	}
	fresh := map[*catalog.ForeignKey]bool{}
	for _, row := range r.all(`SELECT TABLE_SCHEMA, CONSTRAINT_NAME, TABLE_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
		FROM information_schema.KEY_COLUMN_USAGE WHERE ` + scope + ` AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY CONSTRAINT_NAME, ORDINAL_POSITION`) {
		id := [2]string{row[0], row[2] + "." + row[1]}
		if r.keys[id] == nil {
			// Until its rules are read, which the account may not be allowed to do, a key is taken to cascade.
			key := &catalog.ForeignKey{Table: r.tables[policy.Name{Schema: row[0], Table: row[2]}], Target: r.tables[policy.Name{Schema: row[4], Table: row[5]}],
				OnDelete: catalog.Cascade, OnUpdate: catalog.Cascade}
			r.keys[id], r.order, fresh[key] = key, append(r.order, key), true
		}
		if key := r.keys[id]; fresh[key] {
			key.Columns, key.TargetColumns = append(key.Columns, row[3]), append(key.TargetColumns, row[6])
		}
	}
	if !writes {
		return
	}
	for _, row := range r.all("SELECT CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME, DELETE_RULE, UPDATE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE UNIQUE_CONSTRAINT_SCHEMA = " + in) {
		if key := r.keys[[2]string{row[0], row[2] + "." + row[1]}]; key != nil {
			key.OnDelete, key.OnUpdate = catalog.ActionOf(row[3]), catalog.ActionOf(row[4])
		}
	}
}

// clusteredKey returns the columns by which InnoDB may keep a table's rows: its primary key, or else any unique key with no nulls.
func clusteredKey(t *catalog.Table) (columns []string) {
	if primary := t.Index("PRIMARY"); primary != nil {
		return primary.Columns
	}
	for _, index := range t.Indexes {
		nullable := slices.ContainsFunc(index.Columns, func(name string) bool { return t.Column(name) == nil || t.Column(name).Nullable })
		if index.Unique && !nullable {
			columns = append(columns, index.Columns...)
		}
	}
	return columns
}

// callsInSequence matches a default that reads a running clock, a sequence or a random series.
var callsInSequence = lazy.Regexp(`(?i)\b(sysdate|uuid|uuid_short|uuid_v7|sys_guid|nextval|rand)\(`)
