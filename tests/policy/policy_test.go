// Package policy_test drives the policy's rules through the built binary, on real databases.
package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const refused = "forbidden.policy"

const shop = `
CREATE TABLE orgs (id int PRIMARY KEY, name varchar(40));
CREATE TABLE users (id int PRIMARY KEY, org_id int, email varchar(40), password_hash varchar(40), api_token varchar(40));
CREATE TABLE orders (id int PRIMARY KEY, org_id int, total int);
CREATE TABLE export_2026 (id int PRIMARY KEY);
INSERT INTO orgs VALUES (1, 'one'), (2, 'two');
INSERT INTO users VALUES (1, 1, 'ann', 'hunter2', 'token');
INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20);`

// config serves db as the source "db". source holds more of its keys, and rest more of the config's.
func config(t *testing.T, db *testdb.DB, source string, rest ...string) string {
	t.Helper()
	return e2e.YAML(t, fmt.Sprintf("rateLimit: {defaultPerMinute: 100000}\nsources: {db: {kind: %s, url: %q, "+
		"scopes: [schema:read, tables:read, tables:write, query:raw], %s}}\n%s", db.Engine.Kind, db.URL, source, strings.Join(rest, "\n")))
}

// narrowedBy gives the agent "a" a role, and each of them a policy unless it is empty.
func narrowedBy(role, agent string) string {
	entry := func(policy string) string {
		if policy == "" {
			return "{db: {}}"
		}
		return "{db: {policy: {" + policy + "}}}"
	}
	return "roles: {r: {sources: " + entry(role) + "}}\nagents: {a: {role: r, claims: {}, attributes: {org: 1}, sources: " + entry(agent) + "}}"
}

type client struct{ *e2e.Client }

func serve(t *testing.T, file string) client { return client{e2e.Stdio(t, file)} }

func serveAgent(t *testing.T, file string) client { return client{e2e.Stdio(t, file, "--agent", "a")} }

func (c client) query(t *testing.T, sql string) e2e.Reply {
	t.Helper()
	return c.Call(t, "db_query", e2e.Args{"sql": sql})
}

func (c client) execute(t *testing.T, sql string) e2e.Reply {
	t.Helper()
	return c.Call(t, "db_execute", e2e.Args{"sql": sql})
}

func (c client) wantRows(t *testing.T, sql, want string) {
	t.Helper()
	if got := fmt.Sprint(c.query(t, sql).Table(t).Text()); got != want {
		t.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

// wantOutput runs a command, and checks its exit code and some phrases of what it prints.
func wantOutput(t *testing.T, command, file string, code int, phrases ...string) {
	t.Helper()
	out := e2e.Run(t, append(strings.Fields(command), "-c", file)...)
	for _, phrase := range append(phrases, "") {
		if out.Code != code || !strings.Contains(out.Stdout+out.Stderr, phrase) {
			t.Fatalf("%s: want exit code %d and %q, got %d:\n%s%s", command, code, phrase, out.Code, out.Stdout, out.Stderr)
		}
	}
}

// Each layer here asks for more than the one above gives, so every reply depends on the meet.
// scripts/mutate breaks the meet in lattice.cue, and expects this test to fail.
func TestRepliesFollowTheMeet(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	c := serveAgent(t, config(t, db, `policy: {tables: {orgs: none, orders: read, export_2026: write}, denyColumns: [users.password_hash], maxRows: 1}`,
		narrowedBy(`tables: {orgs: read, orders: write, export_2026: write}, maskColumns: [users.password_hash], maxRows: 5`, `maskColumns: [users.email]`)))
	t.Run("a hidden table", func(t *testing.T) { c.query(t, "SELECT id FROM orgs").WantError(t, refused) })
	t.Run("a read-only table", func(t *testing.T) { c.execute(t, "UPDATE orders SET total = 0 WHERE id = 1").WantError(t, refused) })
	t.Run("columns", func(t *testing.T) { c.wantRows(t, "SELECT * FROM users", "[[1 1 [REDACTED] token]]") })
	t.Run("a cap", func(t *testing.T) { c.wantRows(t, "SELECT id FROM orders ORDER BY id", "[[1]]") })
}

func TestPatternsAndAllowedColumns(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW totals AS SELECT id, total FROM orders; CREATE VIEW tenants AS SELECT org_id FROM orders")
		c := serve(t, config(t, db, `policy: {tables: {"export_*": none, orders: write}, denyColumns: ["*.*_token", "u*.pass*"], allowColumns: {orders: [id, "t*"]}}`))
		c.wantRows(t, "SELECT * FROM users", "[[1 1 ann]]")
		c.wantRows(t, "SELECT * FROM orders WHERE id = 1", "[[1 10]]")
		c.wantRows(t, "SELECT * FROM totals WHERE id = 1", "[[1 10]]")
		c.query(t, "SELECT * FROM tenants").WantError(t, refused)
		c.query(t, "SELECT * FROM export_2026").WantError(t, refused)
		c.execute(t, "UPDATE orders SET org_id = 2 WHERE id = 1").WantError(t, refused)
		if reply := c.execute(t, "UPDATE orders SET total = 11 WHERE id = 1"); !strings.Contains(reply.JSON, `"rowsAffected":1`) {
			t.Errorf("a write to an allowed column: %s", reply.Text)
		}

		// A name that a rule hides gets the same reply whether or not it exists.
		for _, names := range [][3]string{{"SELECT %s FROM orders", "org_id", "nil_id"}, {"SELECT %s FROM users", "api_token", "nil_token"}, {"SELECT 1 FROM %s", "export_2026", "export_1999"}} {
			hidden, absent := c.query(t, fmt.Sprintf(names[0], names[1])), c.query(t, fmt.Sprintf(names[0], names[2]))
			if hidden.WantError(t, refused); strings.ReplaceAll(absent.Text, names[2], names[1]) != hidden.Text {
				t.Errorf("the replies differ:\n%s\n%s", hidden.Text, absent.Text)
			}
		}

		db.Exec(t, "ALTER TABLE orders ADD COLUMN portal_password varchar(9); ALTER TABLE users ADD COLUMN new_token varchar(9)")
		c.wantRows(t, "SELECT * FROM orders WHERE id = 2", "[[2 20]]")
		c.wantRows(t, "SELECT * FROM users", "[[1 1 ann]]")
	})
}

