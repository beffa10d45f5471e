package serve

import (
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// startDemo runs the demo until the test ends, and returns what it prints.
func startDemo(t *testing.T) *e2e.Log {
	_, err := testdb.Find("curl")
	testdb.Require(t, err)
	cmd := e2e.Command{Env: []string{"TMPDIR=" + t.TempDir()}}.Cmd(t, "demo", "--port", "0")
	var stdout e2e.Log
	cmd.Stdout = &stdout
	testdb.Require(t, cmd.Start())
	t.Cleanup(func() {
		cmd.Process.Signal(syscall.SIGINT)
		testdb.Require(t, cmd.Wait())
	})
	return &stdout
}

// shell runs a command that the demo has printed.
func shell(t *testing.T, line string) string {
	t.Helper()
	reply, err := exec.Command("sh", "-c", line).Output()
	testdb.Require(t, err)
	return string(reply)
}

func TestDemoDoesWhatItSays(t *testing.T) {
	stdout := startDemo(t)
	reply := shell(t, await(t, stdout, `\n(curl .*)\n`))
	e2e.Holds(t, reply, "Ana Duarte", "[REDACTED]", "[REDACTED:email]")
	e2e.Lacks(t, reply, "password_hash", "555-")

	s := &e2e.Server{URL: await(t, stdout, `"url": "(.*)"`)}
	analyst, support := s.Connect(t, await(t, stdout, `(?s)analyst.*?Bearer (\S+)"`)), s.Connect(t, await(t, stdout, `(?s)shop-support.*?Bearer (\S+)"`))
	analyst.Call(t, "shop_query", e2e.Args{"sql": "SELECT * FROM customers"}).WantError(t, "forbidden.policy")
	e2e.Holds(t, analyst.Call(t, "shop_query", e2e.Args{"sql": "SELECT * FROM products"}).JSON, "cost_cents")
	e2e.Holds(t, support.Call(t, "shop_execute", e2e.Args{"sql": "UPDATE orders SET status = 'cancelled' WHERE id = 40"}).JSON, `"rowsAffected":1`)
	e2e.Want(t, "validate's exit code", e2e.Run(t, "validate", "--live", "--strict", "-c", await(t, stdout, `beside it: (.*)\n`)).Code, 0)
}

func TestTheDemosApproval(t *testing.T) {
	stdout := startDemo(t)
	id := approvalID.FindStringSubmatch(shell(t, await(t, stdout, `(?s)through an approval.*?\n(curl [^\n]*)\n`)))[1]
	e2e.Want(t, "the status", approve(await(t, stdout, `Open (\S+) and`), id, await(t, stdout, `manager with\n(\S+)\n`)).status, http.StatusOK)
	e2e.Holds(t, shell(t, strings.Replace(await(t, stdout, `\n(curl .*"ID".*)\n`), `"ID"`, `"`+id+`"`, 1)), `rowsAffected\":6`)
}
