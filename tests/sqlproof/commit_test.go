package sqlproof

import (
	"net"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A fault is what a faultyProxy does to the next COMMIT.
type fault int32

const (
	noFault fault = iota
	loseCommit
	loseAnswer
	withholdAnswer
)

var commit = regexp.MustCompile(`COMMIT\x00|\x03COMMIT`) // in Postgres's protocol, and in MySQL's

// A faultyProxy stands between the gateway and a database server.
type faultyProxy struct {
	addr string
	next atomic.Int32
}

func newFaultyProxy(t *testing.T, server string) *faultyProxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	p := &faultyProxy{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if upstream, err := net.Dial("tcp", server); err == nil {
				p.relay(client, upstream)
			} else {
				client.Close()
			}
		}
	}()
	return p
}

func (p *faultyProxy) relay(client, server net.Conn) {
	var struck atomic.Int32
	forward := func(from, to net.Conn, pass func([]byte) (send, stay bool)) {
		defer client.Close()
		defer server.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := from.Read(buffer)
			send, stay := pass(buffer[:n])
			if send {
				to.Write(buffer[:n])
			}
			if err != nil || !stay {
				return
			}
		}
	}
	go forward(client, server, func(sent []byte) (bool, bool) {
		if commit.Match(sent) {
			struck.CompareAndSwap(int32(noFault), p.next.Swap(int32(noFault)))
		}
		lost := fault(struck.Load()) == loseCommit
		return !lost, !lost
	})
	go forward(server, client, func([]byte) (bool, bool) {
		f := fault(struck.Load())
		return f == noFault, f != loseAnswer
	})
}

func TestAnUnknownOutcomeIsReportedAndNeverWrittenTwice(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		for _, c := range []struct {
			name      string
			fault     fault
			timeoutMs int
			stored    string
		}{
			{"the commit is lost", loseCommit, 0, "1"},
			{"its answer is lost", loseAnswer, 0, "11"},
			{"its answer never comes", withholdAnswer, 2000, "11"},
		} {
			t.Run(c.name, func(t *testing.T) {
				db := e.New(t, shop)
				proxy := newFaultyProxy(t, db.Server.Addr())
				plaintext := pick(e, "?sslmode=disable", "?ssl-mode=DISABLED", "")
				g := serveSource(t, db, source{
					URL:    db.URLThrough(proxy.addr) + plaintext,
					Limits: limits{TimeoutMs: c.timeoutMs},
					Policy: &policy{Tables: byTable{"orders": "write"}},
				})
				e2e.Eventually(t, "the source is connected", func() bool { return !g.query(t, "SELECT id FROM orders").IsError })

				// This is the first write, so its COMMIT is spelt out and not the name of a prepared statement.
				proxy.next.Store(int32(c.fault))
				args := e2e.Args{"sql": "UPDATE orders SET tenant_id = tenant_id + 10 WHERE id = 1", "idempotencyKey": "once"}
				g.Call(t, "db_execute", args).WantError(t, "outcome_unknown")
				g.Call(t, "db_execute", args).WantError(t, "outcome_unknown")
				wantStored(t, db, "SELECT tenant_id FROM orders WHERE id = 1", c.stored)
				g.wantRows(t, "SELECT tenant_id FROM orders WHERE id = 1", c.stored)
			})
		}
	})
}
