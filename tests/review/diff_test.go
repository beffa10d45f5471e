package review

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// keep copies the config and its lock to the folder "old".
func (f *folder) keep() {
	f.write("old/mcpolyglot.yaml", f.read("mcpolyglot.yaml"))
	if _, err := os.Stat(filepath.Join(f.dir, "mcpolyglot.lock")); err == nil {
		f.write("old/mcpolyglot.lock", f.read("mcpolyglot.lock"))
	}
}

func (f *folder) diff(status int, args ...string) string {
	f.t.Helper()
	return f.offline(status, append([]string{"diff", "old", "mcpolyglot.yaml", "--fail-on-widen"}, args...)...)
}

func TestAMigrationShowsInTheDiff(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shop)
		f := newFolder(t, db.URL, shopConfig(db))
		f.keep()
		f.live(0, "snapshot")
		holds(t, f.diff(0), "neutral   lock: absent -> present")
		f.keep()
		holds(t, f.diff(0), "No changes")

		db.Exec(t, "ALTER TABLE payroll ADD COLUMN bonus integer")
		f.live(0, "snapshot")
		holds(t, f.diff(0), "No changes")

		db.Exec(t, "ALTER TABLE countries ADD COLUMN diagnosis varchar(20)")
		f.live(0, "snapshot")
		holds(t, f.diff(2), "agent support can now read `countries.diagnosis`.", "!acme")

		// The * filter hid this table from acme, for lack of its column.
		db.Exec(t, "ALTER TABLE countries ADD COLUMN tenant_id integer")
		f.live(0, "snapshot")
		holds(t, f.diff(2, "--format", "markdown"), "- agent acme can now read `countries`.", "it shows code, diagnosis, tenant_id")

		os.Remove(filepath.Join(f.dir, "mcpolyglot.lock"))
		holds(t, f.diff(2), "widened   lock: present -> absent")
	})
}

func TestTheLockSettlesWhatTheKeysCannot(t *testing.T) {
	db := testdb.Postgres15.New(t, shop, events)
	config := func(policy string) string {
		return `sources: {db: {kind: postgres, url: "${env:URL}", scopes: ` + allScopes + `, policy: {` + policy + `}}}`
	}
	f := newFolder(t, db.URL, config(""))
	f.live(0, "snapshot")
	locked := f.read("mcpolyglot.lock")
	const denial, listed = "denyColumns: [users.ssn]", "defaultAccess: none, tables: {events: "
	for _, c := range []struct{ old, now, says string }{
		{denial, denial + ", tables: {countries: read}", ""},
		{denial, denial + ", tables: {ssns: read}", "can now read `ssns`"},
		{denial, "", "can now read `ssns`"},
		{listed + "write, events_2026: read}", listed + "write}", "can now write `events_2026`"},
		{listed + "write, countries: none}", listed + "write}", ""},
		{listed + "read, events_2026: none}", listed + "read}", "can now read `events_2026`"},
		{`denyColumns: ["*.s*n"]`, `denyColumns: ["*.s*x"]`, "can now read `users.ssn`"},
		{`denyColumns: ["*.not_yet"]`, "", "*.not_yet"},
	} {
		f.write("old/mcpolyglot.yaml", config(c.old))
		f.write("mcpolyglot.yaml", config(c.now))
		for _, name := range []string{"old/mcpolyglot.lock", "mcpolyglot.lock"} {
			os.Remove(filepath.Join(f.dir, name))
		}
		f.diff(2) // what cannot be known widens
		f.write("old/mcpolyglot.lock", locked)
		f.write("mcpolyglot.lock", locked)
		if c.says == "" {
			f.diff(0)
		} else {
			holds(t, f.diff(2), c.says)
		}
	}

	// A listed view is beyond the policy's reach, so all depends on its text.
	f.write("mcpolyglot.yaml", config(denial+", tables: {ssns: read}"))
	f.keep()
	db.Exec(t, "CREATE OR REPLACE VIEW ssns AS SELECT id, ssn AS number FROM users WHERE tenant_id > 0")
	f.live(0, "snapshot")
	holds(t, f.diff(2), "view ssns: one definition -> another")

	// An edited lock does not excuse a rule that was removed.
	f.write("mcpolyglot.yaml", config("tables: {payroll: none}"))
	f.keep()
	f.write("mcpolyglot.yaml", config(""))
	f.write("mcpolyglot.lock", strings.Replace(locked, `"table": "payroll"},`, `"table": "payroll"}, "system": true,`, 1))
	holds(t, f.diff(2), "payroll")
}

func TestASpecsChangeShowsInTheDiff(t *testing.T) {
	f := newPets(t, "http://127.0.0.1:1")
	f.live(0, "snapshot")
	f.keep()
	f.replace("spec/pets.yaml", "id: {type: integer}", "id: {type: integer}, chip: {type: string}")
	f.replace("spec/pets.yaml", "  /admin:", "  /export: {get: {operationId: export, responses: {}}}\n  /admin:")
	f.replace("spec/pets.yaml", "  /pets:", "  /all-pets:")
	f.live(0, "snapshot")
	holds(t, f.diff(2), "agent vet can now read `listPets.chip`", "agent vet can now call `export`", "GET /pets -> GET /all-pets")
}
