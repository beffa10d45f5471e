package state

import "time"

// Records holds what must outlive a process: idempotency keys, allowances and approvals.
// A File has them for the processes of one machine, and a Store for replicas.
type Records interface {
	// Update reads a record and lets change edit it, as one atomic step. An absent or expired record has no fields.
	// change reports whether to save its edits. It may run more than once, so it must set every variable that it ever sets.
	Update(key string, change func(record *Record) (save bool)) error
	// Keys lists the records whose keys start with prefix, in no order.
	Keys(prefix string) ([]string, error)
	// Flush makes all that was saved outlast a power cut. It outlasts the process in any case.
	Flush() error
	Close() error
}

// Record is a set of named values with an end. Saving one that has no fields removes it.
type Record struct {
	Fields  map[string]string
	Expires time.Time
	// Now is the time by the store's own clock, on which all replicas agree. Like Expires, it counts whole milliseconds.
	Now time.Time
}

// Read returns a record as it is now.
func Read(records Records, key string) (Record, error) {
	var found Record
	err := records.Update(key, func(record *Record) bool {
		found = *record
		return false
	})
	return found, err
}

// Put replaces a record's fields. With none it removes the record.
func Put(records Records, key string, fields map[string]string, expires time.Time) error {
	return records.Update(key, func(record *Record) bool {
		record.Fields, record.Expires = fields, expires
		return true
	})
}
