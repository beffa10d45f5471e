package bind

import (
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Filter is a row filter compiled for one table.
type Filter struct {
	policy.Filter
	Compiled
	Layer *policy.Layer
}

// By names the filter, with its layer and line, for the operator.
func (f *Filter) By() string { return byRule("rowFilters", f.Key, f.Layer, f.Origin) }

// rowFilters returns a layer's filters on a table, those of its parents included.
func rowFilters(layer *policy.Layer, t *catalog.Table) []policy.Filter {
	if len(layer.Filters) == 0 {
		return nil
	}
	var filters []policy.Filter
	for _, member := range t.Lineage() {
		for _, f := range layer.RowFilters(member.Name) {
			// Whether the * filter holds is decided for the topmost parent.
			inherited := f.Key == "*" && len(member.Parents) > 0
			if !inherited && !slices.Contains(filters, f) {
				filters = append(filters, f)
			}
		}
	}
	return filters
}

func (g *Binder) applyFilters(b *Table, layer *policy.Layer, above *Binder) {
	filters := rowFilters(layer, b.Table)
	for _, written := range filters {
		filter, err := g.reader.Filter(above, b.Table, written)
		if err == nil {
			filter.Layer = layer
			b.Filters, b.dialect = append(b.Filters, filter), g.Catalog.Dialect
			continue
		}
		message := err.(*connectors.Error).Message
		b.hide(cause{layer: layer, origin: written.Origin, part: "rowFilters", key: written.Key,
			reason: fmt.Sprintf("the row filter %q of %s does not apply to it: %s", written.Key, layer.Name, message)})

		fault := &connectors.Finding{Origin: written.Origin, Fix: "Correct the filter. Until then the table is hidden.",
			Message: fmt.Sprintf("the row filter %q of %s cannot be applied to %s: %s", written.Key, layer.Name, b.Name, message)}
		lacksColumns := written.Key == "*" && connectors.CodeOf(err) == connectors.NotFound
		hasOwnFilter := len(filters) > len(layer.Filters["*"])
		switch {
		case !lacksColumns:
			b.Fault = fault
		case b.Fault == nil && (hasOwnFilter || layer.Lists(b.Name)):
			// A * filter simply hides a table that lacks its columns, but this one was meant to show.
			fault.Warning = !hasOwnFilter
			fault.Fix = fmt.Sprintf("So the table is hidden. To exempt it from the * filter, add %s to unfiltered in that policy.", g.Catalog.ShortName(b.Table))
			b.Fault = fault
		}
	}
}
