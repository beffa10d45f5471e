// Package write is the stage for INSERT, UPDATE and DELETE. No subquery can stand in for a write's target, so its
// filters join the WHERE clause, and new rows are tested twice: before the database sees them, and before the commit.
package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/rewrite"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Plan is what a connector must do around a write.
type Plan struct {
	Target *catalog.Table
	// Returns says that the caller asked for rows.
	Returns bool
	// Checks run first, in the write's transaction.
	Checks []Check
	// Tested says that the first column of RETURNING is ours: 1 if the row is as the policy requires,
	// NULL if it is outside the filters, and 0 if a foreign key of it leads to no visible row.
	Tested bool
	// Censuses take the place of that test where there is no RETURNING.
	Censuses []Census
	// Outside and Dangling are the refusals for a row that fails those by its filters, and by a foreign key.
	Outside, Dangling *connectors.Error
	// Blind says that Checks could not see the values as they will be stored, so a key may yet meet a hidden row,
	// or that rows are met in a hidden order. Any failure of the write must then be reported as Outside.
	Blind bool
	// Spreads says that cascades or triggers may change rows that the statement's own count leaves out.
	Spreads bool
	// SortedBy names the key that the rows are sorted by, after the caller's own ORDER BY.
	SortedBy []string
	// NeedsSnapshot says that Checks or Censuses hold only if the transaction sees nothing that others commit meanwhile.
	NeedsSnapshot bool
	// Offered is the number of rows that an upsert is given, where the database counts an updated one twice.
	// If they come from a query, CountOffered counts them.
	Offered      int
	CountOffered *splice.SQL
}

// Check counts the new rows that break a rule. Unless there are none, the write gets the refusal.
type Check struct {
	splice.SQL
	Refusal *connectors.Error
	// Rows, if set, says that the check tests constants, and counts the rows that would get them.
	// With none the write may run, and gets the refusal unless it changes nothing.
	Rows *splice.SQL
}

// Result is the outcome of the stage.
type Result struct {
	Plan
	SQL splice.Fragment
	// Relied holds the tables, beyond those that the statement reads, whose definitions the plan relies on.
	Relied []*catalog.Table
	// Cascades holds what foreign keys may do to other tables.
	Cascades []Change
	// Referenced holds the tables that new rows may refer to, with the columns that they are looked up by.
	Referenced []Change
	// Referable holds the tables that they could refer to if no parameter were null.
	Referable []*bind.Table
	// CascadesByHiddenIndex says that a cascade could find its rows in the order of a hidden column.
	CascadesByHiddenIndex bool
	// Unvalidated holds the keys with a hidden end that a further update of the same rows would have tested.
	Unvalidated []*catalog.ForeignKey
	// Kept names the columns that are set, and yet stay equal to what they were.
	Kept []string
}

// planner holds the input and the output of the stage.
type planner struct {
	*resolve.Statement
	*Result
	analysis  *plain.Analysis
	rewritten *rewrite.Result
	values    splice.Renderer
	dialect   *syntax.Dialect
	write     *syntax.Write
	target    *resolve.Relation
	table     *bind.Table
	layout    layout
	inserted  []string        // the column of each of an INSERT's values
	filled    []string        // the columns that an INSERT omits and a filter pins
	order     splice.Fragment // the sort keys that follow the caller's
	// leavesNameToRow says that a subquery has a name which the database may find in the new row.
	leavesNameToRow bool
}

// Prepare checks a write against the policy and the table's constraints, and finishes its text.
// The write is to fail if an old row refers to a new one by one of the keys in childless.
func Prepare(s *resolve.Statement, analysis *plain.Analysis, rewritten *rewrite.Result, values splice.Renderer,
	childless []*catalog.ForeignKey,
) (result *Result, err error) {
	defer syntax.Catch(&err)
	p := &planner{Statement: s, analysis: analysis, rewritten: rewritten, values: values, dialect: s.Dialect()}
	p.write, p.target, p.table = s.Tree.Write, s.Target, s.Target.Table
	p.layout = layoutOf(s.Text, p.write)
	p.filled = p.omittedPins()
	p.leavesNameToRow = p.mayLeaveNameToRow()
	p.Result = &Result{Plan: Plan{Target: p.table.Table, Returns: len(p.write.Returning) > 0}}

	p.checkShape()
	p.inserted = p.insertedColumns()
	p.checkHiddenKeys()
	p.followChanges()
	p.checkCount()
	p.checkInsertedKeys()
	p.orderRows()
	tests := p.newRowTests()
	inDoubt := slices.DeleteFunc(slices.Clone(tests), func(test rowTest) bool { return test.presumed })
	p.checkUpsert(inDoubt)
	p.addChecks(inDoubt)
	p.countOffered()
	p.Kept = p.keptColumns()
	noOrphans := p.testForOrphans(childless)

	// The edits below are the statement's alone, so they come after the checks have taken their parts of it.
	p.spellColumns()
	p.fillPins()
	p.storeSource()
	p.guardConflictUpdates()
	p.spellOutReturning()
	p.SQL = p.compose(p.afterTest(tests, noOrphans))
	p.hideWhichRowFails()
	return p.Result, nil
}

