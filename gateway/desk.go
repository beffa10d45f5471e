package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/approval"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Desk is the requests for approval as one approver sees them, for the command and for the page.
// Its errors are *connectors.Error, but for those of the state store.
type Desk struct {
	gateway *Gateway
	config  *schema.Resolved
	person  auth.Person
	token   [32]byte // its hash
	remote  string
}

// MaxReason is how many characters an approver's reason may have.
const MaxReason = 500

// OpenDesk judges an approver's token under the config in force, and audits a refusal. remote may be empty.
func (g *Gateway) OpenDesk(ctx context.Context, token, remote string) (*Desk, *auth.Refusal) {
	gen := g.current.Load()
	person, refusal := gen.auth.AuthenticateApprover(ctx, gen.config.Approvers, token)
	if refusal != nil {
		g.auditRefusal(refusal, remote)
		return nil, refusal
	}
	return &Desk{g, gen.config, person, sha256.Sum256([]byte(token)), remote}, nil
}

// Name is who has signed in.
func (d *Desk) Name() string {
	if d.person.Subject != "" {
		return harmless(d.person.Subject)
	}
	return d.person.Approvers[0].ID
}

// approverOf returns the entry of the config under which the person may see a request, or nil.
func (d *Desk) approverOf(request *approval.Request) *schema.Approver {
	isOurs := slices.ContainsFunc(d.config.Sources, func(s *schema.Source) bool {
		return s.ID == request.Source && d.gateway.location.Scope(s) == request.Binding.Scope
	})
	for _, approver := range d.person.Approvers {
		if isOurs && approver.Covers(request.Source) {
			return approver
		}
	}
	return nil
}

// credential stands for what let the person in as an approver.
func (d *Desk) credential(approver *schema.Approver) string {
	if d.person.Subject != "" {
		return digest(approver.Claims)
	}
	return digest(d.token)
}

// standsBy reports whether an approver's decision still counts. A token that has only expired since was good when it was used.
func standsBy(approver *schema.Approver, request *approval.Request) bool {
	if approver.ID != request.Approver || !approver.Covers(request.Source) {
		return false
	}
	if request.ApproverSubject != "" {
		return request.Credential == digest(approver.Claims)
	}
	return slices.ContainsFunc(approver.Tokens, func(t schema.Token) bool { return !t.Revoked && request.Credential == digest(t.Hash) })
}

// isOwn goes by the subject, and by an approver's id being that of the agent or the subject.
func (d *Desk) isOwn(request *approval.Request) bool {
	names := []string{d.person.Subject}
	for _, approver := range d.person.Approvers {
		names = append(names, approver.ID)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && (strings.EqualFold(name, request.Subject) || strings.EqualFold(name, request.Agent))
	})
}

// Pending lists the requests that wait for this person, oldest first.
func (d *Desk) Pending() ([]approval.Summary, error) {
	requests, err := d.gateway.requests().Pending()
	var summaries []approval.Summary
	for _, request := range requests {
		if d.approverOf(request) != nil {
			summaries = append(summaries, legible(request.Summary))
		}
	}
	return summaries, err
}

func (d *Desk) find(id string) (*approval.Request, error) {
	request, err := d.gateway.requests().Get(id)
	if errors.Is(err, approval.ErrNotFound) || (err == nil && d.approverOf(request) == nil) {
		return nil, connectors.Errorf(connectors.NotFound, "There is no such request among those that you decide on.")
	}
	return request, err
}

// Show returns all that is known of a request. Nothing in it can hide or reorder text, or steer a terminal.
func (d *Desk) Show(id string) (*approval.Details, error) {
	request, err := d.find(id)
	if err != nil {
		return nil, err
	}
	details, err := d.gateway.requests().Details(request)
	if err != nil {
		return nil, err
	}
	details.Summary = legible(details.Summary)
	for i := range details.Changes {
		change := &details.Changes[i]
		change.Statement, change.Table = harmless(strings.ReplaceAll(change.Statement, "\r\n", "\n")), harmless(change.Table)
		for j := range change.Values {
			change.Values[j].Text = harmless(change.Values[j].Text)
		}
		rewrite(change.Columns, harmless)
		rewrite(change.Unsettled, harmless)
		for _, row := range change.Rows {
			rewrite(row.Before, legibleCell)
			rewrite(row.After, legibleCell)
		}
	}
	return details, nil
}

func rewrite(texts []string, change func(string) string) {
	for i, text := range texts {
		texts[i] = change(text)
	}
}

// legibleCell undoes the escapes that only a model's reply needs, such as that of <.
func legibleCell(cell string) string {
	plain, _ := jsontext.AppendFormat(nil, cell, jsontext.AllowDuplicateNames(true)) // which is the cell itself if it fails
	return harmless(string(plain))
}

func legible(summary approval.Summary) approval.Summary {
	oneLine := func(text string) string { return strings.ReplaceAll(harmless(text), "\n", `\n`) }
	summary.Subject, summary.ApproverSubject, summary.Reason = oneLine(summary.Subject), oneLine(summary.ApproverSubject), oneLine(summary.Reason)
	return summary
}

// Decide approves or denies a pending request. The decision is audited before it takes effect.
func (d *Desk) Decide(id string, approve bool, reason string) error {
	if utf8.RuneCountInString(reason) > MaxReason {
		return connectors.Errorf(connectors.InvalidArgument, "A reason may be at most %d characters long.", MaxReason)
	}
	request, err := d.find(id)
	if err != nil {
		return err
	}
	gen := d.gateway.acquire()
	if gen == nil {
		return errClosed
	}
	defer gen.release()

	decision := approval.Decision{Status: approval.Denied, Approver: d.approverOf(request).ID, ApproverSubject: d.person.Subject, Reason: reason}
	entry := audit.Entry{
		Start: time.Now(), Tool: "approvals.deny", Agent: request.Agent, Subject: request.Subject, Remote: d.remote,
		ApprovalID: id, Approver: decision.Approver, ApproverSubject: decision.ApproverSubject, ApproverReason: redact.Scrub(reason),
	}
	if approve {
		decision.Status, entry.Tool = approval.Approved, "approvals.approve"
	}
	refuse := func(refusal *connectors.Error) error {
		entry.Err, entry.Denied = refusal, refusal.Refusal()
		d.gateway.record(gen, &entry)
		return refusal
	}
	switch {
	case request.Status != approval.Pending:
		return refuse(alreadyDecided(request))
	case approve && d.isOwn(request):
		return refuse(connectors.Errorf(connectors.ForbiddenPolicy, "Nobody approves their own request. Ask another approver."))
	case !d.gateway.record(gen, &entry):
		return connectors.Errorf(connectors.Unavailable, "The audit log cannot be written, so nothing was decided.")
	}
	err = d.gateway.requests().Decide(id, decision, d.credential(d.approverOf(request)))
	if moved, ok := errors.AsType[approval.StatusError](err); ok {
		return refuse(alreadyDecided(moved.Request))
	} else if err != nil {
		refuse(connectors.Errorf(connectors.OutcomeUnknown, "The state store did not confirm the decision."))
	}
	return err
}

func alreadyDecided(request *approval.Request) *connectors.Error {
	return connectors.Errorf(connectors.InvalidArgument, "The request is no longer pending: it is %s.", request.Status)
}
