package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A server is an MCP server that can be started in an empty folder.
type server struct {
	files       map[string]string
	command     []string
	stdio, http []string // further arguments for each transport; the port follows those for HTTP
	token       string
}

// object is a part of some server's config file.
type object = map[string]any

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// unthrottled keeps the rate limiter running, and never in the way.
var unthrottled = object{"defaultPerMinute": 1_000_000_000, "maxConcurrent": 1_000_000_000}

const sharedToken = "bench-token"

// gatewayConfig has every guard on, and one source named db. Keys in more are added or replace those.
func gatewayConfig(source, more object) object {
	config := object{
		"sources":   object{"db": source},
		"audit":     object{"console": false, "path": "audit.log"},
		"rateLimit": unthrottled,
	}
	maps.Copy(config, more)
	return config
}

// sqlSource is a source that may do everything that its policy allows.
func sqlSource(db *testdb.DB, policy object) object {
	return object{
		"kind": db.Engine.Kind, "url": db.URL, "policy": policy,
		"scopes": []string{"schema:read", "tables:read", "tables:write", "query:raw"},
		"limits": object{"rowCap": 1000, "maxBytes": 8 << 20},
	}
}

// ours serves a config. Unless it says otherwise, HTTP takes the shared token.
func (b *bench) ours(config object) server {
	overHTTP := maps.Clone(config)
	if config["transport"] == nil {
		overHTTP["transport"] = object{"kind": "http", "auth": object{"type": "bearer", "token": sharedToken}}
	}
	return server{
		files:   map[string]string{"stdio.json": toJSON(config), "http.json": toJSON(overHTTP)},
		command: []string{b.gateway, "serve"},
		stdio:   []string{"-c", "stdio.json"},
		http:    []string{"-c", "http.json", "--http", "--host", "127.0.0.1", "--port"},
		token:   sharedToken,
	}
}

// asTenant serves a source to one agent, who has this policy and the attribute tenant = 1.
func (b *bench) asTenant(source, policy object) server {
	agent := object{
		"tokens":     []object{{"hash": e2e.Hash(sharedToken)}},
		"attributes": object{"tenant": 1},
		"sources":    object{"db": object{"policy": policy}},
	}
	s := b.ours(gatewayConfig(source, object{"agents": object{"tenant": agent}}))
	s.stdio = append(s.stdio, "--agent", "tenant")
	return s
}

// workspace returns a new folder that holds these files.
func workspace(files map[string]string) (string, error) {
	dir, err := testdb.TempDir("bench")
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		}
	}
	return dir, err
}

// command prepares a program whose home is dir, and which inherits no settings.
func command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "NODE_ENV=production", "DO_NOT_TRACK=1"}
	return cmd
}

// A session is a started server with its client.
type session struct {
	client
	cmd     *exec.Cmd
	started time.Time
	exited  chan struct{}
	calls   atomic.Int64 // from zero, so that every server gets the same statements
}

func (s server) start(overHTTP bool) (*session, error) {
	dir, err := workspace(s.files)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(dir, "output.log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()

	run := &session{cmd: command(dir, s.command...), exited: make(chan struct{})}
	run.cmd.Stderr = output
	if overHTTP {
		port, err := testdb.FreePort()
		if err != nil {
			return nil, err
		}
		run.cmd.Args = append(append(run.cmd.Args, s.http...), strconv.Itoa(port))
		run.cmd.Stdout, run.transport = output, newStreamableHTTP(port)
	} else {
		run.cmd.Args = append(run.cmd.Args, s.stdio...)
		in, inErr := run.cmd.StdinPipe()
		out, outErr := run.cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr); err != nil {
			return nil, err
		}
		run.transport = stdio{in, bufio.NewReaderSize(out, 1<<20)}
	}
	run.started = time.Now()
	if err := run.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		run.cmd.Wait()
		close(run.exited)
	}()
	return run, nil
}

// use starts the server, opens a session, and ends both after body, or when a hung server has had long enough.
func (s server) use(overHTTP bool, expected time.Duration, body func(*session) error) error {
	run, err := s.start(overHTTP)
	if err != nil {
		return err
	}
	defer os.RemoveAll(run.cmd.Dir)
	watchdog := time.AfterFunc(expected+replyTimeout, func() { run.cmd.Process.Kill() })
	if err = run.handshake(s.token, run.exited); err == nil {
		err = body(run)
	}
	watchdog.Reset(0)
	<-run.exited
	if err != nil {
		output, _ := os.ReadFile(filepath.Join(run.cmd.Dir, "output.log"))
		return fmt.Errorf("%w\n%s", err, output[max(0, len(output)-1000):])
	}
	return nil
}
