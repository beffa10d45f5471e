package policy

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
		lists := layer.Functions != nil && layer.Functions.Names.Has(function)
		if !lists && layer.RestrictsAnything() {
			return layer
		}
	}
	return nil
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
