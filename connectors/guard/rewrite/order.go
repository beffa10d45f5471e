package rewrite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Rows that are read through an index come in its order, which would tell of a hidden column in it.

// Indexes says how to keep the planner off such indexes, where the text cannot.
type Indexes struct {
	// HiddenIndexes names those on hidden columns, in the tables that the statement reads at any depth.
	HiddenIndexes []string
	// NoIndexOnlyScans and NoIndexScans ask for those to be switched off. Bitmap scans keep the table's own order.
	NoIndexOnlyScans, NoIndexScans bool
	// TargetInHiddenOrder says that a write may meet several rows, in the order of a hidden column.
	TargetInHiddenOrder bool
	// Hinted holds the tables whose indexes the statement names, so that it fails if a view takes their place.
	Hinted []*catalog.Table
	// Scanned holds the tables that must have gained no index and no child, for the verdict to hold.
	Scanned []*catalog.Table
}

// keepOffHiddenIndexes reports whether that takes sorting the table's rows by what is visible.
func (r *rewriter) keepOffHiddenIndexes(rel *resolve.Relation) (sort bool) {
	if r.mayBeIndexedBySecret(rel) {
		r.HiddenIndexes = append(r.HiddenIndexes, syntax.AutomaticIndex)
		// A plan does not say which view a table is read for.
		if r.options.Unindexed || rel.Table.View {
			return true
		}
	}
	if rel.Table.Opened {
		return false
	}
	if rel.Table.View {
		return r.keepViewOff(rel)
	}
	t := rel.Table
	// Either gives the rows an order that does not come from this table.
	byOthers := r.comesByScore(rel) || r.keepFiltersOff(rel)
	if !t.HidesColumns && !byOthers {
		return false
	}
	indexes := r.hiddenIndexes(t, r.known.confined(rel))
	hiddenOrder := byOthers || storedInHiddenOrder(t) || (r.options.Unindexed && len(indexes) > 0 && !obeysNotIndexed(t))
	oneRow := r.readsOneRow(rel)
	var tested, read []string
	for _, use := range rel.Uses {
		read = append(read, use.Stored.Name)
		if !use.Passes {
			tested = append(tested, use.Stored.Name)
		}
	}
	chosen := false
	for _, index := range indexes {
		names := index.Names()
		chosen = chosen || r.Unresolved || catalog.ShareName(names, tested) || catalog.ShareName(names, t.FilterColumns())
		r.NoIndexOnlyScans = r.NoIndexOnlyScans || catalog.ShareName(append(names, index.Carries...), read)
	}
	r.NoIndexScans = r.NoIndexScans || (chosen && !oneRow)
	sort = hiddenOrder && !oneRow
	unhinted := chosen && !oneRow && r.dialect.Indexes == syntax.ByHints // a target takes no hint
	r.TargetInHiddenOrder = r.TargetInHiddenOrder || ((sort || unhinted) && rel == r.Target)
	if rel == r.Target && sort && r.returnsOldRowsInOrder() {
		syntax.Abort(syntax.Refusal("RETURNING would give the rows of %q in the order of a hidden column. Leave it out, or name one row by a unique key.", t.Name.Table))
	}
	return sort
}

func (r *rewriter) returnsOldRowsInOrder() bool {
	w := r.Tree.Write
	return w != nil && w.Verb != syntax.Insert && len(w.Returning) > 0 && !r.options.ReturnsInAnyOrder
}

// mayBeIndexedBySecret reports whether a table may be read many times, for which the planner may index it, and a secret is read of it.
func (r *rewriter) mayBeIndexedBySecret(rel *resolve.Relation) bool {
	t := rel.Table
	readOnce := len(r.Blocks) == 1 && len(rel.Block.Relations) == 1
	if r.dialect.Indexes != syntax.ByRetry || !t.HidesColumns || readOnce || rel == r.Target || r.readsOneRow(rel) {
		return false
	}
	masked := slices.ContainsFunc(r.selected(rel), func(c *bind.Column) bool { return !c.ShowsAsStored() })
	return masked || len(t.Secrets(t.FilterColumns()...)) > 0
}

