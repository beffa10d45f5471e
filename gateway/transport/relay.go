package transport

import (
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

const relayInterval = 2 * time.Millisecond

// A relay lets the goroutine that reads requests run a call itself, which saves waking a thread
// for each call. If the call is slow, the relay starts another reader, so that cancellations
// and further requests are still read. One timer serves many quick calls.
//
// With a goroutine for each call instead, the benchmark's key/stdio cell takes half as much CPU again
// on SQLite, and 30% more on Postgres.
type relay struct {
	mu        sync.Mutex
	timer     *time.Timer
	armed     bool
	pauses    uint64 // how many there have been
	seen      uint64 // pauses, when the timer last fired
	paused    bool
	newReader func()
}

func (r *relay) start(newReader func()) {
	r.newReader = newReader
	r.timer = time.AfterFunc(time.Hour, r.check)
	r.timer.Stop()
}

// pauseFor runs work, and reports whether the caller is still the reader.
func (r *relay) pauseFor(work func()) bool {
	r.mu.Lock()
	r.pauses++
	mine := r.pauses
	if r.paused = true; !r.armed {
		r.armed, r.seen = true, mine
		r.timer.Reset(relayInterval)
	}
	r.mu.Unlock()

	work()

	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.paused || r.pauses != mine {
		return false
	}
	r.paused = false
	return true
}

func (r *relay) check() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.armed = r.seen != r.pauses; r.armed {
		r.seen = r.pauses
		r.timer.Reset(relayInterval)
	} else if r.paused {
		r.paused = false
		contain.Go(r.newReader)
	}
}
