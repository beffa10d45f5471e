package onboarding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func doctor(t *testing.T, code int, url, config string) string {
	t.Helper()
	out := run(t, code, e2e.Command{Config: e2e.YAML(t, config), Args: []string{"doctor"}, Env: []string{"URL=" + url}})
	wantNone(t, out.Stdout+out.Stderr, testdb.Password)
	return out.Stdout
}

func fleet(kind, agentPolicy string) string {
	return fmt.Sprintf(`
sources:
  shop:
    kind: %s
    url: ${env:URL}
    scopes: [schema:read, tables:read, tables:write, query:raw]
    policy: {tables: {orders: write}, denyColumns: [users.password_hash]}
  other: {kind: %[1]s, url: "${env:URL}"}
agents:
  reader:
    tokens: [{hash: %q}, {hash: %q, revoked: true}]
    scopes: [schema:read, tables:read]
    attributes: {tenant: 7}
    sources: {shop: {policy: %s}}
  retired:
    tokens: [{hash: %q, revoked: true}]
    sources: {shop: {}}
`, kind, e2e.Hash("a"), e2e.Hash("b"), agentPolicy, e2e.Hash("c"))
}

func TestDoctorListsWhatEachAgentCanUse(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		out := doctor(t, 0, db.URL, fleet(e.Kind, `{maskColumns: [users.name], rowFilters: {orders: "tenant_id = :tenant"}}`))
		sources, agents, _ := strings.Cut(out, "\nAgents\n")
		reader, retired, _ := strings.Cut(agents, "  retired\n")
		wantAll(t, sources, "Config\n", "Sources\n", "ping", "tool shop_execute (tables:write)", "users.password_hash", "writable: none", "hidden columns: none")
		wantAll(t, reader, "1 active token", "scopes: schema:read, tables:read\n", "shop_list_tables: usable", "shop_query: not usable, missing query:raw",
			"masked columns: ", "tenant_id = :tenant", "order_ids: ", "no access to: other")
		wantAll(t, retired, "0 active token", "warn  every token is revoked", "token create retired", "shop_execute: usable", "READY")

		out = doctor(t, 1, db.URL, fleet(e.Kind, `{tables: {ordrs: read}, denyColumns: [users.nmae], rowFilters: {orders: "tenent = 1"}}`))
		_, agents, _ = strings.Cut(out, "\nAgents\n")
		wantAll(t, agents, "ordrs", "users.nmae", "tenent", ".yaml:14: ", "FAILED: 3 failure")
		wantNone(t, out, "READY")
	})
}

func TestDoctorGoesOnPastAFailingSource(t *testing.T) {
	out := doctor(t, 1, testdb.SQLite.New(t, shop).URL, `
sources:
  gone: {kind: sqlite, url: absent.db}
  shop: {kind: sqlite, url: "${env:URL}"}`)
	wantAll(t, out, "FAIL  cannot connect", "Check that the file exists", "readable: latest_logins, logins")
}

func TestDoctorOnlyWarnsOfALocalSuperuser(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		url := strings.TrimSuffix(strings.Split(db.Server.AdminURL, "?")[0], "/") + "/" + db.Name
		out := doctor(t, 0, "", fmt.Sprintf("sources: {shop: {kind: %s, url: %q}}", e.Kind, url))
		wantAll(t, out, "literal credential", "GRANT SELECT", "users.password_hash", "users.name", "READY, with 4 warning")
	})
}
