package once

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func write(key byte) Write {
	return Write{Key: [32]byte{key}, Fingerprint: [32]byte{1, 0xff}, Window: time.Hour}
}

func mustTake(t *testing.T, records state.Records, write Write) *Claim {
	t.Helper()
	claim, reply, err := Take(t.Context(), records, write)
	if claim == nil {
		t.Fatalf("want the claim, got %v, %v", reply, err)
	}
	return claim
}

func openRedis(t *testing.T) *state.Store {
	store, err := state.Open(schema.NewSecret(testdb.Redis.Private(t).New(t).URL))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func eachStore(t *testing.T, test func(*testing.T, state.Records)) {
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "state.db")
		file := state.NewFile(func() (string, error) { return path, nil })
		defer file.Close()
		test(t, file)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, openRedis(t))
	})
}

func TestAKeyWritesOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Records) {
		mustTake(t, s, write(1)).Free()
		claim := mustTake(t, s, write(1))

		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, _, err := Take(impatient, s, write(1)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a repeat must wait for the first call, got %v", err)
		}
		want := Reply{Payload: `{"n":1}`, Failed: true}
		time.AfterFunc(50*time.Millisecond, func() { claim.Done(want) })
		if _, reply, err := Take(t.Context(), s, write(1)); reply == nil || *reply != want {
			t.Errorf("want the first reply, got %v, %v", reply, err)
		}
		if _, _, err := Take(t.Context(), s, Write{Key: [32]byte{1}, Window: time.Hour}); err != ErrReused {
			t.Errorf("other arguments: %v", err)
		}

		mustTake(t, s, write(2)).Unknown()
		if _, _, err := Take(t.Context(), s, write(2)); err != ErrUnknown {
			t.Errorf("after an unknown outcome: %v", err)
		}

		brief := Write{Key: [32]byte{3}, Window: 20 * time.Millisecond}
		mustTake(t, s, brief).Done(want)
		time.Sleep(2 * brief.Window)
		mustTake(t, s, brief).Free()
	})
}

func TestOwnerThatStopsRenewing(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Records) {
		alive, committing, stalled := mustTake(t, s, write(0)), mustTake(t, s, write(2)), mustTake(t, s, write(1))
		if err := committing.Committing(); err != nil {
			t.Fatal(err)
		}
		close(stalled.ended)
		close(committing.ended)

		defer mustTake(t, s, write(1)).Free()
		if stalled.Committing() == nil {
			t.Error("an owner whose key was taken over may still commit")
		}
		if _, _, err := Take(t.Context(), s, write(2)); err != ErrUnknown {
			t.Errorf("a key that was left while committing: %v", err)
		}
		impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if claim, _, _ := Take(impatient, s, write(0)); claim != nil {
			t.Error("a key was taken from an owner that renews it")
		}
		alive.Free()
	})
}

func TestKeysOfFormat1InRedis(t *testing.T) {
	store := openRedis(t)
	put := redis.NewScript(1, `
		local now = redis.call('TIME')[1] * 1000
		redis.call('HSET', KEYS[1], 'owner', 'X', 'state', ARGV[1], 'until', now - 1, 'fingerprint', ARGV[2], 'expires', now + 60000, 'payload', '{"n":1}', 'failed', 'false')
		return redis.call('PEXPIRE', KEYS[1], 60000)`)
	fingerprint := write(0).Fingerprint
	for key, stage := range map[string]string{"01": "done", "02": "committing", "03": "unknown", "04": "running"} {
		if _, err := store.Run(put, "mcpolyglot:once:"+key+strings.Repeat("00", 31), stage, fingerprint[:]); err != nil {
			t.Fatal(err)
		}
	}
	if _, reply, err := Take(t.Context(), store, write(1)); reply == nil || *reply != (Reply{Payload: `{"n":1}`}) {
		t.Errorf("done: %v, %v", reply, err)
	}
	for _, key := range []byte{2, 3} {
		if _, _, err := Take(t.Context(), store, write(key)); err != ErrUnknown {
			t.Errorf("key %d: %v", key, err)
		}
	}
	mustTake(t, store, write(4)).Free()
}
