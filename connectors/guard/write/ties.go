package write

import (
	"slices"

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
	var all [][]string
	for _, f := range t.Filters {
		all = append(all, f.Ties...)
	}
	for _, member := range t.Family() {
		all = append(all, ties(member)...)
	}
	stamped := stampedColumns(t.Table)
	for _, tie := range all {
		secrets := t.Secrets(tie...)
		if catalog.ShareName(tie, changed) && len(secrets) > 0 {
			refuseTie()
		}
		if catalog.ShareName(tie, stamped) && slices.ContainsFunc(secrets, func(name string) bool { return !catalog.HasName(stamped, name) }) {
			refuse("Every update of %q sets a column that says ON UPDATE CURRENT_TIMESTAMP, and that column is tied to a hidden one, "+
				"so the outcome would tell of hidden data. The hidden one must be visible before an agent can update here.", t.Name.Table)
		}
	}
}

// checkPolicyTies does the same for the database's row security, which only the session can say that it is bound by.
func (p *planner) checkPolicyTies(change Change) {
	if change.Verb != syntax.Update {
		return
	}
	t := change.Table
	changed := t.ChangedWith(change.Columns)
	isTie := func(test []string) bool { return catalog.ShareName(test, changed) && len(t.Secrets(test...)) > 0 }
	if slices.ContainsFunc(t.PolicyTests, isTie) {
		p.refuseIfBound(t.Table, syntax.Refusal("The row security of %q ties a column that this statement sets to a hidden one, "+
			"so its outcome would tell of hidden data. Leave that column as it is.", t.Name.Table))
	}
}

// stampedColumns returns the columns that the database changes with any update.
func stampedColumns(t *catalog.Table) []string {
	var names []string
	for _, c := range t.Columns {
		if c.Stamped {
			names = append(names, c.Name)
		}
	}
	return t.ChangedWith(names)
}

// ties returns each group of columns that one constraint, index, generated column or partition key reads.
func ties(t *catalog.Table) [][]string {
	all := append(slices.Clone(t.Checks), t.SplitBy)
	for _, index := range t.UniqueKeys() {
		all = append(all, index.Names())
	}
	for _, index := range t.Indexes {
		all = append(all, index.Reads)
	}
	for _, key := range declared(t.AllKeys()) {
		all = append(all, key.Columns)
	}
	for _, c := range t.Columns {
		if c.Computed() {
			all = append(all, c.Inputs)
		}
		if t.Partition && len(t.Parents) > 0 && !storesAsParent(t, c) {
			all = append(all, []string{c.Name})
		}
	}
	// Whether any of a partition's applies depends on what chose the partition.
	chosenBy := t.ChosenBy()
	for i := range all {
		all[i] = slices.Concat(all[i], chosenBy)
	}
	return all
}

var fixedSize = []syntax.Class{syntax.Integer, syntax.Float, syntax.Boolean, syntax.Time}

// storesAsParent reports whether a partition takes just the values in a column that its parent does.
// An index of its own would refuse a long one.
func storesAsParent(t *catalog.Table, c *catalog.Column) bool {
	parent := t.Parents[0]
	isOwnIndex := func(index *catalog.Index) bool {
		inherited := slices.ContainsFunc(parent.Indexes, func(other *catalog.Index) bool {
			return slices.Equal(other.Names(), index.Names()) && slices.Equal(other.Carries, index.Carries)
		})
		return !inherited && slices.Contains(slices.Concat(index.Columns, index.Carries), c.Name)
	}
	sizeMatters := !slices.Contains(fixedSize, c.Class) && slices.ContainsFunc(t.Indexes, isOwnIndex)
	return c.Nullable == parent.Column(c.Name).Nullable && !sizeMatters
}

// checkInsertedKeys refuses an INSERT whose hidden columns, taking their defaults, could meet another row's in a key.
func (p *planner) checkInsertedKeys() {
	if p.write.Verb != syntax.Insert {
		return
	}
	for _, member := range p.holders() {
		for _, key := range member.UniqueKeys() {
			// A partition's own key holds only among the rows that its parents send there.
			names := slices.Concat(key.Names(), member.ChosenBy())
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
	// A key such as lower(email) is null too, if it is computed from nothing but nulls.
	return !key.Partial && !key.Conflicts && !key.FillsNull && !slices.ContainsFunc(key.Names(), func(name string) bool {
		return p.table.Column(name) != nil && !p.staysNull(name)
	})
}

// staysNull reports whether a column is hidden, and null in a row that is inserted. If it may not be null, no row is.
func (p *planner) staysNull(name string) bool {
	c := p.table.Column(name)
	if c.Computed() {
		return !c.FillsNull && !slices.ContainsFunc(c.Inputs, func(input string) bool {
			other := p.table.Column(input)
			return other != nil && other != c && (other.Computed() || !p.staysNull(input))
		})
	}
	// Where null is not allowed, IGNORE puts a zero in its place, and an enum may take its first value.
	takesNull := c.Nullable || (!p.skipsConflicts() && c.Enum == nil)
	return len(p.table.Secrets(name)) > 0 && c.Default == "" && p.positions([]string{name})[0] < 0 && takesNull
}
