package sqlproof

import (
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Another call keeps moving the row into and out of the WHERE clause. The write must never reach the hidden row's key.
func TestAWriteMeetsOnlyRowsThatItsCheckSaw(t *testing.T) {
	const tries = 80
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, c := range []struct{ filter, write string }{
			{"tenant = 1", "UPDATE t SET tenant = 2 WHERE id = 9 AND state = 1"},
			{"tenant = 1 OR shared = 1", "UPDATE t SET tenant = 2 WHERE id = 9 AND state = 1"},
			{"tenant = 1 AND shared < 5", "UPDATE t SET tenant = 2, shared = shared + 0 WHERE id = 9 AND state = 1"},
			{"tenant < 2 AND shared < 5", "UPDATE t SET tenant = 2, shared = shared + 0 WHERE id = 9 AND state = 1"},
			{"tenant = 1 AND shared < 5", "INSERT INTO t SELECT 5, 2, 0 * shared, 'zebra', 0 FROM t WHERE id = 9 AND state = 1"},
			{"tenant < 2 AND shared < 5", "INSERT INTO t SELECT 5, 2, 0 * shared, 'zebra', 0 FROM t WHERE id = 9 AND state = 1"},
		} {
			db := e.New(t, `CREATE TABLE t (id int PRIMARY KEY, tenant int, shared int, email varchar(20), state int, UNIQUE (tenant, email));
				INSERT INTO t VALUES (2, 2, 0, 'zebra', 0), (9, 1, 0, 'zebra', 0)`)
			g := serve(t, db, policy{Tables: byTable{"t": "write"}, RowFilters: byTable{"t": c.filter}})
			var flipping sync.WaitGroup
			flipping.Go(func() {
				for range tries {
					g.Try(t.Context(), "db_execute", e2e.Args{"sql": "UPDATE t SET state = 1 - state WHERE id = 9"})
				}
			})
			codes := map[string]int{}
			for range tries {
				codes[g.execute(t, c.write).Code]++
			}
			flipping.Wait()
			if duplicate := pick(e, "23505", "1062", "SQLITE_CONSTRAINT_UNIQUE"); codes[duplicate] > 0 || codes["forbidden.policy"] == 0 {
				t.Errorf("%s\nunder %s the replies are %v", c.write, c.filter, codes)
			}
		}
	})
}

// Rows enter and leave the filter all the time, by the clock alone.
func TestAFiltersClockNeitherHidesAMoveNorRefusesAWrite(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.MariaDB, testdb.MySQL}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
			CREATE TABLE t (id int PRIMARY KEY, tenant int, starts datetime(6)); INSERT INTO t VALUES (-1, 1, '2000-01-01');
			INSERT INTO t SELECT i, 1, now(6) + INTERVAL i * 3000 MICROSECOND FROM (SELECT a.n + 10 * b.n + 100 * c.n + 1000 * e.n AS i FROM d a, d b, d c, d e) g`)
		g := serve(t, db, policy{Tables: byTable{"t": "write"}, RowFilters: byTable{"t": "tenant = 1 AND starts <= now(6)"}})
		for range 40 {
			g.execute(t, "UPDATE t SET tenant = tenant + 1 WHERE starts > now(6) - INTERVAL 1000 MICROSECOND")
			g.wantWrite(t, "UPDATE t SET starts = starts - INTERVAL 1 DAY WHERE id + 0 = -1", 1)
		}
		if moved := db.Rows(t, "SELECT id FROM t WHERE tenant <> 1"); len(moved) > 0 {
			t.Errorf("%d rows are in another tenant", len(moved))
		}
		before := g.query(t, "SELECT now(6)").JSON
		if after := g.query(t, "SELECT now(6)").JSON; after == before {
			t.Errorf("the clock stays at %s", after)
		}
	})
}

func TestAParentsFilterReadsTheClockEachTime(t *testing.T) {
	db := testdb.Postgres15.New(t, `CREATE TABLE p (id int PRIMARY KEY, ends timestamptz); INSERT INTO p VALUES (1, '2999-01-01');
		CREATE TABLE c (p int REFERENCES p)`)
	g := serve(t, db, policy{Tables: byTable{"c": "write"}, RowFilters: byTable{"p": "ends > 'now'"}})
	if reply := g.execute(t, "INSERT INTO c VALUES ($1)", 1); reply.IsError {
		t.Fatal(reply.Text)
	}
	db.Exec(t, "UPDATE p SET ends = now()")
	if reply := g.execute(t, "INSERT INTO c VALUES ($1)", 1); reply.Code != "23503" {
		t.Errorf("a reference to a row that has expired gives %s", reply.Text)
	}
}
