package serve

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestAgentsHaveTheirOwnToolsAndTokens(t *testing.T) {
	db := testdb.SQLite.New(t, shopScript)
	config := e2e.YAML(t, auditToFile+source(db)+"agents:\n"+agent("writer", "{db: {}}")+fmt.Sprintf(`
  reader:
    scopes: [tables:read, query:raw]
    sources: {db: {policy: {tables: {payroll: none}}}}
    tokens:
      - {hash: %q, expires: "2999-01-01T00:00:00Z"}
      - {hash: %q, revoked: true}
      - {hash: %q, expires: "2001-01-01T00:00:00Z"}`, e2e.Hash("reader"), e2e.Hash("old"), e2e.Hash("late")))
	s := e2e.HTTP(t, config)

	writer, reader := s.Connect(t, "writer"), s.Connect(t, "reader")
	e2e.Want(t, "the writer can write", slices.Contains(writer.ToolNames(t), "db_execute"), true)
	e2e.Lacks(t, strings.Join(reader.ToolNames(t), " "), "db_execute", "db_list_tables")
	list, err := reader.Session.ListTools(t.Context(), nil)
	testdb.Require(t, err)
	e2e.Want(t, "who may cache a tool list", list.CacheScope, "private")

	e2e.Holds(t, query(s, "writer", "SELECT salary FROM payroll").JSON, "5000")
	query(s, "reader", "SELECT salary FROM payroll", "X-Mcpolyglot-Agent", "writer").WantError(t, "forbidden.policy")
	e2e.Holds(t, call(s, "reader", "db_execute", e2e.Args{"sql": hit}).body, "Unknown tool: db_execute")
	for _, token := range []string{"old", "late", "unknown", e2e.Hash("reader")} {
		a := query(s, token, "SELECT 1")
		e2e.Want(t, token, fmt.Sprint(a.status, a.body), `401{"error":"unauthorized","reason":"invalid_token"}`)
		e2e.Want(t, token, a.header.Get("WWW-Authenticate"), `Bearer realm="mcpolyglot", error="invalid_token"`)
	}
	e2e.Holds(t, get(s.URL).header.Get("WWW-Authenticate"), `error="invalid_request"`)

	var got []string
	for _, line := range readAudit(t, auditPath(config)) {
		got = append(got, strings.Join([]string{line.AgentID, line.Tool, line.Decision, line.Error.Code}, " "))
	}
	e2e.Want(t, "the audit log", strings.Join(got, "|"), "writer db.query allow |reader db.query deny forbidden.policy|reader db.execute deny unknown_tool|"+
		"reader  deny unauthorized|reader  deny unauthorized|  deny unauthorized|  deny unauthorized|  deny unauthorized")

	e2e.Stdio(t, config, "--agent", "reader").Call(t, "db.query", e2e.Args{"sql": "SELECT * FROM payroll"}).WantError(t, "forbidden.policy")
	e2e.Holds(t, e2e.Stdio(t, config, "--agent", "writer").Call(t, "db.query", e2e.Args{"sql": "SELECT * FROM payroll"}).JSON, "5000")
}

func TestScopesAndRedactionsHoldForEachSource(t *testing.T) {
	db := testdb.SQLite.New(t, shopScript)
	c := e2e.Stdio(t, e2e.YAML(t, source(db)+fmt.Sprintf(`
  locked: {kind: sqlite, url: %[1]q, redact: {patterns: [{name: word, regex: seven}]}}
  bare: {kind: sqlite, url: %[1]q, %s, redact: {builtins: []}}
security: {wrapMode: "off"}`, db.URL, allScopes)))
	args := e2e.Args{"sql": "SELECT note, 'a@b.co' AS mail FROM orders WHERE id = 1"}
	e2e.Want(t, "a tool without its scopes is listed", slices.Contains(c.ToolNames(t), "locked_query"), false)
	c.Call(t, "locked_query", args).WantError(t, "forbidden.scope", "query:raw")
	e2e.Want(t, "the reply", c.Call(t, "db_query", args).Text,
		`{"columns":["note","mail"],"rows":[{"note":"seven","mail":"[REDACTED:email]"}],"rowCount":1,"truncated":false}`)
	e2e.Holds(t, c.Call(t, "bare_query", args).Text, "a@b.co")
	await(t, &c.Process.Stderr, `"agentId":"e2e","tool":"db.query","decision":"allow".*"redactionsApplied":1`)
}

func TestSizeCapCoversTheWrapper(t *testing.T) {
	c := e2e.Stdio(t, e2e.YAML(t, source(testdb.SQLite.New(t, shopScript))+"    limits: {maxBytes: 1000}"))
	r := c.Call(t, "db_query", e2e.Args{"sql": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"})
	e2e.Holds(t, r.JSON, `{"i":1}`, `"truncated":true`)
	if len(r.Text) > 1000 || len(r.Text) < 700 {
		t.Errorf("the reply has %d bytes", len(r.Text))
	}
}

func TestGeneratedTokenIsTheOnlySecretPrinted(t *testing.T) {
	sources := source(testdb.SQLite.New(t, shopScript))
	s := e2e.HTTP(t, e2e.YAML(t, sources))
	token := await(t, &s.Stderr, `Token: +(\S+)\n`)
	e2e.Holds(t, s.Stderr.String(), s.URL, s.Base+"/healthz", `"msg":"mcpolyglot.started"`, `"msg":"http.listening"`)
	e2e.Holds(t, query(s, token, "SELECT 41 + 1 AS n").JSON, "42")
	e2e.Want(t, "the exit code", s.Stop(t), 0)
	e2e.Want(t, "stdout", s.Stdout.String(), "")

	s = e2e.HTTP(t, e2e.YAML(t, sources+"transport: {kind: http, auth: {type: bearer, token: zyxw-pinned-vuts}}"))
	e2e.Want(t, "the pinned token's status", query(s, "zyxw-pinned-vuts", "SELECT 1").status, 200)
	s.Stop(t)
	e2e.Lacks(t, s.Stderr.String(), "zyxw", "vuts", "Token:")
}

func TestGreedyAgentLeavesRoomOnASharedPool(t *testing.T) {
	db := testdb.Postgres15.New(t, shopScript)
	s := e2e.HTTP(t, e2e.YAML(t, noLimit+withMetrics+source(db)+"agents:\n"+agent("greedy", "{db: {}}")+agent("modest", "{db: {}}")))
	e2e.Holds(t, query(s, "modest", salaries).Text, "5000")
	release := hold(t, db, "LOCK orders")
	var stuck []<-chan answer
	for range 20 {
		stuck = append(stuck, inBackground(func() answer { return query(s, "greedy", "SELECT note FROM orders") }))
	}
	e2e.Eventually(t, "all its calls are in", func() bool { return strings.Contains(scrape(t, s), "calls_in_flight 20") })
	e2e.Holds(t, query(s, "modest", salaries).Text, "5000")
	release()
	for _, done := range stuck {
		e2e.Holds(t, (<-done).Text, "seven")
	}
}
