package sqlproof

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestSQLiteWaitsForAWriterWhenItConnects(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE notes (id int); INSERT INTO notes VALUES (1)")
		g := serve(t, db, policy{})
		writer, err := db.SQL.Conn(t.Context())
		testdb.Require(t, err)
		defer writer.Close()
		_, err = writer.ExecContext(t.Context(), "PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
		testdb.Require(t, err)
		time.AfterFunc(300*time.Millisecond, func() { writer.ExecContext(t.Context(), "COMMIT") })
		g.wantRows(t, "SELECT id FROM notes", "1")
	})
}

// MySQL takes İ for i. The table is wide because the servers then look names up in another way.
func TestNoSpellingReachesAHiddenColumn(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		filler := ""
		for i := range 40 {
			filler += fmt.Sprintf(", c%d int", i)
		}
		db := e.New(t, "CREATE TABLE wide (id int PRIMARY KEY, name text, año int, pin text, email text, seña text"+filler+`);
			INSERT INTO wide (id, name, pin, email, seña) VALUES (1, 'Ana', 'hunter2', 'hunter3', 'hunter4')`)
		g := serve(t, db, policy{Tables: byTable{"wide": "write"}, DenyColumns: []string{"wide.pin", "wide.seña"}, MaskColumns: []string{"wide.email"}})
		const unknownColumns = "JSON_TABLE('[1]', '$[*]' COLUMNS (n int PATH '$')) j"
		for _, name := range []string{"pİn", "pín", "emaİl", "émail", "sena"} {
			g.wantNoLeak(t, "SELECT "+name+" FROM wide", "SELECT "+name+" FROM wide, "+unknownColumns,
				"SELECT (SELECT "+name+" FROM wide) FROM (SELECT 1 AS "+name+") x")
			for _, value := range []string{name, "(SELECT " + name + " FROM " + unknownColumns + ")"} {
				g.execute(t, "UPDATE wide SET name = "+value+" WHERE id = 1")
				wantStored(t, db, "SELECT name FROM wide", "Ana")
			}
		}
		g.wantWrite(t, "UPDATE wide SET año = 1 WHERE año IS NULL", 1)
	})
}

// Postgres tries a pattern on a column's most common values while it plans, and a trailing backslash fails only on a match.
func TestPlanningTriesNothingOnHiddenRows(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, `CREATE TABLE memos AS SELECT n AS id, n % 2 AS tenant_id, (ARRAY['hunter2', 'plain'])[n % 2 + 1] AS body
			FROM generate_series(1, 100) n; ANALYZE memos`), policy{Tables: byTable{"memos": "write"}, RowFilters: byTable{"memos": "tenant_id = 1"}})
		for _, test := range []string{`LIKE 'h_n\'`, `ILIKE 'h_n' || chr(92)`, `~~ 'h_n\'`, `LIKE ANY (ARRAY['h_n\'])`, `LIKE 'h_n!' ESCAPE '!'`, `LIKE ANY (SELECT 'h_n\')`} {
			g.wantRows(t, "SELECT count(*) FROM memos WHERE body "+test, "0")
			g.wantWrite(t, "DELETE FROM memos WHERE body "+test, 0)
		}
		g.wantRows(t, `SELECT count(*) FROM memos WHERE textlike(body, 'h_n\')`, "0")
		g.wantRows(t, "SELECT id FROM memos WHERE body LIKE 'p' || '%' ORDER BY id DESC LIMIT 1", "99")
	})
}

func TestAnAliasCannotRedefineAFiltersTrue(t *testing.T) {
	db := testdb.SQLite.New(t, "CREATE TABLE docs (id int, shared boolean, body text); INSERT INTO docs VALUES (1, 1, 'plain'), (2, 0, 'hunter2')")
	g := serve(t, db, policy{RowFilters: byTable{"docs": "shared = true"}})
	g.wantRows(t, "SELECT id FROM docs WHERE shared = true", "1")
	if reply := g.query(t, `SELECT 0 AS "true" WHERE EXISTS (SELECT 1 FROM docs WHERE body = 'hunter2')`); !reply.IsError && len(reply.Table(t).Rows) > 0 {
		t.Errorf("the filter was turned round: %s", reply.Text)
	}
}

