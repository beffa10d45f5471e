package writes

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// script makes one call of statements that "; " parts.
func (s *shop) script(text string) e2e.Args {
	var statements []e2e.Args
	for sql := range strings.SplitSeq(text, "; ") {
		statements = append(statements, s.sql(sql))
	}
	return together(statements...)
}

// After its change each call would store the same values, but in other rows.
func TestAnApprovedValueCannotMoveToAnotherRow(t *testing.T) {
	const people = "CREATE TABLE w (id SERIAL_KEY, name varchar(9) DEFAULT 'x' UNIQUE, adm int)"
	const k, flip = "(SELECT k FROM pick)", "UPDATE pick SET k = 0"
	cases := []struct{ dialects, setup, sql, change string }{
		{"", people, "INSERT INTO w (name, adm) VALUES ('alice', " + k + "), ('mallory', 1 - " + k + ")", flip},
		{"postgres sqlite", people, "INSERT INTO w (name, adm) VALUES (coalesce('alice', cast(current_date AS text)), " + k + "), " +
			"(coalesce('mallory', cast(current_date AS text)), 1 - " + k + ")", flip},
		{"", people, "INSERT INTO w (adm, name) VALUES (0, NULL); INSERT INTO w (adm, name) VALUES (0, NULL); " +
			"UPDATE w SET adm = 1 WHERE id = (SELECT CASE k WHEN 1 THEN inserted_id(1) + 0 ELSE inserted_id(2) + 0 END FROM pick)", flip},
		{"mysql", people + "; INSERT INTO w VALUES (1, 'a', 0), (2, 'b', 0), (3, 'x', 0)",
			"UPDATE IGNORE w SET name = 'x' WHERE id < 3", "UPDATE w SET name = 'y' WHERE id = 3"},
		{"postgres", people + "; INSERT INTO w (name) VALUES ('mallory')",
			"INSERT INTO w (name, adm) VALUES (DEFAULT, 1), ('alice', 1), ('mallory', 1) ON CONFLICT DO NOTHING", "UPDATE w SET name = 'alice'"},
		{"sqlite", "CREATE TABLE w (id text PRIMARY KEY, v int, owner text); INSERT INTO w VALUES (NULL, 1, 'mallory'), (NULL, 0, 'alice')",
			"UPDATE w SET v = CASE WHEN v = " + k + " THEN 5 ELSE 1000 END WHERE v >= 0", flip},
	}
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, c := range cases {
			onDialects(t, c.dialects, e, c.sql, func(t *testing.T) {
				s := approving(t, e, "CREATE TABLE pick (k int); INSERT INTO pick VALUES (1); "+c.setup, "")
				repeat := s.approved(t, s.script(c.sql))
				s.db.Exec(t, c.change)
				s.execute(t, repeat).WantError(t, "approval_stale")
				e2e.Holds(t, s.execute(t, s.approved(t, s.script(c.sql))).JSON, "rowsAffected")
			})
		}
	})
}

func TestWhatVariesBetweenRunsIsStillApproved(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		now, chance := pick(e, "now()", "NOW(6)", "strftime('%H:%M:%f', 'now')"), pick(e, "random()", "RAND()", "random()")
		s := approving(t, e, "CREATE TABLE w (id SERIAL_KEY, n int, at varchar(40), salt double precision DEFAULT ("+chance+"))", "")
		const most = "(SELECT max(balance) FROM wallets)"
		calls := []string{
			"INSERT INTO w (n, at) VALUES (1, " + now + "), (2, NULL); UPDATE w SET n = n + 1 WHERE n > 0",
			"INSERT INTO w (n, at) VALUES (" + most + ", " + now + "), (7, " + now + ")",
			"INSERT INTO w (n) VALUES (9); INSERT INTO items (order_id, sku) VALUES (inserted_id(1), (SELECT max(sku) FROM stock)), (inserted_id(1), 'b')",
		}
		if e.Dialect != "sqlite" {
			calls = append(calls, "INSERT INTO w (n, salt) VALUES (1, DEFAULT), (2, 0.5)")
		}
		for _, call := range calls {
			e2e.Holds(t, s.execute(t, s.approved(t, s.script(call))).JSON, "rowsAffected")
		}
		if e.Dialect == "postgres" {
			s = approving(t, e, `CREATE TABLE w (id int PRIMARY KEY, at text); INSERT INTO w VALUES (1);
				CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at = now(); RETURN NEW; END';
				CREATE TRIGGER stamp BEFORE UPDATE ON w FOR EACH ROW EXECUTE FUNCTION stamp()`, "")
			wantReply(t, s.execute(t, s.approved(t, s.sql("UPDATE w SET at = 'noon' WHERE id = 1"))), `{"rowsAffected":1}`)
		}
	})
}

func TestKeysInHexAreNotTakenForNull(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		onDialects(t, "mysql", e, "insert", func(t *testing.T) {
			s := approving(t, e, "CREATE TABLE w (id SERIAL_KEY, v int); INSERT INTO w VALUES (1, 0), (2, 0), (20, 0), (21, 0)", "")
			_, after := s.shown(t, idOf(t, s.execute(t, s.sql("INSERT INTO w VALUES (0x03, 7), (b'100', 8)"))))
			wantRows(t, "after", after, "3 7; 4 8")
		})
	})
}

func TestAnInsertedIDIsTheKeyOfTheRowThatWasWritten(t *testing.T) {
	const use = "; INSERT INTO c VALUES (inserted_id(1))"
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		roomy := settings{tables: "w: write, c: write,", policy: "maxWritesPerCall: 5"}
		onDialects(t, "mysql", e, "upsert", func(t *testing.T) {
			s := open(t, newDB(t, e, "CREATE TABLE w (id SERIAL_KEY, email varchar(9) UNIQUE, n int); INSERT INTO w VALUES (2, 'b', 0), (3, 'c', 0); CREATE TABLE c (id int)"), roomy)
			s.execute(t, s.script("INSERT INTO w VALUES (2.2, 'c', 5) ON DUPLICATE KEY UPDATE n = 5"+use)).WantError(t, "invalid_argument", "several keys")
			s.execute(t, s.script("INSERT INTO w VALUES (NULL, lower('C'), 5) ON DUPLICATE KEY UPDATE n = 5"+use))
			s.execute(t, s.script("INSERT INTO w VALUES (2, 'z', 5) ON DUPLICATE KEY UPDATE email = VALUES(email)"+use))
			s.wantStored(t, "SELECT id FROM c ORDER BY id", "2; 3")
		})
		onDialects(t, "sqlite", e, "long integer", func(t *testing.T) {
			s := open(t, newDB(t, e, "CREATE TABLE w (id PRIMARY KEY); CREATE TABLE c (id)"), roomy)
			s.execute(t, s.script("INSERT INTO w VALUES (9007199254740993)"+use))
			s.execute(t, s.script("INSERT INTO w VALUES ('9007199254740995')"+use))
			s.wantStored(t, "SELECT count(*) FROM c JOIN w USING (id)", "2")
		})
	})
}

func TestAPreviewRedactsTextWithAnInvalidByte(t *testing.T) {
	t.Parallel()
	s := approving(t, testdb.SQLite, "CREATE TABLE w (id int PRIMARY KEY, a text, n int); INSERT INTO w VALUES (1, 'ann@example.com ' || CAST(x'ff' AS text), 0)", "")
	reply := s.execute(t, with(s.sql("UPDATE w SET n = 1 WHERE id = 1"), "preview", true))
	e2e.Holds(t, reply.JSON, "[REDACTED:email]")
	e2e.Lacks(t, reply.JSON, "ann@")
}
