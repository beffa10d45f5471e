//go:build linux

package soak

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	neighbourCalls = 64 // in flight, honest or not
	worstRatio     = 3
)

var sourceIDs = []string{"postgres", "mariadb", "sqlite"}

// A street is one gateway with two agents: the resident, whose calls are measured, and its neighbour.
type street struct {
	t       *testing.T
	gateway *e2e.Server
	folder  string
	dbs     map[string]*testdb.DB
	proxies []*testdb.Proxy
}

func newStreet(t *testing.T) *street {
	s := &street{t: t, dbs: map[string]*testdb.DB{}}
	script := "CREATE TABLE payroll (id int); CREATE VIEW paid AS SELECT id FROM payroll; CREATE TABLE n (i int PRIMARY KEY); INSERT INTO n VALUES (0)"
	for i := 1; i < 1000; i++ {
		script += fmt.Sprintf(",(%d)", i)
	}
	const policy = "{policy: {tables: {payroll: none}}}"
	config, grants := "audit: {path: ../audit.log, console: false}\nrateLimit: {defaultPerMinute: 10000000, maxConcurrent: 64}\nsources:\n", ""
	for i, engine := range []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.SQLite} {
		id, db := sourceIDs[i], engine.New(t, script)
		url := db.URL
		if engine != testdb.SQLite {
			proxy := testdb.NewProxy(t, db.Server.Addr())
			url, s.proxies = db.URLThrough(proxy.Addr), append(s.proxies, proxy)
		}
		s.dbs[id] = db
		config += fmt.Sprintf("  %s: {kind: %[1]s, url: %q, scopes: [schema:read, tables:read, query:raw]}\n", id, url)
		grants += id + ": " + policy + ", "
	}
	config += "agents:\n"
	for _, agent := range []string{"resident", "neighbour"} {
		config += fmt.Sprintf("  %s: {tokens: [{hash: %q}], sources: {%s}}\n", agent, e2e.Hash(agent), grants)
	}
	s.folder = filepath.Dir(e2e.YAML(t, config))
	s.gateway = e2e.Command{Config: s.folder, Env: []string{"PGHOST=" + t.TempDir()}}.HTTP(t)
	return s
}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: neighbourCalls}}
}

func lookUp(source string, i int) string {
	return callBody(1, source+"_query", fmt.Sprintf("SELECT i FROM n WHERE i = %d", i%1000))
}

// beside has the resident call each source at a steady pace while the neighbour's work runs, and adds its waits.
func (s *street) beside(work func(context.Context), length time.Duration, waits map[string][]time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), length)
	defer cancel()
	var running sync.WaitGroup
	var mu sync.Mutex
	running.Go(func() { work(ctx) })
	for _, source := range sourceIDs {
		running.Go(func() {
			client := newClient()
			defer client.CloseIdleConnections()
			for i := 0; ctx.Err() == nil; i++ {
				began := time.Now()
				reply, err := post(s.t.Context(), client, s.gateway.URL, "resident", 1, lookUp(source, i))
				wait := time.Since(began)
				if err != nil || !strings.Contains(reply.JSON, fmt.Sprintf(`[{"i":%d}]`, i%1000)) {
					s.t.Errorf("the resident's call of %s got %v %s", source, err, reply.Text)
					return
				}
				mu.Lock()
				waits[source] = append(waits[source], wait)
				mu.Unlock()
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	running.Wait()
}

// send keeps the neighbour's calls in flight, each worker with one of the bodies. A worker that is refused at the door pauses, as
// otherwise this process, which shares the machine, would be what is measured.
func (s *street) send(ctx context.Context, body func(worker, call int) string) {
	client := newClient()
	defer client.CloseIdleConnections()
	var workers sync.WaitGroup
	for worker := range neighbourCalls {
		workers.Go(func() {
			for call := 0; ctx.Err() == nil; call++ {
				if _, err := post(ctx, client, s.gateway.URL, "neighbour", 1, body(worker, call)); err != nil {
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	workers.Wait()
}

func (s *street) honest(ctx context.Context) {
	s.send(ctx, func(worker, call int) string { return lookUp(sourceIDs[worker%len(sourceIDs)], call) })
}

// mishaps are the faults that no agent causes. Some delay a call by seconds, but none may fail one.
func (s *street) mishaps(ctx context.Context) {
	migration, err := s.dbs["postgres"].Admin.BeginTx(ctx, nil) // it is rolled back when ctx ends
	if err == nil {
		_, err = migration.Exec("ALTER TABLE payroll ADD bonus int")
	}
	if err != nil {
		s.t.Error(err)
	}
	for _, db := range s.dbs {
		db.SQL.Exec(fmt.Sprintf("CREATE TABLE t%d (id int)", time.Now().UnixNano()))
	}
	for _, proxy := range s.proxies {
		proxy.Forget()
	}
	greedy := filepath.Join(s.folder, "greedy.cue")
	os.WriteFile(greedy, []byte("import \"list\"\n_n: list.Range(0, 1000, 1)\n_x: [for a in _n for b in _n for c in _n {a}]\n"), 0o600)
	<-ctx.Done()
	os.Remove(greedy)
}

func p99(waits []time.Duration) time.Duration {
	slices.Sort(waits)
	return waits[len(waits)*99/100]
}

func TestNeighbour(t *testing.T) {
	if *duration == 0 {
		t.Skip("NOT TESTED: `just soak` runs it")
	}
	s := newStreet(t)
	besideHonest, besideHostile, amidMishaps := map[string][]time.Duration{}, map[string][]time.Duration{}, map[string][]time.Duration{}
	// The phases alternate, so that a change in the machine's load weighs on both.
	rounds := max(1, int(*duration/time.Minute))
	phase := *duration / time.Duration(5*rounds)
	for range rounds {
		s.beside(s.honest, 2*phase, besideHonest)
		s.beside(s.hostile, 2*phase, besideHostile)
		reloads := strings.Count(s.gateway.Stderr.String(), "config.reloaded")
		s.beside(s.mishaps, phase, amidMishaps)
		if t.Failed() {
			return
		}
		e2e.Eventually(t, "the config is reloaded", func() bool { return strings.Count(s.gateway.Stderr.String(), "config.reloaded") > reloads })
	}
	for _, source := range sourceIDs {
		honest, hostile := p99(besideHonest[source]), p99(besideHostile[source])
		ratio := float64(hostile) / float64(honest)
		t.Logf("%s: p99 %v beside an honest agent (%d calls), %v beside a hostile one (%d calls): ratio %.2f; the longest wait amid mishaps %v",
			source, honest, len(besideHonest[source]), hostile, len(besideHostile[source]), ratio, slices.Max(amidMishaps[source]))
		if ratio > worstRatio {
			t.Errorf("%s: the ratio is over %d", source, worstRatio)
		}
	}
	usage, _ := e2e.UsageOf(s.gateway.Pid)
	t.Logf("the gateway's peak memory: %d MB", usage.PeakMemory>>20)
}
