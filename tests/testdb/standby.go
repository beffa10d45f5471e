package testdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Replication holds the arguments for a private Postgres server that is to have a standby.
var Replication = []string{"--wal_level=replica", "--max_wal_senders=4", "--max_standby_streaming_delay=0"}

// Standby starts a streaming replica of a Postgres server, until the test ends.
func (s *Server) Standby(t testing.TB) *Server {
	t.Helper()
	standby := s.Engine.Private(t, Replication...)
	standby.Stop()
	Require(t, os.RemoveAll(standby.dataDir()))
	backup, err := serverCommand(standby.Dir, filepath.Join(filepath.Dir(s.Program), "pg_basebackup"),
		"-d", s.AdminURL, "-D", standby.dataDir(), "-R", "--checkpoint=fast", "--no-sync")
	Require(t, err)
	if out, err := backup.CombinedOutput(); err != nil {
		Require(t, fmt.Errorf("%w: %s", err, out))
	}
	standby.Restart(t)
	return standby
}
