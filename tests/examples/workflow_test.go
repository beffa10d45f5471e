package examples

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A repo is a scratch git repository that the example's workflow runs in.
type repo struct {
	t   *testing.T
	dir string
}

func (r repo) sh(script string, env ...string) {
	r.t.Helper()
	identity := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "PGHOST=" + r.dir, "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com"}
	if err := shell(r.t, r.dir, script, append(identity, env...)...); err != nil {
		r.t.Fatal(err)
	}
}

func (r repo) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		r.t.Fatal("cannot write ", path)
	}
}

func (r repo) replace(name, old, now string) {
	r.write(name, strings.Replace(read(r.t, filepath.Join(r.dir, name)), old, now, 1))
}

// merge makes what is in the work tree the base branch.
func (r repo) merge() {
	r.sh("git add -A && git commit -qm merged --allow-empty && git update-ref refs/remotes/origin/main HEAD")
}

// review runs the workflow's own steps on the work tree, and checks where they stop and what they say.
func (r repo) review(failsAt string, phrases ...string) {
	r.t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ Name, Run, If string }
		}
	}
	if err := yaml.Unmarshal([]byte(read(r.t, filepath.Join(r.dir, ".github/workflows/policy.yml"))), &workflow); err != nil {
		r.t.Fatal(err)
	}
	summary, output := e2e.WriteFile(r.t, "summary", ""), e2e.WriteFile(r.t, "output", "")
	migrations, _ := filepath.Glob(filepath.Join(r.dir, "migrations/*.sql"))
	failedAt := ""
	for _, step := range workflow.Jobs["review"].Steps {
		env := []string{"GITHUB_STEP_SUMMARY=" + summary, "GITHUB_BASE_REF=main", "GITHUB_WORKSPACE=" + r.dir, "OUTPUT=" + output, "PGHOST=" + r.dir}
		needsMigrations := strings.Contains(step.If, "migrations")
		if failedAt != "" || !strings.Contains(step.Run, "mcpolyglot ") || (needsMigrations && migrations == nil) {
			continue
		}
		if needsMigrations {
			env = append(env, "SHOP_URL="+testdb.Postgres15.New(r.t).URL)
		}
		if shell(r.t, r.dir, "exec >>\"$OUTPUT\"\n"+step.Run, env...) != nil {
			failedAt = step.Name
		}
	}
	said := read(r.t, summary) + read(r.t, output)
	r.t.Log(said)
	if failedAt != failsAt {
		r.t.Errorf("it failed at %q, want %q", failedAt, failsAt)
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			r.t.Errorf("it does not say %q", phrase)
		}
	}
}

// recordWeek makes real calls, and spreads copies of their lines over seven rotated files.
func (r repo) recordWeek(url string) {
	logging := e2e.WriteFile(r.t, "logging.yaml", "audit: {path: audit.log, console: false}")
	for agent, statements := range map[string][]string{
		"dashboards": {"SELECT name FROM customers", "SELECT sum(total) FROM orders WHERE status = 'open'", "SELECT * FROM orders"},
		"acme":       {"SELECT total FROM orders"},
	} {
		for _, statement := range statements {
			r.sh(`mcpolyglot call -c policy -c "$LOGGING" --agent `+agent+` shop_query "$ARGS"`, "SHOP_URL="+url, "LOGGING="+logging, "ARGS="+sql(statement))
		}
	}
	lines := read(r.t, filepath.Join(filepath.Dir(logging), "audit.log"))
	for day := range 7 {
		date := time.Date(2027, 1, 4+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		w.Write([]byte(strings.Repeat(regexp.MustCompile(`"ts":"[\d-]+`).ReplaceAllString(lines, `"ts":"`+date), 100)))
		w.Close()
		r.write("audit/audit.log-"+date+".gz", packed.String())
	}
}

func TestWorkflow(t *testing.T) {
	for _, program := range []string{"git", "psql"} {
		_, err := exec.LookPath(program)
		testdb.Require(t, err)
	}
	const widens = "Stop unapproved widening"
	r := repo{t, t.TempDir()}
	r.sh("git init -q")
	r.merge()
	if err := os.CopyFS(r.dir, os.DirFS(filepath.Join(root, "examples/config-repo"))); err != nil {
		t.Fatal(err)
	}
	r.review(widens, "`agent dashboards`")
	r.merge()
	r.review("", "No changes")

	r.replace("policy/agents.cue", "maskColumns", "maskColums")
	r.review("Validate", "::error file=policy/agents.cue,")
	r.sh("git checkout -q policy")
	r.replace("policy/agents.cue", `"d310acc8`, `"00000000`)
	r.review("", "a rotation")
	r.sh("git checkout -q policy")

	shop := read(t, filepath.Join(root, "examples/shop.sql"))
	db := testdb.Postgres15.New(t, shop)
	r.write("migrations/1.sql", shop)
	r.sh("mcpolyglot snapshot -c policy", "SHOP_URL="+db.URL)
	r.review("")
	r.merge()
	r.recordWeek(db.URL)

	const migration = "ALTER TABLE customers ADD COLUMN diagnosis text"
	r.write("migrations/2.sql", migration)
	r.replace("policy/agents.cue", `maskColumns: ["customers.phone"]`, `maskColumns: ["customers.phone"], denyColumns: ["orders.total"]`)
	r.review("Hold the lock to the migrations", "diagnosis: added")
	db.Exec(t, migration)
	r.sh("mcpolyglot snapshot -c policy", "SHOP_URL="+db.URL)
	r.review(widens, "- agents acme, dashboards, globex can now read `customers.diagnosis`.",
		"Of 2800 past calls, 700 would be refused, 700 would show less", "policy/agents.cue:8", "`SELECT sum(total) FROM orders WHERE status = ?`")
}
