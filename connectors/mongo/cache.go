package mongo

import (
	"context"
	"sync"
	"time"
)

// A cache holds facts about the database. Each is trusted for a second, or, if it was costly to
// learn, for twenty times its cost, up to a minute.
type cache[K comparable, V any] struct{ entries sync.Map }

type entry[V any] struct {
	lock    chan struct{}
	value   V
	learned time.Time // when the load began
	expires time.Time
}

// get returns a fact learned after since. load is given the previous one.
func (c *cache[K, V]) get(ctx context.Context, key K, since time.Time, load func(previous V) (V, error)) (value V, err error) {
	found, ok := c.entries.Load(key)
	if !ok {
		found, _ = c.entries.LoadOrStore(key, &entry[V]{lock: make(chan struct{}, 1)})
	}
	e := found.(*entry[V])
	select {
	case e.lock <- struct{}{}:
		defer func() { <-e.lock }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if start := time.Now(); !start.Before(e.expires) || e.learned.Before(since) {
		if value, err = load(e.value); err != nil {
			return value, err
		}
		e.value, e.learned = value, start
		e.expires = time.Now().Add(min(max(time.Second, 20*time.Since(start)), time.Minute))
	}
	return e.value, nil
}
