package sqlproof

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func visits(e *testdb.Engine) string {
	return `CREATE TABLE visits (id bigint PRIMARY KEY, tenant_id int, page varchar(40), score decimal(6, 2), seen boolean, day date, at ` +
		pick(e, "timestamp", "datetime", "text") + `);
	INSERT INTO visits VALUES (1, 1, 'home', 1.5, true, '2024-01-01', '2024-01-01 09:00:00'), (2, 1, 'it''s', 2.5, false, '2024-02-29', '2024-02-29 23:30:00'),
		(9007199254740993, 2, 'cart', 9, false, '2024-03-01', '2024-03-01 00:00:00');`
}

const namedQueries = `{
	"by_id":    {"sql": "SELECT page FROM visits WHERE id = :id", "params": {"id": {"type": "integer"}}},
	"by_page":  {"sql": "SELECT id FROM visits WHERE page = :page AND page <> ':page'", "params": {"page": {"type": "string"}}},
	"by_score": {"sql": "SELECT page FROM visits WHERE score BETWEEN :score AND :score", "params": {"score": {"type": "number", "min": 0, "max": 5}}},
	"by_seen":  {"sql": "SELECT page FROM visits WHERE seen = :seen", "params": {"seen": {"type": "boolean"}}},
	"by_day":   {"sql": "SELECT page FROM visits WHERE day = :day", "params": {"day": {"type": "date"}}},
	"since":    {"sql": "SELECT page FROM visits WHERE at >= :at ORDER BY id", "params": {"at": {"type": "timestamp"}}},
	"among":    {"sql": "SELECT page FROM visits WHERE id IN (:ids) ORDER BY id", "params": {"ids": {"type": "integer", "list": true, "default": [2]}}},
	"first":    {"sql": "SELECT page FROM visits WHERE :page IS NULL OR page = :page ORDER BY id LIMIT :n",
	             "params": {"page": {"type": "string", "default": null, "enum": ["home", "cart"]}, "n": {"type": "integer", "default": 1}}},
	"mine":     {"sql": "SELECT page FROM visits WHERE tenant_id = :tenant", "params": {"tenant": {"type": "integer", "attribute": "tenant"}}},
	"bump":     {"sql": "UPDATE visits SET tenant_id = tenant_id + 10 WHERE id <= :id", "params": {"id": {"type": "integer"}}}
}`

func namedConfig(db *testdb.DB) config {
	return configFor(db, source{Queries: json.RawMessage(namedQueries), Policy: &policy{Tables: byTable{"visits": "write"}}})
}

func arguments(t *testing.T, text string) (args e2e.Args) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	testdb.Require(t, decoder.Decode(&args))
	return args
}

func TestNamedQueriesBindTypedArguments(t *testing.T) {
	const invalid = "invalid_argument"
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serveAgent(t, namedConfig(e.New(t, visits(e))), agent{Sources: under(nil), Attributes: map[string]any{"tenant": 2}})
		for _, c := range []struct{ tool, args, want string }{
			{"by_id", `{"id": 9007199254740993}`, "cart"},
			{"by_id", `{"id": 9007199254740992}`, ""},
			{"by_id", `{"id": "1"}`, "home"},
			{"by_id", `{"id": "1 OR 1 = 1"}`, invalid},
			{"by_id", `{"id": 1.5}`, invalid},
			{"by_id", `{}`, invalid},
			{"by_page", `{"page": "it's"}`, "2"},
			{"by_page", `{"page": "' OR ''='"}`, ""},
			{"by_score", `{"score": 2.5}`, "it's"},
			{"by_score", `{"score": 9}`, invalid},
			{"by_score", `{"score": -0.1}`, invalid},
			{"by_seen", `{"seen": true}`, "home"},
			{"by_day", `{"day": "2024-02-29"}`, "it's"},
			{"by_day", `{"day": "2023-02-29"}`, invalid},
			{"since", `{"at": "2024-02-29T23:30:00"}`, "it's;cart"},
			{"since", `{"at": "2024-02-29T23:30:01"}`, "cart"},
			{"since", `{"at": "yesterday"}`, invalid},
			{"among", `{"ids": [1, 9007199254740993]}`, "home;cart"},
			{"among", `{"ids": "[1]"}`, "home"},
			{"among", `{}`, "it's"},
			{"among", `{"ids": ["x"]}`, invalid},
			{"first", `{}`, "home"},
			{"first", `{"n": 2}`, "home;it's"},
			{"first", `{"page": "cart"}`, "cart"},
			{"first", `{"page": "other"}`, invalid},
			{"mine", `{}`, "cart"},
			{"mine", `{"tenant": 1}`, invalid},
		} {
			reply := g.Call(t, "db_"+c.tool, arguments(t, c.args))
			got := reply.Code
			if !reply.IsError {
				got = flatten(reply.Table(t).Text())
			}
			if got != c.want {
				t.Errorf("%s %s: want %q, got %s", c.tool, c.args, c.want, reply.Text)
			}
		}
	})
}

