// Package brief makes reads and writes that cannot block without telling Go's scheduler of them.
//
// The scheduler hears of a system call so that its monitor thread can give the processor to another thread if the call blocks.
// A gateway is idle between any two steps of a call, so the monitor falls asleep and is woken at each step.
// On Linux that took a third of the CPU of a small read.
package brief

import (
	"io"
	"net"
	"os"
	"syscall"
)

// Conn returns conn with brief reads and writes, if it is a socket of package net.
func Conn(conn net.Conn) net.Conn {
	if socket, ok := conn.(socket); ok {
		return briefSocket{socket, streamOf(socket)}
	}
	return conn
}

// Pipe returns the reads and writes of a file that is in non-blocking mode.
func Pipe(file *os.File) io.ReadWriter {
	widen(file)
	return streamOf(file)
}

// descriptor is a file or a socket.
type descriptor interface {
	io.ReadWriter
	syscall.Conn
}

type socket interface {
	net.Conn
	syscall.Conn
	// CloseWrite lets net/http finish a reply before it closes on a client that is still sending.
	CloseWrite() error
}

type briefSocket struct {
	socket
	stream io.ReadWriter
}

func (s briefSocket) Read(p []byte) (int, error)  { return s.stream.Read(p) }
func (s briefSocket) Write(p []byte) (int, error) { return s.stream.Write(p) }

// Listener returns l with each connection passed through Conn.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return Conn(conn), err
}
