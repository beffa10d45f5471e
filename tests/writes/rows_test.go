package writes

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A shape is one way to write, and the rows that its preview and its approver must show.
type shape struct {
	dialects      string // all when empty
	sql           string
	params        []any
	before, after string // # stands for a value that differs between runs
}

const shapesScript = `
CREATE TABLE pairs (a INT, b VARCHAR(9), v INT, PRIMARY KEY (a, b));
CREATE TABLE tags (id SERIAL_KEY, name VARCHAR(20) NOT NULL UNIQUE, uses INT);
CREATE TABLE log (line VARCHAR(20), level INT);
INSERT INTO pairs VALUES (1, 'x', 0), (1, 'y', 0), (2, 'x', 0);
INSERT INTO tags (name, uses) VALUES ('red', 1);
INSERT INTO log VALUES ('a', 1), ('a', 1), ('b', 2)`

const binaryScript = `CREATE TABLE blobs (id BINARY(2) PRIMARY KEY, big BIGINT UNSIGNED UNIQUE NOT NULL, v INT);
INSERT INTO blobs VALUES (0xff00, 18446744073709551615, 0), (0x0001, 18446744073709551614, 0)`

var shapes = []shape{
	{sql: "UPDATE orders SET status = ? WHERE status = ?", params: []any{"sent", "open"},
		before: "1 1 open from [REDACTED:email] [REDACTED]; 2 1 open null [REDACTED]", after: "1 1 sent from [REDACTED:email] [REDACTED]; 2 1 sent null [REDACTED]"},
	{sql: "UPDATE stock AS s SET quantity = CASE WHEN sku = ? THEN 0 ELSE quantity END WHERE s.quantity > 0 -- all", params: []any{"mug"},
		before: "kettle 5 null; mug 7 null", after: "kettle 5 null; mug 0 null"},
	{sql: "UPDATE stock SET quantity = (SELECT max(balance) FROM wallets WHERE id = 1), touched = CURRENT_TIMESTAMP WHERE sku = 'mug'", before: "mug 7 null", after: "mug 100 #"},
	{sql: "UPDATE pairs SET v = v + 1 WHERE b = 'x'", before: "1 x 0; 2 x 0", after: "1 x 1; 2 x 1"},
	{sql: "UPDATE tags SET id = id + 100 WHERE uses = 1", before: "1 red 1", after: "101 red 1"},
	{sql: "DELETE FROM orders WHERE status = 'open' AND id > ?", params: []any{1}, before: "2 1 open null [REDACTED]"},
	{sql: "DELETE FROM pairs WHERE a IN (SELECT id FROM wallets WHERE balance > 0)", before: "1 x 0; 1 y 0"},
	{sql: "INSERT INTO items (order_id, sku) VALUES (1, ?), (2, 'b')", params: []any{"a"}, after: "# 1 a; # 2 b"},
	{sql: "INSERT INTO orders (tenant, status) VALUES (1, 'new')", after: "# 1 new null [REDACTED]"},
	{sql: "INSERT INTO stock VALUES ('tea', 1, NULL), (?, 2, CURRENT_TIMESTAMP)", params: []any{"urn"}, after: "tea 1 null; urn 2 #"},
	{sql: "INSERT INTO pairs (b, a, v) VALUES ('z', 1, 5), ('y', 2, 6)", after: "1 z 5; 2 y 6"},
	{sql: "INSERT INTO items (order_id, sku) SELECT id, status FROM orders WHERE status = 'open' ORDER BY id", after: "# 1 open; # 2 open"},
	{sql: "INSERT INTO stock (sku, quantity, touched) SELECT owner, balance, CURRENT_TIMESTAMP FROM wallets", after: "ana 100 #; ben 0 #"},

	{sql: "INSERT INTO orders (status) VALUES ('filled in')", after: "# 1 filled in null [REDACTED]"},

	{dialects: "postgres sqlite", sql: "UPDATE stock SET quantity = w.balance FROM wallets w WHERE w.id = ? AND sku = 'mug' RETURNING quantity", params: []any{1},
		before: "mug 7 null", after: "mug 100 null"},
	{dialects: "postgres sqlite", sql: "WITH low AS (SELECT sku FROM stock WHERE quantity < ?) UPDATE stock SET (quantity, touched) = (9, ?) WHERE sku IN (SELECT sku FROM low)",
		params: []any{6, "yes"}, before: "kettle 5 null", after: "kettle 9 yes"},
	{dialects: "postgres sqlite", sql: "UPDATE log SET level = 3 WHERE line = 'a'", before: "a 1; a 1", after: "a 3; a 3"},
	{dialects: "postgres sqlite", sql: "DELETE FROM log WHERE level = 1", before: "a 1; a 1"},
	{dialects: "postgres sqlite", sql: "INSERT INTO stock (sku, quantity) VALUES ('mug', 1), ('tea', 2) ON CONFLICT DO NOTHING", after: "tea 2 null"},
	{dialects: "postgres sqlite", sql: "INSERT INTO tags AS t (name, uses) VALUES (?, 1), ('tan', 1) ON CONFLICT (name) DO UPDATE SET uses = t.uses + excluded.uses",
		params: []any{"red"}, before: "1 red 1", after: "1 red 2; # tan 1"},
	{dialects: "postgres sqlite", sql: "INSERT INTO pairs SELECT id, 'y', balance FROM wallets WHERE id > 0 ON CONFLICT (a, b) DO UPDATE SET v = excluded.v",
		before: "1 y 0", after: "1 y 100; 2 y 0"},
	{dialects: "postgres sqlite", sql: "INSERT INTO pairs VALUES (1, 'x', 4), (3, 'x', 4) ON CONFLICT (a, b) DO UPDATE SET v = 4", before: "1 x 0", after: "1 x 4; 3 x 4"},
	{dialects: "postgres", sql: "UPDATE ONLY public.stock s SET touched = (sku IS DISTINCT FROM 'mug')::text, quantity = (ARRAY[1, 2])[1] WHERE sku = 'mug'",
		before: "mug 7 null", after: "mug 1 false"},
	{dialects: "postgres", sql: "DELETE FROM pairs p USING wallets w WHERE w.id = p.a AND w.balance = 0", before: "2 x 0"},
	{dialects: "postgres", sql: `UPDATE /* stock */ public.U&"\0073tock" SET quantity = 1 WHERE sku = 'mug'`, before: "mug 7 null", after: "mug 1 null"},
	{dialects: "postgres", sql: `DELETE FROM ONLY (stock) U&"!0073" UESCAPE '!' WHERE s.sku = 'mug'`, before: "mug 7 null"},
	{dialects: "postgres", sql: `INSERT INTO /* stock */ U&"\0073tock" VALUES ('mug', 1) ON CONFLICT (sku) DO UPDATE SET quantity = 1`, before: "mug 7 null", after: "mug 1 null"},
	{dialects: "postgres", sql: `INSERT INTO stock AS U&"\0073" VALUES ('mug', 1) ON CONFLICT (sku) DO UPDATE SET quantity = s.quantity + 1`, before: "mug 7 null", after: "mug 8 null"},
	{dialects: "postgres", sql: "WITH update AS (SELECT 'mug' AS limit) DELETE FROM stock WHERE sku IN (TABLE update)", before: "mug 7 null"},
	{dialects: "sqlite", sql: "UPDATE OR ABORT [stock] SET quantity = ?2 WHERE sku = ?1", params: []any{"mug", 1}, before: "mug 7 null", after: "mug 1 null"},

	{dialects: "mysql", sql: "UPDATE stock SET quantity = 0 WHERE quantity > 0 ORDER BY quantity DESC LIMIT 1", before: "mug 7 null", after: "mug 0 null"},
	{dialects: "mysql", sql: "DELETE FROM pairs WHERE v = 0 LIMIT 2", before: "1 x 0; 1 y 0"},
	{dialects: "mysql", sql: "DELETE QUICK FROM stock WHERE sku = 'mug'", before: "mug 7 null"},
	{dialects: "mysql", sql: "DELETE s FROM stock s WHERE s.sku = 'mug'", before: "mug 7 null"},
	{dialects: "mysql", sql: "DELETE FROM s USING stock s WHERE s.sku = 'mug'", before: "mug 7 null"},
	{dialects: "mysql", sql: "UPDATE blobs SET v = 1 WHERE v = 0",
		before: "/wA= 18446744073709551615 0; AAE= 18446744073709551614 0", after: "/wA= 18446744073709551615 1; AAE= 18446744073709551614 1"},
	{dialects: "mysql", sql: "UPDATE blobs SET id = 0x0002 WHERE big = 18446744073709551614", before: "AAE= 18446744073709551614 0", after: "AAI= 18446744073709551614 0"},
	{dialects: "mysql", sql: "INSERT INTO stock SET sku = 'tea', quantity = ?", params: []any{3}, after: "tea 3 null"},
	{dialects: "mysql", sql: "INSERT INTO items VALUES (?, 1, 'a'), (0, 2, 'b')", params: []any{nil}, after: "# 1 a; # 2 b"},
	{dialects: "mysql", sql: "INSERT INTO items SELECT NULL, id, owner FROM wallets ORDER BY id", after: "# 1 ana; # 2 ben"},
	{dialects: "mysql", sql: "INSERT INTO pairs SELECT a + 10, b, v FROM pairs WHERE b = 'x' AND a < 10", after: "11 x 0; 12 x 0"},
	{dialects: "mysql", sql: "INSERT INTO tags (name, uses) VALUES (?, 1), ('tan', 1) ON DUPLICATE KEY UPDATE uses = uses + VALUES(uses)",
		params: []any{"red"}, before: "1 red 1", after: "1 red 2; # tan 1"},
	{dialects: "mysql", sql: "INSERT INTO pairs SELECT id, 'y', balance FROM wallets ON DUPLICATE KEY UPDATE v = VALUES(v)", before: "1 y 0", after: "1 y 100; 2 y 0"},
}

