package auth

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Person is someone who has proved to be an approver.
type Person struct {
	// Approvers are the entries of the config that the credential matches. There is at least one.
	Approvers []*schema.Approver
	Subject   string // of the access token
}

// AuthenticateApprover judges the token of someone who would decide on requests.
// A credential with which an agent could call is refused, whatever else it matches: the agent may hold it.
func (a *Authenticator) AuthenticateApprover(ctx context.Context, approvers []*schema.Approver, token string) (Person, *Refusal) {
	if token == "" {
		return Person{}, unauthorized("missing_bearer")
	}
	hash := sha256.Sum256([]byte(token))
	if known, isAgent := a.tokens[hash]; isAgent {
		if _, refusal := known.identity(); refusal != nil {
			return Person{}, refusal
		}
		return Person{}, agentCredential(Identity{Agent: known.agent, Token: known.Token})
	}
	if a.shared != nil && *a.shared == hash {
		return Person{}, agentCredential(Identity{})
	}
	for _, approver := range approvers {
		i := slices.IndexFunc(approver.Tokens, func(t schema.Token) bool { return t.Hash == hash })
		if i < 0 {
			continue
		}
		if _, refusal := (agentToken{Token: &approver.Tokens[i]}).identity(); refusal != nil {
			return Person{}, refusal
		}
		return Person{Approvers: []*schema.Approver{approver}}, nil
	}
	if a.oauth == nil {
		return Person{}, unauthorized("invalid_token")
	}
	return a.oauth.authenticateApprover(ctx, approvers, token)
}

// ToApprover words a refusal for a person. To them, too, a revoked or expired token looks like an unknown one.
func (r *Refusal) ToApprover() string {
	switch r.Status {
	case http.StatusForbidden:
		return "This token does not approve: " + r.Detail + "."
	case http.StatusUnauthorized:
		return "This is no valid token of an approver."
	}
	return "The token cannot be checked now, since its issuer does not answer."
}

func agentCredential(identity Identity) *Refusal {
	return &Refusal{Status: http.StatusForbidden, Reason: "not_an_approver", Detail: "no credential of an agent approves", Identity: identity}
}

func (o *oauth) authenticateApprover(ctx context.Context, approvers []*schema.Approver, text string) (Person, *Refusal) {
	token, refusal := o.verify(ctx, text)
	if refusal != nil {
		return Person{}, refusal
	}
	if len(token.agents) > 0 {
		return Person{}, agentCredential(Identity{Agent: token.agents[0].ID, Subject: token.subject})
	}
	person := Person{Subject: token.subject}
	for _, approver := range approvers {
		if token.claims.match(&schema.Agent{Claims: approver.Claims}) {
			person.Approvers = append(person.Approvers, approver)
		}
	}
	// With no subject, nobody could tell the person's own requests from others'.
	if len(person.Approvers) == 0 || person.Subject == "" {
		return Person{}, &Refusal{Status: http.StatusForbidden, Reason: "not_an_approver",
			Detail: "the token needs a sub, and the claims of an approver", Identity: Identity{Subject: token.subject}}
	}
	return person, nil
}