func TestANamedWriteKeepsTheLimitsOfExecute(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, visits(e))
		g := gateway{e2e.Stdio(t, e2e.JSON(t, namedConfig(db)))}
		g.Call(t, "db_bump", e2e.Args{"id": 2}).WantError(t, refusedByPolicy, "maxWritesPerCall is 1")
		for range 2 {
			if reply := g.Call(t, "db_bump", e2e.Args{"id": 1, "idempotencyKey": "once"}); reply.Table(t).RowsAffected != 1 {
				t.Errorf("got %s", reply.Text)
			}
		}
		wantStored(t, db, "SELECT tenant_id FROM visits ORDER BY id", "11;1;2")
	})
}

func TestNamedQueriesFollowTheCallersPolicy(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		c := namedConfig(e.New(t, visits(e)))
		narrow := source{
			Queries: json.RawMessage(`["by_id", "by_score", "bump"]`),
			Policy:  &policy{DenyColumns: []string{"visits.score"}, RowFilters: byTable{"visits": "tenant_id = 2"}},
		}
		g := serveAgent(t, c, agent{Scopes: []string{"tables:read"}, Sources: map[string]source{"db": narrow}})
		if tools := g.ToolNames(t); !slices.Equal(tools, []string{"db_by_id"}) {
			t.Errorf("the tools are %q", tools)
		}
		if reply := g.Call(t, "db_by_id", e2e.Args{"id": 1}); len(reply.Table(t).Rows) != 0 {
			t.Errorf("a filtered row shows: %s", reply.Text)
		}
		for tool, args := range map[string]e2e.Args{"db_by_score": {"score": 1}, "db_by_day": {"day": "2024-03-01"}, "db_bump": {"id": 1}} {
			if reply, err := g.Try(t.Context(), tool, args); err == nil && !reply.IsError {
				t.Errorf("the unlisted %s gave %s", tool, reply.Text)
			}
		}
	})
}

// A plan for all values converts a numeric to a float only once it has found a row.
func TestADeclaredTypeIsNotConvertedOnHiddenRows(t *testing.T) {
	const find = `{"find": {"sql": "SELECT id FROM t WHERE id = :id AND f > :min", "params": {"id": {"type": "integer"}, "min": {"type": "number"}}}}`
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.PostgresNew}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE m (tenant int); INSERT INTO m VALUES (1);
			CREATE TABLE t (id int PRIMARY KEY, f float8, tenant int); INSERT INTO t VALUES (1, 1, 1), (7, 1, 2)`)
		filtered := &policy{RowFilters: byTable{"t": "tenant IN (SELECT m.tenant FROM m)"}}
		g := serveSource(t, db, source{Queries: json.RawMessage(find), Policy: filtered})
		for range 7 {
			g.Call(t, "db_find", e2e.Args{"id": 7, "min": 1}).Table(t)
		}
		hidden := g.Call(t, "db_find", arguments(t, `{"id": 7, "min": 1e400}`))
		missing := g.Call(t, "db_find", arguments(t, `{"id": 8, "min": 1e400}`))
		if hidden.Code != missing.Code {
			t.Errorf("a hidden row gives %.100s, and a missing one %.100s", hidden.Text, missing.Text)
		}
	})
}

func TestValidateLivePreparesNamedQueries(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, visits(e))
		path := e2e.JSON(t, namedConfig(db))
		if out := e2e.Run(t, "validate", "--live", "-c", path); out.Code != 0 {
			t.Errorf("good queries: %+v", out)
		}
		wantStored(t, db, "SELECT max(tenant_id) FROM visits", "2")
		db.Exec(t, "ALTER TABLE visits DROP COLUMN seen")
		if out := e2e.Run(t, "validate", "--live", "-c", path); out.Code != 1 || !strings.Contains(out.Stdout+out.Stderr, "by_seen") {
			t.Errorf("a query on a dropped column: %+v", out)
		}
	})
}
