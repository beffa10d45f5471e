package openapi_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

const peopleSpec = `{"openapi":"3.0.0","paths":{
	"/me":{"get":{"operationId":"me"}},
	"/export":{"get":{"operationId":"export"}},
	"/people":{"post":{"operationId":"add"},"get":{"operationId":"list","parameters":[{"name":"token","in":"query"},{"name":"x_tenant","in":"header"}]}},
	"/people/{id}":{"get":{"operationId":"get"},"patch":{"operationId":"patch","requestBody":{"content":{
		"application/json-patch+json":{"schema":{"type":"object"}},"application/merge-patch+json":{"schema":{"type":"object"}}}}}},
	"/badges/{ssn}":{"get":{"operationId":"badge"}},
	"/csv":{"get":{"operationId":"csv","responses":{"200":{"content":{"text/csv":{}}},"404":{"content":{"application/json":{}}}}}},
	"/hal":{"get":{"operationId":"hal","responses":{"200":{"content":{"text/html":{},"application/hal+json":{}}}}}}}}`

const peoplePolicy = "allowMethods: [GET, POST, PATCH]\n    policy: {operations: {export: none, add: write, patch: write}, denyColumns: [get.pin, '*.ssn']}"

func people(t *testing.T, api *mock, extra ...string) string {
	return api.config(t, e2e.WriteFile(t, "people.json", peopleSpec), append([]string{peoplePolicy}, extra...)...)
}

func (m *mock) redirect(status int, location string) {
	m.handle(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/me" || r.Method == http.MethodPost {
			http.Redirect(w, r, location, status)
		} else {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"name":"Ann","pin":1}`)
		}
	})
}

func TestAReadFollowsARedirectUnderThePolicy(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, people(t, api, "auth: {type: bearer, token: hush-hush}"))
	api.redirect(307, "/v1/people/7")
	wantJSON(t, call(t, c, "me"), `{"status":200,"body":{"name":"Ann"},"truncated":false}`)
	if requests := api.taken(); len(requests) != 2 || requests[1].header.Get("Authorization") != "Bearer hush-hush" {
		t.Errorf("the API got %v", requests)
	}
	for location, phrase := range map[string]string{
		"/v1/export": "cannot call", "/v1/EXPORT/": "cannot call", "/v1/export.json": "cannot call",
		"/admin": "leaves the base URL", "/v10/people": "leaves the base URL", "/v1/people/%2e%2e/export": "leaves the base URL",
		newMock(t).URL + "/v1/people/7": "leaves the base URL",
	} {
		api.redirect(302, location)
		call(t, c, "me").WantError(t, "forbidden.policy", phrase)
		if requests := api.taken(); len(requests) != 1 {
			t.Errorf("%s: the API got %v", location, requests)
		}
	}
	api.redirect(301, "/v1/me")
	call(t, c, "me").WantError(t, "forbidden.policy", "more than 5")
}

func TestAWritesRedirectIsItsResult(t *testing.T) {
	api := newMock(t)
	path := people(t, api, "\naudit: {path: audit.log}")
	c := e2e.Stdio(t, path)
	api.redirect(303, "/v1/people/7")
	done := call(t, c, "add")
	wantJSON(t, done, `{"status":303,"headers":{"location":"/v1/people/7"},"body":"","truncated":false}`)
	log, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "audit.log"))
	if done.IsError || len(api.taken()) != 1 || !strings.Contains(string(log), `"decision":"allow"`) || strings.Contains(string(log), "deny") {
		t.Errorf("the reply is an error: %t; the audit log is %s", done.IsError, log)
	}
	api.answer(201, "text/plain", "ssn 123")
	wantJSON(t, call(t, c, "add"), `{"status":201,"body":null,"withheld":"The policy hides fields of this reply, and it is not JSON.","truncated":false}`)
	api.taken()
	api.redirect(307, "/v1/badges/123")
	notDone := call(t, c, "add")
	wantJSON(t, notDone, `{"status":307,"headers":{"location":"[REDACTED]"},"body":"","truncated":false}`)
	if !notDone.IsError || len(api.taken()) != 1 {
		t.Error("a write that the API did not carry out was followed, or is no error")
	}
}

func TestRepliesShowHowToGoOn(t *testing.T) {
	api := newMock(t)
	api.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Add("Link", `<https://u:p@api.internal/people?token=a%2Fb&access_token=other&ssn=1&k=hush-hush&page=2>; rel="next"`)
		w.Header().Add("Link", `</people?page=9>; rel="last"`)
		w.Header().Set("Retry-After", "30")
		w.Header().Set("Set-Cookie", "session=1")
		w.WriteHeader(429)
	})
	wantJSON(t, call(t, e2e.Stdio(t, people(t, api, "auth: {type: bearer, token: hush-hush}")), "list"),
		`{"status":429,"headers":{"link":"\u003chttps://api.internal/people?token=a%2Fb&k=[REDACTED]&page=2>; rel=\"next\", \u003c/people?page=9>; rel=\"last\"",`+
			`"retry-after":"30"},"body":"","truncated":false}`)
}

