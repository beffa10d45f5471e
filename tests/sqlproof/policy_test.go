package sqlproof

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shop = `
CREATE TABLE users (id int PRIMARY KEY, name varchar(40), pw varchar(40), email varchar(40));
CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, name varchar(40));
INSERT INTO users VALUES (1, 'Ana', 'hunter2', 'ana@example.com');
INSERT INTO orders VALUES (1, 1, 'desk'), (2, 2, 'lamp');`

func serveAgent(t *testing.T, c config, a agent) gateway {
	t.Helper()
	a.Tokens = token("a")
	c.Agents = map[string]agent{"a": a}
	return gateway{e2e.Stdio(t, e2e.JSON(t, c), "--agent", "a")}
}

func TestCTEsWorkWhenTablesAreHiddenByDefault(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{DefaultAccess: "none", Tables: byTable{"orders": "read"}})
		g.wantRows(t, "WITH firsts AS (SELECT id FROM orders WHERE id = 1) SELECT * FROM firsts", "1")
		g.query(t, "WITH firsts AS (SELECT id FROM users) SELECT * FROM firsts").WantError(t, refusedByPolicy, "not accessible")
	})
}

func TestADeniedColumnLeavesItsNamesakes(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{DenyColumns: []string{"users.name"}})
		g.wantRows(t, "SELECT o.name FROM orders o JOIN users u ON u.id = o.id", "desk")
		g.query(t, "SELECT name FROM users").WantError(t, refusedByPolicy, `denied column "users.name"`)
	})
}

func TestRedactedColumnsCannotBeRenamedOrRewritten(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		// The last three are also keys of the reply's own envelope.
		columns := []string{"pw", "users.email", "users.name", "*.rows", "*.columns"}
		g := serveSource(t, e.New(t, shop), source{Redact: map[string][]string{"columns": columns}})
		g.wantRows(t, "SELECT pw AS a, email AS b FROM users", mask+","+mask)
		g.wantRefusal(t, "query", "SELECT replace(email, '@', ' ') FROM users")
		g.wantRows(t, "SELECT name FROM orders ORDER BY id", "desk;lamp")
		if reply := g.Call(t, "db_describe_table", e2e.Args{"name": "orders"}); !strings.Contains(reply.JSON, `"name":"tenant_id"`) {
			t.Errorf("the listing lost its keys: %s", reply.Text)
		}
	})
}

func TestADeniedColumnWithoutATableProtectsOrIsRejected(t *testing.T) {
	c := configFor(testdb.SQLite.New(t, shop), source{Policy: &policy{DenyColumns: []string{"pw"}}})
	out := e2e.Run(t, "call", "-c", e2e.JSON(t, c), "db_query", `{"sql": "SELECT pw FROM users"}`)
	if said := out.Stdout + out.Stderr; out.Code != 1 || strings.Contains(said, "hunter2") || !strings.Contains(said, "pw") {
		t.Errorf("got %+v", out)
	}
}

func TestARestrictionThatMatchesNothingClosesTheSource(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		serve(t, db, policy{DenyColumns: []string{"users.password"}}).wantRefusal(t, "query", "SELECT * FROM users")
		serve(t, db, policy{Tables: byTable{"user": "none"}}).wantRefusal(t, "query", "SELECT * FROM users")
		serve(t, db, policy{RowFilters: byTable{"order": "tenant_id = 1"}}).wantRefusal(t, "query", "SELECT * FROM orders")
	})
}

func TestAStarFilterHidesTablesThatLackItsColumns(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		p := policy{RowFilters: byTable{"*": "tenant_id = 1"}}
		g := serve(t, db, p)
		g.wantRows(t, "SELECT name FROM orders", "desk")
		g.wantRefusal(t, "query", "SELECT name FROM users")
		g.wantRefusal(t, "query", "SELECT (SELECT name FROM users) FROM orders")
		p.Unfiltered = []string{"users"}
		serve(t, db, p).wantRows(t, "SELECT name FROM users", "Ana")
	})
}

func TestAttributesConvertStrictly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		c := configFor(e.New(t, shop), source{})
		filtered := under(&policy{RowFilters: byTable{"orders": "tenant_id = :tenant"}})
		as := func(tenant any) gateway {
			return serveAgent(t, c, agent{Sources: filtered, Attributes: map[string]any{"tenant": tenant}})
		}
		as(2).wantRows(t, "SELECT name FROM orders", "lamp")
		as("2").wantRows(t, "SELECT name FROM orders", "lamp")
		for _, tenant := range []string{"1abc", "1 OR 1 = 1", "1' OR '1' = '1"} {
			if reply := as(tenant).query(t, "SELECT name FROM orders"); !reply.IsError && len(reply.Table(t).Rows) > 0 {
				t.Errorf("the tenant %q sees %s", tenant, reply.JSON)
			}
		}
	})
}

