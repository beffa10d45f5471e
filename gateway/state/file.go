package state

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// File keeps records in a SQLite database, which any number of processes may use at once.
type File struct {
	locate func() (string, error)

	mu    sync.Mutex
	db    *database // nil until it is needed, and after a failure
	swept time.Time
}

// NewFile does no I/O. It asks locate for the file's path when a record is first needed.
func NewFile(locate func() (string, error)) *File { return &File{locate: locate} }

// use lends the open database to work.
func (f *File) use(work func(*database) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.db != nil && f.db.replaced() {
		f.drop()
	}
	if f.db == nil {
		path, err := f.locate()
		if err != nil {
			return err
		}
		if f.db, err = openDatabase(path); err != nil {
			return fmt.Errorf("the state file %s: %w", path, err)
		}
	}
	if err := work(f.db); err != nil {
		path := f.db.path
		f.drop() // which also rolls back
		return fmt.Errorf("the state file %s: %w", path, err)
	}
	return nil
}

func (f *File) drop() error {
	db := f.db
	f.db = nil
	return db.close()
}

// Update implements Records.
func (f *File) Update(key string, change func(*Record) bool) error {
	return f.use(func(db *database) error {
		if err := db.begin.Exec(); err != nil {
			return err
		}
		record, err := db.read(key)
		if err != nil {
			return err
		}
		if change(record) {
			if err := errors.Join(db.save(key, record), f.sweep(db, record.Now)); err != nil {
				return err
			}
		}
		return db.commit.Exec()
	})
}

// sweep removes the expired records, once in a while.
func (f *File) sweep(db *database, now time.Time) error {
	if now.Sub(f.swept) < 10*time.Second {
		return nil
	}
	f.swept = now
	return errors.Join(db.sweep.BindInt64(1, now.UnixMilli()), db.sweep.Exec())
}

func (db *database) read(key string) (*Record, error) {
	record := &Record{Fields: map[string]string{}, Now: time.UnixMilli(time.Now().UnixMilli())}
	defer db.get.Reset()
	if err := errors.Join(db.get.BindText(1, key), db.get.BindInt64(2, record.Now.UnixMilli())); err != nil {
		return nil, err
	}
	if !db.get.Step() {
		return record, db.get.Err()
	}
	var fields map[string][]byte
	if err := json.Unmarshal(db.get.ColumnRawText(0), &fields); err != nil {
		return nil, err
	}
	for name, value := range fields {
		record.Fields[name] = string(value)
	}
	record.Expires = time.UnixMilli(db.get.ColumnInt64(1))
	return record, nil
}

func (db *database) save(key string, record *Record) error {
	fields := make(map[string][]byte, len(record.Fields)) // as bytes, since a value need not be text
	for name, value := range record.Fields {
		fields[name] = []byte(value)
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	expires := record.Expires.UnixMilli()
	if len(fields) == 0 {
		expires = 0
	}
	if err := errors.Join(db.put.BindText(1, key), db.put.BindRawText(2, encoded), db.put.BindInt64(3, expires)); err != nil {
		return err
	}
	return db.put.Exec()
}

// Keys implements Records.
func (f *File) Keys(prefix string) ([]string, error) {
	var keys []string
	err := f.use(func(db *database) error {
		defer db.list.Reset()
		if err := errors.Join(db.list.BindText(1, prefix), db.list.BindInt64(2, time.Now().UnixMilli())); err != nil {
			return err
		}
		for db.list.Step() {
			keys = append(keys, db.list.ColumnText(0))
		}
		return db.list.Err()
	})
	return keys, err
}

// Flush implements Records. All that SQLite has not synced by itself is in its write-ahead log.
// Syncing that here, and not in a commit, keeps other calls from waiting for the disk.
func (f *File) Flush() error {
	var log *os.File
	err := f.use(func(db *database) (err error) {
		log, err = os.OpenFile(db.path+"-wal", os.O_WRONLY, 0)
		return err
	})
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Sync()
}

// Close implements Records.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.db == nil {
		return nil
	}
	return f.drop()
}
