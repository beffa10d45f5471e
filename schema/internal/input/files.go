package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// PathVariable names the config when no flag does. It may list several paths, as PATH does.
const PathVariable = "MCPOLYGLOT_CONFIG"

const maxFileBytes = 256 << 20

var (
	dataExtensions = []string{".cue", ".yaml", ".yml", ".json"}
	allExtensions  = slices.Concat(dataExtensions, tree.ScriptExtensions)
)

// misnamed matches a file that was likely meant to be part of its folder's config.
var misnamed = lazy.Regexp(`(?i)^[^.].*\.((cue|ya?ml|json)\.txt|yam|ymal|yalm|ylm|jsn|jsonc|json5)$`)

// ErrNoConfig means that no path was given and discovery found none.
var ErrNoConfig = errors.New("no config found: name one with -c or " + PathVariable +
	", put mcpolyglot.yaml in this folder, or make one with `mcpolyglot init`")

// Discover returns the paths that Load reads when it is given none.
func Discover() ([]string, error) {
	if paths := filepath.SplitList(os.Getenv(PathVariable)); len(paths) > 0 {
		return paths, nil
	}
	for _, rank := range []struct {
		stem       string
		extensions []string
	}{{"mcpolyglot", dataExtensions}, {"mcpolyglot.config", allExtensions}} {
		var found []string
		for _, extension := range rank.extensions {
			if _, err := os.Stat(rank.stem + extension); err == nil {
				found = append(found, rank.stem+extension)
			}
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("found %s; remove all but one, or choose with -c", strings.Join(found, " and "))
		}
		if len(found) == 1 {
			return found, nil
		}
	}
	return nil, ErrNoConfig
}

// Open reads the files that paths name, each once.
func (r *Reader) Open(paths []string) []*tree.File {
	var files []*tree.File
	for _, path := range paths {
		for _, f := range r.list(tree.ExpandHome(path)) {
			if slices.Contains(r.Files, tree.Absolute(f.Name)) {
				continue
			}
			r.Files = append(r.Files, tree.Absolute(f.Name))
			var err error
			if f.Data, err = tree.ReadFile(f.Name, maxFileBytes); err != nil {
				r.fileError(f, "cannot be read: %v", err)
				continue
			}
			files = append(files, f)
		}
	}
	return files
}

func (r *Reader) list(path string) []*tree.File {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []*tree.File{{Name: path}}
	}
	r.Folders = append(r.Folders, tree.Absolute(path))
	entries, err := os.ReadDir(path)
	var files []*tree.File
	for _, entry := range entries {
		f := &tree.File{Name: filepath.Join(path, entry.Name()), InFolder: true}
		switch {
		case entry.IsDir():
		case belongsToFolder(f):
			files = append(files, f)
		case misnamed().MatchString(entry.Name()):
			r.Warnf(&tree.Node{File: f}, "this file is not read; if it is part of the config, end its name in %s", problem.AnyOf(dataExtensions))
		}
	}
	if err != nil {
		r.fileError(&tree.File{Name: path}, "cannot be read: %v", err)
	} else if len(files) == 0 {
		r.fileError(&tree.File{Name: path}, "this folder holds no %s file", problem.AnyOf(dataExtensions))
	}
	return files
}

func belongsToFolder(f *tree.File) bool {
	name := strings.ToLower(filepath.Base(f.Name))
	if strings.HasSuffix(name, "_tool.cue") || strings.HasSuffix(name, "_test.cue") {
		return false
	}
	if f.IsScript() {
		return strings.HasPrefix(name, tree.LegacyPrefix)
	}
	return name[0] != '.' && slices.Contains(dataExtensions, f.Extension())
}

func (r *Reader) fileError(f *tree.File, format string, args ...any) {
	r.Add(problem.Problem{Origin: policy.Origin{File: f.Name}, Message: fmt.Sprintf(format, args...)})
}
