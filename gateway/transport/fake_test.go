package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

// fake has one tool, which does what its arguments say.
type fake struct {
	connectors.Connector
	waiting, stopped chan string
}

func (*fake) Close() {}

func (f *fake) Tools(*schema.Grant) []*connectors.Tool {
	return []*connectors.Tool{
		{Verb: "do", Run: f.run, Params: []connectors.Param{{Name: "act", Required: true}, {Name: "text"}}},
		{Verb: "write", Scopes: schema.TablesWrite},
	}
}

func (f *fake) run(ctx context.Context, call *connectors.Call) error {
	text := call.Args.String("text")
	switch call.Args.String("act") {
	case "panic":
		panic(text)
	case "break":
		return errors.New(text)
	case "refuse":
		return connectors.Errorf("22P02", "%s", text)
	case "wait":
		f.waiting <- text
		<-ctx.Done()
		f.stopped <- text
		return ctx.Err()
	case "404":
		call.Failed = true
	}
	call.Out.String(text)
	return nil
}

const fakeConfig = `
transport: {kind: http, auth: {type: bearer, token: secret}}
rateLimit: {defaultPerMinute: 1000000, maxConcurrent: 10000}
sources: {db: {kind: sqlite, url: unused.db, limits: {maxBytes: 400, timeoutMs: 60000}}}`

type fixture struct {
	*fake
	gateway *gateway.Gateway
	audit   e2e.Log
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	config, err := schema.LoadBytes("mcpolyglot.yaml", []byte(fakeConfig), schema.Options{})
	must(t, err)
	config.Transport.Port = 0
	f := &fixture{fake: &fake{waiting: make(chan string, 10), stopped: make(chan string, 10)}}
	f.gateway, err = gateway.New(config, gateway.Options{
		Log: zerolog.Nop(), Console: &f.audit, Version: "1.2.3",
		Connect: func(*schema.Source, zerolog.Logger) (connectors.Connector, error) { return f.fake, nil },
	})
	must(t, err)
	t.Cleanup(f.gateway.Close)
	return f
}

func (f *fixture) serveHTTP(t *testing.T) *HTTP {
	server, err := Listen(f.gateway, zerolog.Nop())
	must(t, err)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
	return server
}

func post(ctx context.Context, url, body string, header http.Header) (status int, answer string, err error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url+"/mcp", strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer secret"}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, values := range header {
		request.Header[name] = values
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func call(id, tool, args, more string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + args + more + `}}`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
