package report

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A columnRule restricts one column. Where the page cannot list every column, it restricts all that Regexp matches.
type columnRule struct {
	Name   string `json:"name"`
	Regexp string `json:"regexp,omitempty"` // in JavaScript's syntax, over a name in lower case
	Shows  string `json:"shows"`            // denied, masked or visible
	Note   string `json:"note,omitempty"`
	Why    string `json:"why"`
}

func worded(name, pattern string, rule policy.ColumnRule) columnRule {
	c := columnRule{Name: name, Regexp: pattern, Shows: "denied", Why: policy.ReasonOf(rule.Layer, rule.Origin).String()}
	if rule.Visibility == policy.Masked {
		c.Shows = "masked"
	}
	if rule.Visibility == policy.Masked && rule.Mask != policy.Redact {
		c.Note = "as " + rule.Mask.String()
	}
	return c
}

func withoutKey(name, pattern string, rule policy.ColumnRule) columnRule {
	c := worded(name, pattern, rule)
	c.Shows, c.Note = "visible", "without the JSON key "+rule.JSONKey()
	return c
}

// listedColumns is for a SQL table whose columns are all known.
func listedColumns(r *connectors.Resource) []columnRule {
	var rules []columnRule
	for _, field := range r.Fields {
		if field.Visibility < policy.Visible {
			rules = append(rules, worded(field.Name, "", field.ColumnRule))
			continue
		}
		for _, rule := range field.HiddenKeys {
			rules = append(rules, withoutKey(field.Name, "", rule))
		}
	}
	return rules
}

// columnRules holds each SQL layer's column rules by their table key. Those whose table is a pattern are under *.
type columnRules map[*policy.Layer]map[string][]policy.ColumnRule

// on returns every rule that could restrict a column of a table.
func (c columnRules) on(g *schema.Grant, name policy.Name) []columnRule {
	var rules []columnRule
	if !g.Source.Kind.SQL() {
		for _, rule := range g.Policy.Fields(name.Table) {
			rules = append(rules, fieldRule(rule))
		}
		return rules
	}
	for _, layer := range g.Policy.Layers {
		for _, owner := range slices.Compact([]string{name.Table, name.String(), "*"}) {
			for _, rule := range c.of(layer)[strings.ToLower(owner)] {
				table, column := splitKey(rule.Key)
				if !name.Matches(table) {
					continue
				}
				if strings.Contains(rule.Key, policy.Arrow) {
					rules = append(rules, withoutKey(column, "^"+glob(column)+"$", rule))
				} else {
					rules = append(rules, worded(column, "^"+glob(column)+"$", rule))
				}
			}
		}
	}
	for _, allowed := range g.Policy.Allowed(name) {
		why := allowed.Lists[len(allowed.Lists)-1].Reason().String()
		rules = append(rules, columnRule{Name: allBut(allowed.Names), Regexp: "^(?!" + anyOf(allowed.Names) + "$)", Shows: "denied", Why: why})
	}
	return rules
}

func (c columnRules) of(layer *policy.Layer) map[string][]policy.ColumnRule {
	if c[layer] != nil {
		return c[layer]
	}
	c[layer] = map[string][]policy.ColumnRule{}
	for _, rules := range []map[string]policy.ColumnRule{layer.Columns, layer.JSONKeys} {
		for _, key := range slices.Sorted(maps.Keys(rules)) {
			table, _ := splitKey(key)
			if policy.IsPattern(table) {
				table = "*"
			}
			c[layer][table] = append(c[layer][table], rules[key])
		}
	}
	return c[layer]
}

func splitKey(key string) (table, column string) {
	key, _, _ = strings.Cut(key, policy.Arrow)
	table, column, _ = schema.Postgres.SplitColumn(key)
	return table, column
}

// fieldRule words a rule on documents, which covers all that lies below its field.
func fieldRule(rule *policy.FieldRule) columnRule {
	const anyDepth = `([^.]*\.)*`
	var names, steps []string
	for i, step := range rule.Path {
		name, pattern := step.Name, glob(step.Name)
		if step.Except != nil {
			name, pattern = "("+allBut(step.Except)+")", `(?!`+anyOf(step.Except)+`(\.|$))`+pattern
		}
		if step.AnyDepth || (i == 0 && rule.Anywhere) {
			name, pattern = "…"+name, anyDepth+pattern
		}
		names, steps = append(names, name), append(steps, pattern)
	}
	return worded(strings.Join(names, "."), "^"+strings.Join(steps, `\.`)+`(\.|$)`, rule.ColumnRule)
}

func glob(pattern string) string { return strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `[^.]*`) }

func anyOf(patterns []string) string {
	globs := make([]string, len(patterns))
	for i, pattern := range patterns {
		globs[i] = glob(pattern)
	}
	return "(" + strings.Join(globs, "|") + ")"
}

func allBut(names []string) string { return "all but " + strings.Join(names, ", ") }
