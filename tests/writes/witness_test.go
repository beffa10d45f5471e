package writes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// approving opens a gateway on which each write needs approval, and w is writable.
func approving(t *testing.T, e *testdb.Engine, setup, policy string) *shop {
	return open(t, newDB(t, e, setup), settings{tables: "w: write,", policy: policy + "maxWritesPerHour: 0, maxApprovedWrites: 100"})
}

func onDialects(t *testing.T, dialects string, e *testdb.Engine, name string, body func(*testing.T)) {
	if dialects == "" || strings.Contains(dialects, e.Dialect) {
		t.Run(name, body)
	}
}

// Each call is stale once pick has changed, and commits while it has not.
func TestAnApprovalIsBoundToAllThatIsNotProvedFixed(t *testing.T) {
	const k = "(SELECT k FROM pick)"
	cases := []struct{ dialects, columns, rows, sql string }{
		{"postgres", "doc jsonb", "(1, '{}')", "UPDATE w SET doc[" + k + "::text] = 'true' WHERE id > 0"},
		{"postgres", "doc jsonb", "", "INSERT INTO w (id, doc[" + k + "::text]) VALUES (1, '5')"},
		{"postgres sqlite", "at text", "(1, NULL), (2, NULL)", "INSERT INTO w (id) VALUES (1), (2) ON CONFLICT (id) DO UPDATE SET at = current_timestamp WHERE w.id = " + k},
		{"", "v int", "", "INSERT INTO w VALUES (1, 0), (2, 0); UPDATE w SET v = 1 WHERE id = " + k},
		{"mysql", "v int INVISIBLE", "(1)", "UPDATE w SET v = " + k + " WHERE id > 0"},
		{"sqlite", "v int", "(1, 0)", "UPDATE w SET v = 'pick'.'k' FROM pick WHERE id > 0"},
		{"sqlite", "v int", "(1, 0)", "UPDATE w SET v = CASE WHEN current_timestamp IS NULL THEN 0 ELSE 'pick'.'k' END FROM pick WHERE id > 0"},
		{"sqlite", "g AS (id), v int", "", "INSERT INTO w VALUES (1, " + k + ")"},
		{"sqlite", "v int", "(1, 0)", "UPDATE w SET rowid = 5 + " + k + " WHERE id > 0"},
		{"postgres", "v int", "(1, 0)", `UPDATE w SET v = "V" + 0 * extract(epoch FROM now()) FROM (SELECT k AS "V" FROM pick) p WHERE id > 0`},
		{"", "adm int", "", "INSERT INTO w VALUES (1, " + k + "), (2, 3 - " + k + ")"},
		{"", "v int", "", "INSERT INTO w VALUES (1, 0); INSERT INTO w VALUES (2, 0); UPDATE w SET v = 1 WHERE id = " + k},
		{"postgres", "b int, c int", "", "INSERT INTO w (id, b, c) VALUES (((SELECT p FROM pick p)).*, 5)"},
	}
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, c := range cases {
			onDialects(t, c.dialects, e, c.sql, func(t *testing.T) {
				setup := "CREATE TABLE pick (n int, k int); INSERT INTO pick VALUES (1, 1); CREATE TABLE w (id int PRIMARY KEY, " + c.columns + ")"
				if c.rows != "" {
					setup += "; INSERT INTO w VALUES " + c.rows
				}
				s := approving(t, e, setup, "")
				var statements []e2e.Args
				for sql := range strings.SplitSeq(c.sql, "; ") {
					statements = append(statements, s.sql(sql))
				}
				repeat := s.approved(t, together(statements...))
				s.db.Exec(t, "UPDATE pick SET k = 2")
				s.execute(t, repeat).WantError(t, "approval_stale")
				e2e.Holds(t, s.execute(t, s.approved(t, together(statements...))).JSON, "rowsAffected")
			})
		}
	})
}

func TestACTECannotPassForTheTarget(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		s := approving(t, e, "CREATE TABLE w (id int PRIMARY KEY, v int); INSERT INTO w VALUES (1, 500)", "")
		for _, sql := range []string{"UPDATE w SET v = 7 WHERE id > 0", "INSERT INTO w VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET v = excluded.v"} {
			before, after := s.shown(t, idOf(t, s.execute(t, s.sql("WITH w (id, v) AS (VALUES (1, 0)) "+sql))))
			wantRows(t, "before", before, "1 500")
			wantRows(t, "after", after, "1 7")
		}
	})
}

