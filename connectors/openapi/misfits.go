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

// headerMisfits returns the source's fixed headers that no operation declares, while one declares nearly that name.
// The caller could then set the header that was meant, such as its tenant's.
func (c *connector) headerMisfits(s *spec, p *policy.Policy) []policy.Misfit {
	if len(c.source.Headers) == 0 {
		return nil
	}
	var declared, settable []string
	for _, o := range s.operations {
		for _, parameter := range slices.Concat(o.item.get("parameters").all(), o.node.get("parameters").all()) {
			if n, _ := s.resolve(parameter); n.get("in").text() == "header" {
				name := n.get("name").text()
				declared = append(declared, parameterKey("header", name))
				if !c.reserved(s, "header", name) {
					settable = append(settable, name)
				}
			}
		}
	}
	slices.Sort(settable)
	settable = slices.Compact(settable)
	var misfits []policy.Misfit
	for _, fixed := range c.source.Headers {
		slips := spelling.Slips(fixed.Name, settable)
		if len(slips) > 0 && !slices.Contains(declared, parameterKey("header", fixed.Name)) {
			misfits = append(misfits, policy.Slip("the header", fixed.Name, p.Source(), c.source.Origin, slips))
		}
	}
	return misfits
}
