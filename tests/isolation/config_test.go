//go:build linux

package isolation

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const (
	tooMuchMemory = "limit of 128 MiB"
	lowMemory     = "MCPOLYGLOT_CONFIG_MIB=128"

	// endless takes little memory.
	endless = `import "list"
_n: list.Range(0, 1000, 1)
_x: [for a in _n for b in _n for c in _n if a+b+c < 0 {a}]
`
)

// greedy holds, by their names, files whose evaluation takes too much memory.
var greedy = map[string]string{
	"comprehensions.cue":   "import \"list\"\n_n: list.Range(0, 1000, 1)\n_x: [for a in _n for b in _n for c in _n {a + b + c}]\n",
	"repeat.cue":           "import \"strings\"\nserver: name: strings.Repeat(strings.Repeat(\"x\", 1000000), 100000)\n",
	"doubling.cue":         doubling(),
	"mcpolyglot.config.ts": `export default {server: {name: "x".repeat(5e9)}, sources: []}`,
	"flat.yaml":            "x: [" + strings.Repeat("0,", 10<<20) + "0]",
}

func doubling() string {
	text := "_0: \"xxxxxxxx\"\n"
	for i := range 40 {
		text += fmt.Sprintf("_%d: _%d + _%[2]d\n", i+1, i)
	}
	return text + "server: name: _40\n"
}

func TestACommandRefusesAGreedyConfig(t *testing.T) {
	capped := []string{"prlimit", fmt.Sprint("--data=", memoryCap)}
	for name, text := range greedy {
		path := e2e.WriteFile(t, name, text)
		commands := [][]string{{"validate", "-c", path}}
		if strings.HasSuffix(name, ".ts") {
			commands = append(commands, []string{"import", path}, []string{"serve", "-c", path}, []string{"diff", path, path})
		}
		for _, args := range commands {
			out := e2e.Command{Args: args, Env: []string{lowMemory}, Wrapper: capped}.Run(t)
			e2e.Holds(t, name+": "+out.Stdout+out.Stderr, tooMuchMemory)
			e2e.Want(t, name+": the exit code", out.Code, 1)
		}
	}
	out := e2e.Command{Args: []string{"validate", "-c", e2e.WriteFile(t, "endless.cue", endless)}, Env: []string{"MCPOLYGLOT_CONFIG_SECONDS=1"}}.Run(t)
	e2e.Holds(t, out.Stdout+out.Stderr, "limit of 1s")
}

// serveFolder serves a folder that holds main.yaml, and returns the address of its metrics too.
func serveFolder(t *testing.T, env ...string) (g *gateway, metrics string) {
	db := testdb.SQLite.New(t, shop)
	port, err := testdb.FreePort()
	testdb.Require(t, err)
	text := noLimit + fmt.Sprintf("metrics: {listen: \"127.0.0.1:%d\"}\n", port) + config(db, db.URL, "")
	return serveFile(t, filepath.Dir(e2e.WriteFile(t, "main.yaml", text)), env...), fmt.Sprintf("http://127.0.0.1:%d/metrics", port)
}

func (g *gateway) write(t *testing.T, name, text string) {
	testdb.Require(t, os.WriteFile(filepath.Join(g.config, name), []byte(text), 0o600))
}

// revoke removes a file and agent a's token together, and waits for that to take effect.
func (g *gateway) revoke(t *testing.T, remove string) {
	text, err := os.ReadFile(filepath.Join(g.config, "main.yaml"))
	testdb.Require(t, err)
	testdb.Require(t, os.Remove(filepath.Join(g.config, remove)))
	g.write(t, "main.yaml", strings.Replace(string(text), e2e.Hash("a"), e2e.Hash("another"), 1))
	e2e.Eventually(t, "the token is refused", func() bool { return g.query("a", countOrders).status == http.StatusUnauthorized })
	g.wantServed(t, "b")
}

func TestAGreedyConfigNeverHarmsTheServer(t *testing.T) {
	for name, text := range greedy {
		t.Run(name, func(t *testing.T) {
			g, _ := serveFolder(t, lowMemory)
			g.write(t, name, text)
			g.write(t, "touch.yaml", "{}") // a new script alone is not watched
			g.awaitLog(t, tooMuchMemory)
			g.wantServed(t, "a")
			g.wantPeakUnder(t, 100)
			g.revoke(t, name)
		})
	}
}

func TestANewerFileSupersedesAStuckReload(t *testing.T) {
	g, metricsURL := serveFolder(t, "MCPOLYGLOT_CONFIG_SECONDS=600", "MCPOLYGLOT_CONFIG_MIB=4000")
	metrics := func() string {
		response, err := http.Get(metricsURL)
		testdb.Require(t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	g.write(t, "endless.cue", endless)
	g.awaitLog(t, "config.reload_slow")
	e2e.Eventually(t, "the metrics show it", func() bool { return strings.Contains(metrics(), "\nmcpolyglot_config_reload_slow 1") })
	g.wantServed(t, "a")

	g.revoke(t, "endless.cue")
	e2e.Holds(t, g.Stderr.String(), "config.reload_superseded")
	e2e.Holds(t, metrics(), "\nmcpolyglot_config_reload_slow 0")
	e2e.Eventually(t, "no evaluation is left running", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", g.Pid))
		children := ""
		for _, list := range lists {
			text, _ := os.ReadFile(list)
			children += string(text)
		}
		return children == ""
	})
}
