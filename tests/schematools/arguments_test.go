package schematools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const fourOrders = "INSERT INTO orders (id, status) VALUES (1, 'new'), (2, 'a,\"b'), (3, 'paid'), (4, 'paid');"

func TestParamsTakeLists(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, fmt.Sprintf(shop, "", fourOrders))
		c := e2e.Stdio(t, config(t, db, "scopes: [schema:read, tables:read, tables:write, query:raw]", "policy: {tables: {orders: write}, maxWritesPerCall: 5}"))
		numbered := func(sql string) string {
			for n := 1; e.Dialect == "postgres" && strings.Contains(sql, "?"); n++ {
				sql = strings.Replace(sql, "?", fmt.Sprint("$", n), 1)
			}
			return sql
		}
		ids := func(where string, params ...any) e2e.Reply {
			return query(t, c, numbered("SELECT id FROM orders WHERE "+where+" ORDER BY id"), params...)
		}
		statuses := []string{`a,"b`, "paid", "') OR 1 = 1 --"}
		want(t, ids("id > ? AND status IN (?) AND id NOT IN ? AND id < ?", 1, statuses, []int{3}, 9).Text, `[[2],[4]]`)
		ids("id = ?", []int{1}).WantError(t, "invalid_argument", "can only stand")
		ids("id IN (?)", []int{}).WantError(t, "invalid_argument", "empty")
		ids("id IN (?)", []any{[]int{1}}).WantError(t, "invalid_argument", "only strings")
		ids("id IN (?)", []int{1}, 2).WantError(t, "invalid_argument", "takes 1")
		if e.Dialect == "postgres" {
			want(t, ids("status = ANY(?) AND id <> ALL(?::int[])", statuses, []int{}).Text, `[[2],[3],[4]]`)
		}
		want(t, query(t, c, numbered("SELECT count(*) FROM information_schema.columns WHERE table_name IN (?)"), []string{"orders", "totals"}).Text, "[[5]]")
		remove := e2e.Args{"sql": numbered("DELETE FROM orders WHERE id IN (?)"), "params": []any{[]int{1, 2}}}
		want(t, c.Call(t, "db_execute", e2e.Args{"statements": []any{remove}}).Text, `"rowsAffected":2`)
	})
}

func TestAnalyzeGivesCountsOnlyOfWhatShows(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, fmt.Sprintf(shop, "secret_ssn text,", fourOrders+"CREATE VIEW names AS SELECT name FROM customers"))
		c := e2e.Stdio(t, config(t, db, reads, shopPolicy))
		analyze := func(sql string) e2e.Reply { return c.Call(t, "db_explain", e2e.Args{"sql": sql, "analyze": true}) }
		counts := map[string]string{"postgres": "actual rows=2", "mysql": "rows=2 loops=1", "mariadb": "r_rows", "sqlite": "SCAN"}[e.Kind]
		const paid = "SELECT id FROM orders WHERE status = 'paid'"
		want(t, analyze(paid).Text, counts)
		want(t, query(t, c, "EXPLAIN ANALYZE "+paid).Text, counts)
		for _, sql := range []string{"SELECT id FROM customers", "SELECT * FROM names", paid + " AND EXISTS (SELECT 1 FROM customers)"} {
			analyze(sql).WantError(t, "forbidden.policy")
			query(t, c, "EXPLAIN (ANALYZE, BUFFERS) "+sql).WantError(t, "forbidden.policy")
		}
		if reply := analyze("DELETE FROM orders WHERE id = 1"); !reply.IsError || db.Value(t, "SELECT count(*) FROM orders") != "4" {
			t.Errorf("a write was analyzed: %s", reply.Text)
		}
	})
}
