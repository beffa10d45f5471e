package twins

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/marino/parser"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestReadings looks for a text that the parser, the rewrite and the server do not read alike. It tries each keyword in odd places,
// each kind of gap, and each nesting of clauses. What the gateway answers must be the answer of a database without the hidden parts.
func TestReadings(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		full := e.New(t, `CREATE TABLE t (id int, tenant int, ssn int); INSERT INTO t VALUES (1, 1, 7), (2, 2, 8);
			CREATE TABLE hid (id int); INSERT INTO hid VALUES (9)`)
		reduced := e.New(t, "CREATE TABLE t (id int, tenant int); INSERT INTO t VALUES (1, 1)")
		config, source := openConfig(full)
		source["policy"] = policy{Tables: map[string]string{"hid": "none"}, DenyColumns: []string{"t.ssn"}, RowFilters: map[string]string{"t": "tenant = 1"}}
		client := e2e.Stdio(t, e2e.JSON(t, config))

		answered := 0
		for _, sql := range slices.Concat(oddSpellings(keywordsOf(t, reduced)), nestings(3)) {
			reply := client.Call(t, "db_query", e2e.Args{"sql": spelledFor(full, sql)})
			if reply.IsError || tellsOfSession(sql) {
				continue
			}
			answered++
			got := reply.Table(t).Text()
			want, err := testdb.TextRows(reduced.SQL.Query(spelledFor(reduced, sql)))
			if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%q\ngot %v, want %v, %v", sql, got, want, err)
			}
		}
		if answered < 50 {
			t.Errorf("only %d statements were answered", answered)
		}
	})
}

// keywordsOf returns the server's keywords, and those of the MySQL parser, which has the most that no server has.
func keywordsOf(t *testing.T, db *testdb.DB) (words []string) {
	for _, keyword := range parser.Keywords {
		words = append(words, keyword.Word)
	}
	queries := map[string]string{"mysql": "SELECT word FROM information_schema.KEYWORDS", "postgres": "SELECT upper(word) FROM pg_get_keywords()"}
	if query := queries[db.Engine.Dialect]; query != "" {
		words = append(words, slices.Concat(db.Rows(t, query)...)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// tellsOfSession reports whether a statement gives the time or a name, which differ from one database to the other.
func tellsOfSession(sql string) bool {
	return slices.ContainsFunc([]string{"CURRENT_", "LOCALTIME", "UTC_", "USER"}, func(word string) bool { return strings.Contains(sql, word) })
}

// oddSpellings fills in each {word} and each {gap}.
func oddSpellings(words []string) (statements []string) {
	for _, gap := range []string{"", "\n", ".", ". ", " ."} {
		for _, shape := range []string{
			"SELECT id {word} FROM{gap}`hid`",
			"SELECT {word}{gap}`t`.ssn FROM t",
			"SELECT 1 FROM t {word}{gap}`hid`",
			"SELECT 5-{gap}-{gap}{schema}.t.id\nAS n FROM t",
			"SELECT 4*{gap}{schema}.t.id{gap}+1 FROM{gap}`t`{gap}WHERE{gap}(id)IN(1,2)",
			"SELECT id+1{gap} FROM t",
		} {
			shape = strings.ReplaceAll(shape, "{gap}", gap)
			for _, word := range words {
				statements = append(statements, strings.ReplaceAll(shape, "{word}", word))
			}
		}
	}
	return slices.Compact(statements)
}

// nestings wraps a query in every sequence of clauses, up to a depth.
func nestings(depth int) []string {
	if depth == 0 {
		return []string{"SELECT id FROM t", "WITH a AS (SELECT max(id) AS id FROM t) SELECT id FROM a", "WITH a AS (SELECT id FROM hid) SELECT id FROM a"}
	}
	statements := nestings(0)
	for _, inner := range nestings(depth - 1) {
		for _, shape := range []string{
			"(%s)",
			"WITH a AS (SELECT 1 AS id) (%s)",
			"(%s) ORDER BY (SELECT max(id) FROM t) LIMIT 3",
			"(%s) UNION SELECT 1",
			"SELECT 1 AS id UNION (%s)",
			"SELECT id FROM (%s) d",
			"SELECT (%s) AS id",
		} {
			statements = append(statements, fmt.Sprintf(shape, inner))
		}
	}
	return statements
}

func spelledFor(db *testdb.DB, sql string) string {
	schema, quote := db.Name, "`"
	switch db.Engine.Dialect {
	case "postgres":
		schema, quote = "public", `"`
	case "sqlite":
		schema = "main"
	}
	return strings.NewReplacer("{schema}", schema, "`", quote).Replace(sql)
}
