package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// rowTest is a rule that each new row must meet: the table's filters, or that a foreign key leads to a visible row.
type rowTest struct {
	columns []string
	key     *catalog.ForeignKey // nil for the filters
	rows    newRows
	// presumed marks a key that is null in every new row, or copied from a visible one. It is only tested afterwards.
	presumed bool
}

// referenceAlias names the row that a foreign key leads to.
const referenceAlias = syntax.ReservedPrefix + "reference"

func (p *planner) newRowTests() []rowTest {
	var tests []rowTest
	if p.write.Verb == syntax.Delete {
		return nil
	}
	if columns := p.table.FilterColumns(); len(p.table.Filters) > 0 && p.sets(columns) {
		tests = append(tests, rowTest{columns: columns, rows: p.newRows(columns)})
	}
	for _, key := range p.foreignKeys() {
		if test, needed := p.referenceTest(key); needed {
			tests = append(tests, test)
		}
	}
	return tests
}

// sets reports whether the write gives any of these columns a value.
func (p *planner) sets(columns []string) bool {
	return p.write.Verb == syntax.Insert || catalog.ShareName(columns, p.table.ChangedWith(p.write.SetColumns()))
}

// foreignKeys returns the keys that the write sets, on the table or a part of it.
func (p *planner) foreignKeys() (keys []*catalog.ForeignKey) {
	for _, member := range p.holders() {
		for _, key := range declared(member.AllKeys()) {
			if hasColumnsOf(p.table, key) && p.sets(key.Columns) && !slices.ContainsFunc(keys, key.SameEnds) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// referenceTest returns the test of a foreign key, if the rows that it may lead to are restricted.
func (p *planner) referenceTest(key *catalog.ForeignKey) (test rowTest, needed bool) {
	allPinned := !slices.ContainsFunc(key.Columns, func(name string) bool { return p.table.Pin(name) == nil })
	if allPinned { // the filter's author chose the value
		return test, false
	}
	hidden := p.leadsToHidden(key)
	test = rowTest{columns: key.Columns, key: key, rows: p.newRows(key.Columns)}
	upserted := p.write.Upserts() && catalog.ShareName(key.Columns, p.table.ChangedWith(p.write.SetColumns()))
	empty := test.rows.empty && !upserted
	test.presumed = empty || (!hidden && !upserted && p.copiesKey(key))
	if hidden && !empty && (test.rows.given || upserted) {
		refuse("A foreign key leads from %s to data that you cannot read, so setting it would tell which values exist there. "+
			"Leave it out or set it to NULL; to set it, you need read access to what it refers to.", strings.Join(p.shown(key.Columns), ", "))
	}
	if hidden {
		return test, empty
	}
	target := p.Binder.Bind(key.Target)
	p.Referable = append(p.Referable, target)
	if empty {
		return test, len(target.Filters) > 0
	}
	p.checkLabels(key, target)
	p.Referenced = append(p.Referenced, Change{Table: target, Columns: key.TargetColumns})
	p.rely(target.Table)
	for _, f := range target.Filters {
		for _, t := range f.Tables {
			p.rely(t)
		}
	}
	return test, len(target.Filters) > 0
}

func (p *planner) shown(columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !p.table.Shows(name) })
}

// copiesKey reports whether an INSERT takes a key straight from the visible rows of the table that it refers to.
func (p *planner) copiesKey(key *catalog.ForeignKey) bool {
	source := p.copied(key.Columns[0])
	return len(key.Columns) == 1 && !key.Target.HasHeirs() && source.OfTable() && source.Stored.Column == key.Target.Column(key.TargetColumns[0])
}

// condition returns a test as a condition on a row.
func (p *planner) condition(test rowTest) splice.Fragment {
	if test.key == nil {
		return p.table.Condition()
	}
	return splice.Format("%s OR %s", p.hasNull(test.columns), p.refersToVisible(test.key))
}

func (p *planner) hasNull(columns []string) splice.Fragment {
	var alternatives []splice.Fragment
	for _, name := range columns {
		alternatives = append(alternatives, splice.Format("%s IS NULL", p.column(name)))
	}
	return splice.Join(alternatives, " OR ")
}

func (p *planner) column(name string) splice.Fragment { return splice.Column(p.dialect.Quote(name)) }

// addChecks has the new rows tested before the write, as far as they can be known.
func (p *planner) addChecks(tests []rowTest) {
	outside := syntax.Refusal("The statement would put a row outside the row filter of %q, so it was rolled back. "+
		"Give it values like those of the rows that you can read.", p.written())
	if len(p.table.Filters) > 0 {
		outside = outside.By(p.table.Filters[0].By())
	}
	p.Outside, p.Dangling = outside, connectors.Errorf(p.dialect.ForeignKeyCode, BrokenReference)
	for _, test := range tests {
		refusal := outside
		if test.key != nil {
			refusal = p.Dangling
		}
		p.NeedsSnapshot = p.NeedsSnapshot || p.restsOnRowsMet(test)
		queries, inexact := p.checkable(test)
		if p.mayVouchForItself(test) {
			queries, inexact = test.rows.queries, test.rows.inexact
			p.requireExact(test)
		}
		for _, constant := range test.rows.pinned {
			isPin := splice.Format("%s = %s", p.column(constant.column), p.table.Pin(constant.column))
			p.Checks = append(p.Checks, Check{SQL: p.countFailing(constant.query, isPin), Refusal: outside})
		}
		for _, rows := range queries {
			p.Checks = append(p.Checks, Check{SQL: p.countFailing(rows, p.condition(test)), Refusal: refusal, Rows: p.countOfRecipients(test)})
		}
		if (test.key != nil && len(inexact) > 0) || p.inUniqueKey(inexact) || p.inForeignKey(inexact) {
			p.Blind = true
			p.checkCounters(test, len(queries) > 0, inexact)
		}
	}
	if !p.Blind {
		return
	}
	p.Outside = syntax.Refusal("The write was rolled back. It would put a row outside the row filter of %q, refer to a row that is missing, or fail in "+
		"some other way. To be told which, give the columns of its filter and its foreign keys as literals or parameters.", p.written())
	p.Dangling = p.Outside
	if p.skipsConflicts() || p.write.Upserts() {
		refuse("Whether this write meets a conflict could depend on hidden rows. Give the columns of the row filter and the foreign keys "+
			"of %q as literals or parameters, or leave the conflict clause out.", p.written())
	}
}

// countFailing returns a count of the rows of a query that fail a condition.
func (p *planner) countFailing(rows, condition splice.Fragment) splice.SQL {
	// Without the barrier, a value that fails could be computed only if the filter's subquery finds some hidden row.
	return p.values.Query(splice.Format("%s SELECT count(*) FROM (%s"+p.dialect.Barrier+") AS "+syntax.RowAlias+" WHERE CASE WHEN %s THEN 0 ELSE 1 END = 1",
		p.tokens(0, p.layout.verb), rows, condition.Named(syntax.RowAlias)))
}

// countOfRecipients returns a count of the rows that get a test's constants, where the write's own count can confirm that there are none.
func (p *planner) countOfRecipients(test rowTest) *splice.SQL {
	mayWriteUncounted := p.Spreads || p.skipsConflicts() || p.write.Upserts()
	mayVary := !p.readsSteadily() || slices.ContainsFunc(p.Operations, (*syntax.Expr).MayVaryByCall)
	// Another call could give it rows after the count, and no rollback would hide how far those came.
	movesCounter := slices.ContainsFunc(p.table.Columns, p.countsProgress)
	if test.rows.recipients == nil || mayWriteUncounted || mayVary || movesCounter {
		return nil
	}
	count := p.values.Query(splice.Format("%s SELECT count(*) FROM (%s) AS "+syntax.RowAlias, p.tokens(0, p.layout.verb), test.rows.recipients))
	return &count
}

// mayVouchForItself reports whether a new row could open the very filter that tests it afterwards, as a new share opens its document.
func (p *planner) mayVouchForItself(test rowTest) bool {
	tested := p.table
	if test.key != nil {
		tested = p.Binder.Bind(test.key.Target)
	}
	gates := p.Binder.LiveGates(tested)
	if tested.Table == p.table.Table {
		gates = withoutCalls(gates)
	}
	return slices.ContainsFunc(gates, Change{Table: p.table, Verb: syntax.Insert}.alters)
}

// requireExact is for a test that only its check can pass, on the tables as they are before the write.
func (p *planner) requireExact(test rowTest) {
	if len(test.rows.queries) == 0 || len(test.rows.inexact) > 0 {
		refuse("A row filter looks up %q, so its new rows must be tested before they are written. Give %s as literals or parameters of their own types.",
			p.written(), strings.Join(p.shown(test.columns), ", "))
	}
}

// BrokenReference is all that a caller is told of a broken foreign key. A hidden row and a missing one read alike.
const BrokenReference = "The write would break a foreign key: a row that it refers to is missing, or other rows refer to one that it changes."

// checkable returns the queries for the new rows that a test can be run on, and the columns of which they may be wrong.
func (p *planner) checkable(test rowTest) (queries []splice.Fragment, inexact []string) {
	switch {
	case p.write.Verb != syntax.Insert:
	case test.key == nil && filtersRead(p.table, p.table.Table): // a row that they look for may be among the new ones
		return nil, test.columns
	case p.skipsConflicts() || p.write.Upserts(): // so a row that is listed may never be inserted
	case test.key != nil && p.table.Within(test.key.Target):
		return p.withoutOwnKeys(test)
	}
	return test.rows.queries, test.rows.inexact
}

// inUniqueKey reports whether any of these columns decides which other rows a new row is compared with.
func (p *planner) inUniqueKey(columns []string) bool {
	return slices.ContainsFunc(p.table.Family(), func(member *catalog.Table) bool {
		names := slices.Clone(member.SplitBy)
		for _, key := range member.UniqueKeys() {
			names = append(names, key.Names()...)
		}
		return catalog.ShareName(names, p.table.ChangedWith(columns))
	})
}

func (p *planner) inForeignKey(columns []string) bool {
	changed := p.table.ChangedWith(columns)
	return slices.ContainsFunc(p.table.Family(), func(member *catalog.Table) bool {
		return slices.ContainsFunc(member.AllKeys(), func(key *catalog.ForeignKey) bool { return catalog.ShareName(key.Columns, changed) })
	})
}
