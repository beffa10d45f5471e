// Package state connects to the Redis or Valkey server that replicas share.
package state

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Prefix starts every key that we store.
const Prefix = "mcpolyglot:"

// timeout is short, since every call waits for the store and can do without it.
const timeout = 500 * time.Millisecond

// Open does no I/O.
func Open(url schema.Secret) (*redis.Client, error) {
	address := url.Reveal()
	if rest, ok := strings.CutPrefix(address, "valkey"); ok {
		address = "redis" + rest
	}
	options, err := redis.ParseURL(address)
	if err != nil { // its text quotes the URL
		return nil, errors.New("state.url is not valid: write redis://[user:password@]host:port/db or rediss://..., with the password percent-encoded")
	}
	for _, limit := range []*time.Duration{&options.DialTimeout, &options.ReadTimeout, &options.WriteTimeout, &options.PoolTimeout} {
		if *limit == 0 {
			*limit = timeout
		}
	}
	options.MaxRetries, options.DialerRetries = 1, 1
	options.DisableIdentity = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	redis.SetLogger(silent{})
	return redis.NewClient(options), nil
}

// silent stands in for the client's plain-text logger. We log its failures where we meet them.
type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}
