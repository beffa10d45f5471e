package clauses_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mysql"
	"github.com/mcpolyglot/mcpolyglot/connectors/postgres"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlite"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// Whatever write a parser accepts, its clauses are found without a panic, and what is made of them has a value for each placeholder.
func FuzzWrites(f *testing.F) {
	for _, sql := range []string{
		"UPDATE t SET a = 1, (b, id) = (SELECT 1, 2) FROM u WHERE id = $1 RETURNING a",
		"UPDATE LOW_PRIORITY IGNORE t AS x USE INDEX (i) SET x.a = ? WHERE id = ? ORDER BY a LIMIT ?",
		"WITH u AS (SELECT 1) DELETE FROM ONLY t * x USING u WHERE a IS DISTINCT FROM b",
		"DELETE FROM t", "INSERT INTO t DEFAULT VALUES", "INSERT INTO t () VALUES ()", "INSERT t VALUE (1, 2), (3)", "INSERT INTO t TABLE u",
		"INSERT INTO t SET id = 1, a = lastval() AS new ON DUPLICATE KEY UPDATE a = new.a",
		"INSERT INTO t (id) VALUES ROW(1), ROW(2)", "INSERT INTO t (SELECT)", "INSERT INTO t (a[1], id) (VALUES (1, 2)) UNION SELECT *, 1 FROM u",
		"INSERT OR IGNORE INTO t AS x VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1 WHERE a ON CONFLICT DO NOTHING",
		"INSERT INTO t OVERRIDING SYSTEM VALUE SELECT a FROM u JOIN v ON true",
	} {
		f.Add(sql)
	}
	table := &catalog.Table{Columns: []*catalog.Column{{Name: "id"}, {Name: "a"}}}
	selection := clauses.Selection{Columns: []string{"id"}, OrderBy: []string{"id"}, Limit: 1}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, dialect := range []*syntax.Dialect{postgres.Dialect, mysql.Dialect, sqlite.Dialect} {
			parsed, err := guard.Read(dialect, sql)
			if err != nil || parsed.Verb() == "select" {
				continue
			}
			w := clauses.Read(parsed.Text, dialect, "t")
			if w.Verb != parsed.Verb() {
				t.Errorf("%q is an %s, not an %s", sql, parsed.Verb(), w.Verb)
			}
			clauses.StoredTokens(parsed.Text)
			w.Pinned("id")
			if w.Confirm() {
				w.Origins(table, clauses.Params{})
			}
			withIDs, _ := clauses.BindIDs(parsed.Text, dialect)
			made := []clauses.Derived{withIDs, w.AlsoReturning(selection.Columns, true)}
			if w.Verb == "insert" {
				proposed, _ := w.Proposed(selection, table, [][]string{{"id"}, {"id", "a"}})
				made = append(made, proposed)
			} else {
				made = append(made, w.Met(selection))
			}
			for _, derived := range made {
				if text, err := dialect.Tokenize(derived.SQL); err == nil && text.Params != len(derived.Params) {
					t.Errorf("%q gives %q, with %d values", sql, derived.SQL, len(derived.Params))
				}
			}
		}
	})
}
