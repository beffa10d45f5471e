package bind

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Compiled is what a Reader makes of a row filter.
type Compiled struct {
	Condition splice.Fragment
	Columns   []*catalog.Column // of the filtered table
	ByType    []*catalog.Column // those of Columns that it may read otherwise than it would their bare values
	Others    []*catalog.Column // that its subqueries read, of any table
	Tables    []*catalog.Table  // that its subqueries read
	Gates     []Gate
	Captures  []string   // aliases of those, which would hide the filtered table's own
	Ties      [][]string // the columns that each of its conjuncts reads together
	Pins      []Pin
	MayFail   bool
	// OnlyTests says that each of its conjuncts compares a column with constants.
	OnlyTests bool
	// MayBeFolded says that the planner could get it wrong, by putting a constant of the caller's in place of a column.
	MayBeFolded bool
	// HasSubquery is set even if that reads no table. MayVary marks a call such as now(), in it or in what it reads.
	HasSubquery, MayVary bool
	// SpellsClock marks a literal, such as 'today', that becomes a time when the statement is prepared.
	SpellsClock bool
}

// Pin is a column that a filter requires to equal one value.
type Pin struct {
	Column *catalog.Column
	Value  splice.Fragment
	// FindsOneValue says that a unique key lets only one row equal it.
	FindsOneValue bool
}

// FiltersBySubquery reports whether a row filter of the table has one.
func (b *Table) FiltersBySubquery() bool {
	return slices.ContainsFunc(b.Filters, func(f *Filter) bool { return f.HasSubquery })
}

// RowsMayVary reports whether the table may show other rows or values the next time, though no data has changed.
func (b *Table) RowsMayVary() bool {
	return b.View || slices.ContainsFunc(b.Filters, func(f *Filter) bool { return f.MayVary })
}

// FilterColumns returns the names of the table's own columns that its filters read.
func (b *Table) FilterColumns() []string {
	var names []string
	for _, f := range b.Filters {
		for _, c := range f.Columns {
			if !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// Pin returns the value that a filter requires of a column, or nil.
func (b *Table) Pin(name string) splice.Fragment {
	column := b.Column(name)
	for _, f := range b.Filters {
		for _, pin := range f.Pins {
			if pin.Column == column {
				return pin.Value
			}
		}
	}
	return nil
}

// PinsOneValue reports whether a filter leaves a column only values that a unique key takes as one.
func (b *Table) PinsOneValue(name string) bool {
	column := b.Column(name)
	return slices.ContainsFunc(b.Filters, func(f *Filter) bool {
		return slices.ContainsFunc(f.Pins, func(pin Pin) bool { return pin.Column == column && pin.FindsOneValue })
	})
}

// Secrets returns those of the named columns whose values the caller may not learn.
// A hidden column that a filter pins is none, since every visible row has the same value in it.
func (b *Table) Secrets(names ...string) []string {
	var secrets []string
	for _, c := range b.Shown {
		if !c.ShowsAsStored() && catalog.HasName(names, c.Name) && b.Pin(c.Name) == nil {
			secrets = append(secrets, c.Name)
		}
	}
	for _, name := range b.hiddenBelow {
		if catalog.HasName(names, name) {
			secrets = append(secrets, name)
		}
	}
	return secrets
}

// Condition returns all of the table's filters as one condition on a row.
// A lower layer's filter that might fail runs only on rows that passed those above it.
func (b *Table) Condition() splice.Fragment {
	if len(b.Filters) == 0 {
		return splice.Text("1 = 1")
	}
	all := b.Filters[0].Condition
	for _, f := range b.Filters[1:] {
		if f.MayFail {
			all = splice.Format("%s AND CASE WHEN %s THEN %s END", all, splice.Unfolded(b.dialect, all), f.Condition)
		} else {
			all = splice.Format("%s AND %s", all, f.Condition)
		}
	}
	if slices.ContainsFunc(b.Filters, func(f *Filter) bool { return f.MayBeFolded }) { // the first serves an index, and the second decides
		return splice.Format("%s AND %s", all, splice.Unfolded(b.dialect, all))
	}
	return all
}

// HidesAnything reports whether any layer of the policy hides a table, a column or a row.
func (g *Binder) HidesAnything() bool {
	return g.Policy != nil && slices.ContainsFunc(g.Policy.Layers, (*policy.Layer).RestrictsAnything)
}
