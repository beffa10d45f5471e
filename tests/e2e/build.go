// Package e2e builds the mcpolyglot binary and drives it as a user would, with the official MCP client.
package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Root returns the module's folder.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// Build returns the path of the binary, or MCPOLYGLOT_BINARY when that is set.
// All test packages build to one path, so Go links it only when the sources have changed.
var Build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("MCPOLYGLOT_BINARY"); path != "" {
		return path, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "e2e")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, ".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", dir, "./cmd/mcpolyglot")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building mcpolyglot: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(dir, "mcpolyglot"))
})

// dependOnSources reads the product's folders, so that `go test` reuses no result from before an edit.
func dependOnSources(root string) error {
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil {
		return err
	}
	for _, dir := range []string{"cmd", "connectors", "gateway", "internal", "schema"} {
		err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}

// Binary returns the path of the built program.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := Build()
	check(t, err)
	return path
}

// Shared returns a path under ../shared, which holds outside data. Without it the test is skipped.
func Shared(t testing.TB, path string) string {
	t.Helper()
	root, err := Root()
	check(t, err)
	path = filepath.Join(root, "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		fmt.Fprintf(os.Stderr, "NOT TESTED: %s: %v\n", t.Name(), err)
		t.Skip(err)
	}
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
