package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
)

// A planner that reads the row of a unique key also tries a barrier's other tests on it, and plans the caller's query by the outcome.
// If it leaves the filter for later, that row may be hidden. So then no test may look like an equality.

// unkeyed returns a test that an index still serves, as a range. No row passes the added alternative.
func (r *rewriter) unkeyed(test *plain.Test) splice.Fragment {
	if !r.filtersLate {
		return test.SQL
	}
	column := indexedColumn(test)
	if column == nil {
		return test.SQL
	}
	return splice.Format("%s OR %s < NULL", test.SQL, r.columnOfRow(column))
}

// mayFilterLate reports whether such a planner may leave a filter of the statement for later.
func (r *rewriter) mayFilterLate() bool {
	return r.dialect.ReadsKeyedRows && !r.analysis.Plain && slices.ContainsFunc(r.Tables, func(rel *resolve.Relation) bool {
		return hasCostlyFilter(rel.Table)
	})
}

func hasCostlyFilter(t *bind.Table) bool {
	isCostly := func(f *bind.Filter) bool { return f.MayFail || len(f.Tables) > 0 }
	return t.HidesRows() && (t.View || slices.ContainsFunc(t.Filters, isCostly))
}

// mayBeKeyedByAnother reports whether such a table is found by the keys of another, whose own filter may name one row.
func (r *rewriter) mayBeKeyedByAnother(rel *resolve.Relation) bool {
	return r.filtersLate && hasCostlyFilter(rel.Table) && slices.ContainsFunc(r.known[rel], func(f fact) bool { return f.via.Column != nil })
}

// indexedColumn returns a visible column of a test's table. It prefers one with an index, by which the planner rules the alternative out.
func indexedColumn(test *plain.Test) *bind.Column {
	t := test.Relation.Table
	if test.Column != nil && test.Column.ShowsAsStored() {
		return test.Column
	}
	var found *bind.Column
	for i := range t.Shown {
		c := &t.Shown[i]
		isIndexed := slices.ContainsFunc(t.Indexes, func(index *catalog.Index) bool { return t.ShowsIndex(index) && slices.Contains(index.Columns, c.Name) })
		switch {
		case !c.ShowsAsStored() || c.Computed():
		case isIndexed:
			return c
		default:
			found = c
		}
	}
	return found
}
