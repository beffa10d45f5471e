package sqlproof

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var printedGrant = regexp.MustCompile(`GRANT .* TO `)

func TestDoctorsGrantsAreAllThatAPolicyNeeds(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE docs (id int PRIMARY KEY); INSERT INTO docs VALUES (1), (2);
			CREATE TABLE members (id int); INSERT INTO members VALUES (1); CREATE TABLE secrets (id int)`)
		db.AdminExec(t, "CREATE FUNCTION twice (i int) RETURNS int "+pick(e, "", "DETERMINISTIC", "")+" RETURN i * 2")
		s := source{Policy: &policy{Tables: byTable{"secrets": "none", "members": "none"}, Functions: []string{"twice"},
			RowFilters: byTable{"docs": "id IN (SELECT id FROM members)"}}}
		doctor := func() string { return e2e.Run(t, "doctor", "-c", e2e.JSON(t, configFor(db, s))).Stdout }

		user := db.Name + "_least"
		db.AdminExec(t, "CREATE USER "+user+pick(e, " PASSWORD '", " IDENTIFIED BY '", "")+testdb.Password+"'")
		s.URL = strings.Replace(db.URL, db.Name+":", pick(e, "postgres:", "admin:", ""), 1)
		for _, grant := range printedGrant.FindAllString(doctor(), -1) {
			db.AdminExec(t, grant+user)
		}
		s.URL = strings.Replace(db.URL, db.Name+":", user+":", 1)
		if report := doctor(); strings.Contains(report, "GRANT") {
			t.Errorf("doctor still says:\n%s", report)
		}
		serveSource(t, db, s).wantRows(t, "SELECT twice(id) FROM docs", "2")
	})
}

func TestDoctorTellsOfColumnGrants(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE docs (id int PRIMARY KEY, body text, draft int, KEY (draft))")
		user := db.Name + "_columns"
		db.AdminExec(t, "CREATE USER "+user+" IDENTIFIED BY '"+testdb.Password+"'; GRANT SELECT (id, body) ON docs TO "+user)
		s := source{URL: strings.Replace(db.URL, db.Name+":", user+":", 1), Policy: &policy{MaskColumns: []string{"*.pw"}}}
		if report := e2e.Run(t, "doctor", "-c", e2e.JSON(t, configFor(db, s))).Stdout; !strings.Contains(report, "GRANT REFERENCES") {
			t.Errorf("doctor says:\n%s", report)
		}
		described := serveSource(t, db, s).Call(t, "db_describe_table", e2e.Args{"name": "docs"})
		if described.IsError || regexp.MustCompile(`draft|pw|no grant`).MatchString(described.Text) {
			t.Errorf("the table is described as:\n%s", described.Text)
		}
	})
}

func TestAPreviewOfARowWhoseLargeKeyIsATextParameter(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE t (uid bigint, grp int, body text, PRIMARY KEY (uid, grp));
			INSERT INTO t VALUES (9007199254740993, 1, 'mine'), (9007199254740992, 2, 'theirs')`)
		g := serve(t, db, policy{Tables: byTable{"t": "write"}, MaxWritesPerCall: 5,
			RowFilters: byTable{"t": "uid = 9007199254740993 OR grp IN (SELECT grp FROM t x WHERE x.uid = 9007199254740993)"}})
		reply := g.Call(t, "db_execute", e2e.Args{"sql": "INSERT INTO t VALUES (?, 2, 'fresh'), (?, 3, 'x')",
			"params": []string{"9007199254740993", "9007199254740993"}, "preview": true})
		if !strings.Contains(reply.Text, "fresh") || strings.Contains(reply.Text, "theirs") {
			t.Errorf("the preview is %s", reply.Text)
		}
	})
}