func TestAPatternListsNoView(t *testing.T) {
	db := testdb.SQLite.New(t, shop, "CREATE VIEW v_users AS SELECT * FROM users")
	c := serve(t, config(t, db, `policy: {defaultAccess: none, tables: {"v_*": read, "or*": read}}`))
	c.wantRows(t, "SELECT count(*) FROM orgs", "[[2]]")
	c.query(t, "SELECT * FROM v_users").WantError(t, refused, "list it by name")
}

func TestAFunctionThatMayReadTablesNeedsEachRestrictingLayer(t *testing.T) {
	const source = "policy: {functions: [org_of, twice, outer_call]}"
	const filter = `rowFilters: {orders: "org_id = :org"}`
	db := testdb.Postgres15.New(t, shop, `
		CREATE FUNCTION org_of(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT org_id FROM orders WHERE id = $1';
		CREATE FUNCTION outer_call(int) RETURNS int LANGUAGE sql AS 'SELECT Org_Of($1)';
		CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT abs($1) * 2';
		CREATE VIEW second AS SELECT org_of(2)`)
	c := serveAgent(t, config(t, db, source, narrowedBy(filter, "")))
	c.query(t, "SELECT org_of(2)").WantError(t, refused, "policy.functions")
	c.query(t, "SELECT outer_call(2)").WantError(t, refused, "policy.functions")
	c.query(t, "SELECT * FROM second").WantError(t, refused)
	c.wantRows(t, "SELECT twice(2)", "[[4]]")

	serveAgent(t, config(t, db, source, narrowedBy(filter+", functions: [org_of]", "maxRows: 5"))).wantRows(t, "SELECT org_of(2), * FROM second", "[[2 2]]")
	serveAgent(t, config(t, db, source, narrowedBy("maxRows: 5", ""))).wantRows(t, "SELECT org_of(2)", "[[2]]")
}

func TestAViewOfUnknownReachShowsUntilSomethingIsRestricted(t *testing.T) {
	db := testdb.Postgres15.New(t, shop, `
		CREATE FUNCTION orders_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM orders';
		CREATE VIEW counted AS SELECT orders_count();
		CREATE VIEW accounts AS SELECT rolname FROM pg_roles`)
	c := serve(t, config(t, db, "policy: {}"))
	c.wantRows(t, "SELECT * FROM counted", "[[2]]")
	c.query(t, "SELECT * FROM accounts").WantError(t, refused)

	file := config(t, db, "policy: {tables: {orders: none}}")
	serve(t, file).query(t, "SELECT * FROM counted").WantError(t, refused)
	wantOutput(t, "doctor", file, 0, "counted calls orders_count")
}

func TestAnotherMySQLDatabase(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		db, crm := e.New(t, shop), e.New(t, "CREATE TABLE leads (id int); CREATE TABLE salaries (id int); INSERT INTO leads VALUES (7)")
		db.AdminExec(t, fmt.Sprintf("GRANT SELECT ON %s.* TO %s", crm.Name, db.Value(t, "SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', 1)")))
		opened := fmt.Sprintf(`policy: {tables: {"%s.*": read, "mysql.*": read, "%[1]s.%%s": none}}`, crm.Name)

		c := serve(t, config(t, db, fmt.Sprintf(opened, "salaries")))
		c.wantRows(t, "SELECT id FROM "+crm.Name+".leads", "[[7]]")
		c.query(t, "SELECT id FROM "+crm.Name+".salaries").WantError(t, refused)
		c.query(t, "SELECT user FROM mysql.user").WantError(t, refused)
		serve(t, config(t, db, fmt.Sprintf(opened, "salarys"))).query(t, "SELECT 1").WantError(t, refused, "matches nothing")

		homeless := *db
		homeless.URL = strings.Replace(db.URL, "/"+db.Name+"?", "/?", 1)
		homeless.URL = strings.TrimSuffix(homeless.URL, db.Name)
		wantOutput(t, "doctor", config(t, &homeless, ""), 1, "names no database")
		serve(t, config(t, &homeless, fmt.Sprintf(opened, "salaries"))).wantRows(t, "SELECT id FROM "+crm.Name+".leads", "[[7]]")
	})
}
