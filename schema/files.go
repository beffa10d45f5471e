package schema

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
)

// PathVariable names the config when no flag does. It may list several paths, as PATH does.
const PathVariable = "MCPOLYGLOT_CONFIG"

const (
	maxFileBytes = 256 << 20
	legacyPrefix = "mcpolyglot.config."
)

var (
	dataExtensions   = []string{".cue", ".yaml", ".yml", ".json"}
	scriptExtensions = []string{".ts", ".mts", ".js", ".mjs", ".cjs"}
	allExtensions    = slices.Concat(dataExtensions, scriptExtensions)
)

// ErrNoConfig means that no path was given and discovery found none.
var ErrNoConfig = errors.New("no config found: name one with -c or " + PathVariable +
	", put mcpolyglot.yaml in this folder, or make one with `mcpolyglot init`")

// A file is one input of a config.
type file struct {
	name     string // as the user gave it
	data     []byte
	inFolder bool     // it was not named itself
	imported bool     // by a script
	origins  []Origin // of each line of a script's translation
}

func (f *file) extension() string { return strings.ToLower(filepath.Ext(f.name)) }

func (f *file) script() bool { return slices.Contains(scriptExtensions, f.extension()) }

// legacy reports whether the file is one of the TypeScript tool's own.
func (f *file) legacy() bool {
	return f.script() || f.imported || strings.HasPrefix(strings.ToLower(filepath.Base(f.name)), legacyPrefix) && f.extension() != ".cue"
}

// resolve makes a path that the file holds absolute.
func (f *file) resolve(path string) string {
	path = ExpandHome(path)
	if !filepath.IsAbs(path) && !f.legacy() {
		path = filepath.Join(filepath.Dir(f.name), path)
	}
	return absolute(path)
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

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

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

// open reads the files that paths name, each once.
func (l *loader) open(paths []string) []*file {
	var files []*file
	for _, path := range paths {
		for _, f := range l.list(ExpandHome(path)) {
			if slices.Contains(l.read, absolute(f.name)) {
				continue
			}
			l.read = append(l.read, absolute(f.name))
			var err error
			if f.data, err = readFile(f.name, maxFileBytes); err != nil {
				l.fileError(f, "cannot be read: %v", err)
				continue
			}
			files = append(files, f)
		}
	}
	return files
}

func (l *loader) list(path string) []*file {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []*file{{name: path}}
	}
	l.folders = append(l.folders, absolute(path))
	entries, err := os.ReadDir(path)
	var files []*file
	for _, entry := range entries {
		if f := (&file{name: filepath.Join(path, entry.Name()), inFolder: true}); !entry.IsDir() && f.belongsToFolder() {
			files = append(files, f)
		}
	}
	if err != nil {
		l.fileError(&file{name: path}, "cannot be read: %v", err)
	} else if len(files) == 0 {
		l.fileError(&file{name: path}, "this folder holds no %s file", anyOf(dataExtensions))
	}
	return files
}

func (f *file) belongsToFolder() bool {
	name := strings.ToLower(filepath.Base(f.name))
	if strings.HasSuffix(name, "_tool.cue") || strings.HasSuffix(name, "_test.cue") {
		return false
	}
	if f.script() {
		return strings.HasPrefix(name, legacyPrefix)
	}
	return name[0] != '.' && slices.Contains(dataExtensions, f.extension())
}

func (l *loader) fileError(f *file, format string, args ...any) {
	l.add(Problem{Origin: Origin{File: f.name}, Message: fmt.Sprintf(format, args...)})
}

func readFile(path string, limit int64) ([]byte, error) {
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

// decodeText reads UTF-8, or what a byte order mark announces.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	}
	return text, nil
}
