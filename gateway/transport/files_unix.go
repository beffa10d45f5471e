//go:build unix

package transport

import (
	"math"
	"syscall"
)

const noFileLimit = math.MaxInt32 / 4

func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return noFileLimit
	}
	return int(min(limit.Cur, noFileLimit))
}
