package onboarding

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// browse opens a page in Chromium and runs steps in it. Each look() adds the table's visible text to the result.
func browse(t *testing.T, page, steps string) string {
	t.Helper()
	chromium, err := testdb.Find("chromium")
	testdb.Require(t, err)
	driver := `<script>{
		const seen = [], flat = (element) => element.innerText.trim().replace(/\s+/g, " ");
		const look = () => seen.push(...[...document.querySelectorAll("tr, main p, .more")].map((e) => e.cells ? [...e.cells].map(flat).join("|") : flat(e)), "");
		const type = (id, text) => Object.assign(document.getElementById(id), { value: text }).dispatchEvent(new Event("input"));
		const click = (text) => [...document.querySelectorAll("button")].find((b) => b.innerText.startsWith(text)).click();
		try {` + steps + `} catch (e) { seen.push(e) }
		document.body.append(Object.assign(document.createElement("pre"), { textContent: seen.join("\n") }));
	}</script>`
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+e2e.WriteFile(t, "report.html", page+driver))...).Output()
	result := regexp.MustCompile(`(?s)<pre>(.*)</pre>`).FindSubmatch(dom)
	if err != nil || result == nil {
		t.Fatalf("chromium: %v\n%s", err, dom)
	}
	return html.UnescapeString(string(result[1]))
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(got)); diff != "" {
		t.Errorf("%s\nwhole:\n%s", diff, got)
	}
}

var reported = fmt.Sprintf(`
sources:
  shop:
    kind: sqlite
    url: ${env:URL}
    scopes: [schema:read, tables:read, tables:write]
    policy: {tables: {orders: write}, denyColumns: [users.password_hash]}
agents:
  acme:
    attributes: {tenant: 7}
    sources: {shop: {policy: {maskColumns: [users.name], rowFilters: {orders: "tenant_id = :tenant"}}}}
    tokens: [{hash: %q}]
  indexer: {tokens: [{hash: %q}], scopes: [schema:read], sources: {shop: {}}}
  outsider: {tokens: [{hash: %q}]}
`, e2e.Hash("a"), e2e.Hash("b"), e2e.Hash("c"))

func report(t *testing.T, config string, env []string, args ...string) string {
	t.Helper()
	path := e2e.WriteFile(t, "c.yaml", config)
	return run(t, 0, e2e.Command{Args: append([]string{"report", "-c", "c.yaml"}, args...), Dir: strings.TrimSuffix(path, "c.yaml"), Env: env}).Stdout
}

func TestReportNeedsNoDatabase(t *testing.T) {
	page := report(t, reported, nil)
	wantNone(t, page, "http://", "https://", " src=", " href=", e2e.Hash("a"))
	wantText(t, browse(t, page, `look(); click("users"); type("agents", "ACME"); look(); type("search", "tenant_id"); look(); type("search", "zzz"); look()`), `
|no agent the source's own policy schema:read tables:read tables:write|acme :tenant = 7 schema:read tables:read tables:write|indexer schema:read|outsider not given this source
orders|write|read rows filtered|schema only|none
users|read 1 denied|read 1 denied, 1 masked|schema only 1 denied|none
anything else default|read|read|schema only|none

|acme :tenant = 7 schema:read tables:read tables:write
orders|read rows filtered
users|read 1 denied, 1 masked
decided by|source "shop" at c.yaml:7
password_hash|denied
name|masked
anything else default|read

|acme :tenant = 7 schema:read tables:read tables:write
orders|read rows filtered
decided by|agent "acme" at c.yaml:11
rows|tenant_id = :tenant

Nothing matches.`)
}

func TestLiveReportJudgesViewsAndKeepsNamesAsText(t *testing.T) {
	const markup = `</script><img src=x onerror=document.body.remove()>`
	db := testdb.SQLite.New(t, shop, `CREATE TABLE "`+markup+`" (id integer)`)
	page := report(t, reported, []string{"URL=" + db.URL}, "--live")
	wantNone(t, page, db.URL, "hunter2")
	wantText(t, browse(t, page, `type("agents", "acme"); look(); type("search", "passenger"); look()`), `
|acme :tenant = 7 schema:read tables:read tables:write
`+markup+`|read
latest_logins view|none
logins view|none
order_ids view|none
orders|read rows filtered
users|read 1 denied, 1 masked

|acme :tenant = 7 schema:read tables:read tables:write
users|read 1 denied, 1 masked
decided by|source "shop" at c.yaml:7
id INTEGER|visible
name varchar(20)|masked
password_hash varchar(20)|denied
passenger_count INTEGER|visible`)
}

func TestReportDrawsAFleetInSteps(t *testing.T) {
	config := "sources:\n  shop:\n    kind: postgres\n    url: postgres://app:hunter2@localhost/shop\n    policy:\n      tables:\n"
	for i := range 300 {
		config += fmt.Sprintf("        t%03d: read\n", i)
	}
	page := report(t, config, nil)
	wantNone(t, page, "hunter2")
	first, rest, _ := strings.Cut(browse(t, page, `look(); click("Show more"); look()`), "\n\n")
	wantAll(t, first, "t199|read\nShow more rows (200 of 301)")
	wantAll(t, rest, "t299|read")
}
