package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Every failure of a blind write reads alike. But no rollback turns a counter back, so the next id would tell how far that write came.
// So would the next random number, where the session has a series of them.

// checkCounters refuses a write that moves a counter, if a row that the checks have not seen could stop it at a hidden one.
// checked says that the test has any check, and inexact names the columns of which that may be wrong.
func (p *planner) checkCounters(test rowTest, checked bool, inexact []string) {
	// On one snapshot, foreign keys are tested once all the rows are written.
	mayStopMidway := !p.dialect.ReadsOneSnapshot || (test.key == nil && p.inUniqueKey(inexact))
	callerChooses := p.write.Verb == syntax.Update || catalog.ShareName(test.columns, p.table.ChangedWith(p.inserted))
	// There a cascade runs between those tests. The rows that it wrote keep their places, even if it is undone.
	if p.dialect.ReadsOneSnapshot && len(p.Cascades) > 0 && callerChooses && (mayStopMidway || test.key != nil) {
		refuse("A foreign key's cascade would tell how far this write to %q came, which could depend on hidden rows. "+
			"Set %s to literals or parameters, one by one, or change the key in a statement of its own.", p.written(), strings.Join(p.shown(test.columns), ", "))
	}
	if !mayStopMidway || !callerChooses {
		return
	}
	if p.drawsAsItGoes() {
		refuse("The next random number, or the next default, would tell how far this write to %q came, which could depend on hidden rows. "+
			"Give %s as literals or parameters, or leave out that value.", p.written(), strings.Join(p.shown(test.columns), ", "))
	}
	advice := ", or insert one row and leave its id out"
	switch {
	case p.mayFailUncounted(test, inexact):
		advice = ", or as a subquery that selects a column of the same type"
	case !slices.ContainsFunc(p.table.Columns, p.countsProgress):
		return
	}
	if !checked || !p.foresees(test.columns, inexact) {
		refuse("A counter of %q would tell how far this write came, which could depend on hidden rows. "+
			"Give %s as literals or parameters%s.", p.written(), strings.Join(p.shown(test.columns), ", "), advice)
	}
	p.NeedsSnapshot = p.NeedsSnapshot || len(p.Tables) > 1 // the check must find what the write does
}

// mayFailUncounted reports whether hidden rows could decide if a new row takes an id at all, so that even one row's would tell of them.
func (p *planner) mayFailUncounted(test rowTest, inexact []string) bool {
	isCounted := func(c *catalog.Column) bool { return c.Generated }
	byParent := p.dialect.RefersBeforeCounting && (test.key != nil || p.inForeignKey(inexact))
	byKey := slices.ContainsFunc(p.table.Indexes, func(index *catalog.Index) bool { return index.TestedFirst })
	return p.write.Verb == syntax.Insert && slices.ContainsFunc(p.table.Columns, isCounted) && (byParent || byKey)
}

// drawsAsItGoes reports whether a write may draw a random number, or another column's default, after it has stored a row.
func (p *planner) drawsAsItGoes() bool {
	if p.write.Rows != nil && !p.MayInsertSeveral() && len(p.write.Returning) == 0 && !p.write.Upserts() {
		return false
	}
	viewDraws := func(t *catalog.Table) bool { return p.Binder.Turns(t).Draws }
	draws := func(e *syntax.Expr) bool {
		return (e.MayVaryByCall() && p.dialect.Series[strings.ToLower(e.Name)]) || p.mayTakeSequentialDefault(e)
	}
	return slices.ContainsFunc(p.Dependencies(), viewDraws) || slices.ContainsFunc(p.Operations, draws)
}

// countsProgress reports whether a column has a counter, and where that ends up depends on where the write stops.
func (p *planner) countsProgress(c *catalog.Column) bool {
	hasCounter := c.Generated || c.Sequential
	switch {
	case !hasCounter:
		return false
	case p.write.Verb == syntax.Update:
		return p.sets([]string{c.Name})
	case p.MayInsertSeveral():
		return true
	}
	return p.dialect.CountersFollowValues && c.Generated && !p.takesNewValue(c.Name)
}

