package columns

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// keyRules holds each way of hiding a key.
var keyRules = map[string]string{
	"denyColumns":    `policy: {tables: {users: write}, denyColumns: ["users.attrs->ssn"]}`,
	"a pattern":      `policy: {tables: {users: write}, denyColumns: ["*.*->s*n"], rowFilters: {users: "id > 0"}}`,
	"redact.columns": `policy: {tables: {users: write}}, redact: {columns: [ssn]}`,
}

func TestAHiddenKeyDoesNotExist(t *testing.T) {
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		get := func(key string) string {
			return pick(e, "attrs->>'"+key+"'", "json_unquote(json_extract(attrs, '$."+key+"'))", "attrs->>'"+key+"'")
		}
		asText := pick(e, "attrs::text", "CAST(attrs AS CHAR)", "CAST(attrs AS TEXT)")
		setup := fmt.Sprintf(`CREATE TABLE users (id integer PRIMARY KEY, attrs %s, note varchar(20), copy varchar(20) GENERATED ALWAYS AS (%s) STORED);
			INSERT INTO users (id, attrs) VALUES (1, '{"color": "red", "ssn": "aardvark", "kids": [{"SSN": {"n": "aardvark"}, "age": 3}]}'), (2, NULL);
			CREATE VIEW everything AS SELECT attrs FROM users`, pick(e, "jsonb", "json", "json"), get("ssn"))
		for name, rule := range keyRules {
			t.Run(name, func(t *testing.T) {
				g := serve(t, e.New(t, setup), rule)
				for sql, want := range map[string]string{
					"SELECT id, " + get("ssn") + " FROM users WHERE " + get("color") + " = 'red'":     "1,NULL",
					"SELECT count(*) FROM users WHERE " + asText + " LIKE '%aardvark%'":               "0",
					"SELECT id FROM users WHERE attrs IS NULL":                                        "2",
					"SELECT * FROM everything":                                                        refused,
					"UPDATE users SET note = 'x' WHERE " + get("ssn") + " = 'aardvark'":               "0",
					"UPDATE users SET note = " + get("color") + " WHERE " + get("color") + " = 'red'": "1",
					"UPDATE users SET attrs = '{}' WHERE id = 1":                                      refused,
					"INSERT INTO users (id, attrs) VALUES (3, '{\"a\": [{\"ssn\": 1}]}')":             refused,
					"INSERT INTO users (id, attrs) VALUES (4, '{\"a\": 1}')":                          "1",
				} {
					g.want(t, sql, want)
				}
				reads := []string{"*", "coalesce(attrs, '{}')", asText, "copy", pick(e, "to_jsonb(users)", "json_object('a', attrs)", "hex(attrs), quote(attrs)")}
				for _, read := range reads {
					if reply := g.call(t, "query", "SELECT "+read+" FROM users"); strings.Contains(reply.Text, "aardvark") {
						t.Errorf("%s shows the key: %s", read, reply.Text)
					}
				}
				if reply := g.call(t, "execute", "DELETE FROM users WHERE id = 1 RETURNING *, "+asText); strings.Contains(reply.Text, "aardvark") {
					t.Errorf("RETURNING shows the key: %s", reply.Text)
				}
			})
		}
	})
}

// document makes JSON whose strings and keys look like what a careless pattern would match.
func document(t *rapid.T, depth int) any {
	odd := rapid.SampledFrom([]string{"", "a", "ssn", `"ssn": 1}`, `\`, `\"`, "{", "}", "é", `, "x"`, "a\"ssn", "$0", "\n", "SSN", "Api_Token", "x_token", "token",
		"Ì", "acc", "Ìcc", `\u00cc`, "\x1c", "\x01", "😀", "n", "_", `_": `, "mcpolyglot_removed", `"mcpolyglot_removed`, "\x01mcpolyglot_u", `\u0001mcpolyglot_u`, "\x01mcpolyglot_n1"})
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case depth == 0 || kind == 0:
		return rapid.SampledFrom([]any{nil, true, 0.0, -1.5}).Draw(t, "scalar")
	case kind == 1:
		return odd.Draw(t, "text")
	case kind == 2:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return document(t, depth-1) }), 0, 3).Draw(t, "array")
	}
	return rapid.MapOfN(odd, rapid.Custom(func(t *rapid.T) any { return document(t, depth-1) }), 0, 4).Draw(t, "object")
}

