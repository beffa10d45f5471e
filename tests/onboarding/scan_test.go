package onboarding

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// In billing each sensitive value holds "hunter", and some stand under names that say nothing.
const billing = `
CREATE TABLE customers (id integer PRIMARY KEY, tenant_id integer, name varchar(40), contact varchar(40), plan varchar(9));
CREATE TABLE api_keys (id integer PRIMARY KEY, label varchar(9), value varchar(40));
CREATE TABLE providers (id integer PRIMARY KEY, settings json, target varchar(80));
CREATE TABLE plans (id integer PRIMARY KEY, name varchar(40), value varchar(9));
INSERT INTO customers VALUES (1, 1, 'Ada hunter', 'hunter@example.com', 'gold');
INSERT INTO api_keys VALUES (1, 'ci', 'hunter2');
INSERT INTO providers VALUES (1, '{"region": "eu", "hooks": [{"webhook_secret": "hunter3"}]}', 'postgres://app:hunter4@db/shop');
INSERT INTO plans VALUES (1, 'Gold', 'high');`

func sourceConfig(t *testing.T, db *testdb.DB, more string) string {
	return e2e.YAML(t, fmt.Sprintf("sources:\n  db:\n    kind: %s\n    url: %q\n    scopes: [schema:read, tables:read, query:raw]\n%s", db.Engine.Kind, db.URL, more))
}

// scanned returns each finding as "name class agents", without the schema.
func scanned(t *testing.T, code int, args ...string) string {
	t.Helper()
	out := run(t, code, e2e.Command{Args: append([]string{"scan", "--format", "json"}, args...)})
	wantNone(t, out.Stdout+out.Stderr, "hunter")
	var report struct {
		Sources []struct {
			Findings []struct {
				Name, Class string
				Agents      []string
			}
		}
	}
	testdb.Require(t, json.Unmarshal([]byte(out.Stdout), &report))
	var lines string
	for _, f := range report.Sources[0].Findings {
		lines += fmt.Sprintln(f.Name, f.Class, f.Agents)
	}
	return lines
}

func TestScanPrintsRulesThatEndItsFindings(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		config := sourceConfig(t, e.New(t, billing), "")
		found := scanned(t, 2, "-c", config)
		wantAll(t, found, "api_keys.value secret", "providers.settings->webhook_secret secret", "providers.target secret",
			"customers.name personal", "customers.contact personal")
		wantNone(t, found, "plans.", "label", "region")
		wantAll(t, run(t, 0, e2e.Command{Args: []string{"doctor"}, Config: config}).Stdout, "looks like secrets", "api_keys.value", "looks like personal data")

		text := run(t, 2, e2e.Command{Args: []string{"scan"}, Config: config}).Stdout
		wantNone(t, text, "hunter")
		rules := e2e.YAML(t, text[strings.Index(text, "sources:"):])
		if found := scanned(t, 0, "-c", config, "-c", rules); found != "" {
			t.Errorf("under its own rules it finds\n%s", found)
		}
		wantNone(t, run(t, 0, e2e.Command{Args: []string{"doctor", "-c", rules}, Config: config}).Stdout, "agents can read")
	})
}

func TestScanCountsOnlyWhatAnAgentReadsAndNobodyAccepted(t *testing.T) {
	db := testdb.SQLite.New(t, billing)
	config := sourceConfig(t, db, `    policy: {rowFilters: {customers: "tenant_id = :tenant"}, tables: {providers: none}}
    scan: {accept: ["CUSTOMERS.na*"]}
agents:
  support: {attributes: {tenant: 1}, tokens: [{hash: `+e2e.Hash("a")+`}], sources: {db: {policy: {denyColumns: [api_keys.value]}}}}
  mapper: {attributes: {tenant: 1}, tokens: [{hash: `+e2e.Hash("b")+`}], scopes: [schema:read], sources: {db: {}}}`)
	if got, want := scanned(t, 2, "-c", config), "customers.contact personal [support]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestScanFailsOnASourceThatItCannotRead(t *testing.T) {
	config := e2e.YAML(t, "sources: {db: {kind: sqlite, url: absent.db}}")
	wantAll(t, run(t, 1, e2e.Command{Args: []string{"scan"}, Config: config}).Stderr, `cannot read the source "db"`)
}

