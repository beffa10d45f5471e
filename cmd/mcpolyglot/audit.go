package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mcpolyglot/mcpolyglot/internal/advice"
	"github.com/mcpolyglot/mcpolyglot/internal/history"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
)

type auditCmd struct {
	Summary auditSummaryCmd `cmd:"" help:"Show who used what, and what was refused by which rule."`
	Search  auditSearchCmd  `cmd:"" help:"Print the lines that match."`
	Unused  auditUnusedCmd  `cmd:"" help:"List the grants and tokens that nobody used."`
	Suggest auditSuggestCmd `cmd:"" help:"Print the narrowest policy that allows an agent's past calls, to lay over the config with -c."`
}

// logFlags is embedded by every audit command.
type logFlags struct {
	configFlags
	File   []string `sep:"none" placeholder:"FILE" help:"A log, plain or gzipped; repeat it for several. Without it: audit.path and its rotations."`
	Since  string   `placeholder:"WHEN" help:"Pass over earlier lines: a UTC date, an RFC 3339 time, or an age such as 7d."`
	Until  string   `placeholder:"WHEN" help:"Pass over later lines."`
	Format string   `enum:"text,json" default:"text" help:"text or json."`
}

func (f *logFlags) logs() (logs history.Logs, err error) {
	if logs.Since, err = history.ParseMoment(f.Since, time.Now(), false); err != nil {
		return logs, fmt.Errorf("--since: %w", err)
	}
	if logs.Until, err = history.ParseMoment(f.Until, time.Now(), true); err != nil {
		return logs, fmt.Errorf("--until: %w", err)
	}
	if len(f.File) > 0 {
		logs.Paths = f.File
		return logs, nil
	}
	path, err := f.auditPath()
	if err != nil {
		return logs, err
	}
	logs.Paths, err = history.Rotations(path)
	return logs, err
}

// auditPath reads the config's secrets only if the path is among them.
func (f *logFlags) auditPath() (string, error) {
	config, err := f.loadWith(schema.Options{SkipSecrets: true, SkipTests: true})
	if err != nil {
		return "", err
	}
	if _, referenced := config.References["audit.path"]; referenced {
		if config, err = f.loadWith(schema.Options{SkipTests: true}); err != nil {
			return "", fmt.Errorf("audit.path holds a reference, so name the log with --file, or supply every secret: %w", err)
		}
	}
	if config.Audit.Path == "" {
		return "", errors.New("the config has no audit.path; name a log with --file")
	}
	return config.Audit.Path, nil
}

// print writes a report as --format asks.
func (f *logFlags) print(report interface{ Text() string }) error {
	if f.Format == "json" {
		return printFormatted(report, f.Format)
	}
	_, err := os.Stdout.WriteString(report.Text())
	return err
}

type filterFlags struct {
	Agent    string `placeholder:"ID" help:"Only this agent's calls."`
	Table    string `placeholder:"NAME" help:"Only calls that name this table, collection or operation."`
	Column   string `placeholder:"NAME" help:"Only calls that use this column, or were refused over it: email or users.email."`
	Decision string `enum:",allow,deny,error" default:"" help:"Only allow, deny or error."`
}

type auditSummaryCmd struct {
	logFlags
	filterFlags
}

func (c *auditSummaryCmd) Run() error {
	logs, err := c.logs()
	if err != nil {
		return err
	}
	summary, err := history.Summarize(logs, history.Filter(c.filterFlags))
	if err != nil {
		return err
	}
	return c.print(summary)
}

type auditSearchCmd struct {
	logFlags
	filterFlags
}

func (c *auditSearchCmd) Run() error {
	logs, err := c.logs()
	if err != nil {
		return err
	}
	coverage, err := history.Search(logs, history.Filter(c.filterFlags), c.Format == "json", os.Stdout)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, history.NotesText(coverage.Notes()))
	return nil
}

// adviceFlags is embedded by the commands that hold the log against the config.
type adviceFlags struct {
	logFlags
	Live bool `help:"Read the schemas from the sources, in place of the lock."`
}

// open returns a nil agent for an empty id. The caller closes the inspector.
func (f *adviceFlags) open(ctx context.Context, id string) (*inspect.Inspector, *schema.Agent, error) {
	config, err := f.loadWith(schema.Options{SkipSecrets: !f.Live, AssumeWidest: true, SkipTests: true})
	if err != nil {
		return nil, nil, err
	}
	var agent *schema.Agent
	if id != "" {
		if agent, err = config.FindAgent(id); err != nil {
			return nil, nil, err
		}
	}
	inspector, err := inspect.New(ctx, config, f.Live)
	return inspector, agent, err
}

type auditUnusedCmd struct {
	adviceFlags
	Agent string `placeholder:"ID" help:"Only this agent."`
}

func (c *auditUnusedCmd) Run(ctx context.Context) error {
	logs, err := c.logs()
	if err != nil {
		return err
	}
	inspector, agent, err := c.open(ctx, c.Agent)
	if err != nil {
		return err
	}
	defer inspector.Close()
	unused, err := advice.FindUnused(ctx, inspector, logs, agent)
	if err != nil {
		return err
	}
	return c.print(unused)
}

type auditSuggestCmd struct {
	adviceFlags
	Agent string `required:"" placeholder:"ID" help:"The agent to narrow."`
}

func (c *auditSuggestCmd) Run(ctx context.Context) error {
	logs, err := c.logs()
	if err != nil {
		return err
	}
	if c.Agent == "" {
		return errors.New("--agent names no agent")
	}
	inspector, agent, err := c.open(ctx, c.Agent)
	if err != nil {
		return err
	}
	defer inspector.Close()
	overlay, err := advice.Suggest(ctx, inspector, logs, agent)
	if err != nil {
		return err
	}
	if c.Format == "json" {
		// JSON has no comments.
		for _, comment := range overlay.Get("agents").Comments {
			fmt.Fprintln(os.Stderr, inspect.Printable(comment))
		}
		return printFormatted(overlay, c.Format)
	}
	text, err := overlay.Write(draft.YAML)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}
