package bind

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Filter is a row filter compiled for one table.
type Filter struct {
	schema.Filter
	Compiled
}

func (g *Binder) applyFilters(b *Table, layer *schema.Layer, filters []schema.Filter, above *Binder) {
	for _, written := range filters {
		filter, err := g.reader.Filter(above, b.Table, written)
		if err == nil {
			b.Filters = append(b.Filters, filter)
			continue
		}
		message := err.(*connectors.Error).Message
		b.hide("", "the row filter %q of %s does not apply to it: %s", written.Key, layer.Name, message)
		// A * filter simply hides a table that lacks its columns.
		if written.Key != "*" || connectors.CodeOf(err) != connectors.NotFound {
			b.Fault = &Problem{Layer: layer, Origin: written.Origin,
				Message: fmt.Sprintf("the row filter %q of %s cannot be applied to %s: %s", written.Key, layer.Name, b.Name, message)}
		}
	}
}