func TestRowsThatCannotBeAccountedForAreNotApproved(t *testing.T) {
	const keyed = "CREATE TABLE w (id int PRIMARY KEY, email varchar(9) UNIQUE, v int); INSERT INTO w VALUES (1, 'a', 10), (2, 'b', 900), (3, 'c', 10)"
	const swap = "UPDATE w SET v = CASE WHEN v = 10 THEN 0 ELSE 1000 END WHERE v > 0"
	const counted = "CREATE TABLE w (id int AUTO_INCREMENT PRIMARY KEY, v int); INSERT INTO w VALUES (1, 0), (2, 0), (20, 0), (21, 0)"
	cases := []struct{ dialects, setup, policy, sql string }{
		{"mysql", counted, "", "INSERT INTO w SELECT (SELECT max(id) FROM w x WHERE id < 20) + id, 7 FROM w WHERE id < 3"},
		{"mysql", counted, "", "INSERT INTO w VALUES (9.4 + 0e0, 7), (12.2 + 0e0, 7)"},
		{"mysql", counted, "", "INSERT INTO w VALUES (NULL, 7), (9, 7)"},
		{"mysql", counted, "", "INSERT INTO w SELECT IF(count(*) = 4, 5, 20), 7 FROM w"},
		{"mysql", counted, "", "INSERT INTO w VALUES (0x03, 7), (NULL, 7)"},
		{"postgres", "CREATE TABLE w (id int PRIMARY KEY, v int); CREATE TABLE heir (owner text) INHERITS (w); INSERT INTO w VALUES (1, 10); INSERT INTO heir VALUES (1, 20, 'm')", "", swap},
		{"postgres", "CREATE TABLE w (v int); CREATE TABLE heir (owner text) INHERITS (w); INSERT INTO heir VALUES (10, 'a'), (20, 'm')", "", swap},
		{"postgres sqlite", "CREATE TABLE w (id int PRIMARY KEY, kind int NOT NULL, live int, v int); CREATE UNIQUE INDEX one ON w (kind) WHERE live = 1;" +
			"INSERT INTO w VALUES (1, 1, 0, 10), (2, 1, 0, 20)", "denyColumns: [w.id], ", swap},
		{"mysql", keyed, "", "INSERT INTO w VALUES (1, 'c', 0), (2.2, 'q', 0) ON DUPLICATE KEY UPDATE v = 0"},
		{"mysql", keyed, "", "INSERT INTO w VALUES (2.2, 'q', 0) ON DUPLICATE KEY UPDATE email = 'q'"},
		{"mysql", keyed, "", "INSERT INTO w VALUES (1, 'c', 0), (7.2, NULL, 0) ON DUPLICATE KEY UPDATE v = 0"},
		{"postgres", keyed, "", "INSERT INTO w VALUES (2.2, 'q', 0) ON CONFLICT (id) DO UPDATE SET email = 'q'"},
		{"postgres sqlite", keyed, "denyColumns: [w.id, w.email], ", "UPDATE w SET v = 1000 - v WHERE v > 0"},
	}
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, c := range cases {
			onDialects(t, c.dialects, e, c.sql, func(t *testing.T) {
				s := approving(t, e, c.setup, c.policy)
				s.execute(t, s.sql(c.sql)).WantError(t, "forbidden.policy", "no approver could be shown")
			})
		}
	})
}

// With no key, only the table itself shows that the rows which were read beforehand are those that the write then met.
func TestRowsThatChanceChoosesAreThoseThatWereShown(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		s := approving(t, e, "CREATE TABLE w (v int); INSERT INTO w VALUES (1), (2)", "")
		chance := pick(e, "extract(microseconds FROM statement_timestamp())::int / 7 % 2", "", "abs(random()) % 2")
		for range 40 {
			call := s.sql("UPDATE w SET v = 0 WHERE v = (SELECT 1 + " + chance + ")")
			reply := s.execute(t, call)
			if reply.Code != "approval_required" {
				reply.WantError(t, "forbidden.policy", "other rows")
				continue
			}
			id := idOf(t, reply)
			before, _ := s.shown(t, id)
			s.mustDecide(t, id, "approve")
			if !s.execute(t, with(call, "approvalId", id)).IsError {
				s.wantStored(t, "SELECT 3 - sum(v) FROM w", string(before[0][0]))
				s.db.Exec(t, "DELETE FROM w; INSERT INTO w VALUES (1), (2)")
			}
		}
		steady := s.sql("UPDATE w SET v = v + 1 WHERE v IN (SELECT id FROM wallets)")
		wantReply(t, s.execute(t, s.approved(t, steady)), `{"rowsAffected":2}`)
	})
}

