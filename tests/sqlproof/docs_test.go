package sqlproof

import (
	"cmp"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var update = flag.Bool("update", false, "write the replies into docs/tools.md")

// In the page's examples, a line "> tool arguments" is followed by the reply.
func TestTheManualsExamples(t *testing.T) {
	const path = "../../docs/tools.md"
	page, err := os.ReadFile(path)
	testdb.Require(t, err)
	block := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1])
	}
	db := testdb.SQLite.New(t, block("sql"))
	client := e2e.Command{Config: e2e.YAML(t, block("yaml")), Env: []string{"SHOP_URL=" + db.URL}}.Stdio(t)

	examples := 0
	fresh := regexp.MustCompile("(?m)^> shop_.*\n([^>`].*\n)?").ReplaceAllStringFunc(string(page), func(example string) string {
		call, shown, _ := strings.Cut(example, "\n")
		tool, args, _ := strings.Cut(call[len("> "):], " ")
		reply := client.Call(t, tool, arguments(t, args))
		got := cmp.Or(reply.JSON, reply.Text) + "\n"
		if examples++; got != shown && !*update {
			t.Errorf("%s\n got %sthe page has %sRun this test with -update.", call, got, shown)
		}
		return call + "\n" + got
	})
	if examples == 0 {
		t.Error("the page has no examples")
	}
	if *update {
		testdb.Require(t, os.WriteFile(path, []byte(fresh), 0o644))
	}
}
