package openapi_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

func ids(t *testing.T, r e2e.Reply) string {
	var operations []struct{ OperationID string }
	r.Decode(t, &operations)
	var all []string
	for _, o := range operations {
		all = append(all, o.OperationID)
	}
	return strings.Join(all, " ")
}

func TestListingAndDescribing(t *testing.T) {
	c := e2e.Stdio(t, newMock(t).config(t, shopSpec(), "allowMethods: [PUT, POST]"))
	if got := ids(t, use(t, c, "list_operations", "")); got != "addUsers putUser login upload" {
		t.Errorf("got %s", got)
	}
	wantJSON(t, use(t, c, "list_operations", `"search":"FILES post"`), `[{"operationId":"upload","method":"POST","path":"/files"}]`)
	wantJSON(t, use(t, c, "list_operations", `"search":"user","limit":1`), `{"operations":[{"operationId":"addUsers","method":"POST","path":"/users"}],"total":2,"truncated":true,"nextOffset":1}`)
	wantJSON(t, use(t, c, "list_operations", `"search":"user","offset":1`), `{"operations":[{"operationId":"putUser","method":"PUT","path":"/users/{id}"}],"total":2,"truncated":false}`)
	wantJSON(t, use(t, c, "list_operations", `"search":"nowhere"`), `[]`)
	wantJSON(t, use(t, c, "describe_operation", `"operationId":"putUser"`), `{"operationId":"putUser","method":"PUT","path":"/users/{id}",`+
		`"parameters":[{"name":"id","in":"path","required":true,"type":"string","description":"The user"}],`+
		`"requestBody":{"contentType":"application/json","schemaRef":"#/components/schemas/User","required":false},`+
		`"bodySchema":{"type":"object","required":["id","name"],"additionalProperties":false,"properties":{"id":{"type":"integer","readOnly":true},`+
		`"name":{"type":"string","minLength":1},"ssn":{"type":"string","nullable":true},"phone":{"type":"string","pattern":"^\\d+$"},"boss":{"$ref":"#/components/schemas/User"}}}}`)
	use(t, c, "describe_operation", `"operationId":"putUsr"`).WantError(t, "not_found", "Did you mean putUser")
}

func TestOperationsUnderAPolicy(t *testing.T) {
	api := newMock(t)
	file := api.config(t, shopSpec(), allMethods, `policy: {operations: {exportUsers: none, "GET /users/{id}/orders/{order}": none, putUser: write, deleteUser: write}}`,
		"\nagents: {a: {tokens: [{hash: "+e2e.Hash("t")+"}], sources: {api: {policy: {defaultAccess: none, operations: {getUser: read, exportUsers: read, addUsers: write}}}}}}")
	c := e2e.Stdio(t, file)
	if got := ids(t, use(t, c, "list_operations", "")); got != "listUsers getUser putUser getMap" {
		t.Errorf("got %s", got)
	}
	call(t, c, "exportUsers").WantError(t, "not_found")
	call(t, c, `deleteUser "path":{"id":1}`).WantError(t, "not_found")
	call(t, c, `addUsers "body":[]`).WantError(t, "forbidden.policy", "write")
	for _, id := range []string{"export", "EXPORT/", "export;x", "export.json", "1/orders/2"} {
		call(t, c, `getUser "path":{"id":"`+id+`"}`).WantError(t, "forbidden.policy", "another operation")
	}
	if requests := api.taken(); len(requests) > 0 {
		t.Errorf("the API got %v", requests)
	}
	for _, line := range []string{`putUser "path":{"id":"export"}`, `getUser "path":{"id":"exports"}`, `getUser "path":{"id":"/a/b.c"}`} {
		wantJSON(t, call(t, c, line), `{"status":200,"body":{},"truncated":false}`)
	}
	agent := e2e.Stdio(t, file, "--agent", "a")
	if got := ids(t, use(t, agent, "list_operations", "")); got != "getUser" {
		t.Errorf("the agent has %s", got)
	}
}

func TestARestrictionThatMatchesNothingRefusesCalls(t *testing.T) {
	api := newMock(t)
	for policy, rule := range map[string]string{"operations: {exportUser: none}": "exportUser", "denyColumns: [getUsr.ssn]": "getusr.ssn", "denyColumns: [getUser.sns]": "getuser.sns"} {
		file := api.config(t, shopSpec(), "policy: {"+policy+"}")
		call(t, e2e.Stdio(t, file), getUser).WantError(t, "forbidden.policy", rule)
		if out := e2e.Run(t, "doctor", "-c", file); out.Code != 1 || !strings.Contains(out.Stdout, "Did you mean") {
			t.Errorf("doctor on %s: %+v", policy, out)
		}
	}
	api.answer(200, "application/json", `{"undeclared":1}`)
	wantJSON(t, call(t, e2e.Stdio(t, api.config(t, shopSpec(), "policy: {denyColumns: [getUser.undeclared]}")), getUser), `{"status":200,"body":{},"truncated":false}`)
}

