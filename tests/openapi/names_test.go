package openapi_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

func TestPatternsAllowedFieldsAndKeysAtAnyDepth(t *testing.T) {
	api := newMock(t)
	for rules, want := range map[string]string{
		`denyColumns: ["get*.*_token", "*.*->ssn"]`:       `{"id":1,"ssn":"top","data":[{"name":"Ann","kids":{}}]}`,
		`allowColumns: {getUser: [id, data.name]}`:        `{"id":1,"data":[{"name":"Ann"}]}`,
		`allowColumns: {"get*": [data], getUser: ["d*"]}`: `{"data":[{"name":"Ann","kids":{"SSN":"S"}}]}`,
	} {
		t.Run(rules, func(t *testing.T) {
			api.answer(200, "application/json", `{"id":1,"api_token":"T","ssn":"top","data":[{"name":"Ann","kids":{"SSN":"S"}}]}`)
			c := e2e.Stdio(t, api.config(t, shopSpec(), `policy: {operations: {"export*": none}, `+rules+"}"))
			wantJSON(t, call(t, c, getUser), `{"status":200,"body":`+want+`,"truncated":false}`)
			call(t, c, "exportUsers").WantError(t, "not_found")
		})
	}
}

func TestABareNameThatIsASlipRefusesCalls(t *testing.T) {
	api := newMock(t)
	for _, source := range []string{
		`policy: {denyColumns: [sns]}`, `policy: {denyColumns: ["%ssn%"]}`, `policy: {denyColumns: ["ssn email"]}`,
		`policy: {allowColumns: {getUsr: [id]}}`, `redact: {columns: [getUser.sns]}`, `headers: {X-Tracee: "7"}`,
	} {
		call(t, e2e.Stdio(t, api.config(t, shopSpec(), source)), getUser).WantError(t, "forbidden.policy", "matches nothing")
	}
}

func TestMasks(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef"
	api := newMock(t)
	api.answer(200, "application/json", `{"a":"ann@example.com","b":["x"],"c":null,"d":[{"a":15550100,"e":"1984-05-17"}],"f":"ann@example.com"}`)
	c := e2e.Stdio(t, api.config(t, shopSpec(), `policy: {masks: {"*.a": hash, "*.d.a": [last4, lookup], "*.b": hash, "*.c": last4, "*.e": year, "*.f": domain}}`,
		"\nsecurity: {key: "+key+"}"))
	pseudonym := mask.New(schema.NewSecret(key)).Apply(policy.Hash, "ann@example.com")
	wantJSON(t, call(t, c, getUser),
		`{"status":200,"body":{"a":"`+pseudonym+`","b":"[REDACTED]","c":null,"d":[{"a":"[REDACTED]","e":"1984-**-**"}],"f":"***@example.com"},"truncated":false}`)
}
