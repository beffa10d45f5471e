// Package review puts resolved configs into forms for people: what each caller may do and why, and what a change does.
package review

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Explanation is the effective policy of every caller.
type Explanation struct {
	// Sources is what a caller who is no agent gets.
	Sources map[string]*Grant  `json:"sources"`
	Roles   map[string]*Caller `json:"roles,omitempty"`
	Agents  map[string]*Caller `json:"agents,omitempty"`
}

// Caller is the effective policy of one agent or role.
type Caller struct {
	Agent      string            `json:"agent,omitempty"`
	Role       string            `json:"role,omitempty"`
	RateLimit  map[string]Cap    `json:"rateLimit"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Sources    map[string]*Grant `json:"sources"`
	NotGiven   []string          `json:"sourcesNotGiven,omitempty"`
}

// Grant is the meet of the layers for one caller and source.
type Grant struct {
	Kind          schema.Kind         `json:"kind"`
	Layers        []string            `json:"layers"`
	Scopes        []string            `json:"scopes"`
	DefaultAccess Access              `json:"defaultAccess"`
	Tables        map[string]Access   `json:"tables,omitempty"`
	Operations    map[string]Access   `json:"operations,omitempty"`
	AllowMethods  []string            `json:"allowMethods,omitempty"`
	Columns       map[string]Access   `json:"columns,omitempty"`
	AllowColumns  map[string]*Only    `json:"allowColumns,omitempty"`
	WriteVerbs    map[string]*Only    `json:"writeVerbs,omitempty"`
	WriteColumns  map[string]*Only    `json:"writeColumns,omitempty"`
	RowFilters    map[string][]Filter `json:"rowFilters,omitempty"`
	Functions     []string            `json:"functions,omitempty"`
	Queries       []string            `json:"queries,omitempty"`
	Caps          map[string]Cap      `json:"caps"`
	// Withheld holds the scopes, functions and queries that a layer takes away, by those words.
	Withheld map[string]map[string]Why `json:"withheld,omitempty"`
}

// Why is the layer and the line behind a restriction.
type Why struct {
	Layer string `json:"layer,omitempty"`
	At    string `json:"at,omitempty"`
}

// Access is that of a table (none, read, write) or a column (none, masked).
type Access struct {
	Access string `json:"access"`
	// Mask is what may be learnt of a masked column, unless that is nothing.
	Mask []string `json:"mask,omitempty"`
	// Rule is the key that decided, when it is another than the one asked about.
	Rule string `json:"rule,omitempty"`
	// Reason is what the schema adds to the policy's keys, such as what a view reads.
	Reason string `json:"reason,omitempty"`
	Why
}

// Only is a met list: all that a table allows.
type Only struct {
	Only []string `json:"only"`
	Why
}

// Filter is one row filter.
type Filter struct {
	Filter string   `json:"filter"`
	Except []string `json:"except,omitempty"`
	Why
}

// Cap is one limit.
type Cap struct {
	Value float64 `json:"value"`
	Why
}

// WhyOf words a reason.
func WhyOf(r policy.Reason) Why {
	return Why{strings.ReplaceAll(r.Layer, `"`, ""), r.Origin.String()}
}

// Explain returns the effective policy of every caller. Under a role or agent whose
// defaultAccess is none it lists that caller's own tables, and not all that it leaves out.
func Explain(config *schema.Resolved) *Explanation {
	e := &Explanation{map[string]*Grant{}, map[string]*Caller{}, map[string]*Caller{}}
	for _, source := range config.Sources {
		e.Sources[source.ID] = explainGrant(source.Grant, false)
	}
	for _, role := range config.Roles {
		e.Roles[role.ID] = explainAgent(config, role, true)
		e.Roles[role.ID].Agent = ""
	}
	for _, agent := range config.Agents {
		e.Agents[agent.ID] = explainAgent(config, agent, true)
	}
	return e
}

// ExplainAgent returns the effective policy of one agent.
func ExplainAgent(config *schema.Resolved, agent *schema.Agent) *Caller {
	return explainAgent(config, agent, false)
}

func explainAgent(config *schema.Resolved, agent *schema.Agent, brief bool) *Caller {
	c := &Caller{
		Agent: agent.ID, Role: agent.Role, Attributes: map[string]string{}, Sources: map[string]*Grant{},
		RateLimit: map[string]Cap{
			"defaultPerMinute": {float64(agent.RateLimit.PerMinute), WhyOf(agent.WhyRate("defaultPerMinute"))},
			"maxConcurrent":    {float64(agent.RateLimit.MaxConcurrent), WhyOf(agent.WhyRate("maxConcurrent"))},
			"maxSlow":          {float64(agent.RateLimit.MaxSlow), WhyOf(agent.WhyRate("maxSlow"))},
		},
	}
	for name := range agent.Attributes {
		c.Attributes[name] = attributeText(config, agent, name)
	}
	for _, source := range config.Sources {
		if g := agent.Grant(source); g != nil {
			c.Sources[source.ID] = explainGrant(g, brief)
		} else {
			c.NotGiven = append(c.NotGiven, source.ID)
		}
	}
	return c
}

// attributeText shows where an attribute comes from, and never what a reference holds.
func attributeText(config *schema.Resolved, agent *schema.Agent, name string) string {
	if written, ok := config.References[schema.KeyPath("agents", agent.ID, "attributes", name)]; ok {
		bare, _ := schema.WithoutFallbacks(written.Reveal())
		return bare
	}
	if attribute := agent.Attributes[name]; attribute.Claim == "" {
		return attribute.Value.Text
	}
	return "claim " + agent.Attributes[name].Claim
}

