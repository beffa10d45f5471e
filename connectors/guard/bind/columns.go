package bind

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Column is a column as one policy shows it.
type Column struct {
	*catalog.Column
	Visibility policy.Visibility
	Mask       policy.Mask // what may be learnt of a masked column
	Rule       string      // the key of the rule that hides it
	Why        policy.Reason
	// HiddenKeys are the rules that remove keys from the JSON value of a column that is not denied.
	HiddenKeys []policy.ColumnRule
}

// InStar reports whether * gives the column.
func (c Column) InStar() bool { return c.Visibility != policy.Denied && !c.Implicit }

// By names the rule that hides the column or one of its keys, with its layer and line, for the operator.
func (c Column) By() string {
	switch {
	case c.Visibility != policy.Visible:
		return c.Why.Of("the column rule", c.Rule)
	case len(c.HiddenKeys) > 0:
		return byRule("the column rule", c.HiddenKeys[0].Key, c.HiddenKeys[0].Layer, c.HiddenKeys[0].Origin)
	}
	return ""
}

// columnRules are a whole policy's, or one layer's by itself.
type columnRules struct {
	column func(policy.Name, string) policy.ColumnRule
	keys   func(policy.Name, string) []policy.ColumnRule
	family []*catalog.Table // a rule on any of them holds for the first
}

func (g *Binder) metColumns(t *catalog.Table) columnRules {
	column := func(n policy.Name, name string) policy.ColumnRule {
		rule, _ := g.Policy.Column(n, name)
		return rule
	}
	return columnRules{column, g.Policy.HiddenKeys, t.Kin()}
}

func layerColumns(layer *policy.Layer, family []*catalog.Table) columnRules {
	return columnRules{layer.Column, layer.HiddenKeys, family}
}

func (g *Binder) bindColumns(b *Table) {
	b.Shown = make([]Column, len(b.Columns))
	for i, c := range b.Columns {
		b.Shown[i] = Column{Column: c, Visibility: policy.Visible}
	}
	if g.Policy == nil {
		return
	}
	rules := g.metColumns(b.Table)
	for i, c := range b.Columns {
		shown := &b.Shown[i]
		if rule := rules.shown(c); rule.Visibility != policy.Visible {
			shown.Visibility, shown.Mask = rule.Visibility, rule.Mask
			shown.Rule, shown.Why = rule.Key, policy.ReasonOf(rule.Layer, rule.Origin)
		}
		if shown.Visibility != policy.Denied {
			shown.HiddenKeys = rules.hiddenKeys(c)
			shown.settleKeys(g.Catalog.Dialect)
		}
		b.HidesColumns = b.HidesColumns || !shown.ShowsAsStored()
	}
	b.hiddenBelow = g.hiddenInChildren(b.Table)
	// A table with no columns has no rule to blame for showing none.
	b.HidesColumns = b.HidesColumns || (b.hiddenBelow != nil && len(b.Shown) > 0)
}

// hiddenInChildren returns the hidden columns that a table's children add to it.
func (g *Binder) hiddenInChildren(t *catalog.Table) (names []string) {
	for _, child := range t.Descendants() {
		if child.Partition {
			continue
		}
		rules := g.metColumns(child)
		for _, c := range child.Columns {
			if t.Column(c.Name) != nil || slices.Contains(names, c.Name) {
				continue
			}
			if _, hidden := rules.hiding(c); hidden {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// own returns the meet of the rules that name a column.
func (r columnRules) own(c *catalog.Column) policy.ColumnRule {
	met := policy.ColumnRule{Visibility: policy.Visible}
	for _, t := range r.family {
		met = met.Or(r.column(t.Name, c.Name))
	}
	return met
}

// shown returns how much of a column shows. What is computed from something hidden is hidden too, and
// shows no form: the last four digits of a sum or a substring are not those of its input.
func (r columnRules) shown(c *catalog.Column) policy.ColumnRule {
	met := r.own(c)
	for _, input := range r.inputs(c) {
		rule := r.own(input)
		if keys := r.hiddenKeys(input); len(keys) > 0 {
			rule = rule.Or(computedFrom(keys[0]))
		}
		rule.Mask = policy.Redact
		met = met.Or(rule)
	}
	if c.Pseudo && met.Visibility == policy.Masked {
		met.Visibility, met.Mask = policy.Denied, policy.Redact
	}
	return met
}

// computedFrom is the rule on a column that may be computed from a hidden key. Under redact.columns, it is masked.
func computedFrom(key policy.ColumnRule) policy.ColumnRule {
	if key.Optional {
		key.Visibility = policy.Masked
	}
	return key
}

// inputs returns the columns that one is computed from, at any depth, in the table or in any child.
func (r columnRules) inputs(c *catalog.Column) []*catalog.Column {
	inputs := inputsIn(r.family[0], c)
	for _, child := range r.family[0].Descendants() {
		same := child.Column(c.Name)
		// Most children compute it as their parent does, and there may be thousands.
		if same != nil && (!child.Partition || !slices.Equal(same.Inputs, c.Inputs) || slices.ContainsFunc(inputs, (*catalog.Column).Computed)) {
			inputs = append(inputs, inputsIn(child, same)...)
		}
	}
	return inputs
}

func inputsIn(t *catalog.Table, c *catalog.Column) []*catalog.Column {
	if len(c.Inputs) == 0 {
		return nil
	}
	reads := []*catalog.Column{c}
	for i := 0; i < len(reads); i++ {
		for _, name := range reads[i].Inputs {
			if input := t.Column(name); input != nil && !slices.Contains(reads, input) {
				reads = append(reads, input)
			}
		}
	}
	return reads[1:]
}

// hiddenKeys returns the rules on keys inside a column. A rule for any column, such as
// *.*->ssn, holds for those that are declared to hold JSON. One that names the column holds whatever its type.
func (r columnRules) hiddenKeys(c *catalog.Column) []policy.ColumnRule {
	var rules []policy.ColumnRule
	for _, t := range r.family {
		for _, rule := range r.keys(t.Name, c.Name) {
			forAnyColumn := strings.Contains(rule.Key, ".*"+policy.Arrow)
			if (!forAnyColumn || holdsJSON(c)) && !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func holdsJSON(c *catalog.Column) bool {
	return c.Class == syntax.JSON || strings.Contains(strings.ToLower(c.Type+c.BaseType), "json")
}

// hiding finds a rule that hides a column, or any part of it.
func (r columnRules) hiding(c *catalog.Column) (policy.ColumnRule, bool) {
	if keys := r.hiddenKeys(c); len(keys) > 0 {
		return keys[0], true
	}
	rule := r.shown(c)
	return rule, rule.Visibility != policy.Visible
}

// WouldDeny returns the key of the rule that denies a name in t, whether or not t has such a column.
func (g *Binder) WouldDeny(t *Table, column string) (rule string, denied bool) {
	if g.Policy == nil {
		return "", false
	}
	found := g.metColumns(t.Table).own(&catalog.Column{Name: column})
	return found.Key, found.Visibility == policy.Denied
}
