package sqlsource

import (
	"errors"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
	"github.com/mcpolyglot/mcpolyglot/schema"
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

// byPinnedKey spares the commonest write a second judgement: it names its one row's key itself.
func (o *observer) byPinnedKey(digits string) error {
	err := o.write(o.job, o.reply)
	if o.changes.Affected == 1 {
		o.before = []row{numberRow(digits)}
	}
	return err
}

func (o *observer) byReturning() (err error) {
	comparesRows := o.clauses.Verb == "update" && o.a.detail != keysOnly
	samplesByKey := o.clauses.Verb == "delete" && o.a.detail == sample && o.primaryKey() != nil
	if comparesRows || samplesByKey {
		if err = o.readBefore(o.clauses.Met(o.selection())); err != nil {
			return err
		}
	}
	witness, err := o.witnessUpdate()
	if err != nil {
		return err
	}
	returned, err := o.writeReturning()
	if err != nil {
		return err
	}
	// The first rows that a large write returns are those that are stored first, and hidden values help to decide that.
	isPartial := o.a.detail == sample && int64(len(returned)) < o.changes.Affected
	switch {
	case isPartial && o.clauses.Verb == "update":
		return o.readSampleAgain()
	case isPartial && o.clauses.Verb == "delete":
	case o.clauses.Verb == "delete":
		o.before = returned
	default:
		o.after = returned
	}
	return o.hear(witness)
}

// readSampleAgain reads what an UPDATE has made of the rows that were read before it, if a key can find them.
func (o *observer) readSampleAgain() (err error) {
	if len(o.before) > 0 && o.hasPlainKey() {
		keys, _ := o.keysOf(o.before)
		o.after, err = o.read(o.clauses.WithKeys(o.selection(), keys))
	}
	return err
}

// byMetRows watches an UPDATE or a DELETE that cannot return its rows.
func (o *observer) byMetRows() (err error) {
	if o.clauses.HasLimit() && o.verdict.Write.SortedBy == nil && o.a.detail != exactly {
		return unobservable(unsorted)
	}
	if err = o.readBefore(o.clauses.Met(o.selection())); err != nil {
		return err
	}
	keys, keyed := o.keysOf(o.before)
	if keyed { // they are of use only if they find their rows again
		found, err := o.read(o.clauses.WithKeys(o.selection(), keys))
		if err != nil {
			return err
		}
		keyed = len(found) == len(o.before)
	}
	if !keyed && o.a.detail != keysOnly {
		o.unshown = noKey
	}

	j := o.job
	// Under a LIMIT or a RAND(), the write could otherwise meet other rows than the SELECT did.
	if o.a.detail == exactly && o.unshown == "" {
		if j, err = o.derive(o.clauses.OnlyKeys(keys)); err != nil {
			return err
		}
	}
	if err := o.write(j, o.reply); err != nil {
		return err
	}
	o.accountFor(len(o.before))
	if keyed && o.clauses.Verb == "update" {
		o.after, err = o.read(o.clauses.WithKeys(o.selection(), keys))
	}
	return err
}

// byUpsertedKeys reads the rows that have the keys that an upsert gives, before it and after.
// Their count may be higher than the statement's, since a key may meet a row that it leaves alone.
func (o *observer) byUpsertedKeys() (err error) {
	proposed, given := o.proposed()
	if !given {
		return unobservable(keyUnsaid)
	}
	if o.a.detail != keysOnly {
		if err = o.readBefore(proposed); err != nil {
			return err
		}
	}
	witness, err := o.witnessUpsert()
	if err != nil {
		return err
	}
	if o.hasReturning() {
		o.upserted, err = o.writeReturning()
	} else {
		err = o.write(o.job, o.reply)
	}
	if err != nil {
		return err
	}
	if o.after, err = o.read(proposed); err != nil {
		return err
	}

	// The upsert may have met a row through an index that no statement can ask by, such as one on lower(email).
	identity := o.identity()
	missed := len(withoutRows(slices.Clone(o.upserted), o.after, func(r row) string { return r.text(identity) })) > 0
	switch {
	case o.unshown != "":
	case missed || int64(len(o.after)) < o.changes.Affected:
		o.unshown = unsteady
	case !o.hasReturning() && o.hasUnreadableKey() && o.a.detail != keysOnly:
		o.unshown = keyUnread
	}
	return o.hear(witness)
}

// byInsertedKeys watches an INSERT that cannot return its rows.
func (o *observer) byInsertedKeys() (err error) {
	if counter := o.counter(); counter != "" && o.countsUpEveryRow(counter) {
		return o.byCounter(counter)
	}
	proposed, given := o.proposed()
	if !given {
		return unobservable(keyUnsaid)
	}
	present, err := o.read(proposed)
	if err != nil {
		return err
	}
	witness, err := o.witnessInsert()
	if err != nil {
		return err
	}
	if err := o.write(o.job, o.reply); err != nil {
		return err
	}
	if o.after, err = o.read(proposed); err != nil {
		return err
	}
	o.after = withoutRows(o.after, present, row.whole)
	o.accountFor(len(o.after))
	return o.hear(witness)
}

// countsUpEveryRow reports whether an INSERT leaves all of its ids to a counter. Else its first id tells nothing of the others.
func (o *observer) countsUpEveryRow(counter string) bool {
	if !catalog.HasName(o.clauses.Inserted(o.table.Table), counter) {
		return true
	}
	return o.clauses.Confirm() && o.clauses.LeavesToCounter(counter, o.table.Table, o.clauseParams())
}

func (o *observer) byCounter(column string) error {
	if err := o.write(o.job, o.reply); err != nil {
		return err
	}
	err := o.readCountedUp(column)
	o.accountFor(len(o.after))
	return err
}

// readCountedUp reads the new rows from the first id that the statement generated.
func (o *observer) readCountedUp(column string) (err error) {
	first := schema.Scalar{Kind: schema.Number, Text: strconv.FormatUint(o.changes.InsertID, 10)}
	switch {
	case o.changes.Affected == 0 || o.changes.InsertID == 0:
		o.after = nil
	case o.changes.Affected == 1 && slices.Equal(o.columns, []string{column}):
		o.after = []row{numberRow(first.Text)}
	default:
		selection := clauses.Selection{Columns: o.columns, OrderBy: []string{column}, Limit: int(min(o.changes.Affected, int64(o.limit()+1)))}
		o.after, err = o.read(o.clauses.From(selection, column, first))
	}
	return err
}

// derive has the guard judge a statement that was made from the write.
func (o *observer) derive(derived clauses.Derived) (*job, error) {
	j, err := o.a.derivedJob(derived, o.request.Params, o.job.types)
	if err == nil {
		j.request.Childless = o.request.Childless
		j.request.ReturnsInAnyOrder = !o.verdict.Write.Returns
		err = j.judge(o.a.snap)
	}
	if err == nil && j.request.Verb() == "select" && !derived.OnlyOwnRows {
		err = j.verdict.CheckReadAfter(o.writesSoFar())
	}
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return nil, unobservable("a statement that reads them is refused (" + coded.Message + ")")
	}
	if err == nil && !j.verdict.Names(o.table.Table) {
		return nil, unobservable(unsteady)
	}
	return j, err
}

