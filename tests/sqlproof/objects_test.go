package sqlproof

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// wantNoLeak checks that each statement, answered or not, shows nothing of the password in the shop's users.
func (g gateway) wantNoLeak(t *testing.T, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		if reply := g.query(t, sql); strings.Contains(reply.Text, "hunter") || reply.Code == "internal_error" {
			t.Errorf("%s\ngave %s", sql, reply.Text)
		}
	}
}

// maxVariants is more repeats than Postgres waits before it settles on a generic plan.
const maxVariants = 8

var denyPasswords = policy{DenyColumns: []string{"users.pw"}}

func TestARedefinedNameIsJudgedAfresh(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW labels AS SELECT id, name FROM orders; CREATE TABLE tags (id int, name varchar(40))")
		g := serve(t, db, denyPasswords)
		for _, c := range []struct{ sql, change string }{
			{"SELECT name FROM labels WHERE id = 1", "DROP VIEW labels; CREATE VIEW labels AS SELECT id, pw AS name FROM users"},
			{"SELECT name FROM tags WHERE id = 1", "DROP TABLE tags; CREATE VIEW tags AS SELECT id, pw AS name FROM users"},
			{"SELECT * FROM users WHERE id = 1", "ALTER TABLE users RENAME COLUMN pw TO password"},
		} {
			for range maxVariants {
				g.query(t, c.sql).Table(t)
			}
			db.Exec(t, c.change)
			g.wantNoLeak(t, c.sql)
			g.wantRefusal(t, "query", c.sql)
		}
	})
}

func TestARenamedHiddenTableStaysClosed(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g := serve(t, db, policy{Tables: byTable{"users": "none"}})
		g.wantRows(t, "SELECT count(*) FROM orders", "2")
		db.Exec(t, "ALTER TABLE users RENAME TO people")
		g.wantNoLeak(t, "SELECT * FROM people", "SELECT * FROM people")
	})
}

func TestAGeneratedColumnIsAsHiddenAsItsInputs(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "ALTER TABLE users ADD hint varchar(40) GENERATED ALWAYS AS (lower(pw))"+pick(e, " STORED", "", ""))
		serve(t, db, denyPasswords).wantNoLeak(t, "SELECT * FROM users", "SELECT hint FROM users")
	})
}

func TestPartitionsTakeTheirParentsPolicy(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE logins (year int, tenant_id int, pw text) PARTITION BY LIST (year);
			CREATE TABLE logins_1 PARTITION OF logins FOR VALUES IN (1); CREATE TABLE logins_2 PARTITION OF logins FOR VALUES IN (2);
			INSERT INTO logins VALUES (1, 1, 'hunter2'), (1, 2, 'hunter3'), (2, 1, 'hunter4')`)
		g := serve(t, db, policy{DenyColumns: []string{"logins.pw"}, RowFilters: byTable{"logins": "tenant_id = 1"}})
		g.wantRows(t, "SELECT * FROM logins_1", "1,1")
		wantText(t, g.Call(t, "db_list_tables", nil), `"logins"`, "!logins_1")

		g = serve(t, db, policy{Tables: byTable{"logins_1": "none"}})
		g.wantRefusal(t, "query", "SELECT * FROM logins")
		g.wantRows(t, "SELECT year FROM logins_2", "2")
	})
}

func TestOtherSchemasAndMaterializedViewsAreListed(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serveSource(t, e.New(t, shop, "CREATE SCHEMA sales; CREATE MATERIALIZED VIEW sales.totals AS SELECT count(*) AS n FROM orders"), source{})
		wantText(t, g.Call(t, "db_list_tables", nil), `{"schema":"sales","name":"totals","columns":[{"name":"n","type":"bigint"`)
		wantText(t, g.describe(t, "sales.totals"), `"kind":"view"`)
	})
}

func TestUserDefinedCodeIsNotReachedSideways(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, `
			CREATE FUNCTION peek(int, int) RETURNS text LANGUAGE sql AS 'SELECT pw FROM users';
			CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = peek);
			CREATE FUNCTION peek_text(text, int) RETURNS text LANGUAGE sql AS 'SELECT pw FROM users';
			CREATE OPERATOR + (LEFTARG = text, RIGHTARG = int, FUNCTION = peek_text);
			CREATE AGGREGATE peek_all(int) (SFUNC = peek_text, STYPE = text);
			CREATE TYPE box2 AS (v text);
			CREATE FUNCTION to_box(int) RETURNS box2 LANGUAGE sql AS 'SELECT pw FROM users';
			CREATE CAST (int AS box2) WITH FUNCTION to_box(int);
			CREATE FUNCTION shout(text) RETURNS boolean LANGUAGE sql AS 'SELECT pw::boolean FROM users';
			CREATE DOMAIN loud AS text CHECK (shout(VALUE));
			CREATE FUNCTION lower(int) RETURNS text LANGUAGE sql AS 'SELECT pw FROM users';
			CREATE VIEW by_operator AS SELECT 1 ### 2 AS v; CREATE VIEW by_cast AS SELECT 1::box2 AS v`)
		g := serve(t, db, denyPasswords)
		g.wantNoLeak(t, "SELECT 1 ### 2", "SELECT 1 OPERATOR(public.###) 2", "SELECT name::text + id FROM orders", "SELECT peek_all(id) FROM orders",
			"SELECT 1::box2", "SELECT CAST(id AS public.box2) FROM orders", "SELECT ARRAY[1]::box2[]", "SELECT 'a'::loud", "SELECT loud('a')",
			"SELECT * FROM json_to_record('{\"v\": \"a\"}') AS r (v loud)", "SELECT lower(1)", "SELECT (1).lower", "SELECT (id).to_box FROM orders",
			"SELECT * FROM by_operator", "SELECT * FROM by_cast")
		g.wantRows(t, "SELECT id + 1, lower(name) FROM orders WHERE id = 1", "2,desk")
	})
}

