package review

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// serve starts the folder's config on stdio, as an agent.
func (f *folder) serve(agent string, args ...string) *e2e.Client {
	return f.command(true, append([]string{"--agent", agent}, args...)...).Stdio(f.t)
}

func (f *folder) lastLine() string {
	lines := strings.Split(strings.TrimSpace(f.read("audit.log")), "\n")
	return lines[len(lines)-1]
}

var qualifier = regexp.MustCompile(`"(public|[a-z0-9_]*\d[a-z0-9_]*)\.`)

func TestALineAnswersAReviewer(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		f := newFolder(t, db.URL, shopConfig(db))
		c := f.serve("acme")
		line := func(tool string, args e2e.Args) string {
			c.Try(t.Context(), "shop_"+tool, args)
			return qualifier.ReplaceAllString(f.lastLine(), `"`)
		}
		holds(t, line("query", e2e.Args{"sql": "SELECT u.name FROM users u JOIN orders o ON o.user_id = u.id WHERE status = 'hush'"}),
			`{"table":"users","read":["id","name"]}`, `{"table":"orders","read":["status","user_id"]}`, "!hush", "!tenant_id")
		holds(t, line("query", e2e.Args{"sql": "SELECT * FROM users"}), `"read":["id","name","phone","tenant_id"]`)
		holds(t, line("execute", e2e.Args{"sql": "UPDATE orders SET status = 'hush' WHERE user_id = 1"}),
			`"verb":"update","written":["status"]`, `"keys":[{"id":1},{"id":2}]`, "!hush")
		holds(t, line("execute", e2e.Args{"sql": "DELETE FROM orders WHERE id = 1", "preview": true}), `"preview":true`, "!writeId")
		holds(t, line("execute", e2e.Args{"sql": "DELETE FROM orders WHERE id = 1", "dryRun": true}), `"dryRun":true`, "!reason")
		holds(t, line("query", e2e.Args{"sql": "SELECT * FROM payroll", "dryRun": true}), `"dryRun":true`, `"rule":"tables \"payroll\" of source`)

		for sql, rule := range map[string]string{
			"SELECT salary FROM payroll":             `tables \"payroll\" of source \"shop\" at mcpolyglot.yaml:8`,
			"SELECT ssn FROM users":                  `of source \"shop\" at mcpolyglot.yaml:9`,
			"SELECT id FROM users WHERE phone = '1'": `at mcpolyglot.yaml:23`,
			"SELECT code FROM countries":             `at mcpolyglot.yaml:24`,
			"SELECT number FROM ssns":                `of source \"shop\" at mcpolyglot.yaml:`,
		} {
			holds(t, line("query", e2e.Args{"sql": sql}), `"decision":"deny"`, rule, `"tables":["`+strings.Fields(sql)[3]+`"]`)
		}
		holds(t, line("execute", e2e.Args{"sql": "DELETE FROM users WHERE id = 1"}), `"rule":"defaultAccess of source`, `"tables":["users"]`)
		reply := c.Call(t, "shop_query", e2e.Args{"sql": "SELECT ssn FROM users"})
		holds(t, reply.Text, "!mcpolyglot.yaml")

		holds(t, f.offline(0, "audit", "search", "--column", "users.ssn"), "SELECT ssn FROM users", "!payroll")
		holds(t, f.offline(0, "audit", "summary"), "1 write, 1 preview", "2 calls of acme: forbidden.policy")
	})
}

func TestTokensAndTheGatewaysOwnRules(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	f := newFolder(t, db.URL, fmt.Sprintf(`audit: {path: audit.log, console: false}
sources:
  shop: {kind: sqlite, url: "${env:URL}", scopes: [schema:read, tables:read, query:raw]}
agents:
  bot:
    tokens: [{hash: %q, label: laptop}, {hash: %q, label: spare}, {hash: %q, label: lost, revoked: true}]
    scopes: [schema:read]
    rateLimit: {defaultPerMinute: 1}
    sources: {shop: {}}
`, e2e.Hash("a"), e2e.Hash("b"), e2e.Hash("c")))
	s := f.command(true, "--http").HTTP(t)
	c := s.Connect(t, "a")
	c.Call(t, "shop_list_tables", nil)
	holds(t, f.lastLine(), `"tokenLabel":"laptop"`, "!"+e2e.Hash("a")[:8])
	c.Call(t, "shop_list_tables", nil)
	holds(t, f.lastLine(), `"rule":"defaultPerMinute of agent \"bot\" at mcpolyglot.yaml:8"`)
	c.Try(t.Context(), "shop_query", e2e.Args{"sql": "SELECT 1"})
	holds(t, f.lastLine(), `"rule":"scopes of agent \"bot\" at mcpolyglot.yaml:7"`)
	holds(t, f.offline(0, "audit", "unused"), "tokens: spare\n")
}

func TestArgsHashComparesOnlyUnderOneKey(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	hashOf := func(security string) string {
		f := newFolder(t, db.URL, shopConfig(db)+security)
		f.live(0, "call", "shop_list_tables")
		var line struct{ ArgsHash string }
		json.Unmarshal([]byte(f.lastLine()), &line)
		return line.ArgsHash
	}
	keyed := "security: {key: " + strings.Repeat("k", 32) + "}"
	first, unkeyed := hashOf(keyed), hashOf("")
	if len(first) != 16 || first != hashOf(keyed) || first == unkeyed || unkeyed == hashOf("") {
		t.Errorf("with a key %s, and without %s", first, unkeyed)
	}
}

