// Package limit bounds how often, and how many times at once, a caller uses a tool, and its share of what all callers use.
package limit

import (
	"maps"
	"math"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Key names what is limited.
type Key struct{ Agent, Subject, Tool string }

// A Limiter admits calls. Nothing queues.
type Limiter interface {
	// Admit takes a token and a slot, for a call that ends within timeout.
	Admit(key Key, limit schema.RateLimit, timeout time.Duration) (Slot, error)
}

// A Slot is held while a call runs.
type Slot interface{ Release() }

// Local keeps its buckets in the process. The zero value is ready.
type Local struct {
	mu      sync.Mutex
	buckets map[Key]*bucket
	swept   time.Time
}

// A bucket counts what was spent, not what is left, so a changed limit holds at once.
type bucket struct {
	owner   *Local
	spent   float64
	updated time.Time
	running int
}

// Admit implements Limiter.
func (l *Local) Admit(key Key, limit schema.RateLimit, _ time.Duration) (Slot, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	b := l.buckets[key]
	if b == nil {
		b = l.add(key, now)
	}
	if b.running >= limit.MaxConcurrent {
		return nil, tooManyAtOnce(limit)
	}
	size := float64(limit.PerMinute)
	b.spent, b.updated = max(0, min(b.spent, size)-now.Sub(b.updated).Minutes()*size), now
	if b.spent+1 > size {
		return nil, tooOften(limit, (b.spent+1-size)/size*60)
	}
	b.spent++
	b.running++
	return b, nil
}

func (l *Local) add(key Key, now time.Time) *bucket {
	if l.buckets == nil {
		l.buckets = map[Key]*bucket{}
	}
	if now.Sub(l.swept) > time.Minute {
		l.swept = now
		maps.DeleteFunc(l.buckets, func(_ Key, b *bucket) bool { return b.running == 0 && now.Sub(b.updated) > time.Minute })
	}
	b := &bucket{owner: l, updated: now}
	l.buckets[key] = b
	return b
}

func (b *bucket) Release() {
	b.owner.mu.Lock()
	b.running--
	b.owner.mu.Unlock()
}

// The keys of rateLimit, which stand as the Rule of a refusal.
const (
	PerMinute  = "defaultPerMinute"
	Concurrent = "maxConcurrent"
	Slow       = "maxSlow"
)

func tooManyAtOnce(limit schema.RateLimit) error {
	return connectors.Errorf(connectors.RateLimited,
		"At most %d concurrent calls of this tool are allowed. Retry when one has finished.", limit.MaxConcurrent).By(Concurrent)
}

func tooOften(limit schema.RateLimit, waitSeconds float64) error {
	return connectors.Errorf(connectors.RateLimited,
		"This tool allows %d calls per minute. Retry in %.0f s.", limit.PerMinute, math.Ceil(waitSeconds)).By(PerMinute)
}
