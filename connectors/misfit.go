package connectors

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// MisfitFinding words a rule that matches nothing for the operator.
func MisfitFinding(m policy.Misfit) Finding {
	f := Finding{Message: m.String(), Origin: m.Origin, Warning: m.Weight <= policy.Doubtful, Notice: m.Weight == policy.Idle}
	if m.Layer.EverySource {
		f.Among = m.Layer.Holders[strings.ToLower(m.Written)]
	}
	if f.Notice {
		return f
	}
	var fix []string
	if nearest := m.Nearest(); len(nearest) > 0 {
		fix = append(fix, "Did you mean "+strings.Join(nearest, " or ")+"?")
	}
	fix = append(fix, "Correct the name, or remove the rule.", m.Remedy)
	f.Fix = strings.TrimSpace(strings.Join(fix, " "))
	return f
}

// MisfitRefusal is the error of a call that a misfit blocks. It does not say what the rule may have meant.
func MisfitRefusal(m policy.Misfit) error {
	return Errorf(ForbiddenPolicy,
		"The policy does not fit the source: %s. Calls are refused until its author mends it; `mcpolyglot doctor` shows how.", m).
		By(policy.ReasonOf(m.Layer, m.Origin).Of(m.What, m.Written))
}

// Tally holds back a finding on a guardrail of all sources until each source that it bounds has reported it.
type Tally map[string]map[*schema.Source]bool

// Stands counts a source's finding, and reports whether it is to be shown now.
func (t Tally) Stands(source *schema.Source, f Finding) bool {
	if f.Among <= 1 {
		return true
	}
	rule := f.Origin.String() + f.Message
	if t[rule] == nil {
		t[rule] = map[*schema.Source]bool{}
	}
	t[rule][source] = true
	return len(t[rule]) == f.Among
}

// Judged returns the fields of a document, each with how much of it the rules show.
func Judged(found []Field, rules policy.FieldRules) []Field {
	root := rules.Root()
	judged := make([]Field, len(found))
	for i, field := range found {
		_, rule := root.Enter(field.Name)
		field.ColumnRule = policy.ColumnRule{Visibility: policy.Visible}
		if rule != nil {
			field.ColumnRule = rule.ColumnRule
		}
		judged[i] = field
	}
	return judged
}

// IdleFields returns a notice for each rule of the form *.ssn that none of the inspected fields matches.
func IdleFields(p *policy.Policy, resources []Resource) []Finding {
	var paths []string
	for _, resource := range resources {
		for _, field := range resource.Fields {
			paths = append(paths, field.Name)
		}
	}
	var findings []Finding
	for _, rule := range p.WildFields() {
		if !rule.MatchesAny(paths) {
			findings = append(findings, MisfitFinding(rule.Misfit(policy.Idle, nil)))
		}
	}
	return findings
}
