package testdb

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
)

// A Server is one running engine.
type Server struct {
	Engine  *Engine
	Program string // the server's executable; its tools, such as pgbench, lie beside it
	Dir     string // holds its data, its log and its Unix socket
	Port    int
	// Admin is a superuser's handle on a SQL server, and AdminURL is that user's URL, with no database.
	Admin    *sql.DB
	AdminURL string

	args      []string
	process   *process
	databases atomic.Int64
}

func (e *Engine) launch(args ...string) (*Server, error) {
	s := &Server{Engine: e, args: args}
	var err error
	if len(e.programs) > 0 {
		if s.Program, err = Find(e.programs...); err != nil {
			return nil, fmt.Errorf("%s: %w", e, err)
		}
	}
	if s.Dir, err = TempDir(e.Name); err != nil {
		return nil, err
	}
	// Another process may take the port before the server binds it.
	for range 3 {
		if s.Port, err = FreePort(); err != nil {
			return nil, err
		}
		if err = e.flavor.start(s); err == nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("starting %s: %w", e, err)
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port, nil
}

// Addr is the server's host and port.
func (s *Server) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// Stop ends the server abruptly, as a crash would. Committed data survives, except on Redis.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.stop()
		s.process = nil
		if s.Admin != nil {
			s.Admin.Close()
		}
	}
}

// Restart stops the server if it runs, and starts it again with the same port and data.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop()
	if err := s.Engine.flavor.start(s); err != nil {
		t.Fatal(err)
	}
}

func (s *Server) dataDir() string { return filepath.Join(s.Dir, "data") }

// seed gives a new server its data directory: a copy of the template that the
// initializing command left in the cache the first time that it ran.
func (s *Server) seed(initialize func(dataDir string) []string) error {
	if _, err := os.Stat(s.dataDir()); err == nil {
		return nil
	}
	program, err := os.Stat(s.Program)
	if err != nil {
		return err
	}
	key := sha256.Sum256(fmt.Append(nil, program.ModTime().UnixNano(), initialize("")))
	template := filepath.Join(CacheDir(), "templates", fmt.Sprintf("%s-%x", s.Engine, key[:6]))
	if _, err := os.Stat(template); err == nil {
		if err := os.CopyFS(s.dataDir(), os.DirFS(template)); err != nil {
			return err
		}
		return os.Chmod(s.dataDir(), 0o700)
	}

	cmd, err := serverCommand(s.Dir, initialize(s.dataDir())...)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		os.RemoveAll(s.dataDir())
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	// The template only saves time, so it is no matter if another process wins the rename.
	draft := template + "." + strconv.Itoa(s.Port)
	defer os.RemoveAll(draft)
	if os.CopyFS(draft, os.DirFS(s.dataDir())) == nil {
		os.Rename(draft, template)
	}
	return nil
}

// run starts the server's program and waits until ready succeeds.
func (s *Server) run(stopSignal string, ready func() error, args ...string) (err error) {
	argv := append(append([]string{s.Program}, args...), s.args...)
	s.process, err = startProcess(s.Dir, stopSignal, ready, argv)
	return err
}

// runSQL is run for a server that is ready when its superuser can connect.
func (s *Server) runSQL(driver, dsn, stopSignal string, args ...string) (err error) {
	if s.Admin, err = sql.Open(driver, dsn); err != nil {
		return err
	}
	return s.run(stopSignal, s.Admin.Ping, args...)
}
