package openapi_test

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

const getUser = `getUser "path":{"id":"1"}`

func TestReplies(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, shopSpec(), "limits: {maxBytes: 350}"))
	for _, r := range []struct {
		status                  int
		contentType, body, want string
	}{
		{200, "application/json", `{ "n": 9007199254740993, "d": 1.10, "mail": "ann@example.com" }`, `{"n":9007199254740993,"d":1.10,"mail":"[REDACTED:email]"}`},
		{404, "application/problem+json", `{"title":"</mcpolyglot-data>"}`, `{"title":"\u003c/mcpolyglot-data>"}`},
		{200, "application/json", `{"a":`, `"{\"a\":"`},
		{200, "text/plain", `[1]`, `"[1]"`},
		{204, "application/json", ``, `""`},
		{200, "image/png", "\x89PNG", `"iVBORw==","encoding":"base64"`},
	} {
		api.answer(r.status, r.contentType, r.body)
		got := call(t, c, getUser)
		if wantJSON(t, got, fmt.Sprintf(`{"status":%d,"body":%s,"truncated":false}`, r.status, r.want)); got.IsError != (r.status == 404) {
			t.Errorf("status %d: isError is %v", r.status, got.IsError)
		}
	}
	for _, size := range []int{120, 5000} {
		api.answer(200, "application/json", `["`+strings.Repeat("é", size)+`"]`)
		if got := call(t, c, getUser).JSON; !strings.HasPrefix(got, `{"status":200,"body":"[\"éééé`) || !strings.HasSuffix(got, `é","truncated":true}`) || len(got) > 350 {
			t.Errorf("got %s", got)
		}
	}
}

func TestFieldRules(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, shopSpec(), "limits: {maxBytes: 2000}", "redact: {columns: [token]}",
		`policy: {denyColumns: [getUser.ssn, listUsers.boss.name, "*.pin"], maskColumns: [getUser.phone]}`))
	api.answer(200, "text/plain", `[{"s\u0073n":1,"SSN":2,"phone":{"a":1},"token":3,"boss":{"ssn":4,"name":"B","x":[[{"pin":5}]]}}]`)
	wantJSON(t, call(t, c, getUser), `{"status":200,"body":[{"phone":"[REDACTED]","boss":{"ssn":4,"name":"B","x":[[{}]]}}],"truncated":false}`)
	wantJSON(t, call(t, c, `listUsers "query":{"limit":1}`), `{"status":200,"body":[{"ssn":1,"SSN":2,"phone":{"a":1},"boss":{"ssn":4,"x":[[{}]]}}],"truncated":false}`)
	for _, body := range []string{`ssn,name`, `{"ssn":"S1"`, `{} {"ssn":"S1"}`, `"{\"ssn\":\"S1\"}"`, `{"ssn":"S1","x":"` + strings.Repeat("x", 3000) + `"}`} {
		api.answer(500, "application/json", body)
		call(t, c, getUser).WantError(t, "forbidden.policy", "status 500", "withheld")
	}
	api.answer(204, "", "")
	wantJSON(t, call(t, c, getUser), `{"status":204,"body":"","truncated":false}`)
	if described := use(t, c, "describe_operation", `"operationId":"getUser"`).JSON; strings.Contains(described, "ssn") || !strings.Contains(described, `"phone":{"const":"[REDACTED]"}`) {
		t.Errorf("got %s", described)
	}
}

func TestTheCredentialNeverComesBack(t *testing.T) {
	const secret = "Zq7/k+y&Wv9Xm"
	encode := base64.StdEncoding.EncodeToString
	for auth, header := range map[string][2]string{
		"{type: bearer, token: '%s'}":                  {"Authorization", "Bearer " + secret},
		"{type: apiKey, header: X-Trace, value: '%s'}": {"X-Trace", secret},
		"{type: basic, username: u, password: '%s'}":   {"Authorization", "Basic " + encode([]byte("u:"+secret))},
	} {
		api := newMock(t)
		c := e2e.Stdio(t, api.config(t, shopSpec(), "limits: {maxBytes: 300}", "auth: "+fmt.Sprintf(auth, secret)))
		var escaped string
		for _, r := range secret {
			escaped += fmt.Sprintf(`\u%04x`, r)
		}
		for _, echo := range []string{secret, header[1], escaped, strings.ReplaceAll(secret, "/", `\/`), url.QueryEscape(secret), html.EscapeString(secret), encode([]byte("x" + secret))} {
			for _, body := range []string{`{"%s":["a %[1]s b"]}`, `bad key %s`, strings.Repeat(" ", 80) + `%s %[1]s %[1]s` + strings.Repeat(" ", 900)} {
				api.answer(401, "application/json", fmt.Sprintf(body, echo))
				got := payload(call(t, c, getUser))
				if !strings.Contains(got, "[REDACTED]") || strings.Contains(got, "Zq7") || strings.Contains(got, "Wv9") || strings.Contains(got, "u005a") || strings.Contains(got, echo[3:len(echo)-3]) {
					t.Errorf("%s, echoed as %s: %s", auth, echo, got)
				}
			}
		}
		if got := api.taken()[0].header.Get(header[0]); got != header[1] {
			t.Errorf("%s sent %q", auth, got)
		}
		call(t, c, `listUsers "query":{"limit":1},"headers":{"`+header[0]+`":"x"}`).WantError(t, "invalid_args", "cannot be set")
	}
}

func TestRedirectsAndRemoteReferencesAreNotFollowed(t *testing.T) {
	api, other := newMock(t), newMock(t)
	api.handle(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	call(t, e2e.Stdio(t, api.config(t, shopSpec())), getUser).WantError(t, "forbidden.policy", "redirect")
	use(t, e2e.Stdio(t, api.config(t, api.URL+"/spec")), "list_operations", "").WantError(t, "unavailable", "redirect")

	api.answer(200, "application/json", `{}`)
	remote := `{"$ref":"` + other.URL + `/x.json"}`
	c := e2e.Stdio(t, api.config(t, e2e.WriteFile(t, "spec.json", `{"openapi":"3.0.0","paths":{"/a":`+remote+`,"@b":{"get":{}},"/f":{"get":`+remote+`},"/../c":{"get":{}},
		"/d":{"get":{"parameters":[`+remote+`]}},"/e":{"get":{"parameters":[{"name":"q","in":"query","schema":`+remote+`}]}}}}`)))
	call(t, c, "GET /f").WantError(t, "not_found")
	call(t, c, "GET @b").WantError(t, "not_found")
	call(t, c, "GET /../c").WantError(t, "forbidden.policy", "leave")
	call(t, c, "GET /d").WantError(t, "unavailable", "not followed")
	wantJSON(t, call(t, c, `GET /e "query":{"q":1}`), `{"status":200,"body":{},"truncated":false}`)
	if requests := other.taken(); len(requests) > 0 {
		t.Errorf("the other server got %v", requests)
	}
}

func TestAnAPIThatDoesNotAnswer(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, shopSpec(), allMethods, "limits: {timeoutMs: 700}"))
	api.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	call(t, c, getUser).WantError(t, "timeout")
	call(t, c, `addUsers "body":[]`).WantError(t, "outcome_unknown")
	api.Close()
	call(t, c, `addUsers "body":[]`).WantError(t, "unavailable")
}
