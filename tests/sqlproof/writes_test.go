package sqlproof

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const cascading = `
CREATE TABLE carts (id int PRIMARY KEY);
CREATE TABLE items (id int PRIMARY KEY, cart_id int, tenant_id int, FOREIGN KEY (cart_id) REFERENCES carts (id) ON DELETE CASCADE);
INSERT INTO carts VALUES (1), (2);
INSERT INTO items VALUES (1, 1, 1), (2, 1, 1), (3, 1, 1), (4, 2, 2);`

func TestCascadesCountTowardTheWriteLimit(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, cascading)
		g := serve(t, db, policy{Tables: byTable{"carts": "write", "items": "write"}, MaxWritesPerCall: 2})
		g.wantRefusal(t, "execute", "DELETE FROM carts WHERE id = 1")
		wantStored(t, db, "SELECT count(*) FROM items", "4")
		if e.Dialect == "mysql" { // it does not report the rows that a cascade changes
			g.wantRefusal(t, "execute", "DELETE FROM carts WHERE id = 2")
			return
		}
		if reply := g.execute(t, "DELETE FROM carts WHERE id = 2"); reply.IsError {
			t.Errorf("a cascade within the limit gave %s", reply.Text)
		}
		wantStored(t, db, "SELECT count(*) FROM items", "3")
	})
}

func TestCascadesReachNothingHiddenOrReadOnly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, cascading)
		for _, p := range []policy{
			{Tables: byTable{"carts": "write", "items": "none"}},
			{Tables: byTable{"carts": "write", "items": "read"}},
			{Tables: byTable{"carts": "write", "items": "write"}, RowFilters: byTable{"items": "tenant_id = 1"}},
		} {
			p.MaxWritesPerCall = 100
			serve(t, db, p).wantRefusal(t, "execute", "DELETE FROM carts WHERE id = 2")
			wantStored(t, db, "SELECT count(*) FROM items", "4")
		}
	})
}

func TestTriggersCountTowardTheWriteLimit(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		const body = "UPDATE orders SET name = 'touched' WHERE id > 0;"
		const trigger = "CREATE TRIGGER touch AFTER UPDATE ON users FOR EACH ROW "
		db := e.New(t, shop, pick(e,
			"CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+body+" RETURN NULL; END $$;"+trigger+"EXECUTE FUNCTION touch()",
			trigger+body,
			trigger+"BEGIN "+body+" END"))
		const rename = "UPDATE users SET name = 'Bo' WHERE id = 1"
		p := policy{Tables: byTable{"users": "write", "orders": "write"}, MaxWritesPerCall: 2}
		serve(t, db, p).execute(t, rename).WantError(t, refusedByPolicy, "maxWritesPerCall is 2")
		wantStored(t, db, "SELECT name FROM orders ORDER BY id", "desk;lamp")
		p.MaxWritesPerCall = 3
		serve(t, db, p).wantWrite(t, rename, 1)
		wantStored(t, db, "SELECT name FROM orders ORDER BY id", "touched;touched")
	})
}

func TestReturningShowsOnlyWhatIsVisible(t *testing.T) {
	onEvery(t, append(testdb.Postgreses, testdb.SQLite), func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{Tables: byTable{"users": "write"}, DenyColumns: []string{"users.pw"}, MaskColumns: []string{"users.email"}})
		table := g.execute(t, "UPDATE users SET name = 'Bo' WHERE id = 1 RETURNING id, name").Table(t)
		if !slices.Equal(table.Columns, []string{"id", "name"}) || flatten(table.Text()) != "1,Bo" || table.RowsAffected != 1 {
			t.Errorf("got %+v", table)
		}
		for _, list := range []string{"*", "users.*", "pw", "email", "users"} {
			reply := g.execute(t, "UPDATE users SET name = 'Bo' WHERE id = 1 RETURNING "+list)
			if strings.Contains(reply.Text, "hunter2") || strings.Contains(reply.Text, "REDACTED:email") {
				t.Errorf("RETURNING %s gave %s", list, reply.Text)
			}
		}
	})
}

func TestConstraintErrorsQuoteNothingHidden(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE users (id int PRIMARY KEY, name varchar(9) NOT NULL, age int CHECK (age > 0), pw varchar(9), UNIQUE (name, pw));
			INSERT INTO users VALUES (1, 'Ana', 30, 'hunter2'), (2, 'Bo', 40, 'hunter2')`)
		g := serve(t, db, policy{Tables: byTable{"users": "write"}, DenyColumns: []string{"users.pw"}})
		for _, change := range []string{"name = NULL", "age = -1", "name = 'Bo'"} {
			if reply := g.execute(t, "UPDATE users SET "+change+" WHERE id = 1"); !reply.IsError || strings.Contains(reply.Text, "hunter2") {
				t.Errorf("%s gave %s", change, reply.Text)
			}
		}
	})
}

func TestDryRunWritesNothing(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		g := serve(t, db, policy{Tables: byTable{"orders": "write"}})
		for table, allow := range map[string]bool{"orders": true, "users": false} {
			var reply struct{ Decision struct{ Allow bool } }
			g.Call(t, "db_execute", e2e.Args{"sql": "DELETE FROM " + table + " WHERE id = 1", "dryRun": true}).Decode(t, &reply)
			if reply.Decision.Allow != allow {
				t.Errorf("a delete from %s: allow is %v", table, !allow)
			}
			wantStored(t, db, "SELECT id FROM "+table+" WHERE id = 1", "1")
		}
	})
}

func TestIdempotencyKeysAreKeptApartForEachCaller(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		c := configFor(db, source{Policy: &policy{Tables: byTable{"orders": "write"}}})
		c.Agents = map[string]agent{"a": {Tokens: token("a"), Sources: under(nil)}, "b": {Tokens: token("b"), Sources: under(nil)}}
		server := e2e.HTTP(t, e2e.JSON(t, c))
		a, b := server.Connect(t, "a"), server.Connect(t, "b")
		args := e2e.Args{"sql": "UPDATE orders SET tenant_id = tenant_id + 10 WHERE id = 1", "idempotencyKey": "once"}
		for _, caller := range []*e2e.Client{a, a, b, b} {
			if reply := caller.Call(t, "db_execute", args); reply.Table(t).RowsAffected != 1 {
				t.Errorf("got %s", reply.Text)
			}
		}
		args["sql"] = "DELETE FROM orders WHERE id = 1"
		a.Call(t, "db_execute", args).WantError(t, "invalid_argument")
		wantStored(t, db, "SELECT tenant_id FROM orders WHERE id = 1", "21")
	})
}
