package connect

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

func setPassword(t *testing.T, db *testdb.DB, password string) {
	quoted := "'" + strings.ReplaceAll(password, "'", "''") + "'"
	switch db.Engine.Dialect {
	case "postgres":
		db.AdminExec(t, "ALTER ROLE "+db.Name+" PASSWORD "+quoted)
	case "mysql":
		db.AdminExec(t, "ALTER USER "+db.Name+" IDENTIFIED BY "+quoted)
	default:
		testdb.Require(t, db.Mongo.RunCommand(t.Context(), bson.D{{Key: "updateUser", Value: db.Name}, {Key: "pwd", Value: password}}).Err())
	}
}

// The command notes each run in a file beside the config, and prints another.
const command = `passwordCommand: [sh, -c, 'echo "$MCPOLYGLOT_DB_USER@$MCPOLYGLOT_DB_HOST" >> runs; cat token']`

func TestPasswordCommandRunsAgainWhenThePasswordHasChanged(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.MongoDB}, func(t *testing.T, e *testdb.Engine) {
		db := withNotes(t, shared(t, e))
		if e == testdb.MongoDB {
			testdb.Require(t, db.Mongo.RunCommand(t.Context(), bson.D{{Key: "createUser", Value: db.Name}, {Key: "pwd", Value: "x"}, {Key: "roles", Value: bson.A{"read"}}}).Err())
		}
		proxy := testdb.NewProxy(t, db.Server.Addr())
		scheme, _, _ := strings.Cut(db.URL, ":")
		path := config(t, e.Kind, fmt.Sprintf("%s://%s@%s/%[2]s", scheme, db.Name, proxy.Addr), command, "pool: {idleTimeoutMs: 20}")
		beside := func(name string) string { return filepath.Join(filepath.Dir(path), name) }
		rotate := func(password string) {
			setPassword(t, db, password)
			testdb.Require(t, os.WriteFile(beside("token"), []byte(password+"\n"), 0o600))
		}
		runs := func() string {
			text, _ := os.ReadFile(beside("runs"))
			return string(text)
		}

		rotate("first/@ token")
		for _, offline := range [][]string{{"validate"}, {"resolve"}, {"report", "-o", beside("report.html")}} {
			run(t, path, offline...)
		}
		e2e.Run(t, "diff", path, path)
		c := e2e.Stdio(t, path)
		if runs() != "" {
			t.Fatal("the command ran before a source was needed")
		}
		e2e.Holds(t, read(t, c, e.Kind), "seven")
		if want := db.Name + "@127.0.0.1\n"; runs() != want {
			t.Errorf("the runs are %q, want %q", runs(), want)
		}

		rotate("second token")
		e2e.Eventually(t, "a new connection runs the command again", func() bool {
			proxy.Drop()
			e2e.Holds(t, read(t, c, e.Kind), "seven")
			return strings.Count(runs(), "\n") >= 2
		})
		e2e.Lacks(t, c.Process.Stderr.String(), "token")
	})
}

func TestAFailingPasswordCommandPrintsNothing(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, notes)
	for command, phrase := range map[string]string{
		`[sh, -c, "echo hush; echo hush >&2; exit 3"]`: "exit status 3",
		`["no-such-program --key hush"]`:               "cannot be started",
		`[printf, 'hush\nhush\n']`:                     "on one line",
		`["true"]`:                                     "on one line",
		`[yes, hush]`:                                  "more than 64 KB",
		`[echo, hush]`:                                 "authentication failed",
		`[sh, -c, "echo hush; sleep 600"]`:             "has not ended in time",
		`[]`:                                           "must name a program",
		`"vault read hush"`:                            "in brackets",
	} {
		got := try(t, "postgres", db.URL, "passwordCommand: "+command)
		e2e.Holds(t, got, phrase)
		e2e.Lacks(t, got, "hush")
	}
	e2e.Holds(t, try(t, "postgres", db.URL, "password: a", "passwordCommand: [b]"), "keep one")
}

func TestDiffCountsEveryChangeOfConnection(t *testing.T) {
	t.Parallel()
	const ssh = "ssh: {host: bastion, user: a, keyFile: id}"
	for before, after := range map[string]string{
		"password: hush1":                       "password: hush2",
		"passwordCommand: [vault, hush1]":       "passwordCommand: [vault, hush2]",
		"readUrl: postgres://u:hush@a/db":       "readUrl: postgres://u:hush@b/db",
		ssh:                                     "ssh: {host: bastion, user: a, keyFile: id, knownHosts: other}",
		"verifyTls: true":                       "",
		"session: {role: reader}":               "",
		`session: {settings: {a.b: ":tenant"}}`: `session: {settings: {a.b: ":org"}}`,
		"session: {settings: {app.key: hush1}}": "session: {settings: {app.key: hush2}}",
	} {
		old := config(t, "postgres", "postgres://db/shop", before)
		out := e2e.Run(t, "diff", "--fail-on-widen", old, config(t, "postgres", "postgres://db/shop", after))
		e2e.Holds(t, strings.ToLower(out.Stdout), "widen")
		e2e.Lacks(t, out.Stdout+out.Stderr+run(t, old, "resolve"), "hush")
		if same := e2e.Run(t, "diff", "--fail-on-widen", old, config(t, "postgres", "postgres://db/shop", before)); same.Code != 0 || out.Code == 0 {
			t.Errorf("%s: diff exits with %d for the same in another folder, and %d for a change", before, same.Code, out.Code)
		}
	}
}
