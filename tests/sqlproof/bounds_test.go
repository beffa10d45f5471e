package sqlproof

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const digits = "CREATE TABLE digits (n int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);"

// powerOfTen returns a query of the numbers n below 10^exponent.
func powerOfTen(exponent int) string {
	sum, from := "d0.n", "digits d0"
	for i := 1; i < exponent; i++ {
		sum, from = fmt.Sprintf("(%s) * 10 + d%d.n", sum, i), fmt.Sprintf("%s, digits d%d", from, i)
	}
	return "SELECT " + sum + " AS n FROM " + from
}

// endless would take hours.
var endless = "(SELECT count(*) FROM digits a, digits b, digits c, digits d, digits e, digits f, digits g, digits h, digits i, digits j, digits k, digits l" +
	" WHERE a.n + b.n + c.n + d.n + e.n + f.n + g.n + h.n + i.n + j.n + k.n + l.n = 7)"

func usage(t *testing.T, g gateway) e2e.Usage {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports another process's usage")
	}
	u, err := e2e.UsageOf(g.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// working reports whether the database is running a statement of the gateway's.
func working(t *testing.T, db *testdb.DB, g gateway) bool {
	if db.Engine == testdb.SQLite { // it runs inside the gateway
		before := usage(t, g).CPU
		time.Sleep(300 * time.Millisecond)
		return usage(t, g).CPU-before > 10*time.Millisecond
	}
	return db.Value(t, pick(db.Engine,
		"SELECT count(*) FROM pg_stat_activity WHERE usename = user AND state = 'active' AND query LIKE '%digits%' AND pid <> pg_backend_pid()",
		"SELECT count(*) FROM information_schema.processlist WHERE info LIKE '%digits%' AND id <> connection_id()", "")) != "0"
}

func TestATimeoutOrCancelStopsTheStatement(t *testing.T) {
	statements := map[string]string{
		"query":   "WITH slow AS " + endless + " SELECT * FROM slow",
		"execute": "UPDATE orders SET tenant_id = " + endless + " WHERE id = 1",
	}
	// One engine at a time, since each keeps a core busy.
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, digits, shop)
		writable := &policy{Tables: byTable{"orders": "write"}}
		patient := serveSource(t, db, source{Policy: writable})
		hasty := serveSource(t, db, source{Policy: writable, Limits: limits{TimeoutMs: 500}})
		for tool, sql := range statements {
			e2e.Eventually(t, "the source is connected", func() bool { return !hasty.query(t, "SELECT id FROM orders").IsError })
			hasty.run(t, tool, sql).WantError(t, "timeout")
			e2e.Eventually(t, tool+" stops after its timeout", func() bool { return !working(t, db, hasty) })

			ctx, cancel := context.WithCancel(t.Context())
			go patient.Try(ctx, "db_"+tool, e2e.Args{"sql": sql})
			patient.wantRows(t, "SELECT count(*) FROM orders", "2")
			e2e.Eventually(t, tool+" runs", func() bool { return working(t, db, patient) })
			patient.wantRows(t, "SELECT count(*) FROM orders", "2")
			cancel()
			e2e.Eventually(t, tool+" stops when it is cancelled", func() bool { return !working(t, db, patient) })
		}
		wantStored(t, db, "SELECT tenant_id FROM orders WHERE id = 1", "1")
		patient.wantWrite(t, "DELETE FROM orders WHERE id = 1", 1)
	})
}

func TestHugeResultsCostLittleMemory(t *testing.T) {
	const allowance = 48 << 20
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, digits, "CREATE VIEW ten_million AS "+powerOfTen(7))
		g := serveSource(t, db, source{})
		g.wantRows(t, "SELECT count(*) FROM digits", "10")
		before := usage(t, g).PeakMemory
		check := func(what string) {
			g.wantRows(t, "SELECT count(*) FROM digits", "10")
			if grown := usage(t, g).PeakMemory - before; grown > allowance {
				t.Fatalf("%s cost %d MB", what, grown>>20)
			}
		}

		if table := g.query(t, "SELECT * FROM ten_million").Table(t); !table.Truncated || table.RowCount != 200 {
			t.Errorf("got %d rows, and truncated is %v", table.RowCount, table.Truncated)
		}
		check("ten million rows")

		huge := "repeat('" + strings.Repeat("x", 1000) + "', 500000 + n)"
		reply := g.query(t, "SELECT "+pick(e, huge, huge, "hex(zeroblob(250000000 + n))")+" AS v FROM digits WHERE n = 0")
		if reply.Code != "too_large" && !reply.Table(t).Truncated {
			t.Errorf("a value of 500 MB gave %.200s", reply.Text)
		}
		check("a value of 500 MB")
	})
}

func TestNoStatementHoldsTheParser(t *testing.T) {
	nest := func(open, core, close string, depth int) string {
		return "SELECT " + strings.Repeat(open, depth) + core + strings.Repeat(close, depth)
	}
	statements := []string{
		nest("((SELECT ", "1", ")+1)", 40),
		nest("((SELECT ", "1", ")+1)", 10),
		nest("(", "1", ")", 100_000),
		nest("(", "1", "", 190),
		nest("((", "SELECT 1", ") UNION SELECT 1)", 40),
		nest("CASE WHEN 1 = 1 THEN ", "1", " END", 5000),
		nest("NOT ", "1", "", 40_000),
		nest("- ", "1", "", 40_000),
		nest("1 + ", "1", "", 20_000),
		nest("* FROM ((SELECT ", "1", ") a JOIN digits b ON 1 = 0)", 40),
		nest("INTERVAL (", "1", ") DAY + now()", 40),
		nest("coalesce(", "1", ", 1)", 190),
	}
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		g := serveSource(t, e.New(t, digits), source{})
		g.wantRows(t, "SELECT count(*) FROM digits", "10")
		for _, sql := range statements {
			before := usage(t, g).CPU
			g.Call(t, "db_query", e2e.Args{"sql": sql, "dryRun": true})
			// Backtracking costs many seconds, so a loose bound on CPU time tells it apart on any machine.
			if spent := usage(t, g).CPU - before; spent > time.Second {
				t.Errorf("%.60s… took %v", sql, spent)
			}
		}
	})
}
