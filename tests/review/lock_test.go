package review

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func shopConfig(db *testdb.DB) string {
	return `audit: {path: audit.log, console: false}
sources:
  shop:
    kind: ` + db.Engine.Kind + `
    url: ${env:URL}
    scopes: ` + allScopes + `
    policy:
      tables: {orders: write, payroll: none}
      denyColumns: [users.ssn]
      maxWritesPerCall: 5
agents:
  support:
    ` + token("support") + `
    sources: {shop: {}}
  acme:
    ` + token("acme") + `
    attributes: {tenant: 7}
    sources:
      shop:
        policy:
          tables: {orders: write}
          maxWritesPerCall: 5
          maskColumns: [users.phone]
          rowFilters: {"*": "tenant_id = :tenant"}
`
}

var pageData = regexp.MustCompile(`(?s)<script id="data".*?</script>`)

// wantLockToJudgeAsTheSource compares all that the report knows, which is every caller's access to every column.
func wantLockToJudgeAsTheSource(t *testing.T, f *folder, ignored ...string) {
	t.Helper()
	ignore := regexp.MustCompile(strings.Join(append(ignored, `"basis":"\w+"`), "|"))
	data := func(page string) []string {
		return strings.Split(ignore.ReplaceAllString(pageData.FindString(page), ""), "},{")
	}
	locked := f.offline(0, "report")
	holds(t, locked, "Read from the lock")
	if diff := cmp.Diff(data(f.live(0, "report", "--live")), data(locked)); diff != "" {
		t.Error(diff)
	}
}

func TestASnapshotIsSteadyAndHoldsNoData(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop, "CREATE TABLE checked (a varchar(20) CHECK (a <> 'hush-check'), b varchar(30) GENERATED ALWAYS AS (coalesce(a, 'hush-computed')) STORED)")
		f := newFolder(t, db.URL, shopConfig(db))
		holds(t, f.live(2, "snapshot", "--check"), "There is no mcpolyglot.lock")
		f.live(0, "snapshot")
		first := f.read("mcpolyglot.lock")
		holds(t, first, `"version": 1`, "!hush", "!"+db.URL)
		wantLockToJudgeAsTheSource(t, f)

		db.Exec(t, "INSERT INTO countries VALUES ('PT')")
		db.Exec(t, "DROP TABLE payroll")
		db.Exec(t, "CREATE TABLE payroll (id integer PRIMARY KEY, salary integer)")
		f.write("mcpolyglot.lock", "\ufeff"+strings.ReplaceAll(first, "\n", "\r\n"))
		f.live(0, "snapshot", "--check")

		db.Exec(t, "ALTER TABLE countries ADD COLUMN diagnosis varchar(20)")
		holds(t, f.live(2, "snapshot", "--check"), "countries > columns > diagnosis: added")
		f.live(0, "snapshot")
		// One line is new, and the one before it gains a comma.
		before, after := strings.Split(first, "\n"), strings.Split(f.read("mcpolyglot.lock"), "\n")
		if len(after) != len(before)+1 {
			t.Error(cmp.Diff(before, after))
		}
	})
}

func TestTestsWithSQL(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		f := newFolder(t, db.URL, shopConfig(db)+`tests:
  - {agent: "*", tables: {payroll: none}}
  - agent: acme
    allow: ["SELECT name, phone FROM users", "UPDATE orders SET status = 'sent' WHERE id = 1"]
    refuse: ["SELECT ssn FROM users", "SELECT * FROM ssns", "SELECT * FROM countries", "DELETE FROM users WHERE id = 1"]
`)
		holds(t, f.offline(0, "validate"), "test not run", "1 test passed, 1 not run")
		holds(t, f.offline(1, "validate", "--strict"), "test not run")
		holds(t, f.live(0, "validate", "--live", "--strict"), "2 tests passed.")
		f.live(0, "snapshot")
		holds(t, f.offline(0, "validate", "--strict"), "2 tests passed.")
		if status := db.Value(t, "SELECT status FROM orders WHERE id = 1"); status != "open" {
			t.Errorf("a test's statement ran: the status is %s", status)
		}

		for test, want := range map[string]string{
			`{agent: support, refuse: ["SELECT * FROM codes"]}`:  "the statement is allowed",
			`{agent: support, allow: ["SELECT * FROM payroll"]}`: "the statement is refused",
			`{agent: support, refuse: ["SELECT * FROM payrol"]}`: "not by the policy",
			`{agent: support, tables: {ssns: read}}`:             "ssns is none, not read",
			`{agent: acme, tables: {countries: read}}`:           "countries is none, not read",
			`{agent: support, columns: {users.nickname: read}}`:  "users.nickname does not exist",
			`{agent: support, columns: {users.pasword: none}}`:   "is read, not none",
		} {
			f.write("extra.yaml", "tests: ["+test+"]")
			holds(t, f.offline(1, "validate", "-c", "mcpolyglot.yaml", "-c", "extra.yaml"), "extra.yaml:1", want)
		}
		f.write("extra.yaml", `tests: [{agent: support, allow: [SELECT nope FROM countries], refuse: [SELEC 1]}]`)
		holds(t, f.offline(0, "validate", "-c", "mcpolyglot.yaml", "-c", "extra.yaml"), `"nope", which is no column in the lock`, "cannot be parsed")
		holds(t, f.live(1, "validate", "--live", "-c", "mcpolyglot.yaml", "-c", "extra.yaml"), "not by the policy")
		f.write("extra.yaml", "sources: {more: {kind: sqlite, url: more.db}}")
		f.write("untested.yaml", shopConfig(db))
		holds(t, f.offline(1, "validate", "--strict", "-c", "untested.yaml", "-c", "extra.yaml"), "has no schema of this source")

		f.replace("mcpolyglot.yaml", "users.phone", "users.phon")
		holds(t, f.offline(1, "validate"), "users.phon", "mcpolyglot snapshot")
	})
}