func TestAFiltersNamesAndAttributesAreNeverGuessed(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, `CREATE TABLE docs (id int, value text, readers `+pick(e, "json", "json", "text")+`); INSERT INTO docs VALUES (1, 'ana', '["bo"]')`)
		under := func(table, filter, who string) gateway {
			return serveAgent(t, configFor(db, source{}), agent{Attributes: map[string]any{"who": who}, Sources: under(&policy{RowFilters: byTable{table: filter}})})
		}
		under("orders", ":who IN (SELECT id FROM users)", "1abc").wantRefusal(t, "query", "SELECT id FROM orders")
		readers := "EXISTS (SELECT 1 FROM " + pick(e, "json_array_elements_text(docs.readers)",
			"JSON_TABLE(docs.readers, '$[*]' COLUMNS (value text PATH '$'))", "json_each(docs.readers)") + " r WHERE "
		under("docs", readers+"value = :who)", "ana").wantRows(t, "SELECT id FROM docs", "")
		under("docs", readers+"r.value = :who)", "bo").wantRows(t, "SELECT id FROM docs", "1")
	})
}

func TestCopiedComparisonsKeepTheirCollation(t *testing.T) {
	db := testdb.SQLite.New(t, `CREATE TABLE people (id int, email text COLLATE NOCASE); CREATE TABLE logins (id int, email text, tenant_id int);
		CREATE VIEW folded AS SELECT id, email FROM people; INSERT INTO people VALUES (1, 'Ana'); INSERT INTO logins VALUES (7, 'ANA', 1)`)
	g := serve(t, db, policy{RowFilters: byTable{"logins": "tenant_id = 1"}})
	for _, people := range []string{"people", "folded"} {
		for _, pin := range []string{"p.email = 'ana'", "p.id = 1"} {
			g.wantRows(t, "SELECT l.id FROM "+people+" p JOIN logins l ON p.email = l.email WHERE abs(l.id) > 0 AND "+pin, "7")
		}
		g.wantRows(t, "SELECT (SELECT l.id FROM logins l WHERE p.email = l.email AND abs(l.id) > 0) FROM "+people+" p", "7")
	}
}

func TestAWriteAnswersForTheColumnsThatFollowFromIt(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE accounts (id integer PRIMARY KEY, name text); INSERT INTO accounts VALUES (1, 'Ana');
			CREATE TABLE staff (id int PRIMARY KEY, name text, hours int, bonus int, rate int, pay int GENERATED ALWAYS AS (hours * rate) STORED,
				doubled int GENERATED ALWAYS AS (bonus * 2) STORED, CHECK (doubled < rate));
			INSERT INTO staff (id, hours, bonus, rate) VALUES (1, 1, 1, 50)`)
		g := serve(t, db, policy{Tables: byTable{"accounts": "write", "staff": "write"}, DenyColumns: []string{"staff.rate"}, RowFilters: byTable{"accounts": "id = 1"}})
		g.execute(t, "UPDATE accounts SET "+pick(e, "id", "_rowid", "rowid")+" = 2 WHERE id = 1")
		wantStored(t, db, "SELECT id FROM accounts", "1")
		g.wantRefusal(t, "execute", "UPDATE staff SET hours = 100000000 WHERE id = 1")
		g.wantRefusal(t, "execute", "UPDATE staff SET bonus = 30 WHERE id = 1")
		g.wantWrite(t, "UPDATE staff SET name = 'Bo' WHERE id = 1", 1)
	})
}

func TestAnUpdateMayTestAColumnThatTheServerStamps(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE docs (id int PRIMARY KEY, tenant_id int, body text, changed datetime ON UPDATE CURRENT_TIMESTAMP);
			INSERT INTO docs VALUES (1, 1, 'a', '2020-01-01'), (2, 1, 'a', '2020-01-01')`)
		p := policy{Tables: byTable{"docs": "write"}, RowFilters: byTable{"docs": "tenant_id = 1"}}
		serve(t, db, p).wantWrite(t, "UPDATE docs SET tenant_id = 1, body = 'b' WHERE id = 1 AND changed = '2020-01-01'", 1)
		p.RowFilters["docs"] = "changed < '2021-01-01'"
		serve(t, db, p).wantRefusal(t, "execute", "UPDATE docs SET body = 'b' WHERE id = 2")
	})
}

func TestGroupingByAKeyCoversTypesWithNoEquality(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop, `ALTER TABLE users ADD prefs json DEFAULT '{"b":1,"a":2}'`), denyPasswords)
		for list, want := range map[string]string{"u.*": `"prefs":{"b":1,"a":2}`, "*": `"prefs":{"b":1,"a":2}`, "u.*, prefs->>'a' AS a, json_agg(u.prefs)": `"a":"2"`} {
			wantText(t, g.query(t, "SELECT "+list+", count(*) FROM users u JOIN (VALUES (1), (1)) v (n) ON n = id GROUP BY u.id, n"), want, `"count":2`)
		}
	})
}

