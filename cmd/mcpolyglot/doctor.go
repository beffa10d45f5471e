package main

import (
	"context"
	"os"

	"github.com/mcpolyglot/mcpolyglot/internal/doctor"
)

type doctorCmd struct{ configFlags }

func (c *doctorCmd) Run(ctx context.Context) error {
	config, err := c.load()
	if err != nil {
		return err
	}
	ready, err := doctor.Run(ctx, config, os.Stdout)
	if err == nil && !ready {
		return exitStatus(1)
	}
	return err
}
