package twins

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// TestJoins looks for a plain statement in which the planner drops or moves a merged filter. It nests joins of every kind,
// equates the filter's column with others, and wants the answer of a database without the hidden rows.
func TestJoins(t *testing.T) {
	const script = `CREATE TABLE members (usr int, tenant int); INSERT INTO members VALUES (1, 1), (2, 2), (3, 1), (1, 1), (4, 1);
		CREATE TABLE a (id int PRIMARY KEY, k int, tenant int); INSERT INTO a VALUES (1, 1, 1), (2, 2, 2), (3, 1, 2), (4, 1, 1);
		CREATE TABLE b (id int PRIMARY KEY, k int, tenant int); INSERT INTO b VALUES (1, 2, 2), (2, 1, 1);
		CREATE TABLE c (id int, k int, tenant int); INSERT INTO c VALUES (1, 1, 2), (2, 8, 8);
		CREATE INDEX a_k ON a (k); CREATE INDEX a_tenant ON a (tenant)`
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		full := e.New(t, script, e.Analyze("members", "a", "b", "c"))
		reduced := e.New(t, script, "DELETE FROM a WHERE tenant <> 1")
		for i, filter := range []string{
			"tenant IN (1, 3)",
			"tenant IN (SELECT tenant FROM members WHERE usr = 1)",
			"tenant IN (SELECT m.tenant FROM members m JOIN members n ON n.usr = m.usr WHERE n.tenant = 1)",
			"EXISTS (SELECT 1 FROM members m WHERE m.usr = 1 AND m.tenant = a.tenant)",
		} {
			config, source := openConfig(full)
			source["policy"] = policy{RowFilters: map[string]string{"a": filter}}
			client := e2e.Stdio(t, e2e.JSON(t, config))
			d := dice{rand.New(rand.NewPCG(*firstSeed, uint64(i)))}
			for range *worlds * *shapes {
				sql := d.joinQuery()
				got, want := inOrder(client.Call(t, "db_query", e2e.Args{"sql": sql}).Table(t).Text()), inOrder(reduced.Rows(t, sql))
				if got != want {
					t.Errorf("under %s: %s\n got %s\nwant %s", filter, sql, got, want)
					break
				}
			}
		}
	})
}

func inOrder(rows [][]string) string {
	slices.SortFunc(rows, slices.Compare)
	return fmt.Sprint(rows)
}

func (d dice) joinQuery() string {
	aliases := []string{"w", "x", "y", "z"}[:2+d.IntN(3)]
	sql := "SELECT " + strings.Join(aliases, ".id, ") + ".id FROM " + d.joinOf(aliases)
	if d.IntN(2) == 0 {
		return sql
	}
	inner := []string{"s"}
	return fmt.Sprintf("%s WHERE %s (SELECT 1 FROM %s WHERE %s AND %s)",
		sql, d.either("EXISTS", "NOT EXISTS"), d.joinOf(inner), d.equality(inner, aliases), d.equality(inner, aliases))
}

func (d dice) joinOf(aliases []string) string {
	if len(aliases) == 1 {
		return d.either("a", "a", "b", "c") + " " + aliases[0]
	}
	split := 1 + d.IntN(len(aliases)-1)
	left, right := aliases[:split], aliases[split:]
	return fmt.Sprintf("(%s %s %s ON %s)", d.joinOf(left), d.either("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"), d.joinOf(right), d.equality(left, right))
}

func (d dice) equality(left, right []string) string {
	return d.either(left...) + "." + d.either("id", "k", "tenant") + " = " + d.either(right...) + "." + d.either("id", "k", "tenant")
}
