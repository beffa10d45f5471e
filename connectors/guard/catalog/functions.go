package catalog

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Function is the kind of code behind a name.
type Function struct {
	Kind   FunctionKind `json:"kind"`
	Schema string       `json:"schema"` // where it lives. A bare call is pinned to it, so that no other overload can answer
	Unary  bool         `json:"unary"`  // it can take one argument, so x.name may be read as a call
	// ReturnsSet marks a function that may give a row of a select list several values, or none.
	ReturnsSet bool `json:"returnsSet,omitempty"`
	// ComputesOnly marks a user-defined function whose body shows that it reads no table.
	ComputesOnly bool `json:"computesOnly,omitempty"`
	// ReadsNoTable marks a function that is not pure, yet reads no more than the session's state.
	ReadsNoTable bool `json:"readsNoTable,omitempty"`
	// KeepsSnapshot marks a user-defined function that never sees the changes of the statement that calls it.
	KeepsSnapshot bool `json:"keepsSnapshot,omitempty"`
	// TakesCursor marks a full-text function, which reads the current row of whichever search its first argument numbers.
	TakesCursor bool `json:"takesCursor,omitempty"`
}

// FunctionKind says whether a function may be called.
type FunctionKind uint8

const (
	UnknownFunction FunctionKind = iota
	PureFunction                 // built in or from an extension, and only computes
	BlockedFunction              // runs SQL, reads server state or has effects
	UserFunction
)

// Callee is all that a call of some name may run.
type Callee struct {
	Function
	// Rivals are the schemas of user-defined functions of the same name that the call might mean instead.
	Rivals []string
	// Shared says that an extension in another schema adds overloads, which pinning would shut out.
	Shared bool
}

// Overload is an operator or cast that is not built in.
type Overload struct {
	Schema   string    `json:"schema"`
	Function string    `json:"function"`
	Operands []Operand `json:"operands"`
	// Extension marks an extension's operator. It is allowed, but may fail where the built-in one cannot.
	Extension bool `json:"extension,omitempty"`
	// Check marks a domain's check, and Indirect a cast to or from a type, that the named type is or holds.
	// Either may run with no cast written.
	Check    bool `json:"check,omitempty"`
	Indirect bool `json:"indirect,omitempty"`
}

// Operand is a type that an Overload takes.
type Operand struct {
	Class       syntax.Class `json:"class"`
	Polymorphic bool         `json:"polymorphic"`
	// Implicit says that values of some other type convert to it unasked.
	Implicit bool `json:"implicit,omitempty"`
}

// Callee says what calling a name would run. The schema may be empty.
func (c *Catalog) Callee(schemaName, name string) Callee {
	if c.Dialect.FoldsFunctionNames {
		schemaName, name = strings.ToLower(schemaName), strings.ToLower(name)
	}
	path := c.FunctionPath
	if schemaName != "" {
		path = []string{schemaName}
	}
	var found Callee
	for _, s := range path {
		for _, fn := range c.Functions[name] {
			if fn.Schema == s {
				found = found.or(fn)
			}
		}
	}
	return found
}

// or adds a function that comes later on the path.
func (c Callee) or(later Function) Callee {
	if c.Kind == UnknownFunction {
		return Callee{Function: later}
	}
	if c.Kind == UserFunction && later.Kind != UserFunction {
		c.Function, later = later, c.Function
	}
	c.Unary = c.Unary || later.Unary
	switch later.Kind {
	case UserFunction:
		c.Rivals = append(slices.Clip(c.Rivals), later.Schema)
	case BlockedFunction:
		c.Kind = BlockedFunction
	default:
		c.Shared = true
	}
	return c
}

// MayReadTables reports whether a user-defined function could read a table.
func (c *Catalog) MayReadTables(schemaName, name string) bool {
	if c.Dialect.FoldsFunctionNames {
		schemaName, name = strings.ToLower(schemaName), strings.ToLower(name)
	}
	return !slices.ContainsFunc(c.Functions[name], func(fn Function) bool { return fn.Schema == schemaName && fn.ComputesOnly })
}
