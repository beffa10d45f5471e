package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// newAPI starts an API that answers every request with so many items. It lasts as long as the benchmark.
func newAPI(items int) string {
	item := `{"id":1234,"name":"Track number 1234","composer":"Ada Quill and the Example Band","tags":["rock","live"],"secret":"hidden"}`
	body := "[" + strings.Repeat(item+",", items-1) + item + "]"
	return httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		reply.Header().Set("Content-Type", "application/json")
		io.WriteString(reply, body)
	})).URL
}

// apiSpec is YAML, the slower format, with 10 KB for each operation.
func apiSpec(operations int) string {
	var paths, schemas strings.Builder
	for i := range operations {
		fmt.Fprintf(&paths, `  /things%d/{id}:
    get:
      operationId: get%[1]d
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: after, in: query, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Thing%[1]d"}}}}
`, i)
		fmt.Fprintf(&schemas, "    Thing%d:\n      type: object\n      properties:\n", i)
		for field := range 95 {
			fmt.Fprintf(&schemas, "        field%d:\n          type: string\n          maxLength: 80\n          description: Field %[1]d of thing %d\n", field, i)
		}
	}
	return "openapi: 3.0.3\npaths:\n" + paths.String() + "components:\n  schemas:\n" + schemas.String()
}

func (b *bench) overAPI(base string, operations int) server {
	s := b.ours(gatewayConfig(object{
		"kind": "openapi", "spec": "spec.yaml", "baseUrl": base, "auth": object{"type": "bearer", "token": "the-api-token"},
		"policy": object{"denyColumns": []string{"*.secret"}},
	}, nil))
	s.files["spec.yaml"] = apiSpec(operations)
	return s
}

var callAPI = workload{tool: "db_call", args: `{"operationId":"get0","path":{"id":{n}},"query":{"after":{u}}}`, want: "composer"}

// direct stands in for a server: whatever is sent, it makes the request that the gateway would.
type direct struct {
	client *http.Client
	url    string
}

func (d direct) send(_, _ string, reply *bytes.Buffer) error {
	response, err := d.client.Get(d.url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = reply.ReadFrom(response.Body)
	return err
}

func compareAPI(b *bench) error {
	out := table{
		heading: "## Beside direct requests to an API\n\nmcpolyglot checks the parameters, denies a field, looks for the credential, redacts, wraps and writes its audit file.",
		columns: append(append([]string{"cell"}, figureColumns...), "direct calls/s", "added ms a call"),
	}
	for _, items := range []int{1, 200} {
		base := newAPI(items)
		for _, overHTTP := range []bool{false, true} {
			cell, callers := fmt.Sprintf("openapi/call-%d/%s", items, transportName(overHTTP)), 1
			if overHTTP {
				callers = inFlight
			}
			if !b.wants(cell) {
				continue
			}
			f, err := b.overAPI(base, 10).measure(callAPI, overHTTP, b.Duration)
			if !b.succeeded(cell, err) {
				continue
			}
			run := new(session)
			run.transport = direct{&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}, base + "/things0/1?after=1"}
			began := time.Now()
			latencies, err := run.load(callAPI, "", callers, b.Duration, false)
			if rate := float64(len(latencies)) / time.Since(began).Seconds(); b.succeeded(cell+", direct", err) {
				added := 1000 * float64(callers) * (1/f.callsPerSecond - 1/rate)
				out.row(append(append([]string{cell}, f.cells()...), number(rate), number(added))...)
			}
		}
	}
	return nil
}

func onSpec(name string, w workload) feature {
	return feature{name: name, small: 100, unit: "operations of 10 KB", prepare: func(b *bench, size int) (server, workload, error) {
		return b.overAPI(newAPI(1), size), w, nil
	}}
}

var apiFeatures = []feature{
	onSpec("openapi-call", callAPI),
	onSpec("openapi-search", workload{tool: "db_list_operations", args: `{"search":"things42"}`, want: "get42"}),
	onSpec("openapi-describe", workload{tool: "db_describe_operation", args: `{"operationId":"get42"}`, want: "field94"}),
}
