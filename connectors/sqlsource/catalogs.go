package sqlsource

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// catalogs keeps a source's catalog current. Safety does not rest on it: with each statement the
// connection checks that the tables it was judged against are unchanged.
type catalogs struct {
	current atomic.Pointer[snapshot]
	open    context.Context // ends when the source closes
	log     zerolog.Logger

	mu      sync.Mutex
	running *refresh
}

// refresh is one look at the database. It outlives the call that began it, so that a large schema is
// read in the end even if that takes longer than a call may.
type refresh struct {
	done chan struct{}
	err  error
}

// CatalogTimeout is how long reading a schema may take.
const CatalogTimeout = time.Minute

// snapshot is a catalog and when it was last known to be current.
type snapshot struct {
	*applied
	stamp   string
	checked time.Time
	due     time.Time
}

// applied is what has been worked out from one catalog.
type applied struct {
	catalog *catalog.Catalog
	guards  *guard.Database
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

// get returns a snapshot that meets the need. While calls keep coming, the routine checks delay none of them.
func (c *catalogs) get(ctx context.Context, p *pool, need freshness) (*snapshot, error) {
	for waited := false; ; waited = true {
		last := c.current.Load()
		if need.allows(last) {
			overdue := time.Since(last.due)
			if overdue > 0 && !waited {
				c.start(p, nil)
			}
			if overdue < time.Second || waited {
				return last, nil
			}
		}
		r := c.start(p, need.stale)
		select {
		case <-r.done:
			if r.err != nil {
				return nil, r.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// start returns the refresh that is running, or begins one.
func (c *catalogs) start(p *pool, stale *applied) *refresh {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running != nil {
		return c.running
	}
	r := &refresh{done: make(chan struct{})}
	c.running = r
	go func() {
		ctx, cancel := context.WithTimeout(c.open, CatalogTimeout)
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("reading the schema: %v", cause)
			}
			cancel()
			c.mu.Lock()
			c.running = nil
			c.mu.Unlock()
			close(r.done)
		}()
		r.err = p.with(ctx, func(conn Conn) error { return c.read(ctx, conn, stale) })
	}()
	return r
}

func (c *catalogs) read(ctx context.Context, conn Conn, stale *applied) (err error) {
	next := &snapshot{checked: time.Now()}
	if next.stamp, err = conn.Stamp(ctx); err != nil {
		return err
	}
	// Routine checks take at most a fiftieth of one connection's time.
	pause := max(time.Second, 50*time.Since(next.checked))
	if last := c.current.Load(); last != nil && last.stamp == next.stamp && last.applied != stale {
		next.applied = last.applied
	} else {
		fresh, err := conn.Catalog(ctx)
		if err != nil {
			return err
		}
		next.applied = &applied{catalog: fresh, guards: guard.Over(fresh), log: c.log, words: sync.OnceValue(func() *wordIndex { return indexWords(fresh) })}
	}
	next.due = time.Now().Add(min(pause, 10*time.Second))
	c.current.Store(next)
	return nil
}

func (a *applied) guard(policy *schema.Policy) *guard.Guard {
	g, made := a.guards.Guard(policy)
	if !made {
		return g
	}
	for _, problem := range g.Unmatched() {
		if problem.Blocks {
			a.log.Error().Str("rule", problem.Message).Strs("nearest", problem.Nearest).Msg("policy.unmatched")
		}
	}
	return g
}
