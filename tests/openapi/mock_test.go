// Package openapi_test drives OpenAPI sources through the built binary, against APIs on loopback.
package openapi_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

// A mock is an API that records its requests, and answers as it was last told to.
type mock struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
	handler  http.HandlerFunc
}

type request struct {
	line, body string // the line is the method and the target
	header     http.Header
}

func newMock(t *testing.T) *mock {
	m := new(mock)
	m.answer(200, "application/json", `{}`)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		m.requests = append(m.requests, request{r.Method + " " + r.RequestURI, string(body), r.Header})
		handler := m.handler
		m.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) handle(handler http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handler = handler
}

func (m *mock) answer(status int, contentType, body string) {
	m.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		io.WriteString(w, body)
	})
}

// taken returns the requests since it was last called.
func (m *mock) taken() []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = nil
	return requests
}

const allMethods = "allowMethods: [GET, POST, PUT]"

func shopSpec() string {
	path, _ := filepath.Abs("testdata/shop.yaml")
	return path
}

// config serves a spec as the source "api". Each extra is a key of the source, or after "\n" of the config.
func (m *mock) config(t *testing.T, spec string, extra ...string) string {
	return e2e.YAML(t, "rateLimit: {defaultPerMinute: 100000}\nsources:\n  api:\n    kind: openapi\n    spec: "+spec+
		"\n    baseUrl: "+m.URL+"/v1/\n    "+strings.Join(extra, "\n    "))
}

func use(t *testing.T, c *e2e.Client, verb, args string) e2e.Reply {
	t.Helper()
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+args+"}"), &members); err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	sent := e2e.Args{}
	for name, value := range members {
		sent[name] = value
	}
	return c.Call(t, "api_"+verb, sent)
}

// call takes an operation's id, then a space and the other arguments.
func call(t *testing.T, c *e2e.Client, line string) e2e.Reply {
	t.Helper()
	id, args, more := strings.Cut(line, ` "`)
	if more {
		args = `,"` + args
	}
	return use(t, c, "call", `"operationId":"`+id+`"`+args)
}

// payload is a reply's JSON, also when it is marked as an error.
func payload(r e2e.Reply) string {
	if r.JSON == "" {
		return r.Text
	}
	return r.JSON
}

func wantJSON(t *testing.T, r e2e.Reply, want string) {
	t.Helper()
	if payload(r) != want {
		t.Errorf("got  %s\nwant %s", payload(r), want)
	}
}
