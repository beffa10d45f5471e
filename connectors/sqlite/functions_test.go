package sqlite

import (
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A function that a newer SQLite adds is blocked. This test then asks for a decision on it.
func TestOnlyFunctionsWithEffectsAreBlocked(t *testing.T) {
	hasEffects := syntax.Set("changes total_changes last_insert_rowid load_extension fts3_tokenizer fts5 rtreecheck sqlite_offset sqlite_log geopoly_debug")
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if fts5.Register(db) != nil || rtree.Register(db) != nil {
		t.Fatal("the modules cannot be registered")
	}
	rows, err := (&conn{db: db}).rows("PRAGMA function_list")
	if err != nil || len(rows) == 0 {
		t.Fatal(rows, err)
	}
	for name, functions := range readFunctions(rows) {
		if blocked := functions[0].Kind == catalog.BlockedFunction; blocked != hasEffects[name] {
			t.Errorf("%s: blocked is %v", name, blocked)
		}
	}
}
