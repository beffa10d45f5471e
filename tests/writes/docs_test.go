package writes

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var update = flag.Bool("update", false, "write the replies into docs/writes.md")

// In the page's examples, a line "> tool arguments" or "$ command" is followed by what it gives.
func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	const path, shownID = "../../docs/writes.md", "q3xk7mfa2tz5wbn4c6rd"
	page, err := os.ReadFile(path)
	testdb.Require(t, err)
	block := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1])
	}
	command := e2e.Command{Config: e2e.YAML(t, block("yaml")), Env: []string{
		"SHOP_URL=" + testdb.SQLite.New(t, block("sql")).URL, "ANN_HASH=" + e2e.Hash("ann"), "MCPOLYGLOT_APPROVER_TOKEN=ann", "TZ=UTC"}}
	client := command.Stdio(t)

	id := shownID
	fresh := regexp.MustCompile("(?m)^[>$] .*\n(\n|[^>$`\n].*\n)*").ReplaceAllStringFunc(string(page), func(example string) string {
		line, _, _ := strings.Cut(example, "\n")
		name, args, _ := strings.Cut(strings.ReplaceAll(line[2:], shownID, id), " ")
		var got string
		if line[0] == '$' {
			command.Args = strings.Fields(args)
			got = command.Run(t).Stdout
		} else {
			var decoded e2e.Args
			testdb.Require(t, json.Unmarshal([]byte(args), &decoded))
			reply := client.Call(t, name, decoded)
			if reply.Code == "approval_required" {
				id = idOf(t, reply)
			}
			got = cmp.Or(reply.JSON, reply.Text) + "\n"
		}
		got = regexp.MustCompile(`\d{4}-\d\d-\d\d(.)\d\d:\d\d(?:(:)\d\d)?`).ReplaceAllString(got, "2027-01-31${1}10:30${2}")
		got = line + "\n" + strings.NewReplacer(id, shownID, "10:30:", "10:30:00").Replace(got)
		if got != example && !*update {
			t.Errorf("got\n%sbut the page has\n%sRun this test with -update.", got, example)
		}
		return got
	})
	if id == shownID {
		t.Error("no example asked for approval")
	}
	if *update {
		testdb.Require(t, os.WriteFile(path, []byte(fresh), 0o644))
	}
}
