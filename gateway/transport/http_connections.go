package transport

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connections bounds the open connections. Nobody is known before a request is read, so at the bound
// a new connection takes the place of the one that has gone longest without an authenticated request.
type connections struct {
	most  int
	clock atomic.Int64 // orders uses

	mu   sync.Mutex
	open map[net.Conn]*connection
}

type connection struct {
	requests atomic.Int32
	lastUsed atomic.Int64
}

type connectionKey struct{}

func newConnections(most int) *connections {
	return &connections{most: most, open: map[net.Conn]*connection{}}
}

// accepted is the server's ConnContext.
func (cs *connections) accepted(ctx context.Context, conn net.Conn) context.Context {
	c := new(connection)
	c.lastUsed.Store(cs.clock.Add(1))
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[conn] = c
	if len(cs.open) > cs.most {
		cs.closeLeastUsed()
	}
	return context.WithValue(ctx, connectionKey{}, c)
}

// closeLeastUsed always finds one, if only the connection that was just accepted.
func (cs *connections) closeLeastUsed() {
	var oldest net.Conn
	for conn, c := range cs.open {
		if c.requests.Load() > 0 {
			continue
		}
		if oldest == nil || c.lastUsed.Load() < cs.open[oldest].lastUsed.Load() {
			oldest = conn
		}
	}
	delete(cs.open, oldest)
	if secure, ok := oldest.(*tls.Conn); ok {
		oldest = secure.NetConn() // closing TLS itself may wait for the peer
	}
	oldest.Close()
}

// changed is the server's ConnState.
func (cs *connections) changed(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		delete(cs.open, conn)
	}
}

// pin keeps a request's connection open until unpin.
func (cs *connections) pin(r *http.Request) *connection {
	c, _ := r.Context().Value(connectionKey{}).(*connection)
	if c != nil {
		c.requests.Add(1)
	}
	return c
}

func (cs *connections) unpin(c *connection) {
	if c != nil {
		c.lastUsed.Store(cs.clock.Add(1))
		c.requests.Add(-1)
	}
}