func TestAPreviewHasRowsOnlyForACallerWhoMayRead(t *testing.T) {
	t.Parallel()
	db := newDB(t, testdb.SQLite)
	const counts = `{"preview":true,"outcome":"commit","rowsAffected":1}`
	for scopes, rows := range map[string][2]bool{"": {}, "tables:read,": {true, false}, "tables:read, query:raw,": {true, true}} {
		config := settings{source: `queries: {top_up: {sql: "UPDATE wallets SET balance = 1 WHERE id = 2"}},`}.yaml(db)
		s := serve(t, db, e2e.YAML(t, strings.Replace(config, "tables:read, tables:write, query:raw", scopes+" tables:write", 1)))
		raw := s.execute(t, with(s.sql("UPDATE wallets SET balance = 1 WHERE id = 2"), "preview", true))
		for i, reply := range []e2e.Reply{raw, s.bot.Call(t, "shop_top_up", e2e.Args{"preview": true})} {
			if rows[i] {
				e2e.Holds(t, reply.JSON, "ben")
			} else {
				wantReply(t, reply, counts)
			}
		}
	}
}

func TestAnIDOfBytesIsNotStoredAsText(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite, "CREATE TABLE w (id UUID PRIMARY KEY DEFAULT (randomblob(16)), n)"), settings{tables: "w: write,", policy: "maxWritesPerCall: 5"})
	use := s.sql("UPDATE stock SET touched = inserted_id(1) WHERE sku = 'mug'")
	s.execute(t, together(s.sql("INSERT INTO w (n) VALUES (1)"), use)).WantError(t, "invalid_argument", "bytes")
	e2e.Holds(t, s.execute(t, together(s.sql("INSERT INTO w VALUES ('abcd', 1)"), use)).JSON, `"rowsAffected":2`)
	s.wantStored(t, "SELECT touched FROM stock WHERE sku = 'mug'", "abcd")
}

func TestADeferredConstraintIsOfTheWholeCall(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, "CREATE TABLE w (p int REFERENCES wallets DEFERRABLE INITIALLY DEFERRED); CREATE TABLE u (id int, org int"+
			pick(e, ", CONSTRAINT uq_name UNIQUE (id) DEFERRABLE INITIALLY DEFERRED", "", "")+"); INSERT INTO u VALUES (1, 2)")
		s := open(t, db, settings{tables: "w: write, u: write,", policy: `rowFilters: {u: "org = 1"}, maxWritesPerCall: 5`})
		orphan, other := s.sql("INSERT INTO w VALUES (5)"), s.sql("UPDATE stock SET quantity = 1 WHERE sku = 'mug'")
		code := pick(e, "23503", "", "SQLITE_CONSTRAINT_FOREIGNKEY")
		s.execute(t, with(orphan, "preview", true)).WantError(t, code)
		reply := s.execute(t, together(orphan, other))
		reply.WantError(t, code)
		e2e.Lacks(t, reply.Text, "Statement")
		e2e.Holds(t, s.execute(t, together(orphan, s.sql("INSERT INTO wallets VALUES (5, 'eve', 0)"))).JSON, `"rowsAffected":2`)
		if e.Dialect == "postgres" {
			reply = s.execute(t, together(s.sql("INSERT INTO u VALUES (1, 1)"), other))
			reply.WantError(t, "23505")
			e2e.Lacks(t, reply.Text, "uq_name", "Statement")
		}
	})
}

func TestTheCapOnLookupsCoversIDsAndDryRuns(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{policy: "masks: {orders.phone: lookup}, maxWritesPerCall: 5"})
	var phones []string
	for i := range 20 {
		phones = append(phones, fmt.Sprintf("'%d'", i))
	}
	const update = "UPDATE orders SET note = 'x' WHERE phone "
	twenty := s.sql(update + "IN (" + strings.Join(phones[1:], ", ") + ", '')")
	s.execute(t, together(twenty, s.sql("INSERT INTO stock VALUES ('555-0101', 1, NULL)"), s.sql(update+"= inserted_id(2)"))).WantError(t, "forbidden.policy", "20")
	e2e.Holds(t, s.execute(t, with(together(twenty, s.sql(update+"= 'more'")), "dryRun", true)).JSON, `"allow":false}}`, "20")
}
