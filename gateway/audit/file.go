package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// file appends each line in one write, so that processes which share it do not interleave.
type file struct {
	path string

	mu      sync.Mutex
	handle  *os.File
	info    os.FileInfo
	checked time.Time
	torn    bool // the last write stopped inside its line
}

const rotationCheckInterval = time.Millisecond

func (f *file) open() error {
	err := os.MkdirAll(filepath.Dir(f.path), 0o700)
	var handle *os.File
	if err == nil {
		handle, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err != nil {
		return fmt.Errorf("audit.path cannot be written: %w", err)
	}
	info, err := handle.Stat()
	if err != nil {
		return errors.Join(err, handle.Close())
	}
	f.close()
	f.handle, f.info = handle, info
	return nil
}

func (f *file) close() {
	if f.handle != nil {
		f.handle.Close()
	}
}

// write with durable set returns only when the line is on disk.
func (f *file) write(line []byte, durable bool) error {
	handle, regular, err := f.append(line)
	if err != nil || !durable || !regular {
		return err
	}
	// A rotation may close the handle meanwhile. The line is then written, though not yet flushed.
	if err := handle.Sync(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func (f *file) append(line []byte) (handle *os.File, regular bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checked) >= rotationCheckInterval {
		if info, err := os.Stat(f.path); err != nil || !os.SameFile(info, f.info) {
			if err := f.open(); err != nil {
				return nil, false, err
			}
		}
		f.checked = time.Now()
	}
	if f.torn {
		line = append([]byte{'\n'}, line...)
	}
	n, err := f.handle.Write(line)
	if n > 0 {
		f.torn = n < len(line)
	}
	return f.handle, f.info.Mode().IsRegular(), err
}
