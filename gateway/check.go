package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const inspectTimeout = time.Minute

// Check finds what would stop a config from starting, and connects to nothing. With live, it also
// holds every name, filter and named query against the sources, as each role and agent sees them.
func Check(ctx context.Context, config *schema.Resolved, live bool) schema.Problems {
	var problems schema.Problems
	var tools []*Tool
	tally := connectors.Tally{}
	for _, src := range config.Sources {
		fail := func(err error) {
			if placed, ok := errors.AsType[schema.Problems](err); ok {
				problems = append(problems, placed...)
				return
			}
			problems = append(problems, schema.Problem{Origin: src.Origin, Path: schema.KeyPath("sources", src.ID), Message: err.Error()})
		}
		connector, err := NewConnector(withStandIns(src), zerolog.Nop())
		if err != nil {
			fail(err)
			continue
		}
		for _, verb := range connector.Tools(src.Grant) {
			tools = append(tools, newTool(config.Server, src.Grant, verb))
		}
		if live {
			found, err := inspectAll(ctx, connector, distinctGrants(config, src), tally)
			if problems = append(problems, found...); err != nil {
				fail(err)
			}
		}
		connector.Close()
	}
	return append(problems, collisions(tools)...)
}

// withStandIns gives a source an address that leads nowhere in place of one whose secret was not read.
func withStandIns(src *schema.Source) *schema.Source {
	const host = "://unread.invalid/unread"
	complete := *src
	if schema.HasReference(src.URL.Reveal()) && src.Kind != schema.SQLite {
		scheme := string(src.Kind)
		if src.Kind == schema.Mongo {
			scheme = "mongodb"
		}
		complete.URL = schema.NewSecret(scheme + host)
	}
	for _, address := range []*string{&complete.BaseURL, &complete.Spec} {
		if schema.HasReference(*address) {
			*address = "https" + host
		}
	}
	if schema.HasReference(src.Auth.Header) {
		complete.Auth.Header = "Unread"
	}
	return &complete
}

// distinctGrants returns one grant for each policy and set of queries that anyone has on a source.
func distinctGrants(config *schema.Resolved, src *schema.Source) []*schema.Grant {
	type identity struct {
		policy  *schema.Policy
		queries string
	}
	// One pool serves the whole check, however many agents have their own.
	shared := *src
	shared.Pool.Shared = true
	grants, seen := []*schema.Grant{src.Grant}, map[identity]bool{{src.Grant.Policy, fmt.Sprint(src.Grant.Queries)}: true}
	for _, callers := range [][]*schema.Agent{config.Agents, config.Roles} {
		for _, caller := range callers {
			if g := caller.Grant(src); g != nil && !seen[identity{g.Policy, fmt.Sprint(g.Queries)}] {
				seen[identity{g.Policy, fmt.Sprint(g.Queries)}] = true
				pooled := *g
				pooled.Source = &shared
				grants = append(grants, &pooled)
			}
		}
	}
	return grants
}

func inspectAll(ctx context.Context, connector connectors.Connector, grants []*schema.Grant, tally connectors.Tally) (schema.Problems, error) {
	var problems schema.Problems
	seen := map[connectors.Finding]bool{}
	for _, g := range grants {
		ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
		inspection, err := connector.Inspect(ctx, g)
		cancel()
		if err != nil {
			return problems, err
		}
		for _, finding := range inspection.Findings {
			if finding.Account || finding.Notice || seen[finding] || !tally.Stands(g.Source.Grant.Source, finding) {
				continue
			}
			seen[finding] = true
			p := schema.Problem{Origin: finding.Origin, Warning: finding.Warning, Message: finding.Message}
			if p.File == "" {
				p.Origin = g.Source.Origin
			}
			if finding.Fix != "" {
				p.Message = strings.TrimSuffix(p.Message, ".") + ". " + finding.Fix
			}
			problems = append(problems, p)
		}
	}
	return problems, nil
}
