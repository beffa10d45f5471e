package main

import (
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A sqlFeature gives the script that fills a database, the policy on it, and the call.
type sqlFeature func(size int) (script string, policy object, w workload)

func sqlFeatures() (all []feature) {
	for _, e := range []*testdb.Engine{testdb.Postgres15, testdb.MySQL, testdb.SQLite} {
		add := func(name string, small int, unit string, describe sqlFeature) {
			all = append(all, feature{name: e.Name + "/" + name, small: small, unit: unit, prepare: func(b *bench, size int) (server, workload, error) {
				script, policy, w := describe(size)
				db, err := databaseFor(e, script)
				if err != nil {
					return server{}, w, err
				}
				return b.ours(gatewayConfig(sqlSource(db, policy), nil)), w, nil
			}})
		}
		add("insert", 10, "rows", inserts)
		add("filtered-update", 10, "rows", filteredUpdates)
		add("row-filter", 20_000, "rows in the table", filteredReads)
		add("long-statement", 200, "values in a list", longStatements)
		add("wide-rows", 50, "columns", wideRows)
		add("redaction", 2000, "bytes a value", textFullOfMatches)
		add("search_schema", 500, "tables", func(size int) (string, object, workload) {
			return manyTables(size), denySecrets, workload{tool: "db_search_schema", args: `{"query":"customer refund {n}"}`, want: "refund"}
		})
		add("list_tables", 500, "tables", func(size int) (string, object, workload) {
			return manyTables(size), denySecrets, workload{tool: "db_list_tables", args: `{"columns":true}`, want: "created_on"}
		})
		add("describe_table", 500, "tables", func(size int) (string, object, workload) {
			return manyTables(size), denySecrets, workload{tool: "db_describe_table", args: toJSON(object{"name": tableName(size / 2)}), want: "created_on"}
		})
	}
	return all
}

var databases = map[[2]string]*testdb.DB{}

// databaseFor shares one database between the cells that need the same data.
func databaseFor(e *testdb.Engine, script string) (db *testdb.DB, err error) {
	key := [2]string{e.Name, script}
	if databases[key] == nil {
		databases[key], err = newDatabase(e, strings.Split(script, "\n")...)
	}
	return databases[key], err
}

func repeated(count int, separator string, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

var denySecrets = object{"denyColumns": []string{"*.secret"}}

// tickets holds the rows of two tenants, turn about.
func tickets(count int) string {
	return "CREATE TABLE tickets (id integer PRIMARY KEY, tenant_id int, title varchar(40), touched int, secret varchar(20));" +
		insert("tickets", count, func(i int) string { return fmt.Sprintf("%d, %d, 'Ticket %d', 0, 'hidden'", i, i%2, i) })
}

var ticketPolicy = object{
	"tables": object{"tickets": "write"}, "maxWritesPerCall": 1000,
	"denyColumns": []string{"tickets.secret"}, "rowFilters": object{"tickets": "tenant_id = 1"},
}

func inserts(size int) (string, object, workload) {
	rows := repeated(size, ", ", func(i int) string { return fmt.Sprintf("({u}, %d, 'Something happened')", i) })
	return "CREATE TABLE events (batch int, n int, detail varchar(40), secret varchar(20))",
		object{"tables": object{"events": "write"}, "maxWritesPerCall": size, "denyColumns": []string{"events.secret"}},
		sqlCall("db_execute", "INSERT INTO events (batch, n, detail) VALUES "+rows, fmt.Sprintf(`rowsAffected\":%d`, size))
}

func filteredUpdates(size int) (string, object, workload) {
	sql := fmt.Sprintf("UPDATE tickets SET touched = {u} WHERE id >= {n} AND id < {n} + %d", 2*size)
	return tickets(20_000), ticketPolicy, sqlCall("db_execute", sql, fmt.Sprintf(`rowsAffected\":%d`, size))
}

func filteredReads(size int) (string, object, workload) {
	return tickets(size), ticketPolicy, sqlCall("db_query", "SELECT * FROM tickets WHERE id >= {n} AND touched <> -{u} ORDER BY id LIMIT 5", `rowCount\":5`)
}

func longStatements(size int) (string, object, workload) {
	list := repeated(size, ", ", func(i int) string { return fmt.Sprint(2*i + 1) })
	return tickets(20_000), ticketPolicy, sqlCall("db_query", "SELECT count(*) AS n FROM tickets WHERE id IN (-{u}, "+list+")", fmt.Sprintf(`n\":%d`, size))
}

func wideRows(size int) (string, object, workload) {
	script := "CREATE TABLE readings (id integer PRIMARY KEY, secret int, " + repeated(size, ", ", func(i int) string { return fmt.Sprintf("sensor_%d int", i) }) + ");" +
		insert("readings", 20, func(row int) string {
			return repeated(size+2, ", ", func(i int) string { return fmt.Sprint(row * (i + 1)) })
		})
	return script, denySecrets, sqlCall("db_query", "SELECT * FROM readings WHERE id <> -{u}", `rowCount\":20`)
}

func textFullOfMatches(size int) (string, object, workload) {
	const sentence = `Ana <ana@example.com> paid with 4111 1111 1111 1111, gave "078-05-1120" and quoted order 1700000000. `
	script := "CREATE TABLE letters (id integer PRIMARY KEY, body text, secret int);" +
		insert("letters", 20, func(i int) string { return fmt.Sprintf("%d, '%s', 0", i, strings.Repeat(sentence, size/len(sentence))) })
	w := sqlCall("db_query", "SELECT body FROM letters WHERE id <> -{u}", "[REDACTED:")
	w.times = 20 * 3 * (size / len(sentence))
	return script, denySecrets, w
}

var subjects = strings.Fields("customer order invoice refund shipment product supplier payment ticket campaign ledger account contract visit")

func tableName(i int) string {
	return fmt.Sprintf("%s_%s_%d", subjects[i%len(subjects)], subjects[i/len(subjects)%len(subjects)], i)
}

// manyTables returns a script with a hundred tables on each line, which is one transaction.
func manyTables(count int) string {
	return strings.TrimSpace(repeated(count, "", func(i int) string {
		create := fmt.Sprintf("CREATE TABLE %s (id integer PRIMARY KEY, parent_id int, %s_code varchar(20), amount decimal(10, 2), created_on date, secret varchar(20),"+
			" FOREIGN KEY (parent_id) REFERENCES %s (id));", tableName(i), subjects[i*5%len(subjects)], tableName(i/2))
		if i%100 == 99 {
			return create + "\n"
		}
		return create
	}))
}
