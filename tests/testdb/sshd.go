package testdb

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"
)

// An SSHServer is OpenSSH's server on loopback. It lets the test's own user in with one key, and only forwards to loopback.
type SSHServer struct {
	Port                      int
	User, KeyFile, KnownHosts string
	Dir                       string // holds its log, and its host keys host_ed25519 and host_ecdsa

	program string
	process *process
}

// NewSSHServer starts a server until the test ends. KnownHosts holds one of its two host keys.
func NewSSHServer(t testing.TB) *SSHServer {
	t.Helper()
	s := new(SSHServer)
	var err error
	s.program, err = Find("/usr/sbin/sshd", "sshd")
	Require(t, err)
	s.Dir, err = TempDir("sshd")
	Require(t, err)
	s.Port, err = FreePort()
	Require(t, err)
	s.KeyFile, s.KnownHosts = filepath.Join(s.Dir, "user"), filepath.Join(s.Dir, "known_hosts")
	for name, kind := range map[string]string{"user": "ed25519", "host_ed25519": "ed25519", "host_ecdsa": "ecdsa"} {
		Require(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", filepath.Join(s.Dir, name)).Run())
	}
	hostKey, err := os.ReadFile(filepath.Join(s.Dir, "host_ed25519.pub"))
	Require(t, err)
	Require(t, os.WriteFile(s.KnownHosts, fmt.Appendf(nil, "[127.0.0.1]:%d %s", s.Port, hostKey), 0o600))
	Require(t, os.WriteFile(filepath.Join(s.Dir, "config"), fmt.Appendf(nil, `ListenAddress 127.0.0.1:%d
HostKey %[2]s/host_ecdsa
HostKey %[2]s/host_ed25519
AuthorizedKeysFile %[2]s/user.pub
AuthenticationMethods publickey
AllowTcpForwarding local
PermitOpen 127.0.0.1:* localhost:*
MaxSessions 0
PidFile none
StrictModes no
UsePAM no
`, s.Port, s.Dir), 0o600))

	// Without privileges, sshd admits only the user that it runs as.
	whoami, err := serverCommand(s.Dir, "id", "-u")
	Require(t, err)
	id, err := whoami.Output()
	Require(t, err)
	account, err := user.LookupId(string(id[:len(id)-1]))
	Require(t, err)
	s.User = account.Username

	s.Restart(t)
	t.Cleanup(func() { s.process.stop() })
	return s
}

// Addr is the server's host and port.
func (s *SSHServer) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// Restart starts the server again. Open sessions go on: drop them with a Proxy.
func (s *SSHServer) Restart(t testing.TB) {
	t.Helper()
	if s.process != nil {
		s.process.stop()
	}
	var err error
	s.process, err = startProcess(s.Dir, "TERM", listening(s.Addr()), []string{s.program, "-D", "-e", "-f", filepath.Join(s.Dir, "config")})
	Require(t, err)
}
