package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/compare"
	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/lock"
	"github.com/mcpolyglot/mcpolyglot/internal/revision"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

const exitWidened exitStatus = 2

type diffCmd struct {
	Old string `arg:"" optional:"" help:"The config before: files or folders, separated by commas."`
	New string `arg:"" optional:"" help:"The config after."`
	Git string `placeholder:"REF" help:"In place of OLD and NEW, compare the config with itself at this git revision."`
	configFlags
	FailOnWiden        bool     `help:"Exit with status 2 if anything widens."`
	AllowTokenRotation bool     `help:"Count a new token as neutral if the change also retires one of the same agent."`
	Audit              []string `sep:"none" placeholder:"FILE" help:"Also list the calls in this audit log that the new config would refuse. It repeats."`
	Format             string   `enum:"text,markdown,json" default:"text" help:"text, markdown or json."`
}

func (c *diffCmd) Run(ctx context.Context) error {
	before, after, err := c.sides(ctx)
	if err != nil {
		return err
	}
	comparison, err := compare.New(before, after)
	if err != nil {
		return err
	}
	defer comparison.Close()
	changes, err := comparison.Changes(ctx)
	if err != nil {
		return err
	}
	if c.AllowTokenRotation {
		compare.ExcuseRotations(changes)
	}
	var impact *compare.Impact
	if len(c.Audit) > 0 {
		if impact, err = comparison.Replay(ctx, history.Logs{Paths: c.Audit}); err != nil {
			return err
		}
	}
	if err := c.print(changes, impact); err != nil {
		return err
	}
	if c.FailOnWiden && changes.Count(review.Widened) > 0 {
		return exitWidened
	}
	return nil
}

// print takes a nil impact if no log was given.
func (c *diffCmd) print(changes review.Changes, impact *compare.Impact) error {
	var text string
	switch {
	case c.Format == "json":
		return printFormatted(struct {
			review.Summary
			PastCalls *compare.Impact `json:"pastCalls,omitempty"`
		}{changes.Summary(), impact}, c.Format)
	case c.Format == "markdown":
		text = changes.Markdown()
		if impact != nil {
			text += impact.Markdown()
		}
	default:
		text = changes.Text()
		if impact != nil {
			text += impact.Text()
		}
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

func (c *diffCmd) sides(ctx context.Context) (before, after compare.Side, err error) {
	switch {
	case c.Git != "" && c.New == "":
		return sidesInGit(ctx, c.Git, append(c.Config, splitPaths(c.Old)...))
	case c.Git != "" || c.New == "" || len(c.Config) > 0:
		return before, after, errors.New("give either OLD and NEW, or --git REF with one config (see mcpolyglot diff --help)")
	}
	if before, err = loadSide("OLD", splitPaths(c.Old)); err != nil {
		return before, after, err
	}
	after, err = loadSide("NEW", splitPaths(c.New))
	return before, after, err
}

func sidesInGit(ctx context.Context, ref string, paths []string) (before, after compare.Side, err error) {
	// A config that is found by its name may have had another, as before a move from YAML to CUE.
	foundByName := len(paths) == 0 && os.Getenv(schema.PathVariable) == ""
	if len(paths) == 0 {
		if paths, err = schema.Discover(); err != nil {
			return before, after, err
		}
	}
	if after, err = loadSide("NEW", paths); err != nil {
		return before, after, err
	}
	checkout, err := revision.Open(ctx, ref, paths)
	if err != nil {
		return before, after, err
	}
	defer checkout.Close()
	paths = checkout.Existing(paths)
	err = checkout.Within(func() (err error) {
		if foundByName {
			paths, err = schema.Discover()
		}
		if err != nil && !errors.Is(err, schema.ErrNoConfig) {
			return fmt.Errorf("at %s: %w", ref, err)
		}
		if len(paths) == 0 {
			before.Config, err = compare.Nothing(after.Config)
		} else {
			before, err = loadSide("at "+ref, paths)
		}
		return err
	})
	return before, after, err
}

func splitPaths(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func loadSide(name string, paths []string) (side compare.Side, err error) {
	if len(paths) == 0 {
		return side, fmt.Errorf("%s names no file or folder", name)
	}
	if side.Config, err = (&configFlags{paths}).loadWith(review.DiffOptions); err == nil {
		side.Lock, err = lock.Read(side.Config.LockPath)
	}
	if err != nil {
		return side, fmt.Errorf("%s: %w", name, err)
	}
	return side, nil
}
