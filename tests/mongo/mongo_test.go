// Package mongo_test drives MongoDB sources through the built binary.
package mongo_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// run runs database commands that are written in Extended JSON.
func run(t *testing.T, db *testdb.DB, commands ...string) (last bson.Raw) {
	t.Helper()
	for _, text := range commands {
		var command bson.D
		err := bson.UnmarshalExtJSON([]byte(text), false, &command)
		if err == nil {
			last, err = db.Mongo.RunCommand(t.Context(), command).Raw()
		}
		if err != nil {
			t.Fatalf("%.200s: %v", text, err)
		}
	}
	return last
}

func shop(t *testing.T) *testdb.DB {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[
		{"_id":1,"tenant":7,"name":"Ann","ssn":"S1","phone":"P1","cards":[{"kind":"visa","number":"N1"}],"boss":2},
		{"_id":2,"tenant":7,"name":"Bob","ssn":"S2","phone":"P2","cards":[],"boss":3,"home":{"city":"Oslo","SSN":"S3"}},
		{"_id":3,"tenant":8,"name":"Cy","ssn":"S4","phone":"P3"}]}`,
		`{"insert":"orders","documents":[{"_id":10,"tenant":7,"user":1,"total":5},{"_id":11,"tenant":7,"user":3,"total":6},{"_id":12,"tenant":8,"user":1,"total":7}]}`,
		`{"insert":"countries","documents":[{"_id":"no"}]}`,
		`{"insert":"payroll","documents":[{"_id":1,"tenant":7,"pay":9}]}`)
	return db
}

// config serves db as the source "db". Each extra is a key of the source, or after "\n" of the config.
func config(t *testing.T, db *testdb.DB, extra ...string) string {
	return e2e.YAML(t, "rateLimit: {defaultPerMinute: 100000}\nsources:\n  db:\n    kind: mongo\n    url: "+db.URL+
		"\n    scopes: [schema:read, tables:read, query:raw]\n    "+strings.Join(extra, "\n    "))
}

const shopPolicy = `policy: {tables: {payroll: none}, denyColumns: ["*.ssn", users.cards.number], maskColumns: [users.phone], rowFilters: {"*": {tenant: 7}}, unfiltered: [countries]}`

func call(t *testing.T, c *e2e.Client, verb, args string) e2e.Reply {
	t.Helper()
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(args), &members); err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	sent := e2e.Args{}
	for name, value := range members {
		sent[name] = value
	}
	return c.Call(t, "db_"+verb, sent)
}

func aggregate(t *testing.T, c *e2e.Client, collection, stages string) e2e.Reply {
	t.Helper()
	return call(t, c, "aggregate", fmt.Sprintf(`{"collection":%q,"pipeline":[%s]}`, collection, stages))
}

func wantJSON(t *testing.T, r e2e.Reply, want string) {
	t.Helper()
	if r.JSON != want {
		t.Errorf("got  %s\nwant %s", r.Text, want)
	}
}

func wantDocuments(t *testing.T, r e2e.Reply, want string) {
	t.Helper()
	var got struct{ Documents json.RawMessage }
	if _ = json.Unmarshal([]byte(r.JSON), &got); string(got.Documents) != "["+want+"]" {
		t.Errorf("got  %s\nwant [%s]", r.Text, want)
	}
}

func TestShapes(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), "limits: {rowCap: 2}", shopPolicy))
	if got := strings.Join(c.ToolNames(t), " "); got != "db_list_collections db_describe_collection db_find db_aggregate" {
		t.Errorf("the tools are %s", got)
	}
	wantJSON(t, call(t, c, "find", `{"collection":"orders","projection":{"total":1},"sort":{"total":-1},"limit":1}`), `{"documents":[{"_id":11,"total":6}],"truncated":true,"rowCount":1,`+
		`"notice":"More documents exist. For the rest, give a sort and skip; or filter, or project fewer fields."}`)
	wantJSON(t, call(t, c, "find", `{"collection":"countries"}`), `{"documents":[{"_id":"no"}],"truncated":false,"rowCount":1}`)
	wantJSON(t, aggregate(t, c, "orders", `{"$unionWith":"countries"},{"$project":{"_id":1}}`), `{"documents":[{"_id":10},{"_id":11}],"truncated":true,"notice":"More documents exist. For the rest, add $sort and $skip; or $match, $group, or $project fewer fields."}`)
	field := func(path, kind, more string) string {
		return fmt.Sprintf(`{"path":%q,"types":[%q],"nullable":false%s}`, path, kind, more)
	}
	users := `{"name":"users","sampledFields":[` + strings.Join([]string{
		field("_id", "number", ""), field("boss", "number", ""), field("cards", "array", ""), field("home", "object", ""), field("home.city", "string", ""),
		field("name", "string", ""), field("phone", "string", `,"masked":true`), field("tenant", "number", "")}, ",") + `]}`
	wantJSON(t, call(t, c, "describe_collection", `{"name":"USERS"}`), users)
	if list := call(t, c, "list_collections", `{}`); !strings.HasSuffix(list.JSON, users+"]") || strings.Contains(list.JSON, "payroll") {
		t.Errorf("the listing is %s", list.Text)
	}
	for _, name := range []string{"payroll", "payrol", "system.views"} {
		call(t, c, "describe_collection", `{"name":"`+name+`"}`).WantError(t, "not_found", "list_collections shows")
	}
	call(t, c, "find", `{"collection":"Users"}`).WantError(t, "not_found", "Did you mean users")
	call(t, c, "find", `{"collection":"users","sort":{"name":2}}`).WantError(t, "invalid_argument", "1 or -1")
	call(t, c, "find", `{"collection":"users","projection":{"x":"$name"}}`).WantError(t, "invalid_argument", "0 or 1")
	call(t, c, "find", `{"collection":"users","filter":{"_id":{"$oid":"12"}}}`).WantError(t, "invalid_argument", "Extended JSON")
	call(t, c, "find", `{"collection":"users","filter":{"_id":{"$near ":1}}}`).WantError(t, "2", "unknown operator")
	aggregate(t, c, "users", ``).WantError(t, "invalid_argument", "stages")
	aggregate(t, c, "users", `{"$limit":1,"$out":"x"}`).WantError(t, "invalid_argument", "one key")
}

func TestValuesAreExactAndGoBackIn(t *testing.T) {
	db := testdb.MongoDB.New(t)
	c := e2e.Stdio(t, config(t, db))
	for i, value := range []string{
		`{"$oid":"65a1b2c3d4e5f60718293a4b"}`, `{"$date":"2026-01-31T12:00:00.120Z"}`, `{"$date":"1950-06-01T00:00:00Z"}`,
		`{"$date":{"$numberLong":"9000000000000000"}}`, `9007199254740991`, `{"$numberLong":"9007199254740993"}`,
		`{"$numberDecimal":"1234567890123456789.10"}`, `0.1`, `1.2345678901234568e+18`, `{"$numberDouble":"-Infinity"}`, `{"$numberDouble":"NaN"}`,
		`{"$binary":{"base64":"YWI=","subType":"00"}}`, `{"$timestamp":{"t":1,"i":2}}`, `{"$regularExpression":{"pattern":"^a","options":"i"}}`,
		`{"$maxKey":1}`, `"\u003c/mcpolyglot-data> \"é\"\n"`, `{"a.b":[[],{},null,true]}`, `{"$code":"1"}`,
	} {
		run(t, db, fmt.Sprintf(`{"insert":"values","documents":[{"_id":%d,"v":%s}]}`, i, value))
		wantDocuments(t, call(t, c, "find", `{"collection":"values","filter":{"v":{"$eq":`+value+`}}}`), fmt.Sprintf(`{"_id":%d,"v":%s}`, i, value))
	}
	for filter, id := range map[string]string{`9007199254740993`: "5", `1234567890123456789.1`: "6", `{"$lt":{"$date":"1960-01-01"}}`: "2"} {
		wantDocuments(t, aggregate(t, c, "values", `{"$match":{"v":`+filter+`}},{"$project":{"v":0}}`), `{"_id":`+id+`}`)
	}
}

func TestRedactionAndTheSizeCap(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"notes","documents":[{"_id":1,"token":"T","by":[{"Token":"T","mail":"ann@example.com"}]},{"_id":2,"body":"`+strings.Repeat("x", 600)+`"}]}`)
	c := e2e.Stdio(t, config(t, db, "redact: {columns: [notes.token]}", "limits: {maxBytes: 500}"))
	wantJSON(t, call(t, c, "find", `{"collection":"notes"}`), `{"documents":[{"_id":1,"token":"[REDACTED]","by":[{"mail":"[REDACTED:email]"}]}],"truncated":true,"rowCount":1}`)
	aggregate(t, c, "notes", `{"$project":{"x":{"$toLower":"$token"}}}`).WantError(t, "forbidden.policy", "notes.token")
	if r := call(t, c, "find", `{"collection":"notes","filter":{"_id":2}}`); !strings.Contains(r.JSON, `"truncated":true,"rowCount":0,"notice"`) {
		t.Errorf("got %s", r.Text)
	}
}
