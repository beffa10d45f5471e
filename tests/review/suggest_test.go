package review

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var worlds = flag.Int("suggest.worlds", 6, "how many random policies each engine tries")

const moreTables = `
CREATE TABLE items (id integer PRIMARY KEY, order_id integer, price integer, doubled integer GENERATED ALWAYS AS (price * 2) STORED,
	FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
CREATE VIEW phones AS SELECT id, phone FROM users;
INSERT INTO items (id, order_id, price) VALUES (1, 1, 5)`

type call struct {
	tool string
	args e2e.Args
}

// calls are all that an agent might try. Writes are previews, so each can be repeated.
func calls(partitions bool) []call {
	all := []call{{"list_tables", nil}, {"open_orders", nil}, {"describe_table", e2e.Args{"name": "countries"}}, {"describe_table", e2e.Args{"name": "phones"}},
		{"explain", e2e.Args{"sql": "SELECT code FROM codes"}}, {"explain", e2e.Args{"sql": "SELECT price FROM items"}}}
	reads := []string{"SELECT * FROM users", "SELECT name FROM users ORDER BY id", "SELECT ssn FROM users", "SELECT phone FROM users", "SELECT count(*) FROM orders",
		"SELECT o.status FROM orders o JOIN users u ON u.id = o.user_id", "SELECT code FROM countries", "SELECT code FROM codes", "SELECT number FROM ssns",
		"SELECT phone FROM phones", "SELECT salary FROM payroll", "SELECT doubled FROM items", "SELECT id FROM users WHERE id IN (SELECT user_id FROM orders)"}
	writes := []string{"UPDATE orders SET status = 'x' WHERE user_id = 1", "UPDATE orders SET user_id = 1 WHERE id = 1", "DELETE FROM orders WHERE id = 1",
		"INSERT INTO orders (id, tenant_id, user_id) VALUES (9, 7, 1)", "UPDATE items SET price = 6 WHERE id = 1"}
	if partitions {
		reads = append(reads, "SELECT id FROM events_2026", "SELECT year FROM events")
		writes = append(writes, "INSERT INTO events VALUES (1, 2026)", "DELETE FROM events_2026 WHERE id = 1")
	}
	for _, sql := range reads {
		all = append(all, call{"query", e2e.Args{"sql": sql}})
	}
	for _, sql := range writes {
		all = append(all, call{"execute", e2e.Args{"sql": sql, "preview": true}})
	}
	return all
}

func someOf(r *rand.Rand, choices ...string) string {
	var chosen []string
	for _, choice := range choices {
		if r.IntN(2) == 0 {
			chosen = append(chosen, choice)
		}
	}
	return strings.Join(chosen, ", ")
}

func randomPolicy(r *rand.Rand, writable string) string {
	tables := someOf(r, "users: read", "orders: write", "items: write", "countries: read", "codes: read", "phones: read", "payroll: none", writable)
	return "{" + strings.Trim("tables: {"+tables+"}, "+someOf(r, "defaultAccess: none", "denyColumns: [users.ssn]", "maskColumns: [users.phone]",
		`rowFilters: {orders: "tenant_id = 7"}`, "maxWritesPerCall: 4"), ", ") + "}"
}

func randomConfig(r *rand.Rand, kind, writable string) string {
	role, own := "", "{}"
	if r.IntN(2) == 0 {
		role = "role: staff, "
	}
	if r.IntN(3) > 0 {
		own = "{policy: " + randomPolicy(r, writable) + "}"
	}
	return fmt.Sprintf(`audit: {path: audit.log, console: false}
rateLimit: {defaultPerMinute: 1000}
sources:
  shop:
    kind: %s
    url: ${env:URL}
    scopes: %s
    policy: {tables: {orders: write, items: write, %s}, maxWritesPerCall: 5}
    queries: {open_orders: {sql: "SELECT id FROM orders WHERE status = 'open'"}}
roles: {staff: {sources: {shop: {policy: {tables: {orders: write, items: write, %[3]s}, maxWritesPerCall: 5}}}}}
agents: {bot: {%s%s, sources: {shop: %s}}}
`, kind, allScopes, writable, role, token("bot"), own)
}

