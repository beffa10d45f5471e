package sqlite

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestAStackOverflowFaultsBeforeItReachesTheHeap(t *testing.T) {
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	m, err := newMachine(db)
	if err != nil {
		t.Fatal(err)
	}
	defer m.close(func() { db.Close() })
	deep := func() error { return db.Exec("SELECT random()" + strings.Repeat("+1", 990)) }
	if err := m.run(deep); err != nil {
		t.Fatal(err)
	}
	*m.stackPointer -= stackBytes - 3*wasmPage // which leaves one page
	if err := m.run(deep); err != errFault {
		t.Errorf("want a fault, got %v", err)
	}
}
