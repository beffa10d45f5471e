package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// checkShape refuses the writes that could not be undone, or to which the filters could not be joined.
func (p *planner) checkShape() {
	if p.write.Respelled {
		refuse("This write has syntax that is only understood in queries. Cast to SIGNED or CHAR, and write VALUES with no brackets around it.")
	}
	if p.table.NoRollback {
		refuse("Table %q has no transactions, so a write past its limits could not be undone. It must use InnoDB.", p.written())
	}
	// A key or a check that the account cannot see may lead to hidden data.
	if p.table.Unreadable != "" && slices.ContainsFunc(p.Binder.Policy.Layers, (*policy.Layer).RestrictsAnything) {
		refuse("Writes to %q cannot be checked: %s. The operator must add the grants that `mcpolyglot doctor` prints.", p.written(), p.table.Unreadable)
	}
	takesTargetsName := func(rel *resolve.Relation) bool {
		return rel != p.target && p.Binder.Catalog.SameAlias(rel.Name, p.target.Name)
	}
	isTaken := slices.ContainsFunc(p.Top.Relations, takesTargetsName) || catalog.HasName(p.MergedNames, p.target.Name)
	if p.table.Restricted() && isTaken {
		refuse("The name %q stands for both the table that is written and a part of FROM. Give one of them another alias.", p.target.Name)
	}
	for _, filter := range p.table.Filters {
		if catalog.ShareName(filter.Captures, []string{p.target.Name, p.table.Name.Table}) {
			refuse("The row filter of %q uses the name %q for another table. Give the table a different alias.", p.table.Name.Table, p.target.Name)
		}
	}
}

// CheckWhere refuses an UPDATE or DELETE that says nothing of which rows to change. It needs no catalog, and takes nil for a query.
func CheckWhere(w *syntax.Write) error {
	switch {
	case w == nil || w.Verb == syntax.Insert:
	case w.Where == nil:
		return syntax.Refusal("%s without a WHERE clause is refused. Say which rows to change.", strings.ToUpper(w.Verb))
	case !namesColumn(w.Where):
		return syntax.Refusal("The WHERE clause of this %s names no column that narrows it. Say which rows to change.", strings.ToUpper(w.Verb))
	}
	return nil
}

func (p *planner) written() string { return p.write.Target.Table.Written() }

func namesColumn(e *syntax.Expr) bool {
	switch {
	case e == nil || comparesWithItself(e):
		return false
	case e.Kind == syntax.ColumnOf:
		return !catalog.HasName([]string{"true", "false"}, e.Name)
	}
	return slices.ContainsFunc(e.Args, namesColumn) || (e.Query != nil && queryNamesColumn(e.Query))
}

func comparesWithItself(e *syntax.Expr) bool {
	if e.Kind != syntax.Compare || len(e.Args) != 2 {
		return false
	}
	a, b := e.Args[0], e.Args[1]
	return a.Kind == syntax.ColumnOf && b.Kind == syntax.ColumnOf && a.Schema == b.Schema && a.Table == b.Table && a.Name == b.Name
}

func queryNamesColumn(q *syntax.Query) bool {
	return namesColumn(q.Where) || namesColumn(q.Having) ||
		slices.ContainsFunc(q.Arms, queryNamesColumn) || slices.ContainsFunc(q.From, joinNamesColumn)
}

func joinNamesColumn(f *syntax.From) bool {
	if f.Left == nil {
		return slices.ContainsFunc(f.Calls, namesColumn)
	}
	return namesColumn(f.On) || joinNamesColumn(f.Left) || joinNamesColumn(f.Right)
}

// skipsConflicts reports whether a row that breaks a constraint may be left out in silence.
func (p *planner) skipsConflicts() bool { return p.write.SkipsConflicts || p.table.Ignores }
