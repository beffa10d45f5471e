package sqlsource

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// catalogs keeps a source's catalog current. Safety does not rest on it: with each statement the
// connection checks that the tables it was judged against are unchanged.
type catalogs struct {
	current atomic.Pointer[snapshot]
	turn    chan struct{} // held while the database is asked
	log     zerolog.Logger
}

// snapshot is a catalog and when it was last known to be current.
type snapshot struct {
	*applied
	stamp   string
	checked time.Time
	due     time.Time
}

// applied is what has been worked out from one catalog.
type applied struct {
	catalog *guard.Catalog
	guards  sync.Map // *schema.Policy → *guard.Guard
	words   func() *wordIndex
	log     zerolog.Logger
}

// freshness is what a caller needs of a snapshot.
type freshness struct {
	since time.Time // it was current at or after this time
	stale *applied  // it is not this one, whatever the stamp says
}

func (f freshness) allows(s *snapshot) bool {
	return s != nil && s.applied != f.stale && !s.checked.Before(f.since)
}

func (c *catalogs) get(ctx context.Context, conn Conn, need freshness) (*snapshot, error) {
	last := c.current.Load()
	if need.allows(last) {
		if time.Now().Before(last.due) {
			return last, nil
		}
		select {
		case c.turn <- struct{}{}:
		default:
			return last, nil // another call is doing the routine check
		}
	} else {
		select {
		case c.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer func() { <-c.turn }()
	if now := c.current.Load(); now != last && need.allows(now) {
		return now, nil
	}
	return c.refresh(ctx, conn, need.stale)
}

func (c *catalogs) refresh(ctx context.Context, conn Conn, stale *applied) (*snapshot, error) {
	next := &snapshot{checked: time.Now()}
	var err error
	if next.stamp, err = conn.Stamp(ctx); err != nil {
		return nil, err
	}
	// Routine checks take at most a fiftieth of one connection's time.
	next.due = next.checked.Add(max(time.Second, 50*time.Since(next.checked)))
	if last := c.current.Load(); last != nil && last.stamp == next.stamp && last.applied != stale {
		next.applied = last.applied
	} else {
		catalog, err := conn.Catalog(ctx)
		if err != nil {
			return nil, err
		}
		next.applied = &applied{catalog: catalog, log: c.log, words: sync.OnceValue(func() *wordIndex { return indexWords(catalog) })}
	}
	c.current.Store(next)
	return next, nil
}

func (a *applied) guard(policy *schema.Policy) *guard.Guard {
	if g, ok := a.guards.Load(policy); ok {
		return g.(*guard.Guard)
	}
	stored, raced := a.guards.LoadOrStore(policy, guard.New(a.catalog, policy))
	g := stored.(*guard.Guard)
	for _, problem := range g.Unmatched() {
		if problem.Blocks && !raced {
			a.log.Error().Str("rule", problem.Message).Strs("nearest", problem.Nearest).Msg("policy.unmatched")
		}
	}
	return g
}
