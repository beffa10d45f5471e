package main

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/tsimport"
)

// configFlags is embedded by every command that reads a config.
type configFlags struct {
	Config []string `short:"c" sep:"none" placeholder:"PATH" help:"A config file or folder; repeat it to unify several. Without it: $MCPOLYGLOT_CONFIG, else mcpolyglot.{cue,yaml,yml,json}, else mcpolyglot.config.*."`
}

// load reads the config with its secrets, and runs its tests.
func (f *configFlags) load() (*schema.Resolved, error) {
	config, err := f.loadWith(schema.Options{DeferTests: true})
	if err != nil {
		return nil, err
	}
	if err := inspect.CheckDeferredTests(context.Background(), config); err != nil {
		return nil, err
	}
	return config, nil
}

func (f *configFlags) loadWith(options schema.Options) (*schema.Resolved, error) {
	return withinLimits(f.Config, func() (*schema.Resolved, error) { return f.loadUnbounded(options) })
}

func (f *configFlags) loadUnbounded(options schema.Options) (*schema.Resolved, error) {
	options.Script = tsimport.Script
	return schema.Load(f.Config, options)
}