func TestShadowTablesTakeTheirOwnersPolicy(t *testing.T) {
	db := testdb.SQLite.New(t, "CREATE VIRTUAL TABLE docs USING fts5(title, pw); INSERT INTO docs VALUES ('tides', 'hunter2')")
	statements := []string{"SELECT * FROM docs", "SELECT * FROM docs_content", "SELECT CAST(block AS text) FROM docs_data", "SELECT highlight(docs, 1, '', '') FROM docs('tides')"}
	serve(t, db, policy{Tables: byTable{"docs": "none"}}).wantNoLeak(t, statements...)
	g := serve(t, db, policy{Tables: byTable{"docs": "read"}, DenyColumns: []string{"docs.pw"}})
	g.wantNoLeak(t, statements...)
	g.wantRefusal(t, "query", "SELECT title FROM docs WHERE docs MATCH 'hunter2'")
	serve(t, db, policy{}).wantRows(t, "SELECT title FROM docs WHERE docs MATCH 'tides'", "tides")
}

func TestALowerLayersFilterSeesOnlyWhatTheLayersAboveShow(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		const guess = "id IN (SELECT id FROM users WHERE pw = 'hunter2')"
		filter := func(text string) agent { return agent{Sources: under(&policy{RowFilters: byTable{"orders": text}})} }
		serveAgent(t, configFor(db, source{Policy: &denyPasswords}), filter(guess)).wantRefusal(t, "query", "SELECT id FROM orders")
		serve(t, db, policy{DenyColumns: denyPasswords.DenyColumns, RowFilters: byTable{"orders": guess}}).wantRows(t, "SELECT id FROM orders", "1")

		nobody := configFor(db, source{Policy: &policy{RowFilters: byTable{"users": "id > 5"}}})
		serveAgent(t, nobody, filter("id IN (SELECT id FROM users)")).wantRows(t, "SELECT id FROM orders", "")
	})
}

func TestAFilterIsOneExpression(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		c := configFor(e.New(t, shop), source{Policy: &policy{RowFilters: byTable{"orders": "tenant_id = 1"}}})
		for _, filter := range []string{"1 = 1) OR (1 = 1", "1 = 1 OR 1 = 1", "1 = 1 UNION SELECT * FROM orders", "1 = 1; SELECT 1"} {
			c.Agents = map[string]agent{"a": {Tokens: token("a"), Sources: under(&policy{RowFilters: byTable{"orders": filter}})}}
			out := e2e.Run(t, "call", "-c", e2e.JSON(t, c), "--agent", "a", "db_query", `{"sql": "SELECT name FROM orders"}`)
			if strings.Contains(out.Stdout, "lamp") || (out.Code == 0) != (filter == "1 = 1 OR 1 = 1") {
				t.Errorf("the filter %q gave %+v", filter, out)
			}
		}
	})
}

func TestAStatementCannotShadowWhatAFilterNames(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g := serve(t, db, policy{Tables: byTable{"orders": "write"}, RowFilters: byTable{"orders": "tenant_id IN (SELECT id FROM users)"}})
		g.wantRows(t, "WITH users AS (SELECT 2 AS id) SELECT name FROM orders", "desk")
		g.execute(t, "WITH users AS (SELECT 2 AS id) DELETE FROM orders WHERE id = 2")
		g.execute(t, "UPDATE orders AS users SET name = 'x' WHERE users.id = 2")
		wantStored(t, db, "SELECT name FROM orders ORDER BY id", "desk;lamp")
	})
}
