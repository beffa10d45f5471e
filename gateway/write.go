package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/once"
)

// Once implements connectors.WriteLog.
func (c *callState) Once(ctx context.Context, key connectors.Idempotency, write func() error) error {
	if key.Key == "" {
		return write()
	}
	scoped := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", c.caller.Agent, c.caller.Subject, c.tool.Grant.Source.ID, key.Key))
	claim, first, err := c.gateway.keys.Claim(ctx, scoped, key)
	if err != nil {
		return err
	}
	if first != nil {
		c.Out.Raw(first.Payload)
		c.Failed, c.entry.Replayed = first.Failed, true
		return nil
	}
	c.claim = claim
	outcome := connectors.Internal // stands if write panics
	defer func() {
		c.claim = nil
		switch {
		case outcome == "":
			claim.Done(once.Reply{Payload: string(c.Out.Payload()), Failed: c.Failed})
		case outcome == connectors.OutcomeUnknown, outcome == connectors.Internal && c.committing:
			claim.Unknown()
		default:
			claim.Free()
		}
	}()
	if err := write(); err != nil {
		outcome = connectors.CodeOf(err)
		return err
	}
	outcome = ""
	return nil
}

// BeforeCommit implements connectors.WriteLog.
func (c *callState) BeforeCommit(context.Context) error {
	if c.claim != nil {
		if err := c.claim.Committing(); err != nil {
			return err
		}
	}
	if c.committing {
		return nil
	}
	c.entry.WriteID = c.gateway.writes.Add(1)
	if c.committing = c.record(); !c.committing {
		return errNoAudit
	}
	return nil
}
