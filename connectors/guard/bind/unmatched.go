package bind

import (
	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Misfits returns the names in the policy that match nothing.
func (g *Binder) Misfits() []policy.Misfit { return g.misfits() }

func (g *Binder) findMisfits() []policy.Misfit {
	if g.Policy == nil {
		return nil
	}
	return g.Catalog.Inventory().Misfits(g.Policy)
}

// Check refuses all use of a policy that has a restriction which matches nothing.
func (g *Binder) Check() error {
	if misfit := policy.FirstBlocking(g.misfits()); misfit != nil {
		return connectors.MisfitRefusal(*misfit)
	}
	return nil
}

// Findings tells the operator of every rule that matches nothing, patterns included.
func (g *Binder) Findings() []connectors.Finding {
	var findings []connectors.Finding
	for _, misfits := range [][]policy.Misfit{g.misfits(), g.Catalog.Inventory().IdlePatterns(g.Policy)} {
		for _, misfit := range misfits {
			finding := connectors.MisfitFinding(misfit)
			if misfit.Weight == policy.Blocking {
				finding.Message += ", so every call under it is refused"
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
