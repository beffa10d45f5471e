package schema_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func TestEveryKeyIsRead(t *testing.T) {
	c, err := schema.Load([]string{"testdata/every-key.yaml"}, schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	shop, docs, api, acme := c.Sources[0], c.Sources[1], c.Sources[2], c.Agents[0]
	equal(t, "warnings", len(c.Warnings), 0)
	equal(t, "server", c.Server, schema.Server{Name: "gate", Version: "2.1", RowsAsArrays: true, DottedNames: true})
	equal(t, "transport", fmt.Sprintln(c.Transport.HTTP, c.Transport.Host, c.Transport.Port, *c.Transport.OAuth, c.Transport.AllowedOrigins, c.Transport.AllowedHosts),
		"true 0.0.0.0 8443 {https://id.example gate https://id.example/keys []} [https://app.example] [gate.example]\n")
	equal(t, "tls", *c.Transport.TLS, schema.TLS{CertFile: absolute(t, "testdata/cert.pem"), KeyFile: absolute(t, "testdata/key.pem")})
	equal(t, "audit.path", c.Audit.Path, absolute(t, "testdata/audit.log"))
	equal(t, "the rest", fmt.Sprintln(c.Audit.Console, c.Audit.WebhookURL.Reveal(), c.RateLimit, c.Wrap, c.StateURL.Reveal(), c.Metrics, len(c.Tests)),
		"false https://log.example/in {60 8 3} off redis://cache.example {127.0.0.1:9464} 2\n")
	equal(t, "shop", fmt.Sprintln(shop.URL.Reveal(), shop.Description, shop.Limits, shop.Pool, shop.MaxConcurrentQueries, shop.Redact),
		`postgres://db.example/shop Orders and customers {100 2s 4096} {2 500ms true} 3 {[jwt] [{iban DE\d{20} x}] [token]}`+"\n")
	p := shop.Grant.Policy
	equal(t, "shop's policy", fmt.Sprintln(len(p.Layers), p.MaxRows, p.StatementTimeout, p.MaxWritesPerCall, p.IdempotencyWindow, p.Functions), "3 90 1.5s 5 30s [order_total]\n")
	equal(t, "params", fmt.Sprint(shop.Queries[0].Params), "[{ids Orders integer true  true [{2 1}] [{2 1} {2 2}] 1 9} {tenant  integer false tenant false [] []  }]")
	equal(t, "docs", docs.Database+docs.Grant.Policy.Layers[1].Filters["users"][0].Text, `app{"age":{"$gte":18}}`)
	equal(t, "api", fmt.Sprintln(api.BaseURL, api.Auth.Type, api.Auth.Header, api.Auth.Secret.Reveal(), api.AllowMethods, api.Grant.Scopes), "https://api.example/v1 apiKey X-Key k [GET POST] http:call\n")
	equal(t, "spec", api.Spec, absolute(t, "testdata/api.yaml"))
	equal(t, "acme", fmt.Sprintln(acme.Role, acme.RateLimit, acme.Claims, acme.Attributes, acme.Grants[0].Scopes, len(acme.Grants[0].Queries)),
		"support {20 2 2} map[groups:{1 support}] map[tenant:{{2 9007199254740993} } user:{{0 } sub}] tables:read, tables:write 1\n")
	equal(t, "token", acme.Tokens[0], schema.Token{Hash: [32]byte(slices.Repeat([]byte{0xa1}, 32)), Label: "2027-01", Revoked: true, Expires: time.Date(2027, 6, 30, 0, 0, 0, 0, time.UTC)})
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t, `sources: [{id: db, kind: mysql, url: u}, {id: api, kind: openapi, spec: "https://h/s", baseUrl: "https://h"}]`)
	db, api := c.Sources[0], c.Sources[1]
	equal(t, "gateway", fmt.Sprintln(c.Server, c.Transport.HTTP, c.Transport.Host, c.Transport.Port, c.Audit.Console, c.RateLimit, c.Wrap, c.Agents == nil),
		"{mcpolyglot  false false} false 127.0.0.1 7337 true {30 5 1} strict true\n")
	equal(t, "db", fmt.Sprintln(db.Limits, db.Pool, db.Grant.Scopes, len(db.Redact.Builtins), access(db.Grant, "t"), db.Grant.Policy.MaxWritesPerCall, db.Grant.Policy.IdempotencyWindow),
		"{200 10s 262144} {4 30s false} schema:read, tables:read 6 read 1 10m0s\n")
	equal(t, "api", fmt.Sprintln(api.Spec, api.Auth.Type, api.AllowMethods, access(api.Grant, "op")), "https://h/s none [GET HEAD OPTIONS] write\n")
	if locked := mustLoad(t, "sources: {db: {kind: sqlite, url: a}}\nagents: []"); locked.Agents == nil {
		t.Error("agents: [] must lock everyone out, not leave agents absent")
	}
}