// isMixed reports whether an index on a secret can be chosen for something else.
func isMixed(t *bind.Table, index *catalog.Index) bool {
	return len(t.Secrets(index.Names()...)) < len(index.Columns) || len(index.Reads) > 0 || len(index.Carries) > 0
}

// keepFiltersOff is for the tables that a filter looks up. As a join they may be read first, and no hint reaches them.
func (r *rewriter) keepFiltersOff(rel *resolve.Relation) (sort bool) {
	isScanned := rel != r.Target || (r.Tree.Write != nil && r.Tree.Write.Verb != syntax.Insert)
	if !isScanned || !rel.Table.FiltersBySubquery() || r.readsOneRow(rel) {
		return false
	}
	mayOrder := false
	for _, f := range rel.Table.Filters {
		for _, source := range f.Tables {
			t := r.Binder.Bind(source)
			mayOrder = mayOrder || slices.ContainsFunc(t.Indexes, func(index *catalog.Index) bool { return r.sortsBySecret(t, index, nil) && isMixed(t, index) })
		}
	}
	r.NoIndexScans = r.NoIndexScans || (mayOrder && r.dialect.Indexes == syntax.BySettings)
	return mayOrder && r.dialect.Indexes == syntax.ByHints
}

// keepViewOff is for a view over a table with hidden columns, which it does not show. No hint reaches through a view.
func (r *rewriter) keepViewOff(rel *resolve.Relation) (sort bool) {
	for _, source := range r.Binder.WithSources(nil, rel.Table.Table) {
		t := r.Binder.Bind(source)
		if source.View || !t.HidesColumns {
			continue
		}
		indexes := r.hiddenIndexes(t, nil)
		mixed := slices.ContainsFunc(indexes, func(index *catalog.Index) bool { return isMixed(t, index) })
		switch r.dialect.Indexes {
		case syntax.BySettings:
			r.NoIndexScans = r.NoIndexScans || mixed
		case syntax.ByRetry:
			sort = sort || (len(indexes) > 0 && r.options.Unindexed)
		case syntax.ByHints:
			sort = sort || len(indexes) > 0
		}
		sort = sort || storedInHiddenOrder(t)
	}
	if sort && slices.ContainsFunc(r.Binder.WithSources(nil, rel.Table.Table), r.showsOrder) {
		syntax.Abort(syntax.Refusal("The view %q could show the order of a hidden column. Query its tables instead, or have it listed in the policy.", rel.Table.Name.Table))
	}
	return sort && !r.sortsItself(rel.Table)
}

// showsOrder reports whether a view's values may depend on the order in which it reads rows, so that sorting them is no help.
func (r *rewriter) showsOrder(view *catalog.Table) bool {
	t, err := r.dialect.Tokenize(view.Definition)
	if !view.View || err != nil {
		return view.View
	}
	sorts := t.Mentions("order")
	for i := range t.Tokens {
		collects := t.At(i+1) == "(" && collectingName().MatchString(t.Name(i)) && !t.Is(t.Find(i+2, "order"), "order")
		picks := t.Is(i, "limit", "offset", "fetch", "over") || (t.Is(i, "distinct") && t.Is(i+1, "on"))
		if collects || (picks && !sorts) {
			return true
		}
	}
	return false
}

// collectingName matches the aggregates that keep their rows' order, such as string_agg and json_group_array.
var collectingName = lazy.Regexp(`(?i)agg(_\w+)?$|group_|^any_value$`)

// sortsItself reports whether a view has an ORDER BY, which sorting its rows again would undo.
func (r *rewriter) sortsItself(view *bind.Table) bool {
	text, err := r.dialect.Tokenize(view.Definition)
	return err == nil && text.Is(text.Find(0, "order"), "order")
}

// hiddenIndexes returns the indexes of a table and its partitions that sort by something secret, and notes their names.
func (r *rewriter) hiddenIndexes(t *bind.Table, confined []string) []*catalog.Index {
	var hidden []*catalog.Index
	for _, member := range append(t.Descendants(), t.Table) {
		for _, index := range member.Indexes {
			if r.sortsBySecret(t, index, confined) {
				hidden = append(hidden, index)
				r.HiddenIndexes = append(r.HiddenIndexes, index.Name)
			}
		}
	}
	return hidden
}

