// Package state connects to the Redis or Valkey server that replicas share.
package state

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Prefix starts every key that we store.
const Prefix = "mcpolyglot:"

// timeout is short, since every call waits for the store and can do without it.
const timeout = 500 * time.Millisecond

const maxConnections = 32

// Store is a pool of connections to the server.
type Store struct{ pool *redis.Pool }

// Open does no I/O.
func Open(secret schema.Secret) (*Store, error) {
	address := secret.Reveal()
	if rest, ok := strings.CutPrefix(address, "valkey"); ok {
		address = "redis" + rest
	}
	// An @ beyond the host means a password that was not encoded, which later errors would quote.
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("state.url is not valid: write redis://[user:password@]host:port/db or rediss://..., with the password percent-encoded")
	}
	return &Store{&redis.Pool{MaxIdle: maxConnections, MaxActive: maxConnections, Wait: true, IdleTimeout: 5 * time.Minute,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialURLContext(ctx, address, redis.DialReadTimeout(timeout), redis.DialWriteTimeout(timeout), redis.DialTLSHandshakeTimeout(timeout))
		}}}, nil
}

// Run runs a script, which must be safe to repeat: when a connection turns out dead, it is tried on another.
func (s *Store) Run(script *redis.Script, keysAndArgs ...any) (reply any, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for dead := true; dead; {
		conn, unreachable := s.pool.GetContext(ctx)
		if unreachable != nil {
			return nil, unreachable
		}
		reply, err = script.Do(conn, keysAndArgs...)
		dead = conn.Err() != nil && ctx.Err() == nil
		conn.Close()
	}
	return reply, err
}

// Close closes the connections.
func (s *Store) Close() error { return s.pool.Close() }
