package resolve_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func TestNamesAreAllowedOrRefused(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, guardtest.Policy)
		for sql, refusal := range map[string]string{
			"SELECT name FROM customers":                                         "",
			"SELECT ssn FROM customers":                                          "denied column",
			"SELECT 1 AS ssn FROM products ORDER BY ssn":                         "",
			"SELECT (SELECT ssn) FROM customers":                                 "denied column",
			"WITH payroll AS (SELECT 1) SELECT * FROM payroll":                   "",
			"SELECT * FROM payroll":                                              "not accessible",
			"SELECT p FROM (SELECT phone AS p FROM customers) d":                 "",
			"SELECT p FROM (SELECT phone AS p FROM customers) d WHERE p = 'x'":   "masked column",
			"SELECT name FROM products UNION ALL SELECT phone FROM customers":    "",
			"SELECT name FROM products UNION SELECT phone FROM customers":        "masked column",
			"SELECT abs(id) FROM products":                                       "",
			"SELECT mine(id) FROM products":                                      "policy.functions",
			"SELECT id FROM products AS mcpolyglot_row":                          "reserved",
			"UPDATE customers SET name = 'x' WHERE id = 1":                       "",
			"UPDATE customers SET name = ssn WHERE id = 1":                       "denied column",
			"UPDATE products SET name = 'x' WHERE id = 1":                        "read-only",
			"INSERT INTO orders (id, memo) SELECT id, phone FROM customers":      "masked column",
			"INSERT INTO customers VALUES (1, 1, 'a', 'b', 'c', 1, 1, NULL)":     "no column list",
			"SELECT 1 FROM customers a JOIN customers b USING (ssn)":             "denied column",
			"SELECT 1 FROM customers a JOIN customers b USING (name, tenant_id)": "",
		} {
			_, err := guardtest.Resolve(g, sql)
			guardtest.WantRefusal(t, sql, err, refusal)
		}
	})
}

func TestEachReferenceFindsItsTable(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		s, err := guardtest.Resolve(guardtest.Guard(t, d, guardtest.Policy),
			"SELECT name, (SELECT max(id) FROM orders WHERE qty = dept) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, ref := range s.References {
			got = append(got, fmt.Sprint(ref.Relation.Name, ".", ref.Name, " ", ref.Outer, ref.Relation.Nullable, ref.Passes))
		}
		want := []string{
			"o.customer_id false true false", "c.id false false false", "c.name false false true",
			"orders.id false false false", "orders.qty false false false", "c.dept true false false",
		}
		if !slices.Equal(got, want) {
			t.Errorf("column, outer, nullable, passes:\n got %q\nwant %q", got, want)
		}
	})
}
