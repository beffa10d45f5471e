package limit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

const (
	// A statement is slow once it has run for this long. Quicker ones cost their caller nothing.
	slowAfter = 250 * time.Millisecond
	// A caller is active for this long after a call.
	activeFor = 10 * time.Second
	// From this debt on, a caller runs no more calls at once than its share.
	holdAt = 15 * time.Second
	// At this debt, its reads beyond its share are stopped. A default pool that is busy for a default timeout stays below it.
	stopAt = 30 * time.Second

	longestWait = 5 * time.Second
	tick        = 250 * time.Millisecond
)

// TimeShare shares out the databases' time among the active callers. Each has a share: a number of slow statements
// that it may run at once for ever. Running more builds up a debt, and running fewer pays it off.
// A call only signs in and out. One goroutine keeps the accounts, by looking at each tick which statements are slow.
// The zero value is ready.
type TimeShare struct {
	mu       sync.Mutex
	accounts map[Key]*account
	awake    bool
}

type account struct {
	share   int
	running []*Ticket
	waiting []*Ticket
	idle    time.Duration // since its last call
	debt    time.Duration // how long it takes to pay off with no slow statement
	held    bool
}

// A Ticket is one call's place in a TimeShare.
type Ticket struct {
	Stopwatch connectors.Stopwatch
	// Cancel ends the call. It is nil for one that must not be stopped.
	Cancel func()

	account  *account
	admitted chan struct{} // made only if it waits
	refusal  atomic.Pointer[connectors.Error]
}

// Enter returns at once, unless the caller is held. Then it waits for a turn, for at most half of the call's timeout.
// Unless it fails, Leave must follow.
func (s *TimeShare) Enter(ctx context.Context, caller Key, share int, timeout time.Duration, t *Ticket) error {
	if s.signIn(caller, share, t) {
		return nil
	}
	select {
	case <-t.admitted:
		return nil
	case <-ctx.Done():
	case <-time.After(min(timeout/2, longestWait)):
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	a := t.account
	if !slices.Contains(a.waiting, t) { // the turn came meanwhile
		return nil
	}
	a.waiting = without(a.waiting, t)
	return cmp.Or(ctx.Err(), error(a.refuse("This call did not get its turn.")))
}

func (s *TimeShare) signIn(caller Key, share int, t *Ticket) (admitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[caller]
	if a == nil {
		a = s.open(caller)
	}
	a.share, a.idle, t.account = share, 0, a
	if a.hasRoom() && len(a.waiting) == 0 {
		a.running = append(a.running, t)
		return true
	}
	t.admitted = make(chan struct{})
	a.waiting = append(a.waiting, t)
	return false
}

func (s *TimeShare) open(caller Key) *account {
	if !s.awake {
		s.accounts, s.awake = map[Key]*account{}, true
		contain.Go(s.keepAccounts)
	}
	s.accounts[caller] = new(account)
	return s.accounts[caller]
}

// Leave ends a call, and passes its turn on.
func (s *TimeShare) Leave(t *Ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.account.running = without(t.account.running, t)
	t.account.admitWaiting()
}

// Stopped returns the error for a call that was cancelled for its caller's debt, and else nil.
func (t *Ticket) Stopped() *connectors.Error { return t.refusal.Load() }

func without(tickets []*Ticket, t *Ticket) []*Ticket {
	i := slices.Index(tickets, t)
	return slices.Delete(tickets, i, i+1)
}

func (s *TimeShare) keepAccounts() {
	for awake := true; awake; {
		time.Sleep(tick)
		awake = s.settle()
	}
}

// settle accounts for one tick, and reports whether any account is still open.
func (s *TimeShare) settle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	active := 0
	for _, a := range s.accounts {
		if len(a.running) == 0 {
			a.idle += tick
		}
		if a.idle < activeFor {
			active++
		}
	}
	for caller, a := range s.accounts {
		others := active
		if a.idle < activeFor {
			others--
		}
		a.settle(others > 0)
		if a.idle >= activeFor && a.debt == 0 {
			delete(s.accounts, caller)
		}
	}
	s.awake = len(s.accounts) > 0
	return s.awake
}

func (a *account) settle(othersActive bool) {
	slow := 0
	for _, t := range a.running {
		if othersActive && t.Stopwatch.Elapsed() >= slowAfter {
			slow++
		}
	}
	a.debt += tick*time.Duration(slow)/time.Duration(a.share) - tick
	if a.debt > stopAt {
		a.debt = stopAt
		a.stopExcess()
	}
	a.debt = max(a.debt, 0)
	a.held = othersActive && a.debt >= holdAt
	a.admitWaiting()
}

// stopExcess spares the statements that have come furthest. It also stops the calls that still wait for a connection,
// since they would take the place of those that it stops.
func (a *account) stopExcess() {
	elapsed := map[*Ticket]time.Duration{}
	for _, t := range a.running {
		elapsed[t] = t.Stopwatch.Elapsed()
	}
	slices.SortStableFunc(a.running, func(x, y *Ticket) int { return cmp.Compare(elapsed[y], elapsed[x]) })
	refusal := a.refuse("This call was stopped.")
	for _, t := range a.running[a.share:] {
		if t.Cancel != nil {
			t.refusal.Store(refusal)
			t.Cancel()
		}
	}
}

func (a *account) hasRoom() bool { return !a.held || len(a.running) < a.share }

func (a *account) admitWaiting() {
	for len(a.waiting) > 0 && a.hasRoom() {
		next := a.waiting[0]
		a.waiting = a.waiting[1:]
		a.running = append(a.running, next)
		close(next.admitted)
	}
}

func (a *account) refuse(what string) *connectors.Error {
	seconds := math.Ceil(max(a.debt-holdAt, tick).Seconds())
	return connectors.Errorf(connectors.RateLimited,
		"%s Your slow statements have used up your share of the databases' time, so you may run only %d at once. "+
			"Retry when your other calls have ended. The limit lifts after %.0f s without slow statements.", what, a.share, seconds).By(Slow)
}
