// Package state keeps records that outlive a process: in a SQLite file, or in the Redis or Valkey server that replicas share.
package state

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"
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
type Store struct {
	pool *redis.Pool
	// era counts failures. A connection from before the latest is as likely to be dead, or to lead to a demoted primary.
	era atomic.Int64
}

type connection struct {
	redis.Conn
	era int64
}

var errOutlived = errors.New("the connection was opened before the last failure")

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
	s := new(Store)
	s.pool = &redis.Pool{MaxIdle: maxConnections, MaxActive: maxConnections, Wait: true, IdleTimeout: 5 * time.Minute}
	s.pool.DialContext = func(ctx context.Context) (redis.Conn, error) {
		era := s.era.Load()
		conn, err := redis.DialURLContext(ctx, address, redis.DialReadTimeout(timeout), redis.DialWriteTimeout(timeout), redis.DialTLSHandshakeTimeout(timeout))
		if err != nil {
			return nil, err
		}
		return connection{conn, era}, nil
	}
	s.pool.TestOnBorrow = func(conn redis.Conn, _ time.Time) error {
		if conn.(connection).era != s.era.Load() {
			return errOutlived
		}
		return nil
	}
	return s, nil
}

// Run runs a script, which must be safe to repeat: when a connection turns out dead or demoted, it is tried on a new one.
func (s *Store) Run(script *redis.Script, keysAndArgs ...any) (reply any, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for range 2 {
		conn, unreachable := s.pool.GetContext(ctx)
		if unreachable != nil {
			return nil, unreachable
		}
		reply, err = script.Do(conn, keysAndArgs...)
		usable := conn.Err() == nil && !fromReplica(err)
		conn.Close()
		if usable {
			break
		}
		s.era.Add(1)
	}
	return reply, err
}

// fromReplica looks at the whole message, since older servers wrap the error of a script's command in their own.
func fromReplica(err error) bool {
	refusal, ok := errors.AsType[redis.Error](err)
	return ok && (strings.Contains(string(refusal), "READONLY") || strings.Contains(string(refusal), "MASTERDOWN"))
}

// Close closes the connections.
func (s *Store) Close() error { return s.pool.Close() }
