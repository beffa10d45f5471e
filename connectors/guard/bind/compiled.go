package bind

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
)

// Compiled is what a Reader makes of a row filter.
type Compiled struct {
	Condition splice.Fragment
	Columns   []*catalog.Column // of the filtered table
	Others    []*catalog.Column // that its subqueries read, of any table
	Tables    []*catalog.Table  // that its subqueries read
	Captures  []string          // aliases of those, which would hide the filtered table's own
	MayFail   bool
	// SpellsClock marks a literal, such as 'today', that becomes a time when the statement is prepared.
	SpellsClock bool
}

// FiltersBySubquery reports whether a row filter of the table reads tables.
func (b *Table) FiltersBySubquery() bool {
	return slices.ContainsFunc(b.Filters, func(f *Filter) bool { return len(f.Tables) > 0 })
}
