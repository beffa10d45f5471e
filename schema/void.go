package schema

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// warnOfVoidPolicy flags what the innermost layer asks for and the meet does not give.
func (f *fleet) warnOfVoidPolicy(g *narrowed, written *tree.Node) {
	layer := g.Policy.Last()
	for _, rule := range slices.Concat(written.Get("tables").Items(), written.Get("operations").Items()) {
		asked := layer.Tables[g.Source.Kind.tableKey(rule.Key)].Access
		if asked == policy.None || policy.IsPattern(rule.Key) {
			continue
		}
		given, by := g.Policy.Above(layer).Access(g.Source.NameOf(rule.Key, g.Policy))
		switch {
		case given.Access < asked && !g.opensElsewhere(rule.Key, asked):
			f.Warnf(rule, "void: %s is asked for, but %s gives %s; a lower layer only narrows", asked, policy.ReasonOf(by, given.Origin), given.Access)
		case asked == policy.Write && g.Source.Kind.SQL() && g.scopes != nil && !g.Scopes.Has(TablesWrite):
			f.Warnf(rule, "void: write is asked for, but %s withholds the scope %s", g.scopes.LeftOutBy(TablesWrite.String()).Reason(), TablesWrite)
		}
	}
	for _, n := range written.Get("functions").Items() {
		name := strings.ToLower(n.Text)
		if !slices.ContainsFunc(g.Policy.Functions, func(given string) bool { return given == name || lastSegment(given) == name }) {
			f.Warnf(n, "void: the layers above do not allow this function; only the source's policy can add one")
		}
	}
	for _, name := range []string{policy.MaxRows, policy.StatementTimeout, policy.MaxWritesPerCall, policy.MaxWritesPerHour, policy.MaxApprovedWrites} {
		asked, given := written.Get(name), g.policy.get(capKey(name))
		if asked != nil && given.layer != layer && !given.fromLimits && given.Limit < limitOf(name, asked) {
			f.Warnf(asked, "void: %s sets a lower %s; a lower layer only narrows", given.reason, name)
		}
	}
	for _, mask := range written.Get("masks").Items() {
		key := g.Source.Kind.columnKey(mask.Key)
		asked, above := layer.Columns[key], g.policy.above.get(lattice.Key{Part: lattice.Columns, Name: key})
		if above != nil && !asked.Within(above.columnRule(key)) {
			f.Warnf(mask, "void: %s is asked for, but %s gives %s; two masks show only what both do", asked.Shows(), above.reason, above.columnRule(key).Shows())
		}
	}
}

// warnOfDroppedCaps flags a cap of a writer that falls to its default only because its policy leaves the key out.
func (f *fleet) warnOfDroppedCaps(g *narrowed, written *tree.Node) {
	for _, name := range []string{policy.MaxWritesPerCall, policy.MaxApprovedWrites, policy.IdempotencyWindow} {
		above, given := g.policy.above.get(capKey(name)), g.policy.get(capKey(name))
		if written.Find(name) == nil && given.Limit < above.Limit && g.Source.Kind.SQL() && g.Policy.MayWrite() {
			f.Warnf(written, "leaves out %s, which so falls to its default of %s, although %s allows more; write the value that is meant",
				name, f.defaults.Get(name).Text, above.reason)
		}
	}
}

// opensElsewhere reports whether a bare key may mean a table that the source names in another schema.
func (g *Grant) opensElsewhere(written string, asked policy.Access) bool {
	for _, schema := range g.Source.schemasOf(strings.ToLower(written), g.Policy) {
		if rule, _ := g.Policy.Access(policy.Name{Schema: schema, Table: written}); rule.Access >= asked {
			return true
		}
	}
	return false
}

func (f *fleet) warnOfVoidLimits(a *Agent, n *tree.Node) {
	var held Scopes
	for _, g := range a.Grants {
		held |= g.Scopes
	}
	for _, scope := range n.Get("scopes").Items() {
		if len(a.Grants) > 0 && !slices.Contains(held.Names(), scope.Text) {
			f.Warnf(scope, "void: no source of %q allows the scope %s; add it to the source and to each layer between", a.ID, scope.Text)
		}
	}
	for name, given := range map[string]int{perMinute: a.RateLimit.PerMinute, maxConcurrent: a.RateLimit.MaxConcurrent, maxSlow: a.RateLimit.MaxSlow} {
		if asked := n.Get("rateLimit", name); asked.Int() > given && len(asked.Also) == 0 {
			f.Warnf(asked, "void: the limit above it is %d, and this can only lower it", given)
		}
	}
}

func (f *fleet) warnOfMissingAttributes(a *Agent, n *tree.Node) {
	for _, g := range a.Grants {
		for _, layer := range g.Policy.Layers {
			for name, origin := range f.attributesOf(layer) {
				if _, ok := a.Attributes[name]; !ok {
					f.Warnf(n, "has no attribute %q, so the calls that the row filter at %s governs are refused; add it under attributes", name, origin)
				}
			}
		}
	}
}

// attributesOf returns the attributes that a layer's filters bind, each with the place of one such filter.
func (f *fleet) attributesOf(layer *policy.Layer) map[string]policy.Origin {
	if len(layer.Filters) == 0 || f.attributes[layer] != nil {
		return f.attributes[layer]
	}
	found := map[string]policy.Origin{}
	for _, key := range slices.Sorted(maps.Keys(layer.Filters)) {
		for _, filter := range layer.Filters[key] {
			for _, name := range filter.Attributes() {
				found[name] = filter.Origin
			}
		}
	}
	f.attributes[layer] = found
	return found
}

// warnOfOddName flags a name that a database could have, but that is far likelier a slip which matches nothing.
func (f *fleet) warnOfOddName(at *tree.Node, name string) {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("\"'`[],“”‘’", r) }
	if strings.ContainsFunc(name, odd) || strings.TrimSpace(name) != name {
		f.Warnf(at, "%+q is matched letter for letter, with its quotes, commas, outer spaces and invisible characters; write one bare name", tree.Shorten(name))
	} else if strings.HasPrefix(lastSegment(name), "%") || strings.HasSuffix(name, "%") {
		f.Warnf(at, "%% is matched as that character; write * for any text")
	}
}
