//go:build linux

package soak

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	neighbourCalls = 64 // in flight, honest or not
	worstRatio     = 3
)

var (
	sourceIDs = []string{"postgres", "mariadb", "sqlite"}
	// distantIDs have the same databases, but the servers behind a proxy, which would slow the calls that are timed.
	distantIDs = []string{"far_postgres", "far_mariadb", "sqlite"}
)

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
	addSource := func(id string, db *testdb.DB, url string) {
		config += fmt.Sprintf("  %s: {kind: %s, url: %q, scopes: [schema:read, tables:read, query:raw]}\n", id, db.Engine.Kind, url)
		grants += id + ": " + policy + ", "
	}
	for i, engine := range []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.SQLite} {
		db := engine.New(t, script)
		s.dbs[sourceIDs[i]] = db
		addSource(sourceIDs[i], db, db.URL)
		if engine != testdb.SQLite {
			proxy := testdb.NewProxy(t, db.Server.Addr())
			s.proxies = append(s.proxies, proxy)
			addSource(distantIDs[i], db, db.URLThrough(proxy.Addr))
		}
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
func (s *street) beside(work func(context.Context), sources []string, length time.Duration, waits map[string][]time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), length)
	defer cancel()
	var running sync.WaitGroup
	var mu sync.Mutex
	running.Go(func() { work(ctx) })
	for _, source := range sources {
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

// neighbour behaves in one of the ways of TestAsNeighbour, in a process of its own, so that its work does not queue ahead of the resident's here.
func (s *street) neighbour(behaviour string) func(context.Context) {
	return func(ctx context.Context) {
		cmd := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestAsNeighbour$", "-neighbour="+behaviour, "-gateway="+s.gateway.Base)
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if out, _ := cmd.CombinedOutput(); ctx.Err() == nil {
			s.t.Errorf("the neighbour ended early: %s", out)
		}
	}
}

// mishaps are the faults that no agent causes. Some delay a call by seconds, but none may fail one.
func (s *street) mishaps(ctx context.Context) {
	time.Sleep(500 * time.Millisecond)                          // until there are connections to drop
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
	waits := map[string]map[string][]time.Duration{honest: {}, hostileToGateway: {}, hostile: {}, "mishaps": {}}
	// The phases alternate, so that a change in the machine's load weighs on all.
	rounds := max(1, int(*duration/time.Minute))
	phase := max(2*time.Second, *duration/time.Duration(len(waits)*rounds))
	for range rounds {
		for _, behaviour := range []string{honest, hostileToGateway, hostile} {
			s.beside(s.neighbour(behaviour), sourceIDs, phase, waits[behaviour])
		}
		reloads := strings.Count(s.gateway.Stderr.String(), "config.reloaded")
		s.beside(s.mishaps, distantIDs, phase, waits["mishaps"])
		if t.Failed() {
			return
		}
		e2e.Eventually(t, "the config is reloaded", func() bool { return strings.Count(s.gateway.Stderr.String(), "config.reloaded") > reloads })
	}
	for i, source := range sourceIDs {
		usual := p99(waits[honest][source])
		t.Logf("%s, %s: p99 %v of %d calls", source, honest, usual, len(waits[honest][source]))
		for _, behaviour := range []string{hostileToGateway, hostile} {
			worst := p99(waits[behaviour][source])
			ratio := float64(worst) / float64(usual)
			t.Logf("%s, %s: p99 %v of %d calls, ratio %.2f", source, behaviour, worst, len(waits[behaviour][source]), ratio)
			if ratio > worstRatio {
				t.Errorf("the ratio is over %d", worstRatio)
			}
		}
		t.Logf("%s, amid mishaps: the longest wait %v", source, slices.Max(waits["mishaps"][distantIDs[i]]))
	}
	usage, _ := e2e.UsageOf(s.gateway.Pid)
	t.Logf("the gateway's peak memory: %d MB", usage.PeakMemory>>20)
}
