package policy_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestARestrictionWithATypoRefusesEveryCall(t *testing.T) {
	const writable = "policy: {tables: {orders: write}}"
	db := testdb.SQLite.New(t, shop)
	for _, c := range []struct{ source, rest, meant string }{
		{source: "redact: {columns: [users.pasword_hash]}", meant: "password_hash"},
		{source: "redact: {columns: [app.users.password_hash]}"},
		{source: "redact: {columns: [pasword_hash]}", meant: "password_hash"},
		{source: "policy: {denyColumns: [pasword_hash]}", meant: "password_hash"},
		{source: `policy: {denyColumns: ["%password%"]}`},
		{source: `policy: {denyColumns: [password_hash email]}`},
		{source: `policy: {denyColumns: [pasword_hash, "*.pasword_hash"]}`},
		{source: "policy: {masks: {users.emial: domain}}", meant: "email"},
		{source: "policy: {allowColumns: {usres: [id]}}", meant: "users"},
		{source: "policy: {rowFilters: {ordres: org_id = 1}}", meant: "orders"},
		{source: `policy: {defaultAccess: none, tables: {"*s": read, usres: none}}`, meant: "users"},
		{rest: "guardrails: {sources: {db: {denyColumns: [users.pasword_hash]}}}", meant: "password_hash"},
		{source: writable, rest: narrowedBy("tables: {orders: write}", "tables: {ordrs: read}"), meant: "orders"},
	} {
		t.Run(c.source+c.rest, func(t *testing.T) {
			if c.source != writable {
				c.rest += "\n" + narrowedBy("", "")
			}
			file := config(t, db, c.source, c.rest)
			serveAgent(t, file).query(t, "SELECT id FROM orgs").WantError(t, refused, "matches nothing")
			wantOutput(t, "validate --live", file, 1, "matches nothing", c.meant)
		})
	}
}

func TestATypoInAPartitionsKeyRefusesEveryCall(t *testing.T) {
	db := testdb.Postgres15.New(t, `CREATE TABLE events (at int) PARTITION BY RANGE (at);
		CREATE TABLE events_2026 PARTITION OF events FOR VALUES FROM (0) TO (9)`)
	c := serve(t, config(t, db, "policy: {defaultAccess: none, tables: {events: read, evnts_2026: none}}"))
	c.query(t, "SELECT * FROM events_2026").WantError(t, refused, "matches nothing")
}

func TestANameWithAStarMayMatchNothing(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	file := config(t, db, `redact: {columns: [ssn]}, policy: {tables: {"tmp_*": none}, denyColumns: ["*.salary", "users.*_secret", password_hash]}`)
	serve(t, file).wantRows(t, "SELECT * FROM users", "[[1 1 ann token]]")
	wantOutput(t, "validate --live --strict", file, 0)
	wantOutput(t, "doctor", file, 0, `"tmp_*"`, `"*.salary"`, `"users.*_secret"`, `"ssn"`)
}

func TestAGuardrailOfAllSourcesMustMatchInOne(t *testing.T) {
	db, other := testdb.SQLite.New(t, shop), testdb.SQLite.New(t, "CREATE TABLE notes (id int)")
	withGuardrail := func(column string) string {
		return e2e.YAML(t, "guardrails: {denyColumns: ["+column+"]}\nsources: {db: {kind: sqlite, url: '"+db.URL+"'}, other: {kind: sqlite, url: '"+other.URL+"'}}")
	}
	wantOutput(t, "validate --live --strict", withGuardrail("users.password_hash"), 0)
	wantOutput(t, "validate --live --strict", withGuardrail("users.pasword_hash"), 1, "matches nothing")
	wantOutput(t, "doctor", withGuardrail("users.pasword_hash"), 0, "matches nothing")
}

func TestTheTypeScriptToolsRedactedColumnsKeepTheirReach(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	file := e2e.WriteFile(t, "mcpolyglot.config.json", `{"sources": [{"id": "db", "kind": "sqlite", "url": "`+db.URL+`",
		"scopes": ["tables:read", "query:raw"], "redact": {"columns": ["app.people.password_hash", "people.gone"]}}]}`)
	serve(t, file).wantRows(t, "SELECT password_hash FROM users", "[[[REDACTED]]]")
}

func TestATableThatAStarFilterHidesDespiteItsOwn(t *testing.T) {
	const filters = `rowFilters: {"*": "org_id = :org", orgs: "id = :org"}`
	db := testdb.SQLite.New(t, shop)
	wantOutput(t, "validate --live", config(t, db, "", narrowedBy(filters, "")), 1, "add orgs to unfiltered")

	file := config(t, db, "", narrowedBy(filters+", unfiltered: [orgs]", ""))
	wantOutput(t, "validate --live --strict", file, 0)
	serveAgent(t, file).wantRows(t, "SELECT name FROM orgs", "[[one]]")
}

func TestANamedQueryThatNobodyCanRun(t *testing.T) {
	const source = "queries: {hashes: {sql: SELECT password_hash FROM users}}"
	const denying = "denyColumns: [users.password_hash]"
	db := testdb.SQLite.New(t, shop)
	wantOutput(t, "validate --live", config(t, db, source+", policy: {"+denying+"}"), 1, `"hashes"`)
	for _, command := range []string{"validate --live", "doctor"} {
		wantOutput(t, command, config(t, db, source, narrowedBy("", denying)), 1, `"hashes"`, "every agent")
		wantOutput(t, command, config(t, db, source, "agents: {a: {claims: {}, sources: {db: {policy: {"+denying+"}}}}, b: {claims: {}, sources: {db: {}}}}"), 0)
	}
}

func TestARoleThatDropsAWriteCapIsWarnedOf(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	const source = "policy: {tables: {orders: write}, maxWritesPerCall: 50}"
	wantOutput(t, "validate --strict", config(t, db, source, narrowedBy("tables: {orders: write}", "")), 1, "leaves out maxWritesPerCall")
	wantOutput(t, "validate --strict", config(t, db, source, narrowedBy("tables: {orders: write}, maxWritesPerCall: 1", "")), 0)
}

func TestTheTypeScriptToolsDeniedColumnsAreRemovedFromJSON(t *testing.T) {
	db := testdb.Postgres15.New(t, shop, `CREATE TABLE events (payload jsonb); INSERT INTO events VALUES ('{"who": {"password_hash": "x"}}')`)
	file := e2e.WriteFile(t, "mcpolyglot.config.json", `{"sources": [{"id": "db", "kind": "postgres", "url": "`+db.URL+`",
		"scopes": ["tables:read", "query:raw"], "policy": {"denyColumns": ["users.password_hash"]}}]}`)
	serve(t, file).wantRows(t, "SELECT payload->>'who' FROM events", "[[{}]]")
}

func TestATestOnAPartitionKnowsItsParent(t *testing.T) {
	db := testdb.Postgres15.New(t, `CREATE TABLE events (at int) PARTITION BY RANGE (at);
		CREATE TABLE events_2026 PARTITION OF events FOR VALUES FROM (0) TO (9)`)
	file := config(t, db, "policy: {defaultAccess: none, tables: {events: write}}", "tests: [{tables: {events_2026: none}}]")
	wantOutput(t, "validate --live", file, 1, "events_2026 is write, not none")
}