// escaped spells all but ASCII as escapes, as many JSON libraries do.
func escaped(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= unicode.MaxASCII {
			b.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

func TestEachEngineRemovesJustTheHiddenKeys(t *testing.T) {
	var documents []string
	for seed := range 150 {
		text, _ := json.Marshal([]any{rapid.Custom(func(t *rapid.T) any { return document(t, 5) }).Example(seed)})
		documents = append(documents, string(text))
		if other := escaped(string(text)); other != string(text) {
			documents = append(documents, other)
		}
	}
	documents = append(documents, `{"\u00cc": 1, "\u00ccc": 2, "\u00cccc": 3, "\\u00cc": 4, "\n": 5, "\\n": 6, "\u001c": 7, "\ud83d\ude00": 8, "\u0001": 9}`)
	documents = append(documents, `[{"a": "x, ", "ssn": -1.5, "SSN": "\", }", "token": null, "zzzzzz": "{"}, {"": {"a": true, "Ssn": ""}, ", ": "ssn"}]`)
	documents = append(documents, `{ "\u0073sn" : 1 , "a" : 2 , "ssn" : [ ] }`, strings.Repeat(`{"a":`, 25)+`{"ssn":1}`+strings.Repeat("}", 25))
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		setup := "CREATE TABLE docs (id integer PRIMARY KEY, body " + pick(e, "jsonb", "json", "json") + ", raw json);"
		for i, text := range documents {
			if e.Dialect == "mysql" {
				text = strings.ReplaceAll(text, `\`, `\\`)
			}
			setup += fmt.Sprintf("INSERT INTO docs VALUES (%d, '%s', '%[2]s');", i, text)
		}
		db := e.New(t, setup)
		for _, keys := range [][]string{{"ssn", "*_token"}, {"ssn", "a", "token"}, {"*cc*"}, {"*n", "*1c", "*de*"}, {"*u*"}, {"ì*", "*_"}} {
			g := serve(t, db, `policy: {denyColumns: ["*.*->`+strings.Join(keys, `", "*.*->`)+`"]}`)
			rows := g.call(t, "query", "SELECT body, raw FROM docs ORDER BY id").Table(t).Rows
			if len(rows) != len(documents) {
				t.Fatalf("got %d rows", len(rows))
			}
			for i, row := range rows {
				rest, _, err := mask.WithoutKeys([]byte(documents[i]), keys)
				var body, raw, want any
				testdb.Require(t, errors.Join(err, json.Unmarshal(rest, &want), json.Unmarshal(row[0], &body), json.Unmarshal(row[1], &raw)))
				if !reflect.DeepEqual(body, want) || !reflect.DeepEqual(raw, want) {
					t.Errorf("%s\n got %s\nwant %s", documents[i], row, rest)
				}
			}
		}
	})
}

func TestAWriteReadsAColumnWithHiddenKeysAsASelectDoes(t *testing.T) {
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, `CREATE TABLE users (id integer PRIMARY KEY, attrs json, note varchar(20)); INSERT INTO users VALUES (1, '{"n": "a", "ssn": "b"}', NULL)`)
		g := serve(t, db, keyRules["denyColumns"])
		if e == testdb.MariaDB { // which has no arrows
			return
		}
		path := pick(e, "", "$.", "")
		g.want(t, "UPDATE users SET note = coalesce(attrs->>'"+path+"ssn', users.attrs->>'"+path+"n') WHERE attrs->'"+path+"n' IS NOT NULL", "1")
		g.want(t, "SELECT note FROM users", "a")
		if e.Dialect != "mysql" {
			if reply := g.call(t, "execute", "UPDATE users SET note = '' WHERE id = 1 RETURNING (attrs), ((attrs)) a"); !strings.Contains(reply.JSON, `"columns":["attrs","a"]`) {
				t.Error(reply.Text)
			}
		}
	})
}

func TestManyColumnsWithHiddenKeysFitInOneStatement(t *testing.T) {
	onEvery(t, func(t *testing.T, e *testdb.Engine) {
		var columns []string
		for i := range 100 {
			columns = append(columns, fmt.Sprintf("c%d json", i))
		}
		g := serve(t, e.New(t, "CREATE TABLE wide ("+strings.Join(columns, ", ")+")"), `policy: {denyColumns: ["*.*->ssn"]}`)
		g.want(t, "SELECT * FROM wide", "")
	})
}
