package sqlproof

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	refusedByPolicy = "forbidden.policy"
	mask            = "[REDACTED]"
)

// The parts of the config language that these tests use.
type (
	config struct {
		Sources    map[string]source `json:"sources"`
		Guardrails *policy           `json:"guardrails,omitempty"`
		Roles      map[string]agent  `json:"roles,omitempty"`
		Agents     map[string]agent  `json:"agents,omitempty"`
		RateLimit  map[string]int    `json:"rateLimit"`
		Audit      audit             `json:"audit"`
	}
	audit struct {
		Console bool   `json:"console"`
		Path    string `json:"path,omitempty"`
	}
	source struct {
		Kind   string              `json:"kind,omitempty"`
		URL    string              `json:"url,omitempty"`
		Scopes []string            `json:"scopes,omitempty"`
		Limits limits              `json:"limits,omitzero"`
		Pool   map[string]bool     `json:"pool,omitempty"`
		Redact map[string][]string `json:"redact,omitempty"`
		Policy *policy             `json:"policy,omitempty"`
		// Queries maps names to definitions in a source, and lists names under an agent.
		Queries json.RawMessage `json:"queries,omitempty"`
	}
	limits struct {
		RowCap    int `json:"rowCap,omitempty"`
		TimeoutMs int `json:"timeoutMs,omitempty"`
		MaxBytes  int `json:"maxBytes,omitempty"`
	}
	policy struct {
		DefaultAccess    string   `json:"defaultAccess,omitempty"`
		Tables           byTable  `json:"tables,omitempty"`
		DenyColumns      []string `json:"denyColumns,omitempty"`
		MaskColumns      []string `json:"maskColumns,omitempty"`
		RowFilters       byTable  `json:"rowFilters,omitempty"`
		Unfiltered       []string `json:"unfiltered,omitempty"`
		Functions        []string `json:"functions,omitempty"`
		MaxWritesPerCall int      `json:"maxWritesPerCall,omitempty"`
	}
	agent struct {
		Role       string            `json:"role,omitempty"`
		Scopes     []string          `json:"scopes,omitempty"`
		Tokens     []map[string]any  `json:"tokens,omitempty"`
		Attributes map[string]any    `json:"attributes,omitempty"`
		Sources    map[string]source `json:"sources,omitempty"`
	}
	byTable = map[string]string
)

// configFor serves db as the source "db", with every scope and no rate limit to speak of.
func configFor(db *testdb.DB, s source) config {
	s.Kind = db.Engine.Kind
	if s.URL == "" {
		s.URL = db.URL
	}
	if s.Limits.TimeoutMs == 0 {
		s.Limits.TimeoutMs = 60_000
	}
	s.Scopes = []string{"schema:read", "tables:read", "tables:write", "query:raw"}
	return config{
		Sources:   map[string]source{"db": s},
		RateLimit: map[string]int{"defaultPerMinute": 10_000_000, "maxConcurrent": 100},
	}
}

// token is the credential of an agent whose token is its own name.
func token(name string) []map[string]any { return []map[string]any{{"hash": e2e.Hash(name)}} }

// under is a role's or an agent's policy on the one source.
func under(p *policy) map[string]source { return map[string]source{"db": {Policy: p}} }

// A gateway is a client of the source "db".
type gateway struct{ *e2e.Client }

func serveSource(t *testing.T, db *testdb.DB, s source) gateway {
	t.Helper()
	return gateway{e2e.Stdio(t, e2e.JSON(t, configFor(db, s)))}
}

func serve(t *testing.T, db *testdb.DB, p policy) gateway {
	t.Helper()
	return serveSource(t, db, source{Policy: &p})
}

func (g gateway) run(t *testing.T, tool, sql string, params ...any) e2e.Reply {
	t.Helper()
	args := e2e.Args{"sql": sql}
	if len(params) > 0 {
		args["params"] = params
	}
	return g.Call(t, "db_"+tool, args)
}

func (g gateway) query(t *testing.T, sql string, params ...any) e2e.Reply {
	t.Helper()
	return g.run(t, "query", sql, params...)
}

func (g gateway) execute(t *testing.T, sql string, params ...any) e2e.Reply {
	t.Helper()
	return g.run(t, "execute", sql, params...)
}

// wantRows checks a query's answer, written as rows split by ";" of cells split by ",".
func (g gateway) wantRows(t *testing.T, sql, want string) {
	t.Helper()
	if reply := g.query(t, sql); reply.IsError {
		t.Errorf("%s\nwas not answered: %s", sql, reply.Text)
	} else if got := flatten(reply.Table(t).Text()); got != want {
		t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (g gateway) wantRefusal(t *testing.T, tool, sql string) {
	t.Helper()
	if reply := g.run(t, tool, sql); !strings.HasPrefix(reply.Code, "forbidden.") {
		t.Errorf("%s\nwas not refused: %s", sql, reply.Text)
	}
}

func (g gateway) wantWrite(t *testing.T, sql string, rowsAffected int) {
	t.Helper()
	if reply := g.execute(t, sql); reply.IsError || reply.Table(t).RowsAffected != rowsAffected {
		t.Errorf("%s\nwant %d rows affected, got %s", sql, rowsAffected, reply.Text)
	}
}

// wantStored checks what the database itself holds.
func wantStored(t *testing.T, db *testdb.DB, sql, want string) {
	t.Helper()
	if got := flatten(db.Rows(t, sql)); got != want {
		t.Errorf("the database has\n%s\n got %s\nwant %s", sql, got, want)
	}
}

func flatten(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, ",")
	}
	return strings.Join(lines, ";")
}

func sorted(rows [][]string) [][]string {
	return slices.SortedFunc(slices.Values(rows), slices.Compare)
}

// placeholders rewrites each ? as the engine's own placeholder.
func placeholders(e *testdb.Engine, sql string) string {
	for n := 1; e.Dialect == "postgres" && strings.Contains(sql, "?"); n++ {
		sql = strings.Replace(sql, "?", "$"+strconv.Itoa(n), 1)
	}
	return sql
}

// pick returns the text for the engine's dialect.
func pick(e *testdb.Engine, postgres, mysql, sqlite string) string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[e.Dialect]
}

func jsonLines[T any](t *testing.T, text string) []T {
	t.Helper()
	var values []T
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		values = append(values, value)
	}
	return values
}

// onEvery runs a test on each SQL engine, side by side with the others.
func onEvery(t *testing.T, engines []*testdb.Engine, body func(*testing.T, *testdb.Engine)) {
	t.Parallel()
	testdb.Each(t, engines, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		body(t, e)
	})
}

// servers are the SQL engines that are reached over a network.
var servers = slices.Concat(testdb.Postgreses, testdb.MySQLs)
