package connectors

import "github.com/go-json-experiment/json/jsontext"

// Record is what a tool adds to the audit line. But for Keys, it holds no data values.
type Record struct {
	Rows      int
	HasRows   bool
	Truncated bool
	Capped    bool     // the tool can truncate, so Truncated is worth writing when false
	Tables    []string // those that the call named, even if it was refused
	Statement string   // with its literals removed

	// Uses is what the call did with each table, or would have done. The gateway only reads it, so calls may share one.
	Uses []Use
	// Keys identifies the rows that a write changed.
	Keys []ChangedRows

	// Asked is set when a statement asked for what other tools show: AskedForSchema or AskedForPlan.
	Asked string
	// Described holds the tables that such a statement asked about by name.
	Described []string

	DryRun bool
	// WouldRefuse is the refusal that a dry run reported.
	WouldRefuse *Error
	Preview     bool
}

// What a statement such as SHOW TABLES or EXPLAIN asks for. Both need the scope schema:read.
const (
	AskedForSchema = "schema"
	AskedForPlan   = "plan"
)

// Use is one way in which a call used a table, a collection or an operation.
// A table that is both read and written, or written by several verbs, may have several.
type Use struct {
	Table string
	// Verb is insert, update or delete, or the method of an operation that changes something. It is empty for a read.
	Verb string
	// Read holds each column that the call needs to see, in any clause, with * spelt out.
	// For documents it holds top-level fields, or else WholeDocument.
	Read    []string
	Written []string
	View    bool
	// Whole says that the call might be refused if any column were hidden, as one with an index hint or a rowid is.
	Whole bool
	// Part marks a partition, child or shadow table, which takes its access from its parent.
	Part bool
	// Implied marks a table that the call does not name, and yet needs: a partition's parent, or one that a foreign key leads to.
	Implied bool
}

// WholeDocument stands in Use.Read for every field that the caller may see.
const WholeDocument = "*"

// MaxAuditedKeys is how many rows of one table an audit line identifies.
const MaxAuditedKeys = 100

// ChangedRows holds the primary keys of the rows that a write changed in one table.
type ChangedRows struct {
	Table string
	// Keys has a JSON object for each row, with the key's columns as the caller sees them: none hidden, and all redacted.
	Keys []jsontext.Value
}

// SetRows records how many rows were returned, changed or listed.
func (r *Record) SetRows(n int) { r.Rows, r.HasRows = n, true }

// SetTruncated records whether more existed than the reply holds.
func (r *Record) SetTruncated(truncated bool) { r.Truncated, r.Capped = truncated, true }

// ActivityName is how a source's own view of running work names an agent, whose id has only letters, digits and ._- in it.
func ActivityName(program, agent string) string { return program + " agent=" + agent }
