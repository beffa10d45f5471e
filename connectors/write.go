package connectors

import (
	"context"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// WriteGate is the gateway's part in the writes of one call: its caps, idempotency key, approval and audit line.
type WriteGate interface {
	// Carry sees a write through. It may try it twice, or not at all: to a repeat it gives the first reply, in Call.Out.
	Carry(context.Context, Write) error
	// Outlook says what would become of a write that changed this many rows now.
	Outlook(rows int64) (Outlook, error)
}

// Write is a write that has been read, but not run.
type Write struct {
	// Key and ApprovalID are the caller's, and may be empty.
	Key, ApprovalID string
	// Fingerprint is the same for two calls just when they ask for the same write.
	Fingerprint func() [32]byte
	// Check, when set, says whether the policy allows the write, without running it.
	Check func() error
	// OnlyCounts, when set, says after Check whether the reply holds no data but counts.
	OnlyCounts func() bool
	// Try runs the write up to its commit, and commits only if Attempt.Permit then returns nil. Else it returns that error.
	// Unless its own error's code is OutcomeUnknown or it sets Call.Sent, a write that fails has changed nothing.
	Try func(Attempt) error
}

// Attempt is one try at a write.
type Attempt struct {
	// Shown asks for the whole Effect, and not just its count, since a person must see it or has seen it.
	Shown bool
	// Permit is called at most once, when Call.Record describes the write and nothing is left but to commit.
	Permit func(*Effect) error
}

// Effect is what a write does.
type Effect struct {
	Rows     int64
	Indirect int64 // those of Rows that cascades and triggers change

	Changes []Change
	// Digest is the same for two attempts just when they change the same rows in the same way.
	Digest [32]byte
	// Unshown says why Changes does not account for every row, if it does not.
	Unshown string
}

// Count words how many rows the write changes.
func (e *Effect) Count() string {
	switch {
	case e.Indirect > 0:
		return fmt.Sprintf("%d rows with its cascades and triggers", e.Rows)
	case e.Rows == 1:
		return "1 row"
	}
	return fmt.Sprintf("%d rows", e.Rows)
}

// Change is one statement or request, with what it does as its caller may see it. Approvals store it.
type Change struct {
	Statement string  `json:"statement"`
	Values    []Value `json:"values,omitempty"`
	Verb      string  `json:"verb"`
	Table     string  `json:"table"` // or operation
	Affected  int64   `json:"affected"`
	// Indirect counts the further rows that cascades and triggers change.
	Indirect int64       `json:"indirect,omitzero"`
	Columns  []string    `json:"columns,omitempty"`
	Rows     []RowChange `json:"rows,omitempty"`
	// Omitted counts the rows that did not fit in Rows.
	Omitted int `json:"omitted,omitzero"`
	// Unsettled names the columns that will get another value than the one shown, such as the time.
	Unsettled []string `json:"unsettled,omitempty"`
}

// Value is a statement's parameter, or a part of a request.
type Value struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// RowChange holds the JSON text of each of a row's cells. A new row has no Before, and a deleted one no After.
type RowChange struct {
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
	// Veiled lists the cells that change, though their redaction marks make them look the same.
	Veiled []int `json:"veiled,omitempty"`
}

// Outlook is what the caps make of a write.
type Outlook string

const (
	WouldCommit       Outlook = "commit"
	WouldNeedApproval Outlook = "approval_required"
	WouldBeRefused    Outlook = "refused"
)

// The codes of writes.
const (
	ApprovalRequired = "approval_required"
	ApprovalPending  = "approval_pending"
	ApprovalDenied   = "approval_denied"
	ApprovalStale    = "approval_stale"
	UnexpectedRows   = "unexpected_rows"
)

// ApprovalID is the name of the argument with which a call is repeated.
const ApprovalID = "approvalId"

// ApprovalParam is an argument of each tool that writes. Where the policy allows no approvals it is still taken,
// so that a repeat learns that the policy has changed.
func ApprovalParam(p *policy.Policy) Param {
	return Param{Name: ApprovalID, Type: String, MaxLength: 200, Unlisted: p.MaxApprovedWrites == 0,
		Description: "From approval_required: repeat that same call with it."}
}