// foresees reports whether a check gets the values that an INSERT will store, though they are no constants.
func (p *planner) foresees(columns, inexact []string) bool {
	if p.write.Verb != syntax.Insert || p.write.Rows == nil || p.mayVaryIn(columns) || !p.readsSteadily() {
		return false
	}
	// A later row of VALUES may see the earlier ones.
	if !p.dialect.ReadsOneSnapshot && len(p.write.Rows.Rows) > 1 && (p.rereadsTarget() || p.table.Triggers) {
		return false
	}
	return p.dialect.CastsAsStored || !slices.ContainsFunc(inexact, p.mayBeConverted)
}

// mayVaryIn reports whether an INSERT has a call that could give some columns other values the next time.
func (p *planner) mayVaryIn(columns []string) bool {
	q, tested := p.write.Rows, p.positions(columns)
	rows := q.Rows
	outputsChooseRows := len(q.GroupBy)+len(q.DistinctOn) > 0 || q.Having != nil || q.Limit != nil || q.Offset != nil
	if rows == nil && !outputsChooseRows && !hasStar(q.Items) {
		rows = make([][]*syntax.Expr, 1)
		for _, item := range q.Items {
			rows[0] = append(rows[0], item.Expr)
		}
	}
	ofOtherColumns := map[*syntax.Expr]bool{}
	note := func(e *syntax.Expr) bool {
		ofOtherColumns[e] = true
		return false
	}
	for _, row := range rows {
		for at, value := range row {
			if !slices.Contains(tested, at) && !p.GivesSet(value) { // a set decides which rows there are
				value.Contains(note)
			}
		}
	}
	return slices.ContainsFunc(p.Operations, func(e *syntax.Expr) bool { return e.MayVaryByCall() && !ofOtherColumns[e] })
}

// mayBeConverted reports whether an INSERT gives a column anything but exact constants and the values of columns like it.
func (p *planner) mayBeConverted(name string) bool {
	q, at := p.write.Rows, p.positions([]string{name})[0]
	switch {
	case at < 0:
		return true
	case q.Rows == nil:
		return !p.selectedCell(name, at).exact && !p.selectsAsStored(q, at, name)
	}
	return slices.ContainsFunc(q.Rows, func(row []*syntax.Expr) bool {
		if row[at].Kind == syntax.Subquery {
			return !p.selectsAsStored(row[at].Query, 0, name)
		}
		return !p.cellOf(name, row[at], tokenRange{}).exact
	})
}

func (p *planner) selectsAsStored(q *syntax.Query, at int, name string) bool {
	block := p.Block(q)
	if q.Arms != nil || block == nil || block.Result.Open || at >= len(block.Result.Columns) {
		return false
	}
	from := block.Result.Columns[at].Stored
	if from == nil && at < len(q.Items) && !hasStar(q.Items) {
		from = p.extremeOf(q.Items[at].Expr)
	}
	return from != nil && from.ShowsAsStored() && areAlike(from.Column, p.table.Column(name))
}

// extremeOf returns the column of min(column) or max(column), or nil.
func (p *planner) extremeOf(e *syntax.Expr) *bind.Column {
	if e.Kind != syntax.Builtin || (e.Name != "min" && e.Name != "max") || len(e.Args) != 1 {
		return nil
	}
	if ref := p.Reference(e.Args[0]); ref != nil && !ref.Unsure {
		return ref.Stored
	}
	return nil
}

// areAlike reports whether one column holds any value of another as it is, or not at all.
func areAlike(a, b *catalog.Column) bool {
	integers := a.Class == syntax.Integer && b.Class == syntax.Integer
	return integers || (a.Type == b.Type && a.Collation == b.Collation)
}
