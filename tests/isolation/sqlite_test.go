//go:build linux

package isolation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// eachJournal runs a test in both modes, since the index of a write-ahead log is mapped into SQLite's memory.
func eachJournal(t *testing.T, sourceKeys string, test func(*testing.T, *gateway, *testdb.DB)) {
	for _, mode := range []string{"delete", "wal"} {
		t.Run(mode, func(t *testing.T) {
			db := testdb.SQLite.New(t, "PRAGMA journal_mode = "+mode, shop)
			test(t, serve(t, noLimit+config(db, db.URL, sourceKeys)), db)
		})
	}
}

func wide(columns int) string {
	return "SELECT hex(zeroblob(7500000 + id))" + strings.Repeat(", hex(zeroblob(7500000 + id))", columns-1) + " FROM orders"
}

func TestSQLiteOutOfMemoryFailsOneCall(t *testing.T) {
	eachJournal(t, timeout(time.Minute), func(t *testing.T, g *gateway, db *testdb.DB) {
		g.query("a", wide(10)).WantError(t, "too_large", "memory")
		g.execute("a", hit+" RETURNING "+strings.TrimSuffix(strings.TrimPrefix(wide(10), "SELECT "), " FROM orders")).WantError(t, "too_large")
		e2e.Holds(t, g.execute("a", hit).Text, `"rowsAffected":1`)
		e2e.Want(t, "writes", db.Value(t, "SELECT sum(hits) FROM orders"), "1")
		g.wantServed(t, "a")
	})
}

func TestSQLiteGivesMemoryBack(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	g := serve(t, noLimit+config(db, db.URL, timeout(time.Minute)))
	answers := together(4, func() answer {
		return g.query("a", "SELECT length(hex(zeroblob(7500000 + id)) || 'x') AS n FROM orders WHERE id = 1")
	})
	for range 4 {
		e2e.Holds(t, (<-answers).Text, `"n":15000003`)
	}
	answers = together(4, func() answer { return g.query("a", wide(8)) })
	for range 4 {
		(<-answers).WantError(t, "too_large")
	}
	g.wantPeakUnder(t, 320)
	e2e.Eventually(t, "the memory is given back", func() bool { return g.megabytes(t, "VmRSS") < 90 })
}

func TestSQLiteAnswersDeepExpressions(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	g := serve(t, noLimit+config(db, db.URL, timeout(time.Minute)))
	sum := func(terms int) answer {
		return g.query("a", "SELECT id"+strings.Repeat("+id", terms-1)+" AS n FROM orders WHERE id = 1")
	}
	for _, terms := range []int{300, 400, 600, 990} {
		e2e.Holds(t, sum(terms).Text, fmt.Sprintf(`"n":%d`, terms))
	}
	e2e.Want(t, "past SQLite's own limit, an error", sum(1100).IsError, true)
	g.wantServed(t, "a")
}

func TestSQLiteStopsInsideAFunction(t *testing.T) {
	const many = "printf('%.*c', 16000000, 'a')"
	endless := []string{
		"instr(" + many + ", printf('%.*c', 8000000, 'a') || 'b')",
		many + " LIKE '%' || printf('%.*c', 40000, 'a') || 'b'",
	}
	eachJournal(t, timeout(500*time.Millisecond), func(t *testing.T, g *gateway, db *testdb.DB) {
		for _, expression := range endless {
			g.query("a", "SELECT "+expression+" FROM orders").WantError(t, "timeout")
		}
		g.execute("a", "UPDATE orders SET hits = "+endless[0]+" WHERE id = 1").WantError(t, "timeout")
		db.Exec(t, hit) // the write's lock is gone
		e2e.Want(t, "the file's state", db.Value(t, "PRAGMA integrity_check")+db.Value(t, "SELECT sum(hits) FROM orders"), "ok1")
		e2e.Eventually(t, "an ordinary call is answered", func() bool { return strings.Contains(g.query("a", countOrders).Text, twoOrders) })
		e2e.Want(t, "the exit code", g.Stop(t), 0)
	})
}

func TestSIGTERMEndsAGatewayThatIsInsideAFunction(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	g := serve(t, noLimit+config(db, db.URL, timeout(3*time.Second)))
	g.wantServed(t, "a")
	idle, err := e2e.UsageOf(g.Pid)
	testdb.Require(t, err)
	running := together(1, func() answer {
		return g.query("a", "SELECT instr(printf('%.*c', 16000000, 'a'), printf('%.*c', 8000000, 'a') || 'b')")
	})
	e2e.Eventually(t, "the function runs", func() bool {
		now, _ := e2e.UsageOf(g.Pid)
		return len(running) > 0 || now.CPU > idle.CPU+200*time.Millisecond
	})
	e2e.Want(t, "the exit code", g.Stop(t), 0)
	(<-running).WantError(t, "timeout")
}

// tempBytes adds up the gateway's temporary files, which have no names.
func (g *gateway) tempBytes() (total int64) {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", g.Pid))
	for _, link := range open {
		target, _ := os.Readlink(link)
		if info, err := os.Stat(link); err == nil && strings.HasPrefix(target, g.temp) {
			total += info.Size()
		}
	}
	return total
}

func TestSQLiteTemporaryFilesAreBounded(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	g := serve(t, noLimit+config(db, db.URL, timeout(time.Minute)))
	sorted := func(where string) string {
		return "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n " + where + ") SELECT count(*) AS n FROM (SELECT 1 FROM n GROUP BY zeroblob(20000), i)"
	}
	e2e.Holds(t, g.query("a", sorted("WHERE i < 2000")).Text, `"n":2000`)

	answers, most := together(1, func() answer { return g.query("a", sorted("")) }), int64(0)
	e2e.Eventually(t, "the endless sort ends", func() bool {
		most = max(most, g.tempBytes())
		return len(answers) > 0
	})
	(<-answers).WantError(t, "too_large", "256 MiB of temporary files")
	if most == 0 || most > 256<<20 {
		t.Errorf("the files held %d bytes", most)
	}
	e2e.Want(t, "bytes left behind", g.tempBytes(), 0)
}
