package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/internal/approvals"
)

const approverTokenVariable = "MCPOLYGLOT_APPROVER_TOKEN"

type approvalsCmd struct {
	List    approvalsListCmd    `cmd:"" help:"List the requests that wait for you. Your token goes in MCPOLYGLOT_APPROVER_TOKEN."`
	Show    approvalsShowCmd    `cmd:"" help:"Show a request, with its rows before and after."`
	Approve approvalsApproveCmd `cmd:"" help:"Let a write commit when its caller repeats it."`
	Deny    approvalsDenyCmd    `cmd:"" help:"Refuse a write."`
}

// atDesk signs the approver in. It reaches the state store, and no source.
func (f *configFlags) atDesk(ctx context.Context, work func(*gateway.Desk) error) error {
	token := strings.TrimSpace(os.Getenv(approverTokenVariable))
	if token == "" {
		return errors.New("put your approver token in " + approverTokenVariable)
	}
	config, err := f.load()
	if err != nil {
		return err
	}
	if len(config.Approvers) == 0 {
		return errors.New(`the config has no "approvers"`)
	}
	g, err := openGateway(config, "", newLog().Level(zerolog.WarnLevel))
	if err != nil {
		return err
	}
	defer g.Close()
	desk, refusal := g.OpenDesk(ctx, token, "")
	if refusal != nil {
		return errors.New(approverTokenVariable + ": " + refusal.ToApprover())
	}
	// Other -c paths than the server's lead to another file, which would otherwise just look empty.
	if location := state.LocationOf(config); !location.Redis && config.StatePath == "" {
		if path, err := location.Path(); err == nil {
			fmt.Fprintln(os.Stderr, "State:", path)
		}
	}
	err = work(desk)
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return errors.New(coded.Message)
	}
	return err
}

type approvalsListCmd struct{ configFlags }

func (c *approvalsListCmd) Run(ctx context.Context) error {
	return c.atDesk(ctx, func(desk *gateway.Desk) error {
		pending, err := desk.Pending()
		if err != nil {
			return err
		}
		return approvals.PrintList(os.Stdout, pending)
	})
}

type requestArg struct {
	configFlags
	ID string `arg:"" name:"id" help:"The request."`
}

type approvalsShowCmd struct{ requestArg }

func (c *approvalsShowCmd) Run(ctx context.Context) error {
	return c.atDesk(ctx, func(desk *gateway.Desk) error {
		details, err := desk.Show(c.ID)
		if err != nil {
			return err
		}
		return approvals.Print(os.Stdout, details)
	})
}

type decisionArgs struct {
	requestArg
	Reason string `placeholder:"TEXT" help:"Why. It is audited, and the caller reads it if you deny."`
}

func (c *decisionArgs) decide(ctx context.Context, approve bool, done string) error {
	return c.atDesk(ctx, func(desk *gateway.Desk) error {
		if err := desk.Decide(c.ID, approve, c.Reason); err != nil {
			return err
		}
		_, err := fmt.Println(done)
		return err
	})
}

type approvalsApproveCmd struct{ decisionArgs }

func (c *approvalsApproveCmd) Run(ctx context.Context) error {
	return c.decide(ctx, true, "Approved. It is written when the caller repeats its call.")
}

type approvalsDenyCmd struct{ decisionArgs }

func (c *approvalsDenyCmd) Run(ctx context.Context) error {
	return c.decide(ctx, false, "Denied. Nothing is written.")
}
