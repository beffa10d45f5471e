package gateway

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// runInShare runs the tool within the caller's share of the databases' time. cancel ends ctx.
func (c *callState) runInShare(ctx context.Context, cancel func(), rateLimit schema.RateLimit) error {
	grant := c.tool.Grant
	if grant.Source.Kind == schema.OpenAPI || !c.gateway.hasOthers(c.caller) {
		return c.runInPoolShare(ctx)
	}
	if !c.tool.Writes {
		c.ticket.Cancel = cancel
	}
	if err := c.gateway.timeShare.Enter(ctx, c.caller.key(), rateLimit.MaxSlow, grant.Timeout(), &c.ticket); err != nil {
		return err
	}
	defer c.gateway.timeShare.Leave(&c.ticket)
	c.Stopwatch = &c.ticket.Stopwatch
	err := c.runInPoolShare(ctx)
	if stopped := c.ticket.Stopped(); stopped != nil && err != nil {
		return stopped
	}
	return err
}

// runInPoolShare runs the tool within the caller's share of the source's connections.
func (c *callState) runInPoolShare(ctx context.Context) error {
	if fair := c.tool.source.fair; fair != nil && c.sharesPool() {
		if err := fair.Enter(ctx, c.caller.key()); err != nil {
			return err
		}
		defer fair.Leave(c.caller.key())
	}
	return c.tool.Run(ctx, &c.Call)
}

// sharesPool reports whether other callers may need the connections that this one uses.
func (c *callState) sharesPool() bool {
	config := c.gen.config
	besideOtherAgents := len(config.Agents) > 1 && !c.tool.Grant.OwnPool()
	return config.Transport.HTTP && (c.caller.Subject != "" || besideOtherAgents)
}

// key names the caller, whatever the tool.
func (c *Caller) key() limit.Key { return limit.Key{Agent: c.Agent, Subject: c.Subject} }
