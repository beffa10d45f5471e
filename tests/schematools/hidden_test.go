package schematools

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// everything returns what each of the schema tools says of the table t.
func everything(t *testing.T, db *testdb.DB, policy string) string {
	c := e2e.Stdio(t, config(t, db, reads, "policy: "+policy))
	replies := []string{describe(t, c, "t"), c.Call(t, "db_list_tables", nil).Text, c.Call(t, "db_search_schema", e2e.Args{"query": "t"}).Text}
	for _, sql := range []string{"SHOW CREATE TABLE t", "SHOW INDEX FROM t", "DESCRIBE t", "SELECT * FROM sqlite_master", "SELECT * FROM information_schema.table_constraints"} {
		replies = append(replies, query(t, c, sql).Text)
	}
	return strings.Join(replies, "\n")
}

func TestAHiddenTableIsNamedNowhere(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, `CREATE TABLE x_aardvark (a int); CREATE TYPE mood AS ENUM ('calm');
		CREATE TABLE t (id int, x_s int, j jsonb CHECK (jsonb_populate_record(NULL::x_aardvark, j) IS NOT NULL), r x_aardvark, rs x_aardvark[],
			d text DEFAULT to_regclass('x_aardvark')::text, m mood DEFAULT 'calm', at timestamptz DEFAULT now(),
			s varchar(9) CHECK (s IN ('new', 'old') AND s LIKE '%e%'), PRIMARY KEY (id, x_s))`)
	want(t, everything(t, db, `{tables: {"x_*": none}, denyColumns: [t.x_s]}`),
		"!aardvark", `"type":"record"`, `"type":"record[]"`, `!"primaryKey":true`, "'calm'::mood", `"default":"now()"`, "'old'")
}

func TestAMaskedEnumShowsNoLabels(t *testing.T) {
	t.Parallel()
	db := testdb.MariaDB.New(t, "CREATE TABLE t (e enum('a', 'aardvark'), s set('a', 'aardvark'), mood enum('calm'))")
	want(t, everything(t, db, "{maskColumns: [t.e, t.s]}"), "!aardvark", `"type":"enum"`, `"type":"set"`, "enum('calm')")
}

func TestTheEnumOfARowFilterShowsNoLabels(t *testing.T) {
	t.Parallel()
	const policy = `{rowFilters: {t: "tenant = 'acme'"}}`
	db := testdb.MariaDB.New(t, "CREATE TABLE t (tenant enum('acme', 'aardvark'), mood enum('calm'))")
	want(t, everything(t, db, policy), "!aardvark", `"type":"enum"`, `"enum":["calm"]`)
	db = testdb.Postgres15.New(t, "CREATE TYPE firm AS ENUM ('acme', 'aardvark'); CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (tenant firm, mood mood)")
	want(t, everything(t, db, policy), "!aardvark", `"enum":["calm"]`)
}

func TestIndexesAreNumberedAmongThoseThatShow(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t, "CREATE TABLE t (id int, x_s text UNIQUE, email text UNIQUE)")
	want(t, everything(t, db, "{denyColumns: [t.x_s]}"), "sqlite_autoindex_t_1", "!sqlite_autoindex_t_2")
}

func TestACommentIsRedactedBeforeItIsCut(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, "CREATE TABLE t (id int); COMMENT ON TABLE t IS '"+strings.Repeat("a ", 93)+"annsmith@example.com'")
	want(t, everything(t, db, "{}"), "!annsmith")
}

func TestStandInsKnowKeysChecksAndIndexes(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		id := map[string]string{"postgres": "serial", "mysql": "int AUTO_INCREMENT", "sqlite": "integer"}[e.Dialect]
		db := e.New(t, "CREATE TABLE t (id "+id+" PRIMARY KEY, email varchar(9) UNIQUE, n int CHECK (n > 0)); CREATE INDEX by_n ON t (n)")
		c := e2e.Stdio(t, config(t, db, reads))
		want(t, query(t, c, "SELECT table_name FROM information_schema.table_constraints WHERE constraint_type = 'CHECK'").JSON, `[["t"]]`)
		want(t, query(t, c, "SELECT name FROM sqlite_master WHERE type = 'index'").JSON, `["by_n"]`)
		want(t, query(t, c, "SELECT column_key FROM information_schema.columns ORDER BY ordinal_position").JSON, `[["PRI"],["UNI"],["MUL"]]`)
		if own := map[string]string{"postgres": `[[32,0,""]]`, "mysql": `[[10,0,"auto_increment"]]`}[e.Dialect]; own != "" {
			want(t, query(t, c, "SELECT numeric_precision, numeric_scale, extra FROM information_schema.columns WHERE column_name = 'id'").JSON, own)
		}
	})
}
