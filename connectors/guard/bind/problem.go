package bind

import "github.com/mcpolyglot/mcpolyglot/schema/policy"

// Problem is a misfit, for callers that do not use Misfits or Findings yet.
type Problem struct {
	Message string
	Nearest []string
	Origin  policy.Origin
	Blocks  bool
}

// Unmatched returns the misfits that are faults.
func (g *Binder) Unmatched() []Problem {
	var problems []Problem
	for _, m := range g.misfits() {
		if m.Weight >= policy.Void {
			problems = append(problems, Problem{m.String(), m.Nearest(), m.Origin, m.Weight == policy.Blocking})
		}
	}
	return problems
}
