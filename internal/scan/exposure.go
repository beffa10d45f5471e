package scan

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// An Exposure is a finding that someone can read, and that the config has not accepted.
type Exposure struct {
	Finding
	// Agents can read it. They are none in a config without agents, where every caller can.
	Agents []string
}

// Readers gathers who can read each finding of a result.
type Readers struct {
	result *Result
	agents [][]string // by finding; "" is any caller
	// shown remembers the findings that a policy shows, since a fleet has few distinct policies.
	shown map[*policy.Policy][]int
}

// Readers returns an empty tally.
func (r *Result) Readers() *Readers {
	return &Readers{result: r, agents: make([][]string, len(r.Findings)), shown: map[*policy.Policy][]int{}}
}

// callers returns the grants whose reads count: the agents', or the source's own in a config that has no agents.
func callers(config *schema.Resolved, source *schema.Source) (grants []*schema.Grant) {
	if config.Agents == nil {
		return []*schema.Grant{source.Grant}
	}
	for _, agent := range config.Agents {
		if grant := agent.Grant(source); grant != nil {
			grants = append(grants, grant)
		}
	}
	return grants
}

func (rs *Readers) knows(p *policy.Policy) bool {
	_, known := rs.shown[p.Shared()]
	return known
}

// Add counts one grant, given what it sees. That may be nil if an equal policy has been added.
func (rs *Readers) Add(grant *schema.Grant, seen *connectors.Inspection) {
	if !rs.knows(grant.Policy) {
		rs.shown[grant.Policy.Shared()] = rs.result.shownBy(grant.Policy, seen.Resources)
	}
	readsData := grant.Scopes&^schema.SchemaRead != 0
	if readsData {
		for _, i := range rs.shown[grant.Policy.Shared()] {
			rs.agents[i] = append(rs.agents[i], grant.Agent)
		}
	}
}

// Exposures returns what can be read and is not accepted, and counts what can be read and is.
func (rs *Readers) Exposures() (open []Exposure, accepted int) {
	for i, f := range rs.result.Findings {
		switch {
		case rs.agents[i] == nil:
		case f.acceptedBy(rs.result.Source.ScanAccepts):
			accepted++
		case rs.agents[i][0] == "":
			open = append(open, Exposure{Finding: f})
		default:
			open = append(open, Exposure{f, rs.agents[i]})
		}
	}
	return open, accepted
}

// shownBy returns the places of the findings that a policy leaves readable.
func (r *Result) shownBy(p *policy.Policy, resources []connectors.Resource) (shown []int) {
	readable := map[policy.Name][]connectors.Field{}
	for _, resource := range resources {
		if resource.Access > policy.None {
			readable[resource.Name] = resource.Fields
		}
	}
	for i, f := range r.Findings {
		columns, isReadable := readable[f.Table]
		if isReadable && f.shownBy(p, columns) {
			shown = append(shown, i)
		}
	}
	return shown
}

func (f Finding) shownBy(p *policy.Policy, columns []connectors.Field) bool {
	if f.inDocument {
		judged := connectors.Judged([]connectors.Field{{Name: f.Field()}}, p.Fields(f.Table.Table))
		return judged[0].Visibility == policy.Visible
	}
	column, keys := f.Path[0], f.Path[1:]
	for _, rule := range p.HiddenKeys(f.Table, column) {
		removes := func(key string) bool { return policy.Match(rule.JSONKey(), strings.ToLower(key)) }
		if slices.ContainsFunc(keys, removes) {
			return false
		}
	}
	return slices.ContainsFunc(columns, func(c connectors.Field) bool { return c.Name == column && c.Visibility == policy.Visible })
}

// acceptedBy reports whether an entry of scan.accept names the finding, with or without its schema.
func (f Finding) acceptedBy(entries []string) bool {
	names := []string{strings.ToLower(f.Name()), strings.ToLower(f.Table.Table + "." + f.Field())}
	return slices.ContainsFunc(entries, func(entry string) bool {
		entry = strings.ToLower(entry)
		return policy.Match(entry, names[0]) || policy.Match(entry, names[1])
	})
}
