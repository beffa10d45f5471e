package tsimport

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

var (
	fileReference = lazy.Regexp(`(\$\{file:)([^}]+?)((?::-[^}]*)?\})`)
	// pathValue splits a value into a prefix, the path that it or its fallback holds, and the rest.
	pathValue = lazy.Regexp(`^((?:sqlite://)?(?:\$\{env:\w+:-(?:sqlite://)?)?)(.*?)(\}?)$`)
)

// relocate keeps each path leading to the same file. A script's paths start at the
// working directory, and the new file's start at its own folder.
func (t *translation) relocate(destination string) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	home := cwd
	if destination != "" && !strings.HasPrefix(filepath.Base(destination), "mcpolyglot.config.") {
		if home, err = filepath.Abs(filepath.Dir(destination)); err != nil {
			return err
		}
	}
	move := func(n *draft.Node, path string) string {
		if path == "" || strings.Contains(path, "://") || strings.ContainsAny(path[:1], "~$:") {
			return path
		}
		target := path
		if !filepath.IsAbs(path) {
			target = filepath.Join(cwd, path)
			t.note(n, "The path %s now starts at the new file's folder, not at the working directory.", path)
			if home == cwd {
				return path
			}
		} else if !inside(filepath.Dir(t.script), path) || destination == "" {
			return path
		}
		if relative, err := filepath.Rel(home, target); err == nil {
			return filepath.ToSlash(relative)
		}
		return target
	}

	paths := []*draft.Node{t.config.Get("audit", "path")}
	for _, source := range t.config.Get("sources").Items() {
		paths = append(paths, source.Get("spec"))
		if source.Get("kind").Text() == string(schema.SQLite) {
			paths = append(paths, source.Get("url"))
		}
	}
	for _, n := range paths {
		if parts := pathValue().FindStringSubmatch(n.Text()); n != nil && parts != nil {
			n.Value.Text = parts[1] + move(n, parts[2]) + parts[3]
		}
	}
	t.config.Walk(func(n *draft.Node) {
		n.Value.Text = fileReference().ReplaceAllStringFunc(n.Text(), func(reference string) string {
			parts := fileReference().FindStringSubmatch(reference)
			return parts[1] + move(n, parts[2]) + parts[3]
		})
	})
	return nil
}

func inside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
