package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestValidateLive(t *testing.T) {
	const config = `sources:
  db:
    kind: %s
    url: ${env:URL}
    queries: {totals: {sql: "SELECT total FROM orders WHERE id = :id", params: {id: {type: integer}}}}
    policy: {denyColumns: [orders.card]}
roles:
  unused: {sources: {db: {policy: {tables: {orders: none}}}}}
agents:
  a: {claims: {}, attributes: {t: 1}, sources: {db: {policy: {rowFilters: {orders: "tenant = :t"}}}}}
`
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE orders (id INT PRIMARY KEY, tenant INT, total INT, card TEXT)")
		validate := func(url, from, to string, flags ...string) e2e.Output {
			path := e2e.YAML(t, strings.Replace(fmt.Sprintf(config, e.Kind), from, to, 1))
			return e2e.Command{Config: path, Args: append([]string{"validate"}, flags...), Env: []string{"URL=" + url}}.Run(t)
		}
		if out := validate(db.URL, "", "", "--live", "--strict"); out.Code != 0 {
			t.Fatalf("a sound config fails: %+v", out)
		}
		for _, c := range []struct{ from, to, line, named string }{
			{"SELECT total", "SELECT totl", ":5", "totl"},
			{"orders.card", "orders.crd", ":6", "crd"},
			{"orders: none", "ordrs: none", ":8", "ordrs"},
			{"tenant = :t", "tenat = :t", ":10", "tenat"},
			{"tenant = :t", "tenant = = :t", ":10", "orders"},
		} {
			if out := validate(db.URL, c.from, c.to, "--live"); out.Code != 1 || !strings.Contains(out.Stderr, ".yaml"+c.line) || !strings.Contains(out.Stderr, c.named) {
				t.Errorf("%s: want a failure at line %s, got %+v", c.to, c.line, out)
			}
		}
		if out := validate(db.URL+"gone", "", "", "--live"); out.Code != 1 || !strings.Contains(out.Stderr, "sources.db") {
			t.Errorf("a database that is not there: %+v", out)
		}
	})
}