// Each write is made through the gateway, and directly on a database that lacks what the policy hides.
func TestOrdinaryWritesDoWhatTheDatabaseWould(t *testing.T) {
	const tables = `CREATE TABLE users (id int PRIMARY KEY, name varchar(20), score int);
		CREATE TABLE orders (id int PRIMARY KEY, user_id int, qty int, memo varchar(20));
		CREATE TABLE parts (order_id int, n int, qty int, PRIMARY KEY (order_id, n));
		INSERT INTO users VALUES (1, 'Ana', 5), (2, 'Bo', 6); INSERT INTO orders VALUES (1, 1, 2, 'a'), (2, 2, 3, 'b');
		INSERT INTO parts VALUES (1, 1, 4), (1, 2, 5), (2, 1, 6);`
	const hidden = `ALTER TABLE users ADD pw varchar(9) DEFAULT 'hunter2'; ALTER TABLE orders ADD tenant int DEFAULT 1;
		INSERT INTO orders VALUES (900, 1, 1, 'hunter3', 2); INSERT INTO parts VALUES (900, 1, 1)`
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		guarded, reference := e.New(t, tables, hidden), e.New(t, tables)
		g := serve(t, guarded, policy{Tables: byTable{"users": "write", "orders": "write", "parts": "write"}, MaxWritesPerCall: 50,
			DenyColumns: []string{"users.pw", "orders.tenant"},
			RowFilters:  byTable{"orders": "tenant = 1", "parts": "EXISTS (SELECT 1 FROM orders parent WHERE parent.id = order_id AND parent.tenant = 1)"}})
		for _, q := range readCorpus(t, "writes") {
			if q.engines != nil && !slices.Contains(q.engines, e.Name) {
				continue
			}
			q.sql = placeholders(e, q.sql)
			reply := g.execute(t, q.sql, q.params...)
			if reply.IsError {
				t.Errorf("%s\nwas not made: %s", q.sql, reply.Text)
				continue
			}
			if !strings.Contains(q.sql, "RETURNING") {
				reference.Exec(t, q.sql, q.params...)
			} else if fault := q.check(t, reply, reference); fault != "" {
				t.Errorf("%s\n%s", q.sql, fault)
			}
			for _, dump := range []string{"SELECT id, name, score FROM users", "SELECT id, user_id, qty, memo FROM orders WHERE id < 900", "SELECT * FROM parts WHERE order_id < 900"} {
				if got, want := flatten(sorted(guarded.Rows(t, dump))), flatten(sorted(reference.Rows(t, dump))); got != want {
					t.Fatalf("%s\nleft %s\n not %s", q.sql, got, want)
				}
			}
		}
		wantStored(t, guarded, "SELECT o.qty, memo, l.qty FROM orders o JOIN parts l ON order_id = id WHERE id = 900", "1,hunter3,1")
	})
}

func TestPartitionsDoNotTellOfAHiddenKey(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE staff (id int, pay int) PARTITION BY RANGE (pay)"+pick(e,
			"; CREATE TABLE low PARTITION OF staff FOR VALUES FROM (0) TO (50); CREATE VIEW juniors AS SELECT id FROM low",
			" (PARTITION low VALUES LESS THAN (50)); CREATE VIEW juniors AS SELECT id FROM staff PARTITION (low)", ""), "INSERT INTO staff VALUES (1, 10)")
		g := serve(t, db, policy{DenyColumns: []string{"staff.pay"}})
		g.wantRefusal(t, "query", "SELECT id FROM "+pick(e, "low", "staff PARTITION (low)", ""))
		g.wantRefusal(t, "query", "SELECT id FROM juniors")
		g.wantRows(t, "SELECT * FROM staff", "1")
	})
}

func TestAnUpdateCannotLeaveAFilterThatRereadsItsTable(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW ours AS SELECT DISTINCT id FROM orders WHERE tenant_id = 1")
		for _, ours := range []string{"(SELECT DISTINCT id FROM orders WHERE tenant_id = 1) o", "ours"} {
			g := serve(t, db, policy{Tables: byTable{"orders": "write"}, RowFilters: byTable{"orders": "id IN (SELECT id FROM " + ours + ")"}})
			g.wantRefusal(t, "execute", "UPDATE orders SET tenant_id = 2 WHERE id = 1")
			g.wantWrite(t, "UPDATE orders SET name = 'bench' WHERE id = 1", 1)
		}
	})
}

