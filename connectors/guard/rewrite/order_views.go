package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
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
	if sort && slices.ContainsFunc(sources, r.showsOrder) {
		syntax.Abort(syntax.Refusal("The view %q could show the order of a hidden column. Query its tables instead, or have it listed in the policy.", rel.Table.Name.Table))
	}
	if sort && r.sortsItself(rel.Table) && !rel.Table.FiltersBySubquery() {
		return fenceRows // a view that is merged into a join, or into a query with an order of its own, loses its ORDER BY
	}
	return max(needed, sortIf(sort))
}

// showsOrder reports whether a view's values may depend on the order in which it reads rows, so that sorting them is no help.
func (r *rewriter) showsOrder(view *catalog.Table) bool {
	t, err := r.dialect.Tokenize(view.Definition)
	if !view.View || err != nil {
		return view.View
	}
	for i := range t.Tokens {
		collects := t.At(i+1) == "(" && collectingName().MatchString(t.Name(i)) && !sortsFrom(t, i+2)
		numbers := t.Is(i, "over") && (t.At(i+1) != "(" || !sortsFrom(t, i+2))
		startsQuery := t.Is(i, "select") || (t.Is(i, "with") && t.At(i-1) == "(")
		keepsOrder := (i == 0 || t.At(i-1) == "(") && (limitsFrom(t, i) || t.Is(i-2, "array"))
		picks := (keepsOrder || (startsQuery && r.picksRows(t, i))) && !sortsFrom(t, i)
		tellsItsTurn := t.At(i+1) == "(" && r.dialect.TellsItsTurn(t.Name(i))
		matches := r.dialect.MatchesByOrder && t.Is(i, "except", "intersect")
		if collects || tellsItsTurn || numbers || picks || matches || t.Is(i, "tablesample") {
			return true
		}
	}
	return false
}

// sortsFrom reports whether an ORDER BY follows a token, within the same brackets.
func sortsFrom(t *syntax.Text, i int) bool { return t.Is(t.Find(i, "order"), "order") }

func limitsFrom(t *syntax.Text, i int) bool {
	return t.Is(t.Find(i, "limit", "offset", "fetch"), "limit", "offset", "fetch")
}

// picksRows reports whether the query that starts at a token keeps only the first of some rows.
func (r *rewriter) picksRows(t *syntax.Text, start int) bool {
	distinctOn := t.Is(start+1, "distinct") && t.Is(start+2, "on")
	givesRows := t.Is(start-2, "in", "exists", "from", "join", "as", "materialized") && !t.Is(start-3, "distinct")
	isValue := t.At(start-1) == "(" && !givesRows
	aggregates := t.Is(start+1, "count", "sum", "avg", "min", "max", "total") && t.Is(t.Closer(start+2)+1, "from") && !t.Is(t.Find(start, "group"), "group")
	return limitsFrom(t, start) || distinctOn || (r.dialect.TakesFirstRow && isValue && !aggregates)
}

// collectingName matches the aggregates that keep their rows' order, such as string_agg and json_group_array.
var collectingName = lazy.Regexp(`(?i)agg(_\w+)?$|group_|^(any_value|st_collect)$`)

// sortsItself reports whether a view has an ORDER BY, which sorting its rows again would undo.
func (r *rewriter) sortsItself(view *bind.Table) bool {
	text, err := r.dialect.Tokenize(view.Definition)
	return err == nil && sortsFrom(text, 0)
}
