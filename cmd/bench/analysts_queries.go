package main

import (
	"regexp"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// An analystQuery orders its rows fully. {WHERE o} and {AND o} mark where a person would write the filter on the table o.
// Most hold some arithmetic or a function, which keeps a guard from simply adding the filter to them.
type analystQuery struct{ name, template string }

var analystQueries = []analystQuery{
	{"one row by key", "SELECT o.id, o.status, o.cents / 100.0 AS total FROM orders o WHERE o.id = 7001 {AND o}"},
	{"since the start of the month", "SELECT count(*) AS n, sum(o.cents) AS cents FROM orders o WHERE o.placed >= {this month} {AND o}"},
	{"each day of the last week", "SELECT {day} AS d, count(*) AS n, round(avg(o.cents), 2) AS mean FROM orders o WHERE o.placed >= {a week ago} {AND o} GROUP BY 1 ORDER BY 1"},
	{"OR of two indexed columns", "SELECT o.id, upper(o.status) AS status FROM orders o" +
		" WHERE (o.customer_id = 77 OR o.code = 'K13') AND o.cents / 100 < 90 {AND o} ORDER BY o.id"},
	{"lower(name) =", "SELECT o.id, o.cents FROM orders o WHERE lower(o.name) = 'buyer 77' AND o.cents / 100 < 90 {AND o} ORDER BY o.id"},
	{"a key inside JSON", "SELECT o.id, o.cents FROM orders o WHERE {has coupon} {AND o} ORDER BY o.id"},
	{"LIKE with a prefix", "SELECT o.id, o.code FROM orders o WHERE o.code LIKE 'K1234%' {AND o} ORDER BY o.id"},
	{"IN a list, with arithmetic", "SELECT o.id FROM orders o WHERE o.customer_id IN (11, 12, 13, 501) AND o.cents % 2 = 0 {AND o} ORDER BY o.id"},
	{"the latest 20", "SELECT o.id, o.placed, o.cents FROM orders o {WHERE o} ORDER BY o.placed DESC LIMIT 20"},
	{"the latest 20, with CASE", "SELECT o.id, CASE WHEN o.cents > 5000 THEN 'large' ELSE 'small' END AS size FROM orders o" +
		" WHERE o.status = 'refunded' {AND o} ORDER BY o.placed DESC LIMIT 20"},
	{"the next page", "SELECT o.id, concat(o.code, '/', o.status) AS label FROM orders o WHERE o.id > 15000 {AND o} ORDER BY o.id LIMIT 50"},
	{"the latest 20, with their customers", "SELECT o.id, upper(c.name) AS customer FROM orders o JOIN customers c ON c.id = o.customer_id {AND c}" +
		" {WHERE o} ORDER BY o.placed DESC LIMIT 20"},
	{"one customer's orders, by a join", "SELECT p.title, o.cents * 1.2 AS gross FROM customers c JOIN orders o ON o.customer_id = c.id {AND o}" +
		" JOIN products p ON p.id = o.product_id WHERE c.id = 77 {AND c} ORDER BY o.id"},
	{"LEFT JOIN with a count", "SELECT c.id, count(o.id) AS n, coalesce(sum(o.cents), 0) AS cents FROM customers c LEFT JOIN orders o ON o.customer_id = c.id" +
		" AND o.status = 'refunded' {AND o} WHERE c.id BETWEEN 100 AND 200 {AND c} GROUP BY c.id ORDER BY c.id"},
	{"this month by country", "SELECT c.country, sum(o.cents) / 100.0 AS total FROM orders o JOIN customers c ON c.id = o.customer_id {AND c}" +
		" WHERE o.placed >= {this month} {AND o} GROUP BY c.country ORDER BY 2 DESC, 1 LIMIT 10"},
	{"IN a subquery", "SELECT count(*) AS n, max(o.cents) AS most FROM orders o" +
		" WHERE o.product_id IN (SELECT p.id FROM products p WHERE p.title = 'Product 77') {AND o}"},
	{"EXISTS", "SELECT c.id, c.name FROM customers c WHERE c.id < 300 {AND c}" +
		" AND EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id AND o.cents > 9000 {AND o}) ORDER BY c.id"},
	{"a subquery for each row", "SELECT c.id, (SELECT max(o.placed) FROM orders o WHERE o.customer_id = c.id {AND o}) AS latest" +
		" FROM customers c WHERE c.id < 100 {AND c} ORDER BY c.id"},
	{"a CTE", "WITH recent AS (SELECT o.product_id, sum(o.cents) AS cents FROM orders o WHERE o.placed >= {a week ago} {AND o} GROUP BY o.product_id)" +
		" SELECT p.category, sum(r.cents) AS cents FROM recent r JOIN products p ON p.id = r.product_id GROUP BY p.category ORDER BY 1"},
	{"a running total", "SELECT o.id, sum(o.cents) OVER (ORDER BY o.id) AS so_far FROM orders o WHERE o.customer_id = 77 {AND o} ORDER BY o.id"},
	{"each customer's largest order", "SELECT id FROM (SELECT o.id, row_number() OVER (PARTITION BY o.customer_id ORDER BY o.cents DESC, o.id) AS place" +
		" FROM orders o WHERE o.customer_id < 200 {AND o}) ranked WHERE place = 1 ORDER BY id"},
	{"all rows, by status", "SELECT o.status, count(*) AS n, sum(o.cents) AS cents FROM orders o {WHERE o} GROUP BY o.status ORDER BY 1"},
	{"all rows, with CASE", "SELECT sum(CASE WHEN o.status = 'refunded' THEN o.cents ELSE 0 END) * 100.0 / sum(o.cents) AS refunded FROM orders o {WHERE o}"},
}

func (q analystQuery) text(e *testdb.Engine) string { return spell(e, q.template) }

var filterMark = regexp.MustCompile(` \{(WHERE|AND) (\w+)\}`)

func withoutFilter(template string) string { return filterMark.ReplaceAllString(template, "") }

func withFilterByHand(template string) string {
	return filterMark.ReplaceAllString(template, " $1 $2.tenant_id = 1")
}
