package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A write that may yet be refused or undone must open no rows. So a call reads no table after it has written one of that table's gates.

// CheckAfter refuses a write that would meet rows which the earlier ones of its call may have opened.
// It takes each of those to run with the keys that KeysReliedOn gives for it.
func (v *Verdict) CheckAfter(earlier []*Verdict) error {
	var changes []write.Change
	for _, w := range earlier {
		if err := write.CheckRetests(v.unvalidated, w.unvalidated); err != nil {
			return err
		}
		changes = append(changes, w.changes...)
	}
	read := v.tablesMet()
	for _, key := range v.referenced {
		read = append(read, key.Table)
	}
	if err := v.refuseOpened(read, v.binder.Gates, changes, func(*catalog.ForeignKey) bool { return true }); err != nil {
		return err
	}
	return v.checkNewRows(changes)
}

// checkNewRows refuses a write whose new rows the filter would test against hidden data that earlier changes bring within its reach.
// Passing or failing would confirm a guess about that data.
func (v *Verdict) checkNewRows(changes []write.Change) error {
	target := v.target()
	gates := v.binder.Gates(target)
	for i, gate := range gates {
		reaching := changes
		others := slices.Concat(gates[:i], gates[i+1:])
		leadsToHidden := slices.ContainsFunc(others, func(other bind.Gate) bool { return gate.MayMeet(other) && v.holdsHidden(other) })
		if !leadsToHidden {
			reaching = slices.DeleteFunc(slices.Clone(changes), func(change write.Change) bool { return v.bringsOnlyKnown(gate, change) })
		}
		if change := write.Opener(gate, reaching); change != nil {
			return syntax.Refusal("The write to %q could change what the row filter of %q finds, so the same call cannot insert there after it. "+
				"Send that write as a call of its own.", change.Table.Name.Table, target.Name.Table)
		}
	}
	return nil
}

// holdsHidden reports whether a gate may read a row or a value that the caller cannot.
func (v *Verdict) holdsHidden(gate bind.Gate) bool {
	if gate.Table == nil {
		return true
	}
	t := v.binder.Bind(gate.Table)
	return t.Access == policy.None || len(t.Filters) > 0 || t.RowSecurity || v.readsHiddenColumn(gate)
}

func (v *Verdict) readsHiddenColumn(gate bind.Gate) bool {
	t := v.binder.Bind(gate.Table)
	return t.HidesColumns && (gate.Columns == nil || len(t.Secrets(gate.Columns...)) > 0)
}

// bringsOnlyKnown reports whether all that a change lets a gate find in its own table is the caller's to see.
func (v *Verdict) bringsOnlyKnown(gate bind.Gate, change write.Change) bool {
	switch {
	case gate.Table == nil:
		return false
	case change.Verb == syntax.Insert:
		return true
	case change.Verb == syntax.Update && gate.Admits:
		return !v.readsHiddenColumn(gate)
	}
	return !v.holdsHidden(gate)
}

// KeysReliedOn returns the foreign keys by which no old row may refer to one that this write inserts, or the later ones could meet that row.
func (v *Verdict) KeysReliedOn(later []*Verdict) (keys []*catalog.ForeignKey) {
	inserted := v.changes[0]
	if inserted.Verb != syntax.Insert {
		return nil
	}
	for _, w := range later {
		for _, gate := range w.gatesPassed() {
			if gate.Key != nil && sharesRows(inserted.Table.Table, gate.Table) && !slices.Contains(keys, gate.Key) {
				keys = append(keys, gate.Key)
			}
		}
	}
	return keys
}

// gatesPassed returns the gates through which a write could meet an old row.
func (v *Verdict) gatesPassed() (gates []bind.Gate) {
	for _, t := range slices.Concat(v.tablesMet(), v.referable) {
		gates = append(gates, v.binder.Gates(t)...)
	}
	// A plain INSERT meets its own table's orphans only where a query must find its rows again.
	for _, gate := range v.binder.Gates(v.target()) {
		opensOnlyTarget := gate.Key != nil && gate.Key.Table == v.target().Table
		if !opensOnlyTarget || !v.binder.Catalog.Dialect.Returning {
			gates = append(gates, gate)
		}
	}
	return gates
}