// try returns each call's reply, or nothing if it was refused.
func try(t *testing.T, c *e2e.Client, calls []call) []string {
	replies := make([]string, len(calls))
	for i, call := range calls {
		if reply, err := c.Try(t.Context(), "shop_"+call.tool, call.args); err == nil && !reply.IsError {
			replies[i] = reply.JSON
		}
	}
	return replies
}

// In half of the worlds the calls were made under an earlier policy, which may have allowed what is hidden now.
func TestASuggestionAllowsEveryPastCallAndNeverWidens(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MySQL, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db, writable := e.New(t, shop, moreTables), "ssns: read"
		if e.Kind == "postgres" {
			db.Exec(t, events)
			writable = "events: write"
		}
		all, narrowed := calls(e.Kind == "postgres"), 0
		for seed := range *worlds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(len(e.Name))))
				f := newFolder(t, db.URL, randomConfig(r, e.Kind, writable))
				past := map[int]bool{0: true}
				var made []call
				for i := range all {
					if past[i] = past[i] || r.IntN(4) == 0; past[i] {
						made = append(made, all[i])
					}
				}
				answered, next := try(t, f.serve("bot"), made), 0
				for i := range all {
					if past[i] {
						past[i] = answered[next] != ""
						next++
					}
				}
				f.write("past.log", f.read("audit.log"))
				if seed%2 == 1 {
					f.write("mcpolyglot.yaml", randomConfig(r, e.Kind, writable))
				}
				if seed%3 == 0 {
					f.live(0, "snapshot")
				}
				f.write("narrow.yaml", f.offline(0, "audit", "suggest", "--agent", "bot", "--file", "past.log"))
				narrowed += checkSuggestion(t, f, all, past)
			})
		}
		if narrowed < *worlds {
			t.Errorf("the suggestions took only %d calls away", narrowed)
		}
	})
}

var writtenColumn = regexp.MustCompile(`"\w+":`)

// checkSuggestion returns how many calls the suggestion took away.
func checkSuggestion(t *testing.T, f *folder, all []call, past map[int]bool) (narrowed int) {
	defer func() {
		if t.Failed() {
			t.Log(f.read("mcpolyglot.yaml"), f.read("narrow.yaml"))
		}
	}()
	before := try(t, f.serve("bot"), all)
	after := try(t, f.serve("bot", "-c", "mcpolyglot.yaml", "-c", "narrow.yaml"), all)
	for i, call := range all {
		switch {
		case before[i] == "" && after[i] != "":
			t.Errorf("%v is now allowed", call)
		case before[i] != "" && after[i] == "" && past[i]:
			t.Errorf("%v was made, and is now refused", call)
		case before[i] != "" && after[i] == "":
			narrowed++
		case call.tool == "query" && len(writtenColumn.FindAllString(after[i], -1)) > len(writtenColumn.FindAllString(before[i], -1)):
			t.Errorf("%v shows more: %s", call, after[i])
		}
	}

	// With the schema at hand, the guard vouches for every table and column.
	f.live(0, "snapshot")
	var diff struct{ Widened []json.RawMessage }
	text := f.offline(0, "diff", "mcpolyglot.yaml", "mcpolyglot.yaml,narrow.yaml", "--format", "json")
	if err := json.Unmarshal([]byte(text), &diff); err != nil || len(diff.Widened) > 0 {
		t.Errorf("it widens: %s, %v", diff.Widened, err)
	}
	return narrowed
}

var isWrite = regexp.MustCompile(`^(INSERT|UPDATE|DELETE|REPLACE)`)

