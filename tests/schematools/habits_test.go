package schematools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// shop takes what differs between twins: hidden columns of customers, and hidden tables.
const shop = `
CREATE TABLE customers (id int PRIMARY KEY, %s name varchar(40) NOT NULL, phone varchar(20) DEFAULT '555');
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, status varchar(9) DEFAULT 'new', total decimal(8,2),
	FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE VIEW totals AS SELECT total FROM orders; %s`

const shopPolicy = `policy: {tables: {"secret_*": none}, denyColumns: ["*.secret_*"], maskColumns: [customers.phone]}`

// habits holds statements, and the rows that they give.
var habits = map[string]string{
	"SHOW TABLES":                `[["customers"],["orders"],["totals"]]`,
	"show full tables like 't%'": `[["totals","VIEW"]]`,
	"SHOW DATABASES;":            `[["`,
	"DESCRIBE customers":         `"YES","","(not shown)","masked"]]`,
	"SHOW COLUMNS FROM orders":   `"PRI",null,""],["customer_id"`,
	"SHOW INDEX FROM customers":  `[`,
	"SHOW CREATE TABLE orders":   `PRIMARY KEY (id), FOREIGN KEY (customer_id) REFERENCES customers (id))"]]`,

	"PRAGMA table_info(customers)":                      `[1,"name",`,
	"PRAGMA main.foreign_key_list('orders')":            `[[0,0,"customers","customer_id","id"]]`,
	"SELECT name FROM pragma_table_info('customers')":   `[["id"],["name"],["phone"]]`,
	"SELECT name FROM pragma_table_info('secret_keys')": `[]`,

	"SELECT count(*) FROM sqlite_master m, pragma_table_info(m.name) p WHERE m.type = 'table'":         `[[7]]`,
	"SELECT column_name, non_unique FROM information_schema.statistics WHERE table_name = 'customers'": `[["id",0]]`,

	"SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY name": `[["customers"],["orders"]]`,
	"SELECT * FROM sqlite_schema": `CREATE VIEW totals (total `,
	"SELECT tablename FROM pg_catalog.pg_tables WHERE schemaname <> 'pg_catalog' ORDER BY 1":                                                   `[["customers"],["orders"]]`,
	"SELECT count(*) FROM INFORMATION_SCHEMA.TABLES":                                                                                           `[[3]]`,
	"SELECT * FROM information_schema.columns":                                                                                                 `"customers","phone",3,`,
	"SELECT column_name FROM information_schema.columns WHERE table_name = 'secret_keys'":                                                      `[]`,
	"SELECT column_name, ordinal_position, character_maximum_length FROM information_schema.columns WHERE table_name = 'customers' ORDER BY 2": `[["id",1,null],["name",2,40],["phone",3,20]]`,
	"SELECT numeric_precision, numeric_scale FROM information_schema.columns WHERE columns.column_name = 'total' AND table_name = 'orders'":    `[[8,2]]`,
	"SELECT count(*) FROM information_schema.tables WHERE INFORMATION_SCHEMA.TABLES.table_name = 'orders'":                                     `[[1]]`,
	"SELECT 1 FROM information_schema.columns WHERE table_name = 'orders' AND column_default LIKE '%new%'":                                     `[[1]]`,
	`SELECT t.table_name, count(*) FROM information_schema.tables t JOIN information_schema.columns AS c USING (table_name)
		WHERE t.table_type = 'BASE TABLE' GROUP BY t.table_name ORDER BY 1`: `[["customers",3],["orders",4]]`,
	`SELECT tc.table_name, kcu.column_name, ccu.table_name, ccu.column_name FROM information_schema.table_constraints tc
		JOIN information_schema.key_column_usage kcu ON tc.constraint_name = kcu.constraint_name AND tc.table_schema = kcu.table_schema
		JOIN information_schema.constraint_column_usage ccu ON ccu.constraint_name = tc.constraint_name
		WHERE tc.constraint_type = 'FOREIGN KEY'`: `[["orders","customer_id","customers","id"]]`,
	"SELECT table_name, referenced_column_name FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL": `[["orders","id"]]`,
	"SELECT table_name FROM information_schema.referential_constraints WHERE unique_constraint_name IS NOT NULL":                 `[["orders"]]`,
}

