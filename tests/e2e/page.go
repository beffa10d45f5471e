package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	pageConfig = regexp.MustCompile("(?ms)^```yaml title=\"mcpolyglot.yaml\"\n(.*?)^```$")
	pageCall   = regexp.MustCompile(`(?m)^\$ mcpolyglot (call [^']+) '(.*)'\n(.*)$`)
)

// RunCalls writes the config of a page under docs/ into c.Dir, and checks each `mcpolyglot call`
// on the page against the line that follows it.
func (c Command) RunCalls(t testing.TB, page string) {
	t.Helper()
	root, err := Root()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(root, "docs", page))
	config, calls := pageConfig.FindSubmatch(text), pageCall.FindAllStringSubmatch(string(text), -1)
	if err != nil || config == nil || calls == nil {
		t.Fatalf("%s has no config or no call: %v", page, err)
	}
	if err := os.WriteFile(filepath.Join(c.Dir, "mcpolyglot.yaml"), config[1], 0o600); err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		c.Args = append(strings.Fields(call[1]), call[2])
		if out := c.Run(t); !strings.Contains("\n"+out.Stdout+out.Stderr, "\n"+call[3]+"\n") {
			t.Errorf("%s says\n%s\nbut it printed\n%s%s", page, call[0], out.Stdout, out.Stderr)
		}
	}
}
