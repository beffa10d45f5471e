// Package lattice has CUE take the meet of policies. lattice.cue says what that means; the Go
// here only spells a layer as a CUE value, and reads the result back as plain data.
package lattice

import (
	_ "embed"
	"fmt"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
)

//go:embed lattice.cue
var definitions string

// Part is one field of a layer.
type Part uint8

const (
	Tables Part = iota
	Columns
	JSONKeys
	Caps
	AllowColumns
	Verbs
	Settable
	Granted
	// The rest belong to one layer.
	Default
	RowFilters
	Unfiltered
)

// A kind is how the bounds of a part are spelt.
type kind uint8

const (
	access kind = iota // Limit is none, read or write
	number             // Limit
	learnt             // Names are words of a column's rule, any of which may be learnt
	set                // Names are names and patterns
	texts              // Names are row filters
)

var parts = [...]struct {
	label string
	kind  kind
}{
	Tables:       {"tables", access},
	Columns:      {"columns", learnt},
	JSONKeys:     {"jsonKeys", learnt},
	Caps:         {"caps", number},
	AllowColumns: {"allowColumns", set},
	Verbs:        {"verbs", set},
	Settable:     {"settable", set},
	Granted:      {"granted", set},
	Default:      {"default", access},
	RowFilters:   {"rowFilters", texts},
	Unfiltered:   {"unfiltered", set},
}

// Own reports whether the part belongs to one layer, so that no other layer's value meets it.
func (p Part) Own() bool { return p >= Default }

// ListsNames reports whether the part's bounds are lists of names or texts.
func (p Part) ListsNames() bool { return parts[p].kind == set || parts[p].kind == texts }

// Key names one bound.
type Key struct {
	Part Part
	Name string
}

// Bound is a limit or a list of names, as its part's kind says.
type Bound struct {
	Limit int64
	Names []string
}

// Entry is one field of a value.
type Entry struct {
	Key
	Bound
}

// Value is a layer, or a meet of layers. A key that it holds twice is met with itself.
type Value []Entry

// Lattice takes meets. It is not safe for concurrent use.
type Lattice struct {
	context *cue.Context
	scope   cue.Value
}

// New compiles lattice.cue.
func New() *Lattice {
	context := cuecontext.New()
	return &Lattice{context, context.CompileString(definitions, cue.Filename("lattice.cue"))}
}

// Meet returns the layer by itself, and above & layer. Each holds a key once.
// The name tells the layer apart from those above it.
func (l *Lattice) Meet(above, layer Value, name string) (alone, effective Value) {
	source := fmt.Sprintf("meet & {above: %s, layer: %s}", above.spell(""), layer.spell(name))
	syntax, err := parser.ParseExpr("meet", source)
	must(err)
	result := l.context.BuildExpr(syntax, cue.Scope(l.scope))
	must(result.Err())
	return decode(field(result, "layer"), name), decode(field(result, "effective"), name)
}

// must stops the load at what no config can cause: any two bounds have a meet.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("lattice: %v", err))
	}
}
