package writes

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A tripwire stands in the gateway's connections to the database and to Redis, and kills it at one of the messages that pass.
// The message does not arrive. So of each request, the gateway dies once before it is carried out, and once before it learns so.
type tripwire struct {
	mu     sync.Mutex
	from   string // the text of the message at which the count starts
	left   int
	victim *e2e.Process // nil unless it is armed
	struck bool
}

func (w *tripwire) arm(victim *e2e.Process, from string, messages int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.victim, w.from, w.left, w.struck = victim, from, messages, false
}

func (w *tripwire) disarm() (struck bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.victim = nil
	return w.struck
}

func (w *tripwire) lets(message []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.victim == nil || !bytes.Contains(message, []byte(w.from)) {
		return true
	}
	w.from = ""
	if w.left == 0 {
		w.victim.Kill()
		w.struck = true
		return false
	}
	w.left--
	return true
}

type tripped struct {
	wire *tripwire
	to   net.Conn
}

func (t tripped) Write(message []byte) (int, error) {
	if !t.wire.lets(message) {
		return 0, io.ErrClosedPipe
	}
	return t.to.Write(message)
}

// before returns an address that leads to target through the wire.
func (w *tripwire) before(t *testing.T, target string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testdb.Require(t, err)
	t.Cleanup(func() { listener.Close() })
	relay := func(from, to net.Conn) {
		defer from.Close()
		defer to.Close()
		io.Copy(tripped{w, to}, from)
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", target); err == nil {
				go relay(client, server)
				go relay(server, client)
			}
		}
	}()
	return listener.Addr().String()
}

// Each agent makes one call, and its gateway is killed one message later than the last one's. Then each repeats its call on a replica.
func TestKillAtEveryStep(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		for _, kind := range []string{"keyed", "asking", "approved"} {
			t.Run(kind, func(t *testing.T) {
				t.Parallel()
				db, wire := newDB(t, e), new(tripwire)
				direct := settings{policy: "maxApprovedWrites: 2"}
				if kind == "keyed" {
					direct.policy = "maxWritesPerCall: 2, maxWritesPerHour: 4"
				}
				// A server's messages show the steps beside a state file, and Redis's show those beside SQLite.
				wired := direct
				if e == testdb.SQLite {
					redis := testdb.Redis.Private(t).New(t)
					direct.top = "state: {url: " + redis.URL + "}"
					wired.top = "state: {url: " + redis.URLThrough(wire.before(t, redis.Server.Addr())) + "}"
				} else {
					direct.top = fmt.Sprintf("state: {path: %q}", filepath.Join(t.TempDir(), "state.db"))
					wired.top, wired.url = direct.top, db.URLThrough(wire.before(t, db.Server.Addr()))
				}
				for step := range 100 {
					direct.agents = append(direct.agents, fmt.Sprint("a", step))
				}
				survivor := open(t, db, direct)

				var calls []e2e.Args
				kill := func(from string, messages int) (struck bool) {
					step := len(calls)
					calls = append(calls, callOf(t, survivor, kind, direct.agents[step], step))
					wired.agents = direct.agents[step : step+1]
					victim := e2e.Stdio(t, e2e.YAML(t, wired.yaml(db)), "--agent", direct.agents[step])
					victim.Call(t, "shop_query", e2e.Args{"sql": "SELECT 1 FROM items"})
					wire.arm(victim.Process, from, messages)
					victim.Try(t.Context(), "shop_execute", calls[step])
					victim.Process.Kill()
					victim.Process.Wait(t)
					return wire.disarm()
				}
				for messages := 0; kill("", messages); {
					messages++
				}
				// A reply may come in one piece or in two, so counting alone could skip the message that matters most.
				kill("COMMIT", 1)
				checkRepeats(t, survivor, direct.agents, calls, kind == "asking")
			})
		}
	})
}

func callOf(t *testing.T, s *shop, kind, agent string, step int) e2e.Args {
	call := together(s.sql("INSERT INTO items (order_id, sku) VALUES (?, 'a')", step), s.sql("INSERT INTO items (order_id, sku) VALUES (?, 'b')", step))
	switch kind {
	case "keyed":
		call["idempotencyKey"] = "k"
	case "approved":
		id := idOf(t, s.Connect(t, agent).Call(t, "shop_execute", call))
		s.mustDecide(t, id, "approve")
		call["approvalId"] = id
	}
	return call
}

func checkRepeats(t *testing.T, survivor *shop, agents []string, calls []e2e.Args, unapproved bool) {
	outcomes := map[string]int{}
	for step, call := range calls {
		client := survivor.Connect(t, agents[step])
		client.Call(t, "shop_execute", call)
		reply := client.Call(t, "shop_execute", call)
		rows := survivor.db.Value(t, fmt.Sprint("SELECT count(*) FROM items WHERE order_id = ", step))
		outcome := reply.Code + " " + rows
		outcomes[outcome]++
		allowed := []string{" 2", "outcome_unknown 0", "outcome_unknown 2", "approval_stale 0"}
		if unapproved {
			allowed = []string{"approval_required 0"}
		}
		if !slices.Contains(allowed, outcome) {
			t.Errorf("killed at message %d: %s rows, and the repeat got %s", step, rows, reply.Text)
		}
	}
	t.Logf("%d calls; the repeats' codes and rows: %v", len(calls), outcomes)
	if !unapproved && (outcomes["outcome_unknown 2"] == 0 || outcomes[" 2"] < 2) {
		t.Errorf("no kill fell before the commit, or none just after it: %v", outcomes)
	}
}
