package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/limit"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Request is one tools/call.
type Request struct {
	Caller
	Tool  string // the listed or the dotted name
	Args  []byte
	Trace Trace
}

// callState is all that one call needs while it runs.
type callState struct {
	connectors.Call
	gateway  *Gateway
	gen      *generation
	caller   Caller
	tool     *Tool
	entry    audit.Entry
	turn     turn
	ticket   limit.Ticket
	admitted bool // by the rate limit
	// committing is set once the audit line of a write has been written.
	committing bool
}

const unknownTool = "unknown_tool"

var (
	errInternal = connectors.Errorf(connectors.Internal, "The call failed inside the gateway. Its log has the details.")
	errNoAudit  = connectors.Errorf(connectors.Unavailable, "The audit log cannot be written, so the call was not carried out. Tell the operator.")
)

// Call runs one call from start to audit line. The caller releases the reply.
func (g *Gateway) Call(ctx context.Context, request Request) *Reply {
	reply := replies.Get().(*Reply)
	gen := g.acquire()
	if gen == nil {
		reply.fail(errClosed)
		return reply
	}
	defer gen.release()
	view := gen.view(request.Agent)
	c := &reply.state
	*c = callState{gateway: g, gen: gen, caller: request.Caller, tool: view.byName[request.Tool]}
	c.entry = audit.Entry{Start: time.Now(), Agent: cmp.Or(request.Agent, request.Client), Subject: request.Subject, Token: request.Token, Args: request.Args}
	if g.observer != nil {
		g.observer.CallStarted()
		defer c.report(request.Trace)
	}

	if c.tool == nil {
		c.refuseUnknown(request.Tool, view)
		reply.Unknown = c.entry.Err.Code == unknownTool
		reply.fail(c.entry.Err)
		return reply
	}

	c.entry.Tool, c.entry.Scopes = c.tool.Dotted, c.tool.held
	c.Out, c.Writes, c.RowsAsArrays = &reply.payload, c, gen.config.Server.RowsAsArrays
	c.Claims = request.Claims
	if c.Attributes = request.Attributes; c.Attributes == nil {
		c.Attributes = view.attributes
	}
	room := c.tool.Grant.Source.Limits.MaxBytes
	if reply.wrapped = gen.config.Wrap != schema.WrapOff; reply.wrapped {
		room -= len(wrapperOpening) + len(wrapperClosing)
	}
	c.Out.Reset(room, c.tool.source.redactor)

	if err := c.run(ctx, view.rateLimit); err != nil {
		c.entry.Err = c.explain(err)
		c.entry.Denied = c.entry.Err.Refusal()
	}
	// A write has its line already, and gets a second only if that one turned out wrong.
	if (!c.committing || c.entry.Err != nil) && !c.record() && !c.committing {
		c.entry.Err, c.entry.Denied = errNoAudit, false
	}
	if reply.IsError = c.Failed; c.entry.Err != nil {
		reply.fail(c.entry.Err)
	}
	return reply
}

// refuseUnknown answers a call of a tool that the caller lacks. All such calls share one rate limit.
func (c *callState) refuseUnknown(tool string, view *view) {
	name := harmless(redact.Scrub(redact.Shorten(tool, 200)))
	c.entry.Tool, c.entry.Scopes, c.entry.Denied = name, view.scopes, true
	c.entry.Err = connectors.Errorf(unknownTool, "Unknown tool: %s", name)
	if hidden := c.gen.view("").byName[tool]; hidden != nil {
		c.entry.Tool, c.entry.Err.Rule = hidden.Dotted, whyLacks(c.gen.config.Agent(c.caller.Agent), hidden)
	}
	rateLimit := cmp.Or(view.rateLimit, c.gen.config.RateLimit) // an agent that a reload removed has none
	slot, err := c.gateway.limiter.Admit(c.caller.key(), rateLimit, time.Second)
	if err == nil {
		c.admitted = true
		slot.Release()
	} else {
		c.entry.Err = connectors.Errorf(connectors.RateLimited, "There is no tool %s, and too many calls have named such tools. List the tools again.", name)
	}
	if !c.onlyCounted() {
		c.writeLine()
	}
}

