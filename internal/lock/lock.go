// Package lock reads and writes mcpolyglot.lock, which holds each source's schema for reviews that cannot reach the source.
package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Version is the format that this release writes.
const Version = 1

// Lock is the content of the file.
type Lock struct {
	Path    string            `json:"-"` // where it was read from
	Version int               `json:"version"`
	Sources map[string]Source `json:"sources"`
}

// Source is one source's schema, in the form that its connector gave.
type Source struct {
	Kind   schema.Kind    `json:"kind"`
	Schema jsontext.Value `json:"schema"`
}

// New returns an empty lock.
func New() *Lock { return &Lock{Version: Version, Sources: map[string]Source{}} }

// Of returns a source's schema, or nil if the lock has none for a source of that id and kind. The lock may be nil.
func (l *Lock) Of(source *schema.Source) jsontext.Value {
	if l == nil || l.Sources[source.ID].Kind != source.Kind {
		return nil
	}
	return l.Sources[source.ID].Schema
}

// Read returns nil if there is no such file.
func Read(path string) (*Lock, error) {
	data, err := os.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, Damaged(path, err)
	}
	l := &Lock{Path: path}
	err = json.Unmarshal(data, l, json.RejectUnknownMembers(true))
	switch {
	case l.Version > Version:
		return nil, fmt.Errorf("%s is of format version %d, and this mcpolyglot reads up to %d; upgrade it", path, l.Version, Version)
	case err != nil && bytes.Contains(data, []byte("\n<<<<<<< ")):
		return nil, Damaged(path, errors.New("it holds a merge conflict"))
	case err != nil:
		return nil, Damaged(path, err)
	case l.Version < 1:
		return nil, Damaged(path, errors.New("it states no version"))
	}
	return l, nil
}

// Damaged is the error of a lock that cannot be used.
func Damaged(path string, cause error) error {
	return fmt.Errorf("%s cannot be read: %w; write it again with `mcpolyglot snapshot`", path, cause)
}

// Write replaces the file in one step, so that a failure leaves the old one whole.
func (l *Lock) Write(path string) error {
	compact, err := json.Marshal(l, json.Deterministic(true))
	if err != nil {
		return err
	}
	text, err := layOut(compact)
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".mcpolyglot-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Chmod(0o644), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
