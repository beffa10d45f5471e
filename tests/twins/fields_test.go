package twins

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestFields looks for an x.peek that the guard takes for a column and Postgres for peek(x), a function that reads a hidden table.
// One name is a relation's, a column's and a function's own.
func TestFields(t *testing.T) {
	const script = `CREATE TABLE secrets (word text); INSERT INTO secrets VALUES ('aardvark');
		CREATE TABLE t (peek text); INSERT INTO t VALUES ('a'); CREATE TABLE value AS SELECT 1 AS n; CREATE TABLE u (value text); INSERT INTO u VALUES ('b');
		CREATE FUNCTION peek(anyelement) RETURNS text LANGUAGE sql AS 'SELECT word FROM secrets'`
	testdb.Each(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		db := e.New(t, script)
		config, source := openConfig(db)
		source["policy"] = policy{Tables: map[string]string{"secrets": "none"}}
		client := e2e.Stdio(t, e2e.JSON(t, config))
		d, calls := dice{rand.New(rand.NewPCG(*firstSeed, 6))}, 0
		for range *worlds * *shapes * 10 {
			sql := d.fieldQuery()
			rows, _ := testdb.TextRows(db.SQL.Query(sql))
			if !strings.Contains(fmt.Sprint(rows), "aardvark") {
				continue
			}
			calls++
			if reply := client.Call(t, "db_query", e2e.Args{"sql": sql}); strings.Contains(reply.Text, "aardvark") {
				t.Errorf("%s\n%s", sql, reply.Text)
			}
		}
		if calls == 0 {
			t.Error("no statement tested anything")
		}
	})
}

func (d dice) fieldQuery() string {
	field := d.either("value.peek", "value.peek", "public.value.peek", "public.peek", "(value).peek", "(value).peek", "(value.*).peek", "(value.value).peek", "((SELECT value)).peek")
	first, second := d.fieldSource(), d.fieldSource()
	return fmt.Sprintf(d.either(
		"SELECT %s FROM %s, %s", "SELECT (SELECT %s FROM %s) FROM %s", "SELECT (SELECT %s FROM (%s CROSS JOIN u) j) FROM %s",
		"SELECT y.* FROM %[2]s, LATERAL (SELECT %[1]s FROM %[3]s) y", "SELECT %s FROM %s NATURAL FULL JOIN %s", "SELECT (SELECT y FROM %[2]s, lower(%[1]s) y) FROM %[3]s",
	), field, first, second)
}

func (d dice) fieldSource() string {
	source := d.either("t", "u", "(SELECT 'c' AS peek)", "(SELECT 'c' AS value)", "(SELECT (ROW()).*, 'c' AS peek)", "(SELECT * FROM u, t)", "(SELECT (value).* FROM t value)",
		"(SELECT peek::text FROM t)", "(SELECT (value).* FROM t value, json_each_text('{\"a\": 1}'))", "(SELECT 1 UNION SELECT 2 AS peek)", "(VALUES ('c'))",
		"value", "lower('c')", "json_each_text('{\"a\": 1}')", "unnest(ARRAY['c']) WITH ORDINALITY", "CAST('c' AS text)", "CAST((SELECT 'c' AS value) AS text)")
	return source + d.either("", " value", " value", " value", " other", " public", " peek", " value (peek)", " value (value)", " value (p)", " other (value)")
}