func TestSecrets(t *testing.T) {
	keyring.MockInit()
	if err := keyring.Set("mcpolyglot", "item", "from-keychain"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PORT", "8080")
	t.Setenv("EMPTY", "")
	t.Setenv("NESTED", "${env:PORT}")
	const files = `
-- conf/c.yaml --
transport: {kind: http, port: "${env:PORT}"}
audit: {console: "${env:UNSET:-false}"}
sources:
  db: {kind: postgres, url: "${file:pw.txt}|${keychain:item}|${env:EMPTY}|${env:EMPTY:-d}|${env:UNSET:-${env:PORT}}|${env:NESTED}|${other:x}|${file:gone:-f}"}
-- conf/pw.txt --
  pass word
`
	c := mustLoad(t, files, "conf/c.yaml")
	equal(t, "url", c.Sources[0].URL.Reveal(), "pass word|from-keychain||d|8080|${env:PORT}|${other:x}|f")
	equal(t, "port", c.Transport.Port, 8080)
	equal(t, "console", c.Audit.Console, false)
	equal(t, "the secret file is watched", slices.Contains(c.Files, absolute(t, "conf/pw.txt")), true)
	if dump := fmt.Sprintf("%+v %#v", c, *c.Sources[0]); strings.Contains(dump, "pass word") {
		t.Errorf("a dump holds the secret: %s", dump)
	}
	unread, err := loadFiles(t, schema.Options{SkipSecrets: true}, files, "conf/c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "unread port", unread.Transport.Port, 7337)
	equal(t, "unread url", strings.HasPrefix(unread.Sources[0].URL.Reveal(), "${file:pw.txt}|"), true)
}

func TestHashFollowsTheContentAndNoSecret(t *testing.T) {
	hash := func(url, table string) string {
		return mustLoad(t, fmt.Sprintf("sources: {db: {kind: postgres, url: %q, policy: {tables: {%s: none}}}}", url, table)).Hash
	}
	equal(t, "another password", hash("postgres://u:a@h", "t"), hash("postgres://u:b@h", "t"))
	equal(t, "another policy is the same", hash("u", "t") == hash("u", "s"), false)
}

func TestRelativePaths(t *testing.T) {
	const config = "sources: {db: {kind: sqlite, url: 'sqlite://a.db'}}\n"
	for name, want := range map[string]string{"conf/c.yaml": "conf/a.db", "conf/mcpolyglot.config.yaml": "a.db"} {
		c := mustLoad(t, "-- "+name+" --\n"+config)
		equal(t, name, c.Sources[0].URL.Reveal(), absolute(t, want))
	}
}

func TestDiscovery(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(schema.PathVariable, "")
	if _, err := schema.Discover(); !errors.Is(err, schema.ErrNoConfig) {
		t.Errorf("an empty folder: %v", err)
	}
	for _, step := range [][2]string{
		{"mcpolyglot.config.ts", "[mcpolyglot.config.ts] <nil>"},
		{"mcpolyglot.config.json", "[] found mcpolyglot.config.json and mcpolyglot.config.ts; remove all but one, or choose with -c"},
		{"mcpolyglot.yaml", "[mcpolyglot.yaml] <nil>"},
		{"mcpolyglot.cue", "[] found mcpolyglot.cue and mcpolyglot.yaml; remove all but one, or choose with -c"},
	} {
		if err := os.WriteFile(step[0], nil, 0o600); err != nil {
			t.Fatal(err)
		}
		equal(t, step[0], strings.TrimSpace(fmt.Sprintln(schema.Discover())), step[1])
	}
	t.Setenv(schema.PathVariable, "elsewhere")
	equal(t, "the variable", fmt.Sprintln(schema.Discover()), "[elsewhere] <nil>\n")
}

func TestAFolderUnifiesAndItsPoliciesMeet(t *testing.T) {
	c := mustLoad(t, `
-- conf/a.yaml --
sources:
  - id: db
    kind: sqlite
    url: a.db
    scopes: [tables:read, query:raw]
    policy: {tables: {a: write, b: write}, denyColumns: [a.x], maxWritesPerCall: 9, maxRows: 5, functions: [f, g], rowFilters: {a: "p"}}
agents: {bot: {tokens: [{hash: HASH_A}], sources: {db: {}}}}
tests: [{tables: {a: read, b: write}}]
---
server: {name: second document}
-- conf/b.json --
{"sources": {"db": {"scopes": ["tables:read", "schema:read"],
  "policy": {"defaultAccess": "none", "tables": {"A": "read"}, "denyColumns": ["a.y"], "maxRows": 7, "functions": ["g"], "rowFilters": {"a": "q"}}}},
 "agents": [{"id": "bot", "tokens": [{"hash": "HASH_B"}]}],
 "tests": [{"tables": {"c": "none"}, "columns": {"a.x": "none", "a.y": "none"}}]}
-- conf/api.yaml --
{openapi: 3.1.0, paths: {}}
-- conf/mcpolyglot.schema.json --
{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {}}
-- conf/schema.cue --
`+schema.CUE+`
-- conf/.hidden.yaml --
nonsense
-- conf/notes.md --
`, "conf", "conf/a.yaml")
	g := c.Sources[0].Grant
	equal(t, "policy", fmt.Sprintln(g.Scopes, g.Policy.MaxRows, g.Policy.MaxWritesPerCall, g.Policy.Functions, len(g.Policy.Layers[0].Filters["a"])), "tables:read 5 9 [g] 2\n")
	equal(t, "the rest", fmt.Sprintln(len(c.Agents[0].Tokens), len(c.Tests), c.Server.Name), "2 2 second document\n")
}

func TestOneFilesExemptionDoesNotLiftAnothersFilter(t *testing.T) {
	g := mustLoad(t, `
-- a.yaml --
sources: {db: {kind: sqlite, url: a.db, policy: {rowFilters: {"*": p}, unfiltered: [t]}}}
-- b.yaml --
sources: {db: {policy: {rowFilters: {"*": q}}}}
`).Sources[0].Grant
	equal(t, "filtered", g.Policy.Filtered(policy.Name{Table: "t"}), true)
}

func TestCUEPackagesSpeakOfOtherFiles(t *testing.T) {
	c := mustLoad(t, `
-- cue.mod/module.cue --
module: "example.com/access"
language: version: "v0.12.0"
-- lib/lib.cue --
package lib

pii: ["*.ssn"]
-- rules/a.cue --
package rules

import "example.com/access/lib"

sources: [string]: {
	limits: rowCap: *50 | <=100
	policy: denyColumns: lib.pii
}
agents: [ID=string]: attributes: name: ID
-- rules/b.cue --
package rules

import "strings"

server: name: strings.Join([for id, _ in sources {id}], "+")
tests: [{source: "a", columns: {"t.ssn": "none", "t.pin": "none"}}]
-- data/c.yaml --
sources:
  - {id: a, kind: sqlite, url: a.db, policy: {denyColumns: [t.pin]}}
  - {id: b, kind: sqlite, url: b.db, limits: {rowCap: 80}}
agents: {bot: {tokens: [{hash: HASH_A}]}}
tests: [{source: b, columns: {t.ssn: none, t.pin: read}}]
-- data/d.cue --
agents: bot: tokens: [{hash: "HASH_B"}]
`, "rules", "data")
	a, b := c.Sources[0], c.Sources[1]
	equal(t, "all", fmt.Sprintln(a.Limits.RowCap, b.Limits.RowCap, c.Server.Name, c.Agents[0].Attributes["name"].Value.Text, len(c.Agents[0].Tokens), len(c.Tests)), "50 80 a+b bot 2 2\n")
	equal(t, "a path keeps its own file", a.URL.Reveal(), absolute(t, "data/a.db"))
	equal(t, "an import is watched", slices.Contains(c.Files, absolute(t, "lib/lib.cue")), true)
}

func TestTestsAndTokensOfOnePackageAreConcatenated(t *testing.T) {
	c := mustLoad(t, `
-- conf/a.cue --
package conf

sources: db: {kind: "sqlite", url: "a.db", policy: tables: a: "none"}
agents: bot: tokens: [{hash: "HASH_A", revoked: true}]
tests: [...{source: "db"}]
tests: [{tables: a: "none"}]
-- conf/b.cue --
package conf

agents: "bot": {
	tokens: [{hash: "HASH_B"}]
}
tests: [for name in ["b", "c"] {tables: (name): "read"}]
`, "conf")
	tokens := c.Agents[0].Tokens
	equal(t, "all", fmt.Sprintln(len(c.Tests), len(tokens), tokens[0].Revoked, tokens[len(tokens)-1].Revoked), "3 2 true false\n")
}

func TestYAMLAsPeopleWriteIt(t *testing.T) {
	const text = "sources:\r\n  a: &a {kind: sqlite, url: é.db, limits: {rowCap: 1_000, maxBytes: 0x10, timeoutMs: 2e3}}\r\n  b: {<<: *a, url: b.db}\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, data := range []string{text, "\uFEFF" + text, utf16} {
		c, err := schema.LoadBytes("c.YML", []byte(data), schema.Options{})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "urls", c.Sources[0].WrittenURL.Reveal()+c.Sources[1].WrittenURL.Reveal(), "é.dbb.db")
		equal(t, "limits", c.Sources[1].Limits, schema.Limits{RowCap: 1000, Timeout: 2 * time.Second, MaxBytes: 16})
	}
}

func TestPatternsTakeJavaScriptsEscapes(t *testing.T) {
	for pattern, text := range map[string]string{`a\sb`: "a\u00a0b", `a[\s-]b`: "a\u2009b", `\u00e9\/`: "é/", `a[^]b`: "a\nb", `\\s[[:digit:]]\s`: `\s1 `} {
		if compiled, err := schema.CompilePattern(pattern); err != nil || !compiled.MatchString(text) {
			t.Errorf("%s does not match %q: %v", pattern, text, err)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := schema.Load([]string{"testdata/every-key.yaml"}, schema.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
