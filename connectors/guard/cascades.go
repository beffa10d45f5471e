package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// effects follows foreign keys from a write's target to all that it may change.
type effects struct {
	*resolver
	verdict *Verdict
	plan    *WritePlan
	seen    map[*ForeignKey]Action
}

// follow checks what deleting rows of t, or setting some of its columns, does to other tables.
func (e *effects) follow(t *Table, columns []string, deletes bool) {
	e.verdict.Tables = e.Catalog.withSources(e.verdict.Tables, t)
	columns = t.changedWith(columns)
	for _, member := range slices.Concat(t.lineage(), t.descendants()) {
		e.plan.Spreads = e.plan.Spreads || member.Triggers
		for _, key := range member.referencedBy {
			action := NoAction
			if deletes {
				action = key.OnDelete
			} else if key.OnUpdate != NoAction && overlaps(key.TargetColumns, columns) {
				action = SetColumns
			}
			if action != NoAction && e.seen[key]&action == 0 {
				e.seen[key] |= action
				e.check(key, action)
				e.follow(key.Table, key.Columns, action == Cascade)
			}
		}
	}
}

func (e *effects) check(key *ForeignKey, action Action) {
	e.plan.Spreads = true
	if e.family == MySQL {
		Abort(refuse("A foreign key would cascade from this write, and MySQL does not count the rows that cascades change. " +
			"The key must be made RESTRICT before an agent can change this table so."))
	}
	if b := e.Bind(key.Table); b.Access < schema.Write || len(b.Filters) > 0 || action == SetColumns && !b.Shows(key.Columns...) {
		Abort(refuse("A foreign key would cascade from this write to data that you may not change. " +
			"The referring table must be writable, with no row filter."))
	}
}
