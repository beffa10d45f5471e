package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/input"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/secret"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// Options change how a config is loaded.
type Options struct {
	// SkipSecrets reads no secret, for commands that connect to nothing. A reference then takes its
	// fallback; without one, it stands in for a text itself, and any other value takes its default.
	SkipSecrets bool
	// AssumeWidest makes a limit or scope whose reference is not read as wide as it could be,
	// so that it hides no change in the layers that it meets.
	AssumeWidest bool
	// SkipTests leaves the tests block unchecked, for commands that explain a config which fails it.
	SkipTests bool
	// DeferTests leaves it to the caller to run Resolved.Tests, if the config has a lock.
	DeferTests bool
	// Script translates a TypeScript or JavaScript config into CUE.
	Script input.Script
}

// Load reads files and folders, unifies them, meets the policies and runs the tests block.
// With no paths it uses Discover. A fault of the config comes back as Problems.
func Load(paths []string, options Options) (*Resolved, error) {
	if len(paths) == 0 {
		var err error
		if paths, err = Discover(); err != nil {
			return nil, err
		}
	}
	reader := input.NewReader(configLanguage(), options.Script, new(problem.Report))
	files := reader.Open(paths)
	lockPath, hasLock := findLock(files)
	resolved, err := load(reader, files, options, &Resolved{LockPath: lockPath, HasLock: hasLock})
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		resolved.Roots = append(resolved.Roots, tree.Absolute(path))
	}
	slices.Sort(resolved.Roots)
	return resolved, nil
}

// LoadBytes is Load for one file that is already in memory. The name gives its format and its folder.
func LoadBytes(filename string, data []byte, options Options) (*Resolved, error) {
	reader := input.NewReader(configLanguage(), options.Script, new(problem.Report))
	return load(reader, []*tree.File{{Name: filename, Data: data}}, options, new(Resolved))
}

// load fills in resolved: files → one tree → CUE's verdict and defaults → the meets → tests.
func load(reader *input.Reader, files []*tree.File, options Options, resolved *Resolved) (*Resolved, error) {
	report := reader.Report
	root := reader.Read(files)
	if root == nil {
		return nil, report.Problems.Sorted()
	}
	references := &language.References{Reader: secret.Reader{Skip: options.SkipSecrets}, Widest: options.AssumeWidest}
	configLanguage().Check(root, references, report)
	newFleet(root, resolved, options, report).resolve()
	if report.Failed() {
		return nil, report.Problems.Sorted()
	}
	resolved.Hash, resolved.Warnings = hashOf(root), report.Problems.Sorted()
	resolved.References, resolved.Assumed = references.Written, references.Assumed
	resolved.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(reader.Files, references.Files))))
	resolved.Folders = reader.Folders
	return resolved, nil
}

// hashOf digests the config as written, without the values that may be secrets.
func hashOf(root *tree.Node) string {
	sum := sha256.Sum256(root.AppendJSON(nil, func(n *tree.Node) string {
		switch {
		case n.Secret && n.Key != "hash":
			return fmt.Sprint(secret.References(n.Written))
		case n.Written != "":
			return n.Written
		}
		return n.Text
	}))
	return hex.EncodeToString(sum[:8])
}
