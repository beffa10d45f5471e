package schema

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// CUE gives the bounds of a meet. This file hands it the layers, and finds the line behind each bound for messages.

// A rule is one written bound.
type rule struct {
	lattice.Entry
	written    string // its key, in the author's spelling
	reason     policy.Reason
	optional   bool // see policy.ColumnRule
	fromLimits bool // it stands in the source's limits, and in no policy
}

// A bound is what CUE made of one key, with the rule that accounts for it.
type bound struct {
	rule
	layer *policy.Layer
	lists []policy.List // of a set or of row filters: all that were met
}

type bounds map[lattice.Key]*bound

// A meet is above & layer. It holds the keys that the layer names; all others are as above.
type meet struct {
	above  *meet
	bounds bounds
	policy *policy.Policy // if the layers are policies, as opposed to scopes or rates
	shared *meet          // see policy.Policy.Shared
}

func (m *meet) get(key lattice.Key) *bound {
	for ; m != nil; m = m.above {
		if b := m.bounds[key]; b != nil {
			return b
		}
	}
	return nil
}

func (m *meet) sharedOrOwn() *meet {
	if m != nil && m.shared != nil {
		return m.shared
	}
	return m
}

// meets takes each distinct meet of a config once.
type meets struct {
	lattice *lattice.Lattice
	taken   map[question]*answer
}

type question struct {
	above *meet
	level policy.Level
	rules [sha256.Size]byte
}

type answer struct {
	alone, effective lattice.Value
	first            *meet // the first policy that was decoded from it
}

func newMeets() *meets { return &meets{lattice.New(), map[question]*answer{}} }

func (ms *meets) ask(above *meet, layer *policy.Layer, rules []rule) *answer {
	q := question{above.sharedOrOwn(), layer.Level, digestOf(rules)}
	if ms.taken[q] != nil {
		return ms.taken[q]
	}
	// A key that the layer leaves out is unbounded there, and x & _ is x. So CUE is spared those keys
	// of above, and a thousand agents do not each pay for all the tables of their source.
	var outer, inner lattice.Value
	for _, r := range rules {
		inner = append(inner, r.Entry)
		if b := above.get(r.Key); b != nil && !r.Part.Own() {
			outer = append(outer, b.Entry)
		}
	}
	a := &answer{}
	a.alone, a.effective = ms.lattice.Meet(outer, inner, layer.Name)
	ms.taken[q] = a
	return a
}

func digestOf(rules []rule) [sha256.Size]byte {
	lines := make([]string, len(rules))
	for i, r := range rules {
		lines[i] = fmt.Sprintf("%d %q %d %q %t", r.Part, r.Name, r.Limit, r.Names, r.optional)
		if r.Part == lattice.Columns || r.Part == lattice.JSONKeys { // whether it must match depends on its spelling
			lines[i] += r.written
		}
	}
	slices.Sort(lines)
	return sha256.Sum256(fmt.Appendf(nil, "%q", lines))
}

// narrow returns above & rules, for bounds that are no policy.
func (ms *meets) narrow(above *meet, layer *policy.Layer, rules []rule) *meet {
	if len(rules) == 0 {
		return above
	}
	return &meet{above: above, bounds: explain(ms.ask(above, layer, rules).effective, above, layer, byKey(rules))}
}

// narrowPolicy returns above & rules, and fills in the layer.
func (ms *meets) narrowPolicy(above *meet, layer *policy.Layer, rules []rule) *meet {
	a := ms.ask(above, layer, rules)
	blank := *layer
	m := a.decode(above, layer, byKey(rules))
	if layer.Level <= policy.SourceLevel {
		return m
	}
	if a.first == nil {
		a.first = m
		return m
	}
	if a.first.shared == nil {
		blank.Name = "this agent"
		if layer.Level == policy.RoleLevel {
			blank.Name = "the role"
		}
		a.first.shareWith(a.decode(above.sharedOrOwn(), &blank, byKey(rules)))
	}
	m.shareWith(a.first.shared)
	return m
}

func (m *meet) shareWith(equal *meet) {
	m.shared = equal
	m.policy.ShareWith(equal.policy)
}

func (a *answer) decode(above *meet, layer *policy.Layer, rules map[lattice.Key][]*rule) *meet {
	m := &meet{above: above, bounds: explain(a.effective, above, layer, rules)}
	layer.Rules = explain(a.alone, nil, layer, rules).rules()
	m.bounds.fillOwn(layer)
	var outer *policy.Policy
	if above != nil {
		outer = above.policy
	}
	m.policy = policy.New(outer, layer, m.bounds.rules())
	return m
}

func byKey(rules []rule) map[lattice.Key][]*rule {
	index := make(map[lattice.Key][]*rule, len(rules))
	for i := range rules {
		index[rules[i].Key] = append(index[rules[i].Key], &rules[i])
	}
	return index
}

// explain gives each bound of a meet its cause: the outermost rule that says as much.
func explain(value lattice.Value, above *meet, layer *policy.Layer, rules map[lattice.Key][]*rule) bounds {
	explained := make(bounds, len(value))
	for _, entry := range value {
		var outer *bound
		if !entry.Part.Own() {
			outer = above.get(entry.Key)
		}
		b := &bound{rule: *causeAmong(rules[entry.Key], entry), layer: layer}
		if outer != nil && says(outer.Entry, entry) {
			b.rule, b.layer = outer.rule, outer.layer
		}
		b.Entry = entry
		if entry.Part.ListsNames() {
			if outer != nil {
				b.lists = slices.Clip(outer.lists)
			}
			for _, r := range rules[entry.Key] {
				b.lists = append(b.lists, policy.List{Names: r.Names, Origin: r.reason.Origin, Layer: layer})
			}
		}
		explained[entry.Key] = b
	}
	return explained
}

// causeAmong picks one of a layer's rules for a key. Two masks may give what neither says.
func causeAmong(rules []*rule, met lattice.Entry) *rule {
	var causes []*rule
	for _, r := range rules {
		if says(r.Entry, met) {
			causes = append(causes, r)
		}
	}
	if len(causes) == 0 {
		return rules[len(rules)-1]
	}
	return cmp.Or(mustMatch(causes), causes[0])
}

// mustMatch returns a rule that is a fault if it matches nothing, so that a laxer twin does not excuse it.
func mustMatch(rules []*rule) *rule {
	for _, r := range rules {
		if !r.optional && !policy.IsPattern(r.written) {
			return r
		}
	}
	return nil
}

func says(written, met lattice.Entry) bool {
	if met.Part == lattice.Columns || met.Part == lattice.JSONKeys {
		return visibilityOf(written.Names) == visibilityOf(met.Names) && policy.MaskOf(written.Names) == policy.MaskOf(met.Names)
	}
	return written.Limit == met.Limit && slices.Equal(written.Names, met.Names)
}
