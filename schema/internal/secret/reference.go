package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

const (
	keychainService = "mcpolyglot"
	maxSecretBytes  = 1 << 20
)

// reference matches ${kind:name} and ${kind:name:-fallback}. A fallback may hold references that have none.
var reference = lazy.Regexp(`\$\{(env|file|keychain):([^}]+?)(:-(?:\$\{[^}]*\}|[^}])*)?\}`)

// ErrNotRead is the error of a reference that has no fallback, while secrets are skipped.
var ErrNotRead = errors.New("secrets are not read")

// HasReference reports whether text holds a secret reference.
func HasReference(text string) bool {
	return strings.Contains(text, "${") && reference().MatchString(text)
}

// WithoutFallbacks returns text with the fallbacks taken out of its references, and whether it is nothing but one reference.
func WithoutFallbacks(text string) (bare string, sole bool) {
	return reference().ReplaceAllString(text, "$${$1:$2}"), text != "" && reference().FindString(text) == text
}

// References returns the references in a text, as they are written.
func References(text string) []string { return reference().FindAllString(text, -1) }

// Blanked returns text with a stand-in for each reference.
func Blanked(text, standIn string) string { return reference().ReplaceAllLiteralString(text, standIn) }

// Expand replaces the secret references in text. A relative ${file:} path starts at the working directory.
func Expand(text string) (string, error) {
	return new(Reader).Expand(text, &tree.File{})
}

// Reader reads the secrets of one config.
type Reader struct {
	Skip  bool     // read none: a reference takes its fallback, or fails with ErrNotRead
	Files []string // those that were read; absolute
}

// Expand replaces the references in a text of a file.
func (r *Reader) Expand(text string, holder *tree.File) (string, error) {
	var failures []error
	expanded := reference().ReplaceAllStringFunc(text, func(match string) string {
		parts := reference().FindStringSubmatch(match)
		value, err := r.read(parts[1], parts[2], holder)
		_, absent := errors.AsType[absentError](err)
		if fallback, ok := strings.CutPrefix(parts[3], ":-"); ok && value == "" && (err == nil || absent) {
			value, err = r.Expand(fallback, holder)
		}
		failures = append(failures, err)
		return value
	})
	return expanded, errors.Join(failures...)
}

// absentError is a secret that does not exist, so that a fallback may stand in for it.
type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

func (r *Reader) read(kind, name string, holder *tree.File) (string, error) {
	switch {
	case r.Skip:
		return "", absentError{ErrNotRead}
	case kind == "env":
		if value, ok := os.LookupEnv(name); ok {
			return value, nil
		}
		return "", absentError{fmt.Errorf("the environment variable %s is not set; set it, or give a fallback as in ${env:%[1]s:-value}%s", name, dotEnvHint(holder))}
	case kind == "file":
		path := holder.Resolve(name)
		r.Files = append(r.Files, path)
		data, err := tree.ReadFile(path, maxSecretBytes)
		if err == nil {
			data, err = tree.DecodeText(data)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return "", absentError{fmt.Errorf("the secret file %s does not exist", path)}
		} else if err != nil {
			return "", fmt.Errorf("the secret file %s cannot be read: %w", path, err)
		}
		return strings.TrimSpace(string(data)), nil
	}
	value, err := keyring.Get(keychainService, name)
	if err != nil {
		return "", absentError{fmt.Errorf("the keychain has no entry for service %q and account %q (%v); add it, or use ${env:} or ${file:}", keychainService, name, err)}
	}
	return value, nil
}

// dotEnvHint is for those who expect a .env file to be read. It is not: a checked-out folder must not choose the environment.
func dotEnvHint(holder *tree.File) string {
	path := filepath.Join(filepath.Dir(holder.Name), ".env")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return fmt.Sprintf(". The file %s is not read; load it first, as with `set -a; . %[1]s`", tree.Absolute(path))
}
