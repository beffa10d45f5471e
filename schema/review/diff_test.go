package review_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

const base = `
transport: {kind: http, auth: {type: bearer, token: hunter2}}
audit: {path: audit.log}
rateLimit: {defaultPerMinute: "${env:RATE}"}
sources:
  db:
    kind: postgres
    url: postgres://u:hunter2@one/shop?password=hunter2
    description: Shop
    scopes: [tables:read, "${env:SCOPE}"]
    limits: {rowCap: "${env:CAP:-10}"}
    redact: {patterns: [{name: n, regex: a+}]}
    queries: {q: {sql: "SELECT :n", params: {n: {type: integer, max: 9}}}}
    policy:
      defaultAccess: none
      tables: {orders: write, users: read, pay: none}
      denyColumns: [users.ssn]
      functions: [f]
      maxRows: 50
  file: {kind: sqlite, url: a.db}
  docs: {kind: mongo, url: "${env:DOCS:-mongodb://u:hunter2@h}", database: app, policy: {maskColumns: [u.card], rowFilters: {u: {a: 1}}}}
  api: {kind: openapi, spec: s.yaml, baseUrl: "https://h/hunter2", auth: {type: bearer, token: hunter2}, policy: {operations: {op: read}}}
agents:
  a:
    tokens: [{hash: "${env:HASH}", label: x}]
    claims: {g: s}
    attributes: {t: 7, s: "${env:S:-hunter2}"}
    rateLimit: {defaultPerMinute: 40}
    sources: {db: {policy: {defaultAccess: none, tables: {orders: read}, rowFilters: {orders: "id NOT IN (SELECT id FROM users)"}}}}
`

