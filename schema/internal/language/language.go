// Package language holds a config to the schema. CUE gives the verdict and the defaults.
// An outline of the schema serves only to word errors, to find secrets and to write the JSON Schema.
package language

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// Language is a schema. It is safe for concurrent use.
type Language struct {
	text    string
	outline *outline
	config  *Shape

	mu     sync.Mutex // of CUE's context
	schema func() cue.Value
}

// New reads a schema whose #Config is a whole config.
func New(text string) *Language {
	l := &Language{text: text, schema: sync.OnceValue(func() cue.Value { return compile(text) })}
	l.outline = readOutline(text)
	l.config = l.outline.named("#Config")
	return l
}

// Compile does the costly part of the first Check ahead of time.
func (l *Language) Compile() { l.schema() }

// compile leaves out what serves only `cue vet`: there a reference is text, but Check has replaced it by its value.
func compile(text string) cue.Value {
	text = strings.NewReplacer(" | #Ref", "", "\n#Config\n", "\n").Replace(text)
	schema := cuecontext.New().CompileString(text, cue.Filename("schema.cue"))
	if err := schema.Err(); err != nil {
		panic(err)
	}
	return schema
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
