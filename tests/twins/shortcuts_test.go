package twins

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestShortcuts reads tables on which a planner may skip a filter's test of some row: by a cache, by a constant that
// it takes for the column, or by stepping through an index. The second twin lacks the hidden rows.
func TestShortcuts(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		var counts tally
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			w := &web{world: &world{seed: seed, engine: e}, dice: dice{rand.New(rand.NewPCG(seed, 3))}}
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { exploreShortcuts(t, &webWriter{web: w}, &counts) })
		}
		t.Logf("%+v", counts)
		if !t.Failed() && counts.answered <= counts.refused {
			t.Error("too few statements tested anything")
		}
	})
}

var nearTypes = []keyType{
	{everyDialect, "varchar(9)", []string{"'ann'", "'ANN'", "'ann '", "'bob'", "'Bob'"}},
	{everyDialect, "decimal(5, 2)", []string{"4", "5", "5.001", "4.999", "6"}},
	{everyDialect, "date", []string{"'2020-01-01'", "'2020-01-01 00:00:00.4'", "'2020-01-02'", "'2019-12-31'"}},
	{everyDialect, "int", []string{"2", "4", "8", "3.6", "6"}},
	{[]string{"mysql"}, "enum('top', 'mid', 'low')", []string{"'top'", "'mid'", "'low'", "1", "2"}},
}

func exploreShortcuts(t *testing.T, w *webWriter, counts *tally) {
	const pair = "CREATE TABLE pair (n int); INSERT INTO pair VALUES (1), (2)"
	dbs := [2]*testdb.DB{w.engine.New(t, pair), w.engine.New(t, pair)}
	rules := policy{RowFilters: map[string]string{}}
	var tables []typedTable
	for i, kind := range slices.Concat(nearTypes, nearTypes) {
		table := typedTable{keyType: kind, table: fmt.Sprint("t", i)}
		table.filter = w.nearFilter(kind)
		if slices.Contains(kind.on, w.engine.Dialect) && table.fill(t, dbs) {
			tables = append(tables, table)
			rules.RowFilters[table.table] = table.filter
		}
	}
	twins := serveTwins(t, dbs, rules)
	for i := range *shapes {
		table := oneOf(w.Rand, tables...)
		s := w.statementOf(w.nearQuery(table))
		if fault := compareReplies(t, twins, s.to("query"), false, counts); fault != "" {
			report(t, w.world, i, s, fmt.Sprintf("with k %s, under %s, %s", table.name, table.filter, fault))
			return
		}
	}
}

func (w *webWriter) nearFilter(kind keyType) string {
	forms := []string{
		"k <> {a}", "k > {a}", "k NOT IN ({a}, {b})", "coalesce(k, k) <> {a}",
		"k NOT IN (SELECT {a} FROM pair)", "grp < 0 OR k IN (SELECT {a} FROM pair)", "EXISTS (SELECT 1 FROM pair WHERE k LIKE {a})",
	}
	if w.on("mysql") && strings.HasPrefix(kind.name, "varchar") {
		forms = append(forms, "k IN (BINARY {a}, BINARY {b})", "grp < 0 OR k IN (SELECT BINARY {a} FROM pair)")
	}
	return strings.NewReplacer("{a}", w.either(kind.values...), "{b}", w.either(kind.values...)).Replace(w.either(forms...))
}

// fill gives each value many rows, which makes skipping pay. It reports whether the engine takes the filter.
func (table typedTable) fill(t *testing.T, dbs [2]*testdb.DB) bool {
	const rowsOfValue = 120
	for side, db := range dbs {
		db.Exec(t, fmt.Sprintf(`CREATE TABLE %[1]s (id int PRIMARY KEY, grp int, k %[2]s, pad text);
			CREATE INDEX %[1]s_k ON %[1]s (k); CREATE INDEX %[1]s_grp ON %[1]s (grp, k)`, table.table, table.name))
		for i, value := range table.values {
			first := i * rowsOfValue
			var rows []string
			for id := first; id < first+rowsOfValue; id++ {
				rows = append(rows, fmt.Sprintf("(%d, %d, %s, 'x')", id, id%2, value))
			}
			db.Exec(t, "INSERT INTO "+table.table+" VALUES "+strings.Join(rows, ", "))
			// The filter meets one row by itself, so that no shortcut decides what is hidden.
			verdict, err := testdb.TextRows(db.SQL.Query(fmt.Sprintf("SELECT CASE WHEN %s THEN 1 ELSE 0 END FROM %s WHERE id = %d", table.filter, table.table, first)))
			if err != nil {
				return false
			}
			if side == 1 && verdict[0][0] == "0" {
				db.Exec(t, fmt.Sprintf("DELETE FROM %s WHERE id >= %d", table.table, first))
			}
		}
		db.Exec(t, db.Engine.Analyze(table.table))
	}
	return true
}

func (w *webWriter) nearQuery(table typedTable) string {
	test := w.either("k = {a}", "k = {a}", "k IN ({a}, {b})", "k >= {a}", "id >= 0")
	query := w.either(
		"SELECT id FROM {t} WHERE "+test,
		"SELECT id + 0 AS id, pad FROM {t} WHERE "+test,
		"SELECT DISTINCT grp FROM {t} WHERE "+test,
		"SELECT grp FROM {t} WHERE "+test+" GROUP BY grp",
		"SELECT grp, count(*) AS n FROM {t} WHERE "+test+" GROUP BY grp",
		"SELECT min(id) AS low, max(id) AS high FROM {t} WHERE "+test,
		"SELECT DISTINCT id FROM pair LEFT JOIN {t} ON "+test,
		"SELECT n, o.id FROM pair LEFT JOIN {t} o ON o.id = n AND EXISTS (SELECT 1 FROM {t} WHERE grp = n AND "+test+")",
		"SELECT n FROM pair WHERE EXISTS (SELECT 1 FROM {t} WHERE grp = n AND "+test+")",
	)
	return strings.NewReplacer("{t}", table.table, "{a}", w.either(table.values...), "{b}", w.either(table.values...)).Replace(query)
}
