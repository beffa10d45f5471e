package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Process is a running `serve`. It is stopped when the test ends.
type Process struct {
	*os.Process
	Stdout, Stderr Log // Stdout stays empty on stdio, where it carries the protocol

	exited chan struct{}
	code   int
}

// routine matches the lines of stderr that would not explain a failure.
var routine = regexp.MustCompile(`(?m)^(\{"level":"info"|.*"config.warning"|MCP: |Health: ).*\n`)

func (p *Process) start(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	cmd.Stderr = &p.Stderr
	check(t, cmd.Start())
	p.Process, p.exited = cmd.Process, make(chan struct{})
	go func() {
		cmd.Wait()
		p.code = cmd.ProcessState.ExitCode()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		<-p.exited
		if log := routine.ReplaceAllString(p.Stderr.String(), ""); t.Failed() && log != "" {
			t.Logf("the end of the gateway's stderr:\n%s", log[max(0, len(log)-2000):])
		}
	})
}

// Wait returns the exit code once the process has ended.
func (p *Process) Wait(t testing.TB) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatal("the gateway did not exit")
	}
	return p.code
}

// Stop sends SIGTERM and returns the exit code.
func (p *Process) Stop(t testing.TB) int {
	t.Helper()
	check(t, p.Signal(syscall.SIGTERM))
	return p.Wait(t)
}

// Stdio starts `serve` and connects to it.
func (c Command) Stdio(t testing.TB) *Client {
	t.Helper()
	cmd := c.Cmd(t, "serve")
	stdin, err := cmd.StdinPipe()
	check(t, err)
	// Unlike StdoutPipe's, this pipe can still be read after the process has ended.
	stdout, childEnd, err := os.Pipe()
	check(t, err)
	cmd.Stdout = childEnd
	p := new(Process)
	p.start(t, cmd)
	childEnd.Close()
	return connect(t, p, &mcp.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: maxMessage})
}

// A Server is `serve --http` on a loopback port.
type Server struct {
	*Process
	Base string // http://127.0.0.1:port
	URL  string // the MCP endpoint
}

var banner = regexp.MustCompile(`(?m)^MCP: +(\S+)/mcp\n`)

// HTTP starts `serve --http` on a port of its own choice, and waits until it listens.
func (c Command) HTTP(t testing.TB) *Server {
	t.Helper()
	s := &Server{Process: new(Process)}
	cmd := c.Cmd(t, "serve", "--http", "--host", "127.0.0.1", "--port", "0")
	cmd.Stdout = &s.Stdout
	s.start(t, cmd)
	Eventually(t, "the gateway listens", func() bool {
		select {
		case <-s.exited:
			t.Fatalf("the gateway exited with %d", s.code)
		default:
		}
		return banner.MatchString(s.Stderr.String())
	})
	s.Base = banner.FindStringSubmatch(s.Stderr.String())[1]
	s.URL = s.Base + "/mcp"
	return s
}

// Connect opens a session with a bearer token.
func (s *Server) Connect(t testing.TB, token string) *Client {
	t.Helper()
	client := &http.Client{Transport: bearer(token)}
	return connect(t, s.Process, &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage})
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// Hash returns a token as an agent's config stores it.
func Hash(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// Stdio serves a config file on stdio and connects to it. The arguments go to `serve`.
func Stdio(t testing.TB, config string, args ...string) *Client {
	t.Helper()
	return Command{Config: config, Args: args}.Stdio(t)
}

// HTTP serves a config file over HTTP. The arguments go to `serve`.
func HTTP(t testing.TB, config string, args ...string) *Server {
	t.Helper()
	return Command{Config: config, Args: args}.HTTP(t)
}
