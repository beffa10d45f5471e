package mongo_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func running(t *testing.T, db *testdb.DB) int {
	command := bson.D{{Key: "currentOp", Value: 1}, {Key: "ns", Value: db.Name + ".countries"}}
	raw, err := db.Mongo.Client().Database("admin").RunCommand(t.Context(), command).Raw()
	if err != nil {
		t.Fatal(err)
	}
	operations, _ := raw.Lookup("inprog").Array().Values()
	return len(operations)
}

func TestTimeoutsAndCancellingReachTheServer(t *testing.T) {
	db := shop(t)
	spread := bson.A{bson.M{"$set": bson.M{"n": bson.M{"$range": bson.A{0, 1000}}}}, bson.M{"$unwind": "$n"}}
	endless := e2e.Args{"collection": "countries", "pipeline": append(append(append(append(spread, spread...), spread...), spread...), bson.M{"$count": "n"})}

	e2e.Stdio(t, config(t, db, "policy: {statementTimeoutMs: 700}")).Call(t, "db_aggregate", endless).WantError(t, "timeout")
	e2e.Eventually(t, "the query stops", func() bool { return running(t, db) == 0 })

	c := e2e.Stdio(t, config(t, db, "limits: {timeoutMs: 60000}"))
	ctx, cancel := context.WithCancel(t.Context())
	go c.Try(ctx, "db_aggregate", endless)
	e2e.Eventually(t, "the query starts", func() bool { return running(t, db) == 1 })
	cancel()
	e2e.Eventually(t, "the query stops", func() bool { return running(t, db) == 0 })
}

func TestTheServerGoesAndComesBack(t *testing.T) {
	server := testdb.MongoDB.Private(t)
	db := server.New(t)
	run(t, db, `{"insert":"notes","documents":[{"_id":1}],"writeConcern":{"j":true}}`)
	c := e2e.Stdio(t, config(t, db))
	wantDocuments(t, call(t, c, "find", `{"collection":"notes"}`), `{"_id":1}`)
	server.Stop()
	call(t, c, "find", `{"collection":"notes"}`).WantError(t, "unavailable")
	server.Restart(t)
	wantDocuments(t, call(t, c, "find", `{"collection":"notes"}`), `{"_id":1}`)
}

func TestURLs(t *testing.T) {
	db := shop(t)
	run(t, db, `{"createUser":"app","pwd":"p@ss/w#rd","roles":["readWrite"]}`)
	host := db.Server.Addr()
	for url, want := range map[string]string{
		"mongodb://" + host: "no database is named",
		"mongodb://app:p@ss/w#rd@" + host + "/" + db.Name:         "%40",
		"mongodb://app:wr%40ong-rd@" + host + "/" + db.Name:       "Authentication failed",
		"mongodb://" + host + "/" + db.Name + "?w=0&journal=true": "cannot be used",
		"mongodb://app:p%40ss%2Fw%23rd@" + host + "/" + db.Name:   `"readWrite"`,
	} {
		out := e2e.Command{Args: []string{"doctor", "-c", e2e.YAML(t, "sources: {db: {kind: mongo, url: '${env:URL}'}}")}, Env: []string{"URL=" + url}}.Run(t)
		if all := out.Stdout + out.Stderr; !strings.Contains(all, want) || strings.Contains(all, "#rd") || strings.Contains(all, "23rd") || strings.Contains(all, "ong-rd") {
			t.Errorf("%s: want %q in\n%s", url, want, all)
		}
	}
}

