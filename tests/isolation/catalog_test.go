//go:build linux

package isolation

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// wantUnaffected has the catalog read in every way: after a change, at a start and at a reload.
func wantUnaffected(t *testing.T, g *gateway, db *testdb.DB) {
	promptly(t, "calls beside the lock", func() {
		name := fmt.Sprint("added", time.Now().UnixNano())
		db.Exec(t, "CREATE TABLE "+name+" (id int)")
		e2e.Holds(t, g.call("a", "db_list_tables", e2e.Args{}).Text, name)
		g.wantServed(t, "a")
		e2e.Holds(t, g.execute("b", hit).Text, "rowsAffected")
		serveFile(t, g.config).wantServed(t, "a")
		e2e.Holds(t, e2e.Run(t, "doctor", "-c", g.config).Stdout, "READY")
		reloads := strings.Count(g.Stderr.String(), "config.reloaded")
		testdb.Require(t, g.Signal(syscall.SIGHUP))
		e2e.Eventually(t, "the config is reloaded", func() bool { return strings.Count(g.Stderr.String(), "config.reloaded") > reloads })
		g.wantServed(t, "a")
	})
}

func TestAPostgresLockDelaysNoOtherTable(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, `
			ALTER TABLE payroll ADD yearly int GENERATED ALWAYS AS (salary * 12) STORED;
			CREATE INDEX ON payroll ((salary + 1)) WHERE id > 0;
			ALTER TABLE payroll ENABLE ROW LEVEL SECURITY;
			CREATE VIEW rich AS SELECT id FROM payroll;
			CREATE MATERIALIZED VIEW totals AS SELECT sum(salary) FROM payroll;
			CREATE TABLE split (id int) PARTITION BY RANGE ((id + 1));
			CREATE TABLE typed (id int);
			CREATE FUNCTION all_typed() RETURNS SETOF typed LANGUAGE sql AS 'SELECT * FROM typed';
			CREATE VIEW through_function AS SELECT * FROM all_typed()`)
		g := serve(t, noLimit+config(db, db.URL, patient))
		g.wantServed(t, "a")
		for _, lock := range []string{"ALTER TABLE payroll ADD bonus int", "REFRESH MATERIALIZED VIEW totals", "LOCK split, rich", "LOCK typed"} {
			release := hold(t, db, lock)
			wantUnaffected(t, g, db)
			release()
		}
	})
}

func TestAMySQLLockDelaysNoOtherTable(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE VIEW rich AS SELECT id FROM payroll")
		g := serve(t, noLimit+config(db, db.URL, patient))
		g.wantServed(t, "a")
		release := hold(t, db, "LOCK TABLES payroll WRITE")
		wantUnaffected(t, g, db)
		release()

		release = hold(t, db, "SELECT * FROM payroll")
		migrated := together(1, func() answer { db.AdminExec(t, "ALTER TABLE payroll ADD bonus int"); return answer{} })
		e2e.Eventually(t, "the migration waits", func() bool {
			rows, _ := testdb.TextRows(db.Admin.Query("SELECT 1 FROM information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock%'"))
			return len(rows) > 0
		})
		wantUnaffected(t, g, db)
		release()
		<-migrated
	})
}

func TestAStatementWaitsForTheLockedViewThatItNames(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, shop, `CREATE TABLE notes (id int); INSERT INTO notes VALUES (7);
		CREATE VIEW lower_view AS SELECT id FROM notes; CREATE VIEW upper_view AS SELECT id FROM lower_view;
		CREATE VIEW leaky AS SELECT salary FROM payroll, notes`)
	release := hold(t, db, "LOCK notes")
	hasty := serve(t, noLimit+config(db, db.URL, timeout(3*time.Second)))
	e2e.Eventually(t, "the catalog is read", func() bool { return !hasty.query("a", countOrders).IsError })
	hasty.query("a", "SELECT id FROM upper_view").WantError(t, "timeout", "lock")

	g := serve(t, noLimit+config(db, db.URL, patient))
	g.wantServed(t, "a")
	allowed := together(1, func() answer { return g.query("a", "SELECT id FROM upper_view") })
	forbidden := together(1, func() answer { return g.query("a", "SELECT * FROM leaky") })
	time.Sleep(500 * time.Millisecond)
	release()
	e2e.Holds(t, (<-allowed).Text, `[{"id":7}]`)
	(<-forbidden).WantError(t, "forbidden.policy")
}

