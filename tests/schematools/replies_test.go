package schematools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestALargeSchemaGivesSmallReplies(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		const tables = 170
		script := "CREATE TABLE users (id int PRIMARY KEY);"
		for i := 1; i < tables; i++ {
			script += fmt.Sprintf("CREATE TABLE subscription_events_%03d (id int PRIMARY KEY, user_id int, kind text, created_on date, FOREIGN KEY (user_id) REFERENCES users (id));", i)
		}
		c := e2e.Stdio(t, config(t, e.New(t, script), reads))
		names, users := c.Call(t, "db_list_tables", nil).JSON, describe(t, c, "users")
		want(t, names, `{"name":"subscription_events_169"}`, `"truncated":false`, "columns: true", "!created_on")
		want(t, users, `"alsoReferencedBy":["subscription_events_`, `"(and 133 more)"`)
		if len(names) > 10_000 || len(users) > 4000 {
			t.Errorf("the list has %d bytes, and the description %d", len(names), len(users))
		}
		var page struct {
			Tables     []struct{ Columns []json.RawMessage }
			NextOffset int
		}
		columns := 0
		for more := true; more; more = page.NextOffset > 0 {
			args := e2e.Args{"columns": true, "offset": page.NextOffset}
			page.Tables, page.NextOffset = nil, 0
			c.Call(t, "db_list_tables", args).Decode(t, &page)
			for _, table := range page.Tables {
				columns += len(table.Columns)
			}
		}
		want(t, query(t, c, "SELECT count(*), count(DISTINCT table_name) FROM information_schema.columns").JSON, fmt.Sprintf("[[%d,%d]]", columns, tables))
		want(t, query(t, c, "SELECT column_name FROM information_schema.columns").JSON, `"truncated":true,"notice":"More rows exist`)
		want(t, c.Call(t, "db_describe_table", e2e.Args{"names": []string{"users", "usres", "subscription_events_001"}}).JSON,
			`"name":"users"`, `{"name":"usres","error":"There is no table`, "created_on", `"truncated":false`)
	})
}

// It runs alone: on MySQL and MariaDB, a reply goes without details just after any schema change on the server.
func TestDetailsTellOfNothingHidden(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE items (id int PRIMARY KEY, qty int DEFAULT 41 CHECK (qty > -17), cost int DEFAULT 42, org varchar(9) DEFAULT 'acme',
				CHECK (cost < qty + 43), CHECK (org IN ('acme', 'globex')));
			INSERT INTO items (id) WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 49) SELECT a.i * 50 + b.i FROM n a, n b`)
		db.Exec(t, map[string]string{"postgres": "ANALYZE items", "mysql": "ANALYZE TABLE items", "sqlite": "ANALYZE"}[e.Dialect])
		partial := e.Dialect != "mysql"
		if partial {
			db.Exec(t, "CREATE INDEX stocked ON items (id) WHERE qty > 44; CREATE INDEX dear ON items (id) WHERE cost > 45")
		}
		under := func(policy string) string {
			return describe(t, e2e.Stdio(t, config(t, db, "policy: "+policy)), "items")
		}
		open := under("{}")
		want(t, open, `"default":"41"`, `"default":"42"`, "17", "43", "globex", `"approximateRows":2500`)
		if partial {
			want(t, open, `"where":"qty > 44"`, "45")
		}
		want(t, under("{denyColumns: [items.cost]}"), `"default":"41"`, "17", "!cost", "!42", "!43", "!45", "!approximateRows")
		want(t, under("{maskColumns: [items.cost]}"), "!42", "!43", "!45", "!approximateRows")
		want(t, under(`{rowFilters: {items: "org = 'globex'"}}`), "17", "!acme", "!globex", "!approximateRows")
	})
}

func TestOnPostgres(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t, `CREATE TABLE secret (id serial);
		CREATE TABLE logs (id serial, other int GENERATED ALWAYS AS IDENTITY, last int DEFAULT currval('secret_id_seq'));
		CREATE TABLE logs_2025 () INHERITS (logs); CREATE TABLE logs_2026 (region text) INHERITS (logs); CREATE TABLE locked (id int DEFAULT 7)`)
	c := e2e.Stdio(t, config(t, db, "policy: {tables: {secret: none}}", "limits: {rowCap: 50}", reads))
	want(t, c.Call(t, "db_list_tables", nil).JSON, `"children":2`, "!logs_")
	want(t, describe(t, c, "logs"), `"children":["logs_2025","logs_2026"]`, `"default":"(generated)"`, `"default":"(not shown)"`, "!secret", "!seq")
	want(t, c.Call(t, "db_search_schema", e2e.Args{"query": "logs"}).JSON, "logs_2026", "!logs_2025")

	tx, err := db.SQL.Begin()
	testdb.Require(t, err)
	defer tx.Rollback()
	_, err = tx.Exec("LOCK locked")
	testdb.Require(t, err)
	want(t, describe(t, c, "locked"), `"name":"id"`, `"default":"(not shown)"`)

	tools, _ := json.Marshal(c.Tools(t))
	want(t, string(tools), `"maximum":50`)
	want(t, c.Call(t, "db_query", e2e.Args{"sql": "SELECT generate_series(1, 99)", "limit": 500}).JSON, `"rowCount":50`)
}

func TestDescriptions(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, fmt.Sprintf(shop, "secret_ssn text,", "CREATE TABLE secret_keys (id int);"))
		const descriptions = `descriptions: {orders: One row a checkout, Orders.Status: "0 draft, 1 paid", customers.secret_ssn: hush number, secret_keys: hush table%s}`
		path := config(t, db, reads, shopPolicy, fmt.Sprintf(descriptions, ""))
		c := e2e.Stdio(t, path)
		search := func(words string) string { return c.Call(t, "db_search_schema", e2e.Args{"query": words}).JSON }
		want(t, describe(t, c, "orders"), `"comment":"One row a checkout"`, `"comment":"0 draft, 1 paid"`)
		want(t, search("checkouts")+search("draft"), `"name":"orders"`, "0 draft, 1 paid", "!customers\",\"")
		want(t, search("hush")+describe(t, c, "customers")+query(t, c, "SELECT * FROM information_schema.columns").JSON, `"matches":0`, "!hush")

		if out := e2e.Run(t, "validate", "--live", "-c", path); out.Code != 0 {
			t.Errorf("%+v", out)
		}
		out := e2e.Run(t, "validate", "--live", "-c", config(t, db, fmt.Sprintf(descriptions, ", orders.staus: x, ordres: y")))
		want(t, strings.ToLower(out.Stdout+out.Stderr), `"orders.staus"`, "did you mean status", "did you mean orders")
		if out.Code == 0 {
			t.Error("validate passed")
		}
	})
}
