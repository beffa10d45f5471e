package sqlsource

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// The statements that read a write's rows evaluate its expressions once more, and may get other values: by chance, from the clock,
// or since a column rounds what it stores. Where a key does not show that they agreed, the table itself is the witness.

// A witness has looked at the table before a write. Afterwards it reports whether the rows that were read account for what changed.
type witness func() (accounted bool, err error)

func noWitness() (bool, error) { return true, nil }

// hear notes what a witness says.
func (o *observer) hear(w witness) error {
	if o.unshown != "" {
		return nil
	}
	accounted, err := w()
	if err == nil && !accounted {
		o.unshown = unsteady
	}
	return err
}

// witnessUpdate is for an UPDATE that has no key to match the rows that it returns with those that were read.
func (o *observer) witnessUpdate() (witness, error) {
	if o.a.detail != exactly || o.clauses.Verb != "update" || o.key != nil || (!o.verdict.RunsUserCode() && o.clauses.MeetsRowsSteadily()) {
		return noWitness, nil
	}
	return o.witnessTable()
}

// witnessInsert is for an INSERT that cannot return its rows. Its keys are evaluated before it and after,
// and if they then differed, an old row would pass for a new one.
func (o *observer) witnessInsert() (witness, error) {
	if o.a.detail != exactly || o.givesKeysSteadily() {
		return noWitness, nil
	}
	return o.witnessTable()
}

func (o *observer) givesKeysSteadily() bool {
	maySeeItself := o.verdict.RunsUserCode() || slices.ContainsFunc(o.verdict.Uses, func(use guard.Use) bool {
		return !use.Writes && (use.Binding.Table == o.table.Table || use.Binding.View || o.table.Triggers)
	})
	return !maySeeItself && o.clauses.GivesKeysSteadily(o.table.Table, o.uniqueKeys())
}

// witnessTable compares all of the table's rows.
func (o *observer) witnessTable() (witness, error) {
	expected, err := o.tallyTable()
	return func() (bool, error) {
		expected.add(o.before, -1)
		expected.add(o.after, +1)
		found, err := o.tallyTable()
		return maps.Equal(found, expected), err
	}, err
}

// tally counts equal rows.
type tally map[string]int

func (t tally) add(rows []row, each int) {
	for _, r := range rows {
		text := r.whole()
		t[text] += each
		if t[text] == 0 {
			delete(t, text)
		}
	}
}

func (o *observer) tallyTable() (tally, error) {
	const all = math.MaxInt32 - 1 // the room in bytes ends first
	rows, err := o.readUpTo(o.clauses.All(clauses.Selection{Columns: o.columns, Limit: all}), all)
	if err == nil && o.unshown == tooMany {
		err = unobservable("the statement may choose other rows each time, and the table is too large to compare whole; read the values first, and write with those")
	}
	counts := tally{}
	counts.add(rows, +1)
	return counts, err
}

// witnessUpsert holds the rows that look new against the growth of the table, and those that changed against the database's count.
func (o *observer) witnessUpsert() (witness, error) {
	if o.a.detail != exactly {
		return noWitness, nil
	}
	if !o.hasReturning() && !o.givesKeysSteadily() {
		return o.witnessTable()
	}
	// Without RETURNING, nothing else tells of a row that was met by a key which the statement does not give.
	updatesAddUp := func() bool {
		changed, _ := o.countChanges()
		return o.hasReturning() || changed == o.changes.Updated
	}
	if o.clauses.FindsOwnRows(o.table.Table, o.uniqueKeys(), o.clauseParams()) {
		return func() (bool, error) { return updatesAddUp(), nil }, nil
	}
	before, err := o.countTable()
	return func() (bool, error) {
		after, err := o.countTable()
		_, added := o.countChanges()
		return updatesAddUp() && after-before == added, err
	}, err
}

func (o *observer) countChanges() (changed, added int64) {
	added = int64(len(o.after) - len(o.before))
	differences := tally{}
	differences.add(o.before, +1)
	differences.add(o.after, -1)
	for _, n := range differences {
		changed += int64(max(n, 0))
	}
	return changed, added
}

func (o *observer) countTable() (int64, error) {
	rows, err := o.read(o.clauses.Count())
	if err != nil {
		return 0, err
	}
	if len(rows) == 0 {
		return 0, unobservable(tooMany)
	}
	return strconv.ParseInt(string(rows[0].cells[0]), 10, 64)
}
