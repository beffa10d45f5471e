package advice

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
)

// Suggest returns a config that, laid over the inspector's, leaves an agent what its past calls needed and no more.
// It makes two promises: each call that was let through, and that the config still allows, stays allowed; and nothing widens.
func Suggest(ctx context.Context, in *inspect.Inspector, logs history.Logs, agent *schema.Agent) (*draft.Node, error) {
	usage, coverage, err := history.Gather(logs, history.Filter{Agent: agent.ID}, false)
	if err != nil {
		return nil, err
	}
	used := usage.Agents[agent.ID]
	if used == nil || used.ToolCalls == 0 {
		return nil, fmt.Errorf("agent %q made no call in %s, so there is nothing to go by; if it is not needed, remove it", agent.ID, coverage.Span())
	}

	notes := coverage.Notes()
	var scopes schema.Scopes
	sources := draft.NewMap("sources")
	for _, g := range agent.Grants {
		ofSource := usage.Source(agent.ID, g.Source.ID)
		tools, err := in.Tools(g)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", g.Source.ID, err)
		}
		scopes |= scopesOf(tools, ofSource) & g.Scopes
		view, err := in.View(ctx, g)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", g.Source.ID, err)
		}
		n := newNarrowing(in, agent, g, view, ofSource)
		entry := draft.NewMap(g.Source.ID)
		if len(g.Queries) > 0 {
			entry.Add(draft.NewStrings("queries", usedQueries(g, ofSource)...))
		}
		if written := n.policy(); written != nil {
			entry.Add(written)
		}
		sources.Add(entry)
		notes = append(notes, n.notes...)
	}

	own := draft.NewMap(agent.ID, draft.NewStrings("scopes", scopes.Names()...), sources)
	comments := []string{
		fmt.Sprintf("What %s needed for its %s, in %s.", agent.ID, history.Counted(used.ToolCalls, "call"), coverage.Span()),
		"Refused calls and dry runs need nothing. Lay this file over the config with a second -c.",
	}
	return draft.NewMap("", draft.NewMap("agents", own).Commented(slices.Concat(comments, notes)...)), nil
}

func usedQueries(g *schema.Grant, used *history.SourceUsage) []string {
	var names []string
	for _, q := range g.Queries {
		if used.Verbs[q.Name] != nil {
			names = append(names, q.Name)
		}
	}
	return names
}
