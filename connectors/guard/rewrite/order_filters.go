package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// keepFiltersOff is for the tables that a filter looks up. As a join they may be read first, and no hint reaches them.
func (r *rewriter) keepFiltersOff(rel *resolve.Relation) remedy {
	isScanned := rel != r.Target || (r.Tree.Write != nil && r.Tree.Write.Verb != syntax.Insert)
	if !isScanned || !rel.Table.FiltersBySubquery() || r.readsOneRow(rel) {
		return noRemedy
	}
	needed := sortIf(r.filtersGiveHiddenOrder(rel.Table))
	if r.dialect.Indexes == syntax.BySettings && r.filtersMayUseHiddenIndex(rel.Table) {
		return max(needed, r.switchOffIndexScans())
	}
	return needed
}

// filtersGiveHiddenOrder reports whether only a sort can keep a table's rows from the hidden order of what its filters look up.
func (r *rewriter) filtersGiveHiddenOrder(filtered *bind.Table) bool {
	for _, f := range filtered.Filters {
		for _, source := range f.Tables {
			if t := r.Binder.Bind(source); t.Access > policy.None && t.StoredInHiddenOrder() {
				return true
			}
		}
	}
	return r.dialect.Indexes == syntax.ByHints && r.filtersMayUseHiddenIndex(filtered)
}

func (r *rewriter) filtersMayUseHiddenIndex(filtered *bind.Table) bool {
	for _, f := range filtered.Filters {
		for _, source := range f.Tables {
			t := r.Binder.Bind(source)
			isUsable := func(index *catalog.Index) bool {
				if t.Access == policy.None {
					return sortsByMore(index, source, f)
				}
				return r.sortsBySecret(t, index, nil) && (isChosenUnasked(t, index) || r.servesFilter(t, index, f))
			}
			if slices.ContainsFunc(t.Indexes, isUsable) {
				return true
			}
		}
	}
	return false
}

// servesFilter reports whether an index has a column that a filter reads. Or it has all of them, since its entries end in the key that the rows are stored by.
func (r *rewriter) servesFilter(t *bind.Table, index *catalog.Index, f *bind.Filter) bool {
	read := slices.Clone(f.Others)
	for _, source := range f.Tables {
		if source.View {
			return true // a filter's record of columns ends at a view
		}
		for _, inner := range r.Binder.Bind(source).Filters {
			read = slices.Concat(read, inner.Columns, inner.Others)
		}
	}
	var names []string
	for _, c := range t.Columns {
		if slices.Contains(read, c) {
			names = append(names, c.Name)
		}
	}
	needsRow := func(c *catalog.Column) bool { return t.Column(c.Name) == c && !catalog.HasName(t.StoredBy, c.Name) }
	isCovered := len(t.StoredBy) > 0 && !slices.ContainsFunc(f.Others, needsRow)
	return isCovered || catalog.ShareName(t.WithInputs(index.Names()), t.WithInputs(names))
}

// sortsByMore reports whether a filter can choose an index of a table, and the index also sorts by a column that the filter does not read.
func sortsByMore(index *catalog.Index, t *catalog.Table, f *bind.Filter) bool {
	isRead := func(name string) bool { return slices.Contains(f.Others, t.Column(name)) }
	isUnread := func(name string) bool { return !isRead(name) }
	return slices.ContainsFunc(index.Names(), isRead) && slices.ContainsFunc(index.Columns, isUnread)
}
