package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A write meets the keys of its table's partitions and children too, and some of those only a part of the table has.

// declared leaves out the copies that partitions have of their parents' keys.
func declared(keys []*catalog.ForeignKey) []*catalog.ForeignKey {
	return slices.DeleteFunc(slices.Clone(keys), func(key *catalog.ForeignKey) bool { return key.Copy })
}

// holders returns the tables whose keys cover some row that the write stores. An INSERT stores none in a child.
func (p *planner) holders() []*catalog.Table {
	t := p.table.Table
	return slices.DeleteFunc(t.Family(), func(member *catalog.Table) bool {
		getsRows := member.Within(t) || (p.write.Verb != syntax.Insert && slices.Contains(member.Lineage(), t))
		return !getsRows && !t.Within(member)
	})
}

// readThrough returns the table that shows the rows of t, or nil. A partition that cannot be named shows through its parent.
func (p *planner) readThrough(t *catalog.Table) *bind.Table {
	if t == nil {
		return nil
	}
	for _, member := range t.Lineage() {
		if bound := p.Binder.Bind(member); bound.Access > policy.None {
			return bound
		}
	}
	return nil
}

// endIsSecret reports whether something hidden in a shown table decides which of its rows stand at one end of a key, or with what values.
func endIsSecret(shown *bind.Table, end *catalog.Table, columns []string) bool {
	return len(shown.Secrets(slices.Concat(columns, end.ChosenBy())...)) > 0
}

// movesRows reports whether an update may take a row out of one partition and put it into another.
func movesRows(change Change) bool {
	changed := change.Table.ChangedWith(change.Columns)
	return change.Verb == syntax.Update && slices.ContainsFunc(append(change.Table.Descendants(), change.Table.Table), func(member *catalog.Table) bool {
		hasPartitions := slices.ContainsFunc(member.Descendants(), func(t *catalog.Table) bool { return t.Partition })
		return hasPartitions && catalog.ShareName(member.SplitBy, changed)
	})
}

// checkMove checks a move as what it is to the keys: a delete from any partition, and an insert into any other.
func (p *planner) checkMove(change Change) {
	t := change.Table
	for _, member := range t.Family() {
		for _, key := range declared(member.ReferencedBy()) {
			// Before Postgres 15, even a key to the whole table takes the move for a delete.
			if p.actionOf(key, Change{Table: t, Verb: syntax.Delete}) != catalog.NoAction {
				refuse("This update could move a row out of a partition of %q, and a foreign key would cascade from that. Leave the partition key as it is.", t.Name.Table)
			}
		}
	}
	p.refuseChildrensKeys(t, func(*catalog.ForeignKey) bool { return true })
}

// checkChildrensKeys refuses an update that sets a part of a child's key, whose other columns its parent lacks.
func (p *planner) checkChildrensKeys(change Change) {
	t, changed := change.Table, change.Table.ChangedWith(change.Columns)
	p.refuseChildrensKeys(t, func(key *catalog.ForeignKey) bool {
		return !hasColumnsOf(t, key) && catalog.ShareName(key.Columns, changed)
	})
}

func hasColumnsOf(t *bind.Table, key *catalog.ForeignKey) bool {
	return !slices.ContainsFunc(key.Columns, func(name string) bool { return t.Column(name) == nil })
}

// refuseChildrensKeys is for keys that no test can see beforehand.
func (p *planner) refuseChildrensKeys(t *bind.Table, meets func(*catalog.ForeignKey) bool) {
	for _, child := range t.Descendants() {
		for _, key := range declared(child.AllKeys()) {
			if meets(key) && p.leadsToRestricted(key) {
				refuse("This update meets a foreign key that only a part of %q has, and that leads to data that you cannot read. Leave that column as it is.", t.Name.Table)
			}
		}
	}
}
