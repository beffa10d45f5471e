//go:build linux

package isolation

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var replication = []string{"--wal_level=replica", "--max_wal_senders=4", "--max_standby_streaming_delay=0"}

func standbyOf(t *testing.T, primary *testdb.Server) *testdb.Server {
	standby := testdb.Postgres15.Private(t, replication...)
	standby.Stop()
	data := filepath.Join(standby.Dir, "data")
	owner, err := os.Stat(data)
	must(t, err)
	must(t, os.RemoveAll(data))
	backup := exec.Command(filepath.Join(filepath.Dir(primary.Program), "pg_basebackup"), "-d", primary.AdminURL, "-D", data, "-R", "--checkpoint=fast", "--no-sync")
	backup.Env = []string{"PGHOST=" + t.TempDir()}
	if out, err := backup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	must(t, filepath.WalkDir(data, func(path string, _ fs.DirEntry, _ error) error {
		return os.Chown(path, int(owner.Sys().(*syscall.Stat_t).Uid), -1)
	}))
	standby.Restart(t)
	return standby
}

func TestOnAStandby(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.Private(t, replication...).New(t, shop, "CREATE VIEW slow AS SELECT id FROM orders, pg_sleep(3) WHERE id = 1")
	standby := standbyOf(t, db.Server)
	url := db.URLThrough(standby.Addr())
	g := serve(t, noLimit+strings.ReplaceAll(config(db, url, patient), "payroll: none", "payroll: none, slow: read"))

	doctor := e2e.Run(t, "doctor", "-c", g.config)
	holds(t, doctor.Stdout, "grants writes", "standby")
	want(t, "doctor fails", doctor.Code != 0, true)
	g.execute("a", hit).WantError(t, "forbidden.read_only", "standby")

	observer, err := sql.Open("pgx", url)
	must(t, err)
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
	holds(t, (<-reading).Text, `[{"id":1}]`)
	g.Stop(t) // a session reports its statistics when it ends
	e2e.Eventually(t, "the standby has counted a conflict", some("pg_stat_database_conflicts WHERE confl_lock > 0"))
}
