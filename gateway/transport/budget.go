package transport

import (
	"context"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway"
)

// An owner is who a budget is kept for.
type owner struct{ agent, subject string }

func ownerOf(caller gateway.Caller) owner { return owner{caller.Agent, caller.Subject} }

// A budget bounds how much of something the server holds, for each caller and in total.
type budget struct {
	each, total int

	mu   sync.Mutex
	held map[owner]int
	sum  int
}

func newBudget(each, total int) *budget {
	return &budget{each: each, total: total, held: map[owner]int{}}
}

// take adds n, and reports true, if that passes neither bound.
func (b *budget) take(o owner, n int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held[o]+n > b.each || b.sum+n > b.total {
		return false
	}
	b.held[o] += n
	b.sum += n
	return true
}

// await is take with a second's patience. That serves a short burst, and slows a client that sends again as soon as it is refused.
func (b *budget) await(ctx context.Context, o owner, n int) bool {
	const tries = 20
	for range tries {
		if b.take(o, n) {
			return true
		}
		select {
		case <-time.After(time.Second / tries):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// charge adds n whatever the bounds, for what is held already.
func (b *budget) charge(o owner, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held[o] += n
	b.sum += n
	if b.held[o] == 0 {
		delete(b.held, o)
	}
}

func (b *budget) release(o owner, n int) { b.charge(o, -n) }

// overdrawn reports whether a caller is past its own bound, or has a part in passing the total.
func (b *budget) overdrawn(o owner) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.held[o]
	return held > b.each || (held > 0 && b.sum > b.total)
}
