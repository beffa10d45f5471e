package sqlproof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// The guard turns literals into parameters and repeats them inside a barrier. Each must still mean what it did.
func TestLiteralsMatchWhatTheDatabaseWould(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		columns := strings.Split("char(4)='24'|varchar(4)='a'|decimal(5,2)=24|real=1|smallint=24|"+pick(e,
			`name='a'|text COLLATE "C"='A'|bytea='a'|interval='24'|oid=24|money='24'|time='01:00'`,
			"year=2024|bit(8)=24|enum('b','a','1')='a'|set('b','a')='a'|char(4) CHARSET latin1='é'|varchar(4) COLLATE utf8mb4_bin='a'|"+
				"binary(2)='a'|int unsigned=0|int(4) zerofill=24|time='00:00:24'|json='24'|varchar(4) CHARSET ascii='?'",
			"text COLLATE NOCASE='a'|blob='24'|numeric='a'|=24|date='24'"), "|")
		var definitions, values []string
		for i, c := range columns {
			kind, value, _ := strings.Cut(c, "=")
			definitions, values = append(definitions, fmt.Sprintf("c%d %s", i, kind)), append(values, value)
		}
		db := e.New(t, "CREATE TABLE kinds (id int PRIMARY KEY, "+strings.Join(definitions, ", ")+"); INSERT INTO kinds VALUES (1, "+strings.Join(values, ", ")+")")
		g := serve(t, db, policy{RowFilters: byTable{"kinds": "id = 1"}})
		for i, c := range columns {
			for _, test := range []string{"= 24", "= 2", "= 1", "> -1", "< 99999", "= '24'", "= '2'", "= 'a'", "= 'A'", "= 'a '", "= 'é'", "> ''", "< 'b'",
				"IN (24, 1)", "IN ('a', '24')", "IN ('a', 24)", "IN ('24.0', 7)", "BETWEEN 1 AND 30", "BETWEEN '1' AND 30", "BETWEEN 'a' AND 'b'"} {
				sql := fmt.Sprintf("SELECT count(*) FROM kinds WHERE abs(id) > 0 AND c%d %s", i, test)
				var want string
				if db.SQL.QueryRow(sql).Scan(&want) != nil {
					continue
				}
				if reply := g.query(t, sql); reply.IsError || flatten(reply.Table(t).Text()) != want {
					t.Errorf("%s %s: want %s, got %s", c, test, want, reply.Text)
				}
			}
		}
	})
}

func TestAParameterIsNotTypedByEarlierCalls(t *testing.T) {
	onEvery(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		g := serve(t, e.New(t, shop), policy{})
		first := g.query(t, "SELECT ? + 0 AS n", 1)
		g.query(t, "SELECT ? + 0 AS n", "1.5")
		if again := g.query(t, "SELECT ? + 0 AS n", 1); again.Text != first.Text {
			t.Errorf("first %s\nthen %s", first.Text, again.Text)
		}
	})
}
