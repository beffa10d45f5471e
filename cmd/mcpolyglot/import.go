package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/tsimport"
)

type importCmd struct {
	File   string `arg:"" help:"The TypeScript, JavaScript or JSON config."`
	Format string `enum:",cue,yaml" default:"" placeholder:"cue|yaml" help:"The format to write. By default that of the output's name, else CUE."`
	Output string `short:"o" placeholder:"FILE" help:"The file to write, in place of stdout."`
}

func (c *importCmd) Run() error {
	if sameFile(c.File, c.Output) {
		return fmt.Errorf("%s is the file being imported: choose another for -o", c.Output)
	}
	format := draft.Format(c.Format)
	if format == "" {
		format = draft.CUE
		if extension := strings.ToLower(filepath.Ext(c.Output)); extension == ".yaml" || extension == ".yml" {
			format = draft.YAML
		}
	}
	var notes []schema.Problem
	text, err := withinLimits([]string{c.File}, func() (text []byte, err error) {
		text, notes, err = tsimport.Import(c.File, format, c.Output)
		return text, err
	})
	if err != nil {
		return err
	}
	if err := writeResult(c.Output, text); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "What will differ from the TypeScript tool (docs/migrating.md has the whole list):")
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "  -", note)
	}
	return nil
}

// writeResult writes a command's result to the file of its -o flag, or to stdout.
func writeResult(path string, text []byte) error {
	if path == "" {
		_, err := os.Stdout.Write(text)
		return err
	}
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Wrote", path)
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
