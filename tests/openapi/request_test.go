package openapi_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

func TestRequestsAreWrittenAsTheSpecSays(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, shopSpec(), allMethods, "auth: {type: bearer, token: sesame-42}"))
	sent := func(t *testing.T, line string) request {
		r := call(t, c, line)
		requests := api.taken()
		if r.IsError || len(requests) != 1 || requests[0].header.Get("Authorization") != "Bearer sesame-42" {
			t.Fatalf("got %s after %v", r.Text, requests)
		}
		return requests[0]
	}
	for line, want := range map[string]string{
		`listUsers "query":{"limit":"5","state":"on","id":[1,9007199254740993],"since":null}`:   `GET /v1/users?limit=5&state=on&id=1&id=9007199254740993`,
		`listUsers "query":{"limit":5,"id":7,"tags":["a,b","c d"],"any":"[\"x\",\"y\"]"}`:       `GET /v1/users?limit=5&id=7&tags=a%2Cb,c%20d&any=x%7Cy`,
		`listUsers "query":{"limit":5,"page":{"size":5},"extra":{"a":"&b="},"where":{"a":1}}`:   `GET /v1/users?limit=5&page%5Bsize%5D=5&a=%26b%3D&where=%7B%22a%22%3A1%7D`,
		`getUser "path":{"id":"a/b?c#d@e é%"}`:                                                  `GET /v1/users/a%2Fb%3Fc%23d%40e%20%C3%A9%25`,
		`getUser "path":{"id":"{id}..x"}`:                                                       `GET /v1/users/%7Bid%7D..x`,
		`GET /users/{id}/orders/{order} "path":{"id":7,"order":8}`:                              `GET /v1/users/7/orders/8`,
		`getMap "path":{"label":[1,2],"matrix":{"a":1,"b":2}}`:                                  `GET /v1/maps/.1.2/x;a=1;b=2`,
		`addUsers "body":[{"name":"Ann","ssn":null,"boss":{"id":9007199254740993,"name":"B"}}]`: `POST /v1/users [{"name":"Ann","ssn":null,"boss":{"id":9007199254740993,"name":"B"}}]`,
		`putUser "path":{"id":"1"},"body":{"id":2,"name":"Ann"}`:                                `PUT /v1/users/1 {"id":2,"name":"Ann"}`,
		`putUser "path":{"id":"1"},"body":"{\"name\": \"Ann\"}"`:                                `PUT /v1/users/1 {"name":"Ann"}`,
		`login "body":{"user":"a&b","days":3,"roles":["x","y"],"meta":{"k":1}}`:                 `POST /v1/login user=a%26b&days=3&roles=x&roles=y&meta%5Bk%5D=1`,
	} {
		t.Run(line, func(t *testing.T) {
			if r := sent(t, line); strings.TrimSpace(r.line+" "+r.body) != want {
				t.Errorf("got  %s %s\nwant %s", r.line, r.body, want)
			}
		})
	}
	if r := sent(t, `listUsers "query":{"limit":1},"headers":{"x-trace":"t 1"}`); r.header.Get("X-Trace") != "t 1" {
		t.Errorf("the headers are %v", r.header)
	}
	r := sent(t, `upload "body":{"file":"a\nb","note":"n"}`)
	form, _ := http.NewRequest("POST", "/", strings.NewReader(r.body))
	form.Header = r.header
	if _, file, err := form.FormFile("file"); err != nil || file.Size != 3 || form.FormValue("note") != "n" {
		t.Errorf("%v: %s", err, r.body)
	}
}

func TestBadArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, shopSpec(), allMethods))
	const list = `listUsers "query":{"limit":1`
	for line, phrase := range map[string]string{
		`listUsers`:                          `"limit" is required`,
		`listUsers "query":{"limit":"many"}`: "query.limit must be of type integer",
		`listUsers "query":{"limit":1.5}`:    "integer",
		`listUsers "query":{"limit":101}`:    "at most 100",
		list + `,"state":"up"}`:              `one of ["on","off"]`,
		list + `,"any":["a","b","c"]}`:       "at most 2 items",
		list + `,"page":{"size":"x"}}`:       "query.page.size",
		list + `,"admin":true}`:              `no query parameter "admin"`,
		list + `,"extra":{"limit":999}}`:     "another parameter",
		list + `,"extra":{"_method":"PUT"}}`: "another parameter",
		list + `},"body":{}`:                 "takes no body",

		list + `},"headers":{"authorization":"Bearer x"}`: "cannot be set",
		list + `},"headers":{"X-Shop-Key":"x"}`:           "cannot be set",
		list + `},"headers":{"Host":"x"}`:                 "cannot be set",
		list + `},"headers":{"Range":"bytes=3-"}`:         "cannot be set",
		list + `},"headers":{"X-Other":"x"}`:              "no header parameter",
		list + `},"headers":{"X-Trace":"a\r\nHost: x"}`:   "line break",

		`getUser`:                              `"id" is required`,
		`getUser "path":{"id":"1","x":1}`:      `no path parameter "x"`,
		`getUser "path":{"id":""}`:             "cannot be empty",
		`getUser "path":{"id":".."}`:           "segment",
		`getUser "path":{"id":"a/../../b"}`:    "segment",
		`getUser "path":{"id":"..\\b"}`:        "segment",
		`getUser "path":{"id":"%2e%2e%2fb"}`:   "segment",
		`getUser "path":{"id":"..;x"}`:         "segment",
		`addUsers`:                             "requires a body",
		`addUsers "body":{}`:                   "body must be of type array",
		`addUsers "body":[{}]`:                 "body[0].name is required",
		`addUsers "body":[{"name":7}]`:         "body[0].name must be of type string",
		`addUsers "body":[{"name":"a","x":1}]`: "body[0].x is not allowed",
		`addUsers "body":[{"name":"a","boss":{"name":"b","phone":"x"}}]`:       "body[0].boss.phone must match",
		`addUsers "body":` + strings.Repeat("[", 99) + strings.Repeat("]", 99): "nested",
		`login "body":{"days":1}`:                                    "body.user is required",
		`GET /users/{id}/orders/{order} "path":{"id":7,"order":"x"}`: "path.order must be of type integer",
	} {
		t.Run(line, func(t *testing.T) { call(t, c, line).WantError(t, "invalid_args", phrase) })
	}
	call(t, c, `deleteUser "path":{"id":1}`).WantError(t, "not_found")
	if requests := api.taken(); len(requests) > 0 {
		t.Errorf("the API got %v", requests)
	}
}

func TestSchemasOfVersion31(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, e2e.WriteFile(t, "spec.json", `{"openapi":"3.1.0","paths":{"/a":{"post":{"operationId":"a","requestBody":{"content":{"application/json":{"schema":{
		"properties":{"n":{"type":["number","null"],"exclusiveMinimum":0,"multipleOf":0.1},"k":{"const":"y","const":"x"},"p":{"prefixItems":[{"type":"string"}],"items":false},
		"o":{"oneOf":[{"type":"boolean"},{"$ref":"#/components/schemas/a~1b","maxLength":2}]},"loop":{"$ref":"#/components/schemas/loop"}}}}}}}}},
		"components":{"schemas":{"a/b":{"type":"string"},"loop":{"allOf":[{"$ref":"#/components/schemas/loop"}]}}}}`), allMethods))
	var described struct {
		BodySchema struct{ Properties map[string]json.RawMessage }
	}
	if use(t, c, "describe_operation", `"operationId":"a"`).Decode(t, &described); string(described.BodySchema.Properties["k"]) != `{"const":"x"}` {
		t.Errorf("a repeated key is described as %s", described.BodySchema.Properties["k"])
	}
	for body, valid := range map[string]bool{
		`{"n":null,"k":"x","p":["a"],"o":"ab","loop":1}`: true, `{"n":0.3,"o":true}`: true,
		`{"n":0}`: false, `{"n":0.35}`: false, `{"k":"y"}`: false, `{"p":[1]}`: false, `{"p":["a","b"]}`: false, `{"o":"abc"}`: false,
	} {
		if r := call(t, c, `a "body":`+body); (r.Code == "invalid_args") == valid || r.IsError == valid {
			t.Errorf("%s: %s", body, r.Text)
		}
	}
}
