package limit

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// admitScript is Local.Admit, on the store's clock. A slot expires, in case its replica dies.
// It returns 0 to admit, -1 when no slot is free, and else the milliseconds until there is a token.
const admitScript = `
local bucket, slots, withdrawn = KEYS[1], KEYS[2], KEYS[3]
local size, most, slot, timeout = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if redis.call('ZSCORE', slots, slot) or redis.call('EXISTS', withdrawn) == 1 then return 0 end
redis.call('ZREMRANGEBYSCORE', slots, '-inf', now)
if redis.call('ZCARD', slots) >= most then return -1 end
local last = redis.call('HMGET', bucket, 'spent', 'updated')
local elapsed = math.max(0, now - (tonumber(last[2]) or now))
local spent = math.max(0, math.min(tonumber(last[1]) or 0, size) - elapsed * size / 60000)
if spent + 1 > size then return math.ceil((spent + 1 - size) * 60000 / size) end
redis.call('HSET', bucket, 'spent', spent + 1, 'updated', now)
redis.call('PEXPIRE', bucket, 60000)
redis.call('ZADD', slots, now + timeout, slot)
redis.call('PEXPIRE', slots, 120000)
return 0`

const retryInterval = time.Second

const releaseScript = `return redis.call('ZREM', KEYS[1], ARGV[1])`

// Shared keeps one limit for all replicas. While the store is down, each replica keeps its own.
type Shared struct {
	store          *state.Store
	log            zerolog.Logger
	admit, release *redis.Script
	local          Local
	strays         strays
	retryAt        atomic.Pointer[time.Time] // nil while the store is up
}

// NewShared does no I/O.
func NewShared(store *state.Store, log zerolog.Logger) *Shared {
	return &Shared{store: store, log: log, admit: redis.NewScript(3, admitScript), release: redis.NewScript(1, releaseScript)}
}

// Up reports whether the store answered when it was last asked.
func (s *Shared) Up() bool { return s.retryAt.Load() == nil }

// Admit implements Limiter.
func (s *Shared) Admit(key Key, limit schema.RateLimit, timeout time.Duration) (Slot, error) {
	// One call in each interval finds out whether the store is back.
	if at := s.retryAt.Load(); at != nil && (time.Now().Before(*at) || !s.retryAt.CompareAndSwap(at, new(time.Now().Add(retryInterval)))) {
		return s.local.Admit(key, limit, timeout)
	}
	name := fmt.Sprintf("{%s/%s/%s}", key.Agent, key.Tool, key.Subject)
	slot := sharedSlot{limiter: s, key: state.Prefix + "slots:" + name, id: rand.Text(), expires: time.Now().Add(timeout)}
	if err := s.withdrawStrays(); err != nil {
		s.note(err)
		return s.local.Admit(key, limit, timeout)
	}
	wait, err := redis.Int(s.store.Run(s.admit, state.Prefix+"rate:"+name, slot.key, slot.withdrawnKey(),
		limit.PerMinute, limit.MaxConcurrent, slot.id, timeout.Milliseconds()))
	s.note(err)
	switch {
	case err != nil:
		s.addStray(slot) // the store may run the script yet
		return s.local.Admit(key, limit, timeout)
	case wait < 0:
		return nil, tooManyAtOnce(limit)
	case wait > 0:
		return nil, tooOften(limit, float64(wait)/1000)
	}
	return slot, nil
}

func (s *Shared) note(err error) {
	if err == nil && s.retryAt.Swap(nil) != nil {
		s.log.Info().Msg("state.recovered")
	} else if err != nil && s.retryAt.Swap(new(time.Now().Add(retryInterval))) == nil {
		s.log.Error().Err(err).Msg("state.unavailable")
	}
}

type sharedSlot struct {
	limiter *Shared
	key, id string
	expires time.Time
}

func (s sharedSlot) withdrawnKey() string { return s.key + ":withdrawn:" + s.id }

func (s sharedSlot) Release() {
	_, err := s.limiter.store.Run(s.limiter.release, s.key, s.id)
	s.limiter.note(err)
	if err != nil {
		s.limiter.addStray(s)
	}
}
