package schema

import "slices"

// Reason is the layer and the line behind a restriction.
type Reason struct {
	Layer string
	Origin
}

// ReasonOf pairs a rule's place with its layer.
func ReasonOf(layer *Layer, origin Origin) Reason {
	if layer == nil {
		return Reason{Origin: origin}
	}
	return Reason{layer.Name, origin}
}

func (r Reason) String() string {
	if r.File == "" {
		return r.Layer
	}
	return r.Layer + " at " + r.Origin.String()
}

func (b *bound) reason() Reason {
	if b == nil {
		return Reason{}
	}
	return ReasonOf(b.layer, b.origin)
}

// reasonAt is the reason behind a value that is in no policy.
func reasonAt(n *node, layer string) Reason {
	if n == nil || n.file == nil {
		return Reason{Layer: "default"}
	}
	return Reason{layer, n.origin()}
}

// Why returns what decided a cap: MaxRows, StatementTimeout, MaxBytes, MaxWritesPerCall or IdempotencyWindow.
func (g *Grant) Why(setting string) Reason {
	b, set := g.Policy.lookup(key{settingPart, setting})
	if !set || setting == MaxRows && g.RowCap() < g.Policy.MaxRows || setting == StatementTimeout && g.Timeout() < g.Policy.StatementTimeout {
		return g.Source.limitReasons[setting]
	}
	return b.reason()
}

// Withheld is a scope, function or named query that a layer takes away.
type Withheld struct {
	Name string
	Reason
}

// Withheld returns the scopes that the grant lacks, and the source's functions and queries that it is not given.
func (g *Grant) Withheld() (scopes, functions, queries []Withheld) {
	withheld := func(lookup func(key) (*bound, bool), part part, names []string) (list []Withheld) {
		for _, name := range names {
			if b, ok := lookup(key{part, name}); ok && b.limit == 0 {
				list = append(list, Withheld{name, b.reason()})
			}
		}
		return list
	}
	source := slices.IndexFunc(g.Policy.Layers, func(l *Layer) bool { return l.Level == SourceLevel })
	return withheld(g.limits.lookup, scopePart, scopeNames),
		withheld(g.Policy.lookup, functionPart, g.Policy.Layers[source].functions),
		withheld(g.limits.lookup, queryPart, g.Source.queryNames())
}

// WhyRate returns what decided the agent's calls a minute, and its calls in flight.
func (a *Agent) WhyRate() (Reason, Reason) { return a.rateReasons[0], a.rateReasons[1] }
