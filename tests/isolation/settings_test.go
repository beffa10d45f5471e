//go:build linux

package isolation

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// eventsConfig opens the table events, and has a named query that takes a time.
func eventsConfig(db *testdb.DB, url string) string {
	return noLimit + fmt.Sprintf(`
transport: {kind: http, auth: {type: bearer, token: a}}
sources:
  db:
    kind: %s
    url: %q
    scopes: [tables:read, tables:write, query:raw]
    policy: {tables: {events: write}}
    queries:
      at: {sql: "SELECT id FROM events WHERE at = :at", params: {at: {type: timestamp}}}
`, db.Engine.Kind, url)
}

func TestMySQLKeepsItsTimeZone(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		// The test servers are at +05:45.
		db := e.New(t, `CREATE TABLE events (id int PRIMARY KEY, created datetime DEFAULT now(), at timestamp(6) NULL);
			INSERT INTO events (id, at) VALUES (1, FROM_UNIXTIME(1591012800.25))`)
		g := serve(t, eventsConfig(db, db.URL))
		e2e.Holds(t, g.query("a", "SELECT at FROM events WHERE created <= now()").Text, "2020-06-01T12:00:00.250000Z")
		e2e.Holds(t, g.execute("a", "INSERT INTO events (id) VALUES (2)").Text, "rowsAffected")
		e2e.Want(t, "hours between the defaults", db.Value(t, "SELECT timestampdiff(HOUR, min(created), max(created)) FROM events"), "0")
		for _, at := range []string{"2020-06-01T12:00:00.25Z", "2020-06-01T21:00:00.25+09:00", "2020-06-01T17:45:00.25"} {
			e2e.Holds(t, g.call("a", "db_at", e2e.Args{"at": at}).Text, `[{"id":1}]`)
			e2e.Holds(t, g.query("a", "SELECT id FROM events WHERE at = '"+at+"'").Text, `[{"id":1}]`)
			e2e.Holds(t, g.call("a", "db_query", e2e.Args{"sql": "SELECT id FROM events WHERE at BETWEEN ? AND ?", "params": []string{at, at}}).Text, `[{"id":1}]`)
		}
		e2e.Holds(t, g.execute("a", "UPDATE events SET at = '2020-06-01T12:00:01Z' WHERE id = 2").Text, "rowsAffected")
		e2e.Want(t, "the stored instant", db.Value(t, "SELECT unix_timestamp(at) FROM events WHERE id = 2"), "1591012801.000000")

		for zone, clock := range map[string]string{"Z": "12:00", "%2B09:00": "21:00", "+09:00": "21:00", "-03:30": "08:30", "local": "17:45"} {
			g := serve(t, eventsConfig(db, db.URL+"?timezone="+zone))
			e2e.Holds(t, g.query("a", "SELECT at, date_format(at, '%H:%i') AS clock FROM events").Text, `"2020-06-01T12:00:00.250000Z","clock":"`+clock)
		}
	})
}

// Not parallel: the server takes its zone from the environment.
func TestMySQLTimestampsAreExactAcrossSummerTime(t *testing.T) {
	t.Setenv("TZ", "Europe/Berlin")
	instants := []string{"1970-01-01T00:00:01Z", "1980-04-06T01:00:00Z", "2024-03-31T00:59:59Z", "2024-03-31T01:00:00Z",
		"2024-10-26T23:59:59Z", "2024-10-27T02:00:00Z", "2038-01-19T03:14:07Z"}
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		script := "CREATE TABLE events (id int PRIMARY KEY, at timestamp NULL); SET time_zone = '+00:00'; INSERT INTO events VALUES (99, '2024-10-27 00:30:00')"
		for i, at := range instants {
			script += fmt.Sprintf(", (%d, '%s')", i, strings.TrimSuffix(at, "Z"))
		}
		db := e.Private(t, "--default-time-zone=SYSTEM").New(t, script)
		g := serve(t, eventsConfig(db, db.URL))
		all := g.query("a", "SELECT id, at FROM events").Text
		for i, at := range instants {
			e2e.Holds(t, all, fmt.Sprintf(`{"id":%d,"at":%q}`, i, at))
			e2e.Holds(t, g.call("a", "db_at", e2e.Args{"at": at}).Text, fmt.Sprintf(`[{"id":%d}]`, i))
		}
		e2e.Holds(t, all, `{"id":99,"at":"2024-10-27T00:30:00Z"}`) // the clock showed 02:30 twice
	})
}

