package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// Impact is what the new config would have done to the calls that a log shows were allowed.
type Impact struct {
	Log      *history.Coverage `json:"log"`
	Replayed int               `json:"replayed"`
	Affected []*Affected       `json:"affected"`
	Notes    []string          `json:"notes"`
}

// Affected is one agent's calls of one tool that would fare differently for one cause.
type Affected struct {
	Outcome string `json:"outcome"`
	Agent   string `json:"agent"`
	Tool    string `json:"tool"`
	Cause   string `json:"cause"`
	Count   int    `json:"count"`
	// Last and Statement are of the latest of those calls.
	Last      time.Time `json:"last"`
	Statement string    `json:"statement,omitempty"`
}

type groupKey struct {
	verdict
	agent, tool string
}

const mostGroups = 50_000

// Replay reads the logs.
func (c *Comparison) Replay(ctx context.Context, logs history.Logs) (*Impact, error) {
	r := &replayer{Comparison: c, ctx: ctx, callers: map[[2]string]*caller{}}
	impact, groups := new(Impact), map[groupKey]*Affected{}
	var failure error
	coverage, err := logs.Calls(func(line *history.Line) {
		if line.Decision != history.Allow || line.DryRun || line.IsDecision() || failure != nil {
			return
		}
		impact.Replayed++
		var v verdict
		if v, failure = r.judge(line); v.outcome == "" {
			return
		}
		key := groupKey{v, line.Agent, line.Tool}
		if len(groups) >= mostGroups && groups[key] == nil {
			key = groupKey{verdict{v.outcome, "there are too many causes to list"}, "(others)", ""}
		}
		group := groups[key]
		if group == nil {
			group = &Affected{Outcome: key.outcome, Agent: key.agent, Tool: key.tool, Cause: key.cause}
			groups[key] = group
		}
		group.Count++
		if !line.Time.Before(group.Last) {
			group.Last, group.Statement = line.Time, line.Statement
		}
	})
	if err := cmp.Or(err, failure); err != nil {
		return nil, err
	}
	impact.Log, impact.Notes = coverage, coverage.Notes()
	impact.Affected = slices.AppendSeq([]*Affected{}, maps.Values(groups))
	slices.SortFunc(impact.Affected, func(a, b *Affected) int {
		return cmp.Or(slices.Index(outcomes, a.Outcome)-slices.Index(outcomes, b.Outcome), b.Count-a.Count,
			cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Cause, b.Cause))
	})
	return impact, nil
}

func (i *Impact) headline() string {
	counts := map[string]int{}
	for _, group := range i.Affected {
		counts[group.Outcome] += group.Count
	}
	text := fmt.Sprintf("Of %s, %d would be refused", history.Counted(i.Replayed, "past call"), counts[Refused])
	for _, outcome := range []string{MayBeRefused, ShowsLess} {
		if counts[outcome] > 0 {
			text += fmt.Sprintf(", %d %s", counts[outcome], outcome)
		}
	}
	return text + ". Read " + i.Log.Span() + "."
}

// Text writes the impact for a terminal.
func (i *Impact) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\n", i.headline())
	for _, g := range i.Affected {
		fmt.Fprintf(&out, "  %s: %s\n", g.Outcome, review.OneLine(fmt.Sprintf("%s of %s to %s: %s", history.Counted(g.Count, "call"), cmp.Or(g.Agent, "(no agent)"), g.Tool, g.Cause)))
		fmt.Fprintf(&out, "    last: %s\n", review.OneLine(history.Moment(g.Last)+" "+g.Statement))
	}
	return out.String() + history.NotesText(i.Notes)
}

// Markdown writes it for a pull request. An agent chose much of the text, so all of that is code.
func (i *Impact) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n## Past calls\n\n%s\n", i.headline())
	if len(i.Affected) > 0 {
		out.WriteString("\n| Outcome | Calls | Agent | Tool | Why | Latest |\n|---|---|---|---|---|---|\n")
	}
	for _, g := range i.Affected[:min(len(i.Affected), review.MostRows)] {
		fmt.Fprintf(&out, "| %s | %d | %s | %s | %s | %s %s |\n",
			g.Outcome, g.Count, review.Code(g.Agent), review.Code(g.Tool), review.Code(g.Cause), history.Moment(g.Last), review.Code(g.Statement))
	}
	out.WriteString(review.MoreRows(len(i.Affected)))
	for _, note := range i.Notes {
		fmt.Fprintf(&out, "\n%s\n", review.Code(note))
	}
	return out.String()
}
