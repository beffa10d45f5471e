// Package sqlsource holds the SQL tools, written once for all dialects. A dialect's package supplies a Driver.
package sqlsource

import (
	"context"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Driver opens connections to one database.
type Driver struct {
	Name    string // as shown to the model: PostgreSQL
	Dialect *syntax.Dialect
	// Variants names the other dialects that a catalog may turn out to have, for a lock.
	Variants map[string]*syntax.Dialect
	// SelectValues returns a SELECT that gives these rows, however many, and that the guard allows.
	SelectValues func(Values) string
	// Connect's errors hold no part of a password.
	Connect func(context.Context) (Conn, error)

	offline bool // its connections answer from a lock
}

// Conn is one connection. What the database itself refuses is a *connectors.Error or an *UnknownName.
// Any other error means that the connection failed.
type Conn interface {
	// Stamp returns a text that changes whenever the catalog does.
	Stamp(context.Context) (string, error)
	// Catalog reads the schema.
	Catalog(context.Context) (*catalog.Catalog, error)
	// Read runs a query until the rows are full: in the transaction that Begin opened, or else in a read-only one of its own.
	Read(context.Context, *Statement, *Rows) error
	// Begin opens a transaction for writes, along with the next Read or Write. Commit or Rollback follows, whatever those return.
	// In an isolated one, a row that was read is not changed by others before this one writes it.
	Begin(isolated bool)
	// Write runs a write in the transaction.
	Write(context.Context, *Statement, *Rows) (Changes, error)
	// Commit fails with a *connectors.Error only when the transaction surely rolled back.
	Commit(context.Context) error
	Rollback(context.Context)
	// Prepare has the database check a statement without running it.
	Prepare(context.Context, *Statement) error
	// Privileges reports what the account may do beyond its needs.
	Privileges(context.Context, []*bind.Table) ([]connectors.Finding, error)
	// Broken reports whether the connection must not be used again.
	Broken() bool
	Close()
}

// Statement is a judged statement and the bounds to run it under.
type Statement struct {
	*guard.Verdict
	Written string // as the caller wrote it
	Agent   string
	Catalog *catalog.Catalog
	Types   []ParamType // of the first arguments, when a named query declares them
	// Instants holds, by their text, the arguments that are times with a zone.
	Instants map[string]time.Time
	// Epochs names the outputs whose instants the statement selects after them. See guard.WithEpochs.
	Epochs []int
	// Session holds the caller's value for each of the source's session settings.
	Session  []string
	Timeout  time.Duration
	MaxBytes int
	// Locks asks for the schema to be checked first, under a lock, where that is otherwise done afterwards.
	Locks   bool
	Explain bool // give the plan instead of the rows
	Analyze bool // with Explain: run the statement, and give the counts, where the database can
	More    bool // further writes follow in the transaction, so deferred constraints must wait
	// Earlier holds the verdicts on the writes before it in the transaction.
	Earlier []*guard.Verdict
	// Settling is set by the connection once the last write has run. An error from then on may be of any of them.
	Settling bool
}

// ParamType is the declared type of an argument.
type ParamType uint8

const (
	Inferred ParamType = iota
	Text
	Int32
	Int64
	Numeric
	Boolean
	Date
	Timestamp
	ZonedTimestamp
)

var guardTypes = [...]syntax.ParamType{
	Inferred:       {Class: syntax.Untyped},
	Text:           {Class: syntax.String, Exact: true},
	Int32:          {Class: syntax.Integer},
	Int64:          {Class: syntax.Integer},
	Numeric:        {Class: syntax.Decimal},
	Boolean:        {Class: syntax.Boolean},
	Date:           {Class: syntax.Time, Exact: true},
	Timestamp:      {Class: syntax.Time, Exact: true},
	ZonedTimestamp: {Class: syntax.Time},
}

func forGuard(types []ParamType) (declared []syntax.ParamType) {
	for _, t := range types {
		declared = append(declared, guardTypes[t])
	}
	return declared
}

// LargestRow is the size past which a row cannot fit in the reply, even if it shrinks as JSON may. It is not read.
func (s *Statement) LargestRow() int { return largestFor(s.MaxBytes) }

func largestFor(room int) int { return 4*room + 64<<10 }

// WorthDraining is how many bytes to read past a full reply, before a new connection costs less.
const WorthDraining = 4 << 20

// NamedTables returns the tables that a source's own policy opens by name. Only these can be system tables.
func NamedTables(source *schema.Source) []policy.Name {
	var names []policy.Name
	for _, layer := range source.Grant.Policy.Layers {
		for key, rule := range layer.Tables {
			if layer.Level == policy.SourceLevel && rule.Access > policy.None {
				names = append(names, splitName(key))
			}
		}
	}
	return names
}

// Changes is what a write did.
type Changes struct {
	Affected int64 // rows of the target
	Total    int64 // with cascades and triggers; 0 when there can be none
	Updated  int64 // rows that an upsert changed and did not add, where the database counts those twice
	Outside  bool  // a row ended up outside its filter
	Dangling bool  // a row refers to none that is visible
	// InsertID is the first id that a counter gave out, where a write cannot return its rows.
	InsertID uint64
}

var (
	// ErrTimeout says that the database's own timer stopped the statement.
	ErrTimeout = connectors.Errorf(connectors.Timeout, "The database stopped the statement, which ran too long. Narrow it, or filter on an indexed column.")
	// ErrStale says that the schema is no longer as the catalog has it. The statement is judged again.
	ErrStale = connectors.Errorf(connectors.Unavailable, "The schema keeps changing. Try again in a moment.")
	// ErrGivenUp says that a result was too large to read to its end, which cost the connection and so the transaction.
	ErrGivenUp = connectors.Errorf(connectors.TooLarge, "The rows that the write would change are too large to read, so it was rolled back.")
	// ErrUnchecked says that a read lost its connection before the schema could be checked. It is run again with Locks.
	ErrUnchecked = connectors.Errorf(connectors.Unavailable, "The connection was lost. Try again.")
	// ErrHiddenIndex says that the planner chose an index on a hidden column.
	ErrHiddenIndex = connectors.Errorf(connectors.ForbiddenPolicy, "The plan would order the rows by a hidden column.")
)

// UnknownName is the database's error for a name that it lacks. The catalog may be out of date.
type UnknownName struct {
	Cause  *connectors.Error
	Column string // empty when the name is no column's
	Listed bool   // the catalog has it, so it must be read again whatever its stamp says
}

func (e *UnknownName) Error() string { return e.Cause.Error() }
func (e *UnknownName) Unwrap() error { return e.Cause }
