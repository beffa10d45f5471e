//go:build linux

package isolation

import (
	"fmt"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func command(t *testing.T, store *testdb.Server, name string, args ...any) {
	t.Helper()
	conn, err := redis.Dial("tcp", store.Addr())
	testdb.Require(t, err)
	defer conn.Close()
	_, err = conn.Do(name, args...)
	testdb.Require(t, err)
}

func TestPausedRedisLosesNoSlot(t *testing.T) {
	t.Parallel()
	db, store := testdb.SQLite.New(t, shop), testdb.Redis.Private(t, "--enable-debug-command", "yes")
	settings := fmt.Sprintf("state: {url: %q}\nrateLimit: {defaultPerMinute: 100000, maxConcurrent: 5}\n", "redis://"+store.Addr())
	// A lost slot would last for the minute of this timeout, which is longer than the test waits.
	g := serve(t, settings+config(db, db.URL, timeout(time.Minute)))
	fiveAtOnce := func() (served int) {
		answers := together(5, func() answer { return g.query("a", countOrders) })
		for range 5 {
			if !(<-answers).IsError {
				served++
			}
		}
		return served
	}
	e2e.Want(t, "calls served before", fiveAtOnce(), 5)

	paused := together(1, func() answer { command(t, store, "DEBUG", "SLEEP", 1.5); return answer{} })
	time.Sleep(100 * time.Millisecond)
	e2e.Want(t, "calls served during the pause", fiveAtOnce(), 5)
	<-paused
	g.awaitLog(t, "state.unavailable")
	time.Sleep(time.Second) // until then the replica does not ask the store
	g.wantServed(t, "a")
	g.awaitLog(t, "state.recovered")
	e2e.Want(t, "calls served afterwards", fiveAtOnce(), 5)
}

func TestDemotedRedisIsLeft(t *testing.T) {
	t.Parallel()
	db, old, promoted := testdb.SQLite.New(t, shop), testdb.Redis.Private(t), testdb.Redis.Private(t)
	proxy := testdb.NewProxy(t, old.Addr())
	g := serve(t, noLimit+fmt.Sprintf("state: {url: %q}\n", "redis://"+proxy.Addr)+config(db, db.URL, ""))
	write := func(key string) string {
		return g.call("a", "db_execute", e2e.Args{"sql": hit, "idempotencyKey": key}).Text
	}
	e2e.Holds(t, write("before"), "rowsAffected")
	command(t, old, "REPLICAOF", "127.0.0.1", promoted.Port)
	proxy.Retarget(promoted.Addr())
	e2e.Holds(t, write("after"), "rowsAffected")
}
