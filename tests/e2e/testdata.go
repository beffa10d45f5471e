package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// TestdataPath returns the path of something under the module's testdata folder.
func TestdataPath(t testing.TB, path ...string) string {
	t.Helper()
	root, err := Root()
	check(t, err)
	return filepath.Join(root, "testdata", filepath.Join(path...))
}

// Testdata returns the text of a file under the module's testdata folder.
func Testdata(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(TestdataPath(t, path...))
	check(t, err)
	return string(text)
}
