package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// keepViewOff is for a view over a table with hidden columns, which it does not show. No hint reaches through a view.
func (r *rewriter) keepViewOff(rel *resolve.Relation) (needed remedy) {
	sort := false
	sources := r.Binder.WithSources(nil, rel.Table.Table)
	ranEarlier := slices.ContainsFunc(sources, func(t *catalog.Table) bool { return t.Materialized }) // under no setting of ours
	for _, source := range sources {
		t := r.Binder.Bind(source)
		if !t.HidesColumns {
			continue
		}
		indexes := r.hiddenIndexes(t, nil)
		switch r.dialect.Indexes {
		case syntax.BySettings:
			if slices.ContainsFunc(indexes, func(index *catalog.Index) bool { return isChosenUnasked(t, index) }) {
				needed, sort = r.switchOffIndexScans(), sort || ranEarlier
			}
		case syntax.ByRetry:
			shown := slices.DeleteFunc(slices.Clone(t.Columns), func(c *catalog.Column) bool { return c.Pseudo || !t.Shows(c.Name) })
			sort = sort || (len(indexes) > 0 && r.options.Unindexed) || indexTakesInSecret(t, shown)
		case syntax.ByHints:
			sort = sort || len(indexes) > 0
		}
		sort = sort || t.StoredInHiddenOrder()
	}
	showsOrder := func(t *catalog.Table) bool { return r.Binder.Turns(t).ShowOrder }
	if sort && slices.ContainsFunc(sources, showsOrder) {
		syntax.Abort(syntax.Refusal("The view %q could show the order of a hidden column. Query its tables instead, or have it listed in the policy.", rel.Table.Name.Table))
	}
	if sort && r.Binder.Turns(rel.Table.Table).Sorted && !rel.Table.FiltersBySubquery() {
		return fenceRows // a view that is merged into a join, or into a query with an order of its own, loses its ORDER BY
	}
	return max(needed, sortIf(sort))
}
