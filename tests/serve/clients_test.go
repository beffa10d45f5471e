package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// plainSchema fails to decode a list of types, true as a schema, and any keyword that it does not name.
type plainSchema struct {
	Type, Description, Format   string
	Items                       *plainSchema
	AnyOf                       []plainSchema
	Properties                  map[string]plainSchema
	Required                    []string
	AdditionalProperties        *bool
	Minimum, Maximum, MaxLength json.Number
	Enum                        []any
	Default                     any
}

func (s *plainSchema) check(t *testing.T, path string) {
	if (s.Type == "array") != (s.Items != nil) {
		t.Errorf("%s: an array, and only an array, needs items", path)
	} else if s.Items != nil {
		s.Items.check(t, path+"[]")
	}
	for _, name := range s.Required {
		if _, ok := s.Properties[name]; !ok {
			t.Errorf("%s requires the unknown %s", path, name)
		}
	}
	for name, property := range s.Properties {
		property.check(t, path+"."+name)
	}
}

func TestEveryToolSuitsEveryClient(t *testing.T) {
	spec := e2e.WriteFile(t, "api.yaml", `{openapi: 3.0.0, info: {title: a, version: "1"}, paths: {/a: {get: {responses: {"200": {description: ok}}}}}}`)
	long := strings.Repeat("warehouse.", 7)
	config := fmt.Sprintf(`server: {name: company-data}
sources:
  api: {kind: openapi, spec: %q, baseUrl: "http://127.0.0.1:1"}
  docs: {kind: mongo, url: %q, %s, policy: {tables: {notes: write}}}
`, spec, testdb.MongoDB.New(t).URL, allScopes)
	for id, e := range map[string]*testdb.Engine{"pg.main": testdb.Postgres15, long + "a": testdb.MariaDB, long + "b": testdb.SQLite} {
		config += fmt.Sprintf(`  %s:
    {kind: %s, url: %q, %s, description: Things sold, policy: {tables: {orders: write}}, queries: {by_ids: {description: Orders,
      sql: "SELECT note FROM orders WHERE id IN (:ids)", params: {ids: {type: integer, list: true, min: 1}}}}}
`, id, e.Kind, e.New(t, shopScript).URL, allScopes)
	}
	c := e2e.Stdio(t, e2e.YAML(t, config))
	e2e.Holds(t, c.Session.InitializeResult().Instructions, "pg.main (postgres): Things sold")
	seen, listSize := map[string]bool{}, 0
	for _, tool := range c.Tools(t) {
		if !regexp.MustCompile(`^[\w-]+$`).MatchString(tool.Name) || len("company-data:"+tool.Name) > 60 || seen[tool.Name] {
			t.Errorf("the name %s is not portable, short and unique", tool.Name)
		}
		seen[tool.Name] = true
		text, _ := json.Marshal(tool.InputSchema)
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.DisallowUnknownFields()
		var schema plainSchema
		if err := decoder.Decode(&schema); err != nil || schema.Type != "object" || schema.AnyOf != nil || schema.Properties == nil {
			t.Errorf("%s: %v in %s", tool.Name, err, text)
		}
		schema.check(t, tool.Name)
		writes := regexp.MustCompile(`_(execute|insert|update|delete)`).MatchString(tool.Name)
		e2e.Want(t, tool.Name+" is read-only", tool.Annotations.ReadOnlyHint, !writes)
		e2e.Want(t, tool.Name+" is destructive", *tool.Annotations.DestructiveHint, writes && !strings.Contains(tool.Name, "insert"))
		if strings.HasSuffix(tool.Name, "_query") {
			e2e.Holds(t, c.Call(t, tool.Name, e2e.Args{"sql": salaries}).Text, "5000")
		}
		if whole, _ := json.Marshal(tool); strings.HasPrefix(tool.Name, "pg_main_") && tool.Name != "pg_main_by_ids" {
			listSize += len(whole) + 1
		}
	}
	for _, name := range []string{"api_call", "docs_find", "pg_main_execute", "pg_main_by_ids"} {
		e2e.Want(t, name+" is listed", seen[name], true)
	}
	if listSize >= 4000 {
		t.Errorf("one source's built-in tools list in %d bytes", listSize)
	}
}

func TestCollidingNamesAreAConfigError(t *testing.T) {
	sources := fmt.Sprintf("sources:\n  a.b: {kind: sqlite, url: %[1]q}\n  a_b: {kind: sqlite, url: %[1]q}\n", testdb.SQLite.New(t, shopScript).URL)
	for _, command := range []string{"serve", "validate"} {
		out := e2e.Run(t, command, "-c", e2e.YAML(t, sources))
		e2e.Want(t, command+"'s exit code", out.Code, 1)
		e2e.Holds(t, out.Stderr, "mcpolyglot.yaml:3", "collision", `"a.b"`, `"a_b"`)
	}
	e2e.Holds(t, strings.Join(e2e.Stdio(t, e2e.YAML(t, sources+"server: {toolNames: dotted}")).ToolNames(t), " "), "a.b.list_tables", "a_b.list_tables")
}

// node installs the packages of testdata/package.json once, and runs Node.js in their folder.
func node(t *testing.T, env []string, args ...string) string {
	t.Helper()
	program, err := testdb.Find("node/bin/node", "node")
	testdb.Require(t, err)
	manifest, err := os.ReadFile("testdata/package.json")
	testdb.Require(t, err)
	dir := filepath.Join(testdb.CacheDir(), "clients-"+e2e.Hash(string(manifest))[:8])
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		cmd.Env = append(append(os.Environ(), env...), "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", filepath.Base(program), err, out)
		}
		return string(out)
	}
	if _, err := os.Stat(filepath.Join(dir, "package-lock.json")); err != nil {
		testdb.Require(t, os.MkdirAll(dir, 0o755))
		testdb.Require(t, os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644))
		run(filepath.Join(filepath.Dir(program), "npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund")
	}
	return run(program, args...)
}

func TestTypeScriptClients(t *testing.T) {
	config := e2e.YAML(t, source(testdb.SQLite.New(t, shopScript))+"agents:\n"+agent("bot", "{db: {}}"))
	script, err := os.ReadFile("testdata/client.mjs")
	testdb.Require(t, err)
	out := node(t, []string{"BINARY=" + e2e.Binary(t), "CONFIG=" + config, "MCP_URL=" + e2e.HTTP(t, config).URL}, "--input-type=module", "-e", string(script))
	e2e.Want(t, "sessions", strings.Count(out, "passed"), 6)
	e2e.Want(t, "sessions without a handshake", strings.Count(out, "passed 2026-07-28"), 2)
}

func TestConformance(t *testing.T) {
	// The suite calls tools with set names, and cannot send a token.
	s := e2e.HTTP(t, e2e.YAML(t, sharedToken+fmt.Sprintf(`sources:
  test:
    kind: sqlite
    url: %q
    queries:
      simple_text: {description: Answers, sql: "SELECT note FROM orders"}
      error_handling: {description: Fails, sql: "SELECT json(note) FROM orders"}`, testdb.SQLite.New(t, shopScript).URL)))
	target, _ := url.Parse(s.Base)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer shared")
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-error", "server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		e2e.Holds(t, node(t, nil, "node_modules/.bin/conformance", "server", "--url", proxy.URL+"/mcp", "--scenario", scenario), " 0 failed")
	}
}