func (c *callState) run(ctx context.Context, rateLimit schema.RateLimit) (err error) {
	defer c.gateway.survive(c.tool.Dotted, &err)
	grant := c.tool.Grant
	if !c.tool.Permitted() {
		return connectors.Errorf(connectors.ForbiddenScope, "This tool needs scopes that are missing: %s. The operator can add them to the scopes of source %q.",
			c.tool.Scopes&^grant.Scopes, grant.Source.ID)
	}
	slot, err := c.gateway.limiter.Admit(limit.Key{Agent: c.caller.Agent, Subject: c.caller.Subject, Tool: c.tool.Dotted}, rateLimit, grant.Timeout())
	if err != nil {
		return err
	}
	defer slot.Release()
	c.admitted = true
	ctx, cancel := context.WithTimeout(ctx, grant.Timeout())
	defer cancel()
	if c.gateway.hasOthers(c.caller) {
		c.turn = c.gateway.turnOf(ctx, c.caller)
		c.Processor = &c.turn
	}

	parse := func() { c.Args, err = connectors.ParseArgs(c.tool.Params, c.entry.Args) }
	if ended := c.gateway.InTurn(ctx, c.caller, len(c.entry.Args), parse); ended != nil {
		return c.blameContext(ctx, ended)
	}
	if err != nil {
		if coded, ok := errors.AsType[*connectors.Error](err); ok && grant.Source.Kind == schema.OpenAPI {
			return &connectors.Error{Code: connectors.InvalidArgs, Message: coded.Message}
		}
		return err
	}
	if err := c.runInShare(ctx, cancel, rateLimit); err != nil {
		return c.blameContext(ctx, err)
	}
	if c.Out.Room() < 0 {
		c.Record.SetTruncated(true)
		advice := "Ask for less."
		if c.committing || c.entry.Replayed {
			advice = "The write itself took effect: do not repeat it."
		}
		return connectors.Errorf(connectors.TooLarge, "The result does not fit in %d bytes (limits.maxBytes). %s", grant.Source.Limits.MaxBytes, advice)
	}
	return nil
}

// blameContext names the timeout or the cancellation behind an error that does not.
func (c *callState) blameContext(ctx context.Context, err error) error {
	if code := connectors.CodeOf(err); ctx.Err() == nil || code != connectors.Internal && code != connectors.Cancelled {
		return err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return connectors.Errorf(connectors.Timeout, "The call was stopped after %d ms. Ask for less, or filter on indexed columns.", c.tool.Grant.Timeout().Milliseconds())
	}
	return connectors.Errorf(connectors.Cancelled, "The call was cancelled.")
}

const maxMessage = 2000

// explain returns what the agent may be told of err. A message can quote data, so it is treated as data.
func (c *callState) explain(err error) *connectors.Error {
	coded, ok := errors.AsType[*connectors.Error](err)
	if !ok {
		c.gateway.options.Log.Error().Str("tool", c.tool.Dotted).Str("error", redact.Scrub(err.Error())).Msg("call.failed")
		return errInternal
	}
	return &connectors.Error{Code: coded.Code, Message: harmless(redact.Shorten(c.tool.source.redactor.String(coded.Message), maxMessage)) + c.approvalHint(coded.Code), Rule: c.ruleBehind(coded)}
}

func (c *callState) report(trace Trace) {
	tool := "unknown"
	if c.tool != nil {
		tool = c.tool.Dotted
	}
	c.gateway.observer.CallEnded(tool, trace, &c.entry)
}

func (c *callState) record() bool {
	if c.Record.WouldRefuse != nil {
		c.Record.WouldRefuse = c.explain(c.Record.WouldRefuse)
	}
	if c.onlyCounted() {
		return true
	}
	c.entry.Record, c.entry.Redactions = c.Record, c.Out.Redactions()
	return c.writeLine()
}

// writeLine takes a turn, since the line has a hash of the arguments.
func (c *callState) writeLine() (written bool) {
	c.gateway.InTurn(context.Background(), c.caller, len(c.entry.Args), func() { written = c.gateway.record(c.gen, &c.entry) })
	return written
}

// survive, when deferred, keeps a panic to the call that caused it. err may be nil.
func (g *Gateway) survive(tool string, err *error) {
	if cause := recover(); cause != nil {
		g.options.Log.Error().Str("tool", tool).Str("panic", redact.Scrub(fmt.Sprint(cause))).Bytes("stack", debug.Stack()).Msg("call.panicked")
		if err != nil {
			*err = errInternal
		}
	}
}
