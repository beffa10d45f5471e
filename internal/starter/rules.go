package starter

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Guarded is a field that the policy will deny or mask.
type Guarded struct {
	Field string // as a policy spells it, without its table
	Mask  []string
	Why   string

	secret bool
	// anywhere marks a name that gives the field away in whichever table it turns up.
	anywhere bool
}

func guardedOf(f scan.Finding) Guarded {
	return Guarded{Field: f.Field(), Mask: f.Mask, Why: f.Why(), secret: f.Category.Secret, anywhere: f.Evidence == scan.ByName && !f.IsKey()}
}

// Denied returns the names of the table's denied fields.
func (t *Table) Denied() []string { return t.guarding(func(g Guarded) bool { return g.Mask == nil }) }

// Masked returns the names of the table's masked fields.
func (t *Table) Masked() []string { return t.guarding(func(g Guarded) bool { return g.Mask != nil }) }

func (t *Table) guarding(wanted func(Guarded) bool) (fields []string) {
	for _, g := range t.Guarded {
		if wanted(g) {
			fields = append(fields, g.Field)
		}
	}
	return fields
}

// show takes a field's rule back, and records that the user accepts it.
func (t *Table) show(field string) {
	t.Guarded = slices.DeleteFunc(t.Guarded, func(g Guarded) bool { return g.Field == field })
	t.accepted = append(t.accepted, field)
}

// rules names each column with its table. Documents and replies have no fixed fields, so there a secret is denied wherever it turns up.
func (p *Plan) rules() []scan.Rule {
	return p.rulesNamed(func(t *Table, g Guarded) string {
		if !p.Kind.SQL() && g.anywhere && g.Mask == nil {
			return "*"
		}
		return t.Name.String()
	})
}

// looseRules are all patterns, which may match nothing. So they follow a database that is still being developed.
func (p *Plan) looseRules() []scan.Rule {
	return p.rulesNamed(func(t *Table, g Guarded) string {
		if g.anywhere {
			return "*"
		}
		return "*" + t.Name.Table
	})
}

func (p *Plan) rulesNamed(owner func(*Table, Guarded) string) (rules []scan.Rule) {
	written := map[string]bool{}
	add := func(rule scan.Rule) {
		if key := strings.ToLower(rule.Name); !written[key] {
			written[key] = true
			rules = append(rules, rule)
		}
	}
	opened := p.Opened()
	for _, table := range opened {
		for _, g := range table.Guarded {
			add(scan.Rule{Name: owner(table, g) + "." + g.Field, Mask: g.Mask, Why: g.Why})
		}
	}
	for _, pattern := range scan.SecretPatterns {
		matches := func(field string) bool { return policy.Match(pattern, strings.ToLower("table."+field)) }
		overruled := slices.ContainsFunc(opened, func(t *Table) bool { return slices.ContainsFunc(t.accepted, matches) })
		if !overruled {
			add(scan.Rule{Name: pattern, Why: "a usual name of a secret, in case one is added"})
		}
	}
	return rules
}

// accepted returns the findings that the user chose to show.
func (p *Plan) accepted() (names []string) {
	for _, table := range p.Opened() {
		for _, field := range table.accepted {
			names = append(names, table.Name.String()+"."+field)
		}
	}
	return names
}
