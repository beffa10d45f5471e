package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// Misfit is a rule that matches nothing in the source.
type Misfit struct {
	What    string // such as "the row filter"
	Written string
	Layer   *Layer
	Origin  Origin
	Weight  Weight
	// Remedy says how to write a rule that is meant to match nothing for now. It may be empty.
	Remedy string

	nearest      func() []string
	narrowsWrite bool // all that it would take away is write access
}

// Weight is what follows from a misfit.
type Weight uint8

const (
	// Idle is a rule that may match nothing: a pattern, or what may be a key inside JSON values.
	Idle Weight = iota
	// Doubtful is a rule of which it is not known, or a guardrail that may be meant for another source.
	Doubtful
	// Void is a grant. Its typo leaves something closed.
	Void
	// Blocking is a restriction. Its typo or a rename would open data, so no call goes ahead.
	Blocking
)

func (m Misfit) String() string {
	return fmt.Sprintf("%s %q of %s matches nothing", m.What, m.Written, m.Layer.Name)
}

// Nearest returns what the rule may have meant. These names may be hidden, so they are for the operator.
func (m Misfit) Nearest() []string {
	if m.nearest == nil {
		return nil
	}
	return m.nearest()
}

// FirstBlocking returns a misfit that refuses all calls, or nil.
func FirstBlocking(misfits []Misfit) *Misfit {
	if i := slices.IndexFunc(misfits, func(m Misfit) bool { return m.Weight == Blocking }); i >= 0 {
		return &misfits[i]
	}
	return nil
}

// Misfits returns the names in a policy that match nothing. Only a name with a written * is excused.
func (v *Inventory) Misfits(p *Policy) []Misfit {
	var misfits []Misfit
	for _, layer := range p.Layers {
		known, ok := v.misfits.Load(layer)
		if !ok {
			known, _ = v.misfits.LoadOrStore(layer, v.check(layer, false))
		}
		misfits = append(misfits, known.([]Misfit)...)
	}
	for i, m := range misfits {
		if m.narrowsWrite && m.Weight == Blocking && !p.MayWrite() {
			misfits[i].Weight = Void
		}
	}
	return misfits
}

// IdlePatterns returns the patterns of a policy that match nothing today. It tries each on every name.
func (v *Inventory) IdlePatterns(p *Policy) []Misfit {
	var idle []Misfit
	for _, layer := range p.Layers {
		type patternsOf *Layer
		known, ok := v.misfits.Load(patternsOf(layer))
		if !ok {
			known, _ = v.misfits.LoadOrStore(patternsOf(layer), v.check(layer, true))
		}
		idle = append(idle, known.([]Misfit)...)
	}
	return idle
}

// A layerCheck holds either the names or the patterns of one layer against an inventory.
type layerCheck struct {
	*Inventory
	layer    *Layer
	patterns bool
	found    []Misfit
}

func (v *Inventory) check(layer *Layer, patterns bool) []Misfit {
	c := &layerCheck{Inventory: v, layer: layer, patterns: patterns}
	for key, rule := range layer.Tables {
		if c.lacks(key) {
			m := c.table("the "+v.Section+" key", key, rule.Key, rule.Origin, c.tableWeight(key, rule.Access))
			m.narrowsWrite = rule.Access == Read
		}
	}
	for key, filters := range layer.Filters {
		if key != "*" && c.lacks(key) {
			c.table("the row filter", key, filters[0].Key, filters[0].Origin, Blocking)
		}
	}
	for key := range layer.Unfiltered {
		if everywhere := layer.Filters["*"]; len(everywhere) > 0 && c.lacks(key) {
			c.table("the unfiltered table", key, key, everywhere[0].Origin, Doubtful)
		}
	}
	c.lists("allowColumns", layer.Allowed, !layer.Documents)
	c.lists("writes", layer.Verbs, false)
	c.lists("writes", layer.Settable, true)
	for _, rule := range layer.Columns {
		c.column(rule)
	}
	for _, rule := range layer.JSONKeys {
		if !rule.Optional {
			c.column(rule)
		}
	}
	slices.SortFunc(c.found, func(a, b Misfit) int { return cmp.Compare(a.String(), b.String()) })
	return slices.CompactFunc(c.found, func(a, b Misfit) bool { return a.String() == b.String() })
}

func (c *layerCheck) lacks(tableKey string) bool {
	return IsPattern(tableKey) == c.patterns && !c.hasTable(tableKey)
}

func (c *layerCheck) add(m Misfit) *Misfit {
	m.Layer = c.layer
	if c.patterns {
		m.Weight = Idle
	}
	c.found = append(c.found, m.excused())
	return &c.found[len(c.found)-1]
}

// excused lightens a guardrail of all sources.
func (m Misfit) excused() Misfit {
	if m.Layer.EverySource {
		m.Weight = min(m.Weight, Doubtful)
	}
	return m
}

