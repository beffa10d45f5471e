package sqlproof

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// An ordinaryQuery is a line of testdata/corpus. Its options follow it as comments:
// "-- params: [JSON]", "-- only: engines", and "-- unordered" when its ORDER BY leaves ties.
type ordinaryQuery struct {
	sql     string
	params  []any
	engines []string
	ordered bool
}

var parenthesized = regexp.MustCompile(`\([^()]*\)`)

func readCorpus(t *testing.T, file string) (queries []ordinaryQuery) {
	for line := range strings.Lines(e2e.Testdata(t, "corpus", file+".sql")) {
		if strings.HasPrefix(line, "--") {
			continue
		}
		parts := strings.Split(strings.TrimSpace(line), " -- ")
		q := ordinaryQuery{sql: parts[0]}
		outermost := strings.ToUpper(q.sql)
		for parenthesized.MatchString(outermost) {
			outermost = parenthesized.ReplaceAllString(outermost, "")
		}
		q.ordered = strings.Contains(outermost, "ORDER BY")
		for _, option := range parts[1:] {
			switch name, value, _ := strings.Cut(option, ": "); name {
			case "params":
				testdb.Require(t, json.Unmarshal([]byte(value), &q.params))
				for i, param := range q.params {
					if n, ok := param.(float64); ok && n == math.Trunc(n) {
						q.params[i] = int(n)
					}
				}
			case "only":
				q.engines = strings.Fields(value)
			case "unordered":
				q.ordered = false
			default:
				t.Fatalf("unknown option in %s", line)
			}
		}
		queries = append(queries, q)
	}
	return queries
}

// corpusTables maps each table to the key whose multiples of seven are another tenant's.
var corpusTables = map[string]string{
	"customers": "id", "categories": "id", "products": "id", "employees": "id", "orders": "id", "order_items": "order_id", "events": "id",
}

func corpusScript(t *testing.T, e *testdb.Engine) string {
	script := strings.NewReplacer("{json}", pick(e, "jsonb", "json", "text"), "{timestamp}", pick(e, "timestamp", "datetime", "text")).
		Replace(e2e.Testdata(t, "corpus", "schema.sql")) + pick(e, "", "CREATE FULLTEXT INDEX by_word ON products (name);", "")
	fill := func(table string, count int, row func(i int) string) {
		var rows []string
		for i := 1; i <= count; i++ {
			rows = append(rows, "("+row(i)+")")
		}
		script += "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ") + ";"
	}
	nth := func(i int, choices string) string { all := strings.Split(choices, "|"); return all[i%len(all)] }
	at := func(hours int) time.Time { return time.Date(2024, 1, 1, hours, 30, 0, 0, time.UTC) }
	parent := func(i, fanOut int) string { return fmt.Sprintf("nullif(%d, 0)", (i+fanOut-2)/fanOut) }

	fill("customers", 30, func(i int) string {
		return fmt.Sprintf("%d, '%s %s', '%s', %s, '%s', '%s', %s, %v, '%s'", i, nth(i, "Ana|Bo|Chloe|Dan|Sean|Zoë"), nth(i, "O''Neil|Larson|Perez|Tanaka|Martin"),
			nth(i, "DE|US|FR|JP"), nth(i, "'Paris'|NULL|'Kyoto'|'Austin'|'Bonn'"), nth(i, "retail|trade|online"), at(-200*i).Format(time.DateOnly), parent(i, 3), i%4 > 0, mask)
	})
	fill("categories", 8, func(i int) string {
		return fmt.Sprintf("%d, '%s', %s", i, nth(i, "toys|home|light|desks|garden|tools|paper|art"), parent(i, 2))
	})
	fill("products", 20, func(i int) string {
		return fmt.Sprintf(`%d, '%s %s', %d, %d.25, %d, '{"color": "%s", "size": {"w": %d}, "tags": ["%s", "sale"]}'`, i, nth(i, "big|small|x_large|tall"),
			nth(i, "lamp|desk|chair|shelf|rug"), 1+i%8, 5+i*37%90, i*11%40, nth(i, "red|blue|green"), i%5, nth(i, "new|old"))
	})
	fill("employees", 12, func(i int) string {
		return fmt.Sprintf("%d, 'Staff %c', %s, '%s', %d, '%s'", i, 'A'+i, parent(i, 3), nth(i, "sales|support|ops"), 40000+i*7919%30000, at(-3000*i).Format(time.DateOnly))
	})
	fill("orders", 120, func(i int) string {
		return fmt.Sprintf("%d, %d, nullif(%d, 0), '%s', '%s', %d.50", i, 1+i*11%27, i%13, nth(i, "paid|new|shipped|paid|refunded"), at(35*i).Format(time.DateTime), 10+i*97%389)
	})
	fill("order_items", 240, func(i int) string { return fmt.Sprintf("%d, %d, %d, %d.75", (i+1)/2, 1+i*3%20, 1+i%5, 4+i%60) })
	fill("events", 90, func(i int) string {
		return fmt.Sprintf("%d, %d, '%s', '%s'", i, 1+i*5%23, nth(i, "view|login|view|buy"), at(13*i).Format(time.DateTime))
	})
	return script
}

