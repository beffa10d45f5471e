package schema_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

var (
	hashA = strings.Repeat("a1", 32)
	hashB = strings.Repeat("b2", 32)
)

// loadFiles writes an archive into the working directory and loads the paths, or else all its files in order.
// Text with no "-- name --" line is the file c.yaml.
func loadFiles(t *testing.T, options schema.Options, archive string, paths ...string) (*schema.Resolved, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	parsed := txtar.Parse([]byte(strings.NewReplacer("HASH_A", hashA, "HASH_B", hashB).Replace(strings.TrimPrefix(archive, "\n"))))
	if len(parsed.Files) == 0 {
		parsed.Files = []txtar.File{{Name: "c.yaml", Data: parsed.Comment}}
	}
	var all []string
	for _, f := range parsed.Files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(f.Name), 0o755), os.WriteFile(f.Name, f.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
		all = append(all, f.Name)
	}
	if len(paths) == 0 {
		paths = all
	}
	return schema.Load(paths, options)
}

func mustLoad(t *testing.T, archive string, paths ...string) *schema.Resolved {
	t.Helper()
	config, err := loadFiles(t, schema.Options{}, archive, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func access(g *schema.Grant, table string) string {
	rule, _ := g.Policy.Access(g.Source.NameOf(table, g.Policy))
	return rule.Access.String()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return abs
}