func (c *layerCheck) table(what, key, written string, origin Origin, weight Weight) *Misfit {
	return c.add(Misfit{What: what, Written: written, Origin: origin, Weight: weight,
		nearest: func() []string { return c.nearestTables(key, nil) }})
}

// tableWeight tells a key that lowers a table's access from one that raises it.
func (c *layerCheck) tableWeight(key string, access Access) Weight {
	otherwise := max(c.layer.Default, c.layer.summary.patternAccess)
	if access < otherwise {
		return Blocking
	}
	if access < Write && len(c.nearestTables(key, func(item Item) bool { return item.Inherits })) > 0 {
		return Blocking
	}
	return Void
}

// lists checks the tables of allowColumns or writes, and with ofColumns the columns that they list.
func (c *layerCheck) lists(section string, rules map[string]*SetRule, ofColumns bool) {
	for key, rule := range rules {
		origin := rule.Lists[0].Origin
		if c.lacks(key) {
			m := c.table("the "+section+" key", key, rule.Key, origin, Blocking)
			m.narrowsWrite = section == "writes"
			continue
		}
		if !ofColumns || c.patterns || IsPattern(key) || len(c.matching(key)) == 0 {
			continue
		}
		columns := columnsOf(c.matching(key))
		for _, name := range rule.Names {
			exists := slices.ContainsFunc(columns, func(column string) bool { return strings.ToLower(column) == name })
			if !exists && !IsPattern(name) {
				c.add(Misfit{What: "the " + section + " column", Written: rule.Key + "." + name, Origin: origin, Weight: Void,
					nearest: func() []string { return spelling.Nearest(name, columns) }})
			}
		}
	}
}

func (c *layerCheck) column(rule ColumnRule) {
	if rule.Wild() != c.patterns || c.hasColumn(rule) {
		return
	}
	m := rule.misfit(func() []string { return c.nearestColumns(rule) })
	if rule.Optional {
		m.Weight = Idle
		if rule.Bare() && len(spelling.Slips(rule.Written, columnsOf(c.matching("*")))) > 0 {
			m.Weight = Blocking
		}
	}
	c.add(m)
}

func (r ColumnRule) misfit(nearest func() []string) Misfit {
	m := Misfit{What: "the column rule", Written: strings.ToLower(r.Written), Layer: r.Layer, Origin: r.Origin, Weight: Blocking, nearest: nearest}
	if r.Bare() {
		m.Remedy = fmt.Sprintf("If it is a key inside JSON values, or may come later, write %q.", "*."+r.Written)
	}
	return m
}

// Misfit reports that the rule matches none of the paths that the source has.
func (r *FieldRule) Misfit(weight Weight, paths []string) Misfit {
	m := r.misfit(func() []string { return spelling.Nearest(r.Dotted(), paths) })
	m.Weight = weight
	return m.excused()
}

// Slip reports a name that the source does not have, and that looks like a slip for one that it has.
func Slip(what, written string, layer *Layer, origin Origin, meant []string) Misfit {
	return Misfit{What: what, Written: written, Layer: layer, Origin: origin, Weight: Blocking, nearest: func() []string { return meant }}
}

// MatchesAny reports whether the rule bears on one of the paths.
func (r *FieldRule) MatchesAny(paths []string) bool {
	root := FieldRules{r}.Root()
	return slices.ContainsFunc(paths, func(path string) bool {
		_, met := root.Enter(path)
		return met != nil
	})
}

// Wild reports whether the rule's author wrote a * in the name of its table or column.
func (r ColumnRule) Wild() bool {
	column, _, _ := strings.Cut(r.Written, Arrow)
	return IsPattern(column)
}

// Bare reports whether the rule was written without a table, so that it holds in every table and some table must have it.
func (r ColumnRule) Bare() bool { return !r.Wild() && strings.HasPrefix(r.Key, "*.") }

// MustMatch reports whether it is a fault when the rule matches nothing.
func (r ColumnRule) MustMatch() bool { return !r.Wild() && !r.Optional }

// BareFields returns the rules on documents that name no owner. Some owner must have each one's field.
func (p *Policy) BareFields() FieldRules { return p.anywhere(false) }

// WildFields returns the rules on documents that are written for any owner, as *.ssn is. They may match nothing.
func (p *Policy) WildFields() FieldRules { return p.anywhere(true) }

func (p *Policy) anywhere(wild bool) FieldRules {
	var rules FieldRules
	for _, layer := range p.Layers {
		for _, rule := range layer.Fields("") {
			if rule.Anywhere && rule.Wild() == wild {
				rules = append(rules, rule.Column())
			}
		}
	}
	return rules
}

// WrittenFields returns each layer's own rules on an owner's documents, as they were before the meet joined them.
func (p *Policy) WrittenFields(owner string) FieldRules {
	var rules FieldRules
	for _, layer := range p.Layers {
		rules = append(rules, layer.Fields(owner)...)
	}
	return rules
}
