package once

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var write = connectors.Idempotency{Fingerprint: [32]byte{1}, Window: time.Hour}

func mustClaim(t *testing.T, s Store, key Key, write connectors.Idempotency) Claim {
	t.Helper()
	claim, reply, err := s.Claim(t.Context(), key, write)
	if claim == nil {
		t.Fatalf("want the claim, got %v, %v", reply, err)
	}
	return claim
}

func shared(t *testing.T) Store {
	store, err := state.Open(schema.NewSecret(testdb.Redis.Private(t).New(t).URL))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return NewShared(store, zerolog.Nop())
}

func TestStores(t *testing.T) {
	for name, open := range map[string]func(*testing.T) Store{"local": func(*testing.T) Store { return new(Local) }, "shared": shared} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			mustClaim(t, s, Key{1}, write).Free()
			claim := mustClaim(t, s, Key{1}, write)

			impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, _, err := s.Claim(impatient, Key{1}, write); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a repeat must wait for the first call, got %v", err)
			}
			want := Reply{Payload: `{"n":1}`, Failed: true}
			time.AfterFunc(50*time.Millisecond, func() { claim.Done(want) })
			if _, reply, err := s.Claim(t.Context(), Key{1}, write); reply == nil || *reply != want {
				t.Errorf("want the first reply, got %v, %v", reply, err)
			}
			if _, _, err := s.Claim(t.Context(), Key{1}, connectors.Idempotency{Window: time.Hour}); err != errReused {
				t.Errorf("other arguments: %v", err)
			}

			mustClaim(t, s, Key{2}, write).Unknown()
			if _, _, err := s.Claim(t.Context(), Key{2}, write); err != errUnknown {
				t.Errorf("after an unknown outcome: %v", err)
			}

			brief := connectors.Idempotency{Window: 20 * time.Millisecond}
			mustClaim(t, s, Key{3}, brief).Done(want)
			time.Sleep(2 * brief.Window)
			mustClaim(t, s, Key{3}, brief).Free()
		})
	}
}

func TestOwnerThatStopsRenewing(t *testing.T) {
	s := shared(t)
	alive, stalled, committing := mustClaim(t, s, Key{0}, write), mustClaim(t, s, Key{1}, write), mustClaim(t, s, Key{2}, write)
	if err := committing.Committing(); err != nil {
		t.Fatal(err)
	}
	close(stalled.(*sharedClaim).ended)
	close(committing.(*sharedClaim).ended)

	defer mustClaim(t, s, Key{1}, write).Free()
	if stalled.Committing() == nil {
		t.Error("an owner whose key was taken over may still commit")
	}
	if _, _, err := s.Claim(t.Context(), Key{2}, write); err != errUnknown {
		t.Errorf("a key that was left while committing: %v", err)
	}
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if claim, _, _ := s.Claim(impatient, Key{0}, write); claim != nil {
		t.Error("a key was taken from an owner that renews it")
	}
	alive.Free()
}
