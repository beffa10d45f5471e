//go:build linux

package isolation

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func serveShop(t *testing.T, settings string) *gateway {
	db := testdb.SQLite.New(t, shop)
	return serve(t, settings+config(db, db.URL, ""))
}

// open sends the start of a request, and leaves its connection open until the test ends.
func (g *gateway) open(t *testing.T, start string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.Base, "http://"))
	testdb.Require(t, err)
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	conn.Write([]byte(start))
	return conn
}

func head(method, token string, more ...string) string {
	lines := append([]string{method + " /mcp HTTP/1.1", "Host: 127.0.0.1", "Authorization: Bearer " + token,
		"Content-Type: application/json", "Accept: application/json, text/event-stream"}, more...)
	return strings.Join(lines, "\r\n") + "\r\n\r\n"
}

func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testdb.Require(t, err)
	return response.StatusCode
}

func TestUnfinishedBodiesAreBounded(t *testing.T) {
	const size = 4 << 20
	for name, start := range map[string]string{
		"length":  head("POST", "a", fmt.Sprint("Content-Length: ", size)),
		"chunked": head("POST", "a", "Transfer-Encoding: chunked") + fmt.Sprintf("%x\r\n", size),
	} {
		t.Run(name, func(t *testing.T) {
			g := serveShop(t, noLimit)
			most := []byte(strings.Repeat(" ", size-1))
			var sending sync.WaitGroup
			for range 400 {
				conn := g.open(t, start)
				sending.Go(func() { conn.Write(most) })
			}
			sending.Wait()
			large := callBody("db_query", e2e.Args{"sql": countOrders}) + strings.Repeat(" ", 100_000)
			e2e.Want(t, "one more large body", g.post("a", large).status, http.StatusTooManyRequests)
			e2e.Holds(t, g.post("b", large).Text, twoOrders)
			g.wantServed(t, "a")
			g.wantPeakUnder(t, 150)
		})
	}
}

func TestStreamsAreBounded(t *testing.T) {
	g := serveShop(t, noLimit)
	statuses := map[int]int{}
	for range 1100 {
		statuses[statusOn(t, g.open(t, head("GET", "a")))]++
	}
	e2e.Want(t, "open streams", statuses[http.StatusOK], 32)
	e2e.Want(t, "refused streams", statuses[http.StatusMethodNotAllowed], 1100-32)
	e2e.Want(t, "another's stream", statusOn(t, g.open(t, head("GET", "b"))), http.StatusOK)
	g.wantServed(t, "b")
}

func TestHeldConnectionsKeepNobodyOut(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	path := e2e.YAML(t, noLimit+config(db, db.URL, ""))
	g := &gateway{Server: e2e.Command{Config: path, Wrapper: []string{"prlimit", "--nofile=256:256"}}.HTTP(t)}
	for _, start := range []string{"", "POST /mcp HTTP/1.1\r\n", head("POST", "nobody", "Content-Length: 10"), head("POST", "a", "Content-Length: 10"), head("DELETE", "a")} {
		for range 300 {
			g.open(t, start)
		}
		client.CloseIdleConnections()
		g.wantServed(t, "b")
	}
	e2e.Lacks(t, g.Stderr.String(), "too many open files")
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	g := serve(t, noLimit+config(db, db.URL, "limits: {maxBytes: 8000000}"))
	body := callBody("db_query", e2e.Args{"sql": "SELECT zeroblob(5900000) AS wide"})
	refused := false
	for i := 0; i < 30 && !refused; i++ {
		refused = statusOn(t, g.open(t, head("POST", "a", fmt.Sprint("Content-Length: ", len(body)))+body)) == http.StatusTooManyRequests
	}
	e2e.Want(t, "a call is refused", refused, true)
	g.wantServed(t, "b")
}

func TestRefusedCallsCannotFillTheAuditLog(t *testing.T) {
	const calls = 1000
	for _, tool := range []string{"no_such_tool", "db_list_tables"} {
		g := serveShop(t, "rateLimit: {defaultPerMinute: 5}\n")
		var last answer
		for range calls {
			last = g.call("a", tool, e2e.Args{})
		}
		last.WantError(t, "rate_limited")
		g.Stop(t)
		log, err := os.ReadFile(filepath.Join(filepath.Dir(g.config), "audit.log"))
		testdb.Require(t, err)
		lines, counted := 0, 0
		for line := range strings.Lines(string(log)) {
			var entry struct{ Count int }
			testdb.Require(t, json.Unmarshal([]byte(line), &entry))
			lines++
			counted += max(entry.Count, 1)
		}
		e2e.Want(t, "calls that the log accounts for", counted, calls)
		if lines > 350 {
			t.Errorf("%d lines for %s", lines, tool)
		}
	}
}

func TestBulkyMessagesAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	g := serveShop(t, noLimit)
	zeros := "[0" + strings.Repeat(",0", 2_000_000) + "]"
	g.call("a", "db_query", e2e.Args{"sql": countOrders, "params": json.RawMessage(zeros)}).WantError(t, "invalid_argument", "100000 values")
	e2e.Holds(t, g.post("a", `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"arguments":`+zeros+`}}}`).Text, "10000 JSON tokens")
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	e2e.Holds(t, g.post("a", "["+strings.Repeat(list+",", 100)+list+"]").Text, "100 messages")
	g.wantPeakUnder(t, 120)
	usage, err := e2e.UsageOf(g.Pid)
	testdb.Require(t, err)
	t.Logf("CPU: %v", usage.CPU)
}
