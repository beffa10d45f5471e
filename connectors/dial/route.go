// Package dial reaches a source's servers: directly or through SSH, with a password that may be short-lived.
package dial

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/brief"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// ConnectTimeout is how long a server has to let us in.
const ConnectTimeout = 5 * time.Second

// Timeout is how long opening a connection may take, with getting its password.
func Timeout(config schema.Connection) time.Duration {
	if config.PasswordCommand != nil {
		return commandWait + ConnectTimeout
	}
	return ConnectTimeout
}

// A Route is the way to one source's servers. Making one does no I/O.
type Route struct {
	config schema.Connection
	tunnel *tunnel // nil when the servers are dialled directly

	open    context.Context // ends at Close
	close   context.CancelFunc
	running sync.WaitGroup // password commands

	// Lookup resolves a name. Tests replace it.
	Lookup func(ctx context.Context, host string) ([]string, error)
}

// NewRoute makes a source's route.
func NewRoute(config schema.Connection) *Route {
	r := &Route{config: config, Lookup: net.DefaultResolver.LookupHost}
	r.open, r.close = context.WithCancel(context.Background())
	if config.SSH != nil {
		r.tunnel = newTunnel(r.open, config.SSH)
	}
	return r
}

// Close ends the tunnel and any password command.
func (r *Route) Close() {
	r.close()
	r.running.Wait()
}

// Tunnelled reports whether connections go through SSH.
func (r *Route) Tunnelled() bool { return r.tunnel != nil }

// Addresses are where one host is. The choice of TLS rests on them, so they are what must be dialled, and not the name again.
type Addresses []string

// Resolve returns a host's addresses. Through a tunnel that is the name itself, which the far end resolves.
func (r *Route) Resolve(ctx context.Context, host string) (Addresses, error) {
	if _, err := netip.ParseAddr(host); err == nil || r.tunnel != nil {
		return Addresses{host}, nil
	}
	return r.Lookup(ctx, host)
}

// Public reports whether any of them lies outside this machine and the private networks.
func (a Addresses) Public() bool {
	return slices.ContainsFunc(a, func(address string) bool { return !schema.IsPrivateHost(address) })
}

// DialContext opens a TCP connection or a Unix socket.
func (r *Route) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if r.tunnel != nil {
		return r.tunnel.dial(ctx, address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return brief.Conn(conn), err
}

// DialFirst connects to the first address that answers. Its error is the first one's.
func (r *Route) DialFirst(ctx context.Context, addresses Addresses, port string) (net.Conn, error) {
	var first error
	for i, address := range addresses {
		attempt, cancel := context.WithTimeout(ctx, Share(ctx, len(addresses)-i))
		conn, err := r.DialContext(attempt, "tcp", net.JoinHostPort(address, port))
		cancel()
		if err == nil {
			return conn, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// Share divides the time that is left among attempts, so that a silent server leaves some to the next.
func Share(ctx context.Context, attempts int) time.Duration {
	left := time.Minute
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	return max(left/time.Duration(max(attempts, 1)), time.Millisecond)
}
