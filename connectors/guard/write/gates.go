package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A change to a table that a filter looks up can change which rows show. A write must not meet or count those that it opens itself.

// Opener returns a change to a gate that may let more rows by, or nil.
func Opener(gate bind.Gate, changes []Change) *Change {
	for _, change := range changes {
		if change.mayOpen(gate) {
			return &change
		}
		if change.Verb == syntax.Delete && change.alters(gate) { // under a deferred key, a new row could take its place
			gate.Key = nil
		}
	}
	return nil
}

func (c Change) mayOpen(gate bind.Gate) bool {
	switch {
	case !c.alters(gate):
		return false
	case c.Verb == syntax.Insert:
		return gate.Key == nil
	case c.Verb == syntax.Delete:
		return gate.Table == nil || !gate.Admits
	}
	return true
}

// alters reports whether a gate may find anything else after the change.
func (c Change) alters(gate bind.Gate) bool {
	switch {
	case gate.Table == nil:
		return true
	case !slices.Contains(c.Table.Kin(), gate.Table):
		return false
	case c.Verb != syntax.Update || gate.Columns == nil:
		return true
	}
	changed := c.Table.ChangedWith(c.Columns)
	changesUnasked := catalog.ShareName(gate.Columns, stampedColumns(gate.Table))
	moves := catalog.ShareName(gate.Table.ChosenBy(), changed)
	readsChanged := slices.ContainsFunc(gate.Columns, func(name string) bool {
		isAsBefore := slices.Contains(c.Kept, name) && slices.Contains(gate.Compared, name)
		return catalog.HasName(changed, name) && !isAsBefore
	})
	return readsChanged || changesUnasked || moves
}

// gatesAltered returns those of a table's gates, at any depth, that the write itself alters.
func (p *planner) gatesAltered(t *bind.Table) []bind.Gate {
	own := OwnChanges(p.Statement)
	return slices.DeleteFunc(p.Binder.Gates(t), func(gate bind.Gate) bool {
		return !slices.ContainsFunc(own, func(change Change) bool { return change.alters(gate) })
	})
}

// ownGatesAltered is gatesAltered for the write's target.
func (p *planner) ownGatesAltered() []bind.Gate { return withoutCalls(p.gatesAltered(p.table)) }

// withoutCalls takes it that no function looks up the very table that it guards. Otherwise few writes to that table could be allowed.
func withoutCalls(gates []bind.Gate) []bind.Gate {
	return slices.DeleteFunc(gates, func(gate bind.Gate) bool { return gate.InCall })
}

// checkOwnGates refuses a change that would move rows into or out of the filters of the table that it is made to.
func (p *planner) checkOwnGates(change Change) {
	name := change.Table.Name.Table
	for _, gate := range withoutCalls(p.Binder.FilterGates(change.Table)) {
		switch {
		case change.Verb == syntax.Insert || !change.mayOpen(gate):
		case change.Verb == syntax.Update && gate.Table != nil:
			// The test of a new row would see the table as it was, and other rows could change sides too.
			refuse("The row filter of %q looks up a column that this statement sets, so rows could leave the filter. Leave that column as it is. "+
				"Any update sets one that says ON UPDATE CURRENT_TIMESTAMP.", name)
		case p.dialect.FindsRowsFirst:
		case change.Verb == syntax.Update:
			refuse("The row filter of %q looks up a view that may read this table, so an update could change which rows show. "+
				"The operator must make that view's definition readable, or have the filter look up its tables.", name)
		case !p.namesOneRow():
			refuse("Deleting a row of %q could make its row filter show another, which the same statement would then meet. Name one row by a unique key.", name)
		}
	}
}

// namesOneRow reports whether WHERE and the filters fix a whole unique key.
func (p *planner) namesOneRow() bool {
	var fixed []string
	for _, c := range p.Top.Conditions {
		test := p.analysis.Test(c.Expr)
		if c.Where && test != nil && test.FindsOneValue && test.Relation == p.target {
			fixed = append(fixed, test.Column.Name)
		}
	}
	for _, name := range p.table.FilterColumns() {
		if p.table.PinsOneValue(name) {
			fixed = append(fixed, name)
		}
	}
	return p.table.TellsRowsApart(fixed)
}