func TestAFullPoolDoesNotHoldTheCatalogUp(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, shop, "CREATE TABLE busy (id int)")
	g := serve(t, noLimit+config(db, db.URL, patient+"\n    pool: {max: 2}"))
	g.wantServed(t, "b")
	release := hold(t, db, "LOCK busy")
	stuck := together(2, func() answer { return g.query("a", "SELECT * FROM busy") })
	e2e.Eventually(t, "a's pool is full", func() bool {
		return db.Value(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == "2"
	})
	listing := together(1, func() answer { return g.call("a", "db_list_tables", e2e.Args{}) })
	time.Sleep(200 * time.Millisecond)
	promptly(t, "b's calls", func() {
		e2e.Holds(t, g.call("b", "db_list_tables", e2e.Args{}).Text, "orders")
		g.wantServed(t, "b")
	})
	e2e.Holds(t, (<-listing).Text, "orders")
	release()
	<-stuck
	<-stuck
}

func TestATableWithoutAGrantIsNotListed(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, shop)
	db.AdminExec(t, "CREATE TABLE not_ours (id int); CREATE ROLE "+db.Name+"_readers; GRANT SELECT ON not_ours TO "+db.Name+"_readers")
	g := serve(t, noLimit+config(db, db.URL, patient))
	schema := func() string {
		return g.call("a", "db_list_tables", e2e.Args{}).JSON + g.call("a", "db_search_schema", e2e.Args{"query": "ours orders"}).JSON
	}
	e2e.Holds(t, schema(), "orders")
	e2e.Lacks(t, schema(), "not_ours")
	g.query("a", "SELECT * FROM not_ours").WantError(t, "42501", "permission denied")
	e2e.Holds(t, e2e.Run(t, "doctor", "-c", g.config).Stdout, "not_ours")

	db.AdminExec(t, "GRANT "+db.Name+"_readers TO "+db.Name)
	e2e.Holds(t, schema(), "not_ours")
}

func TestEqualPoliciesTakeTheMemoryOfOne(t *testing.T) {
	const agents, tables = 60, 2000
	script := "BEGIN;"
	for i := range tables {
		script += fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, a text, b text, c text, d text, e text, f text, secret text);", i)
	}
	db := testdb.SQLite.New(t, script+"COMMIT")
	const own = `sources: {db: {policy: {denyColumns: ["*.secret"]}}}`
	peak := func(roles, agent string) int {
		text := noLimit + fmt.Sprintf("audit: {console: false}\nsources: {db: {kind: sqlite, url: %q, scopes: [schema:read, tables:read, query:raw], %s}}\n%sagents:\n", db.URL, patient, roles)
		for i := range agents {
			text += fmt.Sprintf("  a%d: {tokens: [{hash: %q}], %s}\n", i, e2e.Hash(fmt.Sprint(i)), agent)
		}
		g := serve(t, text)
		for i := range agents {
			e2e.Holds(t, g.call(fmt.Sprint(i), "db_list_tables", e2e.Args{}).Text, `"total":2000`)
			e2e.Holds(t, g.query(fmt.Sprint(i), "SELECT count(*) AS n FROM t1").Text, `"n":0`)
		}
		return g.megabytes(t, "VmHWM")
	}
	throughRole, eachItsOwn := peak("roles: {reader: {"+own+"}}\n", "role: reader"), peak("", own)
	t.Logf("%d MB through a role, and %d MB with a policy each", throughRole, eachItsOwn)
	if eachItsOwn > min(throughRole*3/2, 130) {
		t.Error("memory follows the agents")
	}
}
