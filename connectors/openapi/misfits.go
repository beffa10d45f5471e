package openapi

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// APIs send more than they declare. So a rule on a field that the spec does not
// declare blocks calls only when it looks like a slip for one that is declared.
const undeclared = "The spec does not declare that field."

func inventoryOf(ids []string) *policy.Inventory {
	inventory := &policy.Inventory{Section: "operations"}
	for _, id := range ids {
		inventory.Items = append(inventory.Items, policy.Item{Name: policy.Name{Table: id}})
	}
	return inventory
}

// misfits returns the rules that name no operation, or a bare field that no reply declares.
func (s *spec) misfits(p *policy.Policy) []policy.Misfit {
	misfits := s.inventory.Misfits(p)
	bare := p.BareFields()
	if len(bare) == 0 {
		return misfits
	}
	var paths []string
	for _, o := range s.operations {
		paths = append(paths, o.replyPaths()...)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for _, rule := range bare {
		if len(paths) > 0 && !rule.MatchesAny(paths) {
			misfits = append(misfits, undeclaredMisfit(rule, spelling.SlipsAnywhere(rule.Dotted(), paths)))
		}
	}
	return misfits
}

// fieldMisfits returns the rules on an operation whose field its reply does not declare.
func (s *spec) fieldMisfits(o *operation, p *policy.Policy) []policy.Misfit {
	var misfits []policy.Misfit
	for _, rule := range s.inventory.Expected(o.id, p.WrittenFields(o.id)) {
		paths := o.replyPaths()
		if len(paths) > 0 && !s.declares(s.replySchema(o), rule.Path) {
			misfits = append(misfits, undeclaredMisfit(rule, spelling.Slips(rule.Dotted(), paths)))
		}
	}
	return misfits
}

func undeclaredMisfit(rule *policy.FieldRule, slips []string) policy.Misfit {
	switch {
	case len(slips) > 0:
		return rule.Misfit(policy.Blocking, slips)
	case rule.Optional:
		return rule.Misfit(policy.Idle, nil)
	}
	m := rule.Misfit(policy.Doubtful, nil)
	m.Remedy = undeclared
	return m
}

func (o *operation) replyPaths() []string {
	var paths []string
	for _, field := range o.replyFields() {
		paths = append(paths, field.Name)
	}
	return paths
}
