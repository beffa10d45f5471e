package mongo_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// The encoder hides fields from a plain find, and the server from a pipeline that computes. Both must agree.
func TestPatternsAllowedFieldsAndKeysAtAnyDepth(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"staff","documents":[{"_id":1,"name":"Ann","API_Token":"T","ssn":"top",
		"home":{"city":"Oslo","zip":"Z","past":[{"city":"Rome","ssn":"S"}]},"home.door":"D"}]}`,
		`{"insert":"export_2026","documents":[{"_id":1}]}`)
	for rules, want := range map[string]string{
		`denyColumns: ["*.*_token", "st*.home"]`:                  `{"_id":1,"name":"Ann","ssn":"top"}`,
		`denyColumns: ["staff.home->ssn", "staff.*i*"]`:           `{"name":"Ann","ssn":"top","home":{"city":"Oslo","zip":"Z","past":[{"city":"Rome"}]},"home.door":"D"}`,
		`denyColumns: ["*.*->c*y", "*.*->zip", "*.*->name"]`:      `{"_id":1,"name":"Ann","API_Token":"T","ssn":"top","home":{"past":[{"ssn":"S"}]},"home.door":"D"}`,
		`allowColumns: {staff: [_id, "n*", home.past.city]}`:      `{"_id":1,"name":"Ann","home":{"past":[{"city":"Rome"}]}}`,
		`allowColumns: {staff: [home], "*": [_id, home.city]}`:    `{"home":{"city":"Oslo"}}`,
		`allowColumns: {staff: [name, ssn]}, maskColumns: ["s*"]`: `{"name":"Ann","ssn":"[REDACTED]"}`,
	} {
		t.Run(rules, func(t *testing.T) {
			c := e2e.Stdio(t, config(t, db, `policy: {tables: {"export_*": none}, `+rules+"}"))
			wantDocuments(t, call(t, c, "find", `{"collection":"staff"}`), want)
			wantDocuments(t, aggregate(t, c, "staff", `{"$group":{"_id":"$$ROOT"}},{"$replaceWith":"$_id"}`), want)
			call(t, c, "find", `{"collection":"export_2026"}`).WantError(t, "forbidden.policy", "not accessible")
		})
	}

	c := e2e.Stdio(t, config(t, db, `policy: {allowColumns: {staff: [_id, name]}}`))
	hidden := call(t, c, "find", `{"collection":"staff","filter":{"ssn":"top"}}`)
	hidden.WantError(t, "forbidden.policy", "denied")
	if absent := call(t, c, "find", `{"collection":"staff","filter":{"nil":"top"}}`); strings.Replace(absent.Text, "nil", "ssn", 1) != hidden.Text {
		t.Errorf("a field that is left out differs from one that does not exist:\n%s\n%s", hidden.Text, absent.Text)
	}
}

func TestOnlyANameWithAStarMayMatchNothing(t *testing.T) {
	db := shop(t)
	for _, source := range []string{
		`policy: {denyColumns: [sns]}`,
		`policy: {denyColumns: ["%phone%"]}`,
		`policy: {denyColumns: ["ssn phone"]}`,
		`policy: {maskColumns: [passport]}`,
		`policy: {allowColumns: {usres: [name]}}`,
		`policy: {denyColumns: ["users.hom->ssn"]}`,
		`policy: {rowFilters: {users: {$or: [{tenent: {$ne: 8}}]}}}`,
		`redact: {columns: [users.phon]}`,
		`redact: {columns: [phon]}`,
		"\nguardrails: {sources: {db: {tables: {payrol: none}}}}",
		"policy: {tables: {users: write}}\nroles: {r: {sources: {db: {}}}}",
	} {
		t.Run(source, func(t *testing.T) {
			var args []string
			if strings.Contains(source, "roles") {
				source += "\nagents: {a: {role: r, claims: {}, sources: {db: {policy: {tables: {usres: read}}}}}}"
				args = []string{"--agent", "a"}
			}
			c := e2e.Stdio(t, config(t, db, source), args...)
			call(t, c, "find", `{"collection":"users"}`).WantError(t, "forbidden.policy", "matches nothing")
		})
	}

	file := config(t, db, `policy: {denyColumns: [number, "*.passport", "old_*.x"]}`, `redact: {columns: [api_key]}`)
	wantDocuments(t, call(t, e2e.Stdio(t, file), "find", `{"collection":"countries"}`), `{"_id":"no"}`)
	if out := e2e.Run(t, "validate", "--live", "--strict", "-c", file); out.Code != 0 {
		t.Errorf("validate: %+v", out)
	}
	out := e2e.Run(t, "doctor", "-c", file)
	for _, idle := range []string{"*.passport", "old_*.x", "api_key"} {
		if !strings.Contains(out.Stdout, `"`+idle+`" of source "db" matches nothing`) || !strings.Contains(out.Stdout, "READY") {
			t.Errorf("doctor does not list %s:\n%s", idle, out.Stdout)
		}
	}
}

const key = "\nsecurity: {key: 0123456789abcdef0123456789abcdef}"

func TestMasksShowWhatTheyDoInSQL(t *testing.T) {
	sql := testdb.SQLite.New(t, "CREATE TABLE users (email text, n int); INSERT INTO users VALUES ('ann@example.com', 12345)")
	file := e2e.YAML(t, "sources: {db: {kind: sqlite, url: '"+sql.URL+"', scopes: [tables:read, query:raw], policy: {masks: {users.email: hash, users.n: hash}}}}"+key)
	pseudonyms := e2e.Stdio(t, file).Call(t, "db_query", e2e.Args{"sql": "SELECT * FROM users"}).Table(t).Text()[0]

	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[{"_id":1,"email":"ann@example.com","n":12345,"none":null,"home":{"street":"S"},
		"born":{"$date":"1984-05-17T00:00:00Z"},"cards":[{"number":"4000123412340100","mail":"a@b.org"}]}]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {masks: {users.email: [hash, lookup], users.n: hash, users.none: hash, users.home: hash, `+
		`users.born: year, "*.number": last4, users.cards.mail: domain}}`, key))
	wantDocuments(t, call(t, c, "find", `{"collection":"users"}`), `{"_id":1,"email":"`+pseudonyms[0]+`","n":"`+pseudonyms[1]+
		`","none":null,"home":"[REDACTED]","born":"1984-**-**","cards":[{"number":"***0100","mail":"***@b.org"}]}`)
	call(t, c, "find", `{"collection":"users","filter":{"email":"ann@example.com"}}`).WantError(t, "forbidden.policy", "masked")
	// Stages that compute run on documents from which the server has removed the value.
	wantDocuments(t, aggregate(t, c, "users", `{"$project":{"to":"$email"}}`), `{"_id":1,"to":"[REDACTED]"}`)
	if described := call(t, c, "describe_collection", `{"name":"users"}`); !strings.Contains(described.Text, `"mask":"year"`) {
		t.Errorf("the mask is not described: %s", described.Text)
	}
}
