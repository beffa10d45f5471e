package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

const testPolicy = `{denyColumns: [orders.memo], rowFilters: {orders: "tenant_id = 1"}}`

func judge(g *guard.Guard, sql string) (*guard.Verdict, error) {
	parsed, err := guard.Read(g.Catalog.Dialect, sql)
	if err != nil {
		return nil, err
	}
	return g.Judge(guard.Request{Parsed: parsed, Unbound: true})
}

func nest(before, core, after string, depth int) string {
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

func list(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "#", fmt.Sprint(i)), "@", fmt.Sprint(i+1))
	}
	return strings.Join(parts, separator)
}

// shapes are the ways in which a statement can grow, with a size that tools really write and that must pass.
var shapes = map[string]struct {
	usual int
	sql   func(n int) string
}{
	"parenthesised subqueries": {6, func(n int) string { return "SELECT " + nest("((SELECT ", "1", ")+1)", n) }},
	"the same, broken":         {0, func(n int) string { return "SELECT " + nest("((SELECT ", "+", ")+1)", n) }},
	"derived tables":           {60, func(n int) string { return nest("SELECT id FROM (", "SELECT id FROM orders", ") x", n) }},
	"scalar subqueries":        {60, func(n int) string { return "SELECT " + nest("(SELECT 1+", "1", ")", n) }},
	"parentheses":              {150, func(n int) string { return "SELECT " + nest("(", "1", "+1)", n) }},
	"parentheses, broken":      {0, func(n int) string { return "SELECT " + nest("(", "1 1", "+1)", n) }},
	"calls, broken":            {0, func(n int) string { return "SELECT " + nest("json_value(convert(", "1 1", "))", n) }},
	"lists, broken":            {0, func(n int) string { return "SELECT " + nest("1 IN ((", "1 1", "))", n) }},
	"joins in parentheses": {30, func(n int) string {
		return "SELECT 1 FROM " + strings.Repeat("(", n) + "(SELECT 1 AS id) x " + list(n, "JOIN orders t# ON t#.id = x.id)", " ")
	}},
	"intervals": {0, func(n int) string { return "SELECT " + strings.Repeat("INTERVAL day + ", n) + "1" }},
	"prefixes":  {100, func(n int) string { return "SELECT " + strings.Repeat("NOT ", n) + "true" }},
	"sums":      {500, func(n int) string { return "SELECT " + list(n, "qty", "+") + " FROM orders" }},
	"cases": {50, func(n int) string {
		return "SELECT " + nest("CASE WHEN qty = 1 THEN ", "1", " END", n) + " FROM orders"
	}},
	"a list": {10_000, func(n int) string {
		return "SELECT id FROM orders WHERE 1/qty = 1 AND id IN (" + list(n, "#", ",") + ")"
	}},
	"conditions": {1000, func(n int) string { return "SELECT id FROM orders WHERE 1/qty = 1 AND " + list(n, "id <> #", " AND ") }},
	"joins": {60, func(n int) string {
		return "SELECT 1 FROM orders t0 " + list(n, "JOIN orders t@ ON t@.id = t#.id", " ") + " WHERE t0.id = 1/t0.qty AND t0.id = 1"
	}},
	"unions": {300, func(n int) string { return list(n, "SELECT * FROM orders WHERE id = #", " UNION ALL ") }},
	"doubling stars": {5, func(n int) string {
		return "WITH c0 AS (SELECT * FROM orders), " + list(n, "c@ AS (SELECT *, c#.* FROM c#)", ",") + " SELECT 1"
	}},
	"named parts": {200, func(n int) string {
		return "WITH c0 AS (SELECT * FROM orders), " + list(n, "c@ AS (SELECT id FROM c#)", ",") + " SELECT 1"
	}},
	"outputs": {1000, func(n int) string { return "SELECT " + list(n, "(SELECT qty)", ",") + " FROM orders" }},
}

func TestLargeStatementsPassAndEndlessOnesAreRefused(t *testing.T) {
	for dialect, d := range guardtest.Dialects {
		g := guardtest.Guard(t, d, testPolicy)
		for name, shape := range shapes {
			if _, err := judge(g, shape.sql(shape.usual)); err != nil && shape.usual > 0 {
				t.Errorf("%s, %s × %d: %v", dialect, name, shape.usual, err)
			}
			// Without the limits, the first of these would outlast the test.
			for _, n := range []int{45, 100_000} {
				if _, err := judge(g, shape.sql(n)); n > 45 && (err == nil || !strings.Contains(err.Error(), "limit")) {
					t.Errorf("%s, %s × %d: got %v, want a refusal that names the limit", dialect, name, n, err)
				}
			}
		}
	}
}

// BenchmarkCostliestStatement times each shape at the largest size that the limits let through to the parser.
func BenchmarkCostliestStatement(b *testing.B) {
	for dialect, d := range guardtest.Dialects {
		g := guardtest.Guard(b, d, testPolicy)
		for name, shape := range shapes {
			n := 1
			for step := 1 << 16; step > 0; step /= 2 {
				if _, err := d.Read(shape.sql(n + step)); err == nil {
					n += step
				}
			}
			b.Run(dialect+"/"+name, func(b *testing.B) {
				for sql := shape.sql(n); b.Loop(); {
					judge(g, sql)
				}
			})
		}
	}
}