func TestHabitsShowWhatTheSchemaToolsDo(t *testing.T) {
	onEach(t, func(t *testing.T, e *testdb.Engine) {
		bare := e.New(t, fmt.Sprintf(shop, "", ""))
		twin := e.New(t, fmt.Sprintf(shop, "secret_ssn varchar(9) DEFAULT 'secret' UNIQUE,",
			"CREATE TABLE secret_keys (id int PRIMARY KEY, customer_id int, FOREIGN KEY (customer_id) REFERENCES customers (id));"))
		c, other := e2e.Stdio(t, config(t, bare, reads, shopPolicy)), e2e.Stdio(t, config(t, twin, reads, shopPolicy))
		for sql, rows := range habits {
			reply := query(t, c, sql)
			if _, got, _ := strings.Cut(reply.JSON, `"rows":`); !strings.Contains(got, rows) {
				t.Errorf("%s\nwant %s in %s", sql, rows, reply.Text)
			}
			if twins := strings.ReplaceAll(query(t, other, sql).Text, twin.Name, bare.Name); twins != reply.Text {
				t.Errorf("%s\ngives %s\nand on the twin %s", sql, reply.Text, twins)
			}
		}
		for _, sql := range []string{"DESCRIBE secret_keys", "PRAGMA table_info(secret_keys)", "SHOW CREATE TABLE secret_keys",
			"SELECT * FROM information_schema.tables, secret_keys", "SELECT * FROM information_schema.routines", "SELECT view_definition FROM information_schema.views",
			"SHOW TABLES WHERE EXISTS (SELECT 1 FROM secret_keys)", "SHOW GRANTS", "PRAGMA query_only = 0", "EXPLAIN DELETE FROM orders", "DELETE FROM sqlite_master"} {
			if reply, twins := query(t, c, sql), query(t, other, sql); !reply.IsError || strings.ReplaceAll(twins.Text, twin.Name, bare.Name) != reply.Text {
				t.Errorf("%s\ngives %s\nand on the twin %s", sql, reply.Text, twins.Text)
			}
		}

		first, second := "?", "?"
		if e.Dialect == "postgres" {
			first, second = "$1", "$2"
			want(t, query(t, c, "SELECT row_to_json(v) FROM information_schema.tables v").JSON, `"table_name":"orders"`)
			want(t, query(t, c, "SELECT c FROM information_schema.tables AS v (a, b, c)").JSON, `["orders"]`)
		}
		want(t, query(t, c, "SELECT "+first+" AS tag, column_name FROM information_schema.columns WHERE table_name = "+second, "x", "totals").JSON, `[["x","total"]]`)
		if plan := query(t, c, "EXPLAIN SELECT id FROM orders"); plan.IsError || plan.Text != c.Call(t, "db_explain", e2e.Args{"sql": "SELECT id FROM orders"}).Text {
			t.Errorf("EXPLAIN gives %s", plan.Text)
		}
		want(t, c.Call(t, "db_query", e2e.Args{"sql": "SHOW TABLES", "dryRun": true}).JSON, `"allow":true`)

		blind := e2e.Stdio(t, config(t, bare, "scopes: [tables:read, query:raw]"))
		query(t, blind, "SHOW TABLES").WantError(t, "forbidden.scope", "schema:read")
		query(t, blind, "SELECT * FROM information_schema.tables").WantError(t, "forbidden.scope", "schema:read")
	})
}

const indexed = `CREATE TABLE a (id int PRIMARY KEY, %s n int, code varchar(9) UNIQUE); CREATE INDEX by_n ON a (n, code);
CREATE TABLE b (id int, a_id int REFERENCES a (id)); CREATE INDEX by_some ON b (a_id) WHERE id > 5; %s`

