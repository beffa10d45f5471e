package review

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// driver acts on the page as a reader would. Each look() adds the view's text to the result, with | between cells.
const driver = `<script>(async () => {
	const seen = [], $ = (selector) => document.querySelector(selector), all = (selector) => [...document.querySelectorAll(selector)];
	const flat = (element) => element.innerText.trim().replace(/\s+/g, " ");
	const say = (text) => seen.push(String(text));
	const look = () => say(all("main :is(h2, h3, p, tbody tr, .answer, .more:not([hidden]))").map((e) => e.cells ? [...e.cells].map(flat).join("|") : flat(e)).join("\n"));
	const search = (value) => Object.assign($("#search"), { value }).dispatchEvent(new Event("input"));
	const choose = (value) => Object.assign($("#agent"), { value }).dispatchEvent(new Event("change"));
	const click = (text) => all("main a, main button").find((e) => e.innerText.startsWith(text)).click();
	const back = () => new Promise((done) => { addEventListener("popstate", done, { once: true }); history.back(); });
	try { %s } catch (e) { say(e.stack) }
	document.body.append(Object.assign(document.createElement("pre"), { textContent: seen.join("\n----\n") }));
})()</script>`

// browse opens a page in Chromium, runs steps in it, and returns what each look() and say() gave.
func browse(t *testing.T, page, steps string, results int) []string {
	t.Helper()
	chromium, err := testdb.Find("chromium")
	testdb.Require(t, err)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--window-size=500,800", "--virtual-time-budget=60000", "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+e2e.WriteFile(t, "report.html", page+fmt.Sprintf(driver, steps)))...).Output()
	result := regexp.MustCompile(`(?s)<pre>(.*)</pre>`).FindSubmatch(dom)
	if err != nil || result == nil {
		t.Fatalf("chromium: %v\n%.2000s", err, dom)
	}
	seen := strings.Split(html.UnescapeString(string(result[1])), "\n----\n")
	if len(seen) != results {
		t.Fatalf("%d results, want %d; the last is\n%.3000s", len(seen), results, seen[len(seen)-1])
	}
	return seen
}

func oddAgents(db *testdb.DB) string {
	config := strings.Replace(shopConfig(db), "agents:", "    queries: {names: {sql: SELECT name FROM users}}\nagents:", 1)
	return config + `  indexer: {` + token("indexer") + `, scopes: [schema:read], sources: {shop: {}}}
  chatbot: {` + token("chatbot") + `, scopes: [tables:read], sources: {shop: {}}}
  outsider: {` + token("outsider") + `}
  former: {tokens: [{hash: "` + e2e.Hash("former") + `", revoked: true}], sources: {shop: {}}}
`
}

func TestThePageSaysWhoSeesWhatAndWhyNot(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		f := newFolder(t, db.URL, oddAgents(db))
		f.live(0, "snapshot")
		page := f.offline(0, "report")
		holds(t, page, "!"+db.URL, "!"+e2e.Hash("acme"), "!hush", "!http://", "!https://", "! src=")
		seen := browse(t, page, `choose("acme"); look(); click("Show the"); look();
			choose(""); search("users.phone"); look(); all("main tbody a")[0].click(); look();
			choose("chatbot"); look(); $("h1 a").click(); location.hash = "agent=chatbot"; await new Promise((r) => setTimeout(r)); look();
			choose("support"); search("ssns"); look(); choose(""); search("salary"); look(); search("zzz"); look()`, 9)
		holds(t, seen[0], "What acme can reach", "orders|write", "rows where tenant_id = :tenant", `masked phone agent "acme" at mcpolyglot.yaml:24`, "!countries", "!payroll")
		holds(t, seen[1], `payroll|none source "shop" at mcpolyglot.yaml:8`, "countries|none", "mcpolyglot.yaml:25")
		holds(t, seen[2], "users.phone|visible (no agent), support masked acme schema only indexer cannot sign in former none 2 callers")
		holds(t, seen[3], `outsider|none this source is not given to agent "outsider" at mcpolyglot.yaml:28`,
			`indexer|schema only it lacks the scope`, `agent "indexer" at mcpolyglot.yaml:26`, `former|cannot sign in no active token`)
		holds(t, seen[4], "chatbot|none no named query reads it", "!acme")
		holds(t, seen[5], "users|named queries only", "they read name", "shop.names|SELECT name FROM users", "!orders|")
		holds(t, seen[6], "ssns view|none", `source "shop" at mcpolyglot.yaml:`)
		holds(t, seen[7], "payroll.salary|none 7 callers")
		holds(t, seen[8], "No agent, table, column or row filter")
	})
}

