package auth

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

const clockTolerance = 10 * time.Second

var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// oauth accepts the access tokens of one issuer.
type oauth struct {
	config *schema.OAuth
	keys   *issuerKeys
	agents []*schema.Agent
	// verified saves checking a signature, and matching it to the agents, for every call.
	verified *lru.Cache[[32]byte, *accessToken]
}

type accessToken struct {
	keys    *keySet // that it was verified under
	expires time.Time
	subject string
	claims  claims
	payload string // the claims as JSON
	inScope bool
	agents  []*schema.Agent // that it matches
}

func newOAuth(config *schema.Resolved, previous *Authenticator) *oauth {
	o := &oauth{config: config.Transport.OAuth, keys: &issuerKeys{issuer: issuerOf(config.Transport.OAuth)}, agents: config.Agents}
	o.verified, _ = lru.New[[32]byte, *accessToken](4096)
	if previous != nil && previous.oauth != nil && previous.oauth.keys.issuer == o.keys.issuer {
		o.keys = previous.oauth.keys
	}
	return o
}

func (o *oauth) authenticate(ctx context.Context, text string, hash [32]byte, chosenAgent string) (Identity, *Refusal) {
	token, ok := o.verified.Get(hash)
	if !ok || token.keys != o.keys.cached() || time.Now().After(token.expires) {
		var refusal *Refusal
		if token, refusal = o.verify(ctx, text); refusal != nil {
			return Identity{}, refusal
		}
		o.verified.Add(hash, token)
	}
	return o.identify(token, chosenAgent)
}

func (o *oauth) verify(ctx context.Context, text string) (*accessToken, *Refusal) {
	signed, err := jose.ParseSignedCompact(text, algorithms)
	if err != nil {
		return nil, unauthorized("invalid_token")
	}
	token := &accessToken{keys: o.keys.cached()}
	payload, refusal := token.keys.verify(signed)
	if refusal != nil { // the issuer may have rotated its keys
		fresh, err := o.keys.refresh(ctx)
		if err != nil && token.keys == nil {
			return nil, &Refusal{Status: http.StatusServiceUnavailable, Reason: "issuer_unavailable", Detail: err.Error()}
		}
		if err == nil {
			token.keys = fresh
			payload, refusal = fresh.verify(signed)
		}
		if refusal != nil {
			return nil, refusal
		}
	}

	var registered jwt.Claims
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	if json.Unmarshal(payload, &registered) != nil || decoder.Decode(&token.claims) != nil {
		return nil, unauthorized("invalid_token")
	}
	token.subject, token.expires = registered.Subject, registered.Expiry.Time().Add(clockTolerance)
	token.payload, token.inScope = string(payload), token.claims.holdsAnyScope(o.config.Scopes)
	headerType, _ := signed.Signatures[0].Protected.ExtraHeaders[jose.HeaderType].(string)
	if refusal := o.checkClaims(&registered, token, headerType); refusal != nil {
		refusal.Subject = token.subject
		return nil, refusal
	}
	for _, agent := range o.agents {
		if token.claims.match(agent) {
			token.agents = append(token.agents, agent)
		}
	}
	return token, nil
}

func (o *oauth) checkClaims(c *jwt.Claims, token *accessToken, headerType string) *Refusal {
	refusal := unauthorized("claim_validation_failed")
	otherPurpose := whyNoAccessToken(headerType, token.claims)
	// Cognito's access tokens have no aud, and name only the client that they were given to.
	namesClient := len(c.Audience) == 0 && token.claims["client_id"] == o.config.Audience
	switch {
	case !sameIssuer(c.Issuer, o.config.Issuer):
		refusal.Detail = "iss is not the configured issuer"
	case !c.Audience.Contains(o.config.Audience) && !namesClient:
		refusal.Detail = "aud does not hold the configured audience"
	case otherPurpose != "":
		refusal.Detail = otherPurpose
	case c.Expiry == nil:
		refusal.Detail = "the token has no exp"
	case time.Until(c.NotBefore.Time()) > clockTolerance:
		refusal.Detail = "nbf is in the future"
	case time.Now().After(token.expires):
		refusal.Reason = "token_expired"
	default:
		return nil
	}
	return refusal
}

func (s *keySet) verify(signed *jose.JSONWebSignature) ([]byte, *Refusal) {
	reason := "unknown_key"
	if s == nil {
		return nil, unauthorized(reason)
	}
	header := signed.Signatures[0].Protected
	for _, key := range s.keys {
		if header.KeyID != "" && header.KeyID != key.KeyID {
			continue
		}
		reason = "signature_invalid"
		if slices.Contains([]string{"", header.Algorithm}, key.Algorithm) {
			if payload, err := signed.Verify(key.Key); err == nil {
				return payload, nil
			}
		}
	}
	return nil, unauthorized(reason)
}
