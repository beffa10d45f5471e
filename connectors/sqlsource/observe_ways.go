package sqlsource

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Each way runs the write, and reads its rows as the table in observe.go says.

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
	if proposed.OnlyOwnRows && o.unshown == unsteady { // nothing else has vouched for those rows
		o.after = nil
	}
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
