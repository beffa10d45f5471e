package sqlproof

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// chinook loads the sample database, without the statements by which its dumps make a database of their own.
func chinook(t *testing.T, e *testdb.Engine) *testdb.DB {
	dump, err := os.ReadFile(e2e.Shared(t, "data/chinook/"+pick(e, "postgres.sql", "mysql.sql", "chinook.sqlite")))
	testdb.Require(t, err)
	if e != testdb.SQLite {
		return e.New(t, regexp.MustCompile(`(?m)^(DROP DATABASE|CREATE DATABASE|USE |\\c ).*`).ReplaceAllString(string(dump), ""))
	}
	db := e.New(t)
	testdb.Require(t, os.WriteFile(db.URL, dump, 0o600))
	return db
}

// chinookNames respells MixedCase names as the Postgres edition has them, in snake_case.
func chinookNames(e *testdb.Engine, text string) string {
	if e.Dialect != "postgres" {
		return text
	}
	return regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(text, "${1}_$2")
}

func TestChinookOverBothTransports(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		c := configFor(chinook(t, e), source{})
		c.Audit.Path = filepath.Join(t.TempDir(), "audit.log")
		c.Agents = map[string]agent{
			"sales": {Tokens: token("sales"), Sources: under(&policy{Tables: byTable{"employee": "none"}, DenyColumns: []string{"customer.address"}})},
			"staff": {
				Tokens:  append(token("staff"), map[string]any{"hash": e2e.Hash("old"), "revoked": true}),
				Sources: under(&policy{DefaultAccess: "none", Tables: byTable{"employee": "read", "customer": "read"}}),
			},
		}
		path := e2e.JSON(t, c)
		server := e2e.HTTP(t, path)

		calls := 0
		for _, connect := range []func(agent string) gateway{
			func(agent string) gateway { return gateway{server.Connect(t, agent)} },
			func(agent string) gateway { return gateway{e2e.Stdio(t, path, "--agent", agent)} },
		} {
			sales, staff := connect("sales"), connect("staff")
			for _, c := range []struct {
				caller    gateway
				sql, want string // no want: refused
			}{
				{sales, "SELECT count(*) FROM Track", "3503"},
				{sales, "SELECT FirstName, City FROM Customer WHERE CustomerId = 1", "Luís,São José dos Campos"},
				{sales, "SELECT a.Name, count(*) FROM Artist a JOIN Album USING (ArtistId) GROUP BY a.Name ORDER BY 2 DESC LIMIT 2", "Iron Maiden,21;Led Zeppelin,14"},
				{sales, "SELECT BillingCountry, round(sum(Total), 2) FROM Invoice GROUP BY 1 ORDER BY 2 DESC LIMIT 2", "USA,523.06;Canada,303.96"},
				{sales, "SELECT Email FROM Customer WHERE CustomerId = 1", "[REDACTED:email]"},
				{sales, "SELECT count(*) FROM Employee", ""},
				{sales, "SELECT Address FROM Customer WHERE CustomerId = 4", ""},
				{staff, "SELECT count(*) FROM Employee", "8"},
				{staff, "SELECT Address FROM Customer WHERE CustomerId = 4", "Ullevålsveien 14"},
				{staff, "SELECT count(*) FROM Track", ""},
			} {
				if calls++; c.want == "" {
					c.caller.wantRefusal(t, "query", chinookNames(e, c.sql))
				} else {
					c.caller.wantRows(t, chinookNames(e, c.sql), c.want)
				}
			}
		}

		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader("{}"))
		testdb.Require(t, err)
		request.Header.Set("Authorization", "Bearer old")
		response, err := http.DefaultClient.Do(request)
		testdb.Require(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusUnauthorized {
			t.Errorf("a revoked token got %s", response.Status)
		}

		log, err := os.ReadFile(c.Audit.Path)
		testdb.Require(t, err)
		if lines := strings.Count(string(log), `"tool":"db.query"`); lines != calls {
			t.Errorf("%d calls left %d audit lines", calls, lines)
		}
	})
}