const events = `
CREATE TABLE events (id integer, year integer) PARTITION BY LIST (year);
CREATE TABLE events_2026 PARTITION OF events FOR VALUES IN (2026)`

func TestATestOnAPartitionFailsWhereTheSchemaIsKnown(t *testing.T) {
	db := testdb.Postgres15.New(t, events)
	f := newFolder(t, db.URL, `
sources:
  db: {kind: postgres, url: "${env:URL}", scopes: `+allScopes+`, policy: {defaultAccess: none, tables: {events: write}}}
tests: [{tables: {events_2026: none}}]`)
	const failure = "events_2026 is write, not none"
	holds(t, f.live(1, "validate", "--live"), failure)
	holds(t, f.live(1, "doctor"), failure)
	f.live(0, "snapshot")
	holds(t, f.offline(1, "validate"), failure)

	// What passes in CI by the lock must also let the server start.
	f.replace("mcpolyglot.yaml", "events_2026: none", "events_2026: write")
	f.offline(0, "validate")
	f.live(0, "call", "db_query", `{"sql": "SELECT 1"}`)
}

func TestServingGoesByTheDatabaseAndNeverByTheLock(t *testing.T) {
	db := testdb.SQLite.New(t, shop)
	f := newFolder(t, db.URL, shopConfig(db))
	f.live(0, "snapshot")
	db.Exec(t, "DROP VIEW codes; CREATE VIEW codes AS SELECT ssn AS code FROM users")
	call := []string{"call", "--agent", "support", "shop_query", `{"sql": "SELECT * FROM codes"}`}
	holds(t, f.live(1, call...), "forbidden.policy", "!S1")

	good := f.read("mcpolyglot.lock")
	for content, want := range map[string]string{
		good[:len(good)/2]: "write it again",
		strings.Replace(good, `"version": 1`, `"version": 2`, 1): "upgrade",
		strings.Replace(good, "\n", "\n<<<<<<< HEAD\n", 1):       "merge conflict",
	} {
		f.write("mcpolyglot.lock", content)
		holds(t, f.offline(1, "validate"), want)
		holds(t, f.live(1, call...), "forbidden.policy")
	}
	f.live(0, "snapshot")
	f.offline(0, "validate")
}

const petsSpec = `openapi: 3.0.3
servers: [{url: "https://hush.example"}]
paths:
  /pets:
    get:
      operationId: listPets
      description: hush
      responses:
        "200":
          content:
            application/json:
              schema: {type: array, items: {properties: {id: {type: integer}, owner: {type: object, properties: {email: {type: string, example: hush}}}}}}
    post: {operationId: addPet, responses: {"201": {description: made}}}
  /admin:
    get: {operationId: admin, responses: {"200": {description: fine}}}
`

func newPets(t *testing.T, baseURL string) *folder {
	f := newFolder(t, "", `audit: {path: audit.log, console: false}
sources:
  pets:
    kind: openapi
    spec: spec/pets.yaml
    baseUrl: `+baseURL+`
    allowMethods: [GET, POST]
    policy:
      operations: {admin: none, addPet: write}
      denyColumns: [listPets.owner.email]
agents:
  vet: {`+token("vet")+`, sources: {pets: {}}}
`)
	f.write("spec/pets.yaml", petsSpec)
	return f
}

func TestASnapshotOfAnAPI(t *testing.T) {
	f := newPets(t, "http://127.0.0.1:1")
	f.live(0, "snapshot")
	holds(t, f.read("mcpolyglot.lock"), `"owner.email"`, "!hush")
	wantLockToJudgeAsTheSource(t, f)
	f.replace("spec/pets.yaml", "id: {type: integer}", "id: {type: integer}, chip: {type: string}")
	holds(t, f.live(2, "snapshot", "--check"), "listPets > fields > chip: added")
	f.write("spec/pets.yaml", "")
	f.offline(0, "validate", "--strict")
}
