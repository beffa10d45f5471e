package rewrite

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Rows that are read through an index come in its order, which would tell of a hidden column in it.

// Indexes says how to keep the planner off such indexes, where the text cannot.
type Indexes struct {
	// HiddenIndexes names those on hidden columns, in the tables that the statement reads at any depth.
	HiddenIndexes []string
	// NoIndexOnlyScans and NoIndexScans ask for those to be switched off. Bitmap scans keep the table's own order.
	NoIndexOnlyScans, NoIndexScans bool
	// NoCaches asks that no result be kept by an outer row's stored values, which would tell which rows share one under a mask.
	NoCaches bool
	// TargetInHiddenOrder says that a write may meet several rows, in the order of a hidden column.
	TargetInHiddenOrder bool
	// Hinted holds the tables whose indexes the statement names, so that it fails if a view takes their place.
	Hinted []*catalog.Table
	// Scanned holds the tables that must have gained no index and no child, for the verdict to hold.
	Scanned []*catalog.Table
}

// remedy is what the text must do about a table's order. Each includes the one before.
type remedy int

const (
	noRemedy  remedy = iota
	fenceRows        // a barrier, so that the rest of the statement asks no order of the scan
	sortRows         // by all that is visible
)

func sortIf(needed bool) remedy {
	if needed {
		return sortRows
	}
	return noRemedy
}

// switchOffIndexScans may only add a fixed cost to them. A join's estimate can outbid that, so there the table is fenced off too.
func (r *rewriter) switchOffIndexScans() remedy {
	r.NoIndexScans = true
	if r.dialect.Indexes != syntax.BySettings || (r.analysis.Plain && len(r.Blocks) == 1 && len(r.Top.Relations) == 1) {
		return noRemedy
	}
	return fenceRows
}

func (r *rewriter) keepOffHiddenIndexes(rel *resolve.Relation) (needed remedy) {
	switch {
	case !r.mayBeIndexedBySecret(rel):
	case rel == r.Target:
		r.TargetInHiddenOrder = r.Tree.Write != nil && len(r.Tree.Write.From) > 0
	default:
		r.HiddenIndexes = append(r.HiddenIndexes, syntax.AutomaticIndex)
		// A plan does not say which view a table is read for.
		if r.options.Unindexed || rel.Table.View {
			return sortRows
		}
	}
	t := rel.Table
	if t.View && !t.Opened {
		needed = r.keepViewOff(rel)
	}
	if needed == sortRows {
		return needed
	}
	needed = max(needed, r.keepFiltersOff(rel))
	if t.View && !t.Virtual() && len(t.Indexes) == 0 {
		return needed
	}
	// Either gives the rows an order that does not come from this table.
	byOthers := r.comesByScore(rel) || needed == sortRows
	if !t.HidesColumns && !byOthers && needed == noRemedy {
		return noRemedy
	}
	indexes := r.hiddenIndexes(t, r.known.confined(rel))
	hiddenOrder := byOthers || t.StoredInHiddenOrder() || (r.options.Unindexed && len(indexes) > 0 && !t.HasRowID())
	oneRow := r.readsOneRow(rel)
	read, tested := r.columnsUsed(rel)
	chosen := false
	for _, index := range indexes {
		names := t.WithInputs(index.Names())
		// The columns that these test are not known.
		testsAny := r.Unresolved || (rel.UsedWhole && isMixed(t, index))
		chosen = chosen || testsAny || catalog.ShareName(names, tested)
		r.NoIndexOnlyScans = r.NoIndexOnlyScans || catalog.ShareName(append(names, index.Carries...), read)
	}
	if chosen && !oneRow {
		needed = max(needed, r.switchOffIndexScans())
	}
	isJoinedTarget := rel == r.Target && r.Tree.Write != nil && len(r.Tree.Write.From) > 0 // which no barrier can fence off
	sort := (hiddenOrder && !oneRow) || (isJoinedTarget && needed == fenceRows)
	unhinted := chosen && !oneRow && r.dialect.Indexes == syntax.ByHints // a target takes no hint
	r.TargetInHiddenOrder = r.TargetInHiddenOrder || ((sort || unhinted) && rel == r.Target)
	if rel == r.Target && sort && r.returnsOldRowsInOrder() {
		syntax.Abort(syntax.Refusal("RETURNING would give the rows of %q in the order of a hidden column. Leave it out, or name one row by a unique key.", t.Name.Table))
	}
	return max(needed, sortIf(sort))
}

