package limit

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// A town has one TimeShare, on the clock of synctest.
type town struct {
	*testing.T
	shares TimeShare
	share  int
	writes bool
}

func inTown(t *testing.T, name string, test func(*town)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := &town{T: t, share: 1}
			test(w)
			time.Sleep(5 * time.Minute)
			w.shares.mu.Lock()
			defer w.shares.mu.Unlock()
			if w.shares.awake {
				t.Error("an account is still open")
			}
		})
	})
}

func (w *town) statement(agent string, length time.Duration) error {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	ticket := new(Ticket)
	if !w.writes {
		ticket.Cancel = cancel
	}
	if err := w.shares.Enter(ctx, Key{Agent: agent}, w.share, time.Minute, ticket); err != nil {
		return err
	}
	defer w.shares.Leave(ticket)
	ticket.Stopwatch.Start()
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ticket.Stopped()
	}
}

// visit has another caller make a call each second, for a while.
func (w *town) visit(length time.Duration) {
	go func() {
		for range length / time.Second {
			w.statement("visitor", 0)
			time.Sleep(time.Second)
		}
	}()
}

// burst sends n statements at once, and checks how many are answered, and when the last call ends.
func (w *town) burst(n int, length time.Duration, wantAnswered int, wantEnd time.Duration) {
	w.Helper()
	began := time.Now()
	var answered atomic.Int64
	var calls sync.WaitGroup
	for range n {
		calls.Go(func() {
			if err := w.statement("analyst", length); err == nil {
				answered.Add(1)
			} else if connectors.CodeOf(err) != connectors.RateLimited {
				w.Error(err)
			}
		})
	}
	calls.Wait()
	if int(answered.Load()) != wantAnswered || time.Since(began) != wantEnd {
		w.Fatalf("%d of %d were answered in %v, want %d in %v", answered.Load(), n, time.Since(began), wantAnswered, wantEnd)
	}
}

func (w *town) unhindered(n int, length time.Duration) {
	w.Helper()
	w.burst(n, length, n, length)
}

func TestTimeShare(t *testing.T) {
	const second = time.Second
	inTown(t, "a lone caller is free", func(w *town) {
		w.unhindered(64, time.Minute)
		w.visit(time.Minute)
		w.unhindered(64, 100*time.Millisecond)
	})
	inTown(t, "quick statements are free", func(w *town) {
		w.visit(time.Minute)
		for range 300 {
			w.unhindered(64, 200*time.Millisecond)
		}
	})
	inTown(t, "one slow statement after another is free", func(w *town) {
		w.visit(4 * time.Minute)
		for range 4 {
			w.unhindered(1, 50*second)
		}
		w.unhindered(4, second)
	})
	inTown(t, "an occasional burst is free", func(w *town) {
		w.visit(4 * time.Minute)
		for range 4 {
			w.unhindered(4, 10*second)
			time.Sleep(30 * second)
		}
	})
	inTown(t, "a hog is stopped, held and let go", func(w *town) {
		w.visit(2 * time.Minute)
		w.burst(12, 10*second, 1, 10*second)
		w.burst(3, second, 3, 3*second)     // in turn
		w.burst(3, 10*second, 1, 10*second) // the turn does not come
		time.Sleep(16 * second)
		w.unhindered(4, second)
	})
	inTown(t, "a hog is let go when it is alone", func(w *town) {
		w.visit(second)
		w.burst(12, 11*second, 1, 11*second)
		w.unhindered(12, 10*second)
	})
	inTown(t, "writes are held and never stopped", func(w *town) {
		w.writes = true
		w.visit(time.Minute)
		w.unhindered(12, 10*second)
		w.burst(3, second, 3, 3*second)
	})
	inTown(t, "a larger share", func(w *town) {
		w.share = 8
		w.visit(3 * time.Minute)
		w.unhindered(8, time.Minute)
		w.burst(64, 10*second, 8, 10*second)
	})
}
