package mongo

import (
	"context"
	"errors"
	"sync"
	"time"

	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
)

// A pool is one client of the driver, opened on first use.
type pool struct {
	*server
	// idle is how long it stays open with no call; 0 means for ever.
	idle time.Duration

	mu       sync.Mutex
	client   *client
	users    int
	timer    *time.Timer
	released time.Time
	// refusedAt is when the server last refused the password.
	refusedAt time.Time
}

type client struct {
	*driver.Client
	options *options.ClientOptions
}

func (p *pool) acquire(ctx context.Context) (*client, error) {
	p.mu.Lock()
	since := time.Now().Add(-dial.PasswordLife)
	if p.refusedAt.After(since) {
		since = p.refusedAt
	}
	if open := p.client; open != nil {
		p.users++
		p.mu.Unlock()
		return open, nil
	}
	p.mu.Unlock() // a password command or a name server may take longer than other callers can wait
	opts, err := p.clientOptions(ctx, since)
	if err != nil {
		return nil, connectors.Errorf(connectors.Unavailable, "The source %q cannot be reached: %v", p.source.ID, err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.client == nil {
		connected, err := driver.Connect(opts)
		if err != nil {
			return nil, connectors.Errorf(connectors.Unavailable, "The url of the source %q cannot be used: %s", p.source.ID, p.describe(err, opts))
		}
		p.client = &client{connected, opts}
	}
	p.users++
	return p.client, nil
}

// retireIfUseless reports whether err calls for a new client. A client keeps its password, which a command may renew;
// and if one of its connections is lost, the others are as likely to be. It is closed once its calls have had their time.
func (p *pool) retireIfUseless(c *client, err error) bool {
	_, refused := errors.AsType[*auth.Error](err)
	renewable := refused && p.source.Connection.PasswordCommand != nil
	if !renewable && !errors.Is(err, errLost) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.client != c {
		return true
	}
	p.client = nil
	if refused {
		p.refusedAt = time.Now()
	}
	time.AfterFunc(p.source.Limits.Timeout, contain.Func(c.disconnect))
	return true
}

// wasIdle reports whether the one call that has acquired the pool is the first in a while.
func (p *pool) wasIdle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.users == 1 && !p.released.IsZero() && time.Since(p.released) > pingAfter
}

func (p *pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.released = time.Now()
	if p.users--; p.users > 0 || p.idle == 0 {
		return
	}
	if p.timer == nil {
		p.timer = time.AfterFunc(p.idle, contain.Func(p.closeIfUnused))
	} else {
		p.timer.Reset(p.idle)
	}
}

func (p *pool) closeIfUnused() {
	p.mu.Lock()
	unused := p.client
	if p.users > 0 || unused == nil {
		p.mu.Unlock()
		return
	}
	p.client = nil
	p.mu.Unlock()
	unused.disconnect()
}

func (c *client) disconnect() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Disconnect(ctx) // the server ends what is left when the connections drop
}
