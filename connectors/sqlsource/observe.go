package sqlsource

import (
	"errors"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// The rows that a write changes are read by statements made from its own text, inside its transaction.
// The guard judges those under the caller's policy, so they learn nothing that the caller could not ask for.
//
//	         with RETURNING                       without
//	INSERT   after: RETURNING                     after: by the keys that it gives, or that it generated
//	UPDATE   before: its WHERE; after: RETURNING  before: its WHERE; after: by their keys
//	DELETE   before: RETURNING                    before: its WHERE
//	upsert   before and after: by the keys that it gives

// detail is how much is learnt of the changed rows.
type detail uint8

const (
	countOnly detail = iota
	keysOnly         // for the audit line, and for statements that use an id
	sample           // for a preview
	exactly          // for an approval: all of the rows, and surely no others
)

// maxObservedBytes bounds the rows that are read for one approval.
const maxObservedBytes = 32 << 20

// observer runs one statement, and finds out which rows it changes.
type observer struct {
	a *attempt
	*step
	clauses *clauses.Write
	table   *bind.Table
	columns []string // those that are read of each row
	key     []string // tells the rows apart, before and after; may be empty
	reply   *Rows
	misread bool // the parser does not confirm the clauses

	written       bool
	changes       Changes
	before, after []row
	upserted      []row  // those that an upsert returned, and so wrote
	unshown       string // why those are not all of the rows, if they are not
}

// The reasons why a write's rows cannot be shown.
const (
	noKey     = "the table has no key that you can read and that the statement leaves as it is"
	keyUnsaid = "the statement does not give each row's key"
	keyUnread = "the upsert could meet a row by a unique key that you cannot read"
	tooMany   = "they are too many or too large to hold"
	unsorted  = "no key decides which rows its LIMIT leaves"
	unsteady  = "reading them finds other rows than the statement changes"
)

// unobservable is an error that leaves the write to run unwatched.
type unobservable string

func (reason unobservable) Error() string { return string(reason) }

var errKeysUnreadable = errors.New("the database would not give the keys of the changed rows")

func (a *attempt) newObserver(s *step) *observer {
	o := &observer{a: a, step: s, table: s.target().Binding, reply: newRows(a.call, a.grant.RowCap())}
	o.clauses = clauses.Read(s.request.Text, a.driver.Dialect, o.table.QuotedName)
	o.clauses.Values = s.request.Params
	switch a.detail {
	case keysOnly:
		o.columns = o.primaryKey()
	case sample, exactly:
		o.misread = !o.clauses.Confirm()
		o.columns, o.key = o.shownColumns(), o.steadyKey()
	}
	return o
}

// hasReturning reports whether the dialect's writes can all return their rows.
func (o *observer) hasReturning() bool { return o.a.driver.Dialect.Returning }

func (o *observer) run() error {
	var err error
	pinned := o.pinnedKey()
	switch {
	case pinned != "":
		err = o.byPinnedKey(pinned)
	case o.misread:
		err = unobservable("the statement's clauses cannot be told apart; quote each name that is also a keyword")
	case len(o.columns) == 0:
		err = unobservable("you can read none of the table's columns")
	case o.hasReturning() && (!o.clauses.Upsert || o.a.detail == keysOnly):
		err = o.byReturning()
	case o.clauses.Upsert:
		err = o.byUpsertedKeys()
	case o.clauses.Verb == "insert":
		err = o.byInsertedKeys()
	default:
		err = o.byMetRows()
	}
	// With no key to sort by, a sample would be the rows that are stored first, and hidden values help to decide that.
	if o.a.detail == sample && o.unshown == tooMany && !o.request.OnlyAdds() && len(o.primaryKey()) == 0 {
		o.before, o.after = nil, nil
	}
	reason, ok := errors.AsType[unobservable](err)
	if !ok {
		return err
	}
	o.unshown, o.before, o.after = string(reason), nil, nil
	if o.written {
		return nil
	}
	return o.write(o.job, o.reply)
}

func (o *observer) limit() int {
	switch o.a.detail {
	case keysOnly:
		return connectors.MaxAuditedKeys
	case sample:
		return previewRows
	}
	return max(o.a.grant.Policy.MaxApprovedWrites, 1)
}

func (o *observer) selection() clauses.Selection {
	order := o.verdict.Write.SortedBy
	if order == nil {
		order = o.primaryKey()
	}
	return clauses.Selection{Columns: o.columns, OrderBy: order, Limit: o.limit() + 1}
}

// accountFor notes whether the rows that were read are as many as those that were changed.
func (o *observer) accountFor(rows int) {
	if o.unshown == "" && int64(rows) != o.changes.Affected {
		o.unshown = unsteady
	}
}

func (o *observer) indirect() int64 { return max(0, o.changes.Total-o.changes.Affected) }
