package openapi_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

const oddSpec = `{"openapi":"3.1.0","paths":{
	"/users/{id}":{"get":{"operationId":"getUser"}},
	"/users/export?format=csv":{"get":{"operationId":"export"}},
	"/users/all#v2":{"get":{"operationId":"all"}},
	"/users/top%20paid":{"get":{"operationId":"top"}},
	"/rpc?action=read":{"get":{"operationId":"read","parameters":[{"name":"more","in":"query","schema":{"type":"object"}},
		{"name":"deep","in":"query","style":"deepObject"},{"name":"n","in":"query","schema":{"type":"integer"}},
		{"name":"any","in":"query","style":"pipeDelimited"}]}},
	"/form":{"post":{"operationId":"form","requestBody":{"content":{"application/x-www-form-urlencoded":{}}}}},
	"/bulk":{"post":{"operationId":"bulk","requestBody":{"content":{"application/x-ndjson":{}}}}},
	"/note":{"post":{"operationId":"note","requestBody":{"content":{"text/*":{}}}}},
	"/name":{"post":{"operationId":"name","requestBody":{"content":{"application/json":{"schema":{"properties":{
		"a":{"not":{"pattern":"^(?=admin)"}},"b":{"if":{"contains":{"const":1}},"then":{"minItems":2}},"c":{"not":{"const":1}}}}}}}}}},
	"components":{"securitySchemes":{"k":{"type":"apiKey","in":"query","name":"api_key"}}}}`

func TestNoArgumentReachesAnotherOperation(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, e2e.WriteFile(t, "spec.json", oddSpec), allMethods, "policy: {operations: {export: none, all: none, top: none, form: write}}"))
	for line, code := range map[string]string{
		`getUser "path":{"id":"export"}`:          "forbidden.policy",
		`getUser "path":{"id":"all"}`:             "forbidden.policy",
		`getUser "path":{"id":"top paid"}`:        "forbidden.policy",
		`getUser "path":{"id":"%65xport"}`:        "forbidden.policy",
		`getUser "path":{"id":"export?x"}`:        "forbidden.policy",
		`getUser "path":{"id":"%2e%2e/%"}`:        "invalid_args",
		`read "query":{"more":{"action":"drop"}}`: "invalid_args",
		`read "query":{"more":{"API_KEY":"x"}}`:   "invalid_args",
		`read "query":{"more":{"api_key[]":"x"}}`: "invalid_args",
		`form "body":{"_method":"DELETE"}`:        "invalid_args",
	} {
		t.Run(line, func(t *testing.T) { call(t, c, line).WantError(t, code) })
	}
	if requests := api.taken(); len(requests) > 0 {
		t.Errorf("the API got %v", requests)
	}
}

func TestValuesArriveAsTheyWereMeant(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, e2e.WriteFile(t, "spec.json", oddSpec), allMethods))
	for line, want := range map[string]string{
		`read "query":{"n":"1e3"}`:        "GET /v1/rpc?action=read&n=1000",
		`bulk "body":"{}\n{}\n"`:          "POST /v1/bulk application/x-ndjson {}\n{}",
		`note "body":"hello"`:             "POST /v1/note text/plain hello",
		`name "body":{"a":"ann","b":[2]}`: `POST /v1/name application/json {"a":"ann","b":[2]}`,
	} {
		r, got := call(t, c, line), ""
		for _, sent := range api.taken() {
			got = strings.TrimSpace(sent.line + " " + sent.header.Get("Content-Type") + " " + sent.body)
		}
		if got != want {
			t.Errorf("%s sent %q and got %s", line, got, r.Text)
		}
	}
	for line, phrase := range map[string]string{
		`name "body":{"c":1}`:          "must not match",
		`read "query":{"any":["a|b"]}`: "separates",
		`read "query":{"deep":{"` + strings.Repeat("k", 20_000) + `":[` + strings.Repeat("1,", 2000) + `1]}}`: "names",
	} {
		t.Run(phrase, func(t *testing.T) { call(t, c, line).WantError(t, "invalid_args", phrase) })
	}
}

func TestBasicCredentialsOfEveryKind(t *testing.T) {
	for auth, echo := range map[string]string{
		"username: k3y-0f-api, password: X":                         "k3y-0f-api",
		"username: 0123456789abcdef0123456789, password: api_token": "0123456789abcdef0123456789",
		"username: ann, password: open sesame now":                  "open+sesame+now",
	} {
		api := newMock(t)
		api.answer(200, "application/json", `["XL","ann","`+echo+`"]`)
		c := e2e.Stdio(t, api.config(t, shopSpec(), "auth: {type: basic, "+auth+"}"))
		wantJSON(t, call(t, c, getUser), `{"status":200,"body":["XL","ann","[REDACTED]"],"truncated":false}`)
	}
}
