//go:build unix

package transport

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/mcpolyglot/mcpolyglot/connectors/brief"
)

// pollable returns a pipe or socket as a file that Go's poller waits on,
// so that one thread serves both the client and the database.
func pollable(file, opposite *os.File) (polled io.ReadWriter, restore func()) {
	info, err := file.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return file, func() {}
	}
	// The mode is shared with whatever else is open on the same socket, which expects to block.
	for _, other := range []*os.File{opposite, os.Stderr} {
		if otherInfo, err := other.Stat(); err == nil && os.SameFile(info, otherInfo) {
			return file, func() {}
		}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file, func() {}
	}
	unix.SetNonblock(fd, true)
	duplicate := os.NewFile(uintptr(fd), file.Name())
	return brief.Pipe(duplicate), func() {
		duplicate.Close()
		unix.SetNonblock(int(file.Fd()), false)
	}
}
