// Package onboarding drives import, init, serve URL, doctor and report through the binary.
package onboarding

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shop = `
CREATE TABLE users (id integer PRIMARY KEY, name varchar(20), password_hash varchar(20), passenger_count integer);
CREATE TABLE orders (id integer PRIMARY KEY, tenant_id integer, footprint integer);
CREATE VIEW logins AS SELECT name, password_hash AS proof FROM users;
CREATE VIEW latest_logins AS SELECT * FROM logins;
CREATE VIEW order_ids AS SELECT id FROM orders;
INSERT INTO users VALUES (1, 'Ada', 'hunter2', 3);
INSERT INTO orders VALUES (10, 7, 5);`

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// run fails the test unless the command exits with this code.
func run(t *testing.T, code int, command e2e.Command) e2e.Output {
	t.Helper()
	out := command.Run(t)
	if out.Code != code {
		t.Fatalf("%v: exit %d, want %d\n%s%s", command.Args, out.Code, code, out.Stdout, out.Stderr)
	}
	return out
}

func wantAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func wantNone(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("want no %q in:\n%s", phrase, text)
		}
	}
}

// wantShopGuarded checks the shop, whose one user shows under this name.
func wantShopGuarded(t *testing.T, c *e2e.Client, tool, name string) {
	t.Helper()
	for sql, want := range map[string]string{"SELECT * FROM users": "[[1 " + name + " 3]]", "SELECT * FROM orders": "[[10 7 5]]", "SELECT * FROM order_ids": "[[10]]"} {
		if got := fmt.Sprint(c.Call(t, tool, e2e.Args{"sql": sql}).Table(t).Text()); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	for _, sql := range []string{"SELECT password_hash FROM users", "SELECT * FROM logins", "SELECT * FROM latest_logins", "DELETE FROM orders WHERE id = 10"} {
		if reply := c.Call(t, tool, e2e.Args{"sql": sql}); !strings.HasPrefix(reply.Code, "forbidden.") {
			t.Errorf("%s: got %s", sql, reply.Text)
		}
	}
	wantNone(t, fmt.Sprint(c.ToolNames(t)), "execute")
}

func defaultID(e *testdb.Engine) string {
	if e == testdb.SQLite {
		return "sqlite.local"
	}
	return e.Kind + ".main"
}

func TestInitServesAtOnce(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		for _, format := range []string{"yaml", "cue"} {
			dir := t.TempDir()
			initialize := e2e.Command{Args: []string{"init", db.URL, "--cwd", dir, "--format", format}}
			out := run(t, 0, initialize)
			written := read(t, filepath.Join(dir, "mcpolyglot."+format))
			wantNone(t, written+out.Stdout+out.Stderr, testdb.Password, "passenger_count", "footprint")
			wantAll(t, written, "arrays", "users.password_hash", "tests")
			wantAll(t, run(t, 1, initialize).Stderr, "already exists")
			run(t, 0, e2e.Command{Args: []string{"validate", "--strict"}, Dir: dir})

			// Start it as a client would, from what was printed.
			var pasted struct {
				MCPServers map[string]struct {
					Command string
					Args    []string
					Env     map[string]string
				}
			}
			if err := json.Unmarshal([]byte(out.Stdout), &pasted); err != nil {
				t.Fatal(err)
			}
			entry := pasted.MCPServers["mcpolyglot"]
			if !filepath.IsAbs(entry.Command) {
				t.Errorf("the command %q is not absolute", entry.Command)
			}
			var env []string
			for name := range entry.Env {
				env = append(env, name+"="+db.URL)
			}
			wantShopGuarded(t, e2e.Command{Args: entry.Args[1:], Env: env}.Stdio(t), defaultID(e)+".query", "[REDACTED]")
			wantAll(t, run(t, 0, e2e.Command{Args: []string{"doctor"}, Dir: dir, Env: env}).Stdout, "READY")
		}
	})
}

