package writes

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestRowsInAHiddenOrderCanBeApproved(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		setup := pick(e,
			"CREATE TABLE w (id int, code text, n int) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF w DEFAULT",
			"CREATE TABLE w (id int PRIMARY KEY, code varchar(9) NOT NULL UNIQUE, n int)",
			"CREATE TABLE w (id integer PRIMARY KEY, code text, n int)")
		s := approving(t, e, setup+"; INSERT INTO w VALUES (1, 'b', 0), (2, 'a', 0)", "denyColumns: [w.id], ")
		for _, sql := range []string{"UPDATE w SET n = 1 WHERE n = 0", "DELETE FROM w WHERE n = 1"} {
			wantReply(t, s.execute(t, s.approved(t, s.sql(sql))), `{"rowsAffected":2}`)
		}
	})
}

func TestALimitLeavesTheRowThatWasPreviewed(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, `CREATE TABLE w (id int PRIMARY KEY, k int, n int, KEY (k)); CREATE TABLE keyless (k int, KEY (k));
			INSERT INTO w WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200) SELECT n, 200 - n, 0 FROM s;
			INSERT INTO keyless SELECT k FROM w`)
		s := open(t, db, settings{tables: "w: write, keyless: write,"})
		for _, sql := range []string{"UPDATE w SET n = 1 WHERE k < 5 LIMIT 1", "DELETE FROM w WHERE k < 5 LIMIT 1"} {
			e2e.Holds(t, s.execute(t, with(s.sql(sql), "preview", true)).JSON, "196")
			wantReply(t, s.execute(t, s.sql(sql)), `{"rowsAffected":1}`)
		}
		s.wantStored(t, "SELECT count(*), sum(n) FROM w WHERE id > 196", "4 0")

		keyless := with(s.sql("DELETE FROM keyless WHERE k < 5 LIMIT 1"), "preview", true)
		e2e.Holds(t, s.execute(t, keyless).JSON, "which rows its LIMIT leaves")
	})
}
