// Package connect tests the ways to reach a database, through the built binary and against real servers on loopback.
package connect

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A misread URL must not reach the machine's own Postgres.
func TestMain(m *testing.M) {
	dir, err := testdb.TempDir("nowhere")
	if err != nil {
		panic(err)
	}
	os.Setenv("PGHOST", dir)
	os.Exit(m.Run())
}

const notes = "CREATE TABLE notes (id int PRIMARY KEY, tenant int, body varchar(50)); INSERT INTO notes VALUES (1, 7, 'seven'), (2, 8, 'eight');"

// config serves one source, db. Each extra is a key of the source, or after "\n" of the config.
func config(t *testing.T, kind, url string, extra ...string) string {
	return e2e.YAML(t, configText(kind, url, extra...))
}

func configText(kind, url string, extra ...string) string {
	return fmt.Sprintf("audit: {console: false}\nrateLimit: {defaultPerMinute: 100000, maxConcurrent: 50}\nsources:\n  db:\n    kind: %s\n    url: %q\n"+
		"    scopes: [schema:read, tables:read, tables:write, query:raw]\n    %s\n", kind, url, strings.Join(extra, "\n    "))
}

// withNotes makes a database that has the table or collection notes.
func withNotes(t *testing.T, s *testdb.Server) *testdb.DB {
	if s.Engine != testdb.MongoDB {
		return s.New(t, notes)
	}
	db := s.New(t)
	_, err := db.Mongo.Collection("notes").InsertOne(t.Context(), map[string]string{"body": "seven"})
	testdb.Require(t, err)
	return db
}

func shared(t *testing.T, e *testdb.Engine) *testdb.Server { return e.New(t).Server }

func readNotes(kind string) (tool, args string) {
	if kind == "mongo" {
		return "db_find", `{"collection":"notes"}`
	}
	return "db_query", `{"sql":"SELECT body FROM notes"}`
}

// try reads the notes with `call`, and returns all that it printed.
func try(t *testing.T, kind, url string, extra ...string) string {
	t.Helper()
	tool, args := readNotes(kind)
	return run(t, config(t, kind, url, extra...), "call", tool, args)
}

func run(t *testing.T, config string, args ...string) string {
	t.Helper()
	out := e2e.Command{Config: config, Args: args}.Run(t)
	return out.Stdout + out.Stderr
}

func read(t *testing.T, c *e2e.Client, kind string) string {
	t.Helper()
	if kind == "mongo" {
		return c.Call(t, "db_find", e2e.Args{"collection": "notes"}).Text
	}
	return query(t, c, "SELECT body FROM notes").Text
}

func query(t *testing.T, c *e2e.Client, sql string) e2e.Reply {
	t.Helper()
	return c.Call(t, "db_query", e2e.Args{"sql": sql})
}

// eachURL checks that each URL's outcome holds its phrase, and never the password.
func eachURL(t *testing.T, kind string, cases map[string]string, extra ...string) {
	t.Helper()
	for url, phrase := range cases {
		got := try(t, kind, url, extra...)
		if !strings.Contains(got, phrase) || strings.Contains(got, testdb.Password) {
			t.Errorf("%s\nwant %q and no password in: %.700s", url, phrase, got)
		}
	}
}