// columnsUsed returns the columns that the statement reads of a table, and those that it, a filter or row security does more with than select.
// A planner may put a generated column and its expression in each other's place.
func (r *rewriter) columnsUsed(rel *resolve.Relation) (read, tested []string) {
	tested = slices.Concat(rel.Table.FilterColumns(), rel.Table.PolicyReads)
	for _, use := range rel.Uses {
		read = append(read, use.Stored.Name)
		if !use.Passes {
			tested = append(tested, use.Stored.Name)
		}
	}
	r.budget.Spend(len(r.DoubtfulNames))
	for _, e := range r.DoubtfulNames {
		if c := rel.Table.Column(e.Name); c != nil {
			read, tested = append(read, c.Name), append(tested, c.Name)
		}
	}
	return rel.Table.WithInputs(read), rel.Table.WithInputs(tested)
}

func (r *rewriter) returnsOldRowsInOrder() bool {
	w := r.Tree.Write
	return w != nil && w.Verb != syntax.Insert && len(w.Returning) > 0 && !r.options.ReturnsInAnyOrder
}

const trackedColumns = 63

// mayBeIndexedBySecret reports whether a table may be read many times, for which the planner may index it, and a secret is read of it.
func (r *rewriter) mayBeIndexedBySecret(rel *resolve.Relation) bool {
	t := rel.Table
	readOnce := len(r.Blocks) == 1 && len(rel.Block.Relations) == 1
	if r.dialect.Indexes != syntax.ByRetry || !t.HidesColumns || readOnce || r.readsOneRow(rel) {
		return false
	}
	var read []*catalog.Column
	for _, c := range r.selected(rel) {
		read = append(read, c.Column)
	}
	return indexTakesInSecret(t, read) || len(t.Secrets(t.FilterColumns()...)) > 0
}

// indexTakesInSecret reports whether an index that the planner builds for some columns would hold a secret.
// For a generated column it takes in all, and it does not tell apart those past the ones that it tracks.
func indexTakesInSecret(t *bind.Table, read []*catalog.Column) bool {
	return len(t.Columns) > trackedColumns || slices.ContainsFunc(read, func(c *catalog.Column) bool { return c.Computed() || !t.Shows(c.Name) })
}

// isChosenUnasked reports whether an index on a secret can be chosen by a query that does not read the secret.
func isChosenUnasked(t *bind.Table, index *catalog.Index) bool {
	return isMixed(t, index) || catalog.ShareName(t.WithInputs(index.Names()), t.WithInputs(t.PolicyReads))
}

// isMixed reports whether an index on a secret can be chosen for something else.
func isMixed(t *bind.Table, index *catalog.Index) bool {
	return len(t.Secrets(index.Names()...)) < len(index.Columns) || len(index.Reads) > 0 || len(index.Carries) > 0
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

// visibleOrder returns an ORDER BY of all that a stand-in shows, so that nothing else decides the order.
func (r *rewriter) visibleOrder(in *standIn) splice.Fragment {
	var keys, tieBreakers []splice.Fragment
	columns := r.selected(in.Relation)
	for i, c := range columns {
		if c.Class.Ordered() || r.dialect.TextCast == "" {
			keys = append(keys, splice.Text(strconv.Itoa(i+1)))
		}
		if c.Class != syntax.Integer {
			tieBreakers = append(tieBreakers, splice.Format(r.dialect.AsBytes, splice.Format("(%s)", c.SQL(r.dialect))))
		}
	}
	for i := range in.found {
		keys = append(keys, splice.Text(strconv.Itoa(len(columns)+i+1)))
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
