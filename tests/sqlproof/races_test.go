package sqlproof

import (
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Another call keeps moving the row into and out of the WHERE clause. The update must never reach the hidden row's key.
func TestAnUpdateMeetsOnlyRowsThatItsCheckSaw(t *testing.T) {
	const tries = 150
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, filter := range []string{"tenant = 1", "tenant = 1 OR shared = 1"} {
			db := e.New(t, `CREATE TABLE t (id int PRIMARY KEY, tenant int, shared int, email varchar(20), state int, UNIQUE (tenant, email));
				INSERT INTO t VALUES (2, 2, 0, 'zebra', 0), (9, 1, 0, 'zebra', 0)`)
			g := serve(t, db, policy{Tables: byTable{"t": "write"}, RowFilters: byTable{"t": filter}})
			var flipping sync.WaitGroup
			flipping.Go(func() {
				for range tries {
					g.Try(t.Context(), "db_execute", e2e.Args{"sql": "UPDATE t SET state = 1 - state WHERE id = 9"})
				}
			})
			codes := map[string]int{}
			for range tries {
				codes[g.execute(t, "UPDATE t SET tenant = 2 WHERE id = 9 AND state = 1").Code]++
			}
			flipping.Wait()
			if duplicate := pick(e, "23505", "1062", "SQLITE_CONSTRAINT_UNIQUE"); codes[duplicate] > 0 || codes["forbidden.policy"] == 0 {
				t.Errorf("under %s the replies are %v", filter, codes)
			}
		}
	})
}
