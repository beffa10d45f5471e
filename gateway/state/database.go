package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// A state file has SQLite's application_id "mcpg", and its format as user_version.
const (
	applicationID = 0x6d637067
	fileFormat    = 1
)

var createFormat = fmt.Sprintf(`
	CREATE TABLE records (key TEXT PRIMARY KEY, fields TEXT NOT NULL, expires INTEGER NOT NULL);
	CREATE INDEX records_by_expiry ON records (expires);
	PRAGMA application_id = %d;
	PRAGMA user_version = %d`, applicationID, fileFormat)

// lockPatience is how long to wait for another process, which holds the lock for microseconds unless it is frozen.
const lockPatience = 5 * time.Second

// database is an open state file.
type database struct {
	path string
	file os.FileInfo
	conn *sqlite3.Conn

	begin, commit, get, put, list, sweep *sqlite3.Stmt
}

func openDatabase(path string) (*database, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	created, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	file, err := created.Stat()
	if err = errors.Join(err, created.Close()); err != nil {
		return nil, err
	}
	// SQLite keeps its log beside the file that a link leads to.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return nil, err
	}
	db := &database{path: path, file: file, conn: conn}
	for _, step := range []func() error{db.checkFormat, db.startLog, db.prepare, db.makePrivate} {
		if err := step(); err != nil {
			db.close()
			return nil, err
		}
	}
	return db, nil
}

// checkFormat gives an empty file the format, and refuses any other file before anything in it is changed.
func (db *database) checkFormat() error {
	if err := errors.Join(db.conn.BusyTimeout(lockPatience), db.conn.Exec("BEGIN IMMEDIATE")); err != nil {
		return err
	}
	query, _, err := db.conn.Prepare("SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version")
	if err != nil {
		return err
	}
	query.Step()
	application, format, objects := query.ColumnInt(0), query.ColumnInt(1), query.ColumnInt(2)
	if err := errors.Join(query.Err(), query.Close()); err != nil {
		return err
	}
	switch {
	case application == 0 && objects == 0:
		return db.conn.Exec(createFormat + "; COMMIT")
	case application != applicationID:
		return errors.New("it is another program's database; set state.path to a new file")
	case format != fileFormat:
		return fmt.Errorf("it has format %d, and this version reads format %d; upgrade mcpolyglot", format, fileFormat)
	}
	return db.conn.Exec("COMMIT")
}

// startLog turns write-ahead logging on. SQLite does not wait for another process that is doing the same.
func (db *database) startLog() error {
	deadline := time.Now().Add(lockPatience)
	for {
		err := db.conn.Exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; SELECT 1 FROM records LIMIT 1")
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (db *database) prepare() (err error) {
	for stmt, sql := range map[**sqlite3.Stmt]string{
		&db.begin:  "BEGIN IMMEDIATE",
		&db.commit: "COMMIT",
		&db.get:    "SELECT fields, expires FROM records WHERE key = ? AND expires > ?",
		&db.put:    "REPLACE INTO records VALUES (?, ?, ?)",
		&db.list:   "SELECT key FROM records WHERE key >= ?1 AND key < ?1 || char(0x10ffff) AND expires > ?2",
		&db.sweep:  "DELETE FROM records WHERE expires <= ?",
	} {
		if *stmt, _, err = db.conn.Prepare(sql); err != nil {
			return err
		}
	}
	return nil
}

// makePrivate also covers the two files that SQLite keeps beside the database, which it creates for all to read.
func (db *database) makePrivate() error {
	return errors.Join(os.Chmod(db.path, 0o600), os.Chmod(db.path+"-wal", 0o600), os.Chmod(db.path+"-shm", 0o600))
}

// replaced reports whether the path no longer leads to the open file, which other processes then cannot see.
func (db *database) replaced() bool {
	now, err := os.Stat(db.path)
	return err != nil || !os.SameFile(db.file, now)
}

func (db *database) close() error {
	for _, stmt := range []*sqlite3.Stmt{db.begin, db.commit, db.get, db.put, db.list, db.sweep} {
		stmt.Close()
	}
	return db.conn.Close()
}
