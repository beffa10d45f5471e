package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/scan"
	"github.com/mcpolyglot/mcpolyglot/internal/starter"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
)

type initCmd struct {
	URL     string       `arg:"" optional:"" help:"A database URL, a SQLite file or an OpenAPI document. Without it, a wizard asks."`
	Cwd     string       `default:"." placeholder:"DIR" help:"The folder to write the config in."`
	ID      string       `help:"The source's id (default: KIND.main, or sqlite.local)."`
	Format  draft.Format `enum:"yaml,cue" default:"yaml" help:"The format to write: yaml or cue."`
	BaseURL string       `name:"base-url" placeholder:"URL" help:"Where an API's requests go (default: its document's first server)."`
}

func (c *initCmd) Run(ctx context.Context) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	plan, err := c.plan(ctx)
	if errors.Is(err, starter.ErrCancelled) {
		fmt.Fprintln(os.Stderr, "Cancelled; nothing was written. In a script, use `mcpolyglot init URL`.")
		return nil
	} else if err != nil {
		return err
	}
	if err := plan.LeaveOutViews(ctx); err != nil {
		return err
	}
	path, err := plan.Write(c.Format)
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	entry, err := plan.ClientEntry(executable, path)
	if err != nil {
		return err
	}
	printPlan(plan, path)
	_, err = fmt.Printf("%s\n", entry)
	return err
}

func (c *initCmd) plan(ctx context.Context) (*starter.Plan, error) {
	survey := func(address string) (*starter.Plan, error) {
		target, err := starter.NewTarget(address, c.Cwd)
		if err != nil {
			return nil, err
		}
		target.ID, target.BaseURL = cmp.Or(c.ID, target.ID), c.BaseURL
		return starter.Survey(ctx, target)
	}
	existing, path := starter.Existing(c.Cwd), starter.Path(c.Cwd, c.Format)
	for _, other := range existing {
		if c.URL != "" || other != path && !strings.HasPrefix(filepath.Base(other), "mcpolyglot.config.") {
			return nil, fmt.Errorf("%s already exists: move it away, or choose another folder with --cwd", other)
		}
	}
	if c.URL != "" {
		return survey(c.URL)
	}
	wizard := starter.NewWizard(os.Stdin, os.Stderr)
	if len(existing) > 0 {
		if err := wizard.Confirm(ctx, existing[0]+" already exists. Replace it as this folder's config?"); err != nil {
			return nil, err
		}
	}
	return wizard.Plan(ctx, survey)
}

func printPlan(plan *starter.Plan, path string) {
	say := func(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
	say("Wrote %s: %d of %d readable, and all else hidden.", path, len(plan.Opened()), len(plan.Tables))
	for _, table := range plan.Tables {
		name := inspect.Printable(table.Name.String())
		if table.LeftOut != "" {
			say("  left out %s: %s", name, inspect.Printable(table.LeftOut))
			continue
		}
		if denied := table.Denied(); denied != nil {
			say("  denied in %s: %s", name, inspect.Printable(strings.Join(denied, ", ")))
		}
		if masked := table.Masked(); masked != nil {
			say("  masked in %s: %s", name, inspect.Printable(strings.Join(masked, ", ")))
		}
	}
	if len(plan.Unsampled) > 0 {
		say("Warning: no values could be sampled from %s, so only names and types were judged there.", inspect.Printable(scan.Some(plan.Unsampled)))
	}
	for _, finding := range plan.Findings {
		say("Warning: %s. `mcpolyglot doctor` shows how to mend it.", strings.TrimSuffix(finding.Message, "."))
	}
	if names := plan.Variables(); len(names) > 0 {
		say("\nThe config holds no password: it reads %s. Set that in your shell, and in the env block below.", strings.Join(names, " and "))
	}
	say("\nPaste this into your MCP client's settings:")
}
