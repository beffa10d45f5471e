package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func newDocuments(t *testing.T) (*folder, *testdb.DB) {
	db := testdb.MongoDB.New(t)
	// Only a document in the middle, which no sample has, holds the field "pin".
	var users []string
	for i := range 80 {
		users = append(users, fmt.Sprintf(`{"_id":%d,"tenant":7,"name":"hush","ssn":"S","home":{"city":"Oslo"},"seen":{"hush@example.com":1,"u%d00":2}}`, i, i+1))
	}
	users[40] = `{"_id":40,"tenant":7,"pin":1}`
	runMongo(t, db, `{"insert":"users","documents":[`+strings.Join(users, ",")+`]}`,
		`{"insert":"orders","documents":[{"_id":1,"tenant":7,"user":1,"total":5}]}`,
		`{"insert":"countries","documents":[{"_id":"no"}]}`,
		`{"create":"codes","viewOn":"countries","pipeline":[{"$match":{"_id":{"$ne":"hush"}}}]}`,
		`{"create":"buyers","viewOn":"orders","pipeline":[{"$lookup":{"from":"users","localField":"user","foreignField":"_id","as":"by"}},{"$project":{"by.ssn":1}}]}`)
	return newFolder(t, db.URL, `audit: {path: audit.log, console: false}
sources:
  docs:
    kind: mongo
    url: ${env:URL}
    scopes: [schema:read, tables:read, query:raw]
    policy:
      denyColumns: [users.ssn, users.pin]
agents:
  support: {`+token("support")+`, sources: {docs: {}}}
  acme:
    `+token("acme")+`
    attributes: {tenant: 7}
    sources:
      docs:
        policy:
          rowFilters: {"*": {tenant: ":tenant"}}
`), db
}

func TestASnapshotOfMongoDB(t *testing.T) {
	f, db := newDocuments(t)
	f.live(0, "snapshot")
	holds(t, f.read("mcpolyglot.lock"), `"home.city"`, `"pin"`, `"seen.*"`, "!hush", "!u100")
	f.offline(0, "validate", "--strict")
	// The lock has other columns than a sample, and no types.
	wantLockToJudgeAsTheSource(t, f, `,"columns":\[(\{"name":"[^"]*"(,"type":"[^"]*")?\},?)+\]`)

	runMongo(t, db, `{"insert":"users","documents":[{"_id":99,"name":null,"seen":{"u9900":1}}]}`)
	f.live(0, "snapshot", "--check")
	f.keep()
	runMongo(t, db, `{"insert":"users","documents":[{"_id":100,"diagnosis":"flu"}]}`)
	f.live(2, "snapshot", "--check")
	f.live(0, "snapshot")
	holds(t, f.diff(2), "agents acme, support can now read `users.diagnosis`")
}

func TestMongoDBsAuditLinesAndActivity(t *testing.T) {
	f, db := newDocuments(t)
	runMongo(t, db, `{"profile":2}`)
	call := func(status int, tool, args string) { f.live(status, "call", "--agent", "support", tool, args) }
	call(0, "docs_find", `{"collection":"users","filter":{"home.city":"Oslo"},"projection":{"name":1}}`)
	call(0, "docs_aggregate", `{"collection":"orders","pipeline":[{"$lookup":{"from":"users","localField":"user","foreignField":"_id","as":"by"}},{"$count":"n"}]}`)
	call(1, "docs_find", `{"collection":"users","filter":{"ssn":"S"}}`)
	call(1, "docs_find", `{"collection":"buyers"}`)
	lines := strings.Split(f.read("audit.log"), "\n")
	holds(t, lines[0], `"uses":[{"table":"users","read":["_id","home","name"]}]`)
	holds(t, lines[1], `{"table":"users","read":["*"]}`, `{"table":"orders","read":["user"]}`)
	holds(t, lines[2], `"rule":"the column rule \"users.ssn\" of source \"docs\" at mcpolyglot.yaml:8"`, `"tables":["users"]`)
	holds(t, lines[3], `"rule":"the view reads users`, "mcpolyglot.yaml:8", `"tables":["buyers"]`)

	named, err := db.Mongo.Collection("system.profile").CountDocuments(t.Context(), map[string]string{"command.comment": "mcpolyglot agent=support"})
	if named != 2 || err != nil {
		t.Errorf("%d commands name the agent: %v", named, err)
	}
}

func TestASuggestionForMongoDB(t *testing.T) {
	f, _ := newDocuments(t)
	call := func(status int, config []string, tool, args string) {
		t.Helper()
		f.live(status, append(config, "--agent", "support", tool, args)...)
	}
	const view, joined = `{"collection":"codes"}`, `{"collection":"orders","pipeline":[{"$unionWith":"users"},{"$count":"n"}]}`
	call(0, []string{"call"}, "docs_find", view)
	call(0, []string{"call"}, "docs_aggregate", joined)
	f.write("narrow.yaml", f.offline(0, "audit", "suggest", "--agent", "support"))
	holds(t, f.offline(0, "diff", "mcpolyglot.yaml", "mcpolyglot.yaml,narrow.yaml", "--fail-on-widen", "--audit", "audit.log"), "Of 2 past calls, 0 would be refused. ")

	narrowed := []string{"call", "-c", "mcpolyglot.yaml", "-c", "narrow.yaml"}
	call(0, narrowed, "docs_find", view)
	call(0, narrowed, "docs_aggregate", joined)
	call(1, narrowed, "docs_find", `{"collection":"countries"}`)
}
