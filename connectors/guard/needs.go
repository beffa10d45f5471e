package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
)

// completeNeeds says what kind of table each need is of, and adds the relatives whose rules bear on it.
// With that, a policy can be narrowed from the audit log alone.
func (v *Verdict) completeNeeds(s *resolve.Statement) {
	for i, need := range slices.Clone(v.Needs) {
		at := slices.IndexFunc(v.Tables, func(t *catalog.Table) bool { return t.Name.String() == need.Table })
		if at < 0 {
			continue
		}
		t := v.Tables[at]
		need.Whole = s.Unresolved || slices.ContainsFunc(s.Tables, func(rel *resolve.Relation) bool { return rel.Table.Table == t && !readsByName(rel) })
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

// readsByName reports whether a use of a table needs nothing of it but the ordinary columns that it names.
func readsByName(rel *resolve.Relation) bool {
	from := rel.From
	if from.Calls != nil || from.Columns != nil || from.Table.Indexes != nil || from.Table.Suffix != "" {
		return false
	}
	return !slices.ContainsFunc(rel.Uses, func(use *resolve.Reference) bool {
		return use.Stored == nil || use.Stored.Pseudo || use.Stored.Implicit
	})
}
