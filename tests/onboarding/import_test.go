package onboarding

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const script = `import { defineConfig } from '@mcpolyglot/config';
console.log('this must not reach the protocol');
export default defineConfig({
  sources: [{
    id: 'sqlite.local', kind: 'sqlite', url: process.env.SHOP!, scopes: ['tables:read', 'query:raw'],
    perEntityTools: { enabled: true },
    policy: { denyColumns: ['users.password_hash'] },
  }],
});`

func TestScriptServesAsItIsAndImported(t *testing.T) {
	db, path := testdb.SQLite.New(t, shop), e2e.WriteFile(t, "mcpolyglot.config.ts", script)
	dir, env := filepath.Dir(path), []string{"SHOP=" + db.URL, "PATH="}
	wantShopGuarded(t, e2e.Command{Dir: dir, Env: env}.Stdio(t), "sqlite.local.query", "Ada")

	out := run(t, 0, e2e.Command{Args: []string{"import", path, "-o", "mcpolyglot.yaml"}, Dir: dir, Env: env})
	wantAll(t, out.Stderr, "mcpolyglot.config.ts:6: perEntityTools", "sqlite_local_")
	wantNone(t, read(t, filepath.Join(dir, "mcpolyglot.yaml"))+out.Stderr, db.URL)
	wantShopGuarded(t, e2e.Command{Dir: dir, Env: env}.Stdio(t), "sqlite_local_query", "Ada")
	run(t, 0, e2e.Command{Args: []string{"diff", path, "mcpolyglot.yaml", "--fail-on-widen"}, Dir: dir})
	wantAll(t, run(t, 1, e2e.Command{Args: []string{"import", path, "-o", path}}).Stderr, "being imported")
}

func TestErrorsPointIntoTheScript(t *testing.T) {
	path := e2e.WriteFile(t, "mcpolyglot.config.ts", strings.Replace(script, "policy:", "polcy:", 1))
	for _, args := range [][]string{{"validate"}, {"serve"}, {"import", path}} {
		out := run(t, 1, e2e.Command{Args: args, Dir: filepath.Dir(path), Env: []string{"SHOP=shop.db"}})
		wantAll(t, out.Stdout+out.Stderr, "mcpolyglot.config.ts:7: ", `did you mean "policy"`)
	}
}

// Each line of a page's sh blocks runs, in order, beside a SQLite shop and the page's ts block.
func TestDocumentedCommands(t *testing.T) {
	for _, page := range []string{"commands.md", "migrating.md"} {
		text, dir := read(t, "../../docs/"+page), t.TempDir()
		db := testdb.SQLite.New(t, shop)
		db.Exec(t, fmt.Sprintf("VACUUM INTO '%s'", filepath.Join(dir, "shop.db")))
		blocks := regexp.MustCompile("(?s)```(sh|ts|yaml)\n(.*?)```").FindAllStringSubmatch(text, -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, block := range blocks {
			switch block[1] {
			case "ts":
				if err := os.WriteFile(filepath.Join(dir, "mcpolyglot.config.ts"), []byte(block[2]), 0o644); err != nil {
					t.Fatal(err)
				}
			case "yaml":
				wantText(t, read(t, filepath.Join(dir, "mcpolyglot.yaml")), block[2])
			default:
				for line := range strings.Lines(block[2]) {
					var args []string
					for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)[1:] {
						args = append(args, strings.Trim(word, "'"))
					}
					run(t, 0, e2e.Command{Args: args, Dir: dir})
				}
			}
		}
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(got)); diff != "" {
		t.Errorf("%s\nwhole:\n%s", diff, got)
	}
}
