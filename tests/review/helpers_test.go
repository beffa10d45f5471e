// Package review tests the lock, the audit commands and the report page, through the binary.
package review

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shop = `
CREATE TABLE users (id integer PRIMARY KEY, tenant_id integer, name varchar(20), phone varchar(20), ssn varchar(20));
CREATE TABLE orders (id integer PRIMARY KEY, tenant_id integer, user_id integer REFERENCES users (id), status varchar(20) DEFAULT 'hush-default');
CREATE TABLE countries (code varchar(2) PRIMARY KEY);
CREATE TABLE payroll (id integer PRIMARY KEY, salary integer);
CREATE VIEW codes AS SELECT code FROM countries WHERE code <> 'hush-literal';
CREATE VIEW ssns AS SELECT id, ssn AS number FROM users;
INSERT INTO users VALUES (1, 7, 'hush-row', '555', 'S1'), (2, 8, 'Bob', '556', 'S2');
INSERT INTO orders VALUES (1, 7, 1, 'open'), (2, 7, 1, 'open'), (3, 8, 2, 'open');
INSERT INTO countries VALUES ('NO');
INSERT INTO payroll VALUES (1, 5000)`

const allScopes = "[schema:read, tables:read, tables:write, query:raw]"

// A folder holds a config. Only its live commands are given the source's URL.
type folder struct {
	t   *testing.T
	dir string
	url string
}

func newFolder(t *testing.T, url, config string) *folder {
	f := &folder{t, t.TempDir(), url}
	f.write("mcpolyglot.yaml", config)
	return f
}

func (f *folder) write(name, content string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
		f.t.Fatal("cannot write ", path)
	}
}

func (f *folder) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(data)
}

func (f *folder) replace(name, old, now string) {
	f.t.Helper()
	holds(f.t, f.read(name), old)
	f.write(name, strings.Replace(f.read(name), old, now, 1))
}

func (f *folder) command(live bool, args ...string) e2e.Command {
	c := e2e.Command{Args: args, Dir: f.dir, Env: []string{"PGHOST=" + f.dir}}
	if live {
		c.Env = append(c.Env, "URL="+f.url)
	}
	return c
}

func (f *folder) run(live bool, status int, args ...string) string {
	f.t.Helper()
	out := f.command(live, args...).Run(f.t)
	if out.Code != status {
		f.t.Fatalf("%v: status %d, want %d\n%.4000s%.4000s", args, out.Code, status, out.Stdout, out.Stderr)
	}
	return out.Stdout + out.Stderr
}

func (f *folder) offline(status int, args ...string) string {
	f.t.Helper()
	return f.run(false, status, args...)
}

func (f *folder) live(status int, args ...string) string {
	f.t.Helper()
	return f.run(true, status, args...)
}

// holds checks that a text has each phrase, and none of those that start with "!".
func holds(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		phrase, absent := strings.CutPrefix(phrase, "!")
		if strings.Contains(text, phrase) == absent {
			t.Errorf("%q: present is %v, in\n%.5000s", phrase, absent, text)
		}
	}
}

func token(name string) string { return fmt.Sprintf("tokens: [{hash: %q}]", e2e.Hash(name)) }

// runMongo runs database commands that are written in Extended JSON.
func runMongo(t *testing.T, db *testdb.DB, commands ...string) {
	t.Helper()
	for _, text := range commands {
		var command bson.D
		err := bson.UnmarshalExtJSON([]byte(text), false, &command)
		if err == nil {
			err = db.Mongo.RunCommand(t.Context(), command).Err()
		}
		if err != nil {
			t.Fatalf("%.200s: %v", text, err)
		}
	}
}
