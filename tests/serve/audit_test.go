package serve

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestAuditHoldsNoValues(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		config := e2e.YAML(t, auditToFile+source(e.New(t, shopScript)))
		c := e2e.Stdio(t, config)
		c.Call(t, "db_query", e2e.Args{"sql": "SELECT note FROM orders o JOIN payroll p ON p.id = o.id WHERE note <> 'hush' AND salary < 987654"})
		for range 2 {
			c.Call(t, "db_execute", e2e.Args{"sql": "UPDATE orders SET note = 'hush' WHERE id = 1", "idempotencyKey": "hush"})
		}
		c.Call(t, "db_execute", e2e.Args{"sql": "DELETE FROM payroll WHERE salary = 987654"}).WantError(t, "forbidden.policy")
		lines := readAudit(t, auditPath(config))
		e2e.Want(t, "lines", len(lines), 4)
		e2e.Holds(t, fmt.Sprint(lines[0].Tables), "orders", "payroll")
		e2e.Holds(t, lines[0].Statement, "SELECT note FROM orders")
		e2e.Want(t, "the write", fmt.Sprint(lines[1].Decision, lines[1].Rows, lines[1].WriteID, lines[1].Replayed), "allow1 1 false")
		e2e.Want(t, "its repeat", fmt.Sprint(lines[2].Decision, lines[2].Rows, lines[2].WriteID, lines[2].Replayed), "allow0 0 true")
		e2e.Lacks(t, fmt.Sprint(lines), "hush", "987654", "seven", "eight")
	})
}

func TestEveryAnsweredCallHasItsLineThroughRotationAndKill(t *testing.T) {
	config := e2e.YAML(t, sharedToken+noLimit+auditToFile+source(testdb.SQLite.New(t, shopScript)))
	s, path := e2e.HTTP(t, config), auditPath(config)
	const workers = 4
	var answered atomic.Int64
	var callers sync.WaitGroup
	for range workers {
		callers.Go(func() {
			for query(s, "shared", "SELECT 1").JSON != "" {
				answered.Add(1)
			}
		})
	}
	more := func() {
		goal := answered.Load() + 300
		e2e.Eventually(t, "more calls are answered", func() bool { return answered.Load() > goal })
	}
	more()
	testdb.Require(t, os.Rename(path, path+".1"))
	more()
	testdb.Require(t, s.Kill())
	callers.Wait()
	old, fresh := len(readAudit(t, path+".1")), len(readAudit(t, path))
	if extra := old + fresh - int(answered.Load()); extra < 0 || extra > workers || fresh == 0 {
		t.Errorf("%d + %d lines for %d answers", old, fresh, answered.Load())
	}
}

func TestNothingHappensWithoutItsLine(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shopScript)
		config := e2e.YAML(t, sharedToken+auditToFile+source(db))
		s, path := e2e.HTTP(t, config), auditPath(config)
		testdb.Require(t, os.Remove(path))
		testdb.Require(t, os.Mkdir(path, 0o700))
		keyedHit(s, "k").WantError(t, "unavailable", "audit")
		e2e.Want(t, "writes", hits(t, db), "0")
		query(s, "shared", salaries).WantError(t, "unavailable", "audit")
		e2e.Want(t, "/readyz", get(s.Base+"/readyz").status, 503)
		e2e.Want(t, "/healthz", get(s.Base+"/healthz").status, 200)

		testdb.Require(t, os.Remove(path))
		e2e.Holds(t, keyedHit(s, "k").JSON, "rowsAffected")
		e2e.Want(t, "writes", hits(t, db), "1")
		e2e.Want(t, "/readyz", get(s.Base+"/readyz").status, 200)
	})
}

func TestUnconfirmedCommitCorrectsItsLineAndIsNotRepeated(t *testing.T) {
	db := withAbsentStandby(t)
	stallCommits(t, db)
	config := e2e.YAML(t, sharedToken+auditToFile+source(db))
	s := e2e.HTTP(t, config)
	first := inBackground(func() answer { return keyedHit(s, "k") })
	awaitBlocked(t, db)
	endStalledCommits(t, db)
	(<-first).WantError(t, "outcome_unknown")
	keyedHit(s, "k").WantError(t, "outcome_unknown")
	e2e.Want(t, "writes", hits(t, db), "1")
	var got []string
	for _, line := range readAudit(t, auditPath(config)) {
		got = append(got, fmt.Sprint(line.Decision, line.WriteID))
	}
	e2e.Want(t, "decisions and writes", strings.Join(got, " "), "allow1 error1 error0")
}

func TestWebhookRetriesAndDrains(t *testing.T) {
	var up atomic.Bool
	var received e2e.Log
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		time.Sleep(20 * time.Millisecond)
		line, _ := io.ReadAll(r.Body)
		received.Write(line)
	}))
	defer hook.Close()
	s := e2e.HTTP(t, e2e.YAML(t, sharedToken+source(testdb.SQLite.New(t, shopScript))+"audit: {webhookUrl: "+hook.URL+"/hush}"))
	for range 20 {
		e2e.Holds(t, query(s, "shared", salaries).JSON, "5000")
	}
	await(t, &s.Stderr, "audit.webhook_failed")
	up.Store(true)
	e2e.Want(t, "the exit code", s.Stop(t), 0)
	e2e.Want(t, "lines received", strings.Count(received.String(), `"tool":"db.query"`), 20)
	e2e.Lacks(t, s.Stderr.String(), "hush")
}

func TestAFloodOfBadTokensIsCountedInFewLines(t *testing.T) {
	config := e2e.YAML(t, sharedToken+auditToFile+source(testdb.SQLite.New(t, shopScript)))
	s := e2e.HTTP(t, config)
	const flood = 1000
	for range flood {
		query(s, "guess", "SELECT 1")
	}
	query(s, "", "SELECT 1")
	e2e.Want(t, "the exit code", s.Stop(t), 0)
	lines, refused := readAudit(t, auditPath(config)), map[string]int{}
	for _, line := range lines {
		refused[line.Reason] += max(line.Count, 1)
	}
	e2e.Want(t, "refusals", fmt.Sprint(refused), fmt.Sprint(map[string]int{"invalid_token": flood, "missing_bearer": 1}))
	if len(lines) < 300 || len(lines) > flood/2 {
		t.Errorf("%d lines for %d refusals", len(lines), flood)
	}
}
