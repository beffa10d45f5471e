package schema

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Approver is a person, or under claims a group of people, who decides on writes that pass a cap.
type Approver struct {
	ID      string
	Tokens  []Token
	Claims  map[string]Scalar // nil: no JWT approves
	Sources []string          // nil: all
	Origin  policy.Origin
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
func (f *fleet) resolveApprovals(hashes map[[32]byte]*tree.Node) {
	settings := f.root.Get("approvals")
	minutes, _ := strconv.ParseFloat(settings.Get("ttlMinutes").String(), 64)
	f.resolved.Approvals = Approvals{TTL: time.Duration(minutes * float64(time.Minute)), WebhookURL: secretOf(settings.Get("webhookUrl"))}
	if shared := f.root.Get("transport", "auth", "token"); shared != nil && !shared.Unknown {
		hashes[sha256.Sum256([]byte(shared.Text))] = shared
	}
	for _, n := range f.root.Get("approvers").Items() {
		f.resolved.Approvers = append(f.resolved.Approvers, f.approverOf(n, hashes))
	}
	f.warnOfMissingApprovers()
}

func (f *fleet) approverOf(n *tree.Node, hashes map[[32]byte]*tree.Node) *Approver {
	a := &Approver{ID: n.Key, Origin: n.Origin(), Tokens: f.tokensOf(n, hashes), Claims: claimsOf(n)}
	if hasNoCredential(n) {
		f.Errorf(n, `nobody can approve as this person; add "tokens" (make one with `+"`mcpolyglot token create --approver %s`"+`) or, under OAuth, "claims"`, a.ID)
	}
	if claims := n.Get("claims"); claims != nil && len(a.Claims) == 0 {
		f.Errorf(claims, "is empty, so anyone who can sign in would approve; name a claim, such as a group")
	} else if claims != nil && f.resolved.Transport.OAuth == nil {
		f.Warnf(claims, "void: claims need transport.auth.type oauth")
	}
	if sources := n.Get("sources"); sources != nil {
		a.Sources = []string{}
		for _, source := range sources.Items() {
			f.sourceNamed(source.Text, source)
			a.Sources = append(a.Sources, source.Text)
		}
	}
	return a
}

func (f *fleet) warnOfMissingApprovers() {
	for _, n := range f.root.Get("sources").Items() {
		source := f.sources[n.Key]
		if source == nil || source.Grant == nil || source.Grant.Policy.MaxApprovedWrites == 0 {
			continue
		}
		if !slices.ContainsFunc(f.resolved.Approvers, func(a *Approver) bool { return a.Covers(source.ID) }) {
			f.Warnf(n, `maxApprovedWrites lets writes wait for a person, but nobody approves for this source; add "approvers"`)
		}
	}
}
