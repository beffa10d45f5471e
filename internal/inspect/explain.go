package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// ShortName leaves out the schema where a statement could.
func ShortName(name policy.Name) string {
	if name.Elsewhere || name.System {
		return name.String()
	}
	return name.Table
}

// Explain is review.Explain, refined by the schemas that are known.
func (in *Inspector) Explain(ctx context.Context) (*review.Explanation, error) {
	explained := review.Explain(in.Config)
	var failures []error
	for _, src := range in.Config.Sources {
		failures = append(failures, in.refine(ctx, src.Grant, explained.Sources[src.ID], false))
	}
	for _, role := range in.Config.Roles {
		failures = append(failures, in.refineCaller(ctx, role, explained.Roles[role.ID], true))
	}
	for _, agent := range in.Config.Agents {
		failures = append(failures, in.refineCaller(ctx, agent, explained.Agents[agent.ID], true))
	}
	return explained, cmp.Or(failures...)
}

// ExplainAgent is Explain for one agent, in full.
func (in *Inspector) ExplainAgent(ctx context.Context, id string) (*review.Caller, error) {
	agent, err := in.Config.FindAgent(id)
	if err != nil {
		return nil, err
	}
	explained := review.ExplainAgent(in.Config, agent)
	return explained, in.refineCaller(ctx, agent, explained, false)
}

func (in *Inspector) refineCaller(ctx context.Context, caller *schema.Agent, explained *review.Caller, brief bool) error {
	for _, g := range caller.Grants {
		if err := in.refine(ctx, g, explained.Sources[g.Source.ID], brief); err != nil {
			return err
		}
	}
	return nil
}

// refine corrects the explanation of a grant by the source's schema, if that is known, and adds its real tables and
// restricted columns. With brief, it adds no table that the policy's keys already hide.
func (in *Inspector) refine(ctx context.Context, g *schema.Grant, explained *review.Grant, brief bool) error {
	if in.Basis(g.Source) == Unknown {
		return nil
	}
	seen, err := in.Inspect(ctx, g)
	if err != nil {
		return fmt.Errorf("source %q: %w", g.Source.ID, err)
	}
	tables := explained.Tables
	if g.Source.Kind == schema.OpenAPI {
		tables = explained.Operations
	}
	index, keys := NewIndex(seen), map[*connectors.Resource]string{}
	for key := range tables {
		if found := index.Find(g.Source, key); len(found) == 1 {
			keys[found[0]] = key
		}
	}
	for r := range seen.All() {
		rule, _ := g.Policy.Access(r.Name)
		key, written := keys[r]
		if !written {
			key = ShortName(r.Name)
		}
		agrees := rule.Access == r.Access
		saysNothingNew := agrees && (written || (brief && r.Access == policy.None))
		if !saysNothingNew {
			tables[key] = accessOf(r, rule)
		}
		for _, field := range r.Fields {
			if r.Access > policy.None && field.Visibility < policy.Visible {
				explained.AddColumn(strings.ToLower(ShortName(r.Name)+"."+field.Name), field.ColumnRule)
			}
		}
	}
	return nil
}

func accessOf(r *connectors.Resource, rule policy.TableRule) review.Access {
	access := review.Access{Access: r.Access.String(), Rule: rule.Key, Why: review.WhyOf(lineOf(r, rule))}
	if rule.Key == "" {
		access.Rule = "defaultAccess"
	}
	if rule.Access != r.Access {
		access.Rule, access.Reason = "", r.Reason
	}
	return access
}
