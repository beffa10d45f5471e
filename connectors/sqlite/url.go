package sqlite

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// uriOf returns the URI by which SQLite opens a source's file.
func uriOf(source *schema.Source, vfs string) string {
	location := url.URL{Path: filepath.ToSlash(filepath.Clean(source.URL.Reveal()))}
	uri := "file:" + location.EscapedPath() + "?vfs=" + vfs
	if source.Connection.File.Immutable {
		uri += "&immutable=1"
	}
	return uri
}

// explainOpening names the usual cause when a file that exists cannot be read. Taking it for immutable unasked
// would give wrong rows as soon as another user wrote to it.
func explainOpening(path string, err error) error {
	blocked := errors.Is(err, sqlite3.CANTOPEN) || errors.Is(err, sqlite3.READONLY) || errors.Is(err, sqlite3.IOERR)
	if !blocked || !usesWAL(path) {
		return err
	}
	return fmt.Errorf("%w. Its file is in WAL mode, which needs -wal and -shm files beside it. "+
		"Make the folder writable, or if nothing changes the file, write its url as file:PATH?immutable=1", err)
}

// usesWAL reads the file format's read version.
func usesWAL(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header [20]byte
	_, err = io.ReadFull(file, header[:])
	return err == nil && header[19] == 2
}
