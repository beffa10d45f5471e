package sqlproof

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Half of the million orders are tenant 1's: the odd ones. Each customer has ten.
var millionOrders = `
CREATE TABLE customers (id integer PRIMARY KEY, tenant_id int, name varchar(9), pw varchar(9));
CREATE TABLE orders (id integer PRIMARY KEY, tenant_id int, customer_id int, qty int, cost int, placed date);
INSERT INTO customers SELECT n, n % 2, 'name', 'pw' FROM (` + powerOfTen(3) + `) numbers ORDER BY n;
INSERT INTO orders SELECT n, n % 2, n % 100000, n % 7, 0, NULL FROM (` + powerOfTen(6) + `) numbers ORDER BY n;
UPDATE orders SET placed = '2999-01-01' WHERE id IN (8, 9);
CREATE INDEX by_date ON orders (placed);
CREATE INDEX by_customer ON orders (customer_id);`

// rowsRead returns a counter of the rows that the server has read. For SQLite, which runs
// inside the gateway, it takes the bytes read from files and counts 20 for a row.
func rowsRead(t *testing.T, db *testdb.DB, g gateway) (n int) {
	switch db.Engine.Dialect {
	case "postgres":
		// A backend reports its counters when it exits.
		const others = " FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
		db.AdminExec(t, "SELECT pg_terminate_backend(pid, 30000)"+others)
		testdb.Require(t, db.Admin.QueryRow(`SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
			+ (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`).Scan(&n))
	case "mysql":
		for _, row := range db.Rows(t, "SHOW GLOBAL STATUS LIKE 'Handler_read%'") {
			count, _ := strconv.Atoi(row[1])
			n += count
		}
	default:
		io, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", g.Process.Pid))
		if err != nil {
			t.Skip("only Linux reports what another process reads: ", err)
		}
		fmt.Sscanf(string(io), "rchar: %d", &n)
		n /= 20
	}
	return n
}

// It is not parallel, since MySQL's counters are for the whole server.
func TestFilteredTablesKeepTheirIndexes(t *testing.T) {
	const limit = 50_000 // a tenth of the tenant's rows
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, digits, millionOrders, pick(e, "ANALYZE", "ANALYZE TABLE customers, orders", "ANALYZE"))
		db.Admin.SetMaxOpenConns(1)
		g := serveAgent(t, configFor(db, source{Policy: &policy{Tables: byTable{"orders": "write"}}}), agent{
			Attributes: map[string]any{"tenant": 1},
			Sources: under(&policy{
				Tables:      byTable{"orders": "write"},
				DenyColumns: []string{"orders.cost", "customers.pw"},
				RowFilters:  byTable{"orders": "tenant_id = :tenant", "customers": "tenant_id = :tenant"},
			}),
		})
		measure := func(sql, want string, params ...any) int {
			before := rowsRead(t, db, g)
			e2e.Eventually(t, "the source is connected", func() bool { return !g.query(t, "SELECT 1").IsError })
			if !strings.HasPrefix(sql, "SELECT") {
				g.wantWrite(t, sql, 1)
			} else if reply := g.query(t, placeholders(e, sql), params...); reply.IsError || flatten(reply.Table(t).Text()) != want {
				t.Errorf("%s\nwant %s, got %s", sql, want, reply.Text)
			}
			return rowsRead(t, db, g) - before
		}
		if read := measure("SELECT count(*) FROM orders WHERE qty < 7", "500000"); read < 10*limit {
			t.Fatalf("the counter saw only %d rows of a full scan", read)
		}
		for _, c := range []struct {
			sql, want string
			params    []any
		}{
			{sql: "SELECT id, qty FROM orders WHERE id = 700001", want: "700001,1"},
			{sql: "SELECT id FROM orders WHERE id = 700002"},
			{sql: "SELECT id FROM orders WHERE id = ?", want: "700001", params: []any{700001}},
			{sql: "SELECT id FROM orders WHERE id IN (5, 6, 900007) ORDER BY id", want: "5;900007"},
			{sql: "SELECT id FROM orders WHERE id BETWEEN 800000 AND 800004 ORDER BY id", want: "800001;800003"},
			{sql: "SELECT id, qty * 2 FROM orders WHERE id = 700001 AND abs(qty) + 1 > 0", want: "700001,2"},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND id = " + pick(e, "?::bigint", "?", "?"), want: "7", params: []any{7}},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND id = " + pick(e, "ANY (?)", "?", "?"), want: "7", params: []any{pick(e, "{6,7}", "7", "7")}},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND placed > " + pick(e, "now() - interval '2 days'", "now() - INTERVAL 2 DAY", "'2099'"), want: "9"},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND placed > " + pick(e, "DATE '2099-01-01'", "DATE '2099-01-01'", "'2099'"), want: "9"},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND id = " + pick(e, "ANY (?::int[])", "?", "?"), want: "7", params: []any{pick(e, "{6,7}", "7", "7")}},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND " + pick(e, "id = ANY ('{8,9}'::bigint[])", "id = 9", "placed > date('now', '-2 days')"), want: "9"},
			{sql: "SELECT id FROM orders WHERE abs(qty) >= 0 AND id " + pick(e, "= ANY (ARRAY[8, 9])", "IN (8, 9)", "IN (8, 9)"), want: "9"},
			{sql: "SELECT count(*) FROM orders WHERE customer_id = 77", want: "10"},
			{sql: "SELECT id FROM orders ORDER BY id LIMIT 3", want: "1;3;5"},
			{sql: "SELECT id, abs(qty) + 1 FROM orders ORDER BY id DESC LIMIT 1", want: "999999,1"},
			{sql: "SELECT id FROM orders WHERE id > 600000 ORDER BY id LIMIT 2", want: "600001;600003"},
			{sql: "SELECT c.id FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 300077", want: "77"},
			{sql: "SELECT count(*) FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id = 77", want: "10"},
			{sql: "SELECT c.id, sum(o.qty * 0) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id = 77 GROUP BY c.id", want: "77,0"},
			{sql: "SELECT (SELECT count(*) FROM orders o WHERE o.customer_id = c.id) FROM customers c WHERE c.id = 77", want: "10"},
			{sql: "SELECT o.id FROM digits d JOIN orders o ON o.id = d.n WHERE d.n > 6 ORDER BY 1", want: "7;9"},
			{sql: "UPDATE orders SET qty = qty + 1 WHERE id = 500001"},
			{sql: "DELETE FROM orders WHERE id = 500001"},
		} {
			if read := measure(c.sql, c.want, c.params...); read > limit {
				t.Errorf("%s\nread %d rows", c.sql, read)
			}
		}
	})
}