func (c shape) table() string {
	return regexp.MustCompile(`\b(orders|items|stock|pairs|tags|log|blobs)\b`).FindString(c.sql[regexp.MustCompile(`UPDATE|INTO|DELETE`).FindStringIndex(c.sql)[0]:])
}

func wantRows(t *testing.T, what string, rows [][]json.RawMessage, pattern string) {
	t.Helper()
	var lines []string
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, strings.Trim(string(cell), `"`))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	got := strings.Join(lines, "; ")
	if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "#", "[^;]+") + "$").MatchString(got) {
		t.Errorf("%s:\n got %s\nwant %s", what, got, pattern)
	}
}

// shown returns the rows that an approver is shown of a request's first statement.
func (s *shop) shown(t *testing.T, id string) (before, after [][]json.RawMessage) {
	t.Helper()
	var details struct {
		Changes []struct {
			Rows []struct{ Before, After []string }
		}
	}
	_, text := s.desk(t, "ann", "GET", "/"+id, "")
	testdb.Require(t, json.Unmarshal([]byte(text), &details))
	add := func(rows *[][]json.RawMessage, cells []string) {
		var row []json.RawMessage
		for _, cell := range cells {
			row = append(row, json.RawMessage(cell))
		}
		if row != nil {
			*rows = append(*rows, row)
		}
	}
	for _, row := range details.Changes[0].Rows {
		add(&before, row.Before)
		add(&after, row.After)
	}
	return before, after
}

