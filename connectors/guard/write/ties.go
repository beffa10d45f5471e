package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A column can be set only if nothing that can fail reads it together with a hidden one.
// Otherwise the write's outcome would tell of the hidden value.

func refuseTie() {
	refuse("A constraint, an index, a generated column or a row filter ties a column that this statement sets to a hidden one, " +
		"so its outcome would tell of hidden data. Leave that column as it is.")
}

// checkTies checks the columns that an update sets, on the table and on each that holds or governs its rows.
func (p *planner) checkTies(change Change) {
	t := change.Table
	changed := t.ChangedWith(change.Columns)
	for _, f := range t.Filters {
		// The test of a new row would see the table as it was, and other rows could change sides too.
		if p.Binder.Rereads(f, t.Table, changed) {
			refuse("The row filter of %q looks up a column that this statement sets, so rows could leave the filter. Leave that column as it is.", t.Name.Table)
		}
		for _, tie := range f.Ties {
			if catalog.ShareName(tie, changed) && len(t.Secrets(tie...)) > 0 {
				refuseTie()
			}
		}
	}
	for _, member := range t.Family() {
		for _, tie := range ties(member) {
			if catalog.ShareName(tie, changed) && p.holdsSecret(t, member, tie) {
				refuseTie()
			}
		}
	}
}

// ties returns each group of columns that one constraint, index, generated column or partition key reads.
func ties(t *catalog.Table) [][]string {
	all := slices.Clone(t.Checks)
	for _, index := range t.UniqueKeys() {
		all = append(all, index.Names())
	}
	for _, index := range t.Indexes {
		all = append(all, index.Reads)
	}
	for _, key := range t.AllKeys() {
		all = append(all, key.Columns)
	}
	for _, c := range t.Columns {
		if c.Computed() {
			all = append(all, c.Inputs)
		}
	}
	// Whether a partition's own constraint applies depends on what chose the partition.
	for _, parent := range t.Lineage()[1:] {
		for i := range all {
			all[i] = slices.Concat(all[i], parent.SplitBy)
		}
	}
	return append(all, t.SplitBy)
}

// holdsSecret reports whether any of a family member's columns is hidden. A child may have columns of its own.
func (p *planner) holdsSecret(t *bind.Table, member *catalog.Table, names []string) bool {
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return t.Column(name) != nil })
	return len(t.Secrets(names...)) > 0 || len(p.Binder.Bind(member).Secrets(own...)) > 0
}

// checkInsertedKeys refuses an INSERT whose hidden columns, taking their defaults, could meet another row's in a key.
func (p *planner) checkInsertedKeys() {
	if p.write.Verb != syntax.Insert {
		return
	}
	for _, member := range p.table.Family() {
		for _, key := range member.UniqueKeys() {
			// A partition's own key holds only among the rows that its parents send there.
			names := key.Names()
			for _, parent := range member.Lineage()[1:] {
				names = slices.Concat(names, parent.SplitBy)
			}
			if len(p.table.Secrets(names...)) > 0 && !p.cannotConflict(key) {
				refuse("A unique key of %q covers a hidden column, so whether a new row fits would tell what other rows hold in it. "+
					"The column must be visible, or have no default, before an agent can insert here.", p.written())
			}
		}
	}
}

// cannotConflict reports whether a new row's key is sure to be new or null.
func (p *planner) cannotConflict(key *catalog.Index) bool {
	for _, name := range p.table.Secrets(key.Columns...) {
		c := p.table.Column(name)
		if p.takesNewValue(name) || (!c.Computed() && p.staysNull(name) && !key.Conflicts) {
			return true
		}
	}
	// A key that is computed from nothing but nulls is the same in every new row, so the caller has no guess to try.
	return !key.Partial && !key.Conflicts && !slices.ContainsFunc(key.Names(), func(name string) bool {
		return p.table.Column(name) != nil && !p.staysNull(name)
	})
}

// staysNull reports whether a column is hidden, and null in a row that is inserted. If it may not be null, no row is.
func (p *planner) staysNull(name string) bool {
	c := p.table.Column(name)
	if c.Computed() {
		return !slices.ContainsFunc(c.Inputs, func(input string) bool {
			other := p.table.Column(input)
			return other != nil && other != c && (other.Computed() || !p.staysNull(input))
		})
	}
	// IGNORE may put a zero in place of the null.
	return len(p.table.Secrets(name)) > 0 && c.Default == "" && p.positions([]string{name})[0] < 0 && (c.Nullable || !p.skipsConflicts())
}
