package writes

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const balances = "SELECT balance FROM wallets ORDER BY id"

func TestStatementsCommitTogetherOrNotAtAll(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: hiding + "maxWritesPerCall: 3"})
		credit := s.sql("UPDATE wallets SET balance = balance + ? WHERE id = 2", 30)
		debit := func(amount, id int) e2e.Args {
			return with(s.sql("UPDATE wallets SET balance = balance - ? WHERE id = ?", amount, id), "expectRows", 1)
		}
		if reply := s.execute(t, together(credit, debit(500, 1))); !reply.IsError || !strings.HasPrefix(reply.Message, "Statement 2: ") {
			t.Errorf("a failed check: %s", reply.Text)
		}
		s.execute(t, together(credit, debit(30, 9))).WantError(t, "unexpected_rows", "Statement 2: ", "0 rows")
		s.execute(t, together(credit, s.sql("UPDATE orders SET secret = 'x' WHERE id = 1"))).WantError(t, "forbidden.policy", "Statement 2: ")
		s.execute(t, together(credit, s.sql("UPDATE orders SET tenant = 2 WHERE id = 1"))).WantError(t, "forbidden.policy", "Statement 2: ", "row filter")
		s.execute(t, together(credit, s.sql("SELECT 1"))).WantError(t, "forbidden.policy", "Statement 2: ", "query tool")
		s.execute(t, together(credit, s.sql("COMMIT"))).WantError(t, "forbidden.policy", "Statement 2: ")
		overCap := s.execute(t, together(credit, credit, credit, credit))
		overCap.WantError(t, "forbidden.policy", "4 rows", "maxWritesPerCall is 3")
		e2e.Lacks(t, overCap.Message, "fewer", "each call")
		e2e.Holds(t, s.lastAudit(t).Rule, "maxWritesPerCall", "mcpolyglot.yaml:")
		s.wantStored(t, balances, "100; 0")

		transfer := with(together(credit, debit(30, 1)), "idempotencyKey", "k")
		for range 2 {
			wantReply(t, s.execute(t, transfer), `{"results":[{"rowsAffected":1},{"rowsAffected":1}],"rowsAffected":2}`)
		}
		s.execute(t, with(together(credit, debit(31, 1)), "idempotencyKey", "k")).WantError(t, "invalid_argument", "different arguments")
		s.wantStored(t, balances, "70; 30")
		lines := s.audit(t)
		commit := lines[slices.IndexFunc(lines, func(l auditLine) bool { return l.WriteID > 0 })]
		e2e.Holds(t, string(commit.Changed), `"keys":[{"id":2},{"id":1}]`)
		e2e.Holds(t, commit.Statement, "WHERE id = ?; UPDATE")
	})
}

func TestBadTransactionsAreNamed(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{policy: "maxWritesPerCall: 3"})
	touch := s.sql("UPDATE wallets SET balance = 1 WHERE id = 1")
	for phrase, args := range map[string]e2e.Args{
		`"sql" is required`:              {},
		"not both":                       with(together(touch), "sql", "DELETE FROM items WHERE id = 1"),
		"1 to 50":                        together(slices.Repeat([]e2e.Args{touch}, 51)...),
		"must hold 1":                    {"statements": []any{}},
		"must be an object":              {"statements": []any{"DELETE FROM items WHERE id = 1"}},
		`There is no argument "expect"`:  together(with(touch, "expect", 1)),
		"must name an earlier INSERT":    together(touch, s.sql("DELETE FROM items WHERE id = inserted_id(1)")),
		"no earlier statement":           together(touch, s.sql("DELETE FROM items WHERE id = last_insert_rowid()")),
		"must insert exactly one row":    together(s.sql("INSERT INTO items (order_id) VALUES (1), (2)"), s.sql("DELETE FROM items WHERE id = inserted_id(1)")),
		"takes 1 parameters, but params": together(s.sql("INSERT INTO items (order_id) VALUES (1)"), s.sql("UPDATE items SET sku = ? WHERE id = inserted_id(1)")),
		"256 KiB":                        together(slices.Repeat([]e2e.Args{s.sql("UPDATE wallets SET owner = '" + strings.Repeat("a", 100<<10) + "' WHERE id = 1")}, 3)...),
	} {
		s.execute(t, args).WantError(t, "invalid_argument", phrase)
	}
	e2e.Holds(t, s.execute(t, with(together(touch, s.sql("DELETE FROM sqlite_master WHERE name = 'x'")), "dryRun", true)).JSON, `"allow":true`, `],"decision":{"allow":false}}`)
	s.wantStored(t, balances, "100; 0")
	s.wantStored(t, "SELECT count(*) FROM items", "0")
}