// sortsBySecret reports whether an index sorts by a hidden column, other than those whose values a lookup gives.
func (r *rewriter) sortsBySecret(t *bind.Table, index *catalog.Index, confined []string) bool {
	if !t.HidesColumns || index.Unusable {
		return false
	}
	return slices.ContainsFunc(t.Secrets(index.Names()...), func(name string) bool {
		return !slices.Contains(confined, name) || catalog.HasName(index.Reads, name) || r.mayBeFiner(index, t.Column(name))
	})
}

// mayBeFiner reports whether an index may order the rows that one value finds, as by the case of their letters.
func (r *rewriter) mayBeFiner(index *catalog.Index, c *catalog.Column) bool {
	return r.dialect.IndexMayBeFiner != nil && r.dialect.IndexMayBeFiner(cmp.Or(c.BaseType, c.Type), c.Collation, index.Loose)
}

// storedInHiddenOrder reports whether even a full scan gives the rows in the order of a secret.
func storedInHiddenOrder(t *bind.Table) bool {
	return slices.ContainsFunc(append(t.Descendants(), t.Table), func(member *catalog.Table) bool {
		return len(t.Secrets(member.StoredBy...)) > 0 || len(t.Secrets(member.SplitBy...)) > 0
	})
}

// obeysNotIndexed reports whether a table has a rowid. On any other the hint does nothing.
func obeysNotIndexed(t *bind.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return c.Pseudo })
}

// visibleOrder returns an ORDER BY of all that a stand-in shows, so that nothing else decides the order.
func (r *rewriter) visibleOrder(rel *resolve.Relation) splice.Fragment {
	var keys, tieBreakers []splice.Fragment
	for i, c := range r.selected(rel) {
		if c.Class.Ordered() || r.dialect.TextCast == "" {
			keys = append(keys, splice.Text(strconv.Itoa(i+1)))
		}
		if c.Class != syntax.Integer {
			tieBreakers = append(tieBreakers, splice.Format(r.dialect.AsBytes, splice.Format("(%s)", c.SQL(r.dialect))))
		}
	}
	keys = append(keys, tieBreakers...)
	if keys == nil {
		return nil
	}
	if r.analysis.Distrusted && r.dialect.SortsLast != "" {
		keys = append(keys, splice.Text(r.dialect.SortsLast))
	}
	return splice.Format(" ORDER BY %s", splice.Join(keys, ", ").Named(syntax.RowAlias))
}

// hints returns what follows a table's alias.
func (r *rewriter) hints(rel *resolve.Relation) string {
	ref, t := rel.From.Table, rel.Table
	written := ""
	if ref.Hints.End > ref.Hints.Start {
		written = " " + r.Text.Slice(ref.Hints)
	}
	hasHidden := slices.ContainsFunc(t.Indexes, func(index *catalog.Index) bool { return r.sortsBySecret(t, index, r.known.confined(rel)) })
	switch {
	case t.View || ref.ForcesIndex:
		return written
	case r.dialect.Indexes == syntax.ByRetry && r.options.Unindexed && hasHidden && written == "":
		return " NOT INDEXED"
	case r.dialect.Indexes != syntax.ByHints || rel == r.Target:
		return written
	case strings.Contains(strings.ToLower(written), "force"): // which cannot be mixed with USE
		if hasHidden {
			syntax.Abort(syntax.Refusal("Write FORCE INDEX on %q without a FOR clause, or leave the hint out.", ref.Name))
		}
		return written
	}
	var usable []string
	for _, index := range t.Indexes {
		if !index.Unusable && !r.sortsBySecret(t, index, r.known.confined(rel)) {
			usable = append(usable, r.dialect.Quote(index.Name))
		}
	}
	if usable != nil {
		r.Hinted = append(r.Hinted, t.Table)
	}
	return " USE INDEX (" + strings.Join(usable, ", ") + ")" + written
}
