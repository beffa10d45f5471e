package main

import (
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

type resolveCmd struct {
	configFlags
	Agent  string `placeholder:"ID" help:"Show only this agent."`
	Format string `enum:"cue,yaml,json" default:"cue" help:"cue, yaml or json."`
}

func (c *resolveCmd) Run() error {
	config, err := c.loadWith(schema.Options{SkipSecrets: true, SkipTests: true})
	if err != nil {
		return err
	}
	if c.Agent == "" {
		return printFormatted(review.Explain(config), c.Format)
	}
	agent, err := config.FindAgent(c.Agent)
	if err != nil {
		return err
	}
	return printFormatted(review.ExplainAgent(config, agent), c.Format)
}
