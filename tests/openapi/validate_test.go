package openapi_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

const checkedSpec = `{"openapi":"3.0.3","paths":{"/x":{"post":{"operationId":"post",
	"parameters":[{"name":"n","in":"query","schema":{"oneOf":[{"type":"integer","maximum":9},{"type":"string","maxLength":1}]}}],
	"requestBody":{"content":{"application/json":{"schema":{"properties":{
		"one":{"oneOf":[{"required":["a"]},{"required":["b"]}]},
		"named":{"oneOf":[{"type":"object"},{"type":"object"}],"discriminator":{"propertyName":"kind"}},
		"when":{"oneOf":[{"type":"string","format":"date"},{"type":"string","format":"date-time"}]},
		"price":{"type":"number","multipleOf":0.01,"minimum":0,"exclusiveMinimum":true},
		"even":{"multipleOf":2},
		"id":{"type":"integer","enum":[9007199254740993],"maximum":9007199254740993},
		"maybe":{"type":"string","enum":["a"],"nullable":true},
		"set":{"uniqueItems":true,"items":{"required":["id","name"],"properties":{"id":{"readOnly":true}}}},
		"loop":{"$ref":"#/components/schemas/Loop"},
		"tree":{"$ref":"#/components/schemas/Tree"}}}}}}}}},
	"components":{"schemas":{
		"Loop":{"anyOf":[{"$ref":"#/components/schemas/Loop"},{"type":"null"}],"type":"integer"},
		"Tree":{"oneOf":[{"type":"integer"},
			{"type":"object","required":["a"],"properties":{"next":{"$ref":"#/components/schemas/Tree"}}},
			{"type":"object","required":["b"],"properties":{"next":{"$ref":"#/components/schemas/Tree"}}}]}}}}`

func TestBodiesAreCheckedAsTheDocumentSays(t *testing.T) {
	api := newMock(t)
	c := e2e.Stdio(t, api.config(t, e2e.WriteFile(t, "spec.json", checkedSpec), allMethods))
	tree := func(leaf string) string {
		return `"tree":` + strings.Repeat(`{"a":1,"next":`, 60) + leaf + strings.Repeat("}", 60)
	}
	for member, problem := range map[string]string{
		`"one":{"a":1}`:                     "",
		`"one":{"a":1,"b":2}`:               "body.one matches more than one of its alternatives",
		`"one":{}`:                          "body.one matches none of its alternatives (it.a is required; it.b is required)",
		`"named":{"kind":"cat"}`:            "",
		`"when":"2026-01-31T12:00:00+0000"`: "",
		`"when":7`:                          "must be of type string",
		`"price":19.99`:                     "",
		`"price":19.995`:                    "body.price must be a multiple of 0.01",
		`"price":0`:                         "body.price must be greater than 0",
		`"even":3`:                          "body.even must be a multiple of 2",
		`"id":9007199254740993`:             "",
		`"id":9007199254740992`:             "body.id must be one of [9007199254740993]",
		`"maybe":null`:                      "",
		`"maybe":"b"`:                       `body.maybe must be one of ["a"]`,
		`"set":[{"name":1},{"name":2}]`:     "",
		`"set":[{"name":1},{"name":1}]`:     "body.set must not repeat an item",
		`"set":[{"name":1},{"id":1}]`:       "body.set[1].name is required",
		`"loop":1`:                          "",
		`"loop":"x"`:                        "body.loop must be of type integer",
		tree(`1`):                           "",
		tree(`"x"`):                         "body.tree matches none of its alternatives",
	} {
		t.Run(member[:min(len(member), 40)], func(t *testing.T) {
			reply := call(t, c, `post "body":{`+member+`}`)
			if problem != "" {
				reply.WantError(t, "invalid_args", problem)
			}
			if sent := len(api.taken()) > 0; sent != (problem == "") {
				t.Errorf("sent: %v; the reply is %s", sent, reply.Text)
			}
		})
	}

	// In a query, 7 is both the number and the text.
	if reply := call(t, c, `post "query":{"n":7}`); len(api.taken()) != 1 {
		t.Errorf("not sent: %s", reply.Text)
	}
	call(t, c, `post "query":{"n":"77"}`).WantError(t, "invalid_args", "query.n matches none")
}
