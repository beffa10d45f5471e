package brief

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeBytes holds a reply of the default limits.maxBytes. With the usual 64 KiB, both ends take turns several times for one.
const pipeBytes = 256 << 10

// widen does nothing to a socket, or past the user's limit on pipes.
func widen(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) })
	}
}
