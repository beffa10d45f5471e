package serve

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	salaries    = "SELECT salary FROM payroll"
	withMetrics = "metrics: {listen: \"127.0.0.1:0\"}\n"
)

func scrape(t *testing.T, s *e2e.Server) string {
	t.Helper()
	return get("http://" + await(t, &s.Stderr, `"address":"([^"]+)"`) + "/metrics").body
}

// logs runs change, and waits until the server logs the message once more.
func logs(t *testing.T, p *e2e.Process, message string, change func() error) {
	t.Helper()
	count := func() int { return strings.Count(p.Stderr.String(), `"msg":"`+message+`"`) }
	before := count()
	testdb.Require(t, change())
	e2e.Eventually(t, "the log has "+message, func() bool { return count() > before })
}

func rewrite(path, text string) func() error {
	return func() error { return os.WriteFile(path, []byte(text), 0o600) }
}

func TestReloadFailsNoCallAndLeaksNoConnection(t *testing.T) {
	db := testdb.Postgres15.New(t, shopScript)
	base := noLimit + auditToFile + source(db) + "agents:\n" + agent("steady", "{db: {}}")
	config := e2e.YAML(t, base+agent("guest", "{db: {}}"))
	s := e2e.HTTP(t, config)
	var stop atomic.Bool
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for !stop.Load() && !t.Failed() {
				e2e.Holds(t, query(s, "steady", salaries).body, "5000")
				time.Sleep(time.Millisecond)
			}
		})
	}
	defer callers.Wait()
	defer stop.Store(true)

	release := hold(t, db, "LOCK orders")
	slow := inBackground(func() answer { return query(s, "guest", "SELECT note FROM orders") })
	awaitBlocked(t, db)
	logs(t, s.Process, "config.reloaded", rewrite(config, base+agent("guest", "{db: {policy: {tables: {payroll: none}}}}")))
	release()
	e2e.Holds(t, (<-slow).JSON, "seven")
	query(s, "guest", salaries).WantError(t, "forbidden.policy")

	logs(t, s.Process, "config.reloaded", rewrite(config, base))
	e2e.Want(t, "a removed token", query(s, "guest", salaries).status, 401)
	for range 5 {
		logs(t, s.Process, "config.reloaded", func() error { return s.Signal(syscall.SIGHUP) })
	}
	e2e.Eventually(t, "only one pool is open", func() bool {
		return db.Value(t, "SELECT (count(*) <= 4)::text FROM pg_stat_activity WHERE usename = current_user AND pid <> pg_backend_pid()") == "true"
	})
	lines := readAudit(t, auditPath(config))
	e2e.Want(t, "the config's hash stayed the same", lines[0].ConfigHash == lines[len(lines)-1].ConfigHash, false)
}

func TestBadConfigIsNotTaken(t *testing.T) {
	t.Parallel()
	open := withMetrics + sharedToken + noLimit + strings.Replace(source(testdb.SQLite.New(t, shopScript)), "    policy: {tables: {orders: write}}\n", "", 1)
	const policy = "    policy: {tables: {payroll: none}}\n"
	config := e2e.YAML(t, open+policy)
	s := e2e.HTTP(t, config)
	for _, change := range []func() error{
		rewrite(config, open+"    polcy: {}"),
		rewrite(config, open+"    policy: {tab"),
		rewrite(config, ""),
		rewrite(config, open+"tests: [{source: db, tables: {payroll: none}}]"),
		rewrite(config, open+"audit: {path: mcpolyglot.yaml/audit.log}"),
		func() error { return os.Remove(config) },
	} {
		logs(t, s.Process, "config.reload_failed", change)
		query(s, "shared", salaries).WantError(t, "forbidden.policy")
	}
	e2e.Holds(t, scrape(t, s), `mcpolyglot_config_reloads_total{result="failure"} 6`, "mcpolyglot_config_last_reload_successful 0")
	logs(t, s.Process, "config.reloaded", rewrite(config, open+policy))
	e2e.Holds(t, scrape(t, s), "mcpolyglot_config_last_reload_successful 1")

	// The first half is a valid config that hides nothing.
	file, err := os.Create(config)
	testdb.Require(t, err)
	logs(t, s.Process, "config.reload_waiting", func() error { _, err := file.WriteString(open); return err })
	time.Sleep(500 * time.Millisecond)
	query(s, "shared", salaries).WantError(t, "forbidden.policy")
	file.WriteString(policy + "server: {name: renamed}")
	logs(t, s.Process, "config.restart_needed", file.Close)
	query(s, "shared", salaries).WantError(t, "forbidden.policy")
}

func TestReloadFollowsAConfigMapAndKeepsState(t *testing.T) {
	db, dir := testdb.SQLite.New(t, shopScript), t.TempDir()
	publish := func(version, token string) error {
		testdb.Require(t, os.Mkdir(filepath.Join(dir, version), 0o700))
		testdb.Require(t, rewrite(filepath.Join(dir, version, "mcpolyglot.yaml"), source(db)+`
rateLimit: {defaultPerMinute: 2}
transport: {kind: http, auth: {type: bearer, token: "${file:token}"}}`)())
		testdb.Require(t, rewrite(filepath.Join(dir, version, "token"), token)())
		testdb.Require(t, os.Symlink(version, filepath.Join(dir, "..data_tmp")))
		return os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data"))
	}
	testdb.Require(t, publish("..1", "one"))
	for _, name := range []string{"mcpolyglot.yaml", "token"} {
		testdb.Require(t, os.Symlink("..data/"+name, filepath.Join(dir, name)))
	}
	s := e2e.HTTP(t, dir)
	keyed := e2e.Args{"sql": hit, "idempotencyKey": "k"}
	e2e.Holds(t, call(s, "one", "db_execute", keyed).JSON, `"rowsAffected":1`)

	logs(t, s.Process, "config.reloaded", func() error { return publish("..2", "two") })
	e2e.Want(t, "the old token", query(s, "one", salaries).status, 401)
	e2e.Holds(t, call(s, "two", "db_execute", keyed).JSON, `"rowsAffected":1`)
	e2e.Want(t, "writes", db.Value(t, "SELECT hits FROM orders WHERE id = 1"), "1")
	call(s, "two", "db_execute", keyed).WantError(t, "rate_limited")

	logs(t, s.Process, "config.reloaded", rewrite(filepath.Join(dir, "more.yaml"), "guardrails: {tables: {payroll: none}}"))
	query(s, "two", salaries).WantError(t, "forbidden.policy")
}

func TestStdioAgentThatIsRemovedHasNothing(t *testing.T) {
	sources := source(testdb.SQLite.New(t, shopScript))
	config := e2e.YAML(t, sources+"agents:\n"+agent("bot", "{db: {}}"))
	c := e2e.Stdio(t, config, "--agent", "bot")
	e2e.Holds(t, c.Call(t, "db_query", e2e.Args{"sql": salaries}).JSON, "5000")
	logs(t, c.Process, "config.reloaded", rewrite(config, sources))
	if r, err := c.Try(t.Context(), "db_query", e2e.Args{"sql": salaries}); err == nil || len(c.Tools(t)) > 0 {
		t.Errorf("it still has tools: %s", r.Text)
	}
}