func TestServeURL(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		dir := t.TempDir()
		c := e2e.Command{Args: []string{e.New(t, shop).URL}, Dir: dir}.Stdio(t)
		wantShopGuarded(t, c, defaultID(e)+".query", "Ada")
		wantNone(t, c.Process.Stderr.String(), testdb.Password)
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("it wrote %v", files)
		}
	})
}

func TestServeSaysWhenItsArgumentIsAConfig(t *testing.T) {
	for _, name := range []string{"mcpolyglot.yaml", "mcpolyglot.config.ts", "policy.cue"} {
		file := e2e.WriteFile(t, name, "sources: {}")
		wantAll(t, run(t, 1, e2e.Command{Args: []string{"serve", file}}).Stderr, "serve -c "+file)
	}
}

func TestOddNamesStayText(t *testing.T) {
	db := testdb.SQLite.New(t, `CREATE TABLE "it's ""x""\: #y" (id, "api key"); CREATE TABLE "true" (id); CREATE TABLE "a*" (token);
		CREATE TABLE "${env:HOME}" (id); CREATE VIEW peek AS SELECT token AS t FROM "a*";
		INSERT INTO "it's ""x""\: #y" VALUES (1, 'hunter2'); INSERT INTO "a*" VALUES ('hunter2')`)
	commands := []e2e.Command{{Args: []string{db.URL}}}
	for _, format := range []string{"yaml", "cue"} {
		dir := t.TempDir()
		run(t, 0, e2e.Command{Args: []string{"init", db.URL, "--format", format}, Dir: dir})
		commands = append(commands, e2e.Command{Dir: dir})
	}
	for _, command := range commands {
		c := command.Stdio(t)
		if got := fmt.Sprint(c.Call(t, "sqlite_local_query", e2e.Args{"sql": `SELECT * FROM "it's ""x""\: #y"`}).Table(t).Text()); got != "[[1]]" {
			t.Errorf("got %s", got)
		}
		c.Call(t, "sqlite_local_query", e2e.Args{"sql": `SELECT * FROM "a*"`}).WantError(t, "forbidden.policy")
		c.Call(t, "sqlite_local_query", e2e.Args{"sql": `SELECT * FROM peek`}).WantError(t, "forbidden.policy")
	}
}

func TestBadAddressesWriteNothingAndShowNoPassword(t *testing.T) {
	db := testdb.Postgres15.New(t)
	for _, address := range []string{
		"absent.db", "oracle://app:hunter2@127.0.0.1/db", "host=127.0.0.1 password=hunter2", "${env:NOT_SET}",
		strings.Replace(db.URL, testdb.Password, "hunter2", 1),
	} {
		for _, command := range []string{"init", "serve"} {
			dir := t.TempDir()
			out := run(t, 1, e2e.Command{Args: []string{command, address}, Dir: dir})
			wantNone(t, out.Stdout+out.Stderr, "hunter2")
			if files, _ := os.ReadDir(dir); len(files) > 0 {
				t.Errorf("%s %s wrote %v", command, address, files)
			}
		}
	}
}

func TestWizard(t *testing.T) {
	db, dir := testdb.SQLite.New(t, shop), t.TempDir()
	path := filepath.Join(dir, "mcpolyglot.yaml")
	wizard := func(answers ...string) string {
		return run(t, 0, e2e.Command{Args: []string{"init"}, Dir: dir, Stdin: strings.Join(answers, "\n") + "\n"}).Stderr
	}
	wantAll(t, wizard(db.URL), "Cancelled")
	if _, err := os.Stat(path); err == nil {
		t.Fatal("a cancelled wizard wrote a config")
	}

	// Each question is first given a wrong answer.
	wantAll(t, wizard("absent.db", db.URL, "my shop", "shop", "9", "4", "x", "", "nothing", "users.name"), "4  orders", "left out order_ids")
	c := e2e.Command{Dir: dir}.Stdio(t)
	if got := fmt.Sprint(c.Call(t, "shop_query", e2e.Args{"sql": "SELECT * FROM users"}).Table(t).Text()); got != "[[1 3]]" {
		t.Errorf("got %s", got)
	}
	c.Call(t, "shop_query", e2e.Args{"sql": "SELECT * FROM order_ids"}).WantError(t, "forbidden.policy")

	before := read(t, path)
	if wantAll(t, wizard(""), "already exists", "Cancelled"); read(t, path) != before {
		t.Error("the config was replaced without a yes")
	}
	wizard("y", db.URL, "", "", "1-2", "")
	wantNone(t, read(t, path), "masks:", "*.*password_hash")
	run(t, 0, e2e.Command{Args: []string{"scan"}, Dir: dir})
	wantAll(t, e2e.Command{Dir: dir}.Stdio(t).Call(t, "sqlite_local_query", e2e.Args{"sql": "SELECT * FROM users"}).Text, "Ada", "hunter2")
}