// Not parallel, likewise.
func TestMySQLTimestampsAreExactInTheRepeatedHour(t *testing.T) {
	t.Setenv("TZ", "Europe/Berlin")
	const first, second = "2024-10-27T00:30:00", "2024-10-27T01:30:00"
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.Private(t, "--default-time-zone=SYSTEM").New(t, `SET time_zone = '+00:00';
			CREATE TABLE events (id int PRIMARY KEY, at timestamp NULL, fine timestamp(3) NULL, wall datetime, KEY (at));
			INSERT INTO events VALUES (1, '`+first+`', '`+second+`.250', NULL), (2, '`+second+`', NULL, NULL);
			CREATE TABLE guarded (id int PRIMARY KEY, secret timestamp NULL, masked timestamp NULL, at timestamp NULL);
			INSERT INTO guarded SELECT id, at, at, at FROM events; INSERT INTO guarded VALUES (3, NULL, NULL, '`+first+`')`)
		const policy = `{tables: {events: write, guarded: read}, denyColumns: [guarded.secret], maskColumns: [guarded.masked], rowFilters: {guarded: "id < 3"}}`
		g := serve(t, strings.Replace(eventsConfig(db, db.URL), "{tables: {events: write}}", policy, 1))

		// Each shape has both instants, since the server's guess is right for one of them.
		both := regexp.MustCompile(`"at":"` + first + `Z".*"at":"` + second + `Z"`)
		for _, table := range []string{"events", "guarded"} {
			for _, shape := range []string{
				"SELECT*FROM % ORDER BY id",
				"SELECT e.at FROM % e ORDER BY 1 LIMIT 5",
				"SELECT DISTINCT at, id FROM % ORDER BY id",
				"SELECT at, count(*) FROM % GROUP BY id + 0, at ORDER BY id + 0",
				"SELECT at, count(DISTINCT id) FROM % GROUP BY id, at",
				"SELECT at, max(id), rank() OVER (ORDER BY id) FROM % GROUP BY id, at ORDER BY id",
				"SELECT at, sum(id) OVER (ORDER BY -id ROWS 1 PRECEDING), count(*) OVER () FROM % ORDER BY id",
				"SELECT b.at FROM events a LEFT JOIN % b ON a.id + 0 = b.id + 0 ORDER BY a.id + b.id",
				"WITH c AS (SELECT id FROM events) SELECT * FROM c JOIN % USING (id) ORDER BY id",
			} {
				sql := strings.Replace(shape, "%", table, 1)
				if reply := g.query("a", sql); !both.MatchString(reply.Text) || strings.Contains(reply.Text, "UNIX") {
					t.Errorf("%s gives %s", sql, reply.JSON)
				}
			}
		}
		for sql, rows := range map[string]string{
			"SELECT * FROM events WHERE id = 1":  `[{"id":1,"at":"` + first + `Z","fine":"` + second + `.250Z","wall":null}]`,
			"SELECT * FROM guarded WHERE id = 2": `[{"id":2,"masked":"[REDACTED]","at":"` + second + `Z"}]`,
			// What the server computes or copies has only the clock's time, and gets no zone that could be wrong.
			"SELECT at, coalesce(at, at) c FROM events WHERE id = 2":        `[{"at":"` + second + `Z","c":"2024-10-27T02:30:00"}]`,
			"SELECT at FROM events GROUP BY id, at WITH ROLLUP":             `[{"at":"2024-10-27T02:30:00"},`,
			"SELECT at FROM (SELECT at FROM events LIMIT 1) d":              `[{"at":"2024-10-27T02:30:00"}]`,
			"SELECT at FROM events UNION ALL SELECT at FROM events LIMIT 1": `[{"at":"2024-10-27T02:30:00"}]`,
		} {
			e2e.Holds(t, g.query("a", sql).Text, rows)
		}
		e2e.Holds(t, g.call("a", "db_query", e2e.Args{"sql": "SELECT ? AS p, at FROM events WHERE id = ?", "params": []any{"x", 2}}).Text, `[{"p":"x","at":"`+second+`Z"}]`)

		stored := 0
		for at, epoch := range map[string]string{first: "1729989000", second: "1729992600"} {
			e2e.Holds(t, g.execute("a", "UPDATE events SET wall = '"+at+"Z' WHERE id = 1").Text, "rowsAffected")
			if reply := g.execute("a", "UPDATE events SET at = '"+at+"Z' WHERE id = 1"); reply.IsError {
				reply.WantError(t, "invalid_argument", "timezone=Z")
				continue
			}
			stored++
			e2e.Want(t, "the stored instant", db.Value(t, "SELECT unix_timestamp(at) FROM events WHERE id = 1"), epoch)
		}
		e2e.Want(t, "instants that the clock can name", stored, 1)
	})
}

const thousand = "CREATE TABLE n (i int); INSERT INTO n VALUES (0)"

