package schema

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"time"
)

// Approver is a person, or under claims a group of people, who decides on writes that pass a cap.
type Approver struct {
	ID      string
	Tokens  []Token
	Claims  map[string]Scalar // nil: no JWT approves
	Sources []string          // nil: all
	Origin  Origin
}

// Covers reports whether the approver decides on a source's writes.
func (a *Approver) Covers(source string) bool {
	return a.Sources == nil || slices.Contains(a.Sources, source)
}

// Approvals is how requests for approval are handled.
type Approvals struct {
	TTL        time.Duration
	WebhookURL Secret
}

// resolveApprovals takes the hashes of the agents' tokens, none of which may approve.
func (f *fleet) resolveApprovals(hashes map[[32]byte]*node) {
	settings := f.root.get("approvals")
	minutes, _ := strconv.ParseFloat(settings.get("ttlMinutes").string(), 64)
	f.resolved.Approvals = Approvals{TTL: time.Duration(minutes * float64(time.Minute)), WebhookURL: secretOf(settings.get("webhookUrl"))}
	if shared := f.root.get("transport", "auth", "token"); shared != nil && !shared.unknown {
		hashes[sha256.Sum256([]byte(shared.text))] = shared
	}
	for _, n := range f.root.get("approvers").items() {
		f.resolved.Approvers = append(f.resolved.Approvers, f.approverOf(n, hashes))
	}
	f.warnOfMissingApprovers()
}

func (f *fleet) approverOf(n *node, hashes map[[32]byte]*node) *Approver {
	a := &Approver{ID: n.key, Origin: n.origin(), Tokens: f.tokensOf(n, hashes), Claims: claimsOf(n)}
	if hasNoCredential(n) {
		f.errorf(n, `nobody can approve as this person; add "tokens" (make one with `+"`mcpolyglot token create --approver %s`"+`) or, under OAuth, "claims"`, a.ID)
	}
	if claims := n.get("claims"); claims != nil && len(a.Claims) == 0 {
		f.errorf(claims, "is empty, so anyone who can sign in would approve; name a claim, such as a group")
	} else if claims != nil && f.resolved.Transport.OAuth == nil {
		f.warnf(claims, "void: claims need transport.auth.type oauth")
	}
	if sources := n.get("sources"); sources != nil {
		a.Sources = []string{}
		for _, source := range sources.items() {
			f.sourceNamed(source.text, source)
			a.Sources = append(a.Sources, source.text)
		}
	}
	return a
}

func (f *fleet) warnOfMissingApprovers() {
	for _, n := range f.root.get("sources").items() {
		source := f.sources[n.key]
		if source == nil || source.Grant == nil || source.Grant.Policy.MaxApprovedWrites == 0 {
			continue
		}
		if !slices.ContainsFunc(f.resolved.Approvers, func(a *Approver) bool { return a.Covers(source.ID) }) {
			f.warnf(n, `maxApprovedWrites lets writes wait for a person, but nobody approves for this source; add "approvers"`)
		}
	}
}
