package starter

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
)

// Plan is what a source holds, and what a first policy will do with it.
type Plan struct {
	*Target
	Tables []*Table
	// Findings are about the source's account.
	Findings []connectors.Finding

	defaults *schema.Resolved
}

// Table is a table, view, collection or operation.
type Table struct {
	connectors.Resource
	LeftOut string   // why it stays hidden; empty when it is opened
	Denied  []string // its fields that are denied
}

// Survey reads the source under an open policy, and suggests the fields to deny.
func Survey(ctx context.Context, target *Target) (*Plan, error) {
	if err := target.findBaseURL(ctx); err != nil {
		return nil, err
	}
	config, seen, err := target.inspect(ctx, draft.NewMap("policy"))
	if err != nil {
		return nil, err
	}
	plan := &Plan{Target: target, defaults: config}
	plan.Findings = slices.DeleteFunc(seen.Findings, func(f connectors.Finding) bool { return !f.Account })
	for _, resource := range seen.Resources {
		table := &Table{Resource: resource}
		for _, field := range resource.Fields {
			name := field.Name
			if !target.Kind.SQL() {
				name = sensitivePrefix(name)
			}
			if sensitive(name) && !slices.Contains(table.Denied, name) {
				table.Denied = append(table.Denied, name)
			}
		}
		if resource.Access == schema.None {
			if table.LeftOut = resource.Reason; resource.Kind == "view" {
				table.LeftOut = unsafeView
			}
		} else if unnameable.MatchString(table.Name.String()) || slices.ContainsFunc(table.Denied, unnameable.MatchString) {
			table.LeftOut, table.Denied = "a policy cannot spell its name, or that of a field to deny", nil
		}
		plan.Tables = append(plan.Tables, table)
	}
	return plan, nil
}

const unsafeView = "it reads something that is hidden, or that cannot be checked"

// unnameable matches what a policy would read as a wildcard, an empty part or a secret reference.
var unnameable = regexp.MustCompile(`\*|^\.|\.\.|\.$|\$\{`)

func (t *Target) inspect(ctx context.Context, policy *draft.Node) (*schema.Resolved, *connectors.Inspection, error) {
	config, err := t.resolve(policy)
	if err != nil {
		return nil, nil, err
	}
	inspector, err := inspect.Open(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	defer inspector.Close()
	seen, err := inspector.Inspect(ctx, config.Sources[0].Grant)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the %s source: %w", t.Kind, err)
	}
	return config, seen, nil
}

// Opened returns the tables that the policy opens.
func (p *Plan) Opened() []*Table {
	return slices.DeleteFunc(slices.Clone(p.Tables), func(t *Table) bool { return t.LeftOut != "" })
}

// LeaveOutViews drops each view that reads something hidden, since listing it by name would open that.
func (p *Plan) LeaveOutViews(ctx context.Context) error {
	if !slices.ContainsFunc(p.Opened(), func(t *Table) bool { return t.Kind == "view" }) {
		return nil
	}
	hidden := draft.NewMap(p.tablesKey())
	for _, table := range p.Tables {
		if name := table.Name.String(); table.LeftOut != "" && !unnameable.MatchString(name) {
			hidden.Add(draft.NewString(name, "none"))
		}
	}
	_, seen, err := p.inspect(ctx, draft.NewMap("policy", hidden, draft.NewStrings("denyColumns", p.denyRules()...)))
	if err != nil {
		return err
	}
	shown := map[schema.Name]bool{}
	for _, resource := range seen.Resources {
		shown[resource.Name] = resource.Access > schema.None
	}
	// What cannot be named cannot be hidden in this trial, so no view is known to be clear of it.
	unsure := slices.ContainsFunc(p.Tables, func(t *Table) bool { return t.LeftOut != "" && shown[t.Name] })
	for _, table := range p.Opened() {
		if !shown[table.Name] || unsure && table.Kind == "view" {
			table.LeftOut = unsafeView
		}
	}
	return nil
}

func (p *Plan) tablesKey() string {
	if p.Kind == schema.OpenAPI {
		return "operations"
	}
	return "tables"
}

// denyRules names each column with its table. Documents and replies have no fixed
// fields, so there a rule covers the field wherever it turns up.
func (p *Plan) denyRules() []string {
	if !p.Kind.SQL() {
		return wildcardRules(p.Opened())
	}
	var rules []string
	for _, table := range p.Opened() {
		for _, column := range table.Denied {
			rules = append(rules, table.Name.String()+"."+column)
		}
	}
	return rules
}

func wildcardRules(tables []*Table) []string {
	var rules []string
	for _, table := range tables {
		for _, field := range table.Denied {
			rules = append(rules, "*."+field)
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// Serve returns the config of `serve URL`. Every table is readable, and the
// rules are wildcards, so that they follow a database that is still being developed.
func Serve(ctx context.Context, address string, log zerolog.Logger) (*schema.Resolved, error) {
	target, err := NewTarget(address, ".")
	if err != nil {
		return nil, err
	}
	plan, err := Survey(ctx, target)
	if err != nil {
		return nil, err
	}
	rules := wildcardRules(plan.Opened())
	policy := draft.NewMap("policy", draft.NewStrings("denyColumns", rules...))
	if !plan.wildcardsSuffice() {
		if err := plan.LeaveOutViews(ctx); err != nil {
			return nil, err
		}
		policy, rules = plan.policy(), plan.denyRules()
	}
	log.Info().Str("id", target.ID).Strs("denyColumns", rules).Msg("policy.suggested")
	return target.resolve(policy)
}

// wildcardsSuffice is false when a name is so odd that only a list of all that is open can hide it.
func (p *Plan) wildcardsSuffice() bool {
	return !slices.ContainsFunc(p.Tables, func(t *Table) bool {
		return t.LeftOut != "" && t.Access > schema.None || p.Kind.SQL() && strings.Contains(strings.Join(t.Denied, ""), ".")
	})
}