// A statement by itself gets the narrowest policy, so it meets every refusal that hiding the rest could bring.
func TestAStatementSurvivesItsOwnSuggestion(t *testing.T) {
	statements := map[string][]string{
		"": {
			"SELECT name FROM users NATURAL JOIN orders", "SELECT status FROM users JOIN orders USING (tenant_id)",
			"SELECT count(*) FROM users", "SELECT name FROM users WHERE EXISTS (SELECT * FROM orders)",
			"WITH u AS (SELECT * FROM users) SELECT name FROM u", "SELECT name, rank() OVER (ORDER BY phone) FROM users",
			"SELECT name AS ssn FROM users ORDER BY ssn", "SELECT name AS ssn FROM users GROUP BY name, ssn", "SELECT code FROM codes JOIN users ON 1 = id",
			"INSERT INTO payroll SELECT id + 10, tenant_id FROM users", "DELETE FROM orders WHERE user_id IN (SELECT id FROM users WHERE name = 'Bob')",
			"SHOW TABLES", "DESCRIBE users", "EXPLAIN SELECT code FROM codes", "SELECT column_name FROM information_schema.columns WHERE table_name = 'users'",
			"INSERT INTO countries VALUES ('PT')", "DELETE FROM users WHERE id = 99", "UPDATE users SET id = 99 WHERE id = 98",
		},
		"postgres": {
			"SELECT to_json(u) FROM users u", "SELECT ctid, name FROM users", "SELECT name FROM users TABLESAMPLE SYSTEM (100)", "SELECT b FROM users u (a, b)",
			"SELECT name FROM ONLY users", "SELECT (u).name FROM users u", "SELECT count(u.*) FROM users u", "SELECT shout(name) FROM users",
			"INSERT INTO payroll VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET salary = excluded.salary",
		},
		"sqlite": {
			"SELECT rowid, name FROM users", "SELECT rowid FROM countries WHERE code = 'NO'", "SELECT title FROM notes WHERE notes MATCH 'a'", `SELECT name, "text" FROM users`,
			"SELECT title FROM notes WHERE body MATCH 'a' ORDER BY rank", "SELECT name FROM users INDEXED BY by_phone WHERE name > ''", "REPLACE INTO payroll VALUES (1, 1)",
		},
		"mysql": {"SELECT name FROM users FORCE INDEX (by_phone)", "SELECT _rowid, name FROM users", "INSERT INTO payroll VALUES (1, 1) ON DUPLICATE KEY UPDATE salary = 2"},
	}
	extras := map[string]string{
		"postgres": "CREATE FUNCTION shout(text) RETURNS text LANGUAGE sql AS 'SELECT upper($1)'",
		"sqlite":   "CREATE VIRTUAL TABLE notes USING fts5 (title, body, author)",
		"mysql":    "DO 0",
	}
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MySQL, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE INDEX by_phone ON users (phone)", extras[e.Kind])
		listed := map[string]string{"postgres": "}, functions: [shout]", "sqlite": ", notes: read}", "mysql": "}"}[e.Kind]
		f := newFolder(t, db.URL, fmt.Sprintf(`audit: {path: audit.log, console: false}
sources:
  shop: {kind: %s, url: "${env:URL}", scopes: %s, policy: {maxWritesPerCall: 5, tables: {users: write, orders: write, payroll: write, countries: write%s}}
agents: {bot: {%s, sources: {shop: {}}}}`, e.Kind, allScopes, listed, token("bot")))
		open, answered := f.serve("bot"), 0
		for _, sql := range append(statements[""], statements[e.Kind]...) {
			made := call{"query", e2e.Args{"sql": sql}}
			if isWrite.MatchString(sql) {
				made = call{"execute", e2e.Args{"sql": sql, "preview": true}}
			}
			if try(t, open, []call{made})[0] == "" {
				continue
			}
			answered++
			f.write("past.log", f.lastLine())
			f.write("narrow.yaml", f.offline(0, "audit", "suggest", "--agent", "bot", "--file", "past.log"))
			args, _ := json.Marshal(made.args)
			if out := f.command(true, "call", "-c", "mcpolyglot.yaml", "-c", "narrow.yaml", "--agent", "bot", "shop_"+made.tool, string(args)).Run(t); out.Code != 0 {
				_, refusal, _ := strings.Cut(out.Stderr+out.Stdout, "forbidden")
				t.Errorf("%s: %s\n%s", sql, refusal, f.read("past.log"))
			}
		}
		if answered < len(statements[""]) {
			t.Errorf("only %d statements were answered at first", answered)
		}
	})
}