func TestALaterStatementUsesAGeneratedID(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: hiding + "maxWritesPerCall: 10"})
		last := pick(e, "lastval()", "LAST_INSERT_ID()", "last_insert_rowid()")
		wantReply(t, s.execute(t, together(
			s.sql("INSERT INTO orders (tenant, status) VALUES (1, ?)", "new"),
			s.sql("INSERT INTO stock (sku, quantity) VALUES ('tea', 1)"),
			s.sql("INSERT INTO items (sku, order_id) VALUES (?, "+last+")", "tea"),
			s.sql("INSERT INTO items (order_id, sku) VALUES (inserted_id(1), inserted_id(2)), (inserted_id(1), ?)", "inserted_id(1)"),
		)), `{"results":[{"rowsAffected":1},{"rowsAffected":1},{"rowsAffected":1},{"rowsAffected":2}],"rowsAffected":5}`)
		s.wantStored(t, "SELECT order_id, sku FROM items ORDER BY id", "5 tea; 5 tea; 5 inserted_id(1)")

		// On a pooled connection, it would be the id of whoever inserted last.
		s.execute(t, s.sql("INSERT INTO items (order_id) VALUES ("+last+")")).WantError(t, "forbidden.policy")
	})
}

func TestReturningInATransaction(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, "CREATE TABLE cards (id BIGINT PRIMARY KEY, digits TEXT)")
		s := open(t, db, settings{tables: "cards: write,", policy: hiding + "maxWritesPerCall: 10"})
		// The id passes for a card number too, but it is no text.
		wantReply(t, s.execute(t, together(
			s.sql("UPDATE orders SET status = 'x' WHERE id = 1 RETURNING id, note, phone"),
			s.sql("INSERT INTO cards VALUES (4111111111111111110, '4111111111111111') RETURNING *"),
		)), `{"results":[{"columns":["id","note","phone"],"rows":[{"id":1,"note":"from [REDACTED:email]","phone":"[REDACTED]"}],"rowCount":1,"truncated":false,"rowsAffected":1},`+
			`{"columns":["id","digits"],"rows":[{"id":"4111111111111111110","digits":"[REDACTED:credit-card]"}],"rowCount":1,"truncated":false,"rowsAffected":1}],"rowsAffected":2}`)
	})
}

func TestDeferredConstraintsWaitForTheLastStatement(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, "CREATE TABLE pairs (id INT PRIMARY KEY, other INT REFERENCES pairs DEFERRABLE INITIALLY DEFERRED)")
		s := open(t, db, settings{tables: "pairs: write,", policy: "maxWritesPerCall: 10"})
		e2e.Want(t, "half a pair fails", s.execute(t, together(s.sql("INSERT INTO pairs VALUES (1, 2)"))).IsError, true)
		s.execute(t, together(s.sql("INSERT INTO pairs VALUES (1, 2)"), s.sql("INSERT INTO pairs VALUES (2, 1)"))).Table(t)
		s.wantStored(t, "SELECT count(*) FROM pairs", "2")
	})
}

func TestANamedQueryOfSeveralStatements(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: "maxWritesPerCall: 3", source: `queries: {
      buy: {params: {wallet: {type: integer}, price: {type: integer}, sku: {type: string}}, sql: [
        {sql: "UPDATE wallets SET balance = balance - :price WHERE id = :wallet AND balance >= :price", expectRows: 1},
        "INSERT INTO orders (tenant, note) VALUES (1, '[REDACTED]')",
        "INSERT INTO items (order_id, sku) VALUES (inserted_id(2), :sku)"]}},`})
		buy := e2e.Args{"wallet": 1, "price": 60, "sku": "mug"}
		wantReply(t, s.bot.Call(t, "shop_buy", buy), `{"results":[{"rowsAffected":1},{"rowsAffected":1},{"rowsAffected":1}],"rowsAffected":3}`)
		s.bot.Call(t, "shop_buy", buy).WantError(t, "unexpected_rows", "Statement 1: ")
		s.bot.Call(t, "shop_buy", e2e.Args{"wallet": 1, "price": 1, "sku": "[REDACTED]"}).WantError(t, "forbidden.policy", "Statement 3: ")
		s.wantStored(t, "SELECT balance, order_id, sku FROM wallets, items WHERE wallets.id = 1", "40 5 mug")
		if out := e2e.Run(t, "validate", "--live", "-c", s.config); out.Code != 0 {
			t.Errorf("validate --live: %s%s", out.Stdout, out.Stderr)
		}
	})
}