func TestTheOwnersTimeoutHolds(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		var db *testdb.DB
		script := shop + thousand + strings.Repeat(",(1)", 999)
		switch e {
		case testdb.MySQL:
			db = e.Private(t, "--max-execution-time=2000").New(t, script)
		case testdb.MariaDB:
			db = e.New(t, script)
			db.AdminExec(t, "ALTER USER "+db.Name+" WITH MAX_STATEMENT_TIME 2")
		default:
			db = e.New(t, script)
			db.AdminExec(t, "ALTER ROLE "+db.Name+" SET statement_timeout = '2s'")
		}
		g := serve(t, noLimit+config(db, db.URL, patient))
		promptly(t, "an endless statement", func() {
			g.query("a", "SELECT sum(a.i + b.i + c.i + d.i) FROM n a, n b, n c, n d").WantError(t, "timeout", "The database stopped")
		})
	})
}

func TestAReadOnlyRoleStaysSo(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		var db *testdb.DB
		var set string
		if e.Dialect == "postgres" {
			db = e.New(t, shop)
			set = "ALTER ROLE " + db.Name + " SET default_transaction_read_only = "
		} else {
			db = e.Private(t).New(t, shop)
			set = map[*testdb.Engine]string{testdb.MySQL: "SET GLOBAL transaction_read_only = ", testdb.MariaDB: "SET GLOBAL tx_read_only = "}[e]
		}
		db.AdminExec(t, set+"on")
		g := serve(t, noLimit+config(db, db.URL, patient))
		g.execute("a", hit).WantError(t, "forbidden.read_only", "transaction_read_only")
		g.wantServed(t, "a")
		db.AdminExec(t, set+"off")
		e2e.Holds(t, g.execute("a", hit).Text, "rowsAffected")
		e2e.Want(t, "writes", db.Value(t, "SELECT sum(hits) FROM orders"), "1")
	})
}

func TestUncheckedBytesInACommentHarmNothing(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres15.New(t)
	db.AdminExec(t, "CREATE DATABASE "+db.Name+"_ascii OWNER "+db.Name+" ENCODING 'SQL_ASCII' TEMPLATE template0")
	owner, err := sql.Open("pgx", db.URL+"_ascii")
	testdb.Require(t, err)
	defer owner.Close()
	_, err = owner.Exec(shop + `COMMENT ON TABLE orders IS E'caf\351'; CREATE TYPE size AS ENUM (E'gro\337')`)
	testdb.Require(t, err)
	g := serve(t, noLimit+config(db, db.URL+"_ascii", patient))
	g.wantServed(t, "a")
	e2e.Holds(t, g.call("a", "db_describe_table", e2e.Args{"name": "orders"}).Text, "caf\uFFFD")
}

func TestAnOldServerIsNamed(t *testing.T) {
	t.Parallel()
	for version, message := range map[string]string{
		"5.7.44-log":      "MySQL 5.7.44, and the oldest that works is 8.0.16",
		"10.5.26-MariaDB": "MariaDB 10.5.26, and the oldest that works is 10.6.0",
	} {
		db := testdb.MariaDB.Private(t, "--version="+version).New(t, shop)
		serve(t, config(db, db.URL, timeout(time.Minute))).query("a", countOrders).WantError(t, "unavailable", message)
	}
}

func TestAServerInAnotherLanguageHidesAsMuch(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.MySQLs, func(t *testing.T, e *testdb.Engine) {
		db := e.Private(t).New(t, "CREATE TABLE events (id int PRIMARY KEY, secret_name int NOT NULL)")
		db.AdminExec(t, "SET GLOBAL lc_messages = 'de_DE'")
		config := strings.Replace(eventsConfig(db, db.URL), "{events: write}", "{events: write}, allowColumns: {events: [id]}", 1)
		config, _, _ = strings.Cut(config, "    queries:")
		reply := serve(t, config).execute("a", "INSERT INTO events (id) VALUES (1)")
		e2e.Holds(t, reply.Text, "a column that you cannot set needs one")
	})
}

func TestAnInvisibleIndexOrdersNoRows(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []*testdb.Engine{testdb.MySQL}, func(t *testing.T, e *testdb.Engine) {
		db := e.Private(t).New(t, `CREATE TABLE people (id int PRIMARY KEY, ssn int, bio text, KEY (ssn) INVISIBLE);
			INSERT INTO people VALUES (1, 9, ''), (2, 5, ''); CREATE VIEW events AS SELECT id FROM people`)
		db.AdminExec(t, "SET GLOBAL optimizer_switch = 'use_invisible_indexes=on'")
		config := strings.Replace(eventsConfig(db, db.URL), "tables: {events: write}", "denyColumns: [people.ssn]", 1)
		config, _, _ = strings.Cut(config, "    queries:")
		e2e.Holds(t, serve(t, config).query("a", "SELECT id FROM events").Text, `[{"id":1},{"id":2}]`)
	})
}
