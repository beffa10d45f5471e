package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/compare"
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
	FailOnWiden        bool   `help:"Exit with status 2 if anything widens."`
	AllowTokenRotation bool   `help:"Count a new token as neutral if the change also retires one of the same agent."`
	Format             string `enum:"text,markdown,json" default:"text" help:"text, markdown or json."`
}

func (c *diffCmd) Run(ctx context.Context) error {
	before, after, err := c.sides(ctx)
	if err != nil {
		return err
	}
	changes := review.Diff(before, after)
	if c.AllowTokenRotation {
		compare.ExcuseRotations(changes)
	}
	switch c.Format {
	case "json":
		err = printFormatted(changes.Summary(), c.Format)
	case "markdown":
		_, err = os.Stdout.WriteString(changes.Markdown())
	default:
		_, err = os.Stdout.WriteString(changes.Text())
	}
	if err == nil && c.FailOnWiden && changes.Count(review.Widened) > 0 {
		return exitWidened
	}
	return err
}

func (c *diffCmd) sides(ctx context.Context) (before, after *schema.Resolved, err error) {
	switch {
	case c.Git != "" && c.New == "":
		return sidesInGit(ctx, c.Git, append(c.Config, splitPaths(c.Old)...))
	case c.Git != "" || c.New == "" || len(c.Config) > 0:
		return nil, nil, errors.New("give either OLD and NEW, or --git REF with one config (see mcpolyglot diff --help)")
	}
	if before, err = loadSide("OLD", splitPaths(c.Old)); err != nil {
		return nil, nil, err
	}
	after, err = loadSide("NEW", splitPaths(c.New))
	return before, after, err
}

func sidesInGit(ctx context.Context, ref string, paths []string) (before, after *schema.Resolved, err error) {
	// A config that is found by its name may have had another, as before a move from YAML to CUE.
	foundByName := len(paths) == 0 && os.Getenv(schema.PathVariable) == ""
	if len(paths) == 0 {
		if paths, err = schema.Discover(); err != nil {
			return nil, nil, err
		}
	}
	if after, err = loadSide("NEW", paths); err != nil {
		return nil, nil, err
	}
	checkout, err := revision.Open(ctx, ref, paths)
	if err != nil {
		return nil, nil, err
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
			before, err = compare.Nothing(after)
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

func loadSide(side string, paths []string) (*schema.Resolved, error) {
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s names no file or folder", side)
	}
	config, err := (&configFlags{paths}).loadWith(review.DiffOptions)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	return config, nil
}
