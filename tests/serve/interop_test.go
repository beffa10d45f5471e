package serve

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestArgumentsThatN8nAddsAreIgnored(t *testing.T) {
	t.Parallel()
	c := e2e.Stdio(t, e2e.YAML(t, source(testdb.SQLite.New(t, shopScript))+
		`    queries: {echo: {sql: "SELECT :action AS done", params: {action: {type: string}}}}`))
	args := e2e.Args{"toolCallId": "1", "sessionId": "s", "action": "sendMessage", "chatInput": "hi"}
	e2e.Holds(t, c.Call(t, "db_list_tables", args).JSON, "orders")
	e2e.Holds(t, c.Call(t, "db_echo", args).JSON, `"done":"sendMessage"`)
	c.Call(t, "db_list_tables", e2e.Args{"chatOutput": "hi"}).WantError(t, "invalid_argument")
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAClientOfTheOldTransportGetsAnError(t *testing.T) {
	t.Parallel()
	s := e2e.HTTP(t, e2e.YAML(t, sharedToken+source(testdb.SQLite.New(t, shopScript))))
	for _, path := range []string{"/sse", "/mcp"} {
		old := &mcp.SSEClientTransport{Endpoint: s.Base + path, HTTPClient: &http.Client{Transport: withToken("shared")}}
		if _, err := mcp.NewClient(&mcp.Implementation{Name: "old"}, nil).Connect(t.Context(), old, nil); err == nil {
			t.Errorf("the client connected to %s", path)
		}
	}
	e2e.Holds(t, get(s.Base+"/sse", "Authorization", "Bearer shared").body, "set the client to Streamable HTTP")
}

func TestAStdioClientIsToldWhenItsToolsChange(t *testing.T) {
	t.Parallel()
	text := source(testdb.SQLite.New(t, shopScript))
	config := e2e.YAML(t, text)
	var stdout, stderr e2e.Log
	cmd := e2e.Command{Config: config}.Cmd(t, "serve")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	testdb.Require(t, err)
	testdb.Require(t, cmd.Start())
	defer cmd.Wait()
	defer stdin.Close()
	io.WriteString(stdin, handshake+`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`+"\n")
	await(t, &stdout, "db_execute")
	e2e.Holds(t, stdout.String(), `"listChanged":true`)

	testdb.Require(t, os.WriteFile(config, []byte(noLimit+text), 0o600))
	await(t, &stderr, "config.reloaded")
	io.WriteString(stdin, callLine(2, "db_query", e2e.Args{"sql": "SELECT 'after' AS a"})+"\n")
	await(t, &stdout, "after")
	e2e.Lacks(t, stdout.String(), "list_changed")

	testdb.Require(t, os.WriteFile(config, []byte(strings.Replace(text, "tables:write, ", "", 1)), 0o600))
	await(t, &stdout, "notifications/tools/list_changed")
	e2e.Want(t, "notices", strings.Count(stdout.String(), "list_changed"), 1)
}

func TestTracesReachAPrivateCollectorWithTheirState(t *testing.T) {
	t.Parallel()
	var spans e2e.Log
	collector := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { io.Copy(&spans, r.Body) }))
	collector.TLS = new(tls.Config)
	collector.StartTLS()
	defer collector.Close()
	authority := e2e.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: collector.Certificate().Raw})))
	s := e2e.Command{
		Config: e2e.YAML(t, sharedToken+source(testdb.SQLite.New(t, shopScript))),
		Env:    []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_CERTIFICATE=" + authority},
	}.HTTP(t)
	parent := fmt.Sprintf("00-%x-0102030405060708-01", "the trace's name")
	query(s, "shared", "SELECT 1", "Traceparent", parent, "Tracestate", "vendor=header")
	send(http.DefaultClient, http.MethodPost, s.URL, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"db_list_tables",`+
		`"_meta":{"traceparent":"`+parent+`","tracestate":"vendor=meta"}}}`, "Authorization", "Bearer shared")
	s.Stop(t)
	e2e.Holds(t, spans.String(), "vendor=header", "vendor=meta")
}
