package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// An issuer is an authorization server, as the config names it.
type issuer struct{ name, keysURI string }

func issuerOf(config *schema.OAuth) issuer { return issuer{config.Issuer, config.JWKSURI} }

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// IssuerReport is what CheckIssuer found.
type IssuerReport struct {
	Keys int
	// NoMetadata says why the issuer's metadata was not found, without which clients cannot sign in by themselves.
	NoMetadata error
}

// CheckIssuer asks the configured issuer for its metadata and keys. It fails if no token could be accepted.
func CheckIssuer(ctx context.Context, config *schema.OAuth) (IssuerReport, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*fetchTimeout)
	defer cancel()
	uri, noMetadata := issuer{name: config.Issuer}.findKeys(ctx)
	if config.JWKSURI != "" {
		uri = config.JWKSURI
	}
	keys, err := readKeys(ctx, uri)
	if err == nil && len(keys) == 0 {
		err = errors.New("its key set holds no public signing key")
	}
	// With jwksUri, the operator may well know better: Entra's v1 tokens name another issuer than its metadata does.
	_, misnamed := errors.AsType[otherIssuer](noMetadata)
	if misnamed && config.JWKSURI == "" {
		err = noMetadata
	}
	return IssuerReport{len(keys), noMetadata}, err
}

// otherIssuer is the name in the metadata, where that is not the configured one.
type otherIssuer string

func (name otherIssuer) Error() string {
	return fmt.Sprintf("its metadata names the issuer %.200q, and so will its tokens", string(name))
}

// findKeys tries the issuer's metadata in the order of the MCP specification.
// If there is none, it returns the customary path together with the error.
func (i issuer) findKeys(ctx context.Context) (string, error) {
	if i.keysURI != "" {
		return i.keysURI, nil
	}
	base := strings.TrimSuffix(i.name, "/")
	u, err := url.Parse(base)
	if err != nil {
		return "", err
	}
	origin := u.Scheme + "://" + u.Host
	places := []string{origin + "/.well-known/oauth-authorization-server" + u.Path, origin + "/.well-known/openid-configuration" + u.Path}
	if u.Path != "" {
		places = append(places, base+"/.well-known/openid-configuration")
	}
	var misnamed error
	for _, place := range places {
		var metadata struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}
		err = getJSON(ctx, place, &metadata)
		switch {
		case err != nil:
		case metadata.Issuer == "" || metadata.Keys == "":
			err = fmt.Errorf("%s has no issuer or no jwks_uri", place)
		case sameIssuer(metadata.Issuer, base):
			return metadata.Keys, nil
		default:
			misnamed = otherIssuer(metadata.Issuer)
		}
	}
	if misnamed != nil {
		err = misnamed
	}
	return base + "/.well-known/jwks.json", err
}

func readKeys(ctx context.Context, uri string) ([]jose.JSONWebKey, error) {
	var document struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(ctx, uri, &document); err != nil {
		return nil, fmt.Errorf("the issuer gave no key set: %w", err)
	}
	if document.Keys == nil {
		return nil, errors.New("the issuer gave no key set")
	}
	var keys []jose.JSONWebKey
	for _, raw := range document.Keys {
		var key jose.JSONWebKey
		// One key of a type that we do not know must not spoil the others.
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// protectedTransport sends no request in the clear over a public network, wherever metadata or a redirect points.
// Whoever can change the keys on their way can sign any token.
type protectedTransport struct{ next http.RoundTripper }

func (t protectedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if schema.IsExposedURL(request.URL.String()) {
		return nil, errors.New("outside a private network, keys are only read over https")
	}
	return t.next.RoundTrip(request)
}

func getJSON(ctx context.Context, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: protectedTransport{http.DefaultTransport}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into)
}
