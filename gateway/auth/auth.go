package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Identity is who is calling. The zero value is the caller who is no agent.
type Identity struct {
	Agent   string
	Subject string        // of the access token
	Token   *schema.Token // the one of the agent's own that it presented, if any
	// Attributes is set when an access token supplied some. It then holds the agent's fixed ones too.
	Attributes map[string]schema.Scalar
	// Claims is the access token's payload, as JSON. It is empty for any other credential.
	Claims string
}

// Refusal is why a request was not let in.
type Refusal struct {
	Status int
	Reason string // for the client
	Detail string // for the audit log, and for a client whose token was valid
	// Scopes are those to ask the issuer for, when the token was valid but for them.
	Scopes []string
	Identity
}

func unauthorized(reason string) *Refusal {
	return &Refusal{Status: http.StatusUnauthorized, Reason: reason}
}

// Authenticator checks the credentials of one config.
type Authenticator struct {
	shared *[32]byte // nil when agents or OAuth have replaced the shared token
	tokens map[[32]byte]agentToken
	oauth  *oauth // nil under bearer auth
}

type agentToken struct {
	agent string
	*schema.Token
}

// UsesGeneratedToken reports whether the config leaves it to the server to make a token.
func UsesGeneratedToken(config *schema.Resolved) bool {
	return config.Agents == nil && config.Transport.OAuth == nil && config.Transport.Token.Reveal() == ""
}

// New makes a config's Authenticator. It takes over what previous, which may be nil, has fetched.
func New(config *schema.Resolved, generatedToken string, previous *Authenticator) *Authenticator {
	a := &Authenticator{tokens: map[[32]byte]agentToken{}}
	for _, agent := range config.Agents {
		for i, token := range agent.Tokens {
			a.tokens[token.Hash] = agentToken{agent.ID, &agent.Tokens[i]}
		}
	}
	switch {
	case UsesGeneratedToken(config):
		a.shared = new(sha256.Sum256([]byte(generatedToken)))
	case config.Transport.OAuth != nil:
		a.oauth = newOAuth(config, previous)
	case config.Agents == nil:
		a.shared = new(sha256.Sum256([]byte(config.Transport.Token.Reveal())))
	}
	return a
}

// Authenticate judges a request's headers.
func (a *Authenticator) Authenticate(ctx context.Context, header http.Header) (Identity, *Refusal) {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return Identity{}, unauthorized("missing_bearer")
	}
	// Only hashes are compared, so the time taken says nothing of a token.
	hash := sha256.Sum256([]byte(token))
	if a.shared != nil && subtle.ConstantTimeCompare(hash[:], a.shared[:]) == 1 {
		return Identity{}, nil
	}
	if known, ok := a.tokens[hash]; ok {
		return known.identity()
	}
	if a.oauth != nil {
		return a.oauth.authenticate(ctx, token, hash, header.Get("X-Mcpolyglot-Agent"))
	}
	return Identity{}, unauthorized("invalid_token")
}

// To its bearer, a revoked or expired token looks like an unknown one.
func (t agentToken) identity() (Identity, *Refusal) {
	if !t.Revoked && (t.Expires.IsZero() || time.Now().Before(t.Expires)) {
		return Identity{Agent: t.agent, Token: t.Token}, nil
	}
	refusal := unauthorized("invalid_token")
	refusal.Agent, refusal.Token = t.agent, t.Token
	refusal.Detail = "the token has expired"
	if t.Revoked {
		refusal.Detail = "the token is revoked"
	}
	return Identity{}, refusal
}

// Code names the kind of refusal.
func (r *Refusal) Code() string {
	switch r.Status {
	case http.StatusUnauthorized:
		return "unauthorized"
	case http.StatusForbidden:
		return "forbidden"
	}
	return "unavailable"
}
