package bind_test

import (
	"slices"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func named(c *catalog.Catalog, name string) *catalog.Table {
	return c.Tables[slices.IndexFunc(c.Tables, func(t *catalog.Table) bool { return t.Name.Table == name })]
}

func bound(t *testing.T, d *syntax.Dialect, policy, table string) *bind.Table {
	g := guardtest.Guard(t, d, policy)
	return g.Binder.Bind(named(g.Catalog, table))
}

func TestEachTableGetsItsAccessAndFilters(t *testing.T) {
	type outcome struct {
		access                  policy.Access
		hidesColumns, hidesRows bool
	}
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		for name, want := range map[string]outcome{
			"payroll":   {access: policy.None},
			"products":  {access: policy.Read},
			"customers": {access: policy.Write, hidesColumns: true},
			"orders":    {access: policy.Write, hidesRows: true},
		} {
			table := bound(t, d, guardtest.Policy, name)
			if got := (outcome{table.Access, table.HidesColumns, table.HidesRows()}); got != want {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	})
}

func TestWhatReadsAHiddenColumnIsHidden(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, guardtest.Policy)
		stored := named(g.Catalog, "customers")
		stored.Column("dept").Inputs = []string{"phone"}
		stored.Column("name").Inputs = []string{"dept", "ssn"}
		table := g.Binder.Bind(stored)

		var got []policy.Visibility
		for _, c := range table.Shown[:6] {
			got = append(got, c.Visibility)
		}
		want := []policy.Visibility{policy.Visible, policy.Visible, policy.Denied, policy.Masked, policy.Denied, policy.Masked}
		if !slices.Equal(got, want) {
			t.Errorf("id, tenant_id, name, phone, ssn and dept: got %v, want %v", got, want)
		}
		if table.ShowsIndex(stored.Index("by_pay")) || !table.ShowsIndex(stored.Index("customers_key")) {
			t.Error("want only the index on id to show")
		}
	})
}

func TestAViewShowsOnlyIfItReachesNothingRestricted(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		for definition, want := range map[string]policy.Access{
			"SELECT id, name FROM customers":         policy.Read,
			"SELECT id, ssn FROM customers":          policy.None,
			"SELECT id, memo FROM orders":            policy.None,
			"SELECT id, (SELECT 1 FROM payroll) n":   policy.None,
			"SELECT id, mine(name) FROM customers c": policy.None,
		} {
			g := guardtest.Guard(t, d, guardtest.Policy)
			view := named(g.Catalog, "products")
			view.View, view.Definition = true, definition
			if got := g.Binder.Bind(view).Access; got != want {
				t.Errorf("%s: got %v, want %v", definition, got, want)
			}
		}
	})
}

func TestATableIsHiddenIfNothingOfItCanShow(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		for _, rules := range []string{
			"denyColumns: [products.id, products.name]",
			`rowFilters: {"*": "tenant_id = :tenant"}`,
		} {
			if table := bound(t, d, rules, "products"); table.Access != policy.None || table.Reason == "" {
				t.Errorf("%s: access is %v, because %q", rules, table.Access, table.Reason)
			}
		}
	})
}

func TestAMisspeltRestrictionBlocks(t *testing.T) {
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		for rules, want := range map[string]bool{
			"denyColumns: [customers.snn]":   true,
			"tables: {payrol: none}":         true,
			`denyColumns: ["*.snn"]`:         false,
			"denyColumns: [customers.phone]": false,
		} {
			misfits := guardtest.Guard(t, d, rules).Misfits()
			blocks := slices.ContainsFunc(misfits, func(m policy.Misfit) bool { return m.Weight == policy.Blocking })
			if blocks != want {
				t.Errorf("%s: blocks is %v, want %v", rules, blocks, want)
			}
		}
	})
}
