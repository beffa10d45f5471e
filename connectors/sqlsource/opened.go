package sqlsource

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// Once a call may have opened a table's filter, an observer reads of that table only rows that it names by a whole key as the write's own.

func (o *observer) writesSoFar() []*guard.Verdict {
	if o.written {
		return append(o.a.verdicts(), o.verdict)
	}
	return o.a.verdicts()
}

// proposed returns the query for the rows that have the keys which an INSERT gives. It reports false if that gives none.
func (o *observer) proposed() (clauses.Derived, bool) {
	keys, onlyOwn := o.uniqueKeys(), false
	if o.verdict.CheckReadAfter(append(o.a.verdicts(), o.verdict)) != nil {
		if own := o.keysOfOwnRows(); own != nil {
			keys, onlyOwn = own, true
		}
	}
	query, given := o.clauses.Proposed(o.selection(), o.table.Table, keys)
	query.OnlyOwnRows = onlyOwn
	return query, given
}

// keysOfOwnRows returns keys that find all the rows that an INSERT writes and no other, or nil.
func (o *observer) keysOfOwnRows() (own [][]string) {
	if o.request.MayPassOverRows() || o.table.Ignores || o.table.Triggers || !o.clauses.Confirm() {
		return nil
	}
	for _, key := range o.uniqueKeys() {
		switch {
		case o.givesExactly(key):
			own = append(own, key)
		case o.clauses.Upsert && slices.ContainsFunc(key, o.gives): // it may meet its row by this one
			return nil
		}
	}
	return own
}

func (o *observer) gives(column string) bool { return o.clauses.Gives(column, o.table.Table) }

// givesExactly reports whether each of an INSERT's rows has constants in a key that only one visible row can have.
func (o *observer) givesExactly(key []string) bool {
	isMissing := func(column string) bool { return !o.gives(column) && o.table.Pin(column) == nil }
	if slices.ContainsFunc(key, isMissing) || !o.table.TellsRowsApart(key) {
		return false
	}
	return o.clauses.FindsOwnRows(o.table.Table, [][]string{key}, o.clauseParams())
}
