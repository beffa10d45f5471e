package sqlproof

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Every Postgres table is also a type, and x.name may be a cast.
func TestTypesDoNotTellOfHiddenTables(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		const shown = "CREATE TABLE docs (id int); INSERT INTO docs VALUES (1); CREATE TYPE pair AS (a int, b int);" +
			"CREATE SCHEMA other; CREATE TYPE other.layoffs AS ENUM ('a'); CREATE TABLE _staff (id int)"
		const hidden = "CREATE TABLE layoffs (who text); CREATE TABLE staff (pay int); CREATE TABLE other.pair (n int); CREATE TABLE line (n int)"
		p := policy{DefaultAccess: "none", Tables: byTable{"docs": "read", "_staff": "read"}}
		db := e.New(t, shown)
		with, without := serve(t, e.New(t, shown, hidden), p), serve(t, db, p)
		for _, sql := range []string{
			"SELECT NULL::layoffs", "SELECT NULL::public._layoffs", "SELECT NULL::other.pair", "SELECT NULL::line",
			"SELECT ((NULL::__staff)[1]).*", "SELECT ((NULL::___staff)[1]).*",
			"SELECT ('layoffs'::text).regtype", "SELECT x.regtype FROM lower('layoffs') x",
			"SELECT to_jsonb(('{(a)}'::text)._layoffs)", "SELECT to_jsonb(x._layoffs) FROM lower('{(a)}') x",
			"SELECT ARRAY[pg_typeof(1), 'layoffs']", "SELECT ARRAY[pg_catalog.pg_typeof(1), 'layoffs']", "SELECT ARRAY[(1).pg_typeof, 'layoffs']",
		} {
			if a, b := with.query(t, sql), without.query(t, sql); a.Text != b.Text {
				t.Errorf("%s\ngave %s\n and %s", sql, a.Text, b.Text)
			}
		}
		without.wantRows(t, "SELECT pg_typeof(id), ('(1,2)'::pair).b, ('(3)'::docs).id, count(*) FROM docs GROUP BY pg_typeof(id)", "integer,2,3,1")
		without.wantRows(t, `SELECT r._id FROM json_to_record('{"_id":4}') r (_id int)`, "4")
		without.wantRows(t, "SELECT 'a'::other.layoffs, ('{4}'::_int4)[1], cardinality('{}'::_pair), cardinality('{}'::docs[])", "a,4,0,0")
		db.Exec(t, "CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
		without.wantRows(t, "SELECT 5::positive", "5")
	})
}

// Postgres reads 'now' and 'today' when it prepares a statement.
func TestTheWordNowIsReadAtEachCall(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{})
		for range 10 {
			g.wantRows(t, "SELECT 'Now'::timestamptz = now()", "true")
		}
	})
}

func TestAHugeErrorIsNotRead(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{})
		for _, sql := range []string{"SELECT repeat('x', 9000000)::int", "SELECT repeat('x', 9000000 + id)::int FROM users"} {
			if reply := g.query(t, sql); !strings.Contains(reply.Text, "too large") && !strings.Contains(reply.Text, "did not fit") {
				t.Errorf("%s\n%.200s", sql, reply.Text)
			}
			g.wantRows(t, "SELECT 1", "1")
		}
	})
}

func TestDryRunNamesTheFirstRuleThatFails(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{})
		cases := map[string][]string{
			"DELETE FROM users":                       {"without a WHERE", `"statement":"delete"`},
			"UPDATE users SET name = 'a' WHERE 1 = 1": {"names no column", `"statement":"update"`},
			"SELECT sleep(1) FROM users":              {"always blocked", `"statement":"select"`},
			"SHOW GRANTS":                             {"always blocked", `"statement":"show"`},
			"SELECT FROM WHERE":                       {"Could not parse", `.","tables"`},
			"DROP TABLE users; SELECT 1":              {"one statement", `.","tables"`},
		}
		if e.Dialect != "sqlite" {
			cases[pick(e, "SELECT id INTO copied FROM users", "SELECT id FROM users INTO OUTFILE 'copied'", "")] = []string{"INTO", `"statement":"select"`}
		}
		for sql, want := range cases {
			wantText(t, g.Call(t, "db_query", e2e.Args{"sql": sql, "dryRun": true}), append(want, `"allow":false`, `"tables":[]`)...)
		}
	})
}

func TestAnAccountWithColumnGrantsReadsAFilteredTable(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE docs (id int, tenant_id int, body text); INSERT INTO docs VALUES (1, 1, 'a'), (2, 2, 'b')")
		user := db.Name + "_columns"
		db.AdminExec(t, "CREATE USER "+user+pick(e, " PASSWORD '", " IDENTIFIED BY '", "")+testdb.Password+"'; GRANT SELECT (id, tenant_id) ON docs TO "+user)
		g := serveSource(t, db, source{URL: strings.Replace(db.URL, db.Name+":", user+":", 1),
			Policy: &policy{RowFilters: byTable{"docs": "tenant_id = 1"}, MaskColumns: []string{"*.body"}}})
		g.wantRows(t, "SELECT id FROM docs WHERE abs(id) > 0", "1")
		g.wantRows(t, "SELECT count(*) FROM docs", "1")
	})
}
