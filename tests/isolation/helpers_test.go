//go:build linux

// Package isolation holds, through the built binary, that no caller, statement, lock or config can harm the others.
package isolation

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	shop = `
CREATE TABLE orders (id int PRIMARY KEY, hits int NOT NULL DEFAULT 0);
CREATE TABLE payroll (id int PRIMARY KEY, salary int);
INSERT INTO orders VALUES (1, 0), (2, 0);`
	countOrders = "SELECT count(*) AS n FROM orders"
	twoOrders   = `[{"n":2}]`
	hit         = "UPDATE orders SET hits = hits + 1 WHERE id = 1"

	noLimit = "rateLimit: {defaultPerMinute: 10000000, maxConcurrent: 1000}\n"

	// memoryCap is all the memory that a gateway under test can get. Past it, the process dies.
	memoryCap = 1 << 30
)

// config has the source db, with these further keys, and the agents a and b, whose tokens are their names.
// Each has a policy of its own, and so a pool of its own.
func config(db *testdb.DB, url, sourceKeys string) string {
	const policy = "policy: {tables: {orders: write, payroll: none}}"
	text := fmt.Sprintf("audit: {path: audit.log, console: false}\nsources:\n  db:\n    kind: %s\n    url: %q\n", db.Engine.Kind, url)
	text += "    scopes: [schema:read, tables:read, tables:write, query:raw]\n    " + policy + "\n    " + sourceKeys + "\nagents:\n"
	for _, id := range []string{"a", "b"} {
		text += fmt.Sprintf("  %s: {tokens: [{hash: %q}], sources: {db: {%s}}}\n", id, e2e.Hash(id), policy)
	}
	return text
}

func timeout(d time.Duration) string { return fmt.Sprintf("limits: {timeoutMs: %d}", d.Milliseconds()) }

// A gateway is `serve --http` under the memory cap.
type gateway struct {
	*e2e.Server
	config string // its path
	temp   string // its folder for temporary files
}

func serve(t *testing.T, yaml string) *gateway { return serveFile(t, e2e.YAML(t, yaml)) }

func serveFile(t *testing.T, path string, env ...string) *gateway {
	t.Helper()
	g := &gateway{config: path, temp: t.TempDir()}
	g.Server = e2e.Command{Config: path, Env: append(env, "PGHOST="+t.TempDir(), "TMPDIR="+g.temp)}.HTTP(t)
	testdb.Require(t, unix.Prlimit(g.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	return g
}

// An answer's status is 0 if none came.
type answer struct {
	e2e.Reply
	status int
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: 2 * time.Minute}

func (g *gateway) post(token, body string) answer {
	request, _ := http.NewRequest(http.MethodPost, g.URL, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
	response, err := client.Do(request)
	if err != nil {
		return answer{Reply: e2e.Reply{Text: err.Error()}}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	var message struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	_, data, _ := strings.Cut(string(text), "data: ")
	if json.Unmarshal([]byte(data), &message) != nil || len(message.Result.Content) != 1 {
		return answer{e2e.Reply{Text: string(text)}, response.StatusCode}
	}
	return answer{e2e.ParseReply(message.Result.Content[0].Text, message.Result.IsError), response.StatusCode}
}

func callBody(tool string, args e2e.Args) string {
	encoded, _ := json.Marshal(args)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, encoded)
}

func (g *gateway) call(token, tool string, args e2e.Args) answer {
	return g.post(token, callBody(tool, args))
}

func (g *gateway) query(token, sql string) answer {
	return g.call(token, "db_query", e2e.Args{"sql": sql})
}

func (g *gateway) execute(token, sql string) answer {
	return g.call(token, "db_execute", e2e.Args{"sql": sql})
}

// wantServed fails unless the agent's ordinary query is answered.
func (g *gateway) wantServed(t *testing.T, token string) {
	t.Helper()
	e2e.Holds(t, g.query(token, countOrders).Text, twoOrders)
}

// megabytes reads a line of the process's status, such as VmRSS, or VmHWM for its peak.
func (g *gateway) megabytes(t *testing.T, name string) (mb int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.Pid))
	testdb.Require(t, err)
	_, rest, _ := strings.Cut(string(status), name+":")
	_, err = fmt.Sscan(rest, &mb)
	testdb.Require(t, err)
	return mb >> 10
}

func (g *gateway) wantPeakUnder(t *testing.T, mb int) {
	t.Helper()
	peak := g.megabytes(t, "VmHWM")
	t.Logf("the peak was %d MB", peak)
	if peak > mb {
		t.Errorf("want a peak under %d MB", mb)
	}
}

func (g *gateway) awaitLog(t *testing.T, phrase string) {
	t.Helper()
	e2e.Eventually(t, "the log has "+phrase, func() bool { return strings.Contains(g.Stderr.String(), phrase) })
}

// together makes a call n times at once. The answers arrive as they come.
func together(n int, call func() answer) <-chan answer {
	answers := make(chan answer, n)
	for range n {
		go func() { answers <- call() }()
	}
	return answers
}
