package inspect

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// QueryUse finds the named queries that are refused to every agent who is given them. Such a tool is listed to nobody.
type QueryUse struct {
	runs     map[*schema.Query]bool
	refusals map[*schema.Query]string // the first of each
}

// Add notes how a grant's queries fared. Only an agent's count.
func (u *QueryUse) Add(g *schema.Grant, seen *connectors.Inspection) {
	if g.Agent == "" {
		return
	}
	if u.runs == nil {
		u.runs, u.refusals = map[*schema.Query]bool{}, map[*schema.Query]string{}
	}
	for i, check := range seen.Queries {
		switch q := g.Queries[i]; {
		case check.Refusal == "":
			u.runs[q] = true
		case u.refusals[q] == "" && g.Policy != g.Source.Grant.Policy: // a fault under the source's own policy is reported there
			u.refusals[q] = fmt.Sprintf("agent %q gets: %s", g.Agent, check.Refusal)
		}
	}
}

// Findings returns a failure for each such query of a source.
func (u *QueryUse) Findings(src *schema.Source) []connectors.Finding {
	var findings []connectors.Finding
	for _, q := range src.Queries {
		if u.refusals[q] != "" && !u.runs[q] {
			findings = append(findings, connectors.Finding{
				Origin:  q.Origin,
				Message: fmt.Sprintf("query %q is refused to every agent that is given it; %s", q.Name, u.refusals[q]),
				Fix:     "Open what it needs in some agent's policy, or leave it out of their queries.",
			})
		}
	}
	return findings
}
