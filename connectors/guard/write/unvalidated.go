package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The database tests every foreign key of a row that a transaction updates twice, or moves to another partition, set or not.
// Under a key that was never validated an old row may fail that test, which would tell of what is hidden at either end.

// noteUnvalidatedKeys records those that a change leaves to be tested by the next, and refuses if it is the next.
func (p *planner) noteUnvalidatedKeys(change Change) {
	if change.Verb != syntax.Update {
		return
	}
	for _, member := range change.Table.Family() {
		for _, key := range declared(member.AllKeys()) {
			if !key.Unvalidated || !p.hasHiddenEnd(key, change) {
				continue
			}
			if movesRows(change) || slices.Contains(p.Unvalidated, key) {
				syntax.Abort(retestRefusal())
			}
			p.Unvalidated = append(p.Unvalidated, key)
		}
	}
}

func (p *planner) hasHiddenEnd(key *catalog.ForeignKey, change Change) bool {
	return endIsSecret(change.Table, key.Table, key.Columns) || p.leadsToRestricted(key)
}

// CheckRetests refuses a write that may update a row again, given Result.Unvalidated of it and of an earlier write.
func CheckRetests(own, earlier []*catalog.ForeignKey) error {
	if slices.ContainsFunc(own, func(key *catalog.ForeignKey) bool { return slices.Contains(earlier, key) }) {
		return retestRefusal()
	}
	return nil
}

func retestRefusal() error {
	return syntax.Refusal("This call could update a row twice, or move it to another partition. The database would then test a foreign key " +
		"that was never validated, and the outcome would tell of hidden data. Update that table once in a call, or have the key validated.")
}
