package scan

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A Report is the scan of a whole config.
type Report []SourceReport

// A SourceReport is what callers can read of one source's findings.
type SourceReport struct {
	*Result
	Exposures []Exposure
	Accepted  int
}

// Config scans every source. It changes the config, which must not be served afterwards.
func Config(ctx context.Context, config *schema.Resolved) (Report, error) {
	inspector, err := inspect.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer inspector.Close()

	var report Report
	for _, source := range config.Sources {
		result, err := Source(ctx, inspector, config, source, Options{Budget: 10 * time.Minute, CallAPIs: true})
		if err != nil {
			return nil, fmt.Errorf("cannot read the source %q: %w", source.ID, err)
		}
		readers := result.Readers()
		for _, grant := range callers(config, source) {
			var seen *connectors.Inspection
			if !readers.knows(grant.Policy) {
				seen, err = inspector.Inspect(ctx, grant)
			}
			if err != nil {
				return nil, fmt.Errorf("cannot tell what %q sees of the source %q: %w", grant.Agent, source.ID, err)
			}
			readers.Add(grant, seen)
		}
		exposures, accepted := readers.Exposures()
		report = append(report, SourceReport{result, exposures, accepted})
	}
	return report, nil
}

// Clean reports whether nobody can read a finding that is not accepted.
func (r Report) Clean() bool {
	for _, source := range r {
		if len(source.Exposures) > 0 {
			return false
		}
	}
	return true
}

// WriteText lists the findings, and then the rules that would protect them, as a config to lay over the others.
func (r Report) WriteText(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	sources := draft.NewMap("sources")
	for _, source := range r {
		fmt.Fprintf(table, "%s: %d finding(s) in %d table(s), and %d accepted\n", source.Source.ID, len(source.Exposures), source.Tables, source.Accepted)
		var rules []Rule
		for _, e := range source.Exposures {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", e.class(), inspect.Printable(e.Name()), e.Why(), e.readers())
			rules = append(rules, e.Rule())
		}
		if len(source.Unsampled) > 0 {
			fmt.Fprintf(table, "  judged by names and types alone: %s\n", inspect.Printable(Some(names(source.Unsampled))))
		}
		if len(rules) > 0 {
			policy := draft.NewMap("policy")
			AddRules(policy, rules)
			sources.Add(draft.NewMap(source.Source.ID, policy))
		}
	}
	if err := table.Flush(); err != nil || r.Clean() {
		return err
	}
	text, err := draft.NewMap("", sources).Write(draft.YAML)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nAdd these rules. To leave something readable, list it in its source's scan.accept instead.\n\n%s", text)
	return err
}

// WriteJSON gives the same for programs.
func (r Report) WriteJSON(out io.Writer) error {
	type finding struct {
		Name     string   `json:"name"`
		Class    string   `json:"class"`
		Holds    string   `json:"holds"`
		Evidence Evidence `json:"evidence"`
		Agents   []string `json:"agents,omitempty"`
		Rule     string   `json:"rule"`
		Mask     []string `json:"mask,omitempty"`
	}
	type source struct {
		ID        string    `json:"id"`
		Tables    int       `json:"tables"`
		Unsampled []string  `json:"unsampled"`
		Accepted  int       `json:"accepted"`
		Findings  []finding `json:"findings"`
	}
	sources := []source{}
	for _, s := range r {
		findings := []finding{}
		for _, e := range s.Exposures {
			rule := "masks"
			if e.Mask == nil {
				rule = "denyColumns"
			}
			findings = append(findings, finding{e.Name(), e.class(), e.Category.Name, e.Evidence, e.Agents, rule, e.Mask})
		}
		sources = append(sources, source{s.Source.ID, s.Tables, names(s.Unsampled), s.Accepted, findings})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string][]source{"sources": sources})
}

func (f Finding) class() string {
	if f.Category.Secret {
		return "secret"
	}
	return "personal"
}

func (e Exposure) readers() string {
	if e.Agents == nil {
		return "read by every caller"
	}
	return "read by " + Some(e.Agents)
}

func names(tables []policy.Name) []string {
	all := []string{}
	for _, table := range tables {
		all = append(all, table.String())
	}
	return all
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
