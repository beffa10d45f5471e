package testdb

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Proxy stands between the gateway and a server on loopback, and fails as a network does.
type Proxy struct {
	Addr     string
	listener net.Listener

	mu      sync.Mutex
	target  string
	links   []*link
	frozen  bool
	trigger []byte
}

// A link is one connection through the proxy. Once it is lost, nothing passes and neither end is told.
type link struct {
	client, server net.Conn
	lost           atomic.Bool
}

// NewProxy relays to the address until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Require(t, err)
	p := &Proxy{Addr: listener.Addr().String(), listener: listener, target: target}
	t.Cleanup(p.Close)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relay(client)
		}
	}()
	return p
}

func (p *Proxy) relay(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	l := &link{client: client, server: server}
	l.lost.Store(p.frozen)
	p.links = append(p.links, l)
	go p.forward(l, client, server)
	go p.forward(l, server, client)
}

func (p *Proxy) forward(l *link, from, to net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if from == l.client && p.triggeredBy(buffer[:n]) {
			p.Freeze()
		}
		if l.lost.Load() {
			if err != nil {
				return
			}
			continue
		}
		to.Write(buffer[:n])
		if err != nil {
			l.close()
			return
		}
	}
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

func (p *Proxy) triggeredBy(sent []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trigger != nil && bytes.Contains(sent, p.trigger)
}

// Forget silently drops the connections that are open, as a NAT does. New ones work.
func (p *Proxy) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.lost.Store(true)
	}
}

// Drop closes the connections that are open. New ones work.
func (p *Proxy) Drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.close()
	}
}

// Close is Drop, and new connections are refused.
func (p *Proxy) Close() {
	p.listener.Close()
	p.Drop()
}

// Freeze is Forget, and new connections get no answer either until Thaw.
func (p *Proxy) Freeze() {
	p.mu.Lock()
	p.frozen = true
	p.mu.Unlock()
	p.Forget()
}

// FreezeAt freezes the proxy when a client sends this text, which does not arrive.
func (p *Proxy) FreezeAt(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trigger = []byte(text)
}

// Thaw lets new connections through again.
func (p *Proxy) Thaw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen, p.trigger = false, nil
}

// Retarget sends new connections to another server, as a failover does. The open ones stay.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}
