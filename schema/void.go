package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// warnOfVoidPolicy flags what the innermost layer asks for and the meet does not give.
func (f *fleet) warnOfVoidPolicy(g *Grant, policy *node) {
	layer := g.Policy.Layers[len(g.Policy.Layers)-1]
	for _, rule := range slices.Concat(policy.get("tables").items(), policy.get("operations").items()) {
		asked := layer.Tables[g.Source.Kind.tableKey(rule.key)].Access
		if asked == None || strings.HasSuffix(rule.key, "*") {
			continue
		}
		name := g.Source.NameOf(rule.key, g.Policy)
		if given, by := g.Policy.outer.Access(name); given.Access < asked && !g.opensElsewhere(rule.key, asked) {
			f.warnf(rule, "void: %s is asked for, but %s gives %s; a lower layer only narrows", asked, ReasonOf(by, given.Origin), given.Access)
		} else if asked == Write && g.Source.Kind.SQL() && !g.Scopes.Has(TablesWrite) {
			f.warnf(rule, "void: write is asked for, but %s withholds the scope %s", g.limits[key{scopePart, TablesWrite.String()}].reason(), TablesWrite)
		}
	}
	for _, n := range policy.get("functions").items() {
		name := strings.ToLower(n.text)
		if !slices.ContainsFunc(g.Policy.Functions, func(given string) bool { return given == name || lastSegment(given) == name }) {
			f.warnf(n, "void: the layers above do not allow this function; only the source's policy can add one")
		}
	}
	for _, name := range []string{MaxRows, StatementTimeout, MaxWritesPerCall} {
		if n := policy.get(name); n != nil {
			if b, _ := g.Policy.lookup(key{settingPart, name}); b.layer != layer && b.limit < limitOf(name, n) {
				f.warnf(n, "void: %s sets a lower %s; a lower layer only narrows", b.reason(), name)
			}
		}
	}
}

// opensElsewhere reports whether a bare key may mean a table that the source names in another schema.
func (g *Grant) opensElsewhere(written string, asked Access) bool {
	for _, schema := range g.Policy.schemasOf(strings.ToLower(written)) {
		if rule, _ := g.Policy.Access(Name{Schema: schema, Table: written}); rule.Access >= asked {
			return true
		}
	}
	return false
}

func (f *fleet) warnOfVoidLimits(a *Agent, n *node) {
	var held Scopes
	for _, g := range a.Grants {
		held |= g.Scopes
	}
	for _, scope := range n.get("scopes").items() {
		if len(a.Grants) > 0 && !slices.Contains(held.Names(), scope.text) {
			f.warnf(scope, "void: no source of %q allows the scope %s; add it to the source and to each layer between", a.ID, scope.text)
		}
	}
	for name, given := range map[string]int{perMinute: a.RateLimit.PerMinute, maxConcurrent: a.RateLimit.MaxConcurrent} {
		if asked := n.get("rateLimit", name); asked.int() > given && len(asked.also) == 0 {
			f.warnf(asked, "void: the limit above it is %d, and this can only lower it", given)
		}
	}
}

var (
	// sqlAttribute finds :name in a filter, and skips strings, quoted names and :: casts.
	sqlAttribute      = regexp.MustCompile(`'[^']*'|"[^"]*"|::\w*|:([A-Za-z_]\w*)`)
	documentAttribute = regexp.MustCompile(`[:,\[]":([A-Za-z_]\w*)"`)
)

// Attributes returns the names of the attributes that a filter appears to bind. It serves
// warnings and reviews; a connector reads the filter with its own grammar.
func (f Filter) Attributes() []string {
	pattern := sqlAttribute
	if strings.HasPrefix(f.Text, "{") {
		pattern = documentAttribute
	}
	var names []string
	for _, match := range pattern.FindAllStringSubmatch(f.Text, -1) {
		if match[1] != "" && !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

func (f *fleet) warnOfMissingAttributes(a *Agent, n *node) {
	for _, g := range a.Grants {
		for _, layer := range g.Policy.Layers {
			for name, origin := range layer.attributes {
				if _, ok := a.Attributes[name]; !ok {
					f.warnf(n, "has no attribute %q, so the calls that the row filter at %s governs are refused; add it under attributes", name, origin)
				}
			}
		}
	}
}

// warnOfOddName flags a name that a database could have, but that is far likelier a slip which matches nothing.
func (l *loader) warnOfOddName(at *node, name string) {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("\"'`[],“”‘’", r) }
	if strings.ContainsFunc(name, odd) || strings.TrimSpace(name) != name {
		l.warnf(at, "%+q is matched letter for letter, with its quotes, commas, outer spaces and invisible characters; write one bare name", shorten(name))
	}
}
