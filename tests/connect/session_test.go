package connect

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// secured makes a database whose notes have row security, for a role that the account can take on.
func secured(t *testing.T) (db *testdb.DB, role string) {
	db = testdb.Postgres15.New(t, notes)
	role = db.Name + "_tenant"
	db.AdminExec(t, fmt.Sprintf(`CREATE ROLE %[1]s; GRANT %[1]s TO %[2]s; GRANT ALL ON notes TO %[1]s;
		ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON notes TO %[1]s USING (tenant = nullif(current_setting('app.tenant', true), '')::int)`, role, db.Name))
	return db, role
}

func agents(tenants ...string) string {
	text := "\nagents:"
	for i, tenant := range tenants {
		text += fmt.Sprintf("\n  a%d: {tokens: [{hash: %q}], attributes: {%s}, sources: {db: {}}}", i, e2e.Hash(fmt.Sprint("a", i)), tenant)
	}
	return text
}

func TestASessionLastsOneTransaction(t *testing.T) {
	t.Parallel()
	db, role := secured(t)
	pooled := db.PgBouncer(t, "default_pool_size = 1")
	for name, url := range map[string]string{"direct": db.URL, "pooled": pooled} {
		t.Run(name, func(t *testing.T) {
			s := e2e.HTTP(t, config(t, "postgres", url, "pool: {max: 2, shared: true}", "policy: {tables: {notes: write}}",
				fmt.Sprintf(`session: {role: %s, settings: {app.tenant: ":tenant"}}`, role), agents("tenant: 7", "tenant: 8", "", `tenant: "7'; RESET ROLE --"`)))
			seven, eight := s.Connect(t, "a0"), s.Connect(t, "a1")
			var calls sync.WaitGroup
			for c, want := range map[*e2e.Client]string{seven: "seven", eight: "eight"} {
				calls.Go(func() {
					for range 40 {
						e2e.Holds(t, query(t, c, "SELECT string_agg(body, ',') AS bodies FROM notes").JSON, `"bodies":"`+want+`"`)
					}
				})
			}
			calls.Wait()
			query(t, s.Connect(t, "a2"), "SELECT body FROM notes").WantError(t, "forbidden.policy", `"tenant"`)
			query(t, s.Connect(t, "a3"), "SELECT body FROM notes").WantError(t, "22P02")

			for _, sql := range []string{
				"SELECT set_config('app.tenant', '8', false)", "SELECT pg_catalog.set_config('role', 'none', true), body FROM notes",
				"SET app.tenant = 8", "RESET ROLE", "SELECT query_to_xml('SELECT set_config(''role'', ''none'', true)', true, true, '')",
			} {
				e2e.Holds(t, query(t, seven, sql).Text, "forbidden.")
			}
			execute := func(sql string) e2e.Reply { return seven.Call(t, "db_execute", e2e.Args{"sql": sql}) }
			e2e.Holds(t, execute("UPDATE notes SET body = body WHERE id > 0").JSON, `"rowsAffected":1`)
			e2e.Holds(t, execute("INSERT INTO notes VALUES (3, 8, 'theirs')").Text, "42501")
		})
	}
	// The pooler's one connection has served all of that.
	c := e2e.Stdio(t, config(t, "postgres", pooled))
	db.Exec(t, "CREATE VIEW state AS SELECT current_user::text AS who, coalesce(current_setting('app.tenant', true), '') AS tenant")
	e2e.Holds(t, query(t, c, "SELECT * FROM state").Text, fmt.Sprintf(`{"who":%q,"tenant":""}`, db.Name))
}

func TestDoctorExplainsRowSecurity(t *testing.T) {
	t.Parallel()
	db, role := secured(t)
	doctor := func(session string) string {
		return strings.Join(strings.Fields(run(t, config(t, "postgres", db.URL, session), "doctor")), " ")
	}
	e2e.Holds(t, doctor("session: {role: "+role+"}"), "no rows of public.notes, though it holds data")
	e2e.Lacks(t, doctor("session: {role: "+role+", settings: {app.tenant: 7}}"), "row security")
	e2e.Lacks(t, doctor("session: {role: "+role+`, settings: {app.tenant: ":tenant"}}`), "row security")
	e2e.Holds(t, doctor("session: {settings: {app.tenant: 7}}"), "row security does not bind")
	e2e.Holds(t, doctor("session: {role: postgres}"), "permission denied to set role", "FAILED")
	e2e.Holds(t, doctor("session: {settings: {search_path: other}}"), "has a dot")

	db.AdminExec(t, "REVOKE "+role+" FROM "+db.Name+"; ALTER TABLE notes FORCE ROW LEVEL SECURITY")
	e2e.Holds(t, doctor(""), "no rows of public.notes: no policy lets that role read")
}

func TestASharedPoolLendsNoPlanWithAHiddenOrder(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, `CREATE TABLE t (a int, b int, pay int, ssn int); INSERT INTO t VALUES (1, 1, 50, 0), (1, 2, 10, 0);
		INSERT INTO t SELECT g, g, 0, 0 FROM generate_series(3, 20000) g; CREATE INDEX ON t (a, pay); CREATE INDEX ON t (b, ssn); ANALYZE t`)
	s := e2e.HTTP(t, config(t, "postgres", db.URL, "pool: {max: 1, shared: true}", fmt.Sprintf(`
agents:
  hr: {tokens: [{hash: %q}], sources: {db: {policy: {denyColumns: [t.ssn]}}}}
  bot: {tokens: [{hash: %q}], sources: {db: {policy: {denyColumns: [t.pay]}}}}`, e2e.Hash("hr"), e2e.Hash("bot"))))
	const sql = "SELECT b FROM t WHERE a = 1"
	hr := s.Connect(t, "hr")
	for range 8 { // after five, the server keeps one plan
		e2e.Holds(t, query(t, hr, sql).JSON, `[{"b":2},{"b":1}]`)
	}
	e2e.Holds(t, query(t, s.Connect(t, "bot"), sql).JSON, `[{"b":1},{"b":2}]`)
}
