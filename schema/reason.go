package schema

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// MaxBytes is the key of the one cap that no policy lowers.
const MaxBytes = "maxBytes"

func layerName(level policy.Level, id string) string {
	return fmt.Sprintf("%s %q", [...]string{"guardrails for", "source", "role", "agent"}[level], id)
}

// reasonAt is the reason behind a value that is in no policy.
func reasonAt(n *tree.Node, layer string) policy.Reason {
	if n == nil || n.File == nil {
		return policy.Reason{Layer: "default"}
	}
	return policy.Reason{Layer: layer, Origin: n.Origin()}
}

// Why returns what decided MaxBytes, or a cap of package policy.
func (g *Grant) Why(key string) policy.Reason {
	if key == MaxBytes {
		return g.Source.maxBytesReason
	}
	rule, _ := g.Policy.Cap(key)
	return rule.Reason
}

// Withheld returns the scopes that the grant lacks, and the source's functions and queries that it is not given.
func (g *Grant) Withheld() (scopes, functions, queries []policy.Withheld) {
	return g.scopes.Withheld(scopeNames), g.Policy.WithheldFunctions(), g.queries.Withheld(g.Source.queryNames())
}

// WhyNot returns what keeps the first of these scopes that it lacks from the grant.
func (g *Grant) WhyNot(scopes Scopes) policy.Reason {
	if withheld := g.scopes.Withheld(scopes.Names()); len(withheld) > 0 {
		return withheld[0].Reason
	}
	return policy.Reason{}
}

// WhyRate returns what decided one key of the agent's rateLimit.
func (a *Agent) WhyRate(key string) policy.Reason {
	if decided := a.rates.get(capKey(key)); decided != nil {
		return decided.reason
	}
	return policy.Reason{}
}
