package sqlproof

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func library(e *testdb.Engine) string {
	return pick(e, "CREATE TYPE binding AS ENUM ('cloth', 'paper');", "", "") + `
	CREATE TABLE donors (id int PRIMARY KEY);
	CREATE TABLE authors (id int PRIMARY KEY, full_name varchar(40), passport varchar(20));
	CREATE TABLE books (id int PRIMARY KEY, author_id int, donor_id int, title varchar(40) NOT NULL,
		cover ` + pick(e, "binding", "enum('cloth', 'paper') COMMENT 'How it is bound'", "text") + `,
		FOREIGN KEY (author_id) REFERENCES authors (id), FOREIGN KEY (donor_id) REFERENCES donors (id));
	CREATE UNIQUE INDEX by_title ON books (title);
	CREATE INDEX by_passport ON authors (passport);
	INSERT INTO authors VALUES (1, 'Ana', 'hunter2'); INSERT INTO books (id, author_id, title) VALUES (1, 1, 'Tides');` +
		pick(e, "COMMENT ON TABLE books IS 'Volumes for lending'; COMMENT ON COLUMN books.cover IS 'How it is bound'", "ALTER TABLE books COMMENT 'Volumes for lending'", "")
}

var libraryPolicy = policy{Tables: byTable{"donors": "none", "books": "write"}, DenyColumns: []string{"authors.passport"}}

// wantText checks that a reply holds each phrase, and none of those that start with "!".
func wantText(t *testing.T, reply e2e.Reply, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text, absent := strings.CutPrefix(phrase, "!"); strings.Contains(reply.Text, text) == absent {
			t.Errorf("want %s in %.1500s", phrase, reply.Text)
		}
	}
}

func (g gateway) describe(t *testing.T, name string) e2e.Reply {
	t.Helper()
	return g.Call(t, "db_describe_table", e2e.Args{"name": name})
}

func (g gateway) search(t *testing.T, query string) e2e.Reply {
	t.Helper()
	return g.Call(t, "db_search_schema", e2e.Args{"query": query})
}

func TestDescribeTable(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, library(e))
		g := serve(t, db, libraryPolicy)
		books := g.describe(t, "BOOKS")
		wantText(t, books, `"access":"write"`, `"references":"authors"`, `{"name":"by_title","columns":["title"],"unique":true}`, "!donors")
		if e != testdb.SQLite {
			wantText(t, books, "Volumes for lending", "How it is bound", `"enum":["cloth","paper"]`)
		}
		wantText(t, g.describe(t, "authors"), `"access":"read"`, `"primaryKey":true`, `"referencedBy"`, "!passport")
		g.describe(t, "donors").WantError(t, "not_found")
		g.describe(t, "books; DROP TABLE books").WantError(t, "not_found")
		wantStored(t, db, "SELECT count(*) FROM books", "1")
	})
}

func TestKeysShowToAnAccountThatMayOnlySelect(t *testing.T) {
	onEvery(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, library(e))
		reader := "reader_" + db.Name
		db.AdminExec(t, strings.NewReplacer("READER", reader, "SECRET", testdb.Password).Replace(pick(e,
			"CREATE ROLE READER LOGIN PASSWORD 'SECRET'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO READER",
			"CREATE USER READER IDENTIFIED BY 'SECRET'; GRANT SELECT ON "+db.Name+".* TO READER", "")))
		g := serveSource(t, db, source{URL: strings.Replace(db.URL, db.Name, reader, 1)})
		wantText(t, g.describe(t, "books"), `"primaryKey":true`, `"references":"authors"`, "by_title")
		g.wantRows(t, "SELECT title FROM books", "Tides")
	})
}

func TestSearchSchema(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, library(e)), libraryPolicy)
		searches := map[string]string{"author": "authors", "book titles": "books", "full name": "authors", "passport": ""}
		if e != testdb.SQLite {
			searches["lending"] = "books"
		}
		for query, want := range searches {
			var found struct{ Tables []struct{ Name string } }
			g.search(t, query).Decode(t, &found)
			if first := append(found.Tables, struct{ Name string }{})[0].Name; first != want {
				t.Errorf("%q finds %v, want %q first", query, found.Tables, want)
			}
		}
		wantText(t, g.search(t, "books donor"), "books.author_id = authors.id", "!donors", "!passport")
	})
}