func load(t *testing.T, filename, text string) *schema.Resolved {
	t.Helper()
	config, err := schema.LoadBytes(filename, []byte(text), review.DiffOptions)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestEachKindOfChange(t *testing.T) {
	const widens, passes = true, false
	for _, c := range []struct {
		from, to   string
		widens     bool
		line       string
		backWidens bool
	}{
		{"Shop", "Store", passes, "neutral   source description: Shop -> Store", passes},
		{"label: x", "label: y", passes, "neutral   token label", passes},
		{"url: a.db", "url: sqlite://./a.db", passes, "No changes.", passes},
		{"orders: write", "orders: read", passes, "narrowed  table orders: write -> read", widens},
		// It may be a partition of the writable table.
		{"users: read, pay: none}\n      denyColumns: [users.ssn]", "pay: none}", widens, "narrowed  table users: read -> none", widens},
		{", pay: none", "", widens, "widened   table pay: none by its own key -> none by default", passes},
		{"[users.ssn]", "['*.ssn']", passes, "narrowed  column *.ssn: read -> none", widens},
		{"denyColumns: [users.ssn]", "maskColumns: [users.ssn]", widens, "widened   column users.ssn: none -> masked", passes},
		{"functions: [f]", "functions: [f, g]", widens, "widened   db: function g: absent -> present", passes},
		{"functions: [f]", "functions: [f]\n      rowFilters: {users: ok}", widens, "its subquery reads rows", widens},
		{"url: a.db", "url: a.db, policy: {tables: {v: read}}", widens, "widened   view v: hidden -> open", passes},
		{"url: a.db", "url: a.db, policy: {tables: {v: none}}", passes, "narrowed  table v: read -> none", widens},
		{"url: a.db", "url: a.db, policy: {rowFilters: {'*': p}}", passes, "narrowed  filter *: absent -> p", widens},
		{"url: a.db", "url: b.db", widens, "widened   source url: a.db -> b.db", widens},
		{"@one", "@two", widens, "db: source url: postgres://one/shop -> postgres://two/shop", widens},
		{"u:hunter2@one", "root:hunter2@one", widens, "it differs in a part that is not shown", widens},
		{"hunter2@h}", "hunter2@g}", widens, "source url: ${env:DOCS} -> ${env:DOCS}", widens},
		{"database: app", "database: admin", widens, "source database: app -> admin", widens},
		{"[u.card]", "[u.card.number]", widens, "widened   column u.card: masked -> read", widens}, // u.card may be a collection
		{"{a: 1}", "{a: 2}", widens, `filter u: {"a":1} -> {"a":2}`, widens},
		{"op: read", "op: write", widens, "widened   operation op: read -> write", passes},
		{", policy: {operations: {op: read}}", "", widens, "operation (any other): read -> write", passes},
		{"spec: s.yaml", "spec: s.yaml, allowMethods: [GET]", passes, "narrowed  method HEAD: present -> absent", widens},
		{"https://h/", "https://g/", widens, "baseUrl: https://h -> https://g", widens},
		{"token: hunter2}, policy", "token: hunter22}, policy", widens, "auth credential", widens},
		{"token: hunter2}}", "token: hunter22}}", widens, "auth token", widens},
		{"kind: http", "kind: stdio", passes, "transport kind: http -> stdio", widens},
		{"kind: http", "kind: http, allowedOrigins: [o]", widens, "allowed origin o", passes},
		{"{path: audit.log}", "{}", widens, "audit path: audit.log -> absent", passes},
		{"audit:", "security: {wrapMode: 'off'}\naudit:", widens, "wrapMode: strict -> off", passes},
		{"regex: a+", "regex: b+", widens, "redaction pattern n (/a+/", widens},
		{"redact: {", "redact: {builtins: [jwt], ", widens, "built-in redaction email: present -> absent", passes},
		{"SELECT :n", "SELECT :n, 2", widens, "db: query q: SELECT :n -> SELECT :n, 2", widens},
		{"max: 9", "max: 8", passes, "query parameter q.n: integer, max 9 -> integer, max 8", widens},
		{"max: 9", "max: 9, enum: [1]", passes, "enum [1]", widens},
		{"{db: {policy", "{db: {queries: [], policy", passes, "db: query q: present -> absent", widens},
		{"sources: {db", "sources: {file: {}, db", widens, "file: table (any other): none -> read", passes},
		{"label: x", "label: x, revoked: true", passes, "(x): active -> revoked", widens},
		{"label: x", "label: x, expires: 2030-01-01", passes, "active -> active until 2030-01-01T00:00:00Z", widens},
		{"env:HASH", "env:OTHER", widens, "(x): absent -> active", widens},
		{"{g: s}", "{g: s, h: 1}", passes, `claims: g = "s" -> g = "s", h = 1`, widens},
		{"t: 7", "t: '7'", widens, `attribute t: 7 -> "7"`, widens},
		{"t: 7", "t: 7.0", passes, "No changes.", passes},
		// What a reference holds is unknown, so it hides no change beside it.
		{"maxRows: 50", "maxRows: 60", widens, "cap maxRows: 50 -> 60", passes},
		{"defaultPerMinute: 40", "defaultPerMinute: 50", widens, "defaultPerMinute: 40 -> 50", passes},
		{"[tables:read, ", "[tables:read, query:raw, ", widens, "reference sources.db.scopes", widens},
		{"env:CAP", "env:OTHER", widens, "reference sources.db.limits.rowCap", widens},
		{"env:S:", "env:OTHER:", widens, "reference agents.a.attributes.s", widens},
	} {
		if !strings.Contains(base, c.from) {
			t.Fatalf("the base lacks %q", c.from)
		}
		before, after := load(t, "old/c.yaml", base), load(t, "new/c.yaml", strings.Replace(base, c.from, c.to, 1))
		forth, back := review.Diff(before, after), review.Diff(after, before)
		if forth.Summary().Widens != c.widens || !strings.Contains(forth.Text(), c.line) {
			t.Errorf("%s to %s: want widens=%v and %q, got\n%s", c.from, c.to, c.widens, c.line, forth.Text())
		}
		if back.Summary().Widens != c.backWidens {
			t.Errorf("%s back to %s: want widens=%v, got\n%s", c.to, c.from, c.backWidens, back.Text())
		}
		asJSON, _ := review.Format(forth.Summary(), "json")
		explained, _ := review.Format(review.Explain(after), "yaml")
		if all := forth.Text() + back.Markdown() + string(asJSON) + string(explained); strings.Contains(all, "hunter2") {
			t.Errorf("%s to %s shows a secret:\n%s", c.from, c.to, all)
		}
	}
}

func TestAConfigsTextCannotForgeOutput(t *testing.T) {
	const config = "sources: {db: {kind: sqlite, url: a.db, policy: {rowFilters: {t: FILTER}}}}"
	changes := review.Diff(load(t, "c.yaml", config), load(t, "c.yaml", strings.Replace(config, "FILTER", "\"a || `b`\\n<img> \\e[2J\"", 1)))
	if got, want := changes.Markdown(), "| `` a \\|\\| `b` <img> \\x1b[2J `` |\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant the ending %s", got, want)
	}
}

func TestNamesThatHoldDots(t *testing.T) {
	config := func(policy string) *schema.Resolved {
		return load(t, "c.yaml", "sources: {db: {kind: mongo, url: 'mongodb://h/app', policy: {"+policy+"}}}")
	}
	const listed, unlisted = "defaultAccess: none, tables: {fs: read, fs.files: read}, ", "defaultAccess: none, tables: {fs: read}, "
	for _, c := range []struct {
		tables, rule string
		widens       bool
	}{
		{"", "fs.files", true}, {"", "*.files", true}, {"", "*.owner", false},
		{listed, "fs.files", true}, {listed, "*.owner", false}, {unlisted, "fs.files", false},
	} {
		changes := review.Diff(config(c.tables+"denyColumns: [fs.files.owner]"), config(c.tables+"denyColumns: ['"+c.rule+"']"))
		if got := changes.Count(review.Widened) > 0; got != c.widens {
			t.Errorf("%+v: %+v", c, changes)
		}
	}
	for want, passes := range map[string]bool{"read": true, "none": false} {
		text := "sources: {db: {kind: mongo, url: 'mongodb://h/app', policy: {defaultAccess: none, tables: {fs.files: read}}}}\n" +
			"tests: [{columns: {fs.files.owner: " + want + "}}]"
		if _, err := schema.LoadBytes("c.yaml", []byte(text), schema.Options{}); (err == nil) != passes {
			t.Errorf("a test that expects %s: %v", want, err)
		}
	}
}
