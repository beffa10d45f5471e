package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// spellings holds what the dialects write differently, for the data and the queries.
var spellings = map[string][]string{
	"postgres": {
		"{timestamp}", "timestamp", "{json}", "jsonb", "{nocase}", "",
		"{placed}", "TIMESTAMP '{end}' - ({rows} - n) * {step} * interval '1 second'",
		"{attrs}", "jsonb_build_object('coupon', n % 9973, 'gift', n % 2)",
		"{this month}", "date_trunc('month', now())",
		"{a week ago}", "current_date - interval '7 days'",
		"{day}", "date_trunc('day', o.placed)",
		"{has coupon}", `o.attrs @> '{"coupon": 77}'`,
	},
	"mysql": {
		"{timestamp}", "datetime", "{json}", "json", "{nocase}", "",
		"{placed}", "TIMESTAMP '{end}' - INTERVAL ({rows} - n) * {step} SECOND",
		"{attrs}", "json_object('coupon', n % 9973, 'gift', n % 2)",
		"{this month}", "date_format(now(), '%Y-%m-01')",
		"{a week ago}", "curdate() - INTERVAL 7 DAY",
		"{day}", "date(o.placed)",
		"{has coupon}", "CAST(json_extract(o.attrs, '$.coupon') AS UNSIGNED) = 77",
	},
	"sqlite": {
		"{timestamp}", "text", "{json}", "text", "{nocase}", "COLLATE NOCASE", // which LIKE needs to use an index
		"{placed}", "datetime(unixepoch('{end}') - ({rows} - n) * {step}, 'unixepoch')",
		"{attrs}", "json_object('coupon', n % 9973, 'gift', n % 2)",
		"{this month}", "date('now', 'start of month')",
		"{a week ago}", "date('now', '-7 days')",
		"{day}", "date(o.placed)",
		"{has coupon}", "json_extract(o.attrs, '$.coupon') = 77",
	},
}

func spell(e *testdb.Engine, sql string) string {
	return strings.NewReplacer(spellings[e.Dialect]...).Replace(sql)
}

// Each customer has ten orders, and the odd customers are tenant 1's. The orders span a thousand days.
const salesScript = `
CREATE TABLE products (id integer PRIMARY KEY, title varchar(20), category int);
CREATE TABLE customers (id integer PRIMARY KEY, tenant_id int NOT NULL, name varchar(20), country varchar(4), secret varchar(9));
CREATE TABLE orders (id integer PRIMARY KEY, tenant_id int NOT NULL, customer_id int NOT NULL, product_id int NOT NULL, status varchar(9),
	cents int, placed {timestamp}, code varchar(12) {nocase}, name varchar(20), attrs {json}, secret varchar(9));
INSERT INTO products SELECT n, concat('Product ', n), n % 20 FROM units;
INSERT INTO customers SELECT n, n % 2, concat('Customer ', n), concat('C', n % 41), 'hidden' FROM {numbers} WHERE n < {customers} ORDER BY n;
INSERT INTO orders SELECT n, n * 7 % {customers} % 2, n * 7 % {customers}, n % 997, CASE WHEN n % 11 = 0 THEN 'refunded' ELSE 'paid' END,
	n * 37 % 10007, {placed}, concat('K', n * 13 % {rows}), concat('Buyer ', n * 7 % {customers}), {attrs}, 'hidden' FROM {numbers} ORDER BY n;
CREATE INDEX by_customer ON orders (customer_id);
CREATE INDEX by_product ON orders (product_id);
CREATE INDEX by_time ON orders (placed);
CREATE INDEX by_code ON orders (code)`

// expressionIndexes serve lower(name) and the coupon. MariaDB has no such indexes.
var expressionIndexes = map[string][]string{
	"postgres": {"CREATE INDEX by_name ON orders (lower(name))", "CREATE INDEX by_attrs ON orders USING gin (attrs jsonb_path_ops)"},
	"mysql":    {"CREATE INDEX by_name ON orders ((lower(name)))", "CREATE INDEX by_coupon ON orders ((CAST(json_extract(attrs, '$.coupon') AS UNSIGNED)))"},
	"sqlite":   {"CREATE INDEX by_name ON orders (lower(name))", "CREATE INDEX by_coupon ON orders (json_extract(attrs, '$.coupon'))"},
}

const minRows, maxRows = 20_000, 50_000_000 // fewer leave some queries no rows; more overflow an int

func newSales(e *testdb.Engine, rows int) (*testdb.DB, error) {
	if rows < minRows || rows > maxRows || rows%1000 != 0 {
		return nil, fmt.Errorf("--rows must be a multiple of 1,000 from %s to %s", number(minRows), number(maxRows))
	}
	// The last order is a day ahead, so that "this month" has rows in every time zone.
	end := time.Now().UTC().AddDate(0, 0, 1)
	sizes := strings.NewReplacer(
		"{rows}", strconv.Itoa(rows), "{customers}", strconv.Itoa(rows/10), "{step}", strconv.Itoa(1000*24*3600/rows),
		"{end}", end.Format(time.DateTime),
		"{numbers}", "(SELECT t.n * 1000 + u.n AS n FROM thousands t, units u) numbers")
	fromZero := func(i int) string { return strconv.Itoa(i - 1) }

	scripts := []string{
		"CREATE TABLE units (n int); CREATE TABLE thousands (n int)",
		insert("units", 1000, fromZero),
		insert("thousands", rows/1000, fromZero),
		sizes.Replace(spell(e, salesScript)),
	}
	scripts = append(scripts, expressionIndexes[e.Kind]...)
	switch e.Dialect {
	case "postgres":
		scripts = append(scripts, "VACUUM") // as autovacuum would have, which allows index-only scans
	case "mysql":
		scripts = append(scripts, e.Analyze("products", "customers", "orders"))
	}
	return newDatabase(e, scripts...)
}