func TestMediaTypesAreTheDocuments(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, people(t, api))
	const patch = `patch "path":{"id":7},"body":`
	for line, want := range map[string]string{
		"csv":                                   "text/csv ",
		"hal":                                   "application/hal+json ",
		patch + `{"name":"A"}`:                  "application/json application/merge-patch+json",
		patch + `[{"op":"remove","path":"/a"}]`: "application/json application/json-patch+json",
		patch + `"[{\"op\":\"remove\",\"path\":\"/a\"}]"`: "application/json application/json-patch+json",
	} {
		reply, requests := call(t, c, line), api.taken()
		if len(requests) != 1 || requests[0].header.Get("Accept")+" "+requests[0].header.Get("Content-Type") != want || strings.HasPrefix(requests[0].body, `"`) {
			t.Errorf("%s: %s; the API got %v", line, reply.Text, requests)
		}
	}
}

func TestFixedHeaders(t *testing.T) {
	api := newMock(t)
	agent := func(id, attributes string) string {
		return fmt.Sprintf("\n  %s: {tokens: [{hash: %q}], attributes: {%s}, sources: {api: {}}}", id, e2e.Hash(id), attributes)
	}
	path := people(t, api, `headers: {X-Tenant: ":tenant", X-Version: 2, X-App-Key: hush-hush}`,
		"\nagents:"+agent("one", "tenant: 7")+agent("many", "tenant: [a, 8]")+agent("none", "")+agent("comma", `tenant: ["a,b"]`)+agent("break", `tenant: "a\nb"`))
	api.answer(200, "application/json", `"hush-hush"`)
	for id, want := range map[string]string{"one": "7", "many": "a,8", "none": "", "comma": "", "break": ""} {
		c := e2e.Stdio(t, path, "--agent", id)
		call(t, c, `list "headers":{"x_tenant":"9"}`).WantError(t, "invalid_args", "cannot be set")
		reply, requests := call(t, c, "list"), api.taken()
		if want == "" {
			reply.WantError(t, "forbidden.policy")
		} else if requests[0].header.Get("X-Tenant") != want || requests[0].header.Get("X-Version") != "2" || strings.Contains(reply.Text, "hush") {
			t.Errorf("%s: %s; the API got %v", id, reply.Text, requests)
		}
	}
}

