package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/token"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zalando/go-keyring"
)

const (
	keychainService = "mcpolyglot"
	maxSecretBytes  = 1 << 20
)

// reference matches ${kind:name} and ${kind:name:-fallback}. A fallback may hold references that have none.
var reference = regexp.MustCompile(`\$\{(env|file|keychain):([^}]+?)(:-(?:\$\{[^}]*\}|[^}])*)?\}`)

var errNotRead = errors.New("secrets are not read")

// HasReference reports whether text holds a secret reference.
func HasReference(text string) bool {
	return strings.Contains(text, "${") && reference.MatchString(text)
}

// WithoutFallbacks returns text with the fallbacks taken out of its references, and whether it is nothing but one reference.
func WithoutFallbacks(text string) (bare string, sole bool) {
	return reference.ReplaceAllString(text, "$${$1:$2}"), text != "" && reference.FindString(text) == text
}

// Expand replaces the secret references in text. A relative ${file:} path starts at the working directory.
func Expand(text string) (string, error) {
	return (&loader{}).expand(text, &file{})
}

func (l *loader) expand(text string, holder *file) (string, error) {
	var failures []error
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		value, err := l.readSecret(parts[1], parts[2], holder)
		_, absent := errors.AsType[absentError](err)
		if fallback, ok := strings.CutPrefix(parts[3], ":-"); ok && value == "" && (err == nil || absent) {
			value, err = l.expand(fallback, holder)
		}
		failures = append(failures, err)
		return value
	})
	return expanded, errors.Join(failures...)
}

// absentError is a secret that does not exist, so that a fallback may stand in for it.
type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

func (l *loader) readSecret(kind, name string, holder *file) (string, error) {
	switch {
	case l.options.SkipSecrets:
		return "", absentError{errNotRead}
	case kind == "env":
		if value, ok := os.LookupEnv(name); ok {
			return value, nil
		}
		return "", absentError{fmt.Errorf("the environment variable %s is not set; set it, or give a fallback as in ${env:%[1]s:-value}%s", name, dotEnvHint(holder))}
	case kind == "file":
		path := holder.resolve(name)
		l.read = append(l.read, path)
		data, err := readFile(path, maxSecretBytes)
		if err == nil {
			data, err = decodeText(data)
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
func dotEnvHint(holder *file) string {
	path := filepath.Join(filepath.Dir(holder.name), ".env")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return fmt.Sprintf(". The file %s is not read; load it first, as with `set -a; . %[1]s`", absolute(path))
}

// replaceReferences reads the secrets that a value names, and reports whether the value is now known.
// Where the shape takes no text, the secret is read as the number or boolean that it spells.
func (l *loader) replaceReferences(n *node, s *shape) bool {
	if n.kind != stringNode || n.written != "" || !HasReference(n.text) || len(s.scalars) == 0 {
		return !n.unknown
	}
	n.written = n.text
	l.references[n.path()] = NewSecret(n.written)
	text, err := l.expand(n.text, n.file)
	if l.options.SkipSecrets && (err == nil || !s.takes("string")) && l.assume(n, s) {
		return true
	}
	switch {
	case errors.Is(err, errNotRead):
		// The reference itself stands in for text; anything else falls to its default.
		n.unknown, n.invalid = true, !s.takes("string")
	case err != nil:
		l.reject(n, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	case s.takes("string"):
		n.text = text
	default:
		value := scalarOf(text)
		n.kind, n.text = nodeKind(value.Kind), value.Text
	}
	return err == nil
}

// assume records a value that stands in for a secret, and reports whether it gave it its widest.
func (l *loader) assume(n *node, s *shape) bool {
	holder := n
	var keys []string
	for at := n; at.parent != nil; at = at.parent {
		if keys = append(keys, at.key); at.parent.kind == listNode {
			holder, keys = at.parent, nil
		}
	}
	slices.Reverse(keys)
	l.assumed = append(l.assumed, Assumption{keys, NewSecret(string(holder.appendJSON(nil, (*node).asWritten)))})
	if !l.options.AssumeWidest {
		return false
	}
	if n.key == "role" && len(keys) == 3 {
		l.errorf(n, "a role that comes from a reference cannot be compared; write the role itself")
	}
	if holder.key == "scopes" {
		n.text = scopeNames[0]
		for _, name := range scopeNames[1:] {
			holder.add(&node{kind: stringNode, text: name})
		}
		return true
	}
	for _, alternative := range s.scalars {
		if most := alternative.bounds[token.LEQ]; most != nil {
			n.kind, n.text = numberNode, most.text
			return true
		}
	}
	return false
}

func scalarOf(text string) Scalar {
	trimmed := strings.TrimSpace(text)
	if value := jsontext.Value(trimmed); value.IsValid() {
		switch value.Kind() {
		case '0':
			return Scalar{Number, trimmed}
		case 't', 'f':
			return Scalar{Bool, trimmed}
		}
	}
	return Scalar{String, text}
}

func (l *loader) refuseReferences(n *node) {
	if n.kind == stringNode && HasReference(n.text) {
		l.reject(n, "a secret reference cannot stand in a policy or a test, which must read the same everywhere; "+
			"write the value itself, or in a row filter use :name and put the reference in the agent's attributes")
	}
	for _, kid := range n.kids {
		l.refuseReferences(kid)
	}
}
