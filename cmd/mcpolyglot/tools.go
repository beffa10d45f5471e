package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

type toolsCmd struct {
	configFlags
	Agent string `placeholder:"ID" help:"List only what this agent can use."`
}

func (c *toolsCmd) Run(ctx context.Context) error {
	config, err := c.load()
	if err != nil {
		return err
	}
	// Listing makes no call, so it must not need the right to write the server's audit log.
	config.Audit = schema.Audit{}
	g, err := openGateway(config, c.Agent, newLog().Level(zerolog.WarnLevel))
	if err != nil {
		return err
	}
	defer g.Close()
	unreachable := g.Ping(ctx, c.Agent)
	tools := g.AllTools()
	if c.Agent != "" {
		tools = g.Tools(ctx, c.Agent)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d tool(s)\n\nNAME\tMODE\tSCOPES\tDESCRIPTION\n", len(tools))
	for _, tool := range tools {
		mode := "read-only"
		if tool.Writes {
			mode = "read-write"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", tool.Name, mode, tool.Scopes, redact.Shorten(strings.Join(strings.Fields(tool.Description), " "), 100))
	}
	return errors.Join(table.Flush(), unreachable)
}