func TestClientCredentials(t *testing.T) {
	api, issuer := newMock(t), newMock(t)
	var issued, oldestValid atomic.Int64
	issuer.handle(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "gateway" || secret != "hush-secret" {
			w.WriteHeader(401)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"not %s"}`, secret)
			return
		}
		fmt.Fprintf(w, `{"access_token":"hush-token-%d","token_type":"bearer","expires_in":3600}`, issued.Add(1))
	})
	api.handle(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var number int64
		if fmt.Sscanf(r.Header.Get("Authorization"), "Bearer hush-token-%d", &number); number < max(oldestValid.Load(), 1) {
			w.WriteHeader(401)
		}
		fmt.Fprintf(w, `{"seen":%q}`, r.Header.Get("Authorization"))
	})
	auth := "auth: {type: oauth2, tokenUrl: " + issuer.URL + ", clientId: gateway, clientSecret: %s, scopes: [a, b]}"
	c := e2e.Stdio(t, people(t, api, fmt.Sprintf(auth, "hush-secret")))
	const answered = `{"status":200,"body":{"seen":"Bearer [REDACTED]"},"truncated":false}`
	wantJSON(t, call(t, c, "me"), answered)
	wantJSON(t, call(t, c, "me"), answered)
	if requests := issuer.taken(); len(requests) != 1 || requests[0].body != "grant_type=client_credentials&scope=a+b" {
		t.Errorf("the issuer got %v", requests)
	}
	oldestValid.Store(2)
	wantJSON(t, call(t, c, `patch "path":{"id":7},"body":{"a":1}`), answered)
	if requests := api.taken(); requests[len(requests)-1].body != `{"a":1}` {
		t.Errorf("the API got %v", requests)
	}

	wrong := people(t, api, fmt.Sprintf(auth, "hush-wrong"))
	refused, report := call(t, e2e.Stdio(t, wrong), "me"), e2e.Run(t, "doctor", "-c", wrong).Stdout
	refused.WantError(t, "unavailable", "invalid_client")
	if !strings.Contains(report, "invalid_client") || strings.Contains(refused.Text+report, "hush") {
		t.Errorf("%s\n%s", refused.Text, report)
	}
}

func TestFilesBesideTheDocument(t *testing.T) {
	api, root := newMock(t), t.TempDir()
	for name, text := range map[string]string{
		"api/main.yaml": `{openapi: 3.0.0, components: {schemas: {Name: {type: string, maxLength: 3}}}, paths: {
			/a: {$ref: "paths/a b.yaml"},
			/outside: {get: {parameters: [{$ref: "../secret.yaml"}]}}, /link: {get: {parameters: [{$ref: link.yaml}]}},
			/config: {get: {parameters: [{$ref: mcpolyglot.yaml}]}}, /missing: {get: {parameters: [{$ref: missing.yaml}]}}}}`,
		"api/paths/a b.yaml":  `{get: {operationId: a, parameters: [{$ref: "../common.json#/q"}]}}`,
		"api/common.json":     `{"q": {"name": "q", "in": "query", "schema": {"$ref": "#/name"}}, "name": {"$ref": "main.yaml#/components/schemas/Name"}}`,
		"api/mcpolyglot.yaml": "{name: hush, in: query}",
		"secret.yaml":         "{name: hush, in: query}",
	} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(strings.ReplaceAll(text, "\t", " ")), 0o600) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	if err := os.Symlink(filepath.Join(root, "secret.yaml"), filepath.Join(root, "api/link.yaml")); err != nil {
		t.Fatal(err)
	}
	site := newMock(t)
	site.handle(http.FileServer(http.Dir(root)).ServeHTTP)
	for _, spec := range []string{site.URL + "/api/main.yaml", filepath.Join(root, "api/main.yaml")} {
		c := e2e.Stdio(t, api.config(t, spec))
		wantJSON(t, call(t, c, `a "query":{"q":"Ann"}`), `{"status":200,"body":{},"truncated":false}`)
		call(t, c, `a "query":{"q":"Annie"}`).WantError(t, "invalid_args")
		call(t, c, "GET /outside").WantError(t, "unavailable", "not followed")
		call(t, c, "GET /missing").WantError(t, "unavailable", "missing.yaml")
		if !strings.Contains(spec, "://") {
			call(t, c, "GET /link").WantError(t, "unavailable", "not read")
			call(t, c, "GET /config").WantError(t, "unavailable", "not read")
		}
	}
}
