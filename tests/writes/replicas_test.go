package writes

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// onEachStore gives body the config's line for a state file, and for Redis.
func onEachStore(t *testing.T, body func(t *testing.T, state string)) {
	t.Run("file", func(t *testing.T) { body(t, fmt.Sprintf("state: {path: %q}", filepath.Join(t.TempDir(), "state.db"))) })
	t.Run("redis", func(t *testing.T) { body(t, "state: {url: "+testdb.Redis.Private(t).New(t).URL+"}") })
}

// race runs work n times at once, on each replica in turn.
func race(n int, replicas []*shop, work func(i int, s *shop)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { work(i, replicas[i%len(replicas)]) })
	}
	running.Wait()
}

func TestTwoReplicasRace(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		onEachStore(t, func(t *testing.T, state string) {
			db, config := newDB(t, e), settings{top: state, policy: "maxWritesPerCall: 2, maxWritesPerHour: 7, maxApprovedWrites: 3"}
			replicas := []*shop{open(t, db, config), open(t, db, config)}
			s := replicas[0]
			try := func(s *shop, args e2e.Args) e2e.Reply {
				reply, err := s.bot.Try(t.Context(), "shop_execute", args)
				if err != nil {
					t.Error(err)
				}
				return reply
			}

			for round := range 4 {
				three := s.sql("INSERT INTO items (order_id, sku) VALUES (?, 'a'), (?, 'a'), (?, 'a')", round, round, round)
				id := idOf(t, s.execute(t, three))
				var decided atomic.Int32
				race(4, replicas, func(i int, s *shop) {
					if status, _ := s.desk(t, []string{"ann", "bob"}[i/2], "POST", "/"+id+"/approve", "{}"); status == http.StatusOK {
						decided.Add(1)
					}
				})
				e2e.Want(t, "decisions", decided.Load(), 1)
				race(6, replicas, func(i int, s *shop) {
					wantReply(t, try(s, with(with(three, "approvalId", id), "idempotencyKey", fmt.Sprint(round, i%3))), `{"rowsAffected":3}`)
				})
			}
			s.wantStored(t, "SELECT count(*) FROM items", "12")

			var passed atomic.Int32
			race(8, replicas, func(i int, s *shop) {
				reply := try(s, s.sql("INSERT INTO items (order_id, sku) VALUES (?, 'b'), (?, 'b')", i, i))
				if reply.IsError {
					reply.WantError(t, "approval_required", "maxWritesPerHour is 7")
				} else {
					passed.Add(1)
				}
			})
			e2e.Want(t, "calls within the allowance", passed.Load(), 3)
			race(4, replicas, func(i int, s *shop) { try(s, s.sql("INSERT INTO items (order_id, sku) VALUES (?, 'b')", i)) })
			s.wantStored(t, "SELECT count(*) FROM items WHERE sku = 'b'", "7")
		})
	})
}

func TestSlicesOfAWriteAddUp(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite, manyItems(9)), settings{policy: "maxWritesPerCall: 2, maxWritesPerHour: 4"})
	slice := func(n int) e2e.Args { return s.sql("DELETE FROM items WHERE (id - 1) / 2 = ?", n) }
	s.execute(t, together(slice(0), with(slice(9), "expectRows", 1))).WantError(t, "unexpected_rows")
	for range 2 { // a replay spends nothing
		wantReply(t, s.execute(t, with(slice(0), "idempotencyKey", "k")), `{"rowsAffected":2}`)
	}
	wantReply(t, s.execute(t, slice(1)), `{"rowsAffected":2}`)

	s.Kill()
	s.Wait(t)
	s = serve(t, s.db, s.config)
	s.execute(t, slice(4)).WantError(t, "forbidden.policy", "maxWritesPerHour is 4", "stop")
	wantReply(t, s.execute(t, slice(9)), `{"rowsAffected":0}`)
	wantReply(t, s.Connect(t, "other").Call(t, "shop_execute", slice(2)), `{"rowsAffected":2}`)
	s.wantStored(t, "SELECT count(*) FROM items", "3")
}

func TestTheDefaultStateFile(t *testing.T) {
	t.Parallel()
	home, one, other := t.TempDir(), newDB(t, testdb.SQLite), newDB(t, testdb.SQLite)
	text := settings{url: "${env:URL}"}.yaml(one)
	config, second := e2e.YAML(t, text), e2e.YAML(t, text)
	call := func(config string, db *testdb.DB, stateHome, args string) e2e.Output {
		return e2e.Command{Config: config, Args: []string{"call", "--agent", "bot", "shop_execute", args}, Env: []string{"URL=" + db.URL, "XDG_STATE_HOME=" + stateHome}}.Run(t)
	}
	const plain = `{"sql": "INSERT INTO items (order_id) VALUES (1)"}`
	keyed := strings.Replace(plain, "{", `{"idempotencyKey": "k", `, 1)
	files := func() []string {
		found, _ := filepath.Glob(filepath.Join(home, "*", "*"))
		return found
	}

	e2e.Want(t, "a write with no key", call(config, one, home, plain).Code, 0)
	e2e.Want(t, "files before one is needed", len(files()), 0)
	for range 2 {
		call(config, one, home, keyed)
		call(config, other, home, keyed)
	}
	e2e.Want(t, "rows after a key was used twice", stored(t, one, "SELECT count(*) FROM items"), "2")
	e2e.Want(t, "rows of the database that the config pointed at in between", stored(t, other, "SELECT count(*) FROM items"), "1")
	call(second, one, home, keyed)
	e2e.Want(t, "rows after another gateway used the key", stored(t, one, "SELECT count(*) FROM items"), "3")
	e2e.Want(t, "files", len(files()), 2)

	blocked := call(config, one, config, keyed) // a file stands where the folder would be
	e2e.Holds(t, blocked.Stderr, "unavailable: ", "nothing was written", "the state file "+config)
	e2e.Want(t, "rows with no state", stored(t, one, "SELECT count(*) FROM items"), "3")
	info, err := os.Stat(files()[0])
	testdb.Require(t, err)
	e2e.Want(t, "the mode", info.Mode().Perm(), 0o600)
}
