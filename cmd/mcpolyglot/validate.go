package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

type validateCmd struct {
	configFlags
	Live   bool   `help:"Also read the secrets, and check every name, filter and named query against the sources."`
	Strict bool   `help:"Fail on warnings too, such as a grant that the meet makes void."`
	Format string `enum:"text,json,github" default:"text" help:"text, json, or github to annotate a pull request."`
}

func (c *validateCmd) Run(ctx context.Context) error {
	config, err := c.loadWith(schema.Options{SkipSecrets: !c.Live, DeferTests: true})
	var problems schema.Problems
	notRun := 0
	if err == nil {
		problems, notRun, err = c.check(ctx, config)
	}
	if placed, ok := errors.AsType[schema.Problems](err); ok {
		problems = placed
	} else if err != nil {
		problems = schema.Problems{{Message: err.Error()}}
	}
	for i := range problems {
		problems[i].Warning = problems[i].Warning && !c.Strict
	}
	if err := c.print(problems); err != nil {
		return err
	}
	if problems.Failed() {
		return problems
	}
	if c.Format == "json" {
		return nil
	}
	tests := counted(len(config.Tests)-notRun, "test") + " passed"
	if notRun > 0 {
		tests += fmt.Sprintf(", %d not run", notRun)
	}
	fmt.Printf("The config is valid: %s, %s, %s, %s.\n",
		counted(len(config.Sources), "source"), counted(len(config.Roles), "role"), counted(len(config.Agents), "agent"), tests)
	return nil
}

// check holds a config that has loaded against its lock, or with --live against its sources.
func (c *validateCmd) check(ctx context.Context, config *schema.Resolved) (problems schema.Problems, notRun int, err error) {
	problems = append(gateway.Check(config), config.Warnings...)
	if problems.Failed() {
		return problems.Sorted(), 0, nil
	}
	inspector, err := inspect.New(ctx, config, c.Live)
	if err != nil {
		return nil, 0, err
	}
	defer inspector.Close()
	verified := inspector.Verify(ctx)
	return slices.Concat(problems, verified.Misfits, verified.Tests).Sorted(), verified.NotRun, nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// print writes all but the errors of the text format, which end the command.
func (c *validateCmd) print(problems schema.Problems) error {
	if c.Format == "json" {
		return printFormatted(verdictOf(problems), c.Format)
	}
	for _, p := range problems {
		if c.Format == "github" {
			fmt.Println(annotation(p))
		} else if p.Warning {
			fmt.Fprintln(os.Stderr, p)
		}
	}
	return nil
}

type verdict struct {
	Valid    bool             `json:"valid"`
	Errors   []schema.Problem `json:"errors"`
	Warnings []schema.Problem `json:"warnings"`
}

func verdictOf(problems schema.Problems) verdict {
	v := verdict{!problems.Failed(), []schema.Problem{}, []schema.Problem{}}
	for _, p := range problems {
		if p.Warning {
			v.Warnings = append(v.Warnings, p)
		} else {
			v.Errors = append(v.Errors, p)
		}
	}
	return v
}

// annotation spells a problem as a workflow command of GitHub Actions.
func annotation(p schema.Problem) string {
	escapeData := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty := strings.NewReplacer(":", "%3A", ",", "%2C").Replace
	level, properties := "error", ""
	if p.Warning {
		level = "warning"
	}
	if p.File != "" {
		properties = "file=" + escapeProperty(escapeData(pathInRepository(p.File))) + ","
	}
	if p.Line > 0 {
		properties += fmt.Sprintf("line=%d,", p.Line)
	}
	if p.Column > 0 {
		properties += fmt.Sprintf("col=%d,", p.Column)
	}
	return fmt.Sprintf("::%s %stitle=mcpolyglot::%s", level, properties, escapeData(schema.Problem{Path: p.Path, Message: p.Message}.String()))
}

// pathInRepository returns a path from the root of the checkout, which is where GitHub looks for it.
func pathInRepository(path string) string {
	if root := os.Getenv("GITHUB_WORKSPACE"); root != "" {
		absolute, _ := filepath.Abs(path)
		if relative, _ := filepath.Rel(root, absolute); filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func printFormatted(value any, format string) error {
	text, err := review.Format(value, format)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}
