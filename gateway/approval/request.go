// Package approval keeps the writes that wait for a person, and tells people of them.
package approval

import (
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Status is how far a request has come.
//
//	pending → denied
//	        → approved → used
//	                   → stale
//
// One that is still pending or approved at the end of its time has expired.
type Status string

const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	Used     Status = "used"  // its write has reached the commit
	Stale    Status = "stale" // the rows or the policy changed
	Expired  Status = "expired"
)

// Open reports whether a request may still lead to a write.
func (s Status) Open() bool { return s == Pending || s == Approved }

// Request is one write that needs a person's consent. Its JSON is a stored format.
type Request struct {
	Summary
	Binding Binding `json:"binding"`
	// Credential is a digest of the token's hash, or of the claims, by which the approver was let in.
	Credential string `json:"credential,omitempty"`
}

// Summary is what an approver is told of a request, besides its changes.
type Summary struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Source  string    `json:"source"`
	Tool    string    `json:"tool"`
	Rows    int64     `json:"rows"`
	Limit   string    `json:"limit"` // the one that the write passes
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`

	Decision
}

// Decision is where a request stands, and who put it there.
type Decision struct {
	Status          Status `json:"status"`
	Approver        string `json:"approver,omitempty"`
	ApproverSubject string `json:"approverSubject,omitempty"`
	Reason          string `json:"reason,omitempty"`
}

// Binding holds a digest of each thing that an approval is good for.
type Binding struct {
	Scope  string `json:"scope"` // of the source's records
	Caller string `json:"caller"`
	Call   string `json:"call"`
	Policy string `json:"policy"`
	Rows   string `json:"rows"`
}

// Details is all that an approver is shown.
type Details struct {
	Summary
	// Changes is kept only until the request's time ends, since it holds data.
	Changes []connectors.Change `json:"changes"`
}

// Asker names who made the request.
func (s *Summary) Asker() string {
	switch {
	case s.Agent == "" && s.Subject == "":
		return "the caller without an agent"
	case s.Agent == "" || s.Subject == "":
		return s.Agent + s.Subject
	}
	return s.Agent + ", for " + s.Subject
}
