package schema

import "strings"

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