func TestWithNoSchemaThePageNeverSaysThatAColumnIsNotThere(t *testing.T) {
	f := newFolder(t, "", `sources:
  shop:
    kind: postgres
    url: postgres://app:hunter2@localhost/shop
    scopes: `+allScopes+`
    policy:
      tables: {customers: read, "export_*": none}
      denyColumns: ["*.*_token"]
      allowColumns: {staff: [id, name]}`)
	page := f.offline(0, "report")
	holds(t, page, "!hunter2", "The schema of shop is not known")
	seen := browse(t, page, `for (const query of ["customers.phone", "customers.api_token", "staff.pay", "staff.name", "email", "invoices.total", "export_1"]) { search(query); look() }`, 7)
	holds(t, seen[0], "If there is such a column", "public.customers.phone|visible", "!staff")
	holds(t, seen[1], "public.customers.api_token|denied")
	holds(t, seen[2], "public.staff.pay|denied")
	holds(t, seen[3], "public.staff.name|visible")
	holds(t, seen[4], "public.customers.email|visible", "public.staff.email|denied", "(anything else).email|visible")
	holds(t, seen[5], "(anything else).total|visible")
	holds(t, seen[6], "If there is such a table", "export_* pattern|")
}

func TestThePageShowsDocumentsAndOperations(t *testing.T) {
	pets := newPets(t, "http://127.0.0.1:1")
	pets.live(0, "snapshot")
	seen := browse(t, pets.offline(0, "report"), `choose("vet"); look(); search("email"); look(); search("admin"); look()`, 3)
	holds(t, seen[0], "addPet operation|write", "listPets operation|read", "!admin")
	holds(t, seen[1], `listPets.owner.email|denied source "pets" at mcpolyglot.yaml:10`)
	holds(t, seen[2], `admin operation|none source "pets" at mcpolyglot.yaml:9`)

	docs, _ := newDocuments(t)
	seen = browse(t, docs.live(0, "report", "--live"), `choose("acme"); click("Show the"); look(); search("users.ssn.area"); look(); search("city"); look()`, 3)
	holds(t, seen[0], "countries collection|none no document has the field", "mcpolyglot.yaml:17", "buyers view|none the view reads users")
	holds(t, seen[1], "users.ssn.area|denied")
	holds(t, seen[2], "users.home.city|visible")
}

func TestNamesStayText(t *testing.T) {
	const markup = `</script><img src=x onerror=document.body.remove()>&q=#`
	db := testdb.SQLite.New(t, shop, `CREATE TABLE "`+markup+`" ("`+markup+`" integer)`)
	f := newFolder(t, db.URL, shopConfig(db))
	seen := browse(t, f.live(0, "report", "--live"), `click("</"); look(); click("</"); look()`, 2)
	holds(t, seen[0], "Who reaches "+markup)
	holds(t, seen[1], "Who sees "+markup+"."+markup)
}

// fleet has agents that each list 16 tables. Every tenth has the same policy as the first.
func fleet(t *testing.T, agents, tables int) *folder {
	var script, config strings.Builder
	for i := range tables {
		fmt.Fprintf(&script, "CREATE TABLE t%04d (id integer, name text, email text);\n", i)
	}
	config.WriteString("sources: {shop: {kind: sqlite, url: \"${env:URL}\", scopes: " + allScopes + "}}\nagents:\n")
	for i := range agents {
		var listed []string
		for j := range 16 {
			listed = append(listed, fmt.Sprintf("t%04d: read", (i*min(i%10, 1)+j*(tables/16))%tables))
		}
		fmt.Fprintf(&config, "  agent%d: {%s, sources: {shop: {policy: {defaultAccess: none, tables: {%s}}}}}\n", i, token(fmt.Sprint(i)), strings.Join(listed, ", "))
	}
	return newFolder(t, testdb.SQLite.New(t, "BEGIN;"+script.String()+"COMMIT").URL, config.String())
}

func TestAFleetCanBeReadOnAPhoneAndOnPaper(t *testing.T) {
	f := fleet(t, 60, 400)
	f.live(0, "snapshot")
	seen := browse(t, f.offline(0, "report"), `
		const rows = () => all("section").at(-1).querySelectorAll("tbody tr").length;
		document.documentElement.style.width = "390px";
		say(all("main *").filter((e) => e.getBoundingClientRect().right > 390).length + " overflow, " +
			all("*").filter((e) => ["sticky", "fixed"].includes(getComputedStyle(e).position) || e.title).length + " cover or hide");
		const more = $(".more:not([hidden])");
		more.scrollIntoView();
		const scrolled = scrollY;
		more.click();
		say(rows() + " rows, moved " + (scrollY - scrolled) + ", focus on " + document.activeElement.innerText);
		choose("agent1"); look();
		choose("agent10"); look();
		search("email"); click("t0000"); await back();
		say($("#search").value + " " + $("#agent").value + " " + flat($("h2")) + " " + rows());
		dispatchEvent(new Event("beforeprint")); say(rows())`, 6)
	holds(t, seen[0], "0 overflow, 0 cover or hide")
	holds(t, seen[1], "400 rows, moved 0, focus on t0200")
	holds(t, seen[2], "Tables 16", "t0001|read", "t0376|read", "!t0000", "Show the 384 tables")
	holds(t, seen[3], `t0000|read`, "!agent0")
	holds(t, seen[4], "email agent10 Results for email, as agent10 sees them 200")
	holds(t, seen[5], "400")

	// An agent that shares another's policy is still shown its own line.
	seen = browse(t, f.offline(0, "report"), `choose("agent10"); search("t0001"); look()`, 1)
	holds(t, seen[0], `t0001|none agent "agent10" at mcpolyglot.yaml:13`)
}
