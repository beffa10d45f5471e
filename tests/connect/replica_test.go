package connect

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestReadsGoToTheStandbyAndAreJudgedThere(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.Private(t, testdb.Replication...).New(t, notes, "ALTER TABLE notes ADD ssn text DEFAULT 'hush'")
	standby := db.Server.Standby(t)
	path := config(t, "postgres", db.URL, "readUrl: "+db.URLThrough(standby.Addr()), "policy: {tables: {notes: write}, denyColumns: [notes.ssn]}",
		`queries: {bodies: {sql: "SELECT body FROM notes"}, touch: {sql: "UPDATE notes SET tenant = 9 WHERE id = 2"}}`)
	report := run(t, path, "doctor")
	e2e.Holds(t, report, "url: no TLS", "readUrl: no TLS", "READY")
	e2e.Lacks(t, report, "standby")

	c := e2e.Stdio(t, path)
	e2e.Holds(t, c.Call(t, "db_describe_table", e2e.Args{"name": "notes"}).JSON, `"write"`)
	_, err := standby.Admin.Exec("SELECT pg_wal_replay_pause()")
	testdb.Require(t, err)
	e2e.Eventually(t, "the standby pauses", func() bool {
		var state string
		return standby.Admin.QueryRow("SELECT pg_get_wal_replay_pause_state()").Scan(&state) == nil && state == "paused"
	})
	const update = "UPDATE notes SET body = 'changed' WHERE id = 1"
	e2e.Holds(t, c.Call(t, "db_execute", e2e.Args{"sql": update}).JSON, `"rowsAffected":1`)
	e2e.Holds(t, c.Call(t, "db_touch", nil).JSON, `"rowsAffected":1`)
	e2e.Holds(t, read(t, c, "postgres")+c.Call(t, "db_bodies", nil).Text, "seven")
	e2e.Lacks(t, read(t, c, "postgres")+c.Call(t, "db_bodies", nil).Text, "changed")
	e2e.Holds(t, c.Call(t, "db_execute", e2e.Args{"sql": "UPDATE notes SET body = 'again' WHERE id = 1", "preview": true}).Text, "changed")

	// The primary has a column that the standby still lacks.
	db.Exec(t, "ALTER TABLE notes ADD extra text DEFAULT 'new'")
	e2e.Holds(t, c.Call(t, "db_execute", e2e.Args{"sql": "UPDATE notes SET extra = 'x' WHERE id = 1"}).JSON, `"rowsAffected":1`)
	all := query(t, c, "SELECT * FROM notes").Text
	e2e.Holds(t, all, "seven")
	e2e.Lacks(t, all, "extra", "hush")

	_, err = standby.Admin.Exec("SELECT pg_wal_replay_resume()")
	testdb.Require(t, err)
	e2e.Eventually(t, "the standby catches up", func() bool { return strings.Contains(query(t, c, "SELECT * FROM notes").Text, `"extra":"x"`) })

	standby.Stop()
	query(t, c, "SELECT body FROM notes").WantError(t, "unavailable")
	e2e.Holds(t, c.Call(t, "db_touch", nil).JSON, `"rowsAffected":1`)
	e2e.Holds(t, run(t, path, "doctor"), "its readUrl fails", "FAILED")
}

func TestAReplicaMayHaveItsOwnAccount(t *testing.T) {
	t.Parallel()
	primary, replica := testdb.MariaDB.New(t, notes), testdb.MariaDB.New(t, strings.Replace(notes, "seven", "copied", 1))
	setPassword(t, primary, "other")
	e2e.Holds(t, try(t, "mariadb", primary.URL, "password: other", "readUrl: "+replica.URL), "copied")
}
