// Command mcpolyglot is a gateway between AI agents and data.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// version is set for releases, with -ldflags "-X main.version=1.2.3".
var version string

// A command's Run method may take a context.Context.
type cli struct {
	Version kong.VersionFlag `short:"V" help:"Print the version."`

	Serve  serveCmd  `cmd:"" help:"Serve the config's sources over MCP."`
	Demo   demoCmd   `cmd:"" help:"Serve a sample shop to two agents, with no set-up."`
	Tools  toolsCmd  `cmd:"" help:"List the tools that the config gives."`
	Call   callCmd   `cmd:"" help:"Make one call through the real pipeline."`
	Token  tokenCmd  `cmd:"" help:"Make and hash agent tokens."`
	Init   initCmd   `cmd:"" help:"Write a first config from a live database or API."`
	Doctor doctorCmd `cmd:"" help:"Check a config against its sources, and say how to mend what is wrong."`
	Scan   scanCmd   `cmd:"" help:"Find secrets and personal data that agents can read, and print the rules to add."`
	Report reportCmd `cmd:"" help:"Write the access matrix as one HTML page."`
	Import importCmd `cmd:"" help:"Translate a TypeScript, JavaScript or JSON config into CUE or YAML."`

	Validate validateCmd `cmd:"" help:"Check a config and run its tests, with no secret or database."`
	Resolve  resolveCmd  `cmd:"" help:"Show the effective policy, with the layer and line behind each restriction."`
	Diff     diffCmd     `cmd:"" help:"Show who gains and loses what between two configs."`
	Snapshot snapshotCmd `cmd:"" help:"Write each source's schema to mcpolyglot.lock, for reviews that need no database."`
	Audit    auditCmd    `cmd:"" help:"Read the audit log: who used what, and what could be taken away."`
	Schema   schemaCmd   `cmd:"" help:"Print the config's schema, for cue vet and editors."`

	EvaluateConfig evaluateCmd `cmd:"" hidden:""`

	Approvals approvalsCmd `cmd:"" help:"Read, approve and deny the writes that wait for a person."`

	Help helpCmd `cmd:"" help:"Show the help of a command."`
}

// exitStatus is an error that ends the process with this status, and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	err := dispatch(args)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "mcpolyglot:", err)
	return 1
}

func dispatch(args []string) error {
	parser, err := kong.New(new(cli),
		kong.Name("mcpolyglot"),
		kong.Description("A gateway that gives AI agents guarded access to databases and APIs, over MCP."),
		kong.Vars{"version": binaryVersion()},
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see mcpolyglot --help)", err)
	}
	return command.Run()
}

func binaryVersion() string {
	if version != "" {
		return strings.TrimPrefix(version, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-devel"
}

type helpCmd struct {
	Command []string `arg:"" optional:"" help:"The command to explain."`
}

func (c *helpCmd) Run() error { return dispatch(append(c.Command, "--help")) }
