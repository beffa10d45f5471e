package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// All that is tested before a write is a prediction. So the rows are tested again as they were written,
// and that includes the foreign keys which seemed to need no test.

// afterTest plans that, with further conditions that are needed. It returns the first item of RETURNING, if that is how.
func (p *planner) afterTest(tests []rowTest, needed []splice.Fragment) splice.Fragment {
	if p.write.Verb == syntax.Delete {
		return nil
	}
	var confirming []splice.Fragment
	for _, test := range tests {
		switch {
		case test.key == nil:
		case p.mayStoreUntested() && !test.presumed:
			needed = append(needed, p.writtenReference(test))
		case p.canConfirm(test):
			confirming = append(confirming, p.writtenReference(test))
		}
	}
	if !p.dialect.Returning {
		p.addCensuses(needed, confirming)
		return nil
	}
	references := slices.Concat(needed, confirming)
	if len(p.table.Filters) == 0 && references == nil {
		return nil
	}
	p.Tested = true
	outcome := splice.Text("1")
	if references != nil {
		outcome = splice.Format("CASE WHEN %s THEN 1 ELSE 0 END", splice.Join(references, " AND "))
	}
	return splice.Format("CASE WHEN %s THEN %s END", p.table.Condition(), outcome).Named(p.returnedRowName())
}

// mayStoreUntested reports whether, even with every prediction right, the write may store what the checks have not seen.
func (p *planner) mayStoreUntested() bool {
	return p.Blind || p.table.Triggers || p.skipsConflicts() || (p.write.Verb == syntax.Update && p.dialect.Returning)
}

// canConfirm reports whether a key's test holds for every written row, unless a prediction was wrong.
func (p *planner) canConfirm(test rowTest) bool {
	switch {
	case p.Spreads: // a trigger may set the key as it likes
		return false
	case p.table.RowSecurity || !p.table.Shows(test.columns...): // the account may be unable to read the key back
		return false
	case p.write.Upserts() && !p.replacesOnConflict(test.columns):
		return false
	case p.write.Verb == syntax.Update && !p.dialect.Returning && test.presumed: // a census also counts rows that stay as they are
		return false
	}
	return (test.presumed && test.rows.empty) || !filtersRead(p.Binder.Bind(test.key.Target), p.table.Table)
}

func filtersRead(t *bind.Table, other *catalog.Table) bool {
	return slices.ContainsFunc(t.Filters, func(f *bind.Filter) bool { return slices.Contains(f.Tables, other) })
}

// writtenReference returns a key's test as a condition on a row that has been written.
func (p *planner) writtenReference(test rowTest) splice.Fragment {
	if test.presumed && test.rows.empty {
		return splice.Format("(%s)", p.hasNull(test.columns))
	}
	insertsAsGiven := p.write.Verb == syntax.Insert && p.dialect.Returning && !p.mayStoreUntested()
	refersToOthers := !p.table.Within(test.key.Target)
	// Row security keeps a hidden row from the test below, and not from the key.
	missesHidden := test.key.Target.RowSecurity && (refersToOthers || p.table.Triggers)
	if p.Blind || missesHidden || (insertsAsGiven && refersToOthers) {
		// A key that is deferred, or that only a part of the table has, would let a missing row by, and so tell it from a hidden one.
		return splice.Format("(%s)", p.condition(test))
	}
	// The row may refer to another new one, which the test cannot see.
	notHidden := splice.Format("NOT %s", p.refersToHidden(test.key))
	if test.key.Target.TellsRowsApart(test.key.TargetColumns) {
		return notHidden
	}
	return splice.Format("(%s OR %s)", p.refersToVisible(test.key), notHidden) // a hidden row may share a visible one's value
}
