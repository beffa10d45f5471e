package sqlsource

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/puddle/v2"
	"golang.org/x/sync/semaphore"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

// pool is a set of connections to one server, and the count of statements that run on it.
type pool struct {
	*puddle.Pool[Conn]
	running atomic.Int64
	watch   lineWatch
	turns   *semaphore.Weighted // nil unless the connections are another pool's
}

func newPool(size int, connect func(context.Context) (Conn, error)) *pool {
	// The pool calls these in goroutines of its own.
	construct := func(ctx context.Context) (conn Conn, err error) {
		defer contain.Panic(&err)
		return connect(ctx)
	}
	destroy := func(conn Conn) {
		defer contain.Panic(nil)
		conn.Close()
	}
	// NewPool fails only on a size below 1, which the schema rules out.
	conns, _ := puddle.NewPool(&puddle.Config[Conn]{Constructor: construct, Destructor: destroy, MaxSize: int32(size)})
	return &pool{Pool: conns, watch: lineWatch{connect: connect, lines: map[*Line]struct{}{}}}
}

// share returns a pool that uses up to size of p's connections at once.
func (p *pool) share(size int) *pool {
	return &pool{Pool: p.Pool, turns: semaphore.NewWeighted(int64(size))}
}

// warm opens a first connection in the background.
func (p *pool) warm(ctx context.Context) {
	if p.turns != nil || p.Stat().TotalResources() > 0 {
		return
	}
	// This starts a connection if none is idle, and does not wait for it.
	if conn, err := p.TryAcquire(ctx); err == nil {
		conn.ReleaseUnused()
	}
}

func (p *pool) dropIdle(longerThan time.Duration) {
	for _, conn := range p.AcquireAllIdle() {
		if conn.IdleDuration() >= longerThan {
			conn.Destroy()
		} else {
			conn.ReleaseUnused()
		}
	}
}

var errSilentServer = connectors.Errorf(connectors.Unavailable, "The database does not answer, and nothing was changed. Try again later.")

// with lends a connection to use. If the connection fails, as idle ones do when the database restarts,
// use runs again on a new one. So it must leave nothing behind when it fails in that way.
func (p *pool) with(ctx context.Context, use func(Conn) error) error {
	const tries = 3
	watched := true
	for try := 1; ; try++ {
		err := p.lend(ctx, watched, use)
		if err == nil {
			return nil
		}
		_, coded := errors.AsType[*connectors.Error](err)
		switch {
		case errors.Is(err, ErrSilent):
			p.Reset()
			return errSilentServer
		case errors.As(err, new(*Transient)) && try < tries:
			continue
		case errors.As(err, new(*ReadOnlyServer)) && try == 1:
			// After a failover, new connections lead to the new primary.
		case coded:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case try == tries:
			return connectors.Errorf(connectors.Unavailable, "The connection to the database failed, and nothing was changed: %v", err)
		}
		// Behind a proxy that passes for the server, the watch may be wrong. It is so at most once for a call.
		watched = watched && !errors.Is(err, errLost)
		p.Reset() // the others are as likely to be dead
	}
}

const (
	// A connection that has been idle for this long may have been forgotten by a NAT or a firewall.
	pingAfter   = time.Second
	pingTimeout = time.Second
)

func (p *pool) lend(ctx context.Context, watched bool, use func(Conn) error) error {
	if p.turns != nil {
		if err := p.turns.Acquire(ctx, 1); err != nil {
			return p.explainWait(ctx, err)
		}
		defer p.turns.Release(1)
	}
	lease, err := p.Acquire(ctx)
	if err != nil {
		return p.explainWait(ctx, err)
	}
	conn, sound := lease.Value(), false
	defer func() {
		if sound {
			lease.Release()
		} else {
			lease.Destroy()
		}
	}()
	remote, isRemote := conn.(Remote)
	if isRemote && lease.IdleDuration() > pingAfter {
		if err := ping(ctx, remote); err != nil {
			return err
		}
	}
	if isRemote && watched {
		p.watch.add(remote.Line())
		defer p.watch.remove(remote.Line())
	}
	err = use(conn)
	sound = !conn.Broken()
	return err
}

func ping(ctx context.Context, conn Remote) error {
	pinging, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if conn.Ping(pinging) == nil {
		return nil
	}
	if ctx.Err() == context.DeadlineExceeded {
		return ErrSilent
	}
	return errors.New("an idle connection does not answer")
}

// explainWait says why a call's time ran out before it had a connection.
func (p *pool) explainWait(ctx context.Context, err error) error {
	switch {
	case err != context.DeadlineExceeded || ctx.Err() == nil:
		return err
	case p.Stat().AcquiredResources() == 0:
		return ErrSilent
	}
	return connectors.Errorf(connectors.Timeout, "The call's time ran out while other statements used all connections. Try again when they have ended.")
}

// Transient is a refusal that the same read is unlikely to meet again, such as a standby's conflict with recovery.
type Transient struct{ Cause *connectors.Error }

func (e *Transient) Error() string { return e.Cause.Error() }
func (e *Transient) Unwrap() error { return e.Cause }

// ReadOnlyServer is a write's refusal by a server or an account that only reads. That may hold for this connection alone.
type ReadOnlyServer struct{ Message string }

func (e *ReadOnlyServer) Error() string { return e.Unwrap().Error() }
func (e *ReadOnlyServer) Unwrap() error {
	return connectors.Errorf(connectors.ForbiddenReadOnly, "The database takes no writes from this gateway: %s", e.Message)
}
