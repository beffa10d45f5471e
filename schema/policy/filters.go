package policy

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Filter is one value of rowFilters: a SQL expression, or for MongoDB a query document as JSON.
type Filter struct {
	Key    string // as written
	Text   string
	Origin Origin
}

// Filtered reports whether any layer has a row filter on n.
func (p *Policy) Filtered(n Name) bool {
	return slices.ContainsFunc(p.Layers, func(l *Layer) bool { return len(l.RowFilters(n)) > 0 })
}

// RowFilters returns the layer's filters on n. Its * filter comes last.
func (l *Layer) RowFilters(n Name) []Filter {
	if len(l.Filters) == 0 {
		return nil
	}
	name := n.lower()
	var filters []Filter
	for key, keyed := range l.filters.on(name) {
		if key != "*" {
			filters = append(filters, keyed...)
		}
	}
	exempt := l.Unfiltered[name.qualified] || (l.Unfiltered[name.bare] && !n.Elsewhere)
	if !exempt {
		filters = append(filters, l.Filters["*"]...)
	}
	return filters
}

// Seen returns the policy under which a layer's row filters read the source, or nil if they read all of it.
// The filter of a role or an agent must not reveal, by the rows that it lets through, what is hidden above it.
func (p *Policy) Seen(layer *Layer) *Policy {
	if layer.Level <= SourceLevel {
		return nil
	}
	return p.Above(layer)
}

var (
	// sqlAttribute finds :name in a filter, and skips strings, quoted names and :: casts.
	sqlAttribute      = lazy.Regexp(`'[^']*'|"[^"]*"|::\w*|:([A-Za-z_]\w*)`)
	documentAttribute = lazy.Regexp(`[:,\[]":([A-Za-z_]\w*)"`)
)

// Attributes returns the names of the attributes that a filter appears to bind. It serves
// warnings and reviews; a connector reads the filter with its own grammar.
func (f Filter) Attributes() []string {
	pattern := sqlAttribute
	if strings.HasPrefix(f.Text, "{") {
		pattern = documentAttribute
	}
	var names []string
	for _, match := range pattern().FindAllStringSubmatch(f.Text, -1) {
		if match[1] != "" && !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}
