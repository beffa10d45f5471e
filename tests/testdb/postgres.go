package testdb

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

type postgres struct{}

func (postgres) start(s *Server) error {
	if err := os.WriteFile(filepath.Join(s.Dir, "password"), []byte(Password), 0o600); err != nil {
		return err
	}
	err := s.seed(func(dataDir string) []string {
		return []string{filepath.Join(filepath.Dir(s.Program), "initdb"), "--pgdata=" + dataDir, "--no-sync", "--wal-segsize=1",
			"--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"}
	})
	if err != nil {
		return err
	}
	s.AdminURL = s.accountURL("postgres", "")
	return s.runSQL("pgx", s.AdminURL, "QUIT",
		"-D", s.dataDir(), "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", s.Dir,
		"--fsync=off", "--full_page_writes=off", "--wal_level=minimal", "--max_wal_senders=0", "--max_wal_size=1GB",
		"--autovacuum=off", "--jit=off", "--max_connections=300", "--timezone=Asia/Kathmandu")
}

func (postgres) create(db *DB) error {
	s := db.Server
	if _, err := s.Admin.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", db.Name, Password)); err != nil {
		return err
	}
	if _, err := s.Admin.Exec(fmt.Sprintf("CREATE DATABASE %[1]s OWNER %[1]s", db.Name)); err != nil {
		return err
	}
	db.URL = s.accountURL(db.Name, db.Name)
	// Tests change schemas, which would make cached statements stale.
	const uncached = "?default_query_exec_mode=describe_exec"
	return db.open("pgx", db.URL+uncached, s.accountURL("postgres", db.Name)+uncached)
}

func (postgres) drop(db *DB) error {
	if db.Server.process == nil {
		return nil
	}
	_, err := db.Server.Admin.Exec("DROP DATABASE " + db.Name + " WITH (FORCE)")
	return err
}

// PgBouncer puts a pooler in transaction mode before a Postgres database, and returns the URL through it.
// Each setting is a line of pgbouncer.ini.
func (db *DB) PgBouncer(t testing.TB, settings ...string) string {
	t.Helper()
	program, err := Find("/usr/sbin/pgbouncer", "pgbouncer", "pgbouncer/bin/pgbouncer")
	Require(t, err)
	dir, err := TempDir("pgbouncer")
	Require(t, err)
	port, err := FreePort()
	Require(t, err)

	ini := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
`, db.Server.Port, port)
	for _, setting := range settings {
		ini += setting + "\n"
	}
	Require(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(ini), 0o600))
	Require(t, os.WriteFile(filepath.Join(dir, "users.txt"), fmt.Appendf(nil, "%q %q\n", db.Name, Password), 0o600))

	addr := "127.0.0.1:" + strconv.Itoa(port)
	pooler, err := startProcess(dir, "KILL", listening(addr), []string{program, "pgbouncer.ini"})
	Require(t, err)
	t.Cleanup(pooler.stop)
	return db.URLThrough(addr)
}
