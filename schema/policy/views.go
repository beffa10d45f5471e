package policy

import (
	"cmp"
	"slices"
)

// A view, or a function that may read tables, runs inside the source, where no rule applies to what it reads.
// So if it reaches anything that a layer restricts, that layer must list it by name.

// ViewHiddenBy returns the outermost layer that restricts something which a view reaches and does not list
// the view, or nil. The connector knows what the view reads, and answers reaches.
func (p *Policy) ViewHiddenBy(view Name, reaches func(*Layer) bool) *Layer {
	for _, layer := range p.Layers {
		if !layer.Lists(view) && reaches(layer) {
			return layer
		}
	}
	return nil
}

// FunctionWithheldBy returns the outermost layer that restricts something and does not list a function
// which may read tables, or nil. The name is one of Policy.Functions.
func (p *Policy) FunctionWithheldBy(function string) *Layer {
	for _, layer := range p.Layers {
		if !layer.ListsFunction(function) && layer.RestrictsAnything() {
			return layer
		}
	}
	return nil
}

// ListsFunction reports whether the layer itself allows a function.
func (l *Layer) ListsFunction(function string) bool {
	return l.Functions != nil && l.Functions.Names.Has(function)
}

// Lists reports whether the layer opens n by name. A pattern is no name.
func (l *Layer) Lists(n Name) bool {
	name := n.lower()
	opensByName := func(key string) bool { return l.Tables[key].Access > None && !IsPattern(key) }
	return opensByName(name.qualified) || (!n.Elsewhere && opensByName(name.bare))
}

// HidesRows reports whether the layer hides a table, or some of its rows.
func (l *Layer) HidesRows(n Name) bool {
	return l.Access(n).Access == None || len(l.RowFilters(n)) > 0
}

// RestrictsAnything reports whether the layer hides any table, column or row.
func (l *Layer) RestrictsAnything() bool {
	return l.Default == None || l.summary.hidesTable || l.HidesColumns() || len(l.JSONKeys) > 0 || len(l.Filters) > 0
}

// HidesPartOf reports whether the layer denies or masks a column, or removes a key from its JSON value.
func (l *Layer) HidesPartOf(n Name, column string) bool {
	return l.Column(n, column).Layer != nil || (!l.Documents && len(l.HiddenKeys(n, column)) > 0)
}

// FirstRestriction returns the place of the layer's first rule that hides something.
func (l *Layer) FirstRestriction() Origin {
	var places []Origin
	if l.Default == None {
		places = append(places, l.DefaultOrigin)
	}
	for _, rule := range l.Tables {
		if rule.Access == None {
			places = append(places, rule.Origin)
		}
	}
	for _, rules := range []map[string]ColumnRule{l.Columns, l.JSONKeys} {
		for _, rule := range rules {
			places = append(places, rule.Origin)
		}
	}
	for _, rule := range l.Allowed {
		places = append(places, rule.Lists[0].Origin)
	}
	for _, filters := range l.Filters {
		places = append(places, filters[0].Origin)
	}
	if len(places) == 0 {
		return l.DefaultOrigin
	}
	return slices.MinFunc(places, func(a, b Origin) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
}
