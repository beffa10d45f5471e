package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// checkChildrensKeys refuses an update that meets a foreign key which only a child or a partition has. It may set a part
// of that key, or move a row, which deletes it from one partition and inserts it into another.
func (p *planner) checkChildrensKeys(change Change) {
	t := change.Table
	changed := t.ChangedWith(change.Columns)
	children := t.Descendants()
	moves := slices.ContainsFunc(append(children, t.Table), func(member *catalog.Table) bool { return catalog.ShareName(member.SplitBy, changed) })
	for _, child := range children {
		for _, key := range child.AllKeys() {
			hasOwnColumn := slices.ContainsFunc(key.Columns, func(name string) bool { return t.Column(name) == nil })
			meets := (moves && !hasLike(t.AllKeys(), key)) || (hasOwnColumn && catalog.ShareName(key.Columns, changed))
			if meets && p.leadsToRestricted(key) {
				refuse("This update meets a foreign key that only a part of %q has, and that leads to data that you cannot read. Leave that column as it is.", t.Name.Table)
			}
		}
		for _, key := range child.ReferencedBy() {
			if moves && key.OnDelete != catalog.NoAction && !hasLike(t.ReferencedBy(), key) {
				refuse("This update could move a row out of a partition of %q, and a foreign key would cascade from that. Leave the partition key as it is.", t.Name.Table)
			}
		}
	}
}

// hasLike reports whether a key is a partition's copy of one of these.
func hasLike(keys []*catalog.ForeignKey, key *catalog.ForeignKey) bool {
	within := func(part, whole *catalog.Table) bool {
		return part == whole || (part != nil && slices.Contains(part.Lineage(), whole))
	}
	return slices.ContainsFunc(keys, func(other *catalog.ForeignKey) bool {
		return within(key.Table, other.Table) && within(key.Target, other.Target) && slices.Equal(key.Columns, other.Columns)
	})
}
