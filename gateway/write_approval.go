package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/approval"
	"github.com/mcpolyglot/mcpolyglot/gateway/once"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A write that needs approval runs twice. The first run is rolled back, so no lock is held while a person thinks,
// and what it did is stored. The second commits only if it has done the same.

var (
	errNoSuchApproval = connectors.Errorf(connectors.InvalidArgument,
		"You have no request with this approvalId on this source. Send the call without it.")
	errOtherCall = connectors.Errorf(connectors.InvalidArgument,
		"This approvalId belongs to another call. Repeat that call with exactly the same tool and arguments.")
	errApprovalUnknown = connectors.Errorf(connectors.OutcomeUnknown,
		"The approved write was cut off while it committed. Read the data to see whether it took effect. This approval will not write again.")
)

func (g *Gateway) requests() approval.Requests { return approval.Requests{Records: g.records} }

func staleError(cause string) error {
	return connectors.Errorf(connectors.ApprovalStale, "%s, so nothing was written. To ask again, send the call without approvalId.", cause)
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:])
}

// binding is what an approval of this call would be good for, but for the rows.
func (w *gatedWrite) binding() approval.Binding {
	return approval.Binding{
		Scope:  w.scope(),
		Caller: w.callerName(),
		Call:   digest(w.tool.Dotted, w.Fingerprint()),
		Policy: digest(w.tool.Grant.Policy.Digest(), w.standing()),
	}
}

// askForApproval runs the write to see what it does, and files that for a person to judge.
func (w *gatedWrite) askForApproval(passed writeCap) error {
	var effect *connectors.Effect
	err := w.Try(connectors.Attempt{Shown: true, Permit: func(e *connectors.Effect) error {
		effect = e
		return errRolledBack
	}})
	switch {
	case err != errRolledBack:
		return err
	case !w.approvable(effect.Rows):
		return w.refuseOverCap(effect, passed)
	case effect.Unshown != "":
		return connectors.Errorf(connectors.ForbiddenPolicy, "The write would change %s and needs approval, as %s. But no approver could be shown its rows: %s. It was rolled back.",
			effect.Count(), passed, effect.Unshown).By(w.capRule(passed))
	}

	request := approval.Request{Binding: w.binding(), Summary: approval.Summary{
		Agent: w.caller.Agent, Subject: w.caller.Subject, Source: w.tool.Grant.Source.ID, Tool: w.tool.Dotted, Rows: effect.Rows, Limit: passed.String(),
	}}
	request.Binding.Rows = hex.EncodeToString(effect.Digest[:])
	config := w.gen.config
	filed, isNew, err := w.gateway.requests().File(request, effect.Changes, config.Approvals.TTL)
	if errors.Is(err, approval.ErrTooMany) {
		return connectors.Errorf(connectors.RateLimited, "The write needs approval, and you already have %d open requests. Nothing was written. Wait for those to be decided.", approval.MostOpen)
	} else if err != nil {
		return w.stateFailure(err)
	}
	if isNew {
		w.gateway.notifier.Post(config.Approvals.WebhookURL, config.Server.Name, &filed.Summary)
	}
	w.entry.ApprovalID = filed.ID
	return connectors.Errorf(connectors.ApprovalRequired, "The write would change %s, and %s, so a person must approve it. Nothing is written yet. "+
		"Tell the user. Once it is approved, and before %s, repeat this same call with one more argument.",
		effect.Count(), passed, filed.Expires.Format(time.RFC3339)).By(w.capRule(passed))
}

