package main

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

type resolveCmd struct {
	configFlags
	Agent  string `placeholder:"ID" help:"Show only this agent."`
	Format string `enum:"cue,yaml,json" default:"cue" help:"cue, yaml or json."`
}

func (c *resolveCmd) Run(ctx context.Context) error {
	config, err := c.loadWith(schema.Options{SkipSecrets: true, SkipTests: true})
	if err != nil {
		return err
	}
	inspector, err := inspect.New(ctx, config, false)
	if err != nil {
		return err
	}
	defer inspector.Close()
	var explained any
	if c.Agent == "" {
		explained, err = inspector.Explain(ctx)
	} else {
		explained, err = inspector.ExplainAgent(ctx, c.Agent)
	}
	if err != nil {
		return err
	}
	return printFormatted(explained, c.Format)
}
