package schema

import (
	"os"
	"path/filepath"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// LockName is the file that holds the sources' schemas, beside the config. The loader only finds it.
const LockName = "mcpolyglot.lock"

// findLock returns the first lock that stands beside one of the files, or else the place for one beside the first.
func findLock(files []*tree.File) (path string, exists bool) {
	for _, f := range files {
		path := filepath.Join(filepath.Dir(f.Name), LockName)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	if len(files) == 0 {
		return "", false
	}
	return filepath.Join(filepath.Dir(files[0].Name), LockName), false
}