// findApproval returns the request that the call names, if it has been approved for this call.
func (w *gatedWrite) findApproval() (*approval.Request, error) {
	request, err := w.gateway.requests().Get(w.ApprovalID)
	now := w.binding()
	switch {
	case errors.Is(err, approval.ErrNotFound):
		return nil, errNoSuchApproval
	case err != nil:
		return nil, w.stateFailure(err)
	case request.Binding.Caller != now.Caller:
		return nil, errNoSuchApproval
	}
	w.entry.ApprovalID, w.entry.Approver, w.entry.ApproverSubject = request.ID, request.Approver, request.ApproverSubject
	switch {
	case request.Binding.Call != now.Call:
		return nil, errOtherCall
	case request.Status == approval.Used:
		return request, nil
	case request.Status != approval.Approved:
		return nil, notApproved(request)
	case request.Binding.Policy != now.Policy:
		return nil, w.goStale("The policy has changed since the request, or your attributes or claims have")
	case !slices.ContainsFunc(w.gen.config.Approvers, func(a *schema.Approver) bool { return standsBy(a, request) }):
		return nil, w.goStale("The person who approved it may no longer do so")
	}
	return request, nil
}

// notApproved tells the caller why a request lets nothing be written.
func notApproved(request *approval.Request) error {
	switch request.Status {
	case approval.Pending:
		return connectors.Errorf(connectors.ApprovalPending, "Nobody has decided yet. Tell the user, and repeat the call when they have, before %s.", request.Expires.Format(time.RFC3339))
	case approval.Denied:
		if request.Reason == "" {
			return connectors.Errorf(connectors.ApprovalDenied, "The approver denied this write. Tell the user.")
		}
		return connectors.Errorf(connectors.ApprovalDenied, "The approver denied this write. Tell the user. The reason: %s", request.Reason)
	case approval.Expired:
		return connectors.Errorf(connectors.ApprovalDenied, "The request expired at %s, and nothing was written.", request.Expires.Format(time.RFC3339))
	case approval.Used:
		return connectors.Errorf(connectors.ApprovalStale, "The approval was spent by a call that was cut off, and it will not write again. Read the data before you ask anew.")
	}
	return staleError("The rows or the policy have changed since the request")
}

// goStale ends the approval for good, even should the rows change back.
func (w *gatedWrite) goStale(cause string) error {
	if err := w.closeApproval(approval.Stale); err != nil {
		return err
	}
	return staleError(cause)
}

func (w *gatedWrite) closeApproval(end approval.Status) error {
	err := w.gateway.requests().Close(w.ApprovalID, end)
	if moved, ok := errors.AsType[approval.StatusError](err); ok {
		return notApproved(moved.Request)
	} else if err != nil {
		return w.stateFailure(err)
	}
	return nil
}

// runApprovedOnce treats the approval as an idempotency key, so that a repeat waits for the commit and gets its reply.
func (w *gatedWrite) runApprovedOnce(ctx context.Context, request *approval.Request) error {
	key := once.Write{Key: sha256.Sum256([]byte("approval " + request.ID)), Window: time.Until(request.Expires) + approval.Remembered}
	err := w.once(ctx, key, w.runApproved)
	if err == once.ErrUnknown {
		return errApprovalUnknown
	}
	return err
}

func (w *gatedWrite) runApproved() error {
	request, err := w.findApproval() // again, since the call may have waited for another
	if err != nil {
		return err
	}
	if request.Status != approval.Approved {
		return notApproved(request)
	}
	used := false
	err = w.Try(connectors.Attempt{Shown: true, Permit: func(effect *connectors.Effect) error {
		if effect.Unshown != "" || hex.EncodeToString(effect.Digest[:]) != request.Binding.Rows {
			return errRolledBack
		}
		if err := w.closeApproval(approval.Used); err != nil {
			return err
		}
		used = true
		return w.recordCommit()
	}})
	if used && !w.mayHaveCommitted(err) {
		w.gateway.noteState(w.gateway.requests().Reopen(request.ID))
	}
	if err == errRolledBack || connectors.CodeOf(err) == connectors.UnexpectedRows {
		return w.goStale("The write no longer changes just the rows that the approver was shown")
	}
	return err
}

// approvalHint follows the text of an error that the caller answers with an approvalId.
// It is added after redaction, since a custom pattern could match the id.
func (c *callState) approvalHint(code string) string {
	if code == connectors.ApprovalRequired || code == connectors.ApprovalPending {
		return " approvalId: " + c.entry.ApprovalID
	}
	return ""
}
