package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// LegacyPrefix starts the name of the TypeScript tool's config.
const LegacyPrefix = "mcpolyglot.config."

// ScriptExtensions end the names of the configs that are programs.
var ScriptExtensions = []string{".ts", ".mts", ".js", ".mjs", ".cjs"}

// File is one input of a config.
type File struct {
	Name     string // as the user gave it
	Data     []byte
	InFolder bool            // it was not named itself
	Imported bool            // by a script
	Origins  []policy.Origin // of each line of a script's translation
}

func (f *File) Extension() string { return strings.ToLower(filepath.Ext(f.Name)) }

func (f *File) IsScript() bool { return slices.Contains(ScriptExtensions, f.Extension()) }

// IsLegacy reports whether the file is one of the TypeScript tool's own.
func (f *File) IsLegacy() bool {
	named := strings.HasPrefix(strings.ToLower(filepath.Base(f.Name)), LegacyPrefix) && f.Extension() != ".cue"
	return named || f.IsScript() || f.Imported
}

// Resolve makes a path that the file holds absolute.
func (f *File) Resolve(path string) string {
	path = ExpandHome(path)
	if !filepath.IsAbs(path) && !f.IsLegacy() {
		path = filepath.Join(filepath.Dir(f.Name), path)
	}
	return Absolute(path)
}

// ExpandHome reads a leading ~/ as the home folder. No shell does so for a config, or for the arguments that an MCP client gives.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, rest)
}

// Absolute returns a path from the root, or the path itself if there is no working directory.
func Absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// ReadFile reads a file of at most limit bytes. Its errors leave out the path.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	var data []byte
	info, err := f.Stat()
	if err == nil && info.Size() <= limit {
		data, err = io.ReadAll(io.LimitReader(f, limit+1))
	}
	if err == nil && max(info.Size(), int64(len(data))) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", limit>>20)
	}
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// DecodeText reads UTF-8, or what a byte order mark announces.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	}
	return text, nil
}
