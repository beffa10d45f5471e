package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Plan is what a source holds, and what a first policy will do with it.
type Plan struct {
	*Target
	Tables []*Table
	// Findings are about the source's account.
	Findings []connectors.Finding
	// Unsampled are the tables that were judged by names and types alone.
	Unsampled []string

	defaults *schema.Resolved
}

// Table is a table, view, collection or operation.
type Table struct {
	connectors.Resource
	LeftOut string // why it stays hidden; empty when it is opened
	Guarded []Guarded

	accepted []string // the fields that were found, and that the user shows all the same
}

// Survey reads the source under an open policy, and suggests the fields to deny and to mask.
func Survey(ctx context.Context, target *Target) (*Plan, error) {
	return survey(ctx, target, 5*time.Minute)
}

// survey samples values for as long as the budget lasts.
func survey(ctx context.Context, target *Target, budget time.Duration) (*Plan, error) {
	if err := target.findBaseURL(ctx); err != nil {
		return nil, err
	}
	plan := &Plan{Target: target}
	err := target.inspect(ctx, draft.NewMap("policy"), func(in *inspect.Inspector, config *schema.Resolved, seen *connectors.Inspection) error {
		result, err := scan.Source(ctx, in, config, config.Sources[0], scan.Options{Budget: budget})
		if err == nil {
			plan.defaults = config
			plan.take(seen, result)
		}
		return err
	})
	return plan, err
}

func (p *Plan) take(seen *connectors.Inspection, result *scan.Result) {
	p.Findings = slices.DeleteFunc(seen.Findings, func(f connectors.Finding) bool { return !f.Account })
	if p.Kind != schema.OpenAPI { // whose operations are never called here
		for _, name := range result.Unsampled {
			p.Unsampled = append(p.Unsampled, name.String())
		}
	}
	found := map[policy.Name][]scan.Finding{}
	for _, f := range result.Findings {
		found[f.Table] = append(found[f.Table], f)
	}
	cannotSpell := func(f scan.Finding) bool { return slices.ContainsFunc(f.Path, unnameable().MatchString) }

	for _, resource := range seen.Resources {
		table := &Table{Resource: resource}
		switch {
		case resource.Access == policy.None && resource.Kind == "view":
			table.LeftOut = unsafeView
		case resource.Access == policy.None:
			table.LeftOut = resource.Reason
		case unnameable().MatchString(table.Name.String()) || slices.ContainsFunc(found[table.Name], cannotSpell):
			table.LeftOut = "a policy cannot spell its name, or that of a field to deny"
		default:
			for _, f := range found[table.Name] {
				table.Guarded = append(table.Guarded, guardedOf(f))
			}
		}
		p.Tables = append(p.Tables, table)
	}
}

const unsafeView = "it reads something that is hidden, or that cannot be checked"

// unnameable matches what a policy would read as a wildcard, an empty part, a JSON key or a secret reference.
var unnameable = lazy.Regexp(`\*|^\.|\.\.|\.$|->|\$\{`)

// inspect opens the source under a policy, for as long as use runs.
func (t *Target) inspect(ctx context.Context, policy *draft.Node, use func(*inspect.Inspector, *schema.Resolved, *connectors.Inspection) error) error {
	config, err := t.resolve(policy)
	if err != nil {
		return err
	}
	inspector, err := inspect.Open(ctx, config)
	if err != nil {
		return err
	}
	defer inspector.Close()
	seen, err := inspector.Inspect(ctx, config.Sources[0].Grant)
	if err != nil {
		return fmt.Errorf("cannot read the %s source: %w", t.Kind, err)
	}
	return use(inspector, config, seen)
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
		if name := table.Name.String(); table.LeftOut != "" && !unnameable().MatchString(name) {
			hidden.Add(draft.NewString(name, "none"))
		}
	}
	trial := draft.NewMap("policy", hidden)
	scan.AddRules(trial, p.rules())
	shown := map[policy.Name]bool{}
	err := p.inspect(ctx, trial, func(_ *inspect.Inspector, _ *schema.Resolved, seen *connectors.Inspection) error {
		for _, resource := range seen.Resources {
			shown[resource.Name] = resource.Access > policy.None
		}
		return nil
	})
	if err != nil {
		return err
	}
	// What cannot be named cannot be hidden in this trial, so no view is known to be clear of it.
	unsure := slices.ContainsFunc(p.Tables, func(t *Table) bool { return t.LeftOut != "" && shown[t.Name] })
	for _, table := range p.Opened() {
		if !shown[table.Name] || (unsure && table.Kind == "view") {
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

// Serve returns the config of `serve URL`. Every table is readable, and only the secrets are denied.
func Serve(ctx context.Context, address string, log zerolog.Logger) (*schema.Resolved, error) {
	target, err := NewTarget(address, ".")
	if err != nil {
		return nil, err
	}
	plan, err := survey(ctx, target, 10*time.Second) // a client is waiting
	if err != nil {
		return nil, err
	}
	var denied []string
	for _, table := range plan.Opened() {
		table.Guarded = slices.DeleteFunc(table.Guarded, func(g Guarded) bool { return !g.secret })
		for _, g := range table.Guarded {
			denied = append(denied, table.Name.String()+"."+g.Field)
		}
	}
	log.Info().Str("id", target.ID).Strs("denyColumns", denied).Msg("policy.suggested")
	if len(plan.Unsampled) > 0 {
		log.Warn().Str("id", target.ID).Str("tables", scan.Some(plan.Unsampled)).Msg("policy.unsampled")
	}

	if plan.patternsSuffice() {
		policy := draft.NewMap("policy")
		scan.AddRules(policy, plan.looseRules())
		return target.resolve(policy)
	}
	if err := plan.LeaveOutViews(ctx); err != nil {
		return nil, err
	}
	return target.resolve(plan.policy())
}

// patternsSuffice is false when a name is so odd that only a list of all that is open can hide it.
func (p *Plan) patternsSuffice() bool {
	for _, table := range p.Tables {
		if table.LeftOut != "" && table.Access > policy.None {
			return false
		}
		for _, g := range table.Guarded {
			if p.Kind.SQL() && strings.Contains(table.Name.Table+g.Field, ".") {
				return false
			}
		}
	}
	return true
}
