package openapi

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// named returns the operation that a call names, and records it even if it is refused.
func (c *connector) named(v *view, p *policy.Policy, call *connectors.Call) (*operation, error) {
	id := call.Args.String("operationId")
	if v.byID[id] != nil {
		call.Record.Tables = []string{id}
	}
	o, err := v.find(id, c, p)
	if err != nil && v.byID[id] != nil {
		return nil, err.By(c.ruleAgainst(v.byID[id], p))
	}
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (c *connector) ruleAgainst(o *operation, p *policy.Policy) string {
	if !slices.Contains(c.source.AllowMethods, o.method) {
		return policy.ReasonOf(p.Source(), c.source.Origin).Of("allowMethods", "")
	}
	rule, _ := p.Access(policy.Name{Table: o.id})
	return rule.By("operations")
}

var wholeReply = []string{connectors.WholeDocument}

// useOf is what a call of an operation does. Its reply comes whole, less what the rules remove.
func useOf(o *operation) connectors.Use {
	use := connectors.Use{Table: o.id, Read: wholeReply}
	if o.writes() {
		use.Verb = o.method
	}
	return use
}
