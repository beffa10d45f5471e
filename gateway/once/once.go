// Package once remembers idempotency keys, so that a repeated write happens one time.
package once

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Key names a write. It is a hash of the caller, the source and the caller's key.
type Key [32]byte

// A Store holds the keys.
type Store interface {
	// Claim returns either the right to run the write, or the first call's reply. It waits while that call runs.
	Claim(ctx context.Context, key Key, write connectors.Idempotency) (Claim, *Reply, error)
}

// A Claim ends with one of Done, Free and Unknown.
type Claim interface {
	// Committing fails unless the claim still holds. After it, nobody else can take the key over.
	Committing() error
	Done(Reply)
	Free()
	Unknown()
}

// Reply is what the first call answered.
type Reply struct {
	Payload string
	Failed  bool
}

var (
	errReused = connectors.Errorf(connectors.InvalidArgument,
		"This idempotencyKey was already used with different arguments. Use a new key for a new write.")
	errUnknown = connectors.Errorf(connectors.OutcomeUnknown,
		"The first call with this idempotencyKey was cut off while it committed. Read the data to see whether it took effect, and use a new key if it did not.")
)

// Local keeps the keys in the process. The zero value is ready.
type Local struct {
	mu     sync.Mutex
	claims map[Key]*localClaim
	swept  time.Time
}

type localClaim struct {
	store       *Local
	fingerprint [32]byte
	expires     time.Time
	ended       chan struct{}
	// The store's lock guards these, until ended is closed.
	running, freed bool
	reply          *Reply
}

func (c *localClaim) over(now time.Time) bool { return c.freed || !c.running && now.After(c.expires) }

// Claim implements Store.
func (l *Local) Claim(ctx context.Context, key Key, write connectors.Idempotency) (Claim, *Reply, error) {
	for {
		claim, mine := l.take(key, write)
		if mine {
			return claim, nil, nil
		}
		if claim.fingerprint != write.Fingerprint {
			return nil, nil, errReused
		}
		select {
		case <-claim.ended:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		if claim.reply != nil {
			return nil, claim.reply, nil
		}
		if !claim.freed {
			return nil, nil, errUnknown
		}
	}
}

func (l *Local) take(key Key, write connectors.Idempotency) (claim *localClaim, mine bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if claim := l.claims[key]; claim != nil && !claim.over(now) {
		return claim, false
	}
	if l.claims == nil {
		l.claims = map[Key]*localClaim{}
	}
	if now.Sub(l.swept) > 10*time.Second {
		l.swept = now
		maps.DeleteFunc(l.claims, func(_ Key, c *localClaim) bool { return c.over(now) })
	}
	claim = &localClaim{store: l, fingerprint: write.Fingerprint, expires: now.Add(write.Window), ended: make(chan struct{}), running: true}
	l.claims[key] = claim
	return claim, true
}

func (c *localClaim) Committing() error { return nil }
func (c *localClaim) Done(reply Reply)  { c.end(&reply, false) }
func (c *localClaim) Free()             { c.end(nil, true) }
func (c *localClaim) Unknown()          { c.end(nil, false) }

func (c *localClaim) end(reply *Reply, freed bool) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.running, c.freed, c.reply = false, freed, reply
	close(c.ended)
}
