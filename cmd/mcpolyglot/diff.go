package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

const exitWidened exitStatus = 2

type diffCmd struct {
	Old         string `arg:"" help:"The config before: files or folders, separated by commas."`
	New         string `arg:"" help:"The config after."`
	FailOnWiden bool   `help:"Exit with status 2 if anything widens."`
	Format      string `enum:"text,markdown,json" default:"text" help:"text, markdown or json."`
}

func (c *diffCmd) Run() error {
	before, err := loadSide("OLD", c.Old)
	if err != nil {
		return err
	}
	after, err := loadSide("NEW", c.New)
	if err != nil {
		return err
	}
	changes := review.Diff(before, after)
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

func loadSide(side, list string) (*schema.Resolved, error) {
	paths := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s names no file or folder", side)
	}
	config, err := (&configFlags{paths}).loadWith(review.DiffOptions)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	return config, nil
}
