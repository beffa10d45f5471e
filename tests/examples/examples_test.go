// Package examples runs each folder of examples/ against a real database.
package examples

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var root, _ = filepath.Abs("../..")

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func newShop(t *testing.T) []string {
	return []string{"SHOP_URL=" + testdb.Postgres15.New(t, read(t, filepath.Join(root, "examples/shop.sql"))).URL, "MCPOLYGLOT_KEY=" + strings.Repeat("k", 32)}
}

// example checks a config with and without its database, and returns how to call it as an agent.
func example(t *testing.T, dir string) func(agent, tool, args string) e2e.Reply {
	config, env := filepath.Join(root, "examples", dir), newShop(t)
	for _, command := range []e2e.Command{{Args: []string{"validate", "--strict"}}, {Args: []string{"doctor"}, Env: env}} {
		command.Config = config
		if out := command.Run(t); out.Code != 0 {
			t.Fatalf("%v: %+v", command.Args, out)
		}
	}
	return func(agent, tool, args string) e2e.Reply {
		out := e2e.Command{Config: config, Env: env, Args: []string{"call", "--agent=" + agent, tool, args}}.Run(t)
		if out.Stdout == "" {
			return e2e.Reply{IsError: true, Text: out.Stderr}
		}
		return e2e.ParseReply(strings.TrimSpace(out.Stdout), out.Code != 0)
	}
}

func sql(text string) string { return fmt.Sprintf(`{"sql": %q}`, text) }

func wantRows(t *testing.T, reply e2e.Reply, want string) {
	t.Helper()
	if got := fmt.Sprint(reply.Table(t).Text()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func wantRefusal(t *testing.T, reply e2e.Reply, phrase string) {
	t.Helper()
	if !reply.IsError || !strings.Contains(reply.Text, phrase) {
		t.Errorf("want a refusal with %q, got %s", phrase, reply.Text)
	}
}

func TestAnalytics(t *testing.T) {
	call := example(t, "analytics")
	wantRows(t, call("", "shop_query", sql("SELECT country, sum(total) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 1")), "[[NO 195.50] [PT 19.90]]")
	wantRows(t, call("", "shop_query", sql("SELECT * FROM customers WHERE id = 1")), "[[1 7 Ingrid [REDACTED] NO]]")
	wantRefusal(t, call("", "shop_query", sql("SELECT * FROM payroll")), "forbidden.policy")
	wantRefusal(t, call("", "shop_query", sql("DELETE FROM orders WHERE id = 1")), "forbidden.")
}

func TestAgents(t *testing.T) {
	call := example(t, "agents")
	ship := sql("UPDATE orders SET status = 'shipped' WHERE id = 2")
	wantRefusal(t, call("finance", "shop_execute", ship), "shop_execute")
	wantRows(t, call("chatbot", "shop_order_status", `{"id": 2}`), "[[open]]")
	if n := call("support", "shop_execute", ship).Table(t).RowsAffected; n != 1 {
		t.Errorf("support changed %d rows", n)
	}
	wantRows(t, call("chatbot", "shop_order_status", `{"id": 2}`), "[[shipped]]")
	wantRefusal(t, call("chatbot", "shop_query", sql("SELECT 1")), "shop_query")
	wantRows(t, call("finance", "shop_query", sql("SELECT salary FROM payroll")), "[[61000]]")
	wantRefusal(t, call("support", "shop_query", sql("SELECT salary FROM payroll")), "forbidden.policy")
}

func TestTenants(t *testing.T) {
	for _, dir := range []string{"tenants", "config-repo/policy"} {
		call := example(t, dir)
		orders := sql("SELECT o.id, n.name FROM orders o JOIN customers c ON c.id = o.customer_id JOIN countries n ON n.code = c.country ORDER BY 1")
		wantRows(t, call("acme", "shop_query", orders), "[[1 Norway] [2 Portugal]]")
		wantRows(t, call("globex", "shop_query", orders), "[[3 Norway]]")
		if n := call("globex", "shop_execute", sql("UPDATE orders SET status = 'lost' WHERE id = 1")).Table(t).RowsAffected; n != 0 {
			t.Errorf("%s: globex changed acme's order", dir)
		}
		wantRefusal(t, call("acme", "shop_query", sql("SELECT password_hash FROM customers")), "forbidden.policy")
	}
}

func shell(t *testing.T, dir, script string, env ...string) error {
	command := exec.Command("bash", "-ec", script)
	command.Dir = dir
	command.Env = slices.Concat(os.Environ(), env, []string{"PATH=" + filepath.Dir(e2e.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")})
	out, err := command.CombinedOutput()
	t.Logf("%s\n%s", script, out)
	return err
}

func TestReadme(t *testing.T) {
	env := newShop(t)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, filepath.Join(root, "examples/README.md")), -1)
	if len(blocks) != 2 || shell(t, root, blocks[0][1]) != nil || shell(t, root, blocks[1][1], env...) != nil {
		t.Error("a command failed")
	}
}