func TestEveryShapeOfWriteIsPreviewedShownAndApproved(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, shapesScript, pick(e, "CREATE TABLE blobs (id INT)", binaryScript, "CREATE TABLE blobs (id INT)"))
		s := open(t, db, settings{tables: "pairs: write, tags: write, log: write, blobs: write,", top: "server: {rows: arrays}",
			policy: hiding + "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		for _, table := range []string{"orders", "items", "stock", "pairs", "tags", "log", "blobs"} {
			db.Exec(t, fmt.Sprintf("CREATE TABLE saved_%s AS SELECT * FROM %[1]s", table))
		}
		for _, c := range shapes {
			if c.dialects != "" && !strings.Contains(c.dialects, e.Dialect) {
				continue
			}
			t.Run(c.sql, func(t *testing.T) {
				everything := "SELECT * FROM " + c.table() + " ORDER BY 1"
				defer db.Exec(t, fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM saved_%[1]s", c.table()))
				untouched, args := stored(t, db, everything), s.sql(c.sql, c.params...)

				var preview struct {
					Outcome       string
					RowsAffected  int
					Truncated     bool
					Before, After [][]json.RawMessage
				}
				s.execute(t, with(args, "preview", true)).Decode(t, &preview)
				wantRows(t, "the preview, before", preview.Before, c.before)
				wantRows(t, "the preview, after", preview.After, c.after)
				e2e.Want(t, "the outcome", preview.Outcome, "approval_required")
				e2e.Want(t, "truncated", preview.Truncated, false)

				repeat := s.approved(t, args)
				before, after := s.shown(t, repeat["approvalId"].(string))
				wantRows(t, "the request, before", before, c.before)
				wantRows(t, "the request, after", after, c.after)
				s.wantStored(t, everything, untouched)

				e2e.Want(t, "rows written", s.execute(t, repeat).Table(t).RowsAffected, preview.RowsAffected)
				if stored(t, db, everything) == untouched {
					t.Error("nothing was written")
				}
			})
		}
	})
}

