package dial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/singleflight"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	keepAliveInterval = 2 * time.Second
	// silenceLimit is how long the SSH server may send nothing, keep-alives unanswered, before it counts as gone.
	silenceLimit     = 4 * keepAliveInterval
	handshakeTimeout = 15 * time.Second
)

// A tunnel is one SSH connection that carries all of a source's connections. It opens on first use, and again after a drop.
type tunnel struct {
	config  *schema.SSH
	address string
	open    context.Context

	opening singleflight.Group
	client  atomic.Pointer[ssh.Client]
}

func newTunnel(open context.Context, config *schema.SSH) *tunnel {
	return &tunnel{config: config, address: net.JoinHostPort(config.Host, strconv.Itoa(config.Port)), open: open}
}

// dial takes a host and port, or the path of a socket, as the SSH server sees them.
func (t *tunnel) dial(ctx context.Context, address string) (net.Conn, error) {
	network := "tcp"
	if strings.HasPrefix(address, "/") {
		network = "unix"
	}
	for retried := false; ; retried = true {
		client, err := t.current(ctx)
		if err != nil {
			return nil, fmt.Errorf("ssh to %s: %w", t.address, err)
		}
		channel, err := client.DialContext(ctx, network, address)
		if err == nil {
			return withDeadlines(channel, address), nil
		}
		_, refused := errors.AsType[*ssh.OpenChannelError](err)
		if refused || retried || ctx.Err() != nil {
			return nil, fmt.Errorf("the SSH server %s cannot reach %s: %w", t.address, address, err)
		}
		t.drop(client)
	}
}

func (t *tunnel) current(ctx context.Context) (*ssh.Client, error) {
	if client := t.client.Load(); client != nil {
		return client, nil
	}
	select {
	case result := <-t.opening.DoChan("", func() (any, error) { return t.connect() }):
		return result.Val.(*ssh.Client), result.Err
	case <-ctx.Done():
		return nil, errors.New("the server has not answered in time")
	}
}

func (t *tunnel) connect() (client *ssh.Client, err error) {
	defer contain.Panic(&err)
	if client := t.client.Load(); client != nil {
		return client, nil
	}
	ctx, cancel := context.WithTimeout(t.open, handshakeTimeout)
	defer cancel()
	config, err := clientConfig(ctx, t.config, t.address)
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", t.address)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { socket.Close() })
	defer keep()
	conn, channels, requests, err := ssh.NewClientConn(impatient{socket}, t.address, config)
	if err != nil {
		return nil, err
	}
	client = ssh.NewClient(conn, channels, requests)
	t.client.Store(client)
	contain.Go(func() { t.keepAlive(client) })
	return client, nil
}

// keepAlive runs until the client fails or the route closes.
func (t *tunnel) keepAlive(client *ssh.Client) {
	defer t.drop(client)
	defer context.AfterFunc(t.open, func() { client.Close() })()
	for {
		if _, _, err := client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			return
		}
		time.Sleep(keepAliveInterval)
	}
}

func (t *tunnel) drop(client *ssh.Client) {
	t.client.CompareAndSwap(client, nil)
	client.Close()
}

// impatient fails a read after silenceLimit, which ends the SSH connection and all that it carries.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	c.SetReadDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Read(p)
}

// withDeadlines puts a pipe before an SSH channel, which has no deadlines. Drivers stop a statement by them.
func withDeadlines(channel net.Conn, address string) net.Conn {
	near, far := net.Pipe()
	relay := func(to, from net.Conn) {
		defer to.Close()
		io.Copy(to, from) // either end learns of a failure from its own next read
	}
	contain.Go(func() { relay(channel, far) })
	contain.Go(func() { relay(far, channel) })
	return tunnelled{near, farAddress(address)}
}

// tunnelled names the database as its remote end, which is where Postgres's driver sends a cancel request.
type tunnelled struct {
	net.Conn
	remote farAddress
}

func (c tunnelled) RemoteAddr() net.Addr { return c.remote }

type farAddress string

func (farAddress) Network() string  { return "ssh" }
func (a farAddress) String() string { return string(a) }
