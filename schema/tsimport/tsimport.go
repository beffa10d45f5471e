// Package tsimport reads the TypeScript tool's configs. It bundles a script with esbuild and
// runs it in goja, with no network, no writes and no sight of the environment.
package tsimport

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Script is the loader's Options.Script: it returns a script as CUE, and the origin of each line.
func Script(path string) ([]byte, []policy.Origin, error) {
	t, err := read(path)
	if err != nil {
		return nil, nil, err
	}
	source, origins := t.config.Source()
	return source, origins, nil
}

// Import returns a config as a file to keep, and what will differ under it.
// Destination is where that file will be, or empty when that is not known.
func Import(path string, format draft.Format, destination string) ([]byte, []schema.Problem, error) {
	t, err := read(path)
	if err != nil {
		return nil, nil, err
	}
	t.upgrade()
	source, origins := t.config.Source()
	const standIn = "imported.js" // the loader asks Script only for a script, and path may be JSON
	resolved, err := schema.LoadBytes(standIn, nil, schema.Options{
		SkipSecrets: true,
		Script:      func(string) ([]byte, []policy.Origin, error) { return source, origins, nil },
	})
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		for i := range problems {
			if problems[i].File == standIn {
				problems[i].File = path
			}
		}
	}
	if err != nil {
		return nil, nil, err
	}
	t.compare(resolved)
	if err := t.relocate(destination); err != nil {
		return nil, nil, err
	}
	text, err := t.config.Write(format)
	return text, t.notes, err
}

// translation is a script's config in today's language.
type translation struct {
	script string // absolute
	config *draft.Node
	notes  []schema.Problem
}

var extensions = []string{".ts", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"}

func read(path string) (*translation, error) {
	if !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("%s: import reads %s files. A YAML or CUE config needs no import", path, strings.Join(extensions, ", "))
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	script, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	b, err := newBundle(script)
	if err != nil {
		return nil, err
	}
	r := &run{path: shownPath(script), bundle: b, vm: goja.New()}
	config, err := r.evaluate()
	if err != nil {
		return nil, err
	}
	t := &translation{script: script, config: config, notes: r.notes}
	t.requireAddresses()
	t.keepFilesOut(r.filesRead)
	return t, nil
}

func (t *translation) note(n *draft.Node, format string, args ...any) {
	note := schema.Problem{Message: fmt.Sprintf(format, args...)}
	if n != nil {
		note.Origin = n.Origin
	}
	t.notes = append(t.notes, note)
}

func errorAt(at policy.Origin, format string, args ...any) schema.Problems {
	return schema.Problems{{Origin: at, Message: fmt.Sprintf(format, args...)}}
}
