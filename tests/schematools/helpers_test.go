// Package schematools tests what a model learns of a schema: through the tools, and through the statements that it types by habit.
package schematools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// config serves a database as the source db. Each extra is a key of the source.
func config(t *testing.T, db *testdb.DB, extra ...string) string {
	return e2e.YAML(t, fmt.Sprintf("server: {rows: arrays}\naudit: {console: false}\nrateLimit: {defaultPerMinute: 100000}\n"+
		"sources:\n  db:\n    kind: %s\n    url: %q\n    %s\n", db.Engine.Kind, db.URL, strings.Join(extra, "\n    ")))
}

const reads = "scopes: [schema:read, tables:read, query:raw]"

func query(t *testing.T, c *e2e.Client, sql string, params ...any) e2e.Reply {
	t.Helper()
	return c.Call(t, "db_query", e2e.Args{"sql": sql, "params": params})
}

func describe(t *testing.T, c *e2e.Client, name string) string {
	t.Helper()
	return c.Call(t, "db_describe_table", e2e.Args{"name": name}).Text
}

// want checks that text holds each phrase, but for those that start with !, which it must lack.
func want(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %s in: %.1800s", phrase, text)
		}
	}
}

func onEach(t *testing.T, body func(*testing.T, *testdb.Engine)) {
	t.Parallel()
	testdb.Each(t, testdb.SQL, body)
}
