package report

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// citations pairs each layer and line behind first's access with the one that says the same for own. The two are of one class.
func citations(first, own *schema.Grant) map[string]string {
	pairs := map[string]string{}
	pair := func(a, b policy.Reason) {
		if a != b {
			pairs[a.String()] = b.String()
		}
	}
	for i, a := range first.Policy.Layers {
		b := own.Policy.Layers[i]
		if a == b {
			continue
		}
		lines := func(x, y policy.Origin) { pair(policy.ReasonOf(a, x), policy.ReasonOf(b, y)) }
		lines(policy.Origin{}, policy.Origin{})
		lines(a.DefaultOrigin, b.DefaultOrigin)
		for key, rule := range a.Tables {
			lines(rule.Origin, b.Tables[key].Origin)
		}
		for _, rules := range [][2]map[string]policy.ColumnRule{{a.Columns, b.Columns}, {a.JSONKeys, b.JSONKeys}} {
			for key, rule := range rules[0] {
				lines(rule.Origin, rules[1][key].Origin)
			}
		}
		for _, sets := range [][2]map[string]*policy.SetRule{{a.Allowed, b.Allowed}, {a.Verbs, b.Verbs}, {a.Settable, b.Settable}} {
			for key, rule := range sets[0] {
				lines(rule.Lists[0].Origin, sets[1][key].Lists[0].Origin)
			}
		}
		for key, filters := range a.Filters {
			for _, filter := range filters {
				if j := slices.IndexFunc(b.Filters[key], func(f policy.Filter) bool { return f.Text == filter.Text }); j >= 0 {
					lines(filter.Origin, b.Filters[key][j].Origin)
				}
			}
		}
	}
	theirs, _, _ := first.Withheld()
	ours, _, _ := own.Withheld()
	for i := range theirs {
		pair(theirs[i].Reason, ours[i].Reason)
	}
	return pairs
}
