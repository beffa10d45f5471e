package mysql

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func connectTo(t *testing.T, db *testdb.DB) *conn {
	endpoint := dial.NewRoute(schema.Connection{}).Endpoint(dial.URLKey, schema.NewSecret(db.URL))
	opened, err := (&server{Endpoint: endpoint, source: &schema.Source{}}).connect(t.Context())
	testdb.Require(t, err)
	t.Cleanup(opened.Close)
	return opened.(*conn)
}

func TestOnlyMySQLBreaksASeal(t *testing.T) {
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		c := connectTo(t, e.New(t))
		got, err := c.trySealing()
		testdb.Require(t, err)
		if (got == works) == c.mariaDB {
			t.Errorf("seals work: %t", got == works)
		}
	})
}

func TestEveryChangeToATableBreaksItsSeal(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.MySQL}, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, "CREATE TABLE t (id int, note text, pw text, twice text AS (concat(note, note))); CREATE TABLE other (id int, note text)")
		c := connectTo(t, db)
		for _, change := range []string{
			"ALTER TABLE t MODIFY twice text AS (concat(pw, pw))",
			"ALTER TABLE t ADD more int, ALGORITHM = INSTANT",
			"ALTER TABLE t MODIFY note text AS (pw) STORED",
			"RENAME TABLE t TO old, other TO t",
		} {
			stmt, err := c.prepareSealed("SELECT 1 FROM dual WHERE 1 = 0 AND EXISTS (SELECT note FROM t)")
			testdb.Require(t, err)
			result, err := run(stmt, nil)
			testdb.Require(t, err)
			testdb.Require(t, result.Close())
			db.Exec(t, change)
			if _, err := run(stmt, nil); !hasNumber(err, parseError) {
				t.Fatalf("after %s: %v", change, err)
			}
		}
	})
}

func TestWhichStatementsTakeASeal(t *testing.T) {
	for sql, want := range map[string]bool{
		" select 1":                      true,
		`SELECT "a string, or a column"`: false,
		"WITH c AS (SELECT 1) SELECT 2":  false,
		"(SELECT 1)":                     false,
		"EXPLAIN SELECT 1":               false,
	} {
		if takesSeal(sql) != want {
			t.Errorf("%s: want %t", sql, want)
		}
	}
}
