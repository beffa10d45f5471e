//go:build unix

package sqlite

import "golang.org/x/sys/unix"

// protect says whether whole pages may be read and written.
func protect(pages []byte, accessible bool) error {
	if accessible {
		return unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE)
	}
	return unix.Mprotect(pages, unix.PROT_NONE)
}