func TestTheDatabaseSeesWhichAgentItServes(t *testing.T) {
	testdb.Each(t, append(testdb.Postgreses[:2:2], testdb.MySQLs...), func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		f := newFolder(t, db.URL, strings.Replace(shopConfig(db), "    policy:", "    pool: {max: 1, shared: true}\n    policy:", 1))
		lock, activity := "LOCK TABLES orders WRITE", "SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE '/* mcpolyglot agent=%s */%%'"
		unlock := "UNLOCK TABLES"
		if e.Kind == "postgres" {
			lock, unlock = "BEGIN; LOCK TABLE orders", "ROLLBACK"
			activity = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'mcpolyglot agent=%s'"
		}
		holder, err := db.SQL.Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer holder.Close()
		s := f.command(true, "--http").HTTP(t)
		// The agents take turns on one connection, with one statement.
		for _, agent := range []string{"support", "acme", "support"} {
			c, count := s.Connect(t, agent), e2e.Args{"sql": "SELECT count(*) FROM orders"}
			c.Call(t, "shop_query", count).Table(t)
			if _, err := holder.ExecContext(t.Context(), lock); err != nil {
				t.Fatal(err)
			}
			done := make(chan struct{})
			go func() {
				defer close(done)
				c.Try(t.Context(), "shop_query", count)
			}()
			e2e.Eventually(t, "the database names "+agent, func() bool {
				var n int
				return db.Admin.QueryRow(fmt.Sprintf(activity, agent)).Scan(&n) == nil && n == 1
			})
			holder.ExecContext(t.Context(), unlock)
			<-done
		}
	})
}

func TestAnAPIsLinesAndSuggestion(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") }))
	defer api.Close()
	f := newPets(t, api.URL)
	c := f.serve("vet")
	line := func(id string) string {
		c.Call(t, "pets_call", e2e.Args{"operationId": id})
		return f.lastLine()
	}
	holds(t, line("addPet"), `"uses":[{"table":"addPet","verb":"POST","read":["*"]}]`)
	holds(t, line("admin"), `"rule":"operations \"admin\" of source \"pets\" at mcpolyglot.yaml:9"`, `"tables":["admin"]`)
	holds(t, f.offline(0, "audit", "summary"), `rule: operations "admin"`)

	f.write("narrow.yaml", f.offline(0, "audit", "suggest", "--agent", "vet"))
	narrowed := f.serve("vet", "-c", "mcpolyglot.yaml", "-c", filepath.Join(f.dir, "narrow.yaml"))
	holds(t, narrowed.Call(t, "pets_call", e2e.Args{"operationId": "addPet"}).JSON, "200")
	narrowed.Call(t, "pets_call", e2e.Args{"operationId": "listPets"}).WantError(t, "not_found")
}

func TestUnusedAndReplay(t *testing.T) {
	db := testdb.Postgres15.New(t, shop)
	f := newFolder(t, db.URL, shopConfig(db))
	c := f.serve("support")
	for _, sql := range []string{"SELECT name FROM users WHERE id = 1", "SELECT * FROM users", "SELECT count(*) FROM users WHERE phone = '555'", "SELECT status FROM orders"} {
		c.Call(t, "shop_query", e2e.Args{"sql": sql}).Table(t)
	}
	c.Call(t, "shop_execute", e2e.Args{"sql": "DELETE FROM orders WHERE id = 1", "dryRun": true})
	holds(t, f.offline(0, "audit", "unused"), "write access to: public.orders", "acme made 0 calls", "tokens: tokens[0]", "The schema of shop is not known")
	f.live(0, "snapshot")
	holds(t, f.offline(0, "audit", "unused", "--agent", "support"), "scopes: schema:read, tables:write", "tables: public.codes, public.countries\n",
		"columns: public.orders.id, public.orders.tenant_id, public.orders.user_id\n", "!acme")

	f.keep()
	replay := func(policy string) string {
		f.write("narrow.yaml", "agents: {support: {sources: {shop: {policy: {"+policy+"}}}}}")
		return f.offline(0, "diff", "old", "mcpolyglot.yaml,narrow.yaml", "--audit", "audit.log")
	}
	holds(t, replay(""), "Of 4 past calls, 0 would be refused. ")
	holds(t, replay("tables: {orders: none}"), "1 would be refused", "public.orders is hidden", "SELECT status FROM orders")
	holds(t, replay("denyColumns: [users.name]"), "1 would be refused, 1 would show less", "SELECT name FROM users WHERE id = ?")
	holds(t, replay("maskColumns: [users.name, users.phone]"), "1 would be refused, 2 would show less", "WHERE phone = ?")

	// The released version's lines have no columns, so their statements are judged again.
	newFields := regexp.MustCompile(`,"uses":\[.*?\}\]|,"version":2|,"dryRun":true`)
	f.write("audit.log", newFields.ReplaceAllString(f.read("audit.log"), ""))
	holds(t, replay("denyColumns: [users.name]"), "refused: 1 call of support to shop.query: public.users.name is denied", "5 lines of format version 1")
	holds(t, f.offline(0, "audit", "unused", "--agent", "support"), "!shop columns", "format version 1")
}
