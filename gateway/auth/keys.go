package auth

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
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
	issuer     issuer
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
		contain.Go(func() {
			defer k.refreshing.Store(false)
			k.refresh(context.Background())
		})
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
	defer contain.Panic(&err) // singleflight would raise it again, where nothing can recover it
	time.Sleep(fetchSpacing - time.Since(k.tried))
	k.tried = time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	if k.uri == "" {
		k.uri, _ = k.issuer.findKeys(ctx) // without metadata, the customary path is tried
	}
	keys, err := readKeys(ctx, k.uri)
	if err != nil {
		k.uri = ""
		return err
	}
	k.current.Store(&keySet{keys: keys, fetched: time.Now()})
	return nil
}
