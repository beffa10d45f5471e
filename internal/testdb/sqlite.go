package testdb

import (
	"os"
	"path/filepath"

	_ "github.com/ncruces/go-sqlite3/driver" // registers "sqlite3"
)

type sqlite struct{}

func (sqlite) start(*Server) error { return nil }

func (sqlite) create(db *DB) error {
	db.URL = filepath.Join(db.Server.Dir, db.Name+".sqlite")
	dsn := "file:" + db.URL + "?_pragma=busy_timeout(30000)&_pragma=synchronous(off)"
	if err := db.open("sqlite3", dsn, dsn); err != nil {
		return err
	}
	_, err := db.SQL.Exec("VACUUM") // writes the file's header
	return err
}

func (sqlite) drop(db *DB) error { return os.Remove(db.URL) }
