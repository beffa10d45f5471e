package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/once"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
)

// gatedWrite is one write on its way through its key, its caps and its approval.
type gatedWrite struct {
	*callState
	connectors.Write
	claims []*once.Claim // that are held while it runs
}

// Carry implements connectors.WriteGate.
func (c *callState) Carry(ctx context.Context, write connectors.Write) error {
	w := &gatedWrite{callState: c, Write: write}
	if w.Key == "" && w.ApprovalID == "" {
		return w.runWithinCaps()
	}
	run := w.runWithinCaps
	if w.ApprovalID != "" {
		request, err := w.findApproval()
		if err != nil {
			return err
		}
		run = func() error { return w.runApprovedOnce(ctx, request) }
	}
	// A policy that has since been narrowed also refuses the replay.
	if w.Check != nil {
		if err := w.Check(); err != nil {
			return err
		}
	}
	if w.Key == "" {
		return run()
	}
	return w.once(ctx, once.Write{Key: c.recordName(w.Key), Fingerprint: w.Fingerprint(), Window: c.tool.Grant.Policy.IdempotencyWindow}, run)
}

// recordName is the name under which the state store has something of this caller's on this source. It is a stored format.
func (c *callState) recordName(name string) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q%s", c.caller.Agent, c.caller.Subject, c.tool.Grant.Source.ID, name, c.scope()))
}

func (c *callState) scope() string { return c.gateway.location.Scope(c.tool.Grant.Source) }

// once runs a write, unless it has run before. Then it gives the first reply.
func (w *gatedWrite) once(ctx context.Context, write once.Write, run func() error) error {
	claim, first, err := once.Take(ctx, w.gateway.records, write)
	if err != nil {
		return w.stateFailure(err)
	}
	if first != nil {
		return w.replay(first)
	}
	w.claims = append(w.claims, claim)
	err = errInternal // stands if run panics
	defer func() {
		switch {
		case err == nil:
			reply := once.Reply{Payload: string(w.Out.Payload()), Failed: w.Failed, Policy: w.tool.Grant.Policy.Digest(), Attributes: w.standing()}
			w.gateway.noteState(claim.Done(reply))
		case w.mayHaveCommitted(err):
			w.gateway.noteState(claim.Unknown())
		default:
			w.gateway.noteState(claim.Free())
		}
	}()
	err = run()
	return err
}

var (
	errOtherAttributes = connectors.Errorf(connectors.InvalidArgument,
		"This call was already carried out, while you had other attributes, claims or session settings. Nothing was written now. Read the data before you send it with a new idempotencyKey.")
	errReplyWithheld = connectors.Errorf(connectors.ForbiddenPolicy,
		"This call was already carried out, and its write took effect unless it failed then: do not repeat it. The policy has changed since, so its reply is withheld.")
)

// replay gives the first reply, unless that could show what the caller may no longer see, or pass for the write of another tenant.
func (w *gatedWrite) replay(first *once.Reply) error {
	holdsData := w.OnlyCounts == nil || !w.OnlyCounts()
	switch {
	case first.Attributes != "" && first.Attributes != w.standing():
		return errOtherAttributes
	case first.Policy != "" && first.Policy != w.tool.Grant.Policy.Digest() && holdsData:
		return errReplyWithheld
	}
	w.Out.Raw(first.Payload)
	w.Failed, w.entry.Replayed = first.Failed, true
	return nil
}

// mayHaveCommitted reports whether a write that ended with err may have taken effect.
func (w *gatedWrite) mayHaveCommitted(err error) bool {
	code := connectors.CodeOf(err)
	return w.committing && (err == nil || w.Sent || code == connectors.OutcomeUnknown || code == connectors.Internal)
}

// recordCommit leaves a lasting trace that the write is about to commit, in the state store and then in the audit log.
func (w *gatedWrite) recordCommit() error {
	for _, claim := range w.claims {
		if err := claim.Committing(); err != nil {
			return w.stateFailure(err)
		}
	}
	if len(w.claims) > 0 {
		if err := w.gateway.records.Flush(); err != nil {
			return w.stateFailure(err)
		}
	}
	w.entry.WriteID = w.gateway.writes.Add(1)
	w.committing = w.record()
	if !w.committing {
		return errNoAudit
	}
	return nil
}

var errNoState = connectors.Errorf(connectors.Unavailable,
	"The store of idempotency keys, allowances and approvals cannot be reached, so nothing was written. Retry later with the same arguments, or tell the operator.")

// stateFailure turns the state store's own error, which is for the operator, into the caller's.
func (c *callState) stateFailure(err error) error {
	_, coded := errors.AsType[*connectors.Error](err)
	if coded || err == context.Canceled || err == context.DeadlineExceeded {
		return err
	}
	c.gateway.noteState(err)
	return errNoState
}

func (g *Gateway) noteState(err error) {
	if err != nil {
		g.options.Log.Error().Str("error", redact.Scrub(err.Error())).Msg("state.unavailable")
	}
}
