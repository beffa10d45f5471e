package connect

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// through returns the key ssh for a server that is reached at addr.
func through(t *testing.T, s *testdb.SSHServer, addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	known, err := os.ReadFile(s.KnownHosts)
	testdb.Require(t, err)
	hosts := e2e.WriteFile(t, "known_hosts", strings.Replace(string(known), fmt.Sprintf("]:%d ", s.Port), "]:"+port+" ", 1))
	return fmt.Sprintf("ssh: {host: 127.0.0.1, port: %s, user: %s, keyFile: %q, knownHosts: %q}", port, s.User, s.KeyFile, hosts)
}

func logins(t *testing.T, s *testdb.SSHServer) int {
	log, err := os.ReadFile(filepath.Join(s.Dir, "server.log"))
	testdb.Require(t, err)
	return strings.Count(string(log), "Accepted publickey")
}

func TestOneTunnelCarriesASourceAndOpensAgain(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB, testdb.MongoDB}, func(t *testing.T, e *testdb.Engine) {
		db, sshd := withNotes(t, shared(t, e)), testdb.NewSSHServer(t)
		network := testdb.NewProxy(t, sshd.Addr())
		path := config(t, e.Kind, db.URL, through(t, sshd, network.Addr))
		c := e2e.Stdio(t, path)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { e2e.Holds(t, read(t, c, e.Kind), "seven") })
		}
		calls.Wait()
		if n := logins(t, sshd); n != 1 {
			t.Errorf("%d tunnels were opened", n)
		}
		network.Drop()
		e2e.Eventually(t, "the source is back after a drop", func() bool { return strings.Contains(read(t, c, e.Kind), "seven") })
		if e == testdb.Postgres15 {
			network.Forget()
			e2e.Eventually(t, "the source is back after a silent drop", func() bool { return strings.Contains(read(t, c, e.Kind), "seven") })
		}
		e2e.Holds(t, run(t, path, "doctor"), "url: no TLS, through SSH")
	})
}

func TestATimeoutStopsTheStatementThroughATunnel(t *testing.T) {
	t.Parallel()
	db, sshd := testdb.Postgres15.New(t, notes), testdb.NewSSHServer(t)
	c := e2e.Stdio(t, config(t, "postgres", db.URL, through(t, sshd, sshd.Addr()), "limits: {timeoutMs: 2000}"))
	e2e.Eventually(t, "the source answers", func() bool { return strings.Contains(read(t, c, "postgres"), "seven") })
	query(t, c, "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b").WantError(t, "timeout")
	e2e.Holds(t, read(t, c, "postgres"), "seven")
}

func TestSSHKeys(t *testing.T) {
	t.Parallel()
	db, sshd := testdb.Postgres15.New(t, notes), testdb.NewSSHServer(t)
	ssh := func(keyFile, knownHosts string) string {
		return fmt.Sprintf("ssh: {host: 127.0.0.1, port: %d, user: %s, knownHosts: %q, %s}", sshd.Port, sshd.User, knownHosts, keyFile)
	}
	knowing := func(name string) string {
		key, err := os.ReadFile(filepath.Join(sshd.Dir, name))
		testdb.Require(t, err)
		return e2e.WriteFile(t, "known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", sshd.Port, key))
	}
	ours := "keyFile: " + sshd.KeyFile
	for key, phrase := range map[string]string{
		ssh(ours, knowing("host_ecdsa.pub")):                                      "seven",
		ssh(ours, knowing("user.pub")):                                            "is not the one in",
		ssh(ours, e2e.WriteFile(t, "known_hosts", "")):                            "ssh-keyscan",
		ssh(ours, "missing"):                                                      "always verified",
		ssh("keyFile: "+filepath.Join(sshd.Dir, "host_ed25519"), sshd.KnownHosts): "unable to authenticate",
		ssh("keyFile: "+sshd.KeyFile+".pub", sshd.KnownHosts):                     "no private key",
	} {
		e2e.Holds(t, try(t, "postgres", db.URL, key), phrase)
	}
	closed, err := testdb.FreePort()
	testdb.Require(t, err)
	e2e.Holds(t, try(t, "postgres", db.URLThrough(fmt.Sprint("127.0.0.1:", closed)), ssh(ours, sshd.KnownHosts)), "the SSH server", "cannot reach")

	socket := filepath.Join(sshd.Dir, "agent")
	agent := exec.Command("ssh-agent", "-D", "-a", socket)
	testdb.Require(t, agent.Start())
	defer agent.Wait()
	defer agent.Process.Kill()
	env := []string{"SSH_AUTH_SOCK=" + socket}
	e2e.Eventually(t, "the agent has the key", func() bool {
		add := exec.Command("ssh-add", sshd.KeyFile)
		add.Env = env
		return add.Run() == nil
	})
	tool, args := readNotes("postgres")
	out := e2e.Command{Config: config(t, "postgres", db.URL, ssh("", sshd.KnownHosts)), Args: []string{"call", tool, args}, Env: env}.Run(t)
	e2e.Holds(t, out.Stdout+out.Stderr, "seven")
}