func TestTheAuditLineHasTheChangedKeys(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: hiding + "maxWritesPerCall: 10"})
		for _, c := range []struct{ sql, keys string }{
			{"UPDATE orders SET note = 'a' WHERE orders.id = 02 AND status = 'open'", `{"id":2}`},
			{"UPDATE orders SET note = 'b' WHERE id = 3 AND status = 'open'", ""},
			{"UPDATE orders SET note = 'c' WHERE id = 9 AND status = 'open' OR id = 1", `{"id":1}`},
			{"UPDATE orders SET note = 'd' WHERE id = 1 + 2", `{"id":3}`},
			{"UPDATE orders SET note = 'e' WHERE status = 'open'", `{"id":1},{"id":2}`},
			{"INSERT INTO items (order_id) VALUES (1), (2)", `{"id":1},{"id":2}`},
			{"INSERT INTO stock (sku, quantity) VALUES ('a@example.com', 1)", `{"sku":"[REDACTED:email]"}`},
			{"DELETE FROM stock WHERE quantity = 7", `{"sku":"mug"}`},
		} {
			s.execute(t, s.sql(c.sql)).Table(t)
			_, keys, _ := strings.Cut(string(s.lastAudit(t).Changed), `"keys":[`)
			e2e.Want(t, c.sql, strings.TrimSuffix(keys, "]}]"), c.keys)
		}
	})
}

func TestNoPlaceholderIsStored(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{
		top:    "security: {key: " + strings.Repeat("k", 32) + "}",
		source: `redact: {patterns: [{name: iban, regex: "DE[0-9]{20}", replacement: "<iban>"}]},`,
		policy: "masks: {orders.phone: last4, orders.secret: hash}",
	})
	for _, args := range []e2e.Args{
		s.sql("UPDATE orders SET note = 'from [REDACTED:email], again' WHERE id = 1"),
		s.sql("UPDATE orders SET note = ? WHERE id = 1", `{"phone": "[REDACTED]"}`),
		s.sql("UPDATE orders SET note = 'pay to <iban>' WHERE id = 1"),
		s.sql("INSERT INTO items (order_id, sku) VALUES (1, 'h_0123456789abcdef0123')"),
		s.sql("INSERT INTO items (order_id, sku) SELECT id, ? FROM orders WHERE id = 1", "***0101"),
		s.sql("INSERT INTO items (order_id, sku) SELECT 1, 'a' WHERE false UNION SELECT 1, '***'"),
		s.sql("WITH v(x) AS (VALUES ('[REDACTED]')) UPDATE orders SET note = (SELECT x FROM v) WHERE id = 1"),
		s.sql("INSERT INTO stock SELECT 'mug', 1, NULL WHERE true ON CONFLICT (sku) DO UPDATE SET touched = '[REDACTED]'"),
	} {
		s.execute(t, args).WantError(t, "forbidden.policy", "withheld")
	}
	for _, args := range []e2e.Args{
		s.sql("UPDATE orders SET note = 'x' WHERE id = 2 AND status <> '[REDACTED]'"),
		s.sql("UPDATE orders SET note = 'this is ***very*** urgent, redacted by 1984-**-**' WHERE id = 2"),
	} {
		wantReply(t, s.execute(t, args), `{"rowsAffected":1}`)
	}
	s.wantStored(t, "SELECT note FROM orders WHERE id = 1", "from ana@example.com")
}

func TestAnAccountThatCannotReadStillWrites(t *testing.T) {
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e)
		user := db.Name + "_writer"
		db.AdminExec(t, pick(e, "CREATE USER "+user+" PASSWORD", "CREATE USER "+user+" IDENTIFIED BY", "")+" '"+testdb.Password+"'")
		db.AdminExec(t, "GRANT INSERT, SELECT (quantity) ON stock TO "+user)
		url := strings.Replace(db.URL, "//"+db.Name, "//"+user, 1)
		config := strings.Replace(settings{url: url}.yaml(db), "wallets: write, orders: write, items: write, ", "", 1)
		s := serve(t, db, e2e.YAML(t, config))
		wantReply(t, s.execute(t, s.sql("INSERT INTO stock (sku, quantity) VALUES ('tea', 1)")), `{"rowsAffected":1}`)
		s.wantStored(t, "SELECT count(*) FROM stock", "3")
	})
}
