package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// completeNeeds says what kind of table each need is of, and adds the relatives whose rules bear on it.
// With that, a policy can be narrowed from the audit log alone.
func (v *Verdict) completeNeeds() {
	for i, need := range slices.Clone(v.Needs) {
		at := slices.IndexFunc(v.Tables, func(t *catalog.Table) bool { return t.Name.String() == need.Table })
		if at < 0 {
			continue
		}
		t := v.Tables[at]
		v.Needs[i] = needOf(t, need, !v.Names(t))

		relatives := t.Lineage()[1:]
		if t.Owner != nil {
			relatives = append(relatives, t.Owner)
		}
		for _, child := range t.Descendants() {
			// There may be thousands, and only a key of its own sets one apart from its parent.
			if v.binder.Policy.Keyed(child.Name).Layer != nil {
				relatives = append(relatives, child)
			}
		}
		for _, relative := range relatives {
			v.Needs = append(v.Needs, needOf(relative, need, true))
		}
	}
}

func needOf(t *catalog.Table, need connectors.Use, implied bool) connectors.Use {
	need.Table, need.Implied = t.Name.String(), implied
	need.View, need.Part = t.View, len(t.Parents) > 0 || t.Owner != nil
	return need
}