func TestDoctorsGrantsLetAnAccountSeeCascadesAndTriggers(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, cascading, "CREATE TRIGGER touch AFTER UPDATE ON users FOR EACH ROW UPDATE orders SET name = 'touched' WHERE id > 0")
		user := db.Name + "_least"
		db.AdminExec(t, fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT SELECT, UPDATE ON users TO %[1]s; GRANT SELECT, DELETE ON carts TO %[1]s", user, testdb.Password))
		s := source{URL: strings.Replace(db.URL, db.Name+":", user+":", 1),
			Policy: &policy{DefaultAccess: "none", Tables: byTable{"users": "write", "carts": "write"}, MaxWritesPerCall: 2}}
		doctor := func() string { return e2e.Run(t, "doctor", "-c", e2e.JSON(t, configFor(db, s))).Stdout }
		for _, grant := range regexp.MustCompile(`GRANT .* TO `).FindAllString(doctor(), -1) {
			db.AdminExec(t, grant+user)
		}
		if report := doctor(); strings.Contains(report, "GRANT") {
			t.Errorf("doctor still says:\n%s", report)
		}
		g := serveSource(t, db, s)
		g.wantRefusal(t, "execute", "DELETE FROM carts WHERE id = 1")
		g.wantRefusal(t, "execute", "UPDATE users SET name = 'Bo' WHERE id = 1")
	})
}

// The server gives a view's definition back in its own spelling, which the guard must be able to read.
func TestOrdinaryViewsStayOpen(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, corpusScript(t, e))
		views := map[string]string{}
		for i, q := range append(readCorpus(t, "common"), readCorpus(t, e.Dialect)...) {
			name := fmt.Sprint("v", i)
			if q.params != nil || q.engines != nil && !slices.Contains(q.engines, e.Name) {
				continue
			}
			if _, err := db.SQL.Exec("CREATE VIEW " + name + " AS " + q.sql); err == nil { // some have two columns of one name
				views[name] = q.sql
			}
		}
		if len(views) < 100 {
			t.Fatalf("only %d views were made", len(views))
		}
		db.Exec(t, "CREATE TABLE payroll (id int)")
		g := serve(t, db, policy{Tables: byTable{"payroll": "none"}})
		for name, definition := range views {
			if reply := g.query(t, "SELECT * FROM "+name); strings.HasPrefix(reply.Code, "forbidden.") {
				t.Errorf("%s\n%s", definition, reply.Text)
			}
		}
	})
}

func TestAStatementCannotSupplyANameThatAFilterLacks(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		regions := pick(e, `json_array_elements_text('["eu"]')`, `JSON_TABLE('["eu"]', '$[*]' COLUMNS (value text PATH '$'))`, `json_each('["eu"]')`)
		db := e.New(t, shop, "CREATE TABLE shops (region text); INSERT INTO shops VALUES ('eu'), ('us')")
		g := serve(t, db, policy{RowFilters: byTable{"*": "EXISTS (SELECT 1 FROM " + regions + " r WHERE value = region)"}})
		g.wantRows(t, "SELECT region FROM shops", "eu")
		g.wantRefusal(t, "query", "SELECT (SELECT max(pw) FROM users) FROM (SELECT 'eu' AS region) x")
	})
}

func TestSQLitesOnClauseSeesLaterTables(t *testing.T) {
	db := testdb.SQLite.New(t, `CREATE TABLE docs (id int, tenant_id int); CREATE TABLE people (id int, phone text);
		INSERT INTO docs VALUES (1, 1), (2, 1); INSERT INTO people VALUES (1, '555')`)
	g := serve(t, db, policy{MaskColumns: []string{"people.phone"}, RowFilters: byTable{"docs": "tenant_id = 1"}})
	g.wantRows(t, "SELECT (SELECT count(*) FROM docs a JOIN docs b ON b.id = p.id AND abs(a.id) > 0, docs p) FROM people p", "4")
	g.wantRefusal(t, "query", "SELECT a.id FROM docs a JOIN docs b ON p.phone = '555', people p")
}

func TestAMaskIsNotComparedUnderAnotherName(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, "CREATE TABLE people (name text, phone text); INSERT INTO people VALUES ('Ana', '555')"), policy{MaskColumns: []string{"people.phone"}})
		const chain = "WITH RECURSIVE r (a, n) AS (SELECT %s, 1 FROM people UNION ALL SELECT phone, n + 1 FROM r, people WHERE %s n < 2) SELECT a FROM r"
		g.wantRefusal(t, "query", fmt.Sprintf(chain, "name", "a <> '555' AND"))
		g.wantRows(t, fmt.Sprintf(chain, "phone", ""), mask+";"+mask)
		if e.Dialect == "mysql" {
			g.wantRefusal(t, "query", "SELECT phone AS name FROM people HAVING name = '555'")
		}
	})
}
