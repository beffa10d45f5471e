package schema

import "strings"

// Secret is text that must reach no output. It prints as a placeholder.
type Secret struct{ text *string }

// NewSecret wraps text. The pointer keeps it out of reflective dumps as well.
func NewSecret(text string) Secret { return Secret{&text} }

// Reveal returns the text, for the driver or header that needs it.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

func (s Secret) String() string { return "[secret]" }

// Scalar is a JSON scalar. A number keeps its exact digits. An attribute alone may also be a List of scalars.
type Scalar struct {
	Kind ScalarKind
	Text string // the string itself, the number's digits, or true or false
}

// ScalarKind is the JSON type of a Scalar.
type ScalarKind uint8

const (
	Null ScalarKind = iota
	String
	Number
	Bool
	List // see ListOf
)

// Scopes is a set of scopes.
type Scopes uint8

const (
	SchemaRead Scopes = 1 << iota
	TablesRead
	TablesWrite
	QueryRaw
	HTTPCall
)

var scopeNames = []string{"schema:read", "tables:read", "tables:write", "query:raw", "http:call"}

// Has reports whether s holds all of want.
func (s Scopes) Has(want Scopes) bool { return s&want == want }

// Names lists the scopes as a config writes them.
func (s Scopes) Names() []string {
	names := []string{}
	for i, name := range scopeNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (s Scopes) String() string { return strings.Join(s.Names(), ", ") }
