// Package report writes a config's access matrix as one self-contained HTML page.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// page is the data that page.js draws.
type page struct {
	Name    string    `json:"name"`
	Hash    string    `json:"hash"`
	Live    bool      `json:"live"`
	Callers []caller  `json:"callers"`
	Sources []*matrix `json:"sources"`
}

type caller struct {
	ID    string   `json:"id"` // empty for the caller who is no agent
	Facts []string `json:"facts"`
}

// Page returns the report. With live it reads the sources; without, it has the names in the config.
func Page(ctx context.Context, config *schema.Resolved, live bool) ([]byte, error) {
	var inspector *inspect.Inspector
	if live {
		var err error
		if inspector, err = inspect.Open(ctx, config); err != nil {
			return nil, err
		}
		defer inspector.Close()
	}
	data := page{Name: config.Server.Name, Hash: config.Hash, Live: live, Callers: []caller{{Facts: []string{"the source's own policy"}}}}
	for _, agent := range config.Agents {
		data.Callers = append(data.Callers, caller{agent.ID, facts(config, agent)})
	}
	for _, source := range config.Sources {
		grants := []*schema.Grant{source.Grant}
		for _, agent := range config.Agents {
			grants = append(grants, agent.Grant(source))
		}
		m := newMatrix(source, grants)
		if !live {
			m.fillFromConfig(grants)
		} else if err := m.fillFromSource(ctx, inspector, grants); err != nil {
			return nil, fmt.Errorf("source %q: %w", source.ID, err)
		}
		data.Sources = append(data.Sources, m)
	}

	layout, err := template.New("report").Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		Data  page
		Style template.CSS
		Code  template.JS
	}{data, template.CSS(pageCSS), template.JS(pageJS)})
	return out.Bytes(), err
}

func facts(config *schema.Resolved, agent *schema.Agent) []string {
	facts := []string{}
	if agent.Role != "" {
		facts = append(facts, "role "+agent.Role)
	}
	if len(agent.Attributes) > 0 {
		identity := *agent
		identity.Grants = nil // only its attributes are wanted
		attributes := review.ExplainAgent(config, &identity).Attributes
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			facts = append(facts, ":"+name+" = "+attributes[name])
		}
	}
	return facts
}
