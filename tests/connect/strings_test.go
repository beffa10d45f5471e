package connect

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// spelling fills in a database's own parts.
func spelling(db *testdb.DB) func(map[string]string) map[string]string {
	parts := strings.NewReplacer("URL_", db.URL, "REST", strings.SplitN(db.URL, "://", 2)[1], "NAME", db.Name, "PASS", testdb.Password,
		"ADDR", db.Server.Addr(), "PORT", fmt.Sprint(db.Server.Port), "ESCDIR", url.QueryEscape(db.Server.Dir), "DIR", db.Server.Dir)
	return func(cases map[string]string) map[string]string {
		filled := map[string]string{}
		for text, want := range cases {
			filled[parts.Replace(text)] = want
		}
		return filled
	}
}

func TestPostgresStrings(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, notes, `CREATE SCHEMA "App"; CREATE TABLE "App".notes AS SELECT 'of the app' AS body`)
	silent := testdb.NewProxy(t, db.Server.Addr())
	silent.Freeze()
	eachURL(t, "postgres", spelling(db)(map[string]string{
		"URL_?schema=public&pgbouncer=true&connection_limit=1&pool_timeout=5&supa=base-pooler.x&uselibpqcompat=true": "seven",
		"URL_?schema=App": "of the app",
		db.PgBouncer(t) + "?schema=App&pgbouncer=true":                           "of the app",
		"URL_?options=-c%20search_path%3D%22App%22":                              "of the app",
		"URL_?keepalives=1&keepalives_idle=30&gssencmode=disable":                "seven",
		"postgres://NAME:PASS@unresolved.invalid:PORT/NAME?hostaddr=127.0.0.1":   "seven",
		"postgres://NAME:PASS@ESCDIR:PORT/NAME":                                  "seven",
		"postgres://NAME:PASS@/NAME?host=DIR&port=PORT":                          "seven",
		"postgres://NAME:PASS@" + silent.Addr + ",ADDR/NAME?connect_timeout=5":   "seven",
		"postgres://NAME:PASS@ADDR,ESCDIR/NAME":                                  "seven",
		"postgresql+psycopg2://REST":                                             "seven",
		"jdbc:postgresql://ADDR/NAME?user=NAME&password=PASS&prepareThreshold=0": "seven",
		"host=127.0.0.1 port=PORT dbname=NAME user=NAME password='PASS'":         "seven",
		"Host=127.0.0.1;Port=PORT;Database=NAME;Username=NAME;Password=PASS;":    "seven",
		" DATABASE_URL=\"URL_\"\r":                                               "seven",
		"URL_?gssencmode=require":                                                "GSSAPI",
		"URL_?sslcrl=revoked.pem":                                                "sslcrl, which is not supported",
		"URL_?sslmode=sometimes":                                                 "sslmode must be",
		"URL_?connect_timeout=soon":                                              "invalid connect_timeout",
		"URL_?colour=blue":                                                       `unrecognized configuration parameter "colour"`,
		"mysql://REST":                                                           "starts with mysql",
		"Address=127.0.0.1;Database=NAME;Password=PASS":                          "names no host",
		"NAME:PASS@ADDR/NAME":                                                    "neither a URL",
	}))
}

func TestMySQLStrings(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, notes)
		eachURL(t, e.Kind, spelling(db)(map[string]string{
			"mysql+pymysql://REST?charset=utf8mb4":                                           "seven",
			"jdbc:mysql://ADDR/NAME?user=NAME&password=PASS&useSSL=false&autoReconnect=true": "seven",
			"Server=127.0.0.1;Port=PORT;Database=NAME;Uid=NAME;Pwd=PASS":                     "seven",
			"NAME:PASS@tcp(ADDR)/NAME?parseTime=true":                                        "seven",
			"mysql://NAME:PASS@localhost/NAME?unix_socket=DIR/mysql.sock":                    "seven",
			"URL_?connection_limit=5&pool_timeout=2":                                         "seven",
			"URL_?colour=blue":                                                               "the parameter colour",
			"mysql://NAME:wrong@ADDR/NAME":                                                   "Access denied",
			"postgres://REST":                                                                "starts with postgres",
		}))
	})
}

