// Package language holds a config to the schema. CUE gives the verdict and the defaults.
// An outline of the schema serves only to word errors, to find secrets and to write the JSON Schema.
package language

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// Language is a schema. It is safe for concurrent use.
type Language struct {
	text    string
	outline *outline
	config  *Shape

	mu          sync.Mutex // of all that follows, and of the outline's syntax, which CUE annotates
	cue         *cue.Context
	definitions *ast.StructLit
	compiled    map[string]cue.Value
}

// New reads a schema whose #Config is a whole config.
func New(text string) *Language {
	// Under `cue vet` a reference is text, but Check has replaced it by its value.
	syntax := parse(strings.ReplaceAll(text, " | #Ref", ""))
	l := &Language{text: text, outline: outlineOf(syntax), cue: cuecontext.New(), definitions: &ast.StructLit{}, compiled: map[string]cue.Value{}}
	l.config = l.outline.named("#Config")

	for _, decl := range syntax.Decls {
		switch decl.(type) {
		case *ast.Field, *ast.LetClause:
			l.definitions.Elts = append(l.definitions.Elts, decl)
		}
	}
	return l
}

func parse(text string, options ...parser.Option) *ast.File {
	syntax, err := parser.ParseFile("schema.cue", text, options...)
	if err != nil {
		panic(err)
	}
	return syntax
}

// unify returns definition & value.
func (l *Language) unify(definition string, value ast.Expr) cue.Value {
	if _, known := l.compiled[definition]; !known {
		// Built as {definitions}.#Name, only what is used is evaluated, which halves the time of a small config.
		// The & must stay outside that expression: inside it, CUE would let unknown keys pass.
		l.compiled[definition] = l.cue.BuildExpr(ast.NewSel(l.definitions, definition), cue.InferBuiltins(true))
	}
	return l.compiled[definition].Unify(l.cue.BuildExpr(value))
}

// IsItself reports whether a file is the schema, as `mcpolyglot schema` prints it.
func (l *Language) IsItself(data []byte) bool {
	heading, _, _ := strings.Cut(l.text, "\n")
	return bytes.HasPrefix(data, []byte(heading))
}

// Config returns the outline of a whole config.
func (l *Language) Config() *Shape { return l.config }

// Expectation words what a definition that #Config uses will take.
func (l *Language) Expectation(definition string) string {
	return l.outline.shapes[definition].expectation()
}

// Constant returns the value of a definition that is plain data.
func (l *Language) Constant(definition string) *tree.Node {
	return constantOf(l.outline.definitions[definition].Value)
}

// MayHoldSecret reports whether the value at a path must stay out of messages.
func (l *Language) MayHoldSecret(path []string) bool {
	s, attributes := l.config, Attributes{}
	for _, key := range path {
		if _, err := strconv.Atoi(key); err == nil && s != nil && s.element != nil {
			s = s.element
		} else {
			s, attributes = s.Child(key)
		}
	}
	// Outside the schema, as in a hidden field, nothing says what a value is.
	return attributes.Secret || (len(path) > 0 && s == nil)
}
