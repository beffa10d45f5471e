// Package doctor checks a config against its live sources, and says how to mend what it finds.
package doctor

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

type checkup struct {
	page
	config    *schema.Resolved
	inspector *inspect.Inspector
	tools     map[*schema.Source][]*gateway.Tool
	// reported keeps a fault of a source or a role from being repeated under each agent.
	reported map[reportedFinding]bool
	tally    connectors.Tally
	queries  inspect.QueryUse
	readers  map[*schema.Source]*scan.Readers
	listings map[inspect.Class]listing
}

// A listing is the tables that a class of grants sees, as they were written for its first agent.
type listing struct{ agent, text string }

// mostRepeated is the longest listing that is written again for each agent. Past it, they are referred to the first.
const mostRepeated = 2000

type reportedFinding struct {
	source  *schema.Source
	message string
}

// Run writes the report, and returns whether every check passed. Warnings do not fail.
func Run(ctx context.Context, config *schema.Resolved, out io.Writer) (bool, error) {
	location, redis := state.LocationOf(config), config.StateURL // which inspect.Open clears
	inspector, err := inspect.Open(ctx, config)
	if err != nil {
		return false, err
	}
	defer inspector.Close()
	c := &checkup{page: page{out: out}, config: config, inspector: inspector,
		tools: map[*schema.Source][]*gateway.Tool{}, reported: map[reportedFinding]bool{}, tally: connectors.Tally{},
		readers: map[*schema.Source]*scan.Readers{}, listings: map[inspect.Class]listing{}}
	for _, tool := range inspector.Gateway.AllTools() {
		c.tools[tool.Grant.Source] = append(c.tools[tool.Grant.Source], tool)
	}

	c.line(0, "Config")
	c.tests(ctx)
	for _, warning := range config.Warnings {
		c.finding(1, connectors.Finding{Warning: true, Origin: warning.Origin, Message: strings.TrimPrefix(warning.Path+": "+warning.Message, ": ")})
	}
	if oauth := config.Transport.OAuth; oauth != nil {
		c.line(0, "\nOAuth")
		c.issuer(ctx, oauth)
	}
	c.line(0, "\nSources")
	for _, source := range config.Sources {
		c.source(ctx, source)
	}
	if config.Agents != nil {
		c.line(0, "\nAgents")
		c.agents(ctx)
	}
	c.state(location, redis)
	c.exposures()
	c.line(0, "\nSummary")
	if c.failures > 0 {
		c.line(1, "FAILED: %d failure(s), %d warning(s)", c.failures, c.warnings)
	} else {
		c.line(1, "READY, with %d warning(s)", c.warnings)
	}
	return c.failures == 0, c.err
}

// tests runs the config's tests again, now that the schemas are known.
func (c *checkup) tests(ctx context.Context) {
	verified := new(inspect.Verification)
	if len(c.config.Tests) > 0 {
		verified = c.inspector.Verify(ctx)
	}
	outcome := " passed"
	if verified.Unread || verified.Tests.Failed() {
		outcome = ""
	}
	c.ok(1, "valid: %d source(s), %d agent(s), %d test(s)%s", len(c.config.Sources), len(c.config.Agents), len(c.config.Tests), outcome)
	for _, failure := range verified.Tests.Sorted() {
		c.finding(1, connectors.Finding{Warning: failure.Warning, Origin: failure.Origin, Message: failure.Message})
	}
}

func (c *checkup) source(ctx context.Context, source *schema.Source) {
	c.line(1, "%s (%s)", source.ID, source.Kind)
	seen, err := c.inspector.Inspect(ctx, source.Grant)
	switch {
	case err != nil:
		c.finding(2, connectors.Finding{Message: "cannot connect: " + err.Error(), Fix: connectionFix(source.Kind)})
	case source.Kind == schema.OpenAPI:
		c.ok(2, "spec loaded in %.1f ms", seen.Latency.Seconds()*1000)
	default:
		c.ok(2, "connected; ping %.1f ms", seen.Latency.Seconds()*1000)
		for _, p := range seen.Protection {
			c.protection(p)
		}
	}
	c.literalCredentials(source)
	for _, tool := range c.tools[source] {
		c.line(2, "tool %s (%s)%s", tool.Name, tool.Scopes, missing(tool, source.Grant))
	}
	if err == nil {
		c.resources(2, seen.Resources, len(seen.Resources))
		c.findings(2, source.Grant, seen)
		if c.config.Agents == nil {
			c.countReader(ctx, source.Grant, seen)
		}
	}
}

func connectionFix(kind schema.Kind) string {
	switch kind {
	case schema.SQLite:
		return "Check that the file exists and can be read. A relative path starts at the config's folder."
	case schema.OpenAPI:
		return "Check that spec leads to an OpenAPI 3 document, with no redirect."
	}
	return "Check that the server is running, and the host, port, database, user and password in the url."
}