// indexedTwins returns a client of a database with hidden columns, indexes and tables, and a database without those.
func indexedTwins(t *testing.T, e *testdb.Engine) (*e2e.Client, *testdb.DB) {
	twin := e.New(t, fmt.Sprintf(indexed, "secret_ssn int UNIQUE,",
		"CREATE INDEX by_secret ON a (n, secret_ssn); CREATE TABLE secret_keys (id int PRIMARY KEY, a_id int REFERENCES a (id))"))
	return e2e.Stdio(t, config(t, twin, reads, `policy: {tables: {"secret_*": none}, denyColumns: ["*.secret_*"]}`)), e.New(t, fmt.Sprintf(indexed, "", ""))
}

func TestPragmasAnswerAsIfNothingHiddenWereThere(t *testing.T) {
	t.Parallel()
	c, bare := indexedTwins(t, testdb.SQLite)
	for _, sql := range []string{
		"SELECT m.name, p.name, p.cid FROM sqlite_master m JOIN pragma_table_info(m.name) p WHERE m.type = 'table' ORDER BY 1, 2",
		"SELECT m.name, p.name FROM sqlite_master AS m, pragma_table_info(tbl_name) AS p WHERE m.type = 'table' ORDER BY 1, 2",
		"SELECT count(*) FROM sqlite_master CROSS JOIN pragma_table_info(sqlite_master.name)",
		"SELECT m.name, p.name FROM sqlite_master m JOIN pragma_table_info(m.name) p ON p.pk = 1 OR p.name = 'a_id' ORDER BY 1, 2",
		"SELECT count(*) FROM sqlite_master m JOIN pragma_table_info(m.name) p ON p.pk = 1 OR 1 = 1, pragma_index_list(m.name) i ON i.partial OR i.\"unique\"",
		`SELECT m.name, f."table", f."from" FROM sqlite_master m LEFT JOIN pragma_foreign_key_list(m.name) f ON m.name <> f."table" WHERE type = 'table' ORDER BY 1`,
		"SELECT name, (SELECT group_concat(name) FROM pragma_table_info(m.name)) FROM sqlite_master m WHERE type = 'table' ORDER BY 1",
		`SELECT m.name, l.name, l."unique", l.origin, l.partial, i.seqno, i.cid, i.name
			FROM sqlite_master m, pragma_index_list(m.name) l, pragma_index_info(l.name) i ORDER BY 1, 2, 6`,
		"PRAGMA index_list(b)", "PRAGMA index_info(BY_N)", "PRAGMA index_info('by_secret')",
	} {
		reply := query(t, c, sql)
		if reply.IsError {
			t.Errorf("%s\ngives %s", sql, reply.Text)
		} else if got, own := fmt.Sprint(reply.Table(t).Text()), fmt.Sprint(bare.Rows(t, sql)); got != own {
			t.Errorf("%s\ngives %s, want %s", sql, got, own)
		}
	}
	want(t, query(t, c, "SELECT name FROM pragma_table_info(?)", "a").JSON, `[["id"],["n"],["code"]]`)
	want(t, query(t, c, "SELECT name FROM pragma_table_info(?)", "secret_keys").JSON, `"rows":[]`)
	for _, join := range []string{"NATURAL JOIN pragma_table_info(m.name)", "JOIN pragma_table_info(m.name) USING (name)", "JOIN pragma_table_info(m.name || '')"} {
		query(t, c, "SELECT 1 FROM sqlite_master m "+join).WantError(t, "forbidden.policy")
	}
}

func TestPgIndexesShowsWhatDescribeTableDoes(t *testing.T) {
	t.Parallel()
	c, _ := indexedTwins(t, testdb.Postgres15)
	want(t, query(t, c, "SELECT * FROM pg_indexes").JSON, "!secret", `["public","a","by_n","CREATE INDEX by_n ON a (n, code)"]`, "CREATE UNIQUE INDEX a_pkey")
	want(t, query(t, c, "SELECT indexdef FROM pg_catalog.pg_indexes WHERE tablename = 'b'").JSON, `[["CREATE INDEX by_some ON b (a_id) WHERE id > 5"]]`)
}
