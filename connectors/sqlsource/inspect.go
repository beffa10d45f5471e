package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Inspect reports what a grant sees, and has the database check its filters and named queries.
func (s *Source) Inspect(ctx context.Context, grant *schema.Grant) (*connectors.Inspection, error) {
	// Inspecting a fleet of agents must not open a pool for each.
	c := &session{s, grant, s.sessionFor(s.config.Grant).pool}
	inspection := &connectors.Inspection{}
	snap, err := s.catalogs.get(ctx, c.pool(), freshness{})
	if err != nil {
		return nil, err
	}
	g, _ := snap.guards.Guard(grant.Policy)
	if grant.Agent == "" { // the account is the same for every agent
		if err := c.pool().with(ctx, func(conn Conn) error { return inspectAccount(ctx, conn, g, inspection) }); err != nil {
			return nil, err
		}
	}
	report := func(f connectors.Finding) { inspection.Findings = append(inspection.Findings, f) }
	for _, p := range g.Unmatched() {
		message := p.Message
		if p.Blocks {
			message += ", so every call under it is refused"
		}
		report(connectors.Finding{Message: message, Origin: p.Origin, Fix: strings.TrimSpace(syntax.DidYouMean(p.Nearest) + " Correct the name, or remove the rule.")})
	}
	for _, name := range grant.Policy.Functions {
		parts := splitName(name)
		if fn := g.Catalog.Callee(parts.Schema, parts.Table); fn.Kind == catalog.UnknownFunction || fn.Kind == catalog.BlockedFunction {
			report(connectors.Finding{Message: fmt.Sprintf("policy.functions lists %q, which is no user-defined function", name), Fix: "Correct the name, or remove it."})
		}
	}
	var filtered []*bind.Table
	inspection.Resources = make([]connectors.Resource, 0, len(g.Catalog.Tables))
	for _, t := range g.Catalog.Tables {
		b := g.Bind(t)
		if b.Fault != nil {
			report(connectors.Finding{Message: b.Fault.Message, Origin: b.Fault.Origin, Fix: "Correct the filter. Until then the table is hidden."})
		}
		if len(b.Filters) > 0 && b.Access > schema.None && !t.Partition {
			filtered = append(filtered, b)
		}
		if t.Owner == nil && !t.Partition {
			inspection.Resources = append(inspection.Resources, resourceOf(b))
		}
	}
	if g.Check() == nil {
		inspection.Findings = append(inspection.Findings, c.prepareAll(ctx, g, filtered)...)
	}
	return inspection, ctx.Err()
}

func inspectAccount(ctx context.Context, conn Conn, g *guard.Guard, inspection *connectors.Inspection) (err error) {
	started := time.Now()
	if _, err = conn.Stamp(ctx); err == nil {
		inspection.Latency = time.Since(started)
		inspection.Findings, err = conn.Privileges(ctx, g.Visible())
	}
	return err
}

func resourceOf(b *bind.Table) connectors.Resource {
	r := connectors.Resource{Name: b.Name, Kind: "table", Access: b.Access, Reason: b.Reason}
	if b.View {
		r.Kind = "view"
	}
	for i, c := range b.Columns {
		if !c.Pseudo && b.Access > schema.None {
			r.Fields = append(r.Fields, connectors.Field{Name: c.Name, Type: c.Type, Visibility: b.Visibility(i)})
		}
	}
	for _, f := range b.Filters {
		r.Filters = append(r.Filters, f.Text)
	}
	return r
}

// prepareAll has the database read each row filter and named query.
func (s *session) prepareAll(ctx context.Context, g *guard.Guard, filtered []*bind.Table) []connectors.Finding {
	var findings []connectors.Finding
	prepare := func(j *job) *connectors.Error {
		coded, _ := errors.AsType[*connectors.Error](j.run(ctx, func(conn Conn, s *Statement) error { return conn.Prepare(ctx, s) }))
		return coded
	}
	for _, b := range filtered {
		j, err := s.newJob(&connectors.Call{}, "SELECT 1 FROM "+g.Catalog.QuotedName(b.Table), nil)
		if err != nil {
			continue
		}
		j.request.Unbound = true
		if err := prepare(j); err != nil {
			findings = append(findings, connectors.Finding{Origin: b.Filters[0].Origin, Fix: "Correct the filter.",
				Message: fmt.Sprintf("the database rejects the row filter on %s: %s", b.Name, err.Message)})
		}
	}
	for _, q := range s.grant.Queries {
		var err *connectors.Error
		for _, j := range s.sampleJobs(s.queries[q]) {
			if err = prepare(j); err != nil {
				break
			}
		}
		narrowed := slices.ContainsFunc(s.grant.Policy.Layers, func(l *schema.Layer) bool { return l.Level > schema.SourceLevel })
		if err != nil && !(narrowed && err.Refusal()) { // an agent simply does not get what its own policy forbids
			findings = append(findings, connectors.Finding{Origin: q.Origin, Fix: "Correct its SQL, or open what it needs in the source's policy.",
				Message: fmt.Sprintf("query %q cannot run: %s", q.Name, err.Message)})
		}
	}
	return findings
}
