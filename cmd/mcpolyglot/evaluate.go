package main

import (
	"context"
	"errors"

	"github.com/mcpolyglot/mcpolyglot/internal/bounded"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// evaluateCmd is the other end of bounded.Trial.
type evaluateCmd struct {
	Paths []string `arg:"" optional:"" sep:"none"`
}

func (c *evaluateCmd) Run() error {
	limits, err := bounded.Configured()
	if err != nil {
		return err
	}
	_, err = bounded.Run(limits, func() (*schema.Resolved, error) {
		return (&configFlags{c.Paths}).loadUnbounded(schema.Options{SkipSecrets: true})
	})
	return exitStatus(bounded.TrialStatus(err))
}

// withinLimits evaluates the config at these paths, for a command that ends if that fails.
func withinLimits[T any](paths []string, evaluate func() (T, error)) (result T, err error) {
	limits, err := bounded.Configured()
	if err != nil {
		return result, err
	}
	if len(paths) == 0 {
		paths, _ = schema.Discover() // evaluate reports its error
	}
	if bounded.WorthTrial(paths) {
		if err := bounded.Trial(context.Background(), limits, paths); err != nil && !errors.Is(err, bounded.ErrNoTrial) {
			return result, err
		}
	}
	return bounded.Run(limits, evaluate)
}

// try is for a running server. Where no process can be started it lets the config pass, since a token must still be revocable.
func (f *configFlags) try(ctx context.Context) error {
	limits, err := bounded.Configured()
	if err != nil {
		return err
	}
	err = bounded.Trial(ctx, limits, f.Config)
	if errors.Is(err, bounded.ErrNoTrial) {
		log := newLog()
		log.Warn().Err(err).Msg("config.reload_unbounded")
		return nil
	}
	return err
}
