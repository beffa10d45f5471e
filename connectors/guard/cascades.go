package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// effects follows foreign keys from a write's target to all that it may change.
type effects struct {
	*resolver
	verdict *Verdict
	plan    *WritePlan
	seen    map[*catalog.ForeignKey]catalog.Action
}

// follow checks what deleting rows of t, or setting some of its columns, does to other tables.
func (e *effects) follow(t *catalog.Table, columns []string, deletes bool) {
	e.verdict.Tables = e.WithSources(e.verdict.Tables, t)
	columns = t.ChangedWith(columns)
	for _, member := range slices.Concat(t.Lineage(), t.Descendants()) {
		e.plan.Spreads = e.plan.Spreads || member.Triggers
		for _, key := range member.ReferencedBy() {
			action := catalog.NoAction
			if deletes {
				action = key.OnDelete
			} else if key.OnUpdate != catalog.NoAction && catalog.ShareName(key.TargetColumns, columns) {
				action = catalog.SetColumns
			}
			if action != catalog.NoAction && e.seen[key]&action == 0 {
				e.seen[key] |= action
				e.check(key, action)
				e.follow(key.Table, key.Columns, action == catalog.Cascade)
			}
		}
	}
}

func (e *effects) check(key *catalog.ForeignKey, action catalog.Action) {
	e.plan.Spreads = true
	if e.family == syntax.MySQL {
		syntax.Abort(syntax.Refusal("A foreign key would cascade from this write, and MySQL does not count the rows that cascades change. " +
			"The key must be made RESTRICT before an agent can change this table so."))
	}
	if b := e.Bind(key.Table); b.Access < schema.Write || len(b.Filters) > 0 || action == catalog.SetColumns && !b.Shows(key.Columns...) {
		syntax.Abort(syntax.Refusal("A foreign key would cascade from this write to data that you may not change. " +
			"The referring table must be writable, with no row filter."))
	}
}
