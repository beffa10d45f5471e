package mongo

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A cache holds facts about the database. Each is trusted for a second, or, if it was costly to
// learn, for twenty times its cost, up to a minute.
type cache[K comparable, V any] struct{ entries sync.Map }

type entry[V any] struct {
	loading chan struct{} // a lock
	latest  atomic.Pointer[fact[V]]
}

type fact[V any] struct {
	value   V
	learned time.Time // when the load began
	expires time.Time
}

// loadPatience is how long a call waits for another's load, which may be stuck behind that caller's own statements.
const loadPatience = 500 * time.Millisecond

func (c *cache[K, V]) entry(key K) *entry[V] {
	found, ok := c.entries.Load(key)
	if !ok {
		fresh := &entry[V]{loading: make(chan struct{}, 1)}
		fresh.latest.Store(new(fact[V]))
		found, _ = c.entries.LoadOrStore(key, fresh)
	}
	return found.(*entry[V])
}

func (f *fact[V]) serves(since time.Time) bool {
	return time.Now().Before(f.expires) && !f.learned.Before(since)
}

// get returns a fact learned after since. load is given the previous one.
func (c *cache[K, V]) get(ctx context.Context, key K, since time.Time, load func(previous V) (V, error)) (value V, err error) {
	e := c.entry(key)
	if known := e.latest.Load(); known.serves(since) {
		return known.value, nil
	}
	select {
	case e.loading <- struct{}{}:
		defer func() { <-e.loading }()
	case <-time.After(loadPatience):
	case <-ctx.Done():
		return value, ctx.Err()
	}
	known := e.latest.Load()
	if known.serves(since) {
		return known.value, nil
	}
	start := time.Now()
	if value, err = load(known.value); err != nil {
		return value, err
	}
	trusted := min(max(time.Second, 20*time.Since(start)), time.Minute)
	// If another load has ended meanwhile, its fact stays.
	e.latest.CompareAndSwap(known, &fact[V]{value: value, learned: start, expires: time.Now().Add(trusted)})
	return value, nil
}
