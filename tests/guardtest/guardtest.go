// Package guardtest gives the guard's unit tests a small shop, in each dialect, with no database behind it.
package guardtest

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mysql"
	"github.com/mcpolyglot/mcpolyglot/connectors/postgres"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlite"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Dialects holds every dialect by the name of its engine.
var Dialects = map[string]*syntax.Dialect{"postgres": postgres.Dialect, "mysql": mysql.Dialect, "mariadb": mysql.MariaDB, "sqlite": sqlite.Dialect}

// Policy hides a table, some columns, and the rows of other tenants.
const Policy = `
tables: {payroll: none, orders: write, customers: write}
denyColumns: [customers.ssn, customers.pay]
maskColumns: [customers.phone]
rowFilters: {orders: "tenant_id = :tenant"}
`

// Attributes are those of the caller.
var Attributes = map[string]schema.Scalar{"tenant": {Kind: schema.Number, Text: "7"}}

// Each runs a test in every dialect.
func Each(t *testing.T, test func(t *testing.T, d *syntax.Dialect)) {
	for name, d := range Dialects {
		t.Run(name, func(t *testing.T) { test(t, d) })
	}
}

// Guard applies a policy, given as YAML, to the shop.
func Guard(t testing.TB, d *syntax.Dialect, policy string) *guard.Guard {
	t.Helper()
	text := "security: {key: 0123456789abcdef0123456789abcdef}\nsources:\n  db:\n    kind: postgres\n    url: postgres://localhost/db\n    policy:\n"
	for line := range strings.Lines(policy) {
		text += "      " + line
	}
	text += "\nagents: {a: {tokens: [{hash: " + strings.Repeat("a", 64) + "}], attributes: {tenant: 7}, sources: {db: {}}}}"
	config, err := schema.LoadBytes("test.yaml", []byte(text), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	g, _ := guard.Over(Shop(d)).Guard(config.Sources[0].Grant.Policy)
	return g
}

// Resolve runs the first two stages on a statement.
func Resolve(g *guard.Guard, sql string) (*resolve.Statement, error) {
	d := g.Catalog.Dialect
	text, err := d.Read(sql)
	if err != nil {
		return nil, err
	}
	tree, err := d.ParseText(text)
	if err != nil {
		return nil, err
	}
	return resolve.Resolve(g.Binder, text, tree, make([]schema.Scalar, text.Params))
}

// Judge runs every stage on a statement.
func Judge(g *guard.Guard, sql string, params ...schema.Scalar) (*guard.Verdict, error) {
	parsed, err := g.Read(sql)
	if err != nil {
		return nil, err
	}
	return g.Judge(guard.Request{Parsed: parsed, Params: params, Attributes: Attributes})
}

// WantRefusal fails unless err holds some words. Empty words ask for no error.
func WantRefusal(t testing.TB, sql string, err error, words string) {
	t.Helper()
	switch {
	case words == "" && err != nil:
		t.Errorf("%s\nis refused: %v", sql, err)
	case words != "" && (err == nil || !strings.Contains(err.Error(), words)):
		t.Errorf("%s\nwant a refusal with %q, got %v", sql, words, err)
	}
}
