package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
)

// A write that may yet be refused or undone must open no rows. So a call reads no table after it has written one of that table's gates.

// CheckAfter refuses a write that would meet rows which the earlier ones of its call may have opened.
func (v *Verdict) CheckAfter(earlier []*Verdict) error {
	var changes []write.Change
	for _, w := range earlier {
		changes = append(changes, w.changes...)
	}
	read := v.tablesBut(func(use Use) bool { return use.Writes && v.onlyAdds }) // a plain INSERT meets no old row
	for _, key := range v.referenced {
		read = append(read, key.Table)
	}
	return v.refuseOpened(read, changes)
}

// CheckReadBack is for a query that reads back the rows of a write. The write's plan has tested its own table.
func (v *Verdict) CheckReadBack(written *Verdict) error {
	return v.refuseOpened(v.tablesBut(func(use Use) bool { return use.Binding.Table == written.Write.Target }), written.changes)
}

// checkLateReads refuses a write whose subqueries could meet rows that its own first rows have opened.
func (v *Verdict) checkLateReads(s *resolve.Statement) error {
	if s.Dialect().ReadsOneSnapshot || !readsLate(s.Tree.Write) {
		return nil
	}
	return v.refuseOpened(v.tablesBut(func(use Use) bool { return use.Writes }), v.changes)
}

func (v *Verdict) tablesBut(leaveOut func(Use) bool) (tables []*bind.Table) {
	for _, use := range v.Uses {
		if !leaveOut(use) && !slices.Contains(tables, use.Binding) {
			tables = append(tables, use.Binding)
		}
	}
	return tables
}

func (v *Verdict) refuseOpened(read []*bind.Table, changes []write.Change) error {
	if len(changes) == 0 {
		return nil
	}
	for _, t := range read {
		for _, gate := range v.binder.Gates(t) {
			if change := opener(gate, changes); change != nil {
				return syntax.Refusal("The write to %q could change which rows of %q you can read, so the same call cannot read those after it. "+
					"Read them first, or send that write as a call of its own.", change.Table.Name.Table, t.Name.Table)
			}
		}
	}
	return nil
}

// opener returns a change to a gate that may let more rows by, or nil.
func opener(gate bind.Gate, changes []write.Change) *write.Change {
	for _, change := range changes {
		if gate.Table != nil && !slices.Contains(change.Table.Kin(), gate.Table) {
			continue
		}
		if mayOpen(gate, change) {
			return &change
		}
		if change.Verb == syntax.Delete { // under a deferred key, a new row could take its place
			gate.ByKey = false
		}
	}
	return nil
}

func mayOpen(gate bind.Gate, change write.Change) bool {
	switch {
	case gate.Table == nil:
		return true
	case change.Verb == syntax.Insert:
		return !gate.ByKey
	case change.Verb == syntax.Delete:
		return !gate.Admits
	}
	changed := change.Table.ChangedWith(change.Columns)
	changesUnasked := slices.ContainsFunc(gate.Columns, func(name string) bool { return gate.Table.Column(name).Stamped })
	moves := catalog.ShareName(gate.Table.ChosenBy(), changed)
	return gate.Columns == nil || catalog.ShareName(gate.Columns, changed) || changesUnasked || moves
}

// readsLate reports whether a write has a subquery that may run once some of its rows are written.
func readsLate(w *syntax.Write) bool {
	late := append(slices.Clone(w.Rest), w.Where)
	for _, item := range w.Returning {
		late = append(late, item.Expr)
	}
	for _, assignment := range w.Set {
		late = append(late, assignment.Value)
	}
	if w.Rows != nil && len(w.Rows.Rows) > 1 {
		late = append(late, slices.Concat(w.Rows.Rows[1:]...)...)
	}
	return len(w.From) > 0 || slices.ContainsFunc(late, func(e *syntax.Expr) bool {
		return e.Contains(func(part *syntax.Expr) bool { return part.Query != nil })
	})
}
