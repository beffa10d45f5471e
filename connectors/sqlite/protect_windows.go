package sqlite

import (
	"cmp"
	"unsafe"

	"golang.org/x/sys/windows"
)

// protect says whether whole pages may be read and written.
// It goes page by page, since one call cannot span the pieces in which the memory was allocated.
func protect(pages []byte, accessible bool) (err error) {
	var mode, previous uint32 = windows.PAGE_NOACCESS, 0
	if accessible {
		mode = windows.PAGE_READWRITE
	}
	for at := 0; at < len(pages); at += wasmPage {
		err = cmp.Or(err, windows.VirtualProtect(uintptr(unsafe.Pointer(&pages[at])), wasmPage, mode, &previous))
	}
	return err
}
