package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// The music store has the shape and size of the Chinook sample database, and two more columns in each table:
// one to deny, and one to filter on, which every row passes.
const storeSchema = `
CREATE TABLE track (track_id integer PRIMARY KEY, name varchar(200) NOT NULL, album_id int, media_type_id int NOT NULL, genre_id int,
	composer varchar(220), milliseconds int NOT NULL, bytes int, unit_price decimal(10, 2) NOT NULL, secret varchar(20), tenant_id int);
CREATE TABLE customer (customer_id integer PRIMARY KEY, first_name varchar(40), last_name varchar(20), city varchar(40), country varchar(40), secret varchar(20), tenant_id int);
CREATE TABLE invoice (invoice_id integer PRIMARY KEY, customer_id int NOT NULL, invoice_date date, total decimal(10, 2), secret varchar(20), tenant_id int);
CREATE TABLE invoice_line (invoice_line_id integer PRIMARY KEY, invoice_id int NOT NULL, track_id int NOT NULL,
	unit_price decimal(10, 2) NOT NULL, quantity int NOT NULL, secret varchar(20), tenant_id int);
CREATE INDEX invoice_by_customer ON invoice (customer_id);
CREATE INDEX line_by_invoice ON invoice_line (invoice_id);`

// price is that of every track, so that counting it in a reply counts the rows.
const price = "0.99"

var storePolicy = object{"denyColumns": []string{"track.secret", "customer.secret", "invoice.secret", "invoice_line.secret"}}

// tenantPolicy adds a row filter on every table, and a mask on a column that three of the four statements read.
var tenantPolicy = object{
	"denyColumns": storePolicy["denyColumns"],
	"rowFilters":  object{"*": "tenant_id = :tenant"},
	"masks":       object{"track.composer": "last4"},
}

var (
	titleWords = strings.Fields("Love Night Rock Don''t The Of Blue Coração Fire In You Road Song Time (Live) No. 5 Heart Black Rain Über Dance")
	surnames   = strings.Fields("Harris Young Jobim Page Mercury Dvořák Smith Johnson Veloso Richards Clayton Ulrich")
	countries  = strings.Fields("Argentina Australia Austria Belgium Brazil Canada Chile Denmark Finland France Germany Hungary India Ireland Italy Norway Poland Portugal Spain Sweden")
)

func phrase(r *rand.Rand, words []string, most int, separator string) string {
	chosen := make([]string, 1+r.IntN(most))
	for i := range chosen {
		chosen[i] = words[r.IntN(len(words))]
	}
	return strings.Join(chosen, separator)
}

// insert returns a statement that fills a table with rows 1 to count.
func insert(table string, count int, row func(i int) string) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = "(" + row(i+1) + ")"
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ") + ";"
}

// newDatabase makes a database on the engine's shared server, runs the scripts, and gathers statistics.
func newDatabase(e *testdb.Engine, scripts ...string) (*testdb.DB, error) {
	s, err := e.Shared()
	if err != nil {
		return nil, err
	}
	db, err := s.Create()
	if err != nil {
		return nil, err
	}
	if e.Dialect == "postgres" || e.Dialect == "sqlite" {
		scripts = append(scripts, "ANALYZE")
	}
	for _, script := range scripts {
		if _, err := db.SQL.Exec(script); err != nil {
			return nil, fmt.Errorf("filling %s: %w", e, err)
		}
	}
	return db, nil
}

func newStore(e *testdb.Engine) (*testdb.DB, error) {
	r := rand.New(rand.NewPCG(1, 1))
	scripts := []string{
		storeSchema,
		insert("track", 3503, func(i int) string {
			composer := "NULL"
			if r.IntN(4) > 0 {
				composer = "'A. " + phrase(r, surnames, 4, ", J. ") + "'"
			}
			return fmt.Sprintf("%d, '%s', %d, %d, %d, %s, %d, %d, %s, 'hidden', 1",
				i, phrase(r, titleWords, 5, " "), 1+i/10, 1+r.IntN(5), 1+r.IntN(25), composer, 100_000+r.IntN(400_000), 2e6+r.IntN(1e7), price)
		}),
		insert("customer", 59, func(i int) string {
			return fmt.Sprintf("%d, 'Ana', '%s', 'Oslo', '%s', 'hidden', 1", i, phrase(r, surnames, 1, ""), phrase(r, countries, 1, ""))
		}),
		insert("invoice", 412, func(i int) string {
			return fmt.Sprintf("%d, %d, '2024-01-%02d', 5.94, 'hidden', 1", i, 1+r.IntN(59), 1+i%28)
		}),
		insert("invoice_line", 2240, func(i int) string {
			return fmt.Sprintf("%d, %d, %d, %s, 1, 'hidden', 1", i, 1+i*411/2240, 1+r.IntN(3503), price)
		}),
	}
	if e.Dialect == "mysql" {
		scripts = append(scripts, "ANALYZE TABLE track, customer, invoice, invoice_line")
	}
	return newDatabase(e, scripts...)
}

// A storeQuery is one of the four statements that all servers are compared on.
type storeQuery struct {
	name, sql string
	want      string
	rows      int
}

const someTracks = "SELECT track_id, name, album_id, media_type_id, genre_id, composer, milliseconds, bytes, unit_price FROM track" +
	" WHERE track_id >= {n} AND bytes <> -{u} ORDER BY track_id LIMIT "

var storeQueries = []storeQuery{
	{"key", "SELECT name, composer, milliseconds FROM track WHERE track_id = {n} AND bytes <> -{u}", `milliseconds\"`, 1},
	{"join", "SELECT c.country, count(*) AS line_count, sum(l.unit_price * l.quantity) AS spent" +
		" FROM invoice_line l JOIN invoice i USING (invoice_id) JOIN customer c USING (customer_id)" +
		" WHERE l.invoice_line_id BETWEEN {n} AND {n} + 20 AND l.quantity <> -{u} GROUP BY 1 ORDER BY 3 DESC", `spent\"`, 1},
	{"200-rows", someTracks + "200", price, 200},
	{"1000-rows", someTracks + "1000", price, 1000},
}

func (q storeQuery) call(tool string) workload {
	w := sqlCall(tool, q.sql, q.want)
	w.times = q.rows
	return w
}
