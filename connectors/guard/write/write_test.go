package write_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

const tenants = `
tables: {orders: write, customers: write}
denyColumns: [customers.pay]
rowFilters: {orders: "tenant_id = :tenant", customers: "tenant_id = :tenant"}
`

func TestHowNewRowsAreChecked(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, tenants)
		for _, c := range []struct {
			sql    string
			checks int
			blind  bool
		}{
			{"DELETE FROM orders WHERE id = 1", 0, false},
			{"UPDATE orders SET qty = qty + 1 WHERE id = 1", 0, false},
			{"UPDATE orders SET tenant_id = 2 WHERE id = 1", 1, false},
			{"UPDATE orders SET tenant_id = qty WHERE id = 1", 1, true},
			{"UPDATE orders SET customer_id = NULL WHERE id = 1", 0, false},
			{"UPDATE orders SET customer_id = 2 WHERE id = 1", 1, false},
			{"UPDATE orders SET customer_id = qty WHERE id = 1", 1, true},
			{"INSERT INTO orders (id) VALUES (1)", 1, false},
			{"INSERT INTO orders (id, customer_id) VALUES (1, 2), (2, 3)", 2, false},
			{"INSERT INTO orders (id, tenant_id, customer_id) SELECT id, tenant_id, id FROM customers", 1, false},
			{"INSERT INTO orders (id, tenant_id, customer_id) SELECT id, tenant_id, dept FROM customers", 2, true},
		} {
			v, err := guardtest.Judge(g, c.sql)
			if err != nil {
				t.Errorf("%s: %v", c.sql, err)
			} else if len(v.Write.Checks) != c.checks || v.Write.Blind != c.blind {
				t.Errorf("%s: %d checks, blind %v; want %d, %v", c.sql, len(v.Write.Checks), v.Write.Blind, c.checks, c.blind)
			}
		}
	})
}

func TestWritesThatAreRefused(t *testing.T) {
	const granted = "tables: {orders: write}\nwrites: {orders: {verbs: [update], columns: [memo]}}"
	const hiddenParent = "tables: {orders: write, customers: none}"
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		for _, c := range []struct{ policy, sql, refusal string }{
			{tenants, "UPDATE customers SET name = 'x' WHERE id = 1", ""},
			{tenants, "UPDATE customers SET dept = 2 WHERE id = 1", "ties a column"},
			{tenants, "UPDATE customers SET name = 'x'", "without a WHERE"},
			{tenants, "UPDATE customers SET name = 'x' WHERE id = id", "names no column"},
			{granted, "UPDATE orders SET memo = 'x' WHERE id = 1", ""},
			{granted, "UPDATE orders SET qty = 1 WHERE id = 1", "You may set: memo"},
			{granted, "DELETE FROM orders WHERE id = 1", "You may: update"},
			{hiddenParent, "INSERT INTO orders (id, customer_id) VALUES (1, NULL)", ""},
			{hiddenParent, "INSERT INTO orders (id, customer_id) VALUES (1, 2)", "A foreign key leads"},
		} {
			_, err := guardtest.Judge(guardtest.Guard(t, d, c.policy), c.sql)
			guardtest.WantRefusal(t, c.sql, err, c.refusal)
		}
	})
}
