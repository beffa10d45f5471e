package twins

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestStars checks that under a star over any join each value keeps its own column's name.
// Each column holds its name, so a reply shows by itself whether the guard's order of columns is the server's.
func TestStars(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		db := e.New(t, `CREATE TABLE l (a text, x text, b text, secret text); INSERT INTO l VALUES ('a', 'x', 'b', 's');
			CREATE TABLE r (y text, b text, a text); INSERT INTO r VALUES ('y', 'b', 'a')`)
		config, source := openConfig(db)
		source["policy"] = policy{DenyColumns: []string{"l.secret"}, RowFilters: map[string]string{"r": "y = 'y'"}}
		client := e2e.Stdio(t, e2e.JSON(t, config))
		for _, sql := range starsOverJoins() {
			table := client.Call(t, "db_query", e2e.Args{"sql": sql}).Table(t)
			if got := fmt.Sprint(table.Text()); got != fmt.Sprint([][]string{table.Columns}) {
				t.Errorf("%s\ngot %s under %v", sql, got, table.Columns)
			}
		}
	})
}

func starsOverJoins() (statements []string) {
	for _, left := range []string{"l", "(SELECT a, x, b FROM l) l", "(SELECT b, a FROM l) l"} {
		for _, right := range []string{"r", "(SELECT y, b, a FROM r) r", "(SELECT a, b, y FROM r) r"} {
			for _, kind := range []string{"JOIN", "LEFT JOIN", "RIGHT JOIN"} {
				for _, shape := range []string{"{l} {join} {r} USING (a, b)", "{l} {join} {r} USING (b, a)", "{l} NATURAL {join} {r}"} {
					join := strings.NewReplacer("{l}", left, "{r}", right, "{join}", kind).Replace(shape)
					statements = append(statements, "SELECT * FROM "+join, "SELECT a, b FROM (SELECT * FROM "+join+") d")
				}
			}
		}
	}
	return statements
}
