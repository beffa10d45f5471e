package gateway

import (
	"encoding/hex"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/allowance"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// writeCap is a bound on the rows that are changed without a person's consent.
type writeCap struct {
	key   string
	limit int64
}

func (c writeCap) String() string { return fmt.Sprintf("%s is %d", c.key, c.limit) }

func (c *callState) perCall() writeCap {
	return writeCap{policy.MaxWritesPerCall, int64(c.tool.Grant.Policy.MaxWritesPerCall)}
}

func (c *callState) perHour() writeCap {
	return writeCap{policy.MaxWritesPerHour, int64(c.tool.Grant.Policy.MaxWritesPerHour)}
}

func (c *callState) approvable(rows int64) bool {
	return rows <= int64(c.tool.Grant.Policy.MaxApprovedWrites)
}

// counts reports whether a write of this many rows draws on the hour's allowance.
func (c *callState) counts(rows int64) bool {
	return rows > 0 && c.tool.Grant.Policy.MaxWritesPerHour != policy.Unbounded
}

func (c *callState) allowance() allowance.Allowance {
	return allowance.Allowance{Records: c.gateway.records, Caller: c.callerName(), Limit: c.perHour().limit}
}

// callerName stands for this caller on this source in the state store.
func (c *callState) callerName() string {
	name := c.recordName("")
	return hex.EncodeToString(name[:])
}

// Outlook implements connectors.WriteGate.
func (c *callState) Outlook(rows int64) (connectors.Outlook, error) {
	fits := rows <= c.perCall().limit
	if fits && c.counts(rows) {
		var err error
		if fits, err = c.allowance().Covers(rows); err != nil {
			return "", c.stateFailure(err)
		}
	}
	switch {
	case fits:
		return connectors.WouldCommit, nil
	case c.approvable(rows):
		return connectors.WouldNeedApproval, nil
	}
	return connectors.WouldBeRefused, nil
}

// errRolledBack ends an attempt that the gateway itself goes on from. No caller sees it.
var errRolledBack = connectors.Errorf(connectors.Internal, "The write was rolled back.")

// runWithinCaps commits a write that fits the caps, and asks for approval of one that does not.
func (w *gatedWrite) runWithinCaps() error {
	var effect *connectors.Effect
	var passed writeCap
	var receipt *allowance.Receipt
	err := w.Try(connectors.Attempt{Permit: func(e *connectors.Effect) (err error) {
		effect = e
		if e.Rows > w.perCall().limit {
			passed = w.perCall()
			return errRolledBack
		}
		if w.counts(e.Rows) {
			if receipt, err = w.allowance().Spend(e.Rows); err != nil {
				receipt = nil // rows that may not have been spent must not be given back
				return w.stateFailure(err)
			}
			if receipt == nil {
				passed = w.perHour()
				return errRolledBack
			}
		}
		return w.recordCommit()
	}})
	if receipt != nil && !w.mayHaveCommitted(err) {
		w.gateway.noteState(receipt.Refund())
	}
	switch {
	case err != errRolledBack:
		return err
	case w.approvable(effect.Rows):
		return w.askForApproval(passed)
	}
	return w.refuseOverCap(effect, passed)
}

// refuseOverCap does not say how many rows would pass, or when. A cap is meant to stop the work, not to pace it.
func (w *gatedWrite) refuseOverCap(effect *connectors.Effect, passed writeCap) error {
	message := fmt.Sprintf("The write would change %s, and %s", effect.Count(), passed)
	if passed == w.perHour() {
		message = fmt.Sprintf("The write would change %s, which with those of the last hour is too many: %s", effect.Count(), passed)
	}
	if most := w.tool.Grant.Policy.MaxApprovedWrites; most > 0 {
		message += fmt.Sprintf(". A person can approve no more than %d (maxApprovedWrites)", most)
	}
	refusal := connectors.Errorf(connectors.ForbiddenPolicy,
		"%s. It was rolled back. This is the operator's limit on how much you may change: stop, and tell the user.", message)
	return refusal.By(w.capRule(passed))
}

// capRule names the layer and line of a cap, for the audit log.
func (c *callState) capRule(passed writeCap) string {
	if rule, ok := c.tool.Grant.Policy.Cap(passed.key); ok {
		return passed.key + " of " + rule.Reason.String()
	}
	return passed.key
}
