package writes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// Each write commits while nothing has changed. After its change it meets as many rows, which were as before, but would store something else.
func TestAnApprovedWriteStoresNothingButWhatWasShown(t *testing.T) {
	const richer, swapped = "UPDATE wallets SET balance = balance + 1", "UPDATE stock SET sku = 'tea' WHERE sku = 'mug'"
	const balance = "(SELECT max(balance) FROM wallets)"
	cases := []struct{ dialects, sql, change string }{
		{"postgres", `UPDATE stock SET U&"\0071uantity" = ` + balance + ` WHERE sku = 'mug'`, richer},
		{"postgres", `INSERT INTO stock (sku, U&"!0071uantity" UESCAPE '!') VALUES ('tea', ` + balance + `)`, richer},
		{"postgres", `INSERT INTO cased (id, v, "V") VALUES (2, 0, ` + balance + `)`, richer},
		{"postgres", `UPDATE cased SET ` + strings.Repeat("n", 70) + ` = ` + balance + ` WHERE id = 1`, richer},
		{"sqlite", `UPDATE stock SET 'quantity' = ` + balance + ` WHERE sku = 'mug'`, richer},
		{"sqlite", `INSERT INTO items (rowid, order_id) VALUES (` + balance + `, 1)`, richer},

		{"postgres", "INSERT INTO items (sku, order_id) SELECT 'a' AS from, balance FROM wallets", richer},

		{"", "INSERT INTO items (order_id) SELECT CASE WHEN CURRENT_TIMESTAMP IS NULL THEN 0 ELSE balance END FROM wallets", richer},
		{"", "INSERT INTO items (order_id) SELECT CASE WHEN CURRENT_TIMESTAMP IS NULL THEN 0 ELSE count(*) END FROM wallets WHERE balance > 100", richer},
		{"postgres sqlite", "UPDATE stock SET quantity = CASE WHEN CURRENT_TIMESTAMP IS NULL THEN 0 ELSE w.balance END FROM wallets w WHERE w.id = 1", richer},
		{"postgres sqlite", "UPDATE stock SET (quantity, touched) = (w.balance, CURRENT_TIMESTAMP) FROM wallets w WHERE w.id = 1", richer},
		{"postgres sqlite", "INSERT INTO stock VALUES ('mug', " + balance + ", NULL) ON CONFLICT (sku) DO UPDATE SET " +
			"touched = CASE WHEN CURRENT_TIMESTAMP IS NULL THEN 0 ELSE excluded.quantity END", richer},
		{"postgres", "WITH b AS " + balance + " UPDATE stock SET quantity = CASE WHEN now() IS NULL THEN 0 ELSE (TABLE b) END WHERE sku = 'mug'", richer},

		{"postgres sqlite", "INSERT INTO stock VALUES ('mug', 1, NULL), ('tea', 2, NULL) ON CONFLICT DO NOTHING", swapped},
		{"mysql", "INSERT IGNORE INTO stock VALUES ('mug', 1, NULL), ('tea', 2, NULL)", swapped},
		{"postgres sqlite", "INSERT INTO stock VALUES ('mug', 1, NULL), ('kettle', 1, NULL) ON CONFLICT (sku) DO UPDATE SET quantity = 0 " +
			"WHERE (excluded.sku = 'mug') = (" + balance + " = 100)", richer},
		{"postgres", "INSERT INTO items (order_id) VALUES (1), (2) LIMIT 1 OFFSET " + balance + " - 100", richer},
	}
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		cased := fmt.Sprintf(`CREATE TABLE cased (id INT PRIMARY KEY, v INT, "V" INT, %s INT); INSERT INTO cased VALUES (1)`, strings.Repeat("n", 63))
		db := newDB(t, e, pick(e, cased, "CREATE TABLE cased (id INT)", "CREATE TABLE cased (id INT)"))
		s := open(t, db, settings{tables: "cased: write,", policy: "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		const reset = `DELETE FROM stock; INSERT INTO stock VALUES ('kettle', 5, NULL), ('mug', 7, NULL); DELETE FROM items;
			UPDATE wallets SET balance = 100 WHERE id = 1`
		for _, c := range cases {
			if c.dialects != "" && !strings.Contains(c.dialects, e.Dialect) {
				continue
			}
			t.Run(c.sql, func(t *testing.T) {
				db.Exec(t, reset)
				repeat := s.approved(t, s.sql(c.sql))
				db.Exec(t, c.change)
				s.execute(t, repeat).WantError(t, "approval_stale")

				db.Exec(t, reset)
				s.execute(t, s.approved(t, s.sql(c.sql))).Table(t)
			})
		}
	})
}

func TestTimesAndIDsBesideOtherTablesAreStillApproved(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e, shapesScript), settings{tables: "tags: write,", policy: "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		later := pick(e, "(now() + interval '1 day')::text", "NOW(6) + INTERVAL 1 DAY", "strftime('%H:%M:%f', 'now', '+1 day')")
		calls := []e2e.Args{
			s.sql("INSERT INTO stock SELECT owner, balance, " + later + " AS due FROM wallets WHERE id > 0 " +
				pick(e, "ON CONFLICT (sku) DO UPDATE SET touched = excluded.touched", "ON DUPLICATE KEY UPDATE touched = VALUES(touched)", "ON CONFLICT (sku) DO UPDATE SET touched = excluded.touched")),
			s.sql("UPDATE stock SET quantity = (SELECT max(balance) FROM wallets), touched = coalesce(touched, " + later + ") WHERE sku = 'mug'"),
		}
		if e.Dialect == "mysql" {
			calls = append(calls, s.sql("INSERT IGNORE INTO tags VALUES (?, 'tan', 1), (0, 'blue', 1)", nil))
		}
		for _, call := range calls {
			s.execute(t, s.approved(t, call)).Table(t)
		}
	})
}

func TestARevokedTokenTakesItsApprovalsWithIt(t *testing.T) {
	t.Parallel()
	db, usual := newDB(t, testdb.SQLite), settings{policy: "maxApprovedWrites: 100"}
	s := open(t, db, usual)
	repeat := s.approved(t, s.shipAll())
	stolen := fmt.Sprintf("{hash: %q", e2e.Hash("ann"))
	s.reload(t, strings.Replace(usual.yaml(db), stolen, fmt.Sprintf("{hash: %q}, %s, revoked: true", e2e.Hash("new"), stolen), 1))
	s.execute(t, repeat).WantError(t, "approval_stale", "may no longer")
}

func TestAReplayIsForTheSamePolicyAndAttributes(t *testing.T) {
	t.Parallel()
	db := newDB(t, testdb.SQLite)
	config := func(tenant, policy string) string {
		text := settings{policy: `rowFilters: {orders: "tenant = :tenant"}, ` + policy}.yaml(db)
		return strings.ReplaceAll(text, "sources: {shop: {}}", "attributes: {tenant: "+tenant+"}, sources: {shop: {}}")
	}
	s := serve(t, db, e2e.YAML(t, config("1", "")))
	returning := with(s.sql("UPDATE orders SET status = 'sent' WHERE id = 1 RETURNING *"), "idempotencyKey", "a")
	counting := with(s.sql("INSERT INTO orders (status) VALUES ('new')"), "idempotencyKey", "b")
	e2e.Holds(t, s.execute(t, returning).JSON, "s1")
	wantReply(t, s.execute(t, counting), `{"rowsAffected":1}`)

	s.reload(t, config("1", "denyColumns: [orders.secret]"))
	s.execute(t, returning).WantError(t, "forbidden.policy", "took effect")
	wantReply(t, s.execute(t, counting), `{"rowsAffected":1}`)

	s.reload(t, config("2", ""))
	s.execute(t, counting).WantError(t, "invalid_argument", "other attributes")
	s.wantStored(t, "SELECT tenant FROM orders WHERE status = 'new'", "1")
}

func TestAnUnknownColumnIsNamed(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: "maxWritesPerCall: 5"})
		good, bad := s.sql("UPDATE stock SET quantity = 0 WHERE sku = 'mug'"), s.sql("UPDATE wallets SET balance = 1 WHERE ownr = 'ana'")
		for _, call := range []e2e.Args{bad, together(good, bad), with(together(good, bad), "preview", true)} {
			e2e.Holds(t, s.execute(t, call).Text, "ownr", "owner")
		}
		s.wantStored(t, "SELECT sum(quantity) FROM stock", "12")
	})
}

func TestOnlyACommitIsAuditedWithKeys(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{policy: "maxApprovedWrites: 3"})
	for _, call := range []e2e.Args{s.shipAll(), s.sql("DELETE FROM orders WHERE id > 0")} {
		e2e.Want(t, "refused", s.execute(t, call).IsError, true)
		e2e.Want(t, "the keys of a write that was rolled back", string(s.lastAudit(t).Changed), "")
	}
}

func TestASecretInAReasonIsNotAudited(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{policy: "maxApprovedWrites: 3"})
	s.approvals(t, "ann", "deny", idOf(t, s.execute(t, s.shipAll())), "--reason", "try postgres://app:hunter2@db/shop instead")
	e2e.Holds(t, s.lastAudit(t).ApproverReason, "try ", " instead")
	e2e.Lacks(t, s.lastAudit(t).ApproverReason, "hunter2")
}
