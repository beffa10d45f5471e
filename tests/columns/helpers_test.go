// Package columns tests masks and JSON keys through the binary, on every SQL engine.
package columns

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const key = "a key of more than thirty-two bytes"

// refused is the answer of a statement that the policy does not allow.
const refused = "<refused>"

type gateway struct {
	*e2e.Client
	engine *testdb.Engine
}

// serve takes the source's further keys as YAML, without braces.
func serve(t *testing.T, db *testdb.DB, keys string) gateway {
	config := fmt.Sprintf(`{security: {key: %q}, audit: {console: false}, rateLimit: {defaultPerMinute: 100000},
		sources: {db: {kind: %s, url: %q, limits: {timeoutMs: 60000}, scopes: [schema:read, tables:read, tables:write, query:raw], %s}}}`,
		key, db.Engine.Kind, db.URL, keys)
	return gateway{e2e.Stdio(t, e2e.YAML(t, strings.ReplaceAll(config, "\t", " "))), db.Engine}
}

func (g gateway) call(t *testing.T, tool, sql string, params ...any) e2e.Reply {
	t.Helper()
	for n := 1; g.engine.Dialect == "postgres" && n <= len(params); n++ {
		sql = strings.Replace(sql, "?", "$"+strconv.Itoa(n), 1)
	}
	args := e2e.Args{"sql": sql}
	if params != nil {
		args["params"] = params
	}
	return g.Call(t, "db_"+tool, args)
}

// want checks a statement's answer: rows split by ";" of cells split by ",", or for a write the rows affected.
func (g gateway) want(t *testing.T, sql, want string, params ...any) {
	t.Helper()
	tool := "execute"
	if strings.HasPrefix(sql, "SELECT") || strings.HasPrefix(sql, "WITH") {
		tool = "query"
	}
	reply := g.call(t, tool, sql, params...)
	got := reply.Text
	switch {
	case reply.Code == "forbidden.policy" && !strings.Contains(reply.Text, "could not confirm"):
		got = refused
	case reply.IsError:
	case tool == "execute" && !strings.Contains(sql, "RETURNING"):
		got = strconv.Itoa(reply.Table(t).RowsAffected)
	default:
		var lines []string
		for _, row := range reply.Table(t).Text() {
			lines = append(lines, strings.Join(row, ","))
		}
		got = strings.Join(lines, ";")
	}
	if got != want {
		t.Errorf("%s\n got %s\nwant %s\n%s", sql, got, want, reply.Text)
	}
}

func pick(e *testdb.Engine, postgres, mysql, sqlite string) string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[e.Dialect]
}

func onEvery(t *testing.T, body func(*testing.T, *testdb.Engine)) {
	t.Parallel()
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		body(t, e)
	})
}
