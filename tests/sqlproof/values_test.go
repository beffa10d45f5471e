package sqlproof

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A storedValue is a line of testdata/values: a column's type, a literal, and the JSON that must come back.
// A type may start with "name:" to limit the line to one engine.
type storedValue struct{ columnType, literal, want string }

func storedValues(t *testing.T, e *testdb.Engine) (values []storedValue) {
	for line := range strings.Lines(e2e.Testdata(t, "values", e.Dialect+".txt")) {
		parts := strings.Split(strings.TrimSpace(line), " | ")
		if engine, columnType, ok := strings.Cut(parts[0], ": "); ok && engine != e.Name {
			continue
		} else if ok {
			parts[0] = columnType
		}
		values = append(values, storedValue{strings.TrimSpace(parts[0]), strings.TrimSpace(parts[1]), parts[2]})
	}
	return values
}

// sameJSON compares two values without regard to escapes or spaces, and numbers digit for digit.
func sameJSON(a, b string) bool {
	canonical := func(text string) string {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&value) != nil {
			return text
		}
		return fmt.Sprintf("%#v %[1]T", value)
	}
	return canonical(a) == canonical(b)
}

// sameValue is sameJSON, but a float may be spelt in any way that names the same number.
func (v storedValue) sameValue(got json.RawMessage) bool {
	var a, b float64
	if want, isFloat := strings.CutPrefix(v.want, "~"); isFloat {
		return json.Unmarshal(got, &a) == nil && json.Unmarshal([]byte(want), &b) == nil && a == b
	}
	return sameJSON(string(got), v.want)
}

func TestEveryTypeComesBackExactly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		values := storedValues(t, e)
		var columns, literals []string
		for i, v := range values {
			columns, literals = append(columns, fmt.Sprintf("c%d %s", i, v.columnType)), append(literals, v.literal)
		}
		db := e.New(t, pick(e,
			"CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN big AS bigint; CREATE DOMAIN day AS date;",
			"SET sql_mode = 'STRICT_ALL_TABLES';", "")+
			"CREATE TABLE samples (id int, pw int, "+strings.Join(columns, ", ")+");"+
			"INSERT INTO samples VALUES (1, 0, "+strings.Join(literals, ", ")+"); INSERT INTO samples (id) VALUES (2)")

		// A parameter or a rewrite may change the protocol that values travel by.
		for name, g := range map[string]gateway{
			"open":       serve(t, db, policy{}),
			"restricted": serve(t, db, policy{DenyColumns: []string{"samples.pw"}, RowFilters: byTable{"samples": "id > 0"}}),
		} {
			for i, v := range values {
				sql := fmt.Sprintf("SELECT c%d FROM samples WHERE abs(id) > %%s ORDER BY id", i)
				for _, reply := range []string{g.query(t, fmt.Sprintf(sql, "0")).JSON, g.query(t, placeholders(e, fmt.Sprintf(sql, "?")), 0).JSON} {
					var payload struct{ Rows []map[string]json.RawMessage }
					column := fmt.Sprint("c", i)
					if json.Unmarshal([]byte(reply), &payload) != nil || len(payload.Rows) != 2 ||
						!v.sameValue(payload.Rows[0][column]) || string(payload.Rows[1][column]) != "null" {
						t.Errorf("%s: %s %s\n got %s\nwant %s, then null", name, v.columnType, v.literal, reply, v.want)
						break
					}
				}
			}
		}
	})
}

func TestParamsArriveExactly(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		exactDecimal := pick(e, "numeric(40, 9)", "decimal(40, 9)", "text")
		cases := []struct{ columnType, param, want string }{
			{"bigint", `9007199254740993`, `"9007199254740993"`},
			{"bigint", `"9007199254740993"`, `"9007199254740993"`},
			{"bigint", `-9223372036854775808`, `"-9223372036854775808"`},
			{"int", `0`, `0`},
			{exactDecimal, `"12345678901234567890.123456789"`, `"12345678901234567890.123456789"`},
			{"double precision", `0.1`, `0.1`},
			{"double precision", `-2.5e-7`, `~-2.5e-7`},
			{"boolean", `true`, pick(e, `true`, `1`, `1`)},
			{"boolean", `false`, pick(e, `false`, `0`, `0`)},
			{"text", `null`, `null`},
			{"text", `""`, `""`},
			{"text", `"it's \\' \"é🙂\" ? $1 :a -- /*\n"`, `"it's \\' \"é🙂\" ? $1 :a -- /*\n"`},
			{"text", `"007"`, `"007"`},
			{"date", `"2024-02-29"`, `"2024-02-29"`},
			{pick(e, "timestamp", "datetime(6)", "text"), `"2024-03-10T02:30:00.123456"`, `"2024-03-10T02:30:00.123456"`},
		}
		if e != testdb.SQLite {
			cases = append(cases, struct{ columnType, param, want string }{exactDecimal, `12345678901234567890.123456789`, `"12345678901234567890.123456789"`})
		}
		var columns []string
		for i, c := range cases {
			columns = append(columns, fmt.Sprintf("c%d %s", i, c.columnType))
		}
		db := e.New(t, "CREATE TABLE samples (id int, "+strings.Join(columns, ", ")+")")
		g := serve(t, db, policy{Tables: byTable{"samples": "write"}})
		for i, c := range cases {
			param := json.RawMessage(c.param)
			if reply := g.execute(t, placeholders(e, fmt.Sprintf("INSERT INTO samples (id, c%d) VALUES (?, ?)", i)), i, param); reply.IsError {
				t.Errorf("%s into %s: %s", c.param, c.columnType, reply.Text)
				continue
			}
			sql := fmt.Sprintf("SELECT c%[1]d FROM samples WHERE id = ? AND (c%[1]d = ? OR c%[1]d IS NULL)", i)
			rows := g.query(t, placeholders(e, sql), i, param).Table(t).Rows
			if len(rows) != 1 || !(storedValue{want: c.want}).sameValue(rows[0][0]) {
				t.Errorf("%s into %s came back as %s", c.param, c.columnType, rows)
			}
		}
		neighbour := g.query(t, placeholders(e, "SELECT id FROM samples WHERE c0 = ?"), json.Number("9007199254740992"))
		if len(neighbour.Table(t).Rows) != 0 {
			t.Errorf("2^53 matches 2^53 + 1: %s", neighbour.JSON)
		}
	})
}