func TestTheCorpusIsLarge(t *testing.T) {
	count := 0
	for _, file := range []string{"common", "postgres", "mysql", "sqlite"} {
		count += len(readCorpus(t, file))
	}
	if count < 300 {
		t.Errorf("it has %d queries", count)
	}
}

// Every table has columns that are denied, and in the second run rows that are filtered out.
// The reference database lacks them, and is asked directly.
func TestOrdinaryQueriesGetTheDatabasesOwnResult(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		queries := readCorpus(t, "common")
		for i, q := range queries {
			if q.params != nil {
				queries[i].sql = placeholders(e, q.sql)
			}
		}
		queries = slices.DeleteFunc(append(queries, readCorpus(t, e.Dialect)...), func(q ordinaryQuery) bool {
			return q.engines != nil && !slices.Contains(q.engines, e.Name)
		})

		guarded, reference := e.New(t, corpusScript(t, e), "UPDATE customers SET phone = id"), e.New(t, corpusScript(t, e))
		p := policy{DefaultAccess: "none", Tables: byTable{}, DenyColumns: []string{"*.secret", "*.tenant"}, MaskColumns: []string{"customers.phone"}}
		for table, key := range corpusTables {
			p.Tables[table] = "read"
			guarded.Exec(t, fmt.Sprintf(`ALTER TABLE %[1]s ADD secret varchar(9) DEFAULT 'hunter2'; ALTER TABLE %[1]s ADD tenant int DEFAULT 1;
				UPDATE %[1]s SET tenant = 2 WHERE %[2]s %% 7 = 0`, table, key))
		}
		run := func(t *testing.T) {
			g := serveSource(t, guarded, source{Policy: &p, Limits: limits{RowCap: 1000}})
			for _, q := range queries {
				if fault := q.check(t, g.query(t, q.sql, q.params...), reference); fault != "" {
					t.Errorf("%s\n%.600s", q.sql, fault)
				}
			}
		}
		t.Run("columns", run)

		p.RowFilters = byTable{"*": "tenant = 1"}
		for table, key := range corpusTables {
			reference.Exec(t, fmt.Sprintf("DELETE FROM %s WHERE %s %% 7 = 0", table, key))
		}
		t.Run("columns and rows", run)
	})
}

func (q ordinaryQuery) check(t *testing.T, reply e2e.Reply, reference *testdb.DB) (fault string) {
	var columns []string
	want, err := testdb.TextRows(func() (*sql.Rows, error) {
		rows, err := reference.SQL.Query(q.sql, q.params...)
		if err == nil {
			columns, err = rows.Columns()
		}
		return rows, err
	}())
	if err != nil {
		return "the database itself says: " + err.Error()
	}
	if reply.IsError {
		return "was not answered: " + reply.Text
	}
	got := reply.Table(t)
	sameName := func(got, want string) bool { return got == want || strings.HasPrefix(got, want+"_") }
	if !slices.EqualFunc(got.Columns, columns, sameName) {
		return fmt.Sprintf("has the columns %q, not %q", got.Columns, columns)
	}
	if len(got.Rows) != len(want) {
		return fmt.Sprintf("has %d rows, not %d", len(got.Rows), len(want))
	}
	for _, row := range got.Rows {
		candidates := want
		if q.ordered {
			candidates = want[:1]
		}
		i := slices.IndexFunc(candidates, func(wanted []string) bool { return slices.EqualFunc(row, wanted, sameCell) })
		if i < 0 {
			return fmt.Sprintf("has the row %s; the database's next is %q", row, want[0])
		}
		want = slices.Delete(want, i, i+1)
	}
	return ""
}

// sameCell compares a value in a reply with a driver's text for it. Exact spellings are tested elsewhere.
func sameCell(got json.RawMessage, want string) bool {
	text := e2e.Table{Rows: [][]json.RawMessage{{got}}}.Text()[0][0]
	if text == want || text == "1" && want == "true" || text == "0" && want == "false" { // SQLite's driver makes up booleans
		return true
	}
	if a, err := strconv.ParseFloat(text, 64); err == nil { // drivers widen floats, and their sums depend on the rows' order
		b, err := strconv.ParseFloat(want, 64)
		return err == nil && math.Abs(a-b) <= 1e-6*math.Abs(b)
	}
	if a, ok := parseTime(text); ok {
		b, ok := parseTime(want)
		return ok && a.Equal(b)
	}
	postgresArray := strings.NewReplacer("[", "{", "]", "}").Replace(text)
	return sameJSON(string(got), want) || postgresArray == want
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