func TestAPreviewIsASampleAndLeavesNoTrace(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		// On Postgres, this moves the first rows to the end of the table.
		db := newDB(t, e, manyItems(2500), "UPDATE items SET sku = sku WHERE id < 20")
		s := open(t, db, settings{policy: "maxWritesPerCall: 1, maxWritesPerHour: 1"})
		reply := s.execute(t, with(s.sql("UPDATE items SET sku = 'all' WHERE order_id > 0"), "preview", true))
		e2e.Holds(t, reply.JSON, `{"preview":true,"outcome":"refused","rowsAffected":2500,`, `"before":[{"id":1,"order_id":1,"sku":"s"},`, `{"id":10,"order_id":10,"sku":"all"}],"truncated":true}`)
		e2e.Want(t, "audited as a preview", s.lastAudit(t).Preview, true)

		one := with(together(s.sql("DELETE FROM stock WHERE sku = 'mug'")), "idempotencyKey", "k")
		wantReply(t, s.execute(t, with(one, "preview", true)), `{"preview":true,"outcome":"commit","rowsAffected":1,"results":[`+
			`{"rowsAffected":1,"columns":["sku","quantity","touched"],"before":[{"sku":"mug","quantity":7,"touched":null}],"after":[],"truncated":false}]}`)
		s.wantStored(t, "SELECT count(*) FROM items, stock WHERE items.sku = 's'", "5000")
		wantReply(t, s.execute(t, one), `{"results":[{"rowsAffected":1}],"rowsAffected":1}`)
	})
}

func manyItems(n int) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 's')", i+1)
	}
	return "INSERT INTO items (order_id, sku) VALUES " + strings.Join(rows, ", ")
}

func TestFiveThousandRowsAreApproved(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e, manyItems(5001)), settings{policy: "maxApprovedWrites: 5000"})
		s.execute(t, s.sql("UPDATE items SET sku = 'all' WHERE order_id > 0")).WantError(t, "forbidden.policy", "5001 rows", "maxApprovedWrites")
		repeat := s.approved(t, s.sql("UPDATE items SET sku = 'all' WHERE order_id > 1"))
		before, _ := s.shown(t, repeat["approvalId"].(string))
		e2e.Want(t, "rows shown", len(before), 5000)
		wantReply(t, s.execute(t, repeat), `{"rowsAffected":5000}`)
	})
}

func TestRowsThatCannotBeShownAreNotApproved(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e, shapesScript), settings{tables: "log: write,", policy: "maxApprovedWrites: 100"})
		update := s.sql("UPDATE log SET level = 3 WHERE line = 'a'")
		s.execute(t, update).WantError(t, "forbidden.policy", "no key")
		s.execute(t, s.sql("INSERT INTO log VALUES ('c', 1), ('d', 1)")).WantError(t, "forbidden.policy", "each row's key")
		e2e.Holds(t, s.execute(t, with(update, "preview", true)).JSON, `"rowsAffected":2`, `"before":[{"line":"a","level":1},`, "no key")
	})
}

func TestMasksAndHiddenKeysShowAsInASelect(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, "CREATE TABLE people (id INT PRIMARY KEY, email VARCHAR(40), phone VARCHAR(20), settings "+pick(e, "jsonb", "JSON", "JSON")+", v INT)",
			`INSERT INTO people VALUES (1, 'ana@example.com', '555-0101', '{"theme": "dark", "token": "t1"}', 0), (2, NULL, NULL, NULL, 0)`)
		s := open(t, db, settings{tables: "people: write,", top: "security: {key: " + strings.Repeat("k", 32) + "}",
			policy: `masks: {people.email: [hash, lookup], people.phone: last4}, denyColumns: ["people.settings->token"], maxWritesPerHour: 0, maxApprovedWrites: 100`})
		selected := func() string {
			var result struct{ Rows json.RawMessage }
			s.bot.Call(t, "shop_query", s.sql("SELECT * FROM people WHERE id = 1")).Decode(t, &result)
			return string(result.Rows)
		}
		for _, sql := range []string{"UPDATE people SET v = 1 WHERE email = 'ana@example.com'", "DELETE FROM people WHERE v = 1"} {
			var preview struct{ Before, After json.RawMessage }
			s.execute(t, with(s.sql(sql), "preview", true)).Decode(t, &preview)
			e2e.Want(t, "before", string(preview.Before), selected())
			e2e.Holds(t, string(preview.Before), `"h_`, `"***0101"`, "dark")
			e2e.Lacks(t, string(preview.Before), "token")

			repeat := s.approved(t, s.sql(sql))
			db.Exec(t, spell(e, "UPDATE people SET phone = ?, settings = ? WHERE id = 1"), fmt.Sprint(len(sql), "-0101"), fmt.Sprintf(`{"theme": "dark", "token": "t%d"}`, len(sql)))
			wantReply(t, s.execute(t, repeat), `{"rowsAffected":1}`)
			e2e.Want(t, "after", string(preview.After), selected())
		}
	})
}

