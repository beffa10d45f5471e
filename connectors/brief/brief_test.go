package brief

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func pair(t *testing.T) (client, server net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testdb.Require(t, err)
	defer listener.Close()
	client, err = net.Dial("tcp", listener.Addr().String())
	testdb.Require(t, err)
	server, err = Listener(listener).Accept()
	testdb.Require(t, err)
	t.Cleanup(func() {
		client.Close()
		server.Close()
	})
	return Conn(client), server
}

func TestMoreThanASocketHoldsArrivesWhole(t *testing.T) {
	client, server := pair(t)
	sent := make([]byte, 32<<20)
	rand.Read(sent)
	go func() {
		client.Write(sent)
		client.Close()
	}()
	received, err := io.ReadAll(server)
	if err != nil || !bytes.Equal(received, sent) {
		t.Errorf("got %d bytes, and %v", len(received), err)
	}
}

func TestAWaitingReadEndsAsItDoesOnTheSocket(t *testing.T) {
	for want, end := range map[error]func(net.Conn){
		os.ErrDeadlineExceeded: func(c net.Conn) { c.SetDeadline(time.Now()) },
		net.ErrClosed:          func(c net.Conn) { c.Close() },
	} {
		client, _ := pair(t)
		time.AfterFunc(20*time.Millisecond, func() { end(client) })
		_, err := client.Read(make([]byte, 1))
		failure, ok := errors.AsType[*net.OpError](err)
		if !ok || failure.Op != "read" || !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAWriteToAClosedPeerFails(t *testing.T) {
	client, server := pair(t)
	server.Close()
	if n, err := client.Write(make([]byte, 32<<20)); err == nil {
		t.Errorf("wrote %d bytes", n)
	}
}
