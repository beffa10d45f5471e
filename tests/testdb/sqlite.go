package testdb

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"
)

type sqlite struct{}

func (sqlite) start(*Server) error { return nil }

func (sqlite) create(db *DB) (err error) {
	db.URL = filepath.Join(db.Server.Dir, db.Name+".sqlite")
	dsn := "file:" + db.URL + "?_pragma=busy_timeout(30000)&_pragma=synchronous(off)"
	modules := func(c *sqlite3.Conn) error { return errors.Join(fts5.Register(c), rtree.Register(c)) }
	if db.SQL, err = driver.Open(dsn, modules); err != nil {
		return err
	}
	db.Admin = db.SQL
	_, err = db.SQL.Exec("VACUUM") // writes the file's header
	return err
}

func (sqlite) drop(db *DB) error { return os.Remove(db.URL) }
