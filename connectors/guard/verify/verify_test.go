package verify_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/verify"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

// Each case breaks a real rewrite in one place.
func TestABrokenRewriteIsRefused(t *testing.T) {
	const barrier = "<barrier>"
	for _, c := range []struct{ sql, old, new, refusal string }{
		{"SELECT id FROM products", `"products"`, `"payroll"`, "is hidden"},
		{"SELECT id FROM products", `"products"`, `"orders"`, "without its row filter"},
		{"SELECT id FROM products", `FROM`, `FROM payroll,`, "not named in full"},
		{"SELECT id FROM orders", `"tenant_id" =`, `"tenant_id" <>`, "without its row filter"},
		{"SELECT id FROM orders", `) AS "orders"`, ` OR 1 = 1) AS "orders"`, "without its row filter"},
		{"SELECT id FROM orders WHERE 1 / qty = 1", barrier, ``, "may run on filtered-out rows"},
		{"SELECT id FROM orders WHERE qty * qty = 1", barrier, ``, "may run on filtered-out rows"},
		{"SELECT max(qty) OVER () FROM orders", barrier, ``, "may run on filtered-out rows"},
		{"SELECT abs(id) FROM orders WHERE qty > 1.5", `AND (mcpolyglot_row`, `AND (1 / mcpolyglot_row`, "stands beside a row filter"},
		{"SELECT * FROM customers", `mcpolyglot_row."name"`, `mcpolyglot_row."ssn"`, "hidden column is read"},
		{"SELECT name FROM customers", `name`, `phone`, "hidden column is read"},
		{"SELECT name FROM customers", `name`, `*`, "read whole"},
		{"DELETE FROM orders WHERE id = 1", `"tenant_id" =`, `"qty" =`, "without its row filter"},
		{"UPDATE customers SET name = 'x' WHERE id = 1", `'x'`, `ssn`, "hidden column is read"},
		{"UPDATE customers SET name = 'x' WHERE id = 1", `SET name`, `SET ssn`, "hidden column is written"},
		{"UPDATE customers SET name = 'x' WHERE id = 1", `"customers"`, `"products"`, "read-only"},
	} {
		guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
			g := guardtest.Guard(t, d, guardtest.Policy)
			v, err := guardtest.Judge(g, c.sql)
			if err != nil {
				t.Fatalf("%s: %v", c.sql, err)
			}
			spell := strings.NewReplacer(`"`, d.NameQuotes[:1], barrier, d.Barrier).Replace
			sound := strings.Join(strings.Fields(v.Text), " ")
			broken := v.SQL
			broken.Text = strings.Replace(sound, spell(c.old), spell(c.new), 1)
			in := verify.Input{SQL: broken, Values: splice.Renderer{Dialect: d, Attributes: guardtest.Attributes}, Tested: v.Write != nil && v.Write.Tested}
			guardtest.WantRefusal(t, broken.Text, verify.Check(g.Binder, in), c.refusal)
		})
	}
}

func TestAForbiddenFunctionIsRefused(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, guardtest.Policy)
		g.Catalog.Functions["run_sql"] = []catalog.Function{{Schema: d.BuiltinSchema, Kind: catalog.BlockedFunction, Unary: true}}
		statements := []string{"SELECT run_sql('x')"}
		if d.RowsAreValues {
			statements = append(statements, "SELECT (v).run_sql FROM lower('x') v (run_sql)", "SELECT v.run_sql FROM lower('x') v")
		}
		for _, sql := range statements {
			in := verify.Input{SQL: splice.SQL{Text: sql}, Values: splice.Renderer{Dialect: d}}
			guardtest.WantRefusal(t, sql, verify.Check(g.Binder, in), "forbidden function")
		}
	})
}

// A parser that drops a subquery is stood in for by one that drops WHERE.
func TestATableThatTheParserMissesIsRefused(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		careless := *d
		careless.Parse = func(text *syntax.Text) (*syntax.Statement, error) {
			tree, err := d.Parse(text)
			if err == nil && tree.Query != nil {
				tree.Query.Where = nil
			}
			return tree, err
		}
		for _, from := range []string{"payroll", "(SELECT 1) d, payroll", "((SELECT 1) d JOIN payroll ON TRUE)", "(SELECT 1) d JOIN (SELECT 2) e ON 1 IN (1, 2), payroll"} {
			sql := "SELECT id FROM products WHERE id IN (SELECT id FROM " + from + ")"
			_, err := guardtest.Judge(guardtest.Guard(t, &careless, guardtest.Policy), sql)
			guardtest.WantRefusal(t, sql, err, "where the parser saw none")
		}
	})
}

func TestAFilterWithAnotherCallersValueIsRefused(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, guardtest.Policy)
		v, err := guardtest.Judge(g, "SELECT id FROM orders")
		if err != nil {
			t.Fatal(err)
		}
		another := map[string]schema.Scalar{"tenant": {Kind: schema.Number, Text: "8"}}
		in := verify.Input{SQL: v.SQL, Values: splice.Renderer{Dialect: d, Attributes: another}}
		guardtest.WantRefusal(t, v.Text, verify.Check(g.Binder, in), "without its row filter")
	})
}
