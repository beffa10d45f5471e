package openapi_test

import (
	"testing"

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
		`policy: {allowColumns: {getUsr: [id]}}`, `redact: {columns: [getUser.sns]}`,
	} {
		call(t, e2e.Stdio(t, api.config(t, shopSpec(), source)), getUser).WantError(t, "forbidden.policy", "matches nothing")
	}
}
