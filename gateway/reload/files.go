package reload

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A snapshot is the state of a config's files by path, with links followed. A missing file has nil.
type snapshot map[string]os.FileInfo

func look(config *schema.Resolved) snapshot {
	paths := slices.Clone(config.Files)
	for _, folder := range config.Folders {
		entries, _ := os.ReadDir(folder) // a missing folder shows as its missing files
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if slices.Contains([]string{".cue", ".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) && path != config.Audit.Path {
				paths = append(paths, path)
			}
		}
	}
	s := snapshot{}
	for _, path := range paths {
		// A pipe, as in -c <(...), cannot be read twice.
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			s[path] = info
		}
	}
	return s
}

func (s snapshot) equal(other snapshot) bool {
	return maps.EqualFunc(s, other, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
	})
}

func (s snapshot) changedSince(t time.Time) bool {
	for _, info := range s {
		if info != nil && info.ModTime().After(t) && info.ModTime().Before(time.Now()) {
			return true
		}
	}
	return false
}
