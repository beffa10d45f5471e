package serve

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestCreatedTokenWorksAsPrinted(t *testing.T) {
	out := e2e.Run(t, "token", "create", "bot").Stdout
	parts := regexp.MustCompile(`^token.*: (mcpg_[\w-]{43})\nsha256: (\w{64})\n\n((?s).*)`).FindStringSubmatch(out)
	if parts == nil {
		t.Fatal(out)
	}
	for _, end := range []string{"", "\n", "\r\n"} {
		e2e.Want(t, "its hash", e2e.Command{Args: []string{"token", "hash"}, Stdin: parts[1] + end}.Run(t).Stdout, parts[2]+"\n")
	}
	s := e2e.HTTP(t, e2e.YAML(t, source(testdb.SQLite.New(t, shopScript))+parts[3]+"    sources: {db: {}}"))
	e2e.Holds(t, query(s, parts[1], "SELECT note FROM orders").JSON, "seven")
}

func TestCommands(t *testing.T) {
	config := e2e.YAML(t, source(testdb.SQLite.New(t, shopScript))+"audit: {console: false}\nagents:\n"+agent("reader", "{db: {policy: {tables: {payroll: none}}}}"))
	const salary = `{"sql":"SELECT salary FROM payroll"}`
	for _, c := range []struct {
		args         []string
		fails        bool
		holds, lacks string
	}{
		{[]string{"tools", "-c", config}, false, "db_execute", "db.execute"},
		{[]string{"tools", "-c", config, "--agent", "reader"}, false, "read-only", "read-write"},
		{[]string{"call", "-c", config, "db.query", salary}, false, `{"salary":5000}`, "mcpolyglot:"},
		{[]string{"call", "-c", config, "db_list_tables"}, false, "payroll", "mcpolyglot:"},
		{[]string{"call", "-c", config, "--agent", "reader", "db_query", salary}, true, "forbidden.policy", "5000"},
		{[]string{"call", "-c", config, "db_query", "SELECT 1"}, true, "not JSON", "rows"},
		{[]string{"call", "-c", config, "nothing"}, true, "Unknown tool: nothing", "rows"},
		{[]string{"serve", "-c", config, "--agent", "raeder"}, true, `no agent "raeder"`, "started"},
		{[]string{"serve", "-c", config, "--agent", "reader", "--http"}, true, "stdio", "started"},
		{[]string{"serve", "--port", "70000"}, true, "--port", "started"},
		{[]string{"token", "hash"}, true, "empty", "e3b0"},
		{[]string{"frobnicate"}, true, "frobnicate", "goroutine"},
		{[]string{"help", "serve"}, false, "--http", "token create"},
	} {
		out := e2e.Run(t, c.args...)
		text, silent, code := out.Stdout, out.Stderr, 0
		if c.fails {
			text, silent, code = out.Stderr, out.Stdout, 1
		}
		if out.Code != code || silent != "" || strings.HasPrefix(text, "mcpolyglot: ") != c.fails {
			t.Errorf("%q: %+v", c.args, out)
		}
		e2e.Holds(t, text, c.holds)
		e2e.Lacks(t, text, c.lacks)
	}
}
