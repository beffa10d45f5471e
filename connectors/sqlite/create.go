package sqlite

import (
	"errors"

	"github.com/ncruces/go-sqlite3"
)

// Create makes a database file from a script.
func Create(path, script string) error {
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(script), conn.Close())
}