func TestAnUpsertCannotOverwriteARowThatIsNotShown(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.MySQL, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, "CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(9), v INT); CREATE UNIQUE INDEX folded ON people ((lower(name)))",
			"INSERT INTO people VALUES (1, 'ana', 0), (2, 'ben', 0)")
		s := open(t, db, settings{tables: "people: write,", policy: "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		// Its id leads to ben, and its name to ana.
		upsert := "INSERT INTO people VALUES (2, 'ANA', 1) " + pick(e, "ON CONFLICT (lower(name)) DO UPDATE SET", "ON DUPLICATE KEY UPDATE", "ON CONFLICT (lower(name)) DO UPDATE SET") + " v = 1"
		s.execute(t, s.sql(upsert)).WantError(t, "forbidden.policy", "no approver could be shown")
	})
}

// The twins differ only in what the policy hides, and go on changing there between a request and its repeat.
func TestPreviewsAndApprovalsDependOnNothingHidden(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		const visible = `CREATE INDEX by_secret ON orders (secret, status);
			INSERT INTO orders (id, tenant, status, note) VALUES (11, 1, 'open', '7'), (13, 1, 'open', '8'), (15, 1, 'held', '9')`
		hidden := []string{
			"UPDATE orders SET secret = NULL, phone = NULL",
			`UPDATE orders SET secret = ` + pick(e, "'z' || (100 - id)", "CONCAT('z', 100 - id)", "'z' || (100 - id)") + `, phone = '555-hidden';
			INSERT INTO orders (id, tenant, status, note, secret) VALUES (10, 2, 'open', 'hidden', 'a'), (12, 2, 'held', '0', 'b'), (14, 2, 'open', NULL, 'c')`,
		}
		statements := [][]string{
			{"UPDATE orders SET status = 'sent' WHERE status = 'open'"},
			{"UPDATE orders SET note = 'x' WHERE id BETWEEN 10 AND 14"},
			{"UPDATE orders SET note = 'y' WHERE id > 9 AND 10 / (id - 12) < 100"},
			{"UPDATE orders SET note = 'z' WHERE id = 12"},
			{"UPDATE orders SET tenant = 2 WHERE id > 10"},
			{"UPDATE orders SET note = secret WHERE id > 10"},
			{"UPDATE stock SET quantity = (SELECT count(*) FROM orders) WHERE quantity > 0"},
			{"INSERT INTO stock (sku, quantity) SELECT status, count(*) FROM orders GROUP BY status"},
			{"UPDATE orders SET status = 'late' WHERE status = 'held'", "DELETE FROM orders WHERE status = 'late' OR id = 12 OR id = 11"},
			{"DELETE FROM orders WHERE id > 1"},
		}
		var transcripts [2][]string
		for twin := range transcripts {
			s := open(t, newDB(t, e, visible, hidden[twin]), settings{policy: hiding + "maxWritesPerHour: 0, maxApprovedWrites: 100"})
			note := func(text string) {
				text = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|\b[a-z2-7]{20}\b|`+s.db.Name).ReplaceAllString(text, "_")
				transcripts[twin] = append(transcripts[twin], text)
			}
			for _, sqls := range statements {
				var list []e2e.Args
				for _, sql := range sqls {
					list = append(list, s.sql(sql))
				}
				call := together(list...)
				note(s.execute(t, with(call, "preview", true)).Text)
				reply := s.execute(t, call)
				if note(reply.Text); reply.Code != "approval_required" {
					continue
				}
				id := idOf(t, reply)
				_, details := s.desk(t, "ann", "GET", "/"+id, "")
				note(details)
				s.mustDecide(t, id, "approve")
				if twin == 1 {
					s.db.Exec(t, "UPDATE orders SET phone = secret, secret = phone; UPDATE orders SET status = 'open' WHERE tenant = 2")
				}
				reply = s.execute(t, with(call, "approvalId", id))
				e2e.Want(t, "the repeat of "+sqls[0]+" fails", reply.IsError, false)
				note(reply.Text + string(s.lastAudit(t).Changed))
			}
			s.wantStored(t, "SELECT count(*) FROM orders WHERE tenant = 2", []string{"1", "4"}[twin])
		}
		e2e.Want(t, "lines", len(transcripts[1]), len(transcripts[0]))
		for i := range min(len(transcripts[0]), len(transcripts[1])) {
			e2e.Want(t, "the second twin", transcripts[1][i], transcripts[0][i])
			e2e.Lacks(t, transcripts[1][i], "hidden\"", "555-", "theirs")
		}
	})
}