func TestPasswordsThatNeedNoEscaping(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, notes)
		const odd, worse = "a b[^ä 50%", `/?#@:'%41"`
		setPassword(t, db, odd)
		e2e.Holds(t, try(t, e.Kind, strings.Replace(db.URL, testdb.Password, odd, 1)), "seven")
		setPassword(t, db, worse)
		e2e.Holds(t, try(t, e.Kind, db.URL, fmt.Sprintf("password: %q", worse)), "seven")
	})
}

func TestSQLiteStrings(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t, notes)
	eachURL(t, "sqlite", map[string]string{
		"file:" + db.URL:                       "seven",
		"file://" + db.URL + "?immutable=1":    "seven",
		"sqlite+pysqlite:///" + db.URL:         "seven",
		"jdbc:sqlite:" + db.URL:                "seven",
		"file:" + db.URL + "?vfs=unix-dotfile": `"vfs" is not supported`,
	})
	const write = `{"sql":"DELETE FROM notes WHERE id = 1"}`
	e2e.Holds(t, run(t, config(t, "sqlite", "file:"+db.URL+"?mode=ro", "policy: {tables: {notes: write}}"), "call", "db_execute", write), "readonly")
}

func TestSQLiteInWALModeWithoutItsFiles(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t, "PRAGMA journal_mode = WAL", notes, "PRAGMA wal_checkpoint(TRUNCATE)")
	data, err := os.ReadFile(db.URL)
	testdb.Require(t, err)
	path := e2e.WriteFile(t, "copy.db", string(data))
	// Permissions do not bind root, so a link to nowhere stands in for a folder in which no file can be made.
	testdb.Require(t, os.Symlink(filepath.Join(path+".missing", "shm"), path+"-shm"))
	e2e.Holds(t, try(t, "sqlite", path), "WAL mode", "immutable=1")
	e2e.Holds(t, try(t, "sqlite", "file:"+path+"?immutable=1"), "seven")
}

func TestMongoStrings(t *testing.T) {
	t.Parallel()
	db := withNotes(t, shared(t, testdb.MongoDB))
	eachURL(t, "mongo", map[string]string{db.URL + "?minPoolSize=5&maxPoolSize=50": "seven", "MONGO_URL='" + db.URL + "'\r": "seven"})
}

func TestInitTakesOtherToolsStrings(t *testing.T) {
	t.Parallel()
	cases := spelling(testdb.Postgres15.New(t, notes))(map[string]string{
		"postgresql+psycopg2://REST":                                         "DATABASE_URL",
		"jdbc:postgresql://ADDR/NAME?user=NAME&password=PASS":                "DATABASE_URL",
		"password=PASS host=127.0.0.1 port=PORT dbname=NAME user=NAME":       "DATABASE_URL",
		"Host=127.0.0.1;Port=PORT;Database=NAME;Username=NAME;Password=PASS": "DATABASE_URL",
		`DATABASE_URL="URL_"`:                                                "DATABASE_URL",
		"file:" + testdb.SQLite.New(t, notes).URL + "?immutable=1":           "?immutable=1",
	})
	for address, want := range cases {
		dir := t.TempDir()
		out := e2e.Command{Args: []string{"init", address}, Dir: dir}.Run(t)
		written, _ := os.ReadFile(filepath.Join(dir, "mcpolyglot.yaml"))
		e2e.Holds(t, string(written)+out.Stderr, "notes", want)
		e2e.Lacks(t, string(written)+out.Stdout+out.Stderr, testdb.Password)
	}
}

func TestPathsAndHints(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	write := func(name, text string) {
		testdb.Require(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	validate := func(name string) string {
		out := e2e.Command{Args: []string{"doctor"}, Config: "~/" + name, Env: []string{"HOME=" + home}}.Run(t)
		return out.Stdout + out.Stderr
	}
	write("url", testdb.SQLite.New(t, notes).URL)
	write("home.yaml", configText("sqlite", "${file:~/url}"))
	e2e.Holds(t, validate("home.yaml"), "READY")

	write(".env", "SHOP_URL=hush")
	write("env.yaml", configText("sqlite", "${env:SHOP_URL}"))
	e2e.Holds(t, validate("env.yaml"), ".env is not read")

	write("kind.yaml", configText("mssql", "x"))
	e2e.Holds(t, validate("kind.yaml"), "not supported")
	e2e.Lacks(t, validate("kind.yaml"), "did you mean")
}