func refuse(format string, args ...any) { syntax.Abort(syntax.Refusal(format, args...)) }

// checkCount refuses a write whose count, with its triggers, would include the hidden rows that a filter's subquery or a view stores.
func (p *planner) checkCount() {
	mayStoreHidden := func(t *bind.Table) bool { return t.FiltersBySubquery() || (t.View && (t.Opened || t.HidesRows())) }
	if p.Spreads && p.dialect.CountsTemporaryRows && slices.ContainsFunc(p.Bound(), mayStoreHidden) {
		refuse("%q has a trigger, and this database cannot count its rows apart from those that a row filter's subquery or a view reads. "+
			"Read first, and write with the values. If the table's own filter has the subquery, the operator must change that filter.", p.written())
	}
}

// rowName returns the name that the statement has for its target's row.
func (p *planner) rowName() string { return p.dialect.Quote(p.target.Name) }

// compose puts the filters before the caller's WHERE clause, and our test before its RETURNING list.
func (p *planner) compose(test splice.Fragment) splice.Fragment {
	edits, at := p.rewritten.Edits, p.layout
	if p.table.Replaces && p.write.AfterVerb > 0 {
		edits.Insert(p.write.AfterVerb, splice.Text(" OR ABORT "))
	}
	sql := p.tokens(0, at.returning)
	if p.write.Verb != syntax.Insert {
		sql = splice.Format("%s WHERE %s %s", p.tokens(0, at.where), p.where(), p.orderAndLimit())
	}
	var returned []splice.Fragment
	if test != nil {
		returned = append(returned, test)
	}
	if p.Returns {
		returned = append(returned, p.tokens(at.returning+1, len(p.Text.Tokens)))
	}
	if returned == nil {
		return sql
	}
	return splice.Format("%s RETURNING %s", sql, splice.Join(returned, ", "))
}

// where returns the condition of an UPDATE or DELETE. The caller's own runs only on rows that have passed the filters,
// and the tests among it are repeated outside, where an index can serve them.
func (p *planner) where() splice.Fragment {
	own := p.tokens(p.layout.where+1, p.layout.afterWhere)
	looksUp := slices.ContainsFunc(p.Lookups, func(lookup resolve.Lookup) bool { return lookup.Column.Relation == p.target })
	if len(p.table.Filters) == 0 && !looksUp {
		return own
	}
	all := p.table.Condition().Named(p.rowName())
	if len(p.write.From) > 0 && p.table.FiltersBySubquery() {
		// As a join, the filter could come after the FROM clause's, which would then run for a hidden row.
		all = splice.Format("%s AND %s", all, p.ifVisible(splice.Text("1 = 1")))
	}
	var tests splice.Fragment
	for _, test := range p.rewritten.TargetTests {
		tests = splice.Format("%s AND (%s)", tests, test.Named(p.rowName()))
	}
	if looksUp { // an index may find a row by a part of the value
		own = splice.Format("CASE WHEN %s THEN (%s) END", splice.Unfolded(p.dialect, splice.Format("1 = 1%s", tests)), own)
	}
	return splice.Format("%s%s AND %s", all, tests, p.ifVisible(own))
}

// ifVisible returns a condition that runs only on a row of the target that has passed the filters.
func (p *planner) ifVisible(condition splice.Fragment) splice.Fragment {
	filter := splice.Unfolded(p.dialect, p.table.Condition().Named(p.rowName()))
	return splice.Format("CASE WHEN %s THEN (%s) END", filter, condition)
}

// tokens returns the rewritten text from one token up to another.
func (p *planner) tokens(first, end int) splice.Fragment {
	if first >= end {
		return nil
	}
	return p.rewritten.Edits.Apply(p.Text.Range(first, end-1))
}
