package schema

import (
	"github.com/mcpolyglot/mcpolyglot/schema/internal/input"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/secret"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// The parts of the loader's packages that its callers need.

type (
	// Problem is one fault of a config: where it is, and what to write instead.
	Problem = problem.Problem
	// Problems is the error of Load: all that is wrong with a config, in the order of its files.
	Problems = problem.Problems
	// Secret is text that must reach no output. It prints as a placeholder.
	Secret = secret.Secret
	// Assumption is a value whose reference was not read.
	Assumption = language.Assumption
	// Scalar is a JSON scalar, or for an attribute a list of them. A number keeps its exact digits.
	Scalar = tree.Scalar
	// ScalarKind is the JSON type of a Scalar.
	ScalarKind = tree.ScalarKind
)

const (
	Null   = tree.Null
	String = tree.String
	Number = tree.Number
	Bool   = tree.Bool
	List   = tree.List

	// MaxListLength bounds a list attribute.
	MaxListLength = tree.MaxListLength
	// PathVariable names the config when no flag does.
	PathVariable = input.PathVariable
)

// ErrNoConfig means that no path was given and discovery found none.
var ErrNoConfig = input.ErrNoConfig

// Discover returns the paths that Load reads when it is given none.
func Discover() ([]string, error) { return input.Discover() }

// ExpandHome reads a leading ~/ as the home folder.
func ExpandHome(path string) string { return tree.ExpandHome(path) }

// KeyPath spells a path into the config as messages do.
func KeyPath(keys ...string) string { return tree.KeyPath(keys...) }

// ListOf makes the value of a list attribute.
func ListOf(elements []Scalar) Scalar { return tree.ListOf(elements) }

// NewSecret wraps text.
func NewSecret(text string) Secret { return secret.New(text) }

// Expand replaces the secret references in text. A relative ${file:} path starts at the working directory.
func Expand(text string) (string, error) { return secret.Expand(text) }

// HasReference reports whether text holds a secret reference.
func HasReference(text string) bool { return secret.HasReference(text) }

// WithoutFallbacks returns text with the fallbacks taken out of its references, and whether it is nothing but one reference.
func WithoutFallbacks(text string) (bare string, sole bool) { return secret.WithoutFallbacks(text) }

// HoldsCredential reports whether a value, as written, looks like a credential that a reference should stand for.
func HoldsCredential(written string) bool { return secret.HoldsCredential(written) }
