package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// AnalyzeRefusal returns why the statement's plan cannot be shown with its costs and counts, or nil.
// Those depend on every row and on the width of every column, so nothing that the statement reads may be hidden.
func (v *Verdict) AnalyzeRefusal() error {
	restricted := func(t *catalog.Table) bool { return v.binder.Bind(t).Restricted() || t.RowSecurity }
	for _, use := range v.Uses {
		if slices.ContainsFunc(v.binder.WithSources(nil, use.Binding.Table), restricted) {
			return syntax.Refusal("The costs and counts for %q would depend on hidden data. Ask for the plan without analyze.", use.Written)
		}
	}
	return v.ExplainRefusal()
}
