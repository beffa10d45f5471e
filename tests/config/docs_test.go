package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

var fence = regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"([^\"]+)\")?\n(.*?)^```$")

func readPage(t *testing.T, name string) string {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// A block with a title is a file. A console block is run, and a line of "..." in it stands for any lines.
func TestTheDocsExamplesRun(t *testing.T) {
	for _, page := range []string{"config.md", "ci.md", "columns.md", "policy.md", "../README.md"} {
		dir, ran := t.TempDir(), 0
		for _, block := range fence.FindAllStringSubmatch(readPage(t, page), -1) {
			language, title, body := block[1], block[2], block[3]
			if title != "" {
				path := filepath.Join(dir, title)
				if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(body), 0o600) != nil {
					t.Fatal("cannot write ", path)
				}
			}
			if language != "console" {
				continue
			}
			for _, example := range strings.Split(body, "$ mcpolyglot ")[1:] {
				command, want, _ := strings.Cut(example, "\n")
				out := e2e.Command{Args: strings.Fields(command), Dir: dir}.Run(t)
				pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`+"\n", `(?:.*\n)*`)
				if got := out.Stderr + out.Stdout; !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
					t.Errorf("%s: mcpolyglot %s printed\n%.3000s\nand the page says\n%s", page, command, got, want)
				}
				ran++
			}
		}
		if ran == 0 {
			t.Errorf("%s has no example", page)
		}
	}
}

func TestTheReferenceNamesEveryKey(t *testing.T) {
	page := readPage(t, "config.md")
	keys := regexp.MustCompile(`(?m)^\t+([a-zA-Z$]\w*)[?!]?:`).FindAllStringSubmatch(e2e.Run(t, "schema").Stdout, -1)
	if len(keys) < 80 {
		t.Fatalf("found only %d keys in the schema", len(keys))
	}
	for _, key := range keys {
		if !regexp.MustCompile("[`.]" + regexp.QuoteMeta(key[1]) + "[`.:]").MatchString(page) {
			t.Errorf("docs/config.md does not mention %s", key[1])
		}
	}
}