func TestOnlyListedFunctionsCanBeCalled(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		body := pick(e, "LANGUAGE sql AS 'SELECT n * 2'", "DETERMINISTIC RETURN n * 2", "")
		db := e.New(t, shop, "CREATE FUNCTION twice(n int) RETURNS int "+body, "CREATE FUNCTION doubled(n int) RETURNS int "+body)
		g := serve(t, db, policy{Functions: []string{"twice"}})
		g.wantRows(t, "SELECT twice(id) FROM orders ORDER BY id", "2;4")
		g.wantRefusal(t, "query", "SELECT doubled(id) FROM orders")
	})
}

func TestASchemaChangeNeedsNoRestartAndShowsNothingEarly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g := serve(t, db, policy{DenyColumns: []string{"*.pw"}})
		const all = "SELECT * FROM orders WHERE id = 1"
		for range 7 {
			g.wantRows(t, all, "1,1,desk")
		}
		db.Exec(t, `ALTER TABLE orders ADD pw varchar(9) DEFAULT 'hunter2'; ALTER TABLE orders ADD qty int DEFAULT 5;
			CREATE VIEW logins AS SELECT pw AS code FROM users; CREATE TABLE extras (id int)`)
		e2e.Eventually(t, "the new column and table show", func() bool {
			for _, sql := range []string{"SELECT pw FROM orders", "SELECT * FROM logins", all} {
				if reply := g.query(t, sql); strings.Contains(reply.Text, "hunter2") {
					t.Fatalf("%s\nshows hidden data: %s", sql, reply.Text)
				}
			}
			return strings.Contains(g.query(t, all).JSON, "qty") && !g.query(t, "SELECT * FROM extras").IsError
		})
	})
}

func TestABareKeyOpensOnlyTheTableThatItsNameLeadsTo(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		other := "other_" + db.Name
		db.AdminExec(t, strings.NewReplacer("OTHER", other, "OWNER", db.Name).Replace(
			"CREATE SCHEMA OTHER; CREATE TABLE OTHER.orders (id int); INSERT INTO OTHER.orders VALUES (7);"+
				pick(e, "GRANT USAGE ON SCHEMA OTHER TO OWNER;", "", "")+"GRANT ALL ON OTHER.orders TO OWNER"))
		elsewhere := "SELECT id FROM " + other + ".orders"

		g := serve(t, db, policy{DefaultAccess: "none", Tables: byTable{"orders": "read"}})
		g.wantRows(t, "SELECT count(*) FROM orders", "2")
		g.wantRefusal(t, "query", elsewhere)
		serve(t, db, policy{DefaultAccess: "none", Tables: byTable{other + ".orders": "read"}}).wantRows(t, elsewhere, "7")

		c := configFor(db, source{Policy: &policy{Tables: byTable{pick(e, "public", db.Name, "") + ".orders": "write"}}})
		g = serveAgent(t, c, agent{Sources: under(&policy{Tables: byTable{"orders": "write"}})})
		g.wantWrite(t, "DELETE FROM orders WHERE id = 1", 1)
		g.wantRefusal(t, "execute", "DELETE FROM "+other+".orders WHERE id = 7")
	})
}

func TestOnlyTheSourceOpensASystemTable(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		table := pick(e, "pg_catalog.pg_class", "information_schema.tables", "main.sqlite_master")
		// The last two have stand-ins, which lack these columns.
		column := pick(e, "relkind", "create_options", "rootpage")
		listed := &policy{Tables: byTable{table: "read"}}
		sql := "SELECT 1 FROM " + table + " WHERE " + column + " IS NOT NULL LIMIT 1"
		if reply := serveAgent(t, configFor(db, source{}), agent{Sources: under(listed)}).query(t, sql); !reply.IsError {
			t.Errorf("an agent's policy opened %s: %s", table, reply.Text)
		}
		serve(t, db, *listed).wantRows(t, sql, "1")
	})
}

func TestListingsLeaveOutWhatIsHidden(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, casesScript(t, e, "aardvark", "1")), casesPolicy(t, e))
		for _, reply := range []e2e.Reply{
			g.Call(t, "db_list_tables", nil),
			g.Call(t, "db_describe_table", e2e.Args{"name": "customers"}),
			g.Call(t, "db_describe_table", e2e.Args{"name": "customer_exprt"}),
			g.query(t, "SELECT sn FROM customers"),
			g.query(t, "SELECT 1 FROM order_exprt"),
		} {
			for _, hidden := range []string{"ssn", "salary", "_export", `"payroll"`} {
				if strings.Contains(reply.Text, hidden) {
					t.Errorf("%s shows in %s", hidden, reply.Text)
				}
			}
		}
	})
}