func TestCommands(t *testing.T) {
	db := shop(t)
	run(t, db, `{"create":"people","viewOn":"users","pipeline":[]}`, `{"insert":"logins","documents":[{"_id":1,"ways":[{"passwordHash":"H"}]}]}`)
	dir := t.TempDir()
	if out := (e2e.Command{Args: []string{"init", db.URL, "--id", "db"}, Dir: dir}).Run(t); out.Code != 0 {
		t.Fatalf("init: %+v", out)
	}
	written, _ := filepath.Glob(filepath.Join(dir, "mcpolyglot.*"))
	c := e2e.Stdio(t, written[0])
	wantDocuments(t, call(t, c, "find", `{"collection":"logins"}`), `{"_id":1,"ways":[{}]}`)
	call(t, c, "find", `{"collection":"users","filter":{"home.SSN":"S3"}}`).WantError(t, "forbidden.policy")
	call(t, c, "find", `{"collection":"people"}`).WantError(t, "forbidden.policy")

	checks := "\ntests: [{source: db, tables: {users: read, payroll: none}, columns: {users.cards.number: none, users.home.ssn: none, users.phone: masked}, filtered: [orders]}]"
	guarded, open, page := config(t, db, shopPolicy, checks), config(t, db), filepath.Join(dir, "report.html")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"doctor", "-c", written[0]}, 0, "READY"},
		{[]string{"doctor", "-c", guarded}, 0, "users.cards.number"},
		{[]string{"validate", "--live", "-c", guarded}, 0, ""},
		{[]string{"validate", "-c", config(t, db, checks)}, 1, "payroll"},
		{[]string{"doctor", "-c", config(t, db, "policy: {rowFilters: {users: {a: {$nope: 1}}}}")}, 1, "$nope"},
		{[]string{"resolve", "-c", guarded}, 0, "users.cards.number"},
		{[]string{"diff", guarded, open, "--fail-on-widen"}, 2, "payroll"},
		{[]string{"report", "-c", guarded, "-o", page}, 0, ""},
	} {
		if out := e2e.Run(t, c.args...); out.Code != c.code || !strings.Contains(out.Stdout+out.Stderr, c.want) {
			t.Errorf("%v: want exit %d and %q, got %+v", c.args, c.code, c.want, out)
		}
	}
	if html, _ := os.ReadFile(page); !strings.Contains(string(html), "cards.number") {
		t.Error("the report lacks the hidden field")
	}
}

func TestTheDocsExamplesRun(t *testing.T) {
	e2e.Command{Dir: t.TempDir(), Env: []string{"SHOP_URL=" + shop(t).URL}}.RunCalls(t, "mongodb.md")
}

func TestANameThatComesToLeadToHiddenDataIsRefusedAtOnce(t *testing.T) {
	asView := []string{`{"drop":"countries"}`, `{"create":"countries","viewOn":"payroll","pipeline":[]}`}
	for name, c := range map[string]struct {
		verb, args     string
		before, change []string
	}{
		"find":      {"find", `{"collection":"countries"}`, nil, asView},
		"aggregate": {"aggregate", `{"collection":"countries","pipeline":[{"$skip":0}]}`, nil, asView},
		"join":      {"aggregate", `{"collection":"orders","pipeline":[{"$unionWith":"countries"}]}`, nil, asView},
		"redefined": {"find", `{"collection":"v"}`, []string{`{"create":"v","viewOn":"orders","pipeline":[]}`}, []string{`{"collMod":"v","viewOn":"payroll","pipeline":[]}`}},
	} {
		t.Run(name, func(t *testing.T) {
			db := shop(t)
			run(t, db, c.before...)
			client := e2e.Stdio(t, config(t, db, "policy: {tables: {payroll: none}}"))
			if r := call(t, client, c.verb, c.args); !strings.Contains(r.JSON, `"_id"`) {
				t.Fatal(r.Text)
			}
			run(t, db, c.change...)
			call(t, client, c.verb, c.args).WantError(t, "forbidden.policy")
		})
	}
}

func TestRenamingAHiddenCollectionDoesNotOpenIt(t *testing.T) {
	for verb, args := range map[string]string{"find": `{"collection":"pay"}`, "describe_collection": `{"name":"pay"}`, "list_collections": `{}`} {
		db := shop(t)
		c := e2e.Stdio(t, config(t, db, "policy: {tables: {payroll: none}}"))
		wantDocuments(t, call(t, c, "find", `{"collection":"countries"}`), `{"_id":"no"}`)
		rename := bson.D{{Key: "renameCollection", Value: db.Name + ".payroll"}, {Key: "to", Value: db.Name + ".pay"}}
		if err := db.Mongo.Client().Database("admin").RunCommand(t.Context(), rename).Err(); err != nil {
			t.Fatal(err)
		}
		call(t, c, verb, args).WantError(t, "forbidden.policy")
	}
}

func TestACollectionThatIsMadeAgainIsReadAtOnce(t *testing.T) {
	db := shop(t)
	c := e2e.Stdio(t, config(t, db))
	wantDocuments(t, call(t, c, "find", `{"collection":"countries"}`), `{"_id":"no"}`)
	run(t, db, `{"drop":"countries"}`, `{"insert":"countries","documents":[{"_id":"se"}]}`)
	wantDocuments(t, call(t, c, "find", `{"collection":"countries"}`), `{"_id":"se"}`)
}