func TestSpecsThatCannotBeUsed(t *testing.T) {
	bomb := "openapi: 3.0.0\na0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for spec, phrase := range map[string]string{`swagger: "2.0"`: "Swagger 2", `openapi: 4.0.0`: "version 3", `<html>`: "no OpenAPI", `{"a":`: "neither JSON nor YAML", bomb: "aliases"} {
		out := e2e.Run(t, "doctor", "-c", newMock(t).config(t, e2e.WriteFile(t, "spec", spec)))
		if out.Code != 1 || !strings.Contains(out.Stdout, phrase) {
			t.Errorf("want %q: %+v", phrase, out)
		}
	}
}

func TestASlowSpecDelaysNoOtherSource(t *testing.T) {
	api, release := newMock(t), make(chan struct{})
	api.handle(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			http.ServeFile(w, r, shopSpec())
		case <-r.Context().Done():
		}
	})
	c := e2e.Stdio(t, api.config(t, api.URL+"/spec", "auth: {type: bearer, token: sesame-42}", "\n  quick: {kind: openapi, baseUrl: '"+api.URL+"', spec: "+shopSpec()+"}"))
	quick := ids(t, c.Call(t, "quick_list_operations", nil))
	if len(c.ToolNames(t)) != 6 {
		t.Errorf("the tools are %v", c.ToolNames(t))
	}
	close(release)
	if got := ids(t, use(t, c, "list_operations", "")); got != quick {
		t.Errorf("got %s, want %s", got, quick)
	}
	if requests := api.taken(); len(requests) != 1 || requests[0].header.Get("Authorization") != "" {
		t.Errorf("the spec was fetched with %v", requests)
	}
}

func TestADenseSpecIsDescribedBriefly(t *testing.T) {
	var schemas []string
	for i := range 40 {
		var properties []string
		for j := range 40 {
			properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#/s/%[1]d"}`, j))
		}
		schemas = append(schemas, fmt.Sprintf(`"%d":{"properties":{%s}}`, i, strings.Join(properties, ",")))
	}
	body := `{"content":{"application/json":{"schema":{"$ref":"#/s/0"}}}}`
	spec := `{"openapi":"3.1.0","s":{` + strings.Join(schemas, ",") + `},"paths":{"/a":{"post":{"requestBody":` + body + `,"responses":{"200":` + body + `}}}}}`
	r := use(t, e2e.Stdio(t, newMock(t).config(t, e2e.WriteFile(t, "spec.json", spec), allMethods)), "describe_operation", `"operationId":"POST /a"`)
	var described struct {
		BodySchema struct{ Properties map[string]any }
	}
	if r.Decode(t, &described); len(described.BodySchema.Properties) != 40 || len(r.JSON) > 24<<10 {
		t.Errorf("got %d bytes: %.300s", len(r.JSON), r.JSON)
	}
}

func TestCommands(t *testing.T) {
	api, dir := newMock(t), t.TempDir()
	if out := (e2e.Command{Args: []string{"init", shopSpec(), "--id", "api", "--base-url", api.URL}, Dir: dir}).Run(t); out.Code != 0 {
		t.Fatalf("init: %+v", out)
	}
	written, _ := filepath.Glob(filepath.Join(dir, "mcpolyglot.*"))
	api.answer(200, "application/json", `{"name":"A","ssn":1,"boss":{"ssn":2,"boss":{"boss":{"ssn":3}}}}`)
	wantJSON(t, call(t, e2e.Stdio(t, written[0]), getUser), `{"status":200,"body":{"name":"[REDACTED]","boss":{"boss":{"boss":{}}}},"truncated":false}`)

	checks := "\ntests: [{source: api, tables: {putUser: write, exportUsers: none}, columns: {getUser.ssn: none}}]"
	guarded := api.config(t, shopSpec(), allMethods, "policy: {operations: {exportUsers: none, putUser: write}, denyColumns: [getUser.ssn]}", checks)
	open, page := api.config(t, shopSpec(), allMethods), filepath.Join(dir, "report.html")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"doctor", "-c", written[0]}, 0, "READY"},
		{[]string{"doctor", "-c", guarded}, 0, "getUser.ssn"},
		{[]string{"validate", "--live", "-c", guarded}, 0, ""},
		{[]string{"validate", "-c", api.config(t, shopSpec(), checks)}, 1, "exportUsers"},
		{[]string{"resolve", "-c", guarded}, 0, "exportUsers"},
		{[]string{"diff", guarded, open, "--fail-on-widen"}, 2, "exportUsers"},
		{[]string{"report", "-c", guarded, "-o", page}, 0, ""},
	} {
		if out := e2e.Run(t, c.args...); out.Code != c.code || !strings.Contains(out.Stdout+out.Stderr, c.want) {
			t.Errorf("%v: want exit %d and %q, got %+v", c.args, c.code, c.want, out)
		}
	}
	if html, _ := os.ReadFile(page); !strings.Contains(string(html), "exportUsers") {
		t.Error("the report lacks the hidden operation")
	}
}

func TestTheDocsExamplesRun(t *testing.T) {
	api, dir := newMock(t), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	api.answer(200, "application/json", `{"id":7,"name":"Ann","ssn":"1","phone":"2"}`)
	e2e.Command{Dir: dir, Env: []string{"CRM_URL=" + api.URL, "CRM_TOKEN=sesame-42"}}.RunCalls(t, "openapi.md")
}