func (o *observer) write(j *job, rows *Rows) error {
	o.written = true
	return o.a.send(j, func(s *Statement) (err error) {
		s.Written, s.More = o.request.SQL, len(o.a.done)+1 < len(o.a.steps)
		s.Earlier = o.a.verdicts()
		if rows != o.reply {
			s.MaxBytes = o.largestRow()
		}
		rows.restart(s.Outputs)
		o.changes, err = checkedWrite{o.a.ctx, o.a.conn, s, o.a.call.Out}.run(rows)
		// A reference to a hidden row is refused after the write and one to a missing row during it, and the two must read alike.
		refused := err == error(s.Write.Outside)
		o.a.failedLate = err != nil && !refused && s.Settling && len(s.Earlier) > 0
		return err
	})
}

// writeReturning runs the write with our columns after the caller's own in its RETURNING list.
func (o *observer) writeReturning() ([]row, error) {
	j, err := o.derive(o.clauses.AlsoReturning(o.columns, !o.a.driver.Dialect.ReturningSeesOnlyTarget))
	if err != nil {
		return nil, err
	}
	c := o.newCapture(max(o.limit(), o.reply.Limit()))
	err = o.write(j, c.rows)
	// These are Postgres's codes for a missing privilege, and for a table whose rules return nothing.
	if code := connectors.CodeOf(err); o.a.detail == keysOnly && (code == "42501" || code == "0A000") {
		return nil, errKeysUnreadable
	} else if err != nil {
		return nil, err
	}
	names, rows, err := o.finishCapture(c)
	if err != nil {
		return nil, err
	}
	own := len(names) - len(o.columns)
	if o.verdict.Write.Returns {
		o.reply.restart(nil)
		publish(o.reply, names[:own], rows, c.rows.truncated)
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[own:]
	}
	return rows, nil
}

func (o *observer) read(derived clauses.Derived) ([]row, error) {
	return o.readUpTo(derived, o.limit())
}

func (o *observer) readUpTo(derived clauses.Derived, limit int) ([]row, error) {
	j, err := o.derive(derived)
	if err != nil {
		return nil, err
	}
	c := o.newCapture(limit)
	err = o.a.send(j, func(s *Statement) error {
		s.Written, s.MaxBytes = o.request.SQL, o.largestRow()
		c.rows.restart(s.Outputs)
		return o.a.conn.Read(o.a.ctx, s, c.rows)
	})
	code := connectors.CodeOf(err)
	isRefusal := code != connectors.Internal && code != connectors.Timeout && code != connectors.Unavailable
	if isRefusal && o.a.detail == keysOnly {
		return nil, errKeysUnreadable
	} else if err != nil {
		return nil, err
	}
	_, rows, err := o.finishCapture(c)
	return rows, err
}

func (o *observer) indirect() int64 { return max(0, o.changes.Total-o.changes.Affected) }
