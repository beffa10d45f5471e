package limit

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func admitted(l Limiter, key Key, limit schema.RateLimit, tries int) (n int) {
	for range tries {
		if slot, err := l.Admit(key, limit, time.Minute); err == nil {
			slot.Release()
			n++
		}
	}
	return n
}

func TestBucketRefillsContinuously(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Local
		limit := schema.RateLimit{PerMinute: 30, MaxConcurrent: 1}
		for _, step := range []struct {
			wait time.Duration
			want int
		}{{0, 30}, {time.Second, 0}, {1100 * time.Millisecond, 1}, {20 * time.Second, 10}, {time.Hour, 30}} {
			time.Sleep(step.wait)
			if got := admitted(&l, Key{}, limit, 100); got != step.want {
				t.Errorf("after %v: %d calls, want %d", step.wait, got, step.want)
			}
		}
		if _, err := l.Admit(Key{}, limit, 0); err == nil || !strings.Contains(err.Error(), "Retry in 2 s") {
			t.Errorf("want the time to wait, got %v", err)
		}
		time.Sleep(2 * time.Minute)
		if admitted(&l, Key{Subject: "new"}, limit, 1); len(l.buckets) != 1 {
			t.Errorf("%d buckets are kept, want the idle one gone", len(l.buckets))
		}
	})
}

func TestLimiters(t *testing.T) {
	for name, open := range map[string]func(*testing.T) Limiter{
		"local": func(*testing.T) Limiter { return new(Local) },
		"shared": func(t *testing.T) Limiter {
			store, err := state.Open(schema.NewSecret(testdb.Redis.Private(t).New(t).URL))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { store.Close() })
			return NewShared(store, zerolog.Nop())
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, limit := open(t), schema.RateLimit{PerMinute: 3, MaxConcurrent: 1}
			slot, err := l.Admit(Key{}, limit, time.Minute)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := l.Admit(Key{}, limit, time.Minute); err == nil || !strings.Contains(err.Error(), "concurrent") {
				t.Errorf("a second call at once: %v", err)
			}
			slot.Release()
			if got := admitted(l, Key{}, limit, 10); got != 2 {
				t.Errorf("%d more calls, want 2: a call refused for concurrency spends no token", got)
			}
			for _, other := range []Key{{Agent: "a"}, {Subject: "a"}, {Tool: "a"}} {
				if got := admitted(l, other, limit, 10); got != 3 {
					t.Errorf("%+v got %d calls, want a bucket of its own", other, got)
				}
			}
			if limit.PerMinute = 5; admitted(l, Key{}, limit, 10) != 2 {
				t.Error("a raised limit must give exactly the difference")
			}
		})
	}
}

func TestFairQueuesEachCallerApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, greedy := NewFair(4), Key{Agent: "greedy"}
		began := time.Now()
		var served atomic.Int64
		var calls sync.WaitGroup
		call := func(caller Key) {
			ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
			defer cancel()
			if f.Enter(ctx, caller) == nil {
				served.Add(1)
				time.Sleep(time.Second)
				f.Leave(caller)
			}
		}
		for range 20 {
			calls.Go(func() { call(greedy) })
		}
		synctest.Wait()
		if call(Key{Agent: "modest"}); time.Since(began) != time.Second {
			t.Error("the modest caller had to wait")
		}
		if calls.Wait(); served.Load() != 1+3*3 || len(f.callers) > 0 {
			t.Errorf("%d calls were served, and %d callers are still on record", served.Load(), len(f.callers))
		}
	})
}