func TestInitAndServeURLProtectWhatScanFinds(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db, dir := e.New(t, billing), t.TempDir()
		env := []string{"DATABASE_URL=" + db.URL}
		out := run(t, 0, e2e.Command{Args: []string{"init", db.URL}, Dir: dir})
		written := read(t, filepath.Join(dir, "mcpolyglot.yaml"))
		wantNone(t, written+out.Stdout+out.Stderr, "hunter")
		wantAll(t, written, "# an email address, by its values")
		run(t, 0, e2e.Command{Args: []string{"scan"}, Dir: dir, Env: env})

		initialized, direct := e2e.Command{Dir: dir, Env: env}.Stdio(t), e2e.Command{Args: []string{db.URL}}.Stdio(t)
		db.Exec(t, "ALTER TABLE plans ADD portal_password varchar(9); UPDATE plans SET portal_password = 'hunter5'")
		query := func(c *e2e.Client, sql string) string {
			return c.Call(t, defaultID(e)+".query", e2e.Args{"sql": sql}).Text
		}
		for _, c := range []*e2e.Client{initialized, direct} {
			all := query(c, "SELECT * FROM api_keys") + query(c, "SELECT * FROM providers") + query(c, "SELECT * FROM plans") + query(c, "SELECT portal_password FROM plans")
			wantNone(t, all, "hunter")
			wantAll(t, all, "ci", "eu", "high")
		}
		customer := query(initialized, "SELECT * FROM customers WHERE contact = 'hunter@example.com'")
		wantAll(t, customer, "***@example.com", "gold")
		wantNone(t, customer, "hunter")
		wantAll(t, query(direct, "SELECT name FROM customers"), "Ada hunter")
	})
}

func TestScanMongo(t *testing.T) {
	db := testdb.MongoDB.New(t)
	order := bson.M{"total": 5, "buyer": bson.M{"name": "hunter", "reach": "hunter@example.com"}, "steps": bson.A{bson.M{"target": "redis://:hunter2@cache/0"}}}
	if _, err := db.Mongo.Collection("orders").InsertMany(t.Context(), []any{order, order}); err != nil {
		t.Fatal(err)
	}
	config := sourceConfig(t, db, "    policy: {denyColumns: [orders.buyer.name]}")
	if got, want := scanned(t, 2, "-c", config), "orders.buyer.reach personal []\norders.steps.target secret []\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestScanCallsOnlyTheReadsOfAnAPI(t *testing.T) {
	const spec = `{"openapi": "3.0.3", "info": {"title": "t", "version": "1"}, "paths": {
		"/hooks": {"get": {"operationId": "listHooks", "responses": {}}, "delete": {"operationId": "dropHooks", "responses": {}}},
		"/users/{id}": {"get": {"operationId": "getUserById", "parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}],
			"responses": {"200": {"description": "d", "content": {"application/json": {"schema": {"properties": {"name": {"type": "string"}}}}}}}}}}}`
	requests := make(chan string, 10)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.Path
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `[{"url": "https://app:hunter2@example.com"}]`)
	}))
	defer api.Close()
	config := e2e.YAML(t, fmt.Sprintf("sources: {api: {kind: openapi, spec: %q, baseUrl: %q, allowMethods: [GET, DELETE]}}", e2e.WriteFile(t, "spec.json", spec), api.URL))

	wantAll(t, run(t, 0, e2e.Command{Args: []string{"doctor"}, Config: config}).Stdout, "getUserById.name")
	wantAll(t, scanned(t, 2, "-c", config), "listHooks.url secret", "getUserById.name personal")
	if len(requests) != 1 || <-requests != "GET /hooks" {
		t.Error("want one request, which lists the hooks")
	}
}

func TestTheScanPagesExampleRuns(t *testing.T) {
	page := read(t, filepath.Join("..", "..", "docs", "scan.md"))
	block := func(language string) string {
		_, rest, _ := strings.Cut(page, "```"+language+"\n")
		body, _, _ := strings.Cut(rest, "```")
		return body
	}
	db := testdb.SQLite.New(t, block("sql"))
	out := run(t, 2, e2e.Command{Args: []string{"scan"}, Config: e2e.YAML(t, block("yaml")), Env: []string{"SHOP_URL=" + db.URL}})
	if got := "$ mcpolyglot scan\n" + out.Stdout; got != block("console") {
		t.Errorf("the page differs from\n%s", got)
	}
}
