//go:build linux

package isolation

import (
	"database/sql/driver"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var servers = []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.MySQL}

// patient is a timeout that no test waits for: a call that is answered did not wait for it either.
var patient = timeout(time.Minute)

// promptly fails a test whose work takes anything like the patient timeout.
func promptly(t *testing.T, what string, work func()) {
	t.Helper()
	began := time.Now()
	work()
	took := time.Since(began).Round(time.Millisecond)
	t.Logf("%s took %v", what, took)
	if took > 25*time.Second {
		t.Errorf("%s waited for a timeout", what)
	}
}

func throughProxy(t *testing.T, db *testdb.DB, sourceKeys string) (*gateway, *testdb.Proxy) {
	proxy := testdb.NewProxy(t, db.Server.Addr())
	return serve(t, noLimit+config(db, db.URLThrough(proxy.Addr), sourceKeys)), proxy
}

func TestDroppedConnectionsAreReplaced(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		db := e.New(t, shop)
		g, proxy := throughProxy(t, db, patient)
		g.wantServed(t, "a")

		proxy.Forget()
		promptly(t, "a read on a connection that was just used", func() { g.wantServed(t, "a") })
		proxy.Forget()
		promptly(t, "a listing", func() { e2e.Holds(t, g.call("b", "db_list_tables", e2e.Args{}).Text, "orders") })
		g.wantServed(t, "a")
		proxy.Forget()
		time.Sleep(2 * time.Second)
		promptly(t, "a write on an idle connection", func() { e2e.Holds(t, g.execute("a", hit).Text, `"rowsAffected":1`) })
		e2e.Want(t, "writes", db.Value(t, "SELECT sum(hits) FROM orders"), "1")
	})
}

func throughPooler(t *testing.T, db *testdb.DB, settings ...string) (*gateway, *testdb.Proxy) {
	pooler, err := url.Parse(db.PgBouncer(t, settings...))
	testdb.Require(t, err)
	proxy := testdb.NewProxy(t, pooler.Host)
	return serve(t, noLimit+config(db, db.URLThrough(proxy.Addr), patient)), proxy
}

func TestDroppedConnectionToAPoolerIsReplaced(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, shop)
	g, proxy := throughPooler(t, db)
	g.wantServed(t, "a")
	proxy.Forget()
	promptly(t, "a read on a connection that was just used", func() { g.wantServed(t, "a") })
	proxy.Forget()
	time.Sleep(2 * time.Second)
	promptly(t, "a read on an idle connection", func() { g.wantServed(t, "a") })

	// The first try gets the row's lock, and its answer is lost.
	release := hold(t, db, hit)
	waiting := together(1, func() answer { return g.execute("a", hit) })
	awaitWaiters(t, db, 1)
	proxy.Forget()
	release()
	promptly(t, "a write", func() { e2e.Holds(t, (<-waiting).Text, `"rowsAffected":1`) })
	e2e.Want(t, "writes", db.Value(t, "SELECT sum(hits) FROM orders"), "1")
}

func TestAWaitBehindAPoolerIsNotTakenForADeadPeer(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"with room to ask": 4, "with the pooler full": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.Postgres15.New(t, shop)
			g, proxy := throughPooler(t, db, "default_pool_size = "+strconv.Itoa(size))
			g.wantServed(t, "a")
			release := hold(t, db, hit)
			first := together(1, func() answer { return g.execute("a", hit) })
			awaitWaiters(t, db, 1)
			proxy.FreezeAt("UPDATE") // a second try would get no answer
			time.Sleep(8 * time.Second)
			release()
			e2e.Holds(t, (<-first).Text, `"rowsAffected":1`)
		})
	}
}

// awaitWaiters returns once n statements wait for a lock in a Postgres database.
func awaitWaiters(t *testing.T, db *testdb.DB, n int) {
	t.Helper()
	e2e.Eventually(t, "the statements wait", func() bool {
		return db.Value(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == strconv.Itoa(n)
	})
}

// hold runs statements in a transaction that keeps its locks until release.
func hold(t *testing.T, db *testdb.DB, statements ...string) (release func()) {
	t.Helper()
	conn, err := db.Admin.Conn(t.Context())
	testdb.Require(t, err)
	for _, statement := range append([]string{"BEGIN"}, statements...) {
		_, err = conn.ExecContext(t.Context(), statement)
		testdb.Require(t, err)
	}
	// A bad connection is closed, which frees every kind of lock.
	release = func() { conn.Raw(func(any) error { return driver.ErrBadConn }) }
	t.Cleanup(release)
	return release
}

func TestASlowStatementIsNotTakenForADeadPeer(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		db := e.New(t, shop)
		g, proxy := throughProxy(t, db, patient)
		e2e.Holds(t, g.execute("a", hit).Text, "rowsAffected")
		release := hold(t, db, hit)
		waiting := together(1, func() answer { return g.execute("a", hit) })
		time.Sleep(500 * time.Millisecond)
		proxy.FreezeAt("UPDATE") // a second try would get no answer
		time.Sleep(4 * time.Second)
		release()
		e2e.Holds(t, (<-waiting).Text, `"rowsAffected":1`)
	})
}

func TestAFrozenDatabaseIsUnavailable(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		for name, limit := range map[string]string{"short timeout": timeout(2 * time.Second), "long timeout": patient} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				g, proxy := throughProxy(t, db, limit)
				served := func() bool { return !g.query("a", countOrders).IsError }
				e2e.Eventually(t, "the database answers", served)
				proxy.Freeze()
				withNoConnection := together(1, func() answer { return g.query("b", countOrders) })
				promptly(t, "the refusal", func() { g.query("a", countOrders).WantError(t, "unavailable") })
				(<-withNoConnection).WantError(t, "unavailable")
				proxy.Thaw()
				e2e.Eventually(t, "the database answers again", served)
			})
		}
	})
}

func TestAStoppedDatabaseIsUnavailable(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g, proxy := throughProxy(t, db, patient)
		g.wantServed(t, "a")
		proxy.Close()
		promptly(t, "the refusals", func() {
			g.query("a", countOrders).WantError(t, "unavailable")
			g.execute("b", hit).WantError(t, "unavailable")
		})
	})
}

func TestAVanishedReplicasLocksAreFreed(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		db := e.New(t, shop)
		g, proxy := throughProxy(t, db, timeout(3*time.Second))
		e2e.Eventually(t, "the database answers", func() bool { return !g.query("a", countOrders).IsError })
		proxy.FreezeAt("COMMIT")
		g.execute("a", hit).WantError(t, "outcome_unknown")
		promptly(t, "another's update of the row", func() { db.Exec(t, hit) })
		e2e.Want(t, "writes", db.Value(t, "SELECT sum(hits) FROM orders"), "1")
	})
}

func TestADemotedMySQLIsLeft(t *testing.T) {
	t.Parallel()
	old, promoted := testdb.MariaDB.Private(t).New(t, shop), testdb.MariaDB.Private(t).New(t, shop)
	g, proxy := throughProxy(t, old, patient)
	e2e.Holds(t, g.execute("a", hit).Text, "rowsAffected")
	old.AdminExec(t, "SET GLOBAL read_only = 1")
	g.execute("a", hit).WantError(t, "forbidden.read_only", "read-only")
	g.wantServed(t, "a") // on a connection to the old primary
	proxy.Retarget(promoted.Server.Addr())
	e2e.Holds(t, g.execute("a", hit).Text, "rowsAffected")
	e2e.Want(t, "writes on the new primary", promoted.Value(t, "SELECT sum(hits) FROM orders"), "1")
}
