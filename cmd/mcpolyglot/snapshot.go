package main

import (
	"context"
	"fmt"
	"os"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/lock"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const exitDrifted exitStatus = 2

type snapshotCmd struct {
	configFlags
	Check bool `help:"Write nothing, and exit with status 2 if the lock differs from the sources."`
}

func (c *snapshotCmd) Run(ctx context.Context) error {
	// A test may fail only because the lock is out of date.
	config, err := c.loadWith(schema.Options{SkipTests: true})
	if err != nil {
		return err
	}
	inspector, err := inspect.Open(ctx, config)
	if err != nil {
		return err
	}
	defer inspector.Close()
	fresh, err := inspector.Snapshot(ctx)
	if err != nil {
		return err
	}
	if c.Check {
		return checkLock(config.LockPath, fresh)
	}
	if err := fresh.Write(config.LockPath); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Wrote %s, with %s. Commit it beside the config.\n", config.LockPath, counted(len(fresh.Sources), "source"))
	return nil
}

func checkLock(path string, fresh *lock.Lock) error {
	locked, err := lock.Read(path)
	if err != nil {
		return err
	}
	if locked == nil {
		fmt.Printf("There is no %s. Write it with `mcpolyglot snapshot`.\n", path)
		return exitDrifted
	}
	drift, err := lock.Drift(locked, fresh)
	if err != nil {
		return err
	}
	if len(drift) == 0 {
		fmt.Printf("%s matches the sources.\n", path)
		return nil
	}
	for _, line := range drift {
		fmt.Println(inspect.Printable(line))
	}
	fmt.Printf("%s is out of date. Write it again with `mcpolyglot snapshot`.\n", path)
	return exitDrifted
}
