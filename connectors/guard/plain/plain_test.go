package plain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

// Beside each statement that is in the language stands a near miss.
func TestWhatIsInTheLanguage(t *testing.T) {
	for _, c := range []struct{ dialects, plain, miss string }{
		{"", "SELECT * FROM orders WHERE id = 1", "SELECT * FROM orders WHERE id + 0 = 1"},
		{"", "SELECT qty FROM orders ORDER BY id LIMIT 5 OFFSET 2", "SELECT qty FROM orders ORDER BY abs(id) LIMIT 5"},
		{"", "SELECT count(*), max(memo) FROM orders", "SELECT count(*), max(memo) OVER () FROM orders"},
		{"", "SELECT count(*), memo FROM orders GROUP BY memo", "SELECT count(*), memo FROM orders"},
		{"", "SELECT sum(total) FROM orders", "SELECT sum(ratio) FROM orders"},
		{"", "SELECT id FROM orders WHERE qty = 1 OR NOT (memo IS NULL)", "SELECT id FROM orders WHERE CASE WHEN qty = 1 THEN 1 = 1 END"},
		{"", "SELECT id FROM orders WHERE lower(memo) LIKE 'a%'", `SELECT id FROM orders WHERE lower(memo) LIKE 'a\\'`},
		{"", "SELECT 1 FROM orders o JOIN customers c ON c.id = o.customer_id", "SELECT 1 FROM orders o JOIN (SELECT 1 AS id) c ON c.id = o.customer_id"},
		{"", "SELECT id FROM orders WHERE id IN (SELECT id FROM products)", "SELECT id FROM orders WHERE id IN (SELECT id FROM products LIMIT 1)"},
		{"", "SELECT sum(qty * total) FROM orders", "SELECT qty * total FROM orders"},
		{"postgres mysql mariadb", "SELECT avg(total * qty) FROM orders", "SELECT sum(qty * qty) FROM orders"},
		{"postgres mysql mariadb", "SELECT max(total * total) FROM orders", "SELECT max(total * ratio) FROM orders"},
		{"postgres", "SELECT id FROM orders WHERE memo LIKE 'a'", "SELECT id FROM orders WHERE memo LIKE N'a'"},
		{"postgres", "SELECT id FROM orders WHERE total = qty", "SELECT id FROM orders WHERE total = ratio"},
		{"postgres", "SELECT id FROM orders WHERE total = $1", "SELECT id FROM orders WHERE ratio = $1 AND total = $1"},
		{"postgres", "SELECT id FROM orders WHERE id = $1 OR $1 = qty", "SELECT id FROM orders WHERE id IN ($1, $2) OR qty = $1"},
		{"postgres", "SELECT id FROM orders WHERE memo = $1 OR lower(memo) = lower($1)", "SELECT id FROM orders WHERE placed = $1 OR memo = lower($1)"},
		{"postgres", "SELECT id FROM orders WHERE id = ANY ($1) OR qty = ANY ($1)", "SELECT id FROM orders WHERE ratio = ANY ($1) OR total = ANY ($1)"},
		{"postgres", "SELECT id FROM orders WHERE doc @> '[[]]'", "SELECT id FROM orders WHERE doc @> '" + strings.Repeat("[", 201) + strings.Repeat("]", 201) + "'"},
		{"postgres", "SELECT id FROM orders WHERE doc @> '{}'", "SELECT id FROM orders WHERE doc @@ '$.a > 1'"},
		{"postgres", "SELECT id FROM orders WHERE placed > date_trunc('month', now())", "SELECT id FROM orders WHERE placed > date_trunc('moth', now())"},
		{"postgres", "SELECT id FROM orders WHERE placed > now() - interval '7 days'", "SELECT id FROM orders WHERE placed > now() - interval '7000 years'"},
		{"postgres", "SELECT id FROM orders WHERE ratio = $1::float8", "SELECT id FROM orders WHERE ratio = $1::numeric"},
		{"postgres", "SELECT id FROM orders WHERE qty = $1::numeric", "SELECT id FROM orders WHERE qty IN ($1::numeric, $2::float8)"},
		{"mysql mariadb", "SELECT id FROM orders WHERE placed > now() - INTERVAL 99 YEAR", "SELECT id FROM orders WHERE placed > now() - INTERVAL 999 YEAR"},
		{"mysql mariadb", "SELECT id FROM orders WHERE placed > '2020-02-28 10:00:00.5'", "SELECT id FROM orders WHERE placed > '2020-02-28 10:00:00,5'"},
		{"mysql mariadb", "SELECT id FROM orders WHERE total = '1.5'", "SELECT id FROM orders WHERE total = '1e99'"},
		{"mysql mariadb", "SELECT id FROM orders WHERE memo = '5'", "SELECT id FROM orders WHERE memo = 5"},
		{"mysql mariadb", "SELECT id FROM orders WHERE placed > '2020-02-28'", "SELECT id FROM orders WHERE placed > '2020-02-31'"},
		{"mysql", "SELECT id FROM orders WHERE doc ->> '$.a[0]' = 'x'", "SELECT id FROM orders WHERE memo ->> '$.a[0]' = 'x'"},
		{"mysql", "SELECT id FROM orders WHERE CAST(doc -> '$.a' AS UNSIGNED) = 7", "SELECT id FROM orders WHERE CAST(doc -> '$**.a' AS UNSIGNED) = 7"},
		{"mysql", "SELECT id FROM orders WHERE CAST(doc ->> '$.a' AS SIGNED) = 7", "SELECT id FROM orders WHERE json_unquote(doc ->> '$.a') = '7'"},
		{"sqlite", "SELECT id FROM orders WHERE memo > strftime('%Y', 'now')", "SELECT id FROM orders WHERE memo > strftime('" + strings.Repeat("%J", 200) + "', 'now')"},
		{"sqlite", "SELECT id FROM orders WHERE memo > strftime('%Y', ?)", "SELECT id FROM orders WHERE memo > strftime(?, 'now')"},
		{"sqlite", "SELECT id FROM orders WHERE memo > lower('A')", "SELECT id FROM orders WHERE memo > lower(?)"}, // whose length is not known here
		{"mysql mariadb", "SELECT memo FROM orders GROUP BY memo", "SELECT memo FROM orders GROUP BY memo WITH ROLLUP"},
	} {
		for name, d := range guardtest.Dialects {
			if c.dialects != "" && !slices.Contains(strings.Fields(c.dialects), name) {
				continue
			}
			g := guardtest.Guard(t, d, guardtest.Policy)
			for sql, want := range map[string]bool{c.plain: true, c.miss: false} {
				s, err := guardtest.Resolve(g, sql)
				if err != nil {
					t.Fatalf("%s: %s: %v", name, sql, err)
				}
				if got := plain.Analyse(s, nil).Plain; got != want {
					t.Errorf("%s: %s: plain is %v", name, sql, got)
				}
			}
		}
	}
}
