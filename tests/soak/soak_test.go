//go:build linux

// Package soak holds a fleet of agents on one gateway through database crashes and reloads.
package soak

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var duration = flag.Duration("soak", 0, "how long to hold the load; 0 skips the test")

const (
	agents       = 1000
	inFlight     = 256
	greedy       = 0  // this agent sends slow statements,
	greedyCalls  = 64 // this many at once
	rowsOfTenant = 5
)

func fleetConfig(url string, revision int) []byte {
	config := fmt.Appendf(nil, `
audit: {path: audit.log, console: false}
rateLimit: {defaultPerMinute: %d, maxConcurrent: 20}
sources:
  db:
    kind: postgres
    url: %q
    scopes: [tables:read, tables:write, query:raw]
    pool: {max: 8, shared: true}
    policy: {tables: {notes: write}}
roles:
  tenant:
    sources: {db: {policy: {tables: {notes: write}, rowFilters: {notes: "tenant = :tenant"}}}}
agents:
`, 1_000_000+revision, url)
	for i := range agents {
		config = fmt.Appendf(config, "  a%d: {role: tenant, attributes: {tenant: %[1]d}, tokens: [{hash: %q}]}\n", i, e2e.Hash(token(i)))
	}
	return config
}

func token(agent int) string { return "token-" + strconv.Itoa(agent) }

func TestSoak(t *testing.T) {
	if *duration == 0 {
		t.Skip("NOT TESTED: `just soak` runs it")
	}
	server := testdb.Postgres15.Private(t)
	db := server.New(t, fmt.Sprintf(`
		CREATE TABLE notes (id int PRIMARY KEY, tenant int NOT NULL, edits int NOT NULL DEFAULT 0);
		INSERT INTO notes SELECT i, i / %d FROM generate_series(0, %d) i;
		CREATE INDEX ON notes (tenant); ANALYZE notes`, rowsOfTenant, agents*rowsOfTenant-1))
	config := e2e.YAML(t, string(fleetConfig(db.URL, 0)))
	gateway := e2e.HTTP(t, config)
	load := newLoad(t, gateway.URL)
	var workers sync.WaitGroup
	for worker := range inFlight {
		workers.Go(func() { load.run(worker) })
	}

	// Each round reloads, and crashes the database, once.
	rounds := max(4, int(*duration/(30*time.Second)))
	var memory []int
	for round := 1; round <= rounds && !t.Failed(); round++ {
		third := *duration / time.Duration(3*rounds)
		time.Sleep(third)
		load.reload(t, gateway, func() error {
			if round%2 == 0 {
				return gateway.Signal(syscall.SIGHUP)
			}
			return os.WriteFile(config, fleetConfig(db.URL, round), 0o600)
		})
		time.Sleep(third)
		load.during(func() { server.Restart(t) })
		time.Sleep(third)
		memory = append(memory, residentMB(t, gateway.Pid))
	}
	load.stopped.Store(true)
	workers.Wait()
	if code := gateway.Stop(t); code != 0 {
		t.Errorf("the gateway exited with %d", code)
	}

	load.report(t, countLines(t, strings.Replace(config, "mcpolyglot.yaml", "audit.log", 1)))
	load.checkWrites(t, db)
	t.Logf("resident MB after each round: %v", memory)
	if half := len(memory) / 2; half > 0 && slices.Min(memory[half:]) > slices.Max(memory[:half])*5/4 {
		t.Error("memory grows")
	}
}

func residentMB(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatal(err)
	}
	kb, _ := strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]))
	return kb >> 10
}

// countLines counts the calls that the lines stand for. It leaves out the second line of a write whose commit failed.
func countLines(t *testing.T, path string) (calls int) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte(`"writeId":`)) || bytes.Contains(line, []byte(`"decision":"allow"`)) {
			var entry struct{ Count int }
			json.Unmarshal(line, &entry)
			calls += max(entry.Count, 1)
		}
	}
	return calls
}
