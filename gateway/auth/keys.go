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
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	// keysMaxAge bounds how long a key that the issuer has withdrawn is still trusted.
	keysMaxAge = 5 * time.Minute
	// fetchSpacing keeps tokens with made-up key ids from flooding the issuer.
	fetchSpacing = time.Second
	fetchTimeout = 5 * time.Second
)

// A keySet is the issuer's signing keys at one time.
type keySet struct {
	keys    []jose.JSONWebKey
	fetched time.Time
}

// issuerKeys fetches and caches an issuer's keys. While the issuer is down, the last ones stay in use.
type issuerKeys struct {
	config     schema.OAuth
	current    atomic.Pointer[keySet]
	refreshing atomic.Bool
	fetching   singleflight.Group
	// Only the one running fetch touches these.
	uri   string
	tried time.Time
}

// cached returns the keys in hand, or nil, and renews old ones in the background.
func (k *issuerKeys) cached() *keySet {
	set := k.current.Load()
	if set != nil && time.Since(set.fetched) > keysMaxAge && k.refreshing.CompareAndSwap(false, true) {
		go func() {
			defer k.refreshing.Store(false)
			k.refresh(context.Background())
		}()
	}
	return set
}

func (k *issuerKeys) refresh(ctx context.Context) (*keySet, error) {
	select {
	case result := <-k.fetching.DoChan("", func() (any, error) { return nil, k.fetch() }):
		return k.current.Load(), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (k *issuerKeys) fetch() (err error) {
	time.Sleep(fetchSpacing - time.Since(k.tried))
	k.tried = time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	if k.uri == "" {
		if k.uri, err = discoverKeys(ctx, k.config); err != nil {
			return err
		}
	}
	var document struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(ctx, k.uri, &document); err != nil || document.Keys == nil {
		k.uri = ""
		return errors.Join(errors.New("the issuer gave no key set"), err)
	}
	set := &keySet{fetched: time.Now()}
	for _, raw := range document.Keys {
		var key jose.JSONWebKey
		// One key of a type that we do not know must not spoil the others.
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			set.keys = append(set.keys, key)
		}
	}
	k.current.Store(set)
	return nil
}

// discoverKeys tries the issuer's metadata in the order of the MCP specification, and then the customary path.
func discoverKeys(ctx context.Context, config schema.OAuth) (string, error) {
	if config.JWKSURI != "" {
		return config.JWKSURI, nil
	}
	base := strings.TrimSuffix(config.Issuer, "/")
	issuer, err := url.Parse(base)
	if err != nil {
		return "", err
	}
	origin := issuer.Scheme + "://" + issuer.Host
	places := []string{origin + "/.well-known/oauth-authorization-server" + issuer.Path, origin + "/.well-known/openid-configuration" + issuer.Path}
	if issuer.Path != "" {
		places = append(places, base+"/.well-known/openid-configuration")
	}
	for _, place := range places {
		var metadata struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}
		if getJSON(ctx, place, &metadata) == nil && sameIssuer(metadata.Issuer, base) && metadata.Keys != "" {
			return metadata.Keys, nil
		}
	}
	return base + "/.well-known/jwks.json", nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func getJSON(ctx context.Context, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into)
}
