package openapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	tokenTimeout = 10 * time.Second
	// tokenMargin is how long before its end a token is replaced.
	tokenMargin = 30 * time.Second
)

// credentials supplies what a source's requests carry: a fixed credential, or access tokens by OAuth's client credentials.
type credentials struct {
	fixed *credential // under OAuth it sends nothing, and only knows the secrets

	issuer   *clientcredentials.Config // nil without OAuth
	client   *http.Client
	fetching singleflight.Group
	token    atomic.Pointer[accessToken]
}

type accessToken struct {
	*credential
	text    string
	renewAt time.Time // zero: when the API refuses it
}

func newCredentials(src *schema.Source, base *url.URL, transport http.RoundTripper) *credentials {
	c := &credentials{fixed: newCredential(src.Auth, base).alsoHiding(secretHeaders(src.Headers)...)}
	if client := src.Auth.Client; src.Auth.Type == "oauth2" {
		c.issuer = &clientcredentials.Config{ClientID: src.Auth.Username, ClientSecret: src.Auth.Secret.Reveal(), TokenURL: client.TokenURL, Scopes: client.Scopes}
		if client.Audience != "" {
			c.issuer.EndpointParams = url.Values{"audience": {client.Audience}}
		}
		// A redirect would take the secret along.
		c.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	return c
}

// secretHeaders returns the fixed headers' values that may be credentials. A short one would match ordinary data.
func secretHeaders(headers []schema.Setting) []string {
	var secrets []string
	for _, header := range headers {
		value := header.Value.Reveal()
		if len(value) >= 8 && (header.FromReference || compiled(secretName).MatchString(header.Name)) {
			secrets = append(secrets, withoutScheme(value)...)
		}
	}
	return secrets
}

// latest is for scrubbing text that belongs to no request.
func (c *credentials) latest() *credential {
	if token := c.token.Load(); token != nil {
		return token.credential
	}
	return c.fixed
}

// get returns the credential for a request, but not one that the API has refused. kept says that it is a token from before.
func (c *credentials) get(ctx context.Context, refused *credential) (_ *credential, kept bool, _ error) {
	if c.issuer == nil {
		return c.fixed, false, nil
	}
	token := c.token.Load()
	if token != nil && token.credential != refused && (token.renewAt.IsZero() || time.Now().Before(token.renewAt)) {
		return token.credential, true, nil
	}
	select {
	case result := <-c.fetching.DoChan("", func() (any, error) { return nil, c.fetch() }):
		if result.Err != nil {
			return nil, false, connectors.Errorf(connectors.Unavailable, "The gateway got no access token for the API: %s.", c.fixed.scrubString(result.Err.Error()))
		}
		return c.latest(), false, nil
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
}

func (c *credentials) fetch() (err error) {
	defer contain.Panic(&err)
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, c.client), tokenTimeout)
	defer cancel()
	issued, err := c.issuer.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its own text holds the whole body
		return fmt.Errorf("auth.tokenUrl answers with status %d and the error %.60q", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok { // its own text holds the URL
		return fmt.Errorf("auth.tokenUrl cannot be reached: %w", failure.Err)
	}
	if err != nil {
		return errors.New("the answer of auth.tokenUrl holds none")
	}
	secrets := []string{issued.AccessToken}
	if previous := c.token.Load(); previous != nil {
		secrets = append(secrets, previous.text)
	}
	token := &accessToken{credential: c.fixed.alsoHiding(secrets...), text: issued.AccessToken}
	token.header, token.value = "Authorization", "Bearer "+issued.AccessToken
	if !issued.Expiry.IsZero() {
		token.renewAt = issued.Expiry.Add(-min(tokenMargin, time.Until(issued.Expiry)/2))
	}
	c.token.Store(token)
	return nil
}
