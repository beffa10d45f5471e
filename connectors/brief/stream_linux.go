package brief

import (
	"io"
	"sync"
	"syscall"
	"unsafe"
)

// A stream waits in Go's poller as its descriptor does, so deadlines and Close work as before.
// It leaves every failure, and the end of the input, for the descriptor to meet again and put into its usual words.
type stream struct {
	descriptor
	raw              syscall.RawConn
	reading, writing transfer
}

// A transfer holds the arguments and result of one system call, so that making it allocates nothing.
type transfer struct {
	sync.Mutex
	trap    uintptr
	data    []byte
	moved   int
	attempt func(fd uintptr) (done bool)
}

func streamOf(d descriptor) io.ReadWriter {
	raw, err := d.SyscallConn()
	if err != nil {
		return d
	}
	s := &stream{descriptor: d, raw: raw}
	s.reading.trap, s.reading.attempt = syscall.SYS_READ, s.reading.try
	s.writing.trap, s.writing.attempt = syscall.SYS_WRITE, s.writing.try
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if n := s.reading.move(p, s.raw.Read); n > 0 {
		return n, nil
	}
	return s.descriptor.Read(p)
}

func (s *stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	n := s.writing.move(p, s.raw.Write)
	if n == len(p) {
		return n, nil
	}
	rest, err := s.descriptor.Write(p[n:])
	return n + rest, err
}

func (t *transfer) move(data []byte, whenReady func(func(fd uintptr) bool) error) int {
	if len(data) == 0 {
		return 0
	}
	t.data, t.moved = data, 0
	whenReady(t.attempt)
	t.data = nil
	return t.moved
}

func (t *transfer) try(fd uintptr) (done bool) {
	var n uintptr
	var errno syscall.Errno
	if monitor.isNear() {
		n, _, errno = syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(&t.data[0])), uintptr(len(t.data)))
	} else {
		n, _, errno = syscall.Syscall(t.trap, fd, uintptr(unsafe.Pointer(&t.data[0])), uintptr(len(t.data)))
	}
	if errno == 0 {
		t.moved = int(n)
	}
	return errno != syscall.EAGAIN
}
