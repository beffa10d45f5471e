package reload

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// writers knows which files were written to and not closed since. The first half of a YAML
// file is often valid, and may lack the very lines that restrict, so only this tells it from the whole.
type writers struct {
	inotify int // -1 when the system has none to give
	writing map[int32]bool
}

func watchWriters() *writers {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &writers{inotify: fd}
}

func (w *writers) follow(files snapshot) {
	writing := map[int32]bool{}
	for path := range files {
		if watch, err := unix.InotifyAddWatch(w.inotify, path, unix.IN_MODIFY|unix.IN_CLOSE_WRITE); err == nil {
			writing[int32(watch)] = w.writing[int32(watch)]
		}
	}
	for watch := range w.writing {
		if _, kept := writing[watch]; !kept {
			unix.InotifyRmWatch(w.inotify, uint32(watch))
		}
	}
	w.writing = writing
}

func (w *writers) busy() bool {
	var event [unix.SizeofInotifyEvent]byte // the events of a file carry no name
	for {
		if n, _ := unix.Read(w.inotify, event[:]); n < len(event) {
			break
		}
		watch, mask := int32(binary.NativeEndian.Uint32(event[0:])), binary.NativeEndian.Uint32(event[4:])
		for followed := range w.writing {
			if followed == watch || mask&unix.IN_Q_OVERFLOW != 0 {
				w.writing[followed] = mask&unix.IN_MODIFY != 0
			}
		}
	}
	for _, writing := range w.writing {
		if writing {
			return true
		}
	}
	return false
}

func (w *writers) close() { unix.Close(w.inotify) }
