package policy

import (
	"iter"
	"slices"
	"strings"
)

// keyed finds the rules of one part of a policy. A role or an agent holds only the keys that it names
// and shares the rest with the policy above it, so a fleet costs what it writes, not what its source has.
type keyed[Rule any] struct {
	byKey    map[string]Rule
	above    *keyed[Rule]
	patterns []string // the keys that no lookup finds, those above included
	any      bool     // there is some rule, here or above
}

func newKeyed[Rule any](byKey map[string]Rule, above *keyed[Rule], isPattern func(key string) bool) keyed[Rule] {
	k := keyed[Rule]{byKey: byKey, above: above, any: len(byKey) > 0}
	var added []string
	for key := range byKey {
		if _, known := above.get(key); !known && isPattern(key) {
			added = append(added, key)
		}
	}
	slices.Sort(added)
	if above != nil {
		k.patterns = slices.Clip(above.patterns)
		k.any = k.any || above.any
	}
	k.patterns = append(k.patterns, added...)
	return k
}

func (k *keyed[Rule]) get(key string) (rule Rule, found bool) {
	for ; k != nil && !found; k = k.above {
		rule, found = k.byKey[key]
	}
	return rule, found
}

// on yields each table key that matches a name, with its rule.
func (k *keyed[Rule]) on(name lowered) iter.Seq2[string, Rule] {
	return func(yield func(string, Rule) bool) {
		if !k.any {
			return
		}
		keys := name.plainKeys()
		for _, pattern := range k.patterns {
			if name.matches(pattern) {
				keys = append(keys, pattern)
			}
		}
		for _, key := range keys {
			if rule, found := k.get(key); found && !yield(key, rule) {
				return
			}
		}
	}
}

// An index is Rules, ready to be asked about names.
type index struct {
	above                    *index
	documents                bool
	tables                   keyed[TableRule]
	columns, jsonKeys        keyed[ColumnRule]
	allowed, verbs, settable keyed[*SetRule]
	caps                     keyed[CapRule]
	functions                *SetRule
	// byOwner holds the keys of a document source's column rules by their first step, or by * if that is a pattern.
	byOwner map[string][]string
}

func newIndex(rules Rules, above *index, documents bool) *index {
	x := &index{above: above, documents: documents, functions: rules.Functions}
	if above == nil {
		above = &index{}
	}
	x.tables = newKeyed(rules.Tables, &above.tables, isTablePattern)
	x.columns = newKeyed(rules.Columns, &above.columns, isColumnPattern)
	x.jsonKeys = newKeyed(rules.JSONKeys, &above.jsonKeys, func(string) bool { return true })
	x.allowed = newKeyed(rules.Allowed, &above.allowed, isTablePattern)
	x.verbs = newKeyed(rules.Verbs, &above.verbs, isTablePattern)
	x.settable = newKeyed(rules.Settable, &above.settable, isTablePattern)
	x.caps = newKeyed(rules.Caps, &above.caps, IsPattern)
	if x.functions == nil {
		x.functions = above.functions
	}
	if documents {
		x.byOwner = map[string][]string{}
		for key := range rules.Columns {
			if _, known := above.columns.get(key); !known {
				x.byOwner[firstStep(key)] = append(x.byOwner[firstStep(key)], key)
			}
		}
	}
	return x
}

func firstStep(key string) string {
	step, _, _ := strings.Cut(key, ".")
	if IsPattern(step) {
		return "*"
	}
	return step
}
