package sqlproof

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// The tests of this file are about what a verdict relies on: the catalog, and every field of the parser's tree.

func TestAColumnThatReturnsAsGeneratedIsJudgedAfresh(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, sql := range []string{"SELECT note FROM users", "SELECT * FROM users", "SELECT note FROM notes"} {
			db := e.New(t, shop, "ALTER TABLE users ADD note varchar(40); CREATE VIEW notes AS SELECT id AS note FROM orders")
			g := serve(t, db, denyPasswords)
			for range maxVariants {
				g.query(t, sql).Table(t)
			}
			db.Exec(t, "ALTER TABLE users DROP COLUMN note; ALTER TABLE users ADD note varchar(40) GENERATED ALWAYS AS (lower(pw))"+pick(e, " STORED", "", ""))
			db.Exec(t, "DROP VIEW notes; CREATE VIEW notes AS SELECT note FROM users")
			g.wantNoLeak(t, sql)
		}
	})
}

func TestANewColumnCannotTakeTheNameOfAMaskedOne(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		const sql = "SELECT (SELECT pw FROM orders WHERE id = 1) FROM users"
		db := e.New(t, shop)
		g := serve(t, db, policy{MaskColumns: []string{"*.pw"}})
		for range maxVariants {
			g.wantRows(t, sql, "[REDACTED]")
		}
		db.Exec(t, "ALTER TABLE orders ADD pw varchar(40) DEFAULT 'hunter2'")
		g.wantNoLeak(t, sql)
	})
}

func TestAViewUnderAViewIsCheckedWithEachStatement(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW base AS SELECT name FROM orders; CREATE VIEW labels AS SELECT name FROM base")
		g := serve(t, db, denyPasswords)
		g.wantRows(t, "SELECT min(name) FROM labels", "desk")
		db.Exec(t, pick(e, "CREATE OR REPLACE", "CREATE OR REPLACE", "DROP VIEW base; CREATE")+" VIEW base AS SELECT pw AS name FROM users")
		g.wantNoLeak(t, "SELECT min(name) FROM labels")
	})
}

func TestATableThatBecomesAChildIsJudgedAfresh(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE TABLE secrets (pw varchar(40))")
		g := serve(t, db, denyPasswords)
		g.wantRows(t, "SELECT pw FROM secrets", "")
		db.Exec(t, "ALTER TABLE users INHERIT secrets")
		g.wantNoLeak(t, "SELECT pw FROM secrets")
	})
}

func TestANewConstraintIsSeenByTheNextWrite(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g := serve(t, db, policy{DenyColumns: denyPasswords.DenyColumns, Tables: byTable{"users": "write"}})
		const rename = "UPDATE users SET name = 'Bo' WHERE id = 1"
		g.wantWrite(t, rename, 1)
		db.Exec(t, "CREATE UNIQUE INDEX by_login ON users (name, pw)")
		g.wantRefusal(t, "execute", rename)
	})
}

func TestSearchAndCycleDoNotCompareAMask(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{MaskColumns: []string{"users.pw"}})
		const walk = "WITH RECURSIVE r AS (SELECT id, pw FROM users UNION ALL SELECT u.id, u.pw FROM users u JOIN r ON u.id > r.id) "
		for _, clause := range []string{"CYCLE pw SET seen USING path", "SEARCH DEPTH FIRST BY pw SET place", "SEARCH BREADTH FIRST BY id, pw SET place"} {
			g.wantRefusal(t, "query", walk+clause+" SELECT id FROM r")
		}
	})
}

func TestAViewThatTheAccountCannotInspect(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW labels AS SELECT name FROM orders WHERE id = 1")
		user := db.Name + "_select"
		db.AdminExec(t, "CREATE USER "+user+" IDENTIFIED BY '"+testdb.Password+"'; GRANT SELECT ON "+db.Name+".* TO "+user)
		url := strings.Replace(db.URL, db.Name+":", user+":", 1)

		serveSource(t, db, source{URL: url}).wantRows(t, "SELECT name FROM labels", "desk")
		restricted := serveSource(t, db, source{URL: url, Policy: &denyPasswords})
		restricted.query(t, "SELECT name FROM labels").WantError(t, refusedByPolicy, "SHOW VIEW")
	})
}

func TestAViewThatCallsAFunctionAndAForeignTable(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, `CREATE FUNCTION label(int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN 'no. ' || $1; END $$;
			CREATE VIEW labels AS SELECT label(id) FROM orders WHERE id = 1`)
		db.AdminExec(t, `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
			CREATE FOREIGN TABLE version (major int) SERVER files OPTIONS (filename 'PG_VERSION'); GRANT SELECT ON version TO PUBLIC;
			CREATE TABLE versions (major int); ALTER FOREIGN TABLE version INHERIT versions;
			CREATE VIEW all_versions AS SELECT * FROM versions; GRANT SELECT ON versions, all_versions TO PUBLIC`)

		open := serveSource(t, db, source{})
		open.wantRows(t, "SELECT * FROM labels", "no. 1")
		open.wantRows(t, "SELECT count(*) FROM version", "1")
		restricted := serve(t, db, denyPasswords)
		restricted.query(t, "SELECT * FROM labels").WantError(t, refusedByPolicy, "function")
		restricted.query(t, "SELECT * FROM version").WantError(t, refusedByPolicy, "foreign table")
		open.wantRows(t, "SELECT count(*) FROM all_versions", "1")
		restricted.query(t, "SELECT * FROM versions").WantError(t, refusedByPolicy, "foreign table")
		restricted.query(t, "SELECT * FROM all_versions").WantError(t, refusedByPolicy, "foreign table")
	})
}

