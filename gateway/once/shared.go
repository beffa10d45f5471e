package once

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
)

// A key goes running → committing → done, and its owner renews a lease meanwhile. When the lease of a
// running key ends, another replica takes the key over: the first can no longer reach committing, so
// it cannot commit. When the lease of a committing key ends, nobody knows what happened.
const (
	lease        = 3 * time.Second
	pollInterval = 25 * time.Millisecond

	scriptStart = `
local key, owner, lease = KEYS[1], ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local held = redis.call('HMGET', key, 'owner', 'state', 'until', 'fingerprint', 'expires', 'payload', 'failed')
local state, lapsed = held[2], held[3] and tonumber(held[3]) < now`

	claimScript = scriptStart + `
if held[1] == owner or not state or state == 'running' and lapsed then
  redis.call('HSET', key, 'owner', owner, 'state', 'running', 'until', now + lease, 'fingerprint', ARGV[3], 'expires', now + ARGV[4])
  redis.call('PEXPIRE', key, math.max(tonumber(ARGV[4]), lease))
  return {'claimed'}
end
if held[4] ~= ARGV[3] then return {'reused'} end
if state == 'committing' and lapsed then return {'unknown'} end
return {state, held[6] or '', held[7] or ''}`

	// advanceScript moves the owner's key to a state. With no state it only renews the lease.
	advanceScript = scriptStart + `
if held[1] ~= owner then return 0 end
local to = ARGV[3]
if to == 'free' then return redis.call('DEL', key) end
if to ~= '' then redis.call('HSET', key, 'state', to, 'payload', ARGV[4], 'failed', ARGV[5]) state = to end
redis.call('HSET', key, 'until', now + lease)
redis.call('PEXPIREAT', key, state == 'done' and held[5] or math.max(tonumber(held[5]), now + lease))
return 1`
)

var errStoreDown = connectors.Errorf(connectors.Unavailable,
	"The store of idempotency keys cannot be reached, so nothing was written. Retry later with the same idempotencyKey.")

// Shared keeps the keys for all replicas.
type Shared struct {
	store          *state.Store
	log            zerolog.Logger
	claim, advance *redis.Script
}

// NewShared does no I/O.
func NewShared(store *state.Store, log zerolog.Logger) *Shared {
	return &Shared{store, log, redis.NewScript(1, claimScript), redis.NewScript(1, advanceScript)}
}

// Claim implements Store.
func (s *Shared) Claim(ctx context.Context, key Key, write connectors.Idempotency) (Claim, *Reply, error) {
	c := &sharedClaim{Shared: s, key: state.Prefix + "once:" + hex.EncodeToString(key[:]), owner: rand.Text()}
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		answer, err := redis.Strings(s.store.Run(s.claim, c.key, c.owner, lease.Milliseconds(), write.Fingerprint[:], write.Window.Milliseconds()))
		if err != nil {
			s.log.Error().Err(err).Msg("state.unavailable")
			return nil, nil, errStoreDown
		}
		switch answer[0] {
		case "claimed":
			c.ended = make(chan struct{})
			go c.renew()
			return c, nil, nil
		case "done":
			return nil, &Reply{Payload: answer[1], Failed: answer[2] == "true"}, nil
		case "reused":
			return nil, nil, errReused
		case "unknown":
			return nil, nil, errUnknown
		}
	}
	return nil, nil, ctx.Err()
}

type sharedClaim struct {
	*Shared
	key   string
	owner string
	ended chan struct{}
}

func (c *sharedClaim) moveTo(state string, reply Reply) (held bool) {
	held, err := redis.Bool(c.store.Run(c.advance, c.key, c.owner, lease.Milliseconds(), state, reply.Payload, strconv.FormatBool(reply.Failed)))
	if err != nil {
		c.log.Error().Err(err).Msg("state.unavailable")
	}
	return held
}

func (c *sharedClaim) renew() {
	for tick := time.Tick(lease / 3); ; {
		select {
		case <-tick:
			c.moveTo("", Reply{})
		case <-c.ended:
			return
		}
	}
}

func (c *sharedClaim) Committing() error {
	if !c.moveTo("committing", Reply{}) {
		return errStoreDown
	}
	return nil
}

func (c *sharedClaim) Done(reply Reply) { c.end("done", reply) }
func (c *sharedClaim) Free()            { c.end("free", Reply{}) }
func (c *sharedClaim) Unknown()         { c.end("unknown", Reply{}) }

func (c *sharedClaim) end(state string, reply Reply) {
	close(c.ended)
	c.moveTo(state, reply)
}