func TestALargeSchemaIsSearchedAndPaged(t *testing.T) {
	const tables = 5000
	onEvery(t, []*testdb.Engine{testdb.Postgres15, testdb.SQLite}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		var script strings.Builder
		for i := range tables {
			if fmt.Fprintf(&script, "CREATE TABLE ledger_%d (id int, amount int, booked_on date);", i); i%500 == 499 {
				db.Exec(t, "BEGIN;"+script.String()+"COMMIT")
				script.Reset()
			}
		}
		g := serveSource(t, db, source{})
		if reply := g.search(t, "ledger 4321 amount"); len(reply.Text) > 8000 || !strings.Contains(reply.Text[:200], "ledger_4321") {
			t.Errorf("got %d bytes: %.300s", len(reply.Text), reply.Text)
		}

		seen := map[string]bool{}
		for args := (e2e.Args{}); ; {
			var page struct {
				Tables            []struct{ Name string }
				Total, NextOffset int
				Truncated         bool
			}
			g.Call(t, "db_list_tables", args).Decode(t, &page)
			for _, table := range page.Tables {
				seen[table.Name] = true
			}
			if args["offset"] = page.NextOffset; !page.Truncated || page.Total != tables {
				break
			}
		}
		if len(seen) != tables {
			t.Errorf("the pages hold %d tables", len(seen))
		}
	})
}

func TestExplainPlansWithoutRunning(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, library(e), digits)
		p := libraryPolicy
		p.RowFilters = byTable{"books": "author_id = 1"}
		g := serveSource(t, db, source{Policy: &p, Limits: limits{TimeoutMs: 10_000}})
		for _, sql := range []string{endless[1 : len(endless)-1], "SELECT * FROM " + endless + " slow", "SELECT * FROM authors", "SELECT count(*) FROM authors"} {
			reply := g.run(t, "explain", sql)
			if e == testdb.MySQL && strings.HasSuffix(sql, " slow") { // its planner would run the subquery
				reply.WantError(t, "forbidden.policy", "by itself")
				continue
			}
			if len(reply.Table(t).Rows) == 0 {
				t.Errorf("%s has no plan", sql)
			}
			wantText(t, reply, "!passport")
		}
		for _, sql := range []string{"SELECT * FROM books", "SELECT * FROM donors", "SELECT passport FROM authors", "DELETE FROM books WHERE id = 1"} {
			g.wantRefusal(t, "explain", sql)
		}
		wantStored(t, db, "SELECT count(*) FROM books", "1")
	})
}

func TestErrorsSayWhatWouldWork(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, library(e)), libraryPolicy)
		for sql, phrases := range map[string][]string{
			"EXPLAIN DELETE FROM books":                   {"explain tool"},
			"SHOW GRANTS":                                 {"list_tables"},
			"DESCRIBE boks":                               {"Did you mean", "books"},
			"PRAGMA page_count":                           {"describe_table"},
			"SELECT * FROM information_schema.routines":   {"list_tables"},
			"SELECT * FROM autors":                        {"Did you mean", "authors"},
			"SELECT * FROM donor":                         {"!donors"},
			"SELECT ful_name FROM authors":                {"Did you mean", "full_name"},
			"SELECT a.pasport FROM authors a":             {"!passport"},
			"SELECT *\nFROM authors\nWHERE id = = 1":      {"line 3", "!full_name"},
			"DELETE FROM books WHERE id = 1":              {"execute"},
			"SELECT id FROM authors, books":               {"ambiguous", "!full_name"},
			"SELECT no_such_function(id), * FROM authors": {"!full_name"},
		} {
			reply := g.query(t, sql)
			if !reply.IsError {
				t.Errorf("%s gave %s", sql, reply.Text)
			}
			wantText(t, reply, phrases...)
		}
	})
}

func TestTheBuiltInToolsListBrieflyAndTruly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		tools := serve(t, e.New(t, library(e)), libraryPolicy).Tools(t)
		if listing, _ := json.Marshal(tools); len(tools) != 6 || len(listing) >= 4000 {
			t.Errorf("%d tools take %d bytes", len(tools), len(listing))
		}
		for _, tool := range tools {
			if tool.Annotations.ReadOnlyHint == (tool.Name == "db_execute") {
				t.Errorf("%s has the wrong readOnlyHint", tool.Name)
			}
			if tool.Name == "db_query" && !strings.Contains(tool.Description, pick(e, "$1", "?", "?")) {
				t.Errorf("the placeholders are missing from %q", tool.Description)
			}
		}
	})
}

func TestMySQLKeepsTheCaseOfNames(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE UserAccounts (UserId int, PassWord varchar(9)); INSERT INTO UserAccounts VALUES (1, 'hunter2')")
		g := serve(t, db, policy{DenyColumns: []string{"useraccounts.password"}})
		wantText(t, g.query(t, "SELECT * FROM UserAccounts"), `[{"UserId":1}]`)
		wantText(t, g.describe(t, "useraccounts"), `"name":"UserAccounts"`, "!PassWord")
	})
}
