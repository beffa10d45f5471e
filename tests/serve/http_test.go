package serve

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func transportWith(keys string) string {
	return "transport: {kind: http, auth: {type: bearer, token: shared}, " + keys + "}\n"
}

func TestHostAndOriginChecks(t *testing.T) {
	sources := source(testdb.SQLite.New(t, shopScript))
	open := e2e.HTTP(t, e2e.YAML(t, sharedToken+sources))
	listed := e2e.HTTP(t, e2e.YAML(t, transportWith(`allowedHosts: [data.example.com], allowedOrigins: ["https://app.example.com"]`)+sources))
	for _, c := range []struct {
		header, value string
		open, listed  int
	}{
		{"Host", "localhost:7337", 200, 200},
		{"Host", "[::1]:7337", 200, 200},
		{"Host", "mcpolyglot:7337", 200, 403},
		{"Host", "gateway.data.svc.cluster.local", 200, 403},
		{"Host", "Data.Example.com:443", 403, 200},
		{"Host", "localhost.example.com", 403, 403},
		{"Origin", "http://localhost:6274", 200, 403},
		{"Origin", "https://app.example.com", 403, 200},
		{"Origin", "https://app.example.com.example.org", 403, 403},
	} {
		e2e.Want(t, c.value+" by default", query(open, "shared", "SELECT 1", c.header, c.value).status, c.open)
		e2e.Want(t, c.value+" with lists", query(listed, "shared", "SELECT 1", c.header, c.value).status, c.listed)
	}
	e2e.Want(t, "a probe under any name", get(listed.Base+"/healthz", "Host", "10.1.2.3").body, `{"ok":true}`)
	preflight := send(http.DefaultClient, http.MethodOptions, listed.URL, "", "Origin", "https://app.example.com")
	e2e.Want(t, "a preflight", preflight.header.Get("Access-Control-Allow-Origin"), "https://app.example.com")
	for method, status := range map[string]int{http.MethodDelete: 200, http.MethodPut: 405} {
		e2e.Want(t, method, send(http.DefaultClient, method, open.URL, "", "Authorization", "Bearer shared").status, status)
	}
}

// certificateFiles holds a self-signed certificate for 127.0.0.1, which trustingClient accepts.
func certificateFiles(t *testing.T) (cert, key string) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	private, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	testdb.Require(t, err)
	file := func(kind string, der []byte) string {
		return e2e.WriteFile(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return file("CERTIFICATE", donor.Certificate().Raw), file("PRIVATE KEY", private)
}

func trustingClient() *http.Client {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	return donor.Client()
}

func TestTLSOnTheConfiguredPort(t *testing.T) {
	cert, key := certificateFiles(t)
	port, err := testdb.FreePort()
	testdb.Require(t, err)
	keys := fmt.Sprintf("port: %d, tls: {certFile: %q, keyFile: %q}", port, cert, key)
	cmd := e2e.Command{Config: e2e.YAML(t, transportWith(keys)+source(testdb.SQLite.New(t, shopScript)))}.Cmd(t, "serve", "--http")
	var stderr e2e.Log
	cmd.Stderr = &stderr
	testdb.Require(t, cmd.Start())
	defer cmd.Wait()
	defer cmd.Process.Kill()
	url := await(t, &stderr, `MCP: +(\S+)\n`)
	e2e.Want(t, "the URL", url, fmt.Sprintf("https://127.0.0.1:%d/mcp", port))
	e2e.Holds(t, send(trustingClient(), http.MethodPost, url, callLine(1, "db_query", e2e.Args{"sql": salaries}), "Authorization", "Bearer shared").JSON, "5000")
}

func dial(t *testing.T, s *e2e.Server, start string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.Base, "http://"))
	testdb.Require(t, err)
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	io.WriteString(conn, start)
	return conn
}

func TestSlowClients(t *testing.T) {
	t.Parallel()
	sources := source(testdb.SQLite.New(t, shopScript))
	config := e2e.YAML(t, sources+"agents:\n"+agent("bot", "{db: {}}"))
	s := e2e.HTTP(t, config)
	body := callLine(1, "db_query", e2e.Args{"sql": salaries})
	head := fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer bot\r\nAccept: */*\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n", len(body))
	noHeaders, noBody, late := dial(t, s, head[:40]), dial(t, s, head+"{"), dial(t, s, head)
	e2e.Holds(t, query(s, "bot", salaries).JSON, "5000")

	logs(t, s.Process, "config.reloaded", rewrite(config, sources+"agents: []"))
	io.WriteString(late, body)
	status, _ := bufio.NewReader(late).ReadString('\n')
	e2e.Holds(t, status, "401")

	for _, conn := range []net.Conn{noHeaders, noBody} {
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("the server keeps a stalled connection: %v", err)
		}
	}
}

func TestStoppingLetsCallsFinish(t *testing.T) {
	db := testdb.Postgres15.New(t, shopScript)
	s := e2e.HTTP(t, e2e.YAML(t, sharedToken+source(db)))
	stream := dial(t, s, "GET /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer shared\r\nAccept: text/event-stream\r\n\r\n")
	status, _ := bufio.NewReader(stream).ReadString('\n')
	e2e.Holds(t, status, "200")

	release := hold(t, db, "SELECT * FROM orders FOR UPDATE")
	running := inBackground(func() answer { return keyedHit(s, "k") })
	awaitBlocked(t, db)
	testdb.Require(t, s.Signal(syscall.SIGTERM))
	e2e.Eventually(t, "the server is not ready", func() bool { return get(s.Base+"/readyz").status != 200 })
	_, err := io.ReadAll(stream)
	testdb.Require(t, err)
	release()
	e2e.Want(t, "the running call", (<-running).JSON, `{"rowsAffected":1}`)
	e2e.Want(t, "the exit code", s.Wait(t), 0)
}

func TestMetricsAndTracesHoldNoData(t *testing.T) {
	var spans e2e.Log
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var traces tracepb.TracesData
		body, _ := io.ReadAll(r.Body)
		if proto.Unmarshal(body, &traces) == nil && r.URL.Path == "/v1/traces" && r.Header.Get("Authorization") == "Bearer key" {
			spans.Write(body)
		}
	}))
	defer collector.Close()
	s := e2e.Command{
		Config: e2e.YAML(t, sharedToken+withMetrics+source(testdb.Postgres15.New(t, shopScript))),
		Env:    []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20key"},
	}.HTTP(t)
	const traceID = "the trace's name"
	query(s, "shared", "SELECT note FROM orders WHERE note <> 'hush'", "Traceparent", fmt.Sprintf("00-%x-0102030405060708-01", traceID))
	query(s, "shared", "SELECT note::int FROM orders")
	call(s, "shared", "hush", nil)
	query(s, "hush", "SELECT 1")

	metrics := scrape(t, s)
	e2e.Holds(t, metrics,
		`mcpolyglot_calls_total{code="",decision="allow",tool="db.query"} 1`,
		`mcpolyglot_calls_total{code="22P02",decision="error",tool="db.query"} 1`,
		`mcpolyglot_calls_total{code="unknown_tool",decision="deny",tool="unknown"} 1`,
		`mcpolyglot_call_duration_seconds_count{tool="db.query"} 2`,
		`mcpolyglot_auth_failures_total{reason="invalid_token"} 1`,
		"mcpolyglot_calls_in_flight 0")
	e2e.Want(t, "metrics on the public port", get(s.Base+"/metrics").status, 401)
	s.Stop(t)
	e2e.Holds(t, spans.String(), "tools/call db.query", "22P02", traceID)
	e2e.Lacks(t, metrics+spans.String(), "hush", "seven", "SELECT")
}
