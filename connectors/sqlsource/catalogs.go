package sqlsource

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// catalogs keeps a source's catalog current. Safety does not rest on it: with each statement the
// connection checks that the tables it was judged against are unchanged.
type catalogs struct {
	descriptions []schema.Description
	current      atomic.Pointer[snapshot]
	open         context.Context // ends when the source closes
	pool         *pool           // which no caller's statements can fill
	log          zerolog.Logger

	mu      sync.Mutex
	running *refresh
}

// refresh is one look at the database. It outlives the call that began it, so that a large schema is
// read in the end even if that takes longer than a call may.
type refresh struct {
	began time.Time
	done  chan struct{}
	err   error
}

const (
	// CatalogTimeout is how long reading a schema may take.
	CatalogTimeout = time.Minute
	stampTimeout   = 10 * time.Second
	// patience is how long a routine check may hold calls up. Then they go on with the snapshot that there is.
	patience = time.Second
)

// snapshot is a catalog and when it was last known to be current.
type snapshot struct {
	*applied
	stamp   string
	checked time.Time
	due     time.Time
	failing bool // the checks since then have failed
}

// applied is what has been worked out from one catalog.
type applied struct {
	catalog *catalog.Catalog
	guards  *guard.Database
	locked  []*catalog.Table // the views whose definitions it lacks for now
	words   func() *wordIndex
	details sync.Map // *catalog.Table → *Details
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

var errNoCatalog = connectors.Errorf(connectors.Unavailable, "The database has not sent its schema in time, and nothing was changed. Try again in a moment.")

// get returns a snapshot that meets the need. The caller's statement is going to run on p.
func (c *catalogs) get(ctx context.Context, p *pool, need freshness) (*snapshot, error) {
	last := c.current.Load()
	if need.allows(last) {
		return c.checkRoutinely(ctx, last), nil
	}
	if last == nil {
		p.warm(c.open)
	}
	for !need.allows(last) {
		r := c.start(need.stale)
		select {
		case <-r.done:
			if r.err != nil {
				return nil, r.err
			}
		case <-ctx.Done():
			if ctx.Err() == context.DeadlineExceeded {
				return nil, errNoCatalog
			}
			return nil, ctx.Err()
		}
		last = c.current.Load()
	}
	return last, nil
}

// checkRoutinely returns the latest snapshot. While calls keep coming, the checks delay none of them.
func (c *catalogs) checkRoutinely(ctx context.Context, last *snapshot) *snapshot {
	overdue := time.Since(last.due)
	if overdue <= 0 {
		return last
	}
	r := c.start(nil)
	if overdue > time.Second {
		select {
		case <-r.done:
		case <-time.After(patience - time.Since(r.began)):
		case <-ctx.Done():
		}
	}
	return c.current.Load()
}

// start returns the refresh that is running, or begins one.
func (c *catalogs) start(stale *applied) *refresh {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil {
		r := &refresh{began: time.Now(), done: make(chan struct{})}
		c.running = r
		contain.Go(func() {
			r.err = c.refresh(stale)
			c.finish(r)
		})
	}
	return c.running
}

func (c *catalogs) refresh(stale *applied) (err error) {
	defer contain.Panic(&err)
	ctx, cancel := context.WithTimeout(c.open, CatalogTimeout)
	defer cancel()
	return c.pool.with(ctx, func(conn Conn) error { return c.read(ctx, conn, stale) })
}

func (c *catalogs) finish(r *refresh) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := c.current.Load(); r.err != nil && last != nil && c.open.Err() == nil {
		if !last.failing {
			c.log.Warn().Str("code", connectors.CodeOf(r.err)).Msg("connector.sql.schema_check_failed")
		}
		// Otherwise every call would wait for a check of its own.
		postponed := *last
		postponed.due, postponed.failing = time.Now().Add(time.Second), true
		c.current.Store(&postponed)
	}
	c.running = nil
	close(r.done)
}

func (c *catalogs) read(ctx context.Context, conn Conn, stale *applied) (err error) {
	next := &snapshot{checked: time.Now()}
	stamping, cancel := context.WithTimeout(ctx, stampTimeout)
	defer cancel()
	if next.stamp, err = conn.Stamp(stamping); err != nil {
		return err
	}
	// Routine checks take at most a fiftieth of one connection's time.
	pause := max(time.Second, 50*time.Since(next.checked))
	last := c.current.Load()
	changed := last == nil || last.stamp != next.stamp || last.applied == stale
	if !changed {
		if changed, err = last.anyUnlocked(stamping, conn); err != nil {
			return err
		}
	}
	if !changed {
		next.applied = last.applied
	} else {
		fresh, err := conn.Catalog(ctx)
		if err != nil {
			return err
		}
		applyDescriptions(fresh, c.descriptions)
		next.applied = &applied{catalog: fresh, locked: lockedViews(fresh), guards: guard.Over(fresh), log: c.log, words: sync.OnceValue(func() *wordIndex { return indexWords(fresh) })}
	}
	next.due = time.Now().Add(min(pause, 10*time.Second))
	c.current.Store(next)
	return nil
}

func (a *applied) guard(p *policy.Policy) *guard.Guard {
	g, made := a.guards.Guard(p.Shared())
	if !made {
		return g
	}
	for _, misfit := range g.Misfits() {
		if misfit.Weight == policy.Blocking {
			a.log.Error().Stringer("rule", misfit).Strs("nearest", misfit.Nearest()).Msg("policy.unmatched")
		}
	}
	return g
}