func missing(tool *gateway.Tool, grant *schema.Grant) string {
	if lacks := tool.Scopes &^ grant.Scopes; lacks != 0 {
		return ": not usable, missing " + lacks.String()
	}
	return ""
}

func (c *checkup) findings(depth int, grant *schema.Grant, seen *connectors.Inspection) {
	source, findings := grant.Source, seen.Findings
	if !source.Kind.SQL() {
		findings = slices.Concat(findings, connectors.IdleFields(grant.Policy, seen.Resources))
	}
	for _, finding := range findings {
		key := reportedFinding{source, finding.Message}
		if !c.reported[key] {
			c.reported[key] = true
			if c.tally.Stands(source, finding) {
				c.finding(depth, finding)
			}
		}
	}
}

func (c *checkup) agents(ctx context.Context) {
	if len(c.config.Agents) == 0 {
		c.finding(1, connectors.Finding{Warning: true, Message: "agents is empty, so nobody can call over HTTP", Fix: "Add an agent, or remove the key to use one shared token."})
	}
	for _, agent := range c.config.Agents {
		if agent.Role == "" {
			c.line(1, "%s", agent.ID)
		} else {
			c.line(1, "%s (role %s)", agent.ID, agent.Role)
		}
		c.tokens(agent)
		usable := map[string]bool{}
		for _, tool := range c.inspector.Gateway.Tools(ctx, agent.ID) {
			usable[tool.Name] = true
		}
		var unlisted []string
		for _, source := range c.config.Sources {
			if grant := agent.Grant(source); grant != nil {
				c.grant(ctx, grant, usable)
			} else {
				unlisted = append(unlisted, source.ID)
			}
		}
		if len(unlisted) > 0 {
			c.list(2, "no access to", unlisted)
		}
	}
	for _, source := range c.config.Sources {
		for _, finding := range c.queries.Findings(source) {
			c.finding(1, finding)
		}
	}
}

func (c *checkup) tokens(agent *schema.Agent) {
	active := slices.DeleteFunc(slices.Clone(agent.Tokens), func(t schema.Token) bool {
		return !t.Active(time.Now())
	})
	c.line(2, "%d active token(s)", len(active))
	if agent.Claims != nil {
		c.line(2, "OAuth tokens with its claims act as it")
	} else if len(active) == 0 && len(agent.Tokens) > 0 {
		c.finding(2, connectors.Finding{Warning: true, Message: "every token is revoked or expired",
			Fix: "Run `mcpolyglot token create " + agent.ID + "`, and add the hash to its tokens."})
	}
}

func (c *checkup) grant(ctx context.Context, grant *schema.Grant, usable map[string]bool) {
	c.line(2, "%s", grant.Source.ID)
	c.list(3, "scopes", grant.Scopes.Names())
	for _, tool := range c.tools[grant.Source] {
		switch why := missing(tool, grant); {
		case usable[tool.Name]:
			c.line(3, "tool %s: usable", tool.Name)
		case why == "":
			c.line(3, "tool %s: not usable under its policy", tool.Name)
		default:
			c.line(3, "tool %s%s", tool.Name, why)
		}
	}
	if first, listed := c.listings[inspect.ClassOf(grant)]; listed {
		if first.text == "" {
			c.line(3, "tables and columns: as for %s", first.agent)
		} else {
			c.line(0, "%s", first.text)
		}
		return
	}
	seen, err := c.inspector.Inspect(ctx, grant)
	if err == nil {
		c.queries.Add(grant, seen)
		c.firstListing(grant, seen)
		c.findings(3, grant, seen)
		c.countReader(ctx, grant, seen)
	} else if _, sourceErr := c.inspector.Inspect(ctx, grant.Source.Grant); sourceErr != nil {
		c.line(3, "its policy was not checked, since the source cannot be read")
	} else {
		c.finding(3, connectors.Finding{Message: "its policy cannot be checked: " + err.Error(), Fix: connectionFix(grant.Source.Kind)})
	}
}

func (c *checkup) firstListing(grant *schema.Grant, seen *connectors.Inspection) {
	var text strings.Builder
	(&page{out: &text}).resources(3, seen.Resources, mostHidden)
	first := listing{grant.Agent, strings.TrimSuffix(text.String(), "\n")}
	c.line(0, "%s", first.text)
	// A reason may name the agent, and so holds for that one alone.
	if len(first.text) > mostRepeated || strings.Contains(first.text, strconv.Quote(grant.Agent)) {
		first.text = ""
	}
	c.listings[inspect.ClassOf(grant)] = first
}
