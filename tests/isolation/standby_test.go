//go:build linux

package isolation

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestOnAStandby(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.Private(t, testdb.Replication...).New(t, shop, "CREATE VIEW slow AS SELECT id FROM orders, pg_sleep(3) WHERE id = 1")
	standby := db.Server.Standby(t)
	url := db.URLThrough(standby.Addr())
	g := serve(t, noLimit+strings.ReplaceAll(config(db, url, patient), "payroll: none", "payroll: none, slow: read"))

	doctor := e2e.Run(t, "doctor", "-c", g.config)
	e2e.Holds(t, doctor.Stdout, "grants writes", "standby")
	e2e.Want(t, "doctor fails", doctor.Code != 0, true)
	g.execute("a", hit).WantError(t, "forbidden.read_only", "standby")

	observer, err := sql.Open("pgx", url)
	testdb.Require(t, err)
	defer observer.Close()
	some := func(condition string) func() bool {
		return func() bool {
			rows, _ := testdb.TextRows(observer.Query(fmt.Sprint("SELECT 1 FROM ", condition)))
			return len(rows) > 0
		}
	}
	reading := together(1, func() answer { return g.query("a", "SELECT id FROM slow") })
	e2e.Eventually(t, "the statement runs", some("pg_stat_activity WHERE wait_event = 'PgSleep'"))
	db.Exec(t, "ALTER TABLE orders SET (fillfactor = 90); BEGIN; LOCK orders; COMMIT")
	e2e.Holds(t, (<-reading).Text, `[{"id":1}]`)
	g.Stop(t) // a session reports its statistics when it ends
	e2e.Eventually(t, "the standby has counted a conflict", some("pg_stat_database_conflicts WHERE confl_lock > 0"))
}
