// Package connectors is the small interface that a source offers the gateway:
// tools, results and coded errors.
package connectors

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A Connector serves one source. Making one does no I/O: it connects on first use.
type Connector interface {
	// Tools returns what a grant's policy leaves usable, whatever its scopes. It does no I/O.
	Tools(*schema.Grant) []*Tool
	// Inspect connects and reports what a grant sees. It fails only when the source cannot be read.
	Inspect(context.Context, *schema.Grant) (*Inspection, error)
	// Close releases the connections. No call may be running.
	Close()
}

// Tool is one verb of a source.
type Tool struct {
	Verb        string
	Description string
	Params      []Param
	Scopes      schema.Scopes
	Writes      bool // false is the readOnlyHint
	Destructive bool
	// Usable, when set, is asked before the tool is listed. It may connect.
	Usable func(context.Context) bool
	// Run writes one JSON value to call.Out. An error that is no *Error is reported as internal_error.
	// It returns soon after ctx ends, having stopped the work in the source.
	Run func(ctx context.Context, call *Call) error
}

// Call is one use of a tool.
type Call struct {
	Args         Args
	Attributes   map[string]schema.Scalar // the caller's; read only
	Claims       string                   // of the caller's access token, as JSON; empty without one
	RowsAsArrays bool
	Out          *Writer
	Writes       WriteGate
	Processor    Processor  // for Compute; may be nil
	Stopwatch    *Stopwatch // may be nil

	// Run fills in the rest, also when it fails.
	Record Record
	// Failed marks a reply that is data and yet an error, such as an API's 404.
	Failed bool
	// Sent marks a write that has left and cannot be taken back, whatever becomes of the call.
	Sent bool
}

// Finding is a fault of the policy or of the source's account, with how to mend it.
type Finding struct {
	Warning bool // false: a failure
	Notice  bool // a warning that only doctor shows, since nothing need be wrong
	Among   int  // see Tally
	Account bool // it concerns the account's privileges, not the policy
	Message string
	Fix     string
	Origin  policy.Origin
}
