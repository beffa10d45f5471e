package schema

import (
	"cmp"
	"fmt"
	"strings"
)

// runTests checks the config's own expectations against the meet.
func (f *fleet) runTests() {
	agents := map[string]*Agent{}
	for _, a := range f.resolved.Agents {
		agents[a.ID] = a
	}
	for _, test := range f.root.get("tests").items() {
		f.resolved.Tests++
		source := f.testedSource(test)
		if source == nil {
			continue
		}
		switch id := test.get("agent"); {
		case test.find("agent") == nil:
			f.runTest(test, source, source.Grant, "")
		case id == nil:
		case id.text == "*":
			tested := false
			for _, a := range f.resolved.Agents {
				if g := a.Grant(source); g != nil {
					f.runTest(test, source, g, a.ID)
					tested = true
				}
			}
			if !tested {
				f.warnf(id, "no agent has source %q, so this test checks nothing", source.ID)
			}
		case agents[id.text] != nil:
			f.runTest(test, source, agents[id.text].Grant(source), id.text)
		case f.root.get("agents").find(id.text) == nil:
			f.errorf(id, "unknown agent %q%s", id.text, f.suggest(id.text, f.root.get("agents").keys()))
		}
	}
}

func (f *fleet) testedSource(test *node) *Source {
	switch id := test.find("source"); {
	case id != nil && !id.invalid:
		return f.sourceNamed(id.text, id)
	case id == nil && len(f.resolved.Sources) == 1:
		return f.resolved.Sources[0]
	case id == nil && len(f.resolved.Sources) > 1:
		f.errorf(test, `"source" is missing; add it, since there are several`)
	}
	return nil
}

// runTest checks one caller. A nil grant is an agent that does not have the source.
func (f *fleet) runTest(test *node, source *Source, g *Grant, agent string) {
	who := fmt.Sprintf("source %q", source.ID)
	if agent != "" {
		who = fmt.Sprintf("agent %q on %s", agent, who)
	}
	access := func(table string) (Name, Access, string) {
		if g == nil {
			return Name{}, None, "it does not have the source"
		}
		name := source.NameOf(table, g.Policy)
		rule, layer := g.Policy.Access(name)
		return name, rule.Access, "set by " + ReasonOf(layer, rule.Origin).String()
	}
	for _, part := range []string{"tables", "operations"} {
		for _, want := range test.get(part).items() {
			if _, got, why := access(want.key); got.String() != want.text {
				f.errorf(want, "test failed: for %s, %s is %s, not %s (%s)", who, want.key, got, want.text, why)
			}
		}
	}
	for _, want := range test.get("columns").items() {
		table, column, ok := source.SplitColumn(want.key, cmp.Or(g, source.Grant).Policy)
		if !ok || strings.Contains(table, "*") {
			f.errorf(want, "name the column with its table, as in users.ssn")
			continue
		}
		got := Denied
		name, tableAccess, why := access(table)
		if tableAccess > None {
			rule, layer := g.Visibility(name, column)
			if got, why = rule.Visibility, "no rule restricts it"; layer != nil {
				why = "set by " + ReasonOf(layer, rule.Origin).String()
			}
		}
		if got.String() != want.text {
			f.errorf(want, "test failed: for %s, %s is %s, not %s (%s)", who, want.key, got, want.text, why)
		}
	}
	for _, want := range test.get("filtered").items() {
		if name, got, _ := access(want.text); got > None && !g.Policy.Filtered(name) {
			f.errorf(want, "test failed: for %s, %s has no row filter", who, want.text)
		}
	}
}
