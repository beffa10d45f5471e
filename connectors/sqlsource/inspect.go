package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Inspect reports what a grant sees, and has the database check its filters and named queries.
func (s *Source) Inspect(ctx context.Context, grant *schema.Grant) (*connectors.Inspection, error) {
	c := s.inspecting(grant)
	isOwn := grant == s.config.Grant
	inspection := &connectors.Inspection{}
	snap, err := s.catalogs.get(ctx, c.pool(), freshness{})
	if err != nil {
		return nil, err
	}
	g, _ := snap.guards.Guard(grant.Policy)
	if isOwn { // the account is the same for every agent
		if err := c.pool().with(ctx, func(conn Conn) error { return inspectAccount(ctx, conn, g, inspection) }); err != nil {
			return nil, err
		}
	}
	report := func(f connectors.Finding) { inspection.Findings = append(inspection.Findings, f) }
	inspection.Findings = append(inspection.Findings, g.Findings()...)
	for _, name := range grant.Policy.Functions {
		parts := splitName(name)
		if fn := g.Catalog.Callee(parts.Schema, parts.Table); fn.Kind == catalog.UnknownFunction || fn.Kind == catalog.BlockedFunction {
			report(connectors.Finding{Message: fmt.Sprintf("policy.functions lists %q, which is no user-defined function", name), Fix: "Correct the name, or remove it."})
		}
	}
	if isOwn {
		inspection.Findings = append(inspection.Findings, strayDescriptions(g.Catalog, s.config.Descriptions)...)
	}
	var filtered []*bind.Table
	inspection.Resources = make([]connectors.Resource, 0, len(g.Catalog.Tables))
	for _, t := range g.Catalog.Tables {
		b := g.Bind(t)
		if b.Fault != nil {
			report(*b.Fault)
		}
		if len(b.Filters) > 0 && b.Access > policy.None && !t.Partition {
			filtered = append(filtered, b)
		}
		r := resourceOf(b, grant.Policy, isOwn)
		if t.Owner == nil && !t.Partition {
			inspection.Resources = append(inspection.Resources, r)
		} else {
			inspection.Parts = append(inspection.Parts, r)
		}
	}
	if g.Check() == nil {
		c.prepareFilters(ctx, g, filtered, inspection)
		c.prepareQueries(ctx, inspection)
	}
	return inspection, ctx.Err()
}

func inspectAccount(ctx context.Context, conn Conn, g *guard.Guard, inspection *connectors.Inspection) (err error) {
	if remote, ok := conn.(Protected); ok {
		inspection.Protection = []connectors.Protection{remote.Protection()}
	}
	started := time.Now()
	if _, err = conn.Stamp(ctx); err == nil {
		inspection.Latency = time.Since(started)
		inspection.Findings, err = conn.Privileges(ctx, neededTables(g))
	}
	return err
}

func resourceOf(b *bind.Table, p *policy.Policy, withHiddenFields bool) connectors.Resource {
	r := connectors.Resource{Name: b.Name, Kind: "table", Access: b.Access, Reason: b.Reason, Why: b.Why}
	switch {
	case b.View:
		r.Kind = "view"
	case b.Partition:
		r.Kind = "partition"
	}
	if b.Access == policy.None && !withHiddenFields {
		return r
	}
	for i, c := range b.Columns {
		field := connectors.Field{Name: c.Name, Type: c.Type}
		if b.Access > policy.None {
			field.ColumnRule, field.HiddenKeys = ruleOf(b.Shown[i], p), b.Shown[i].HiddenKeys
		}
		if !c.Pseudo {
			r.Fields = append(r.Fields, field)
		}
	}
	for _, f := range b.Filters {
		r.Filters = append(r.Filters, f.Text)
	}
	r.Definition, r.Opened = b.Definition, b.Opened
	return r
}

func ruleOf(c bind.Column, p *policy.Policy) policy.ColumnRule {
	rule := policy.ColumnRule{Key: c.Rule, Visibility: c.Visibility, Mask: c.Mask, Origin: c.Why.Origin}
	for _, layer := range p.Layers {
		if layer.Name == c.Why.Layer {
			rule.Layer = layer
		}
	}
	return rule
}

// prepare has the database read what the guard makes of a statement.
func (j *job) prepare(ctx context.Context) error {
	return j.run(ctx, func(conn Conn, s *Statement) error { return conn.Prepare(ctx, s) })
}

func (s *session) prepareFilters(ctx context.Context, g *guard.Guard, filtered []*bind.Table, inspection *connectors.Inspection) {
	for _, b := range filtered {
		j, err := s.newJob(&connectors.Call{}, "SELECT 1 FROM "+g.Catalog.QuotedName(b.Table), nil)
		if err != nil {
			continue
		}
		j.request.Unbound = true
		if rejection, ok := errors.AsType[*connectors.Error](j.prepare(ctx)); ok {
			inspection.Findings = append(inspection.Findings, connectors.Finding{Origin: b.Filters[0].Origin, Fix: "Correct the filter.",
				Message: fmt.Sprintf("the database rejects the row filter on %s: %s", b.Name, rejection.Message)})
		}
	}
}

func (s *session) prepareQueries(ctx context.Context, inspection *connectors.Inspection) {
	narrowed := s.grant.Policy.Last().Level > policy.SourceLevel
	for _, q := range s.grant.Queries {
		check := connectors.QueryCheck{Name: q.Name}
		var err *connectors.Error
		for _, j := range s.sampleJobs(s.queries[q]) {
			if err, _ = errors.AsType[*connectors.Error](j.prepare(ctx)); err != nil {
				check.Refusal = err.Message
				break
			}
			check.Uses = append(check.Uses, j.call.Record.Uses...)
		}
		inspection.Queries = append(inspection.Queries, check)
		if err != nil && !(narrowed && err.Refusal()) { // an agent simply does not get what its own policy forbids
			inspection.Findings = append(inspection.Findings, connectors.Finding{Origin: q.Origin, Fix: "Correct its SQL, or open what it needs in the source's policy.",
				Message: fmt.Sprintf("query %q cannot run: %s", q.Name, err.Message)})
		}
	}
}
