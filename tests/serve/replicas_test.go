package serve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func replicaConfig(t *testing.T, db *testdb.DB, store *testdb.Server, limit string) string {
	return e2e.YAML(t, sharedToken+limit+source(db)+fmt.Sprintf("    limits: {timeoutMs: 30000}\nstate: {url: %q}", store.New(t).URL))
}

func keyedHit(s *e2e.Server, key string) answer {
	return call(s, "shared", "db_execute", e2e.Args{"sql": hit, "idempotencyKey": key})
}

func hits(t *testing.T, db *testdb.DB) string {
	return db.Value(t, "SELECT hits FROM orders WHERE id = 1")
}

func TestReplicasShareALimitAndOutliveTheStore(t *testing.T) {
	t.Parallel()
	db, store := testdb.SQLite.New(t, shopScript), testdb.Redis.Private(t)
	config := replicaConfig(t, db, store, "rateLimit: {defaultPerMinute: 3}\n")
	a, b := e2e.HTTP(t, config), e2e.HTTP(t, config)
	codes := func(servers ...*e2e.Server) (codes []string) {
		for _, s := range servers {
			codes = append(codes, query(s, "shared", "SELECT 1").Code)
		}
		return codes
	}
	e2e.Want(t, "between two replicas", strings.Join(codes(a, b, a, b, a), ","), ",,,rate_limited,rate_limited")

	store.Stop()
	e2e.Want(t, "with the store down", strings.Join(codes(a, a, a, a), ","), ",,,rate_limited")
	keyedHit(a, "k").WantError(t, "unavailable", "nothing was written")
	e2e.Holds(t, call(a, "shared", "db_execute", e2e.Args{"sql": hit}).JSON, "rowsAffected")
	e2e.Want(t, "writes", hits(t, db), "1")

	store.Restart(t)
	e2e.Eventually(t, "the store is used again", func() bool {
		codes(a)
		return strings.Contains(a.Stderr.String(), "state.recovered")
	})
	e2e.Holds(t, keyedHit(a, "k").JSON, "rowsAffected")
	e2e.Want(t, "writes", hits(t, db), "2")
}

func TestReplicasWriteOnceForOneKey(t *testing.T) {
	t.Parallel()
	db := withAbsentStandby(t)
	config := replicaConfig(t, db, testdb.Redis.Private(t), noLimit)
	survivor, victim := e2e.HTTP(t, config), e2e.HTTP(t, config)

	var racing []<-chan answer
	for i := range 12 {
		racing = append(racing, inBackground(func() answer { return keyedHit([]*e2e.Server{survivor, victim}[i%2], "race") }))
	}
	for _, done := range racing {
		e2e.Want(t, "each reply", (<-done).JSON, `{"rowsAffected":1}`)
	}
	e2e.Want(t, "writes after a race", hits(t, db), "1")
	call(victim, "shared", "db_execute", e2e.Args{"sql": hit + " AND tenant = 7", "idempotencyKey": "race"}).WantError(t, "invalid_argument")

	killMidWrite := func(key string) {
		lost := inBackground(func() answer { return keyedHit(victim, key) })
		awaitBlocked(t, db)
		testdb.Require(t, victim.Kill())
		e2e.Want(t, "the killed call's status", (<-lost).status, 0)
	}
	release := hold(t, db, "SELECT * FROM orders FOR UPDATE")
	killMidWrite("before commit")
	release()
	e2e.Want(t, "the retry", keyedHit(survivor, "before commit").JSON, `{"rowsAffected":1}`)
	e2e.Want(t, "writes after a kill before the commit", hits(t, db), "2")

	stallCommits(t, db)
	victim = e2e.HTTP(t, config)
	killMidWrite("during commit")
	endStalledCommits(t, db)
	keyedHit(survivor, "during commit").WantError(t, "outcome_unknown")
	e2e.Want(t, "writes after a kill during the commit", hits(t, db), "3")
}

func withAbsentStandby(t *testing.T) *testdb.DB {
	return testdb.Postgres15.Private(t, "--wal_level=replica", "--max_wal_senders=1", "--synchronous_standby_names=absent", "--synchronous_commit=local").New(t, shopScript)
}

// stallCommits makes the commits of new sessions take effect, and then wait for the standby.
func stallCommits(t *testing.T, db *testdb.DB) {
	db.AdminExec(t, "ALTER ROLE "+db.Name+" SET synchronous_commit = on")
}

func endStalledCommits(t *testing.T, db *testdb.DB) {
	db.AdminExec(t, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
}