func TestInitMongo(t *testing.T) {
	db, dir := testdb.MongoDB.New(t), t.TempDir()
	user := bson.M{"team": "Ada", "auth": bson.M{"passwordHash": "hunter2"}, "card": bson.M{"number": "hunter3"}}
	if _, err := db.Mongo.Collection("users").InsertOne(t.Context(), user); err != nil {
		t.Fatal(err)
	}
	if err := db.Mongo.CreateView(t.Context(), "logins", "users", bson.A{bson.M{"$project": bson.M{"proof": "$auth.passwordHash"}}}); err != nil {
		t.Fatal(err)
	}
	run(t, 0, e2e.Command{Args: []string{"init", db.URL}, Dir: dir})
	env := []string{"DATABASE_URL=" + db.URL}
	for _, command := range []e2e.Command{{Dir: dir, Env: env}, {Args: []string{db.URL}}} {
		c := command.Stdio(t)
		users := c.Call(t, "mongo_main_find", e2e.Args{"collection": "users"}).Text
		wantAll(t, users, "Ada")
		wantNone(t, users+c.Call(t, "mongo_main_find", e2e.Args{"collection": "logins"}).Text, "hunter")
	}
	wantAll(t, run(t, 0, e2e.Command{Args: []string{"doctor"}, Dir: dir, Env: env}).Stdout, "readable: users", "hidden: logins", "users.auth.passwordHash")
	wantAll(t, run(t, 0, e2e.Command{Args: []string{"report", "--live"}, Dir: dir, Env: env}).Stdout, "auth.passwordHash")
}

func TestInitOpenAPI(t *testing.T) {
	const spec = `{"openapi": "3.0.3", "info": {"title": "t", "version": "1"}, "servers": [{"url": "/v1"}], "paths": {"/me": {
		"get": {"operationId": "getMe", "responses": {"200": {"description": "d", "content": {"application/json": {"schema":
			{"type": "object", "properties": {"name": {"type": "string"}, "apiKey": {"type": "string"}}}}}}}},
		"delete": {"operationId": "deleteMe", "responses": {"204": {"description": "d"}}}}}}`
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, map[string]string{"/spec": spec, "/v1/me": `{"name": "Ada", "apiKey": "hunter2"}`}[r.URL.Path])
	}))
	defer api.Close()
	file := e2e.WriteFile(t, "spec.json", spec)
	wantAll(t, run(t, 1, e2e.Command{Args: []string{"init", file}}).Stderr, "--base-url")
	for _, args := range [][]string{{"init", api.URL + "/spec"}, {"init", file, "--base-url", api.URL + "/v1"}} {
		dir := t.TempDir()
		run(t, 0, e2e.Command{Args: args, Dir: dir})
		c := e2e.Command{Dir: dir}.Stdio(t)
		me := c.Call(t, "openapi_main_call", e2e.Args{"operationId": "getMe"}).Text
		wantAll(t, me, "Ada")
		wantNone(t, me+c.Call(t, "openapi_main_list_operations", e2e.Args{}).Text, "hunter2", "deleteMe")
		wantAll(t, run(t, 0, e2e.Command{Args: []string{"doctor"}, Dir: dir}).Stdout, "readable: getMe", "READY")
	}
}
