// Package testdb starts real database servers on loopback, for tests and the benchmark.
//
// A server starts on first use, is shared by the whole process, and dies with it.
// TESTDB=postgres15,sqlite limits a run to those engines.
package testdb

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An Engine is one database product.
type Engine struct {
	Name    string // as TESTDB and subtests spell it
	Kind    string // a source's kind in the config
	Dialect string // postgres, mysql or sqlite; empty for the others

	programs []string // where the server may be: absolute, relative to CacheDir, or a name on PATH
	flavor   flavor

	once   sync.Once
	shared *Server
	err    error
}

// A flavor is what differs between products.
type flavor interface {
	// start runs the server on s.Port and returns when it answers.
	start(s *Server) error
	// create makes the database db.Name, and fills in its URL and handles.
	create(db *DB) error
	drop(db *DB) error
}

// The engines.
var (
	Postgres15 = &Engine{Name: "postgres15", Kind: "postgres", Dialect: "postgres", flavor: postgres{},
		programs: []string{"/usr/lib/postgresql/15/bin/postgres", "postgres15/bin/postgres"}}
	PostgresNew = &Engine{Name: "postgres-new", Kind: "postgres", Dialect: "postgres", flavor: postgres{},
		programs: []string{"postgres-new/bin/postgres"}}
	MariaDB = &Engine{Name: "mariadb", Kind: "mariadb", Dialect: "mysql", flavor: mysqlFamily{maria: true},
		programs: []string{"/usr/sbin/mariadbd", "mariadbd"}}
	MySQL = &Engine{Name: "mysql", Kind: "mysql", Dialect: "mysql", flavor: mysqlFamily{},
		programs: []string{"mysql/bin/mysqld"}}
	SQLite  = &Engine{Name: "sqlite", Kind: "sqlite", Dialect: "sqlite", flavor: sqlite{}}
	MongoDB = &Engine{Name: "mongodb", Kind: "mongo", flavor: mongodb{},
		programs: []string{"mongodb/bin/mongod", "mongod"}}
	Redis = &Engine{Name: "redis", flavor: redisServer{},
		programs: []string{"redis-server", "redis/bin/redis-server"}}
)

// Groups of engines, for Each.
var (
	Postgreses = []*Engine{Postgres15, PostgresNew}
	MySQLs     = []*Engine{MariaDB, MySQL}
	SQL        = []*Engine{Postgres15, PostgresNew, MariaDB, MySQL, SQLite}
	All        = append(slices.Clone(SQL), MongoDB, Redis)
)

// ErrMissing marks a program that is not installed.
var ErrMissing = errors.New("not installed; scripts/test installs it")

// CacheDir is where scripts/test puts the programs that the system lacks.
func CacheDir() string {
	if dir := os.Getenv("MCPOLYGLOT_CACHE"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".cache", "mcpolyglot")
}

// Find returns the first of these programs that exists. Each is an absolute path,
// a path under CacheDir, or a name on PATH.
func Find(programs ...string) (string, error) {
	for _, program := range programs {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			program = filepath.Join(CacheDir(), program)
		}
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", programs[0], ErrMissing)
}

// Require stops the test on an error. A missing program skips it loudly, or under CI=true fails it.
func Require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("CI") != "true" {
		fmt.Fprintf(os.Stderr, "NOT TESTED: %s: %v\n", t.Name(), err)
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Each runs body as a subtest for each engine that TESTDB leaves.
func Each(t *testing.T, engines []*Engine, body func(*testing.T, *Engine)) {
	t.Helper()
	for _, e := range engines {
		t.Run(e.Name, func(t *testing.T) {
			e.skipUnlessChosen(t)
			body(t, e)
		})
	}
}

// Named returns the engines in a comma-separated list of names.
func Named(list string) ([]*Engine, error) {
	var engines []*Engine
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(All, func(e *Engine) bool { return e.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("no engine is named %q; choose from %v", name, All)
		}
		engines = append(engines, All[i])
	}
	return engines, nil
}

func (e *Engine) String() string { return e.Name }

func (e *Engine) skipUnlessChosen(t testing.TB) {
	t.Helper()
	list := os.Getenv("TESTDB")
	if list == "" {
		return
	}
	chosen, err := Named(list)
	if err != nil {
		t.Fatal("TESTDB: ", err)
	}
	if !slices.Contains(chosen, e) {
		t.Skipf("TESTDB leaves out %s", e)
	}
}

// Shared returns the process's one server of this engine.
func (e *Engine) Shared() (*Server, error) {
	e.once.Do(func() { e.shared, e.err = e.launch() })
	return e.shared, e.err
}

// New makes an empty database on the shared server, and runs the SQL scripts in it.
// It is dropped when the test ends.
func (e *Engine) New(t testing.TB, scripts ...string) *DB {
	t.Helper()
	e.skipUnlessChosen(t)
	s, err := e.Shared()
	Require(t, err)
	return s.New(t, scripts...)
}

// Private starts a server for this test alone, which it may stop, restart or reconfigure.
// The arguments are added to the server's command line.
func (e *Engine) Private(t testing.TB, args ...string) *Server {
	t.Helper()
	e.skipUnlessChosen(t)
	s, err := e.launch(args...)
	Require(t, err)
	t.Cleanup(func() {
		s.Stop()
		os.RemoveAll(s.Dir)
	})
	return s
}