func explainGrant(g *schema.Grant, brief bool) *Grant {
	e := &Grant{
		Kind: g.Source.Kind, Scopes: g.Scopes.Names(), AllowMethods: g.Source.AllowMethods, Functions: g.Policy.Functions,
		DefaultAccess: accessTo(g, g.Source.Names("", nil)[0], "defaultAccess"), Caps: capsOf(g),
		Tables: map[string]Access{}, Columns: map[string]Access{}, RowFilters: map[string][]Filter{}, Withheld: map[string]map[string]Why{},
	}
	layers := g.Policy.Layers
	if closing := slices.IndexFunc(layers, listsItsTables); brief && closing >= 0 {
		layers = layers[closing:]
	}
	seen := map[string]bool{}
	for _, layer := range layers {
		for key, rule := range layer.Tables {
			if !seen[key] {
				seen[key], e.Tables[rule.Key] = true, accessTo(g, g.Source.NameOf(rule.Key, g.Policy), rule.Key)
			}
		}
	}
	for _, layer := range g.Policy.Layers {
		e.Layers = append(e.Layers, WhyOf(policy.Reason{Layer: layer.Name}).Layer)
		for _, column := range layer.Columns {
			e.Columns[column.Key] = columnAccess(columnRule(g, column.Key), column.Key)
		}
		for key, rule := range layer.JSONKeys {
			if _, outer := e.Columns[key]; !outer && !isRedactedKey(g.Source, rule) {
				e.Columns[key] = columnAccess(rule, key)
			}
		}
		for key, filters := range layer.Filters {
			for _, filter := range filters {
				f := Filter{Filter: filter.Text, Why: WhyOf(policy.ReasonOf(layer, filter.Origin))}
				if key == "*" {
					f.Except = slices.Sorted(maps.Keys(layer.Unfiltered))
				}
				e.RowFilters[key] = append(e.RowFilters[key], f)
			}
		}
	}
	if g.Source.Kind == schema.OpenAPI {
		e.Tables, e.Operations = nil, e.Tables
	}
	for _, q := range g.Queries {
		e.Queries = append(e.Queries, q.Name)
	}
	e.AllowColumns, e.WriteVerbs, e.WriteColumns = allowedColumns.explain(g), writeVerbs.explain(g), settableColumns.explain(g)
	e.addWithheld(g)
	return e
}

// listsItsTables reports whether a role's or agent's layer hides every table that it does not name.
func listsItsTables(layer *policy.Layer) bool {
	if layer.Level <= policy.SourceLevel || layer.Default != policy.None {
		return false
	}
	for key := range layer.Tables {
		if policy.IsPattern(key) {
			return false
		}
	}
	return true
}

func (e *Grant) addWithheld(g *schema.Grant) {
	scopes, functions, queries := g.Withheld()
	scopes = slices.DeleteFunc(scopes, func(w policy.Withheld) bool {
		return (w.Name == schema.HTTPCall.String()) != (g.Source.Kind == schema.OpenAPI)
	})
	for part, list := range map[string][]policy.Withheld{"scopes": scopes, "functions": functions, "queries": queries} {
		for _, w := range list {
			if e.Withheld[part] == nil {
				e.Withheld[part] = map[string]Why{}
			}
			e.Withheld[part][w.Name] = WhyOf(w.Reason)
		}
	}
}

func accessTo(g *schema.Grant, name policy.Name, asked string) Access {
	rule, layer := g.Policy.Access(name)
	decided := rule.Key
	if decided == "" {
		if decided = "defaultAccess"; name.System && layer.Level == policy.SourceLevel {
			decided = "system table"
		}
	}
	return Access{Access: rule.Access.String(), Rule: unless(decided, asked), Why: WhyOf(policy.ReasonOf(layer, rule.Origin))}
}

func unless(text, same string) string {
	if strings.EqualFold(text, same) {
		return ""
	}
	return text
}

// columnRule returns the strictest rule on all that a column key matches.
func columnRule(g *schema.Grant, key string) policy.ColumnRule {
	table, column, _ := g.Source.SplitColumn(key, g.Policy)
	rule, _ := g.Policy.Column(g.Source.Names(table, nil)[0], column)
	return rule
}

func columnAccess(rule policy.ColumnRule, asked string) Access {
	access := Access{Access: rule.Visibility.String(), Rule: unless(rule.Key, asked), Why: WhyOf(policy.ReasonOf(rule.Layer, rule.Origin))}
	if rule.Mask != policy.Redact {
		access.Mask = rule.Mask.Words()
	}
	return access
}

func capsOf(g *schema.Grant) map[string]Cap {
	values := map[string]float64{
		policy.MaxRows:          float64(g.RowCap()),
		policy.StatementTimeout: float64(g.Timeout() / time.Millisecond),
		schema.MaxBytes:         float64(g.Source.Limits.MaxBytes),
	}
	if g.Source.Kind.SQL() {
		values[policy.MaxWritesPerCall], values[policy.IdempotencyWindow] = float64(g.Policy.MaxWritesPerCall), g.Policy.IdempotencyWindow.Minutes()
	}
	if g.Policy.MaxWritesPerHour != policy.Unbounded {
		values[policy.MaxWritesPerHour] = float64(g.Policy.MaxWritesPerHour)
	}
	if g.Policy.MaxApprovedWrites > 0 {
		values[policy.MaxApprovedWrites] = float64(g.Policy.MaxApprovedWrites)
	}
	caps := map[string]Cap{}
	for name, value := range values {
		caps[name] = Cap{value, WhyOf(g.Why(name))}
	}
	return caps
}

// AddColumn adds a column of the source's schema, with the rule that restricts it.
func (e *Grant) AddColumn(key string, rule policy.ColumnRule) {
	e.Columns[key] = columnAccess(rule, key)
}
