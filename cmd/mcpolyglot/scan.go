package main

import (
	"context"
	"os"

	"github.com/mcpolyglot/mcpolyglot/internal/scan"
)

type scanCmd struct {
	configFlags
	Format string `enum:"text,json" default:"text" help:"The format to print: text or json."`
}

func (c *scanCmd) Run(ctx context.Context) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	config, err := c.load()
	if err != nil {
		return err
	}
	report, err := scan.Config(ctx, config)
	if err != nil {
		return err
	}
	write := report.WriteText
	if c.Format == "json" {
		write = report.WriteJSON
	}
	if err := write(os.Stdout); err != nil {
		return err
	}
	if !report.Clean() {
		return exitStatus(2)
	}
	return nil
}