func (v *Verdict) target() *bind.Table { return v.changes[0].Table }

// sharesRows reports whether a row that is inserted into one table may be a row of another.
func sharesRows(inserted, other *catalog.Table) bool {
	return inserted.Within(other) || other.Within(inserted)
}

// tablesMet returns the tables whose old rows a write may meet. A plain INSERT meets none of its own.
func (v *Verdict) tablesMet() []*bind.Table {
	return v.tablesBut(func(use Use) bool { return use.Writes && v.onlyAdds })
}

// CheckReadAfter refuses to read any of a statement's tables that the writes may have opened.
func (v *Verdict) CheckReadAfter(writes []*Verdict) error {
	var changes []write.Change
	for _, w := range writes {
		changes = append(changes, w.changes...)
	}
	meetsNoOrphan := func(key *catalog.ForeignKey) bool {
		return key != nil && !slices.ContainsFunc(writes, func(w *Verdict) bool { return w.mayAdoptOrphan(key) })
	}
	return v.refuseOpened(v.tablesBut(func(Use) bool { return false }), v.binder.Gates, changes, meetsNoOrphan)
}

// mayAdoptOrphan reports whether a write inserts a parent, and is not tested for old rows that refer to it by a key.
func (v *Verdict) mayAdoptOrphan(key *catalog.ForeignKey) bool {
	own := v.changes[0]
	return own.Verb == syntax.Insert && sharesRows(own.Table.Table, key.Target) && !slices.Contains(v.childless, key)
}

// checkLateReads refuses a write whose subqueries could meet rows that its own first rows have opened.
// The write stage sees to the target's own filters, and to an INSERT's query.
func (v *Verdict) checkLateReads(s *resolve.Statement) error {
	w := s.Tree.Write
	if !readsLate(s) {
		return nil
	}
	// A test for orphans would come too late. But an upsert of one row assigns nothing once it has inserted it.
	readsBeforeInserting := !s.MayInsertSeveral() && !slices.ContainsFunc(w.Returning, func(item syntax.Item) bool { return item.Expr.HasSubquery() })
	read := v.tablesBut(func(use Use) bool { return use.Writes })
	return v.refuseOpened(read, v.binder.LiveGates, v.changes, func(*catalog.ForeignKey) bool { return readsBeforeInserting })
}

func (v *Verdict) tablesBut(leaveOut func(Use) bool) (tables []*bind.Table) {
	for _, use := range v.Uses {
		if !leaveOut(use) && !slices.Contains(tables, use.Binding) {
			tables = append(tables, use.Binding)
		}
	}
	return tables
}

// refuseOpened takes a new parent to open nothing if meetsNoOrphan says so of the key that it is looked up by.
func (v *Verdict) refuseOpened(read []*bind.Table, gates func(*bind.Table) []bind.Gate, changes []write.Change, meetsNoOrphan func(*catalog.ForeignKey) bool) error {
	if len(changes) == 0 {
		return nil
	}
	for _, t := range read {
		for _, gate := range gates(t) {
			if !meetsNoOrphan(gate.Key) {
				gate.Key = nil
			}
			if change := write.Opener(gate, changes); change != nil {
				return syntax.Refusal("The write to %q could change which rows of %q you can read, so the same call cannot read those after it. "+
					"Read them first, or send that write as a call of its own.", change.Table.Name.Table, t.Name.Table)
			}
		}
	}
	return nil
}

// readsLate reports whether a write has a subquery that may run once some of its rows are written.
func readsLate(s *resolve.Statement) bool {
	w := s.Tree.Write
	late := append(slices.Clone(w.Rest), w.Where)
	for _, item := range w.Returning {
		late = append(late, item.Expr)
	}
	for _, assignment := range w.Set {
		late = append(late, assignment.Value)
	}
	if w.Rows != nil {
		for i, row := range w.Rows.Rows {
			if i > 0 || slices.ContainsFunc(row, s.GivesSet) {
				late = append(late, row...)
			}
		}
	}
	return len(w.From) > 0 || slices.ContainsFunc(late, (*syntax.Expr).HasSubquery)
}
