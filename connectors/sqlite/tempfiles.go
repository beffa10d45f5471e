package sqlite

import (
	"strconv"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// tempFiles is one connection's file system: the usual one, but temporary files grow only with permission.
type tempFiles struct {
	vfs.VFSFilename
	name  string
	bytes int64
	// permit is asked before the files grow to this size in all.
	permit func(bytes int64) bool
}

var fileSystems atomic.Int64

func newTempFiles(permit func(int64) bool) *tempFiles {
	t := &tempFiles{VFSFilename: vfs.Find("os").(vfs.VFSFilename), name: "mcpolyglot" + strconv.FormatInt(fileSystems.Add(1), 10), permit: permit}
	vfs.Register(t.name, t)
	return t
}

func (t *tempFiles) unregister() { vfs.Unregister(t.name) }

func (t *tempFiles) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := t.VFSFilename.OpenFilename(name, flags)
	if err == nil && name == nil {
		file = &tempFile{File: file, all: t}
	}
	return file, flags, err
}

type tempFile struct {
	vfs.File
	all     *tempFiles
	largest int64
}

func (f *tempFile) WriteAt(data []byte, offset int64) (int, error) {
	if growth := offset + int64(len(data)) - f.largest; growth > 0 {
		if !f.all.permit(f.all.bytes + growth) {
			return 0, sqlite3.FULL
		}
		f.largest += growth
		f.all.bytes += growth
	}
	return f.File.WriteAt(data, offset)
}

func (f *tempFile) Close() error {
	f.all.bytes -= f.largest
	f.largest = 0
	return f.File.Close()
}
