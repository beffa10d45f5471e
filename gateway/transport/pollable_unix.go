//go:build unix

package transport

import (
	"os"

	"golang.org/x/sys/unix"
)

// pollable returns a pipe or socket as a file that Go's poller waits on,
// so that one thread serves both the client and the database.
func pollable(file *os.File) (polled *os.File, restore func()) {
	info, err := file.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return file, func() {}
	}
	// The mode is shared with whatever else is open on the same socket, and os.Stdout expects to block.
	for _, other := range []*os.File{os.Stdout, os.Stderr} {
		if otherInfo, err := other.Stat(); err == nil && os.SameFile(info, otherInfo) {
			return file, func() {}
		}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file, func() {}
	}
	unix.SetNonblock(fd, true)
	polled = os.NewFile(uintptr(fd), file.Name())
	return polled, func() {
		polled.Close()
		unix.SetNonblock(int(file.Fd()), false)
	}
}