// Other builds of SQLite can make these objects, so the test writes them into the schema table.
func TestWhatOtherBuildsOfSQLiteAllow(t *testing.T) {
	db := testdb.SQLite.New(t, shop, `
		CREATE TABLE docs_content (docid integer PRIMARY KEY, c0body); INSERT INTO docs_content VALUES (1, 'tides');
		PRAGMA writable_schema = ON;
		INSERT INTO sqlite_schema VALUES
			('table', 'docs', 'docs', 0, 'CREATE VIRTUAL TABLE docs USING fts4(body)'),
			('view', 'desks', 'desks', 0, 'CREATE VIEW desks AS SELECT id FROM orders WHERE name = "desk"')`)
	g := serveSource(t, db, source{})
	for _, c := range []struct{ sql, answer, cause string }{
		{"SELECT body FROM docs", "tides", "fts4"},
		{"SELECT id FROM desks", "1", "quote"},
		{`SELECT id FROM orders WHERE name = "desk"`, "1", "quote"},
	} {
		reply := g.query(t, c.sql)
		if !reply.IsError {
			g.wantRows(t, c.sql, c.answer)
		} else if !strings.Contains(strings.ToLower(reply.Text), c.cause) {
			t.Errorf("%s\nfailed without naming the cause, %q: %s", c.sql, c.cause, reply.Text)
		}
	}
}

func TestRedactedJSONKeysStayDistinct(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		const document = `{"a@x.com": 1, "b@x.com": 2, "to": {"c@x.com": 3, "d@x.com": 4, "[REDACTED:email]": 5}}`
		g := serveSource(t, e.New(t, "CREATE TABLE mail (counts json); INSERT INTO mail VALUES ('"+document+"')"), source{})
		reply := g.query(t, "SELECT counts FROM mail")
		var outer, inner map[string]json.RawMessage
		testdb.Require(t, json.Unmarshal(reply.Table(t).Rows[0][0], &outer))
		testdb.Require(t, json.Unmarshal(outer["to"], &inner))
		if len(outer) != 3 || len(inner) != 3 || strings.Contains(reply.Text, "@x.com") {
			t.Errorf("want three distinct keys at each level, and no address: %s", reply.JSON)
		}
	})
}

func TestANewIndexOnAHiddenColumnIsSeenByTheNextRead(t *testing.T) {
	db := testdb.Postgres15.New(t, `CREATE TABLE staff (id int, dept int, pay int, pad text);
		INSERT INTO staff SELECT g, g % 500, -g, repeat('x', 200) FROM generate_series(1, 5000) g`)
	g := serve(t, db, policy{DenyColumns: []string{"staff.pay"}})
	// ANALYZE also makes the server read its prepared statements again, but changes nothing that matters.
	for _, change := range []string{"SELECT 1", "ANALYZE staff", "CREATE INDEX ON staff (dept, pay, id); ANALYZE staff"} {
		db.Exec(t, change)
		for range 3 {
			g.wantRows(t, "SELECT id FROM staff WHERE dept = 3 LIMIT 1", "3")
		}
	}
}

func TestANotNullThatOldRowsNeedNotMeetTiesEveryColumn(t *testing.T) {
	db := testdb.PostgresNew.New(t, `CREATE TABLE staff (id int PRIMARY KEY, name text, pay int); INSERT INTO staff VALUES (1, 'ann', NULL);
		ALTER TABLE staff ADD CONSTRAINT paid NOT NULL pay NOT VALID`)
	g := serve(t, db, policy{DenyColumns: []string{"staff.pay"}, Tables: byTable{"staff": "write"}})
	g.wantRefusal(t, "execute", "UPDATE staff SET name = 'bo' WHERE id = 1")
}

func TestAPlanUnderRowSecurityIsRefusedWhateverThePolicy(t *testing.T) {
	db := testdb.Postgres15.New(t, "CREATE TABLE notes (tenant int); ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON notes USING (tenant = 7)",
		"CREATE FUNCTION all_notes() RETURNS SETOF notes LANGUAGE sql STABLE AS 'SELECT * FROM notes'; CREATE VIEW through AS SELECT * FROM all_notes()")
	g := serve(t, db, policy{Functions: []string{"all_notes"}})
	for _, from := range []string{"notes", "all_notes()", "through"} {
		g.wantRefusal(t, "explain", "SELECT * FROM "+from)
	}
}

// Each version of Postgres allows only one of these schemas.
func TestAColumnThatOnlyAChildGeneratesIsHiddenInItsParent(t *testing.T) {
	const generated = "label text GENERATED ALWAYS AS (upper(ssn)) STORED"
	schemas := map[*testdb.Engine]string{
		testdb.Postgres15: "CREATE TABLE people (id int, label text); CREATE TABLE staff (ssn text, " + generated + ") INHERITS (people)",
		testdb.PostgresNew: `CREATE TABLE people (id int, ssn text, label text GENERATED ALWAYS AS (id::text) STORED) PARTITION BY LIST (id);
			CREATE TABLE staff (id int, ssn text, ` + generated + `); ALTER TABLE people ATTACH PARTITION staff FOR VALUES IN (1)`,
	}
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, schemas[e], "INSERT INTO staff (id, ssn) VALUES (1, 'aardvark')")
		g := serve(t, db, policy{DenyColumns: []string{"staff.ssn"}})
		g.wantRows(t, "SELECT * FROM people", "1")
		g.wantRefusal(t, "query", "SELECT label FROM people")
	})
}
