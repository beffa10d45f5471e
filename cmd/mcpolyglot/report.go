package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/report"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

type reportCmd struct {
	configFlags
	Output string `short:"o" placeholder:"FILE" help:"The file to write, in place of stdout."`
	Live   bool   `help:"Read the tables and columns from the sources, in place of the lock. Without it, no secret or database is needed."`
}

func (c *reportCmd) Run(ctx context.Context) error {
	config, err := c.loadWith(schema.Options{SkipSecrets: !c.Live, SkipTests: true})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(append(config.Files, config.LockPath), func(file string) bool { return sameFile(file, c.Output) }) {
		return fmt.Errorf("%s is part of the config: choose another file for -o", c.Output)
	}
	inspector, err := inspect.New(ctx, config, c.Live)
	if err != nil {
		return err
	}
	defer inspector.Close()
	page, err := report.Page(ctx, inspector)
	if err != nil {
		return err
	}
	return writeResult(c.Output, page)
}
