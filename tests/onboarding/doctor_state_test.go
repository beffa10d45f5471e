package onboarding

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestDoctorChecksTheStateStore(t *testing.T) {
	db, folder := testdb.SQLite.New(t, shop), t.TempDir()
	check := func(code int, state string) string {
		t.Helper()
		return doctor(t, code, db.URL, `sources: {shop: {kind: sqlite, url: "${env:URL}", scopes: [tables:write], policy: {tables: {orders: write}}}}`+"\nstate: "+state)
	}
	at := func(path ...string) string {
		return fmt.Sprintf("{path: %q}", filepath.Join(folder, filepath.Join(path...)))
	}

	wantAll(t, check(0, at("new", "state.db")), "\nState\n", "are kept in "+filepath.Join(folder, "new", "state.db"))
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("doctor left %v behind", left)
	}

	if err := os.WriteFile(filepath.Join(folder, "notes"), []byte("These are somebody's notes, and no database."), 0o600); err != nil {
		t.Fatal(err)
	}
	wantAll(t, check(1, at("notes", "state.db")), "FAIL  writes with a key", "Set state.path")
	wantAll(t, check(1, at("notes")), "FAIL  writes with a key", "not a database")

	wantNone(t, doctor(t, 0, db.URL, `sources: {shop: {kind: sqlite, url: "${env:URL}"}}`), "\nState\n")

	testdb.Each(t, []*testdb.Engine{testdb.Redis}, func(t *testing.T, e *testdb.Engine) {
		url := e.New(t).URL
		wantAll(t, check(0, fmt.Sprintf("{url: %q}", url)), "are kept in Redis")
		wrongPassword := strings.Replace(url, "//", "//nobody:"+testdb.Password+"@", 1)
		wantAll(t, check(1, fmt.Sprintf("{url: %q}", wrongPassword)), "FAIL  writes with a key", "Correct state.url")
	})
}
