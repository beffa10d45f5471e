package limit

import (
	"context"
	"slices"
	"sync"
)

// Fair keeps one caller from holding all the connections of a pool that others use too.
// A caller's calls beyond its share wait in a queue of its own, not ahead of the others in the pool's.
type Fair struct {
	share   int
	mu      sync.Mutex
	callers map[Key]turns
}

type turns struct {
	running int
	waiting []chan struct{}
}

// NewFair keeps a quarter of the pool from any one caller.
func NewFair(poolSize int) *Fair { return NewShare(max(1, poolSize*3/4)) }

// NewShare lets each caller in this many times at once.
func NewShare(share int) *Fair { return &Fair{share: share, callers: map[Key]turns{}} }

// Enter waits for the caller's turn. Unless it fails, Leave must follow.
func (f *Fair) Enter(ctx context.Context, caller Key) error {
	f.mu.Lock()
	t := f.callers[caller]
	if t.running < f.share {
		t.running++
		f.callers[caller] = t
		f.mu.Unlock()
		return nil
	}
	turn := make(chan struct{})
	t.waiting = append(t.waiting, turn)
	f.callers[caller] = t
	f.mu.Unlock()

	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		if !f.withdraw(caller, turn) {
			f.Leave(caller) // the turn came meanwhile
		}
		return ctx.Err()
	}
}

func (f *Fair) withdraw(caller Key, turn chan struct{}) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.callers[caller]
	i := slices.Index(t.waiting, turn)
	if i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
		f.callers[caller] = t
	}
	return i >= 0
}

// Leave passes the turn on.
func (f *Fair) Leave(caller Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.callers[caller]
	if len(t.waiting) > 0 {
		close(t.waiting[0])
		t.waiting = t.waiting[1:]
	} else {
		t.running--
	}
	if f.callers[caller] = t; t.running == 0 {
		delete(f.callers, caller)
	}
}
