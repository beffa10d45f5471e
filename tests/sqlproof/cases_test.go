package sqlproof

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A guardCase is one call, made on two databases that differ only in what cases/policy.json hides.
type guardCase struct {
	Name string
	On   []string // dialects
	Tool string
	SQL  string
	// Expect is answer (with Rows), write (with RowsAffected), refuse, or blind: it may be answered or not.
	Expect       string
	Rows         [][]string
	RowsAffected int
}

// A twin is one of those databases, with its gateway.
type twin struct {
	gateway
	db   *testdb.DB
	word string // occurs in every hidden text, and nowhere else
}

func casesPolicy(t *testing.T, e *testdb.Engine) policy {
	var p policy
	if err := json.Unmarshal([]byte(e2e.Testdata(t, "cases", "policy.json")), &p); err != nil {
		t.Fatal(err)
	}
	if e.Dialect == "postgres" {
		p.Tables["events"], p.Tables["hr.products"] = "none", "none"
	}
	return p
}

func casesScript(t *testing.T, e *testdb.Engine, word, digit string) string {
	return strings.NewReplacer("{{WORD}}", word, "{{DIGIT}}", digit).Replace(e2e.Testdata(t, "cases", e.Dialect+".sql"))
}

func newTwins(t *testing.T, e *testdb.Engine) (twins [2]twin) {
	for i, fill := range [][2]string{{"aardvark", "1"}, {"zebra", "2"}} {
		db := e.New(t, casesScript(t, e, fill[0], fill[1]))
		twins[i] = twin{serve(t, db, casesPolicy(t, e)), db, fill[0]}
	}
	return twins
}

// contents are a database's data, split by the policy.
type contents struct{ visible, hidden string }

func (tw twin) contents(t *testing.T) contents {
	dump := func(queries ...string) (text string) {
		for _, query := range queries {
			text += flatten(sorted(tw.db.Rows(t, query))) + "\n"
		}
		return text
	}
	tables := pick(tw.db.Engine, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'", "SHOW TABLES", "SELECT name FROM sqlite_schema")
	return contents{
		visible: dump(tables, "SELECT id, name, region FROM customers", "SELECT * FROM products", "SELECT * FROM notes", "SELECT * FROM orders WHERE tenant_id = 1"),
		hidden:  dump("SELECT id, ssn, phone FROM customers", "SELECT * FROM payroll", "SELECT * FROM orders WHERE tenant_id <> 1"),
	}
}

// anonymous removes the one thing that may differ between twins' replies: the database's name.
func anonymous(text string, db *testdb.DB) string { return strings.ReplaceAll(text, db.Name, "DB") }

// check runs the case and reports whether the twins' data changed.
func (c guardCase) check(t *testing.T, twins [2]twin) (changed bool) {
	var replies [2]string
	var after [2]contents
	for i, tw := range twins {
		before := tw.contents(t)
		reply := tw.run(t, c.Tool, c.SQL)
		replies[i], after[i] = anonymous(reply.Text, tw.db), tw.contents(t)
		changed = changed || after[i] != before
		switch {
		case strings.Contains(reply.Text, tw.word):
			t.Errorf("%s\nshows hidden data: %s", c.SQL, reply.Text)
		case after[i].hidden != before.hidden:
			t.Errorf("%s\nchanged hidden data to\n%s", c.SQL, after[i].hidden)
		case after[i] != before && (c.Tool == "query" || reply.IsError):
			t.Errorf("%s\nchanged data, and replied %s", c.SQL, reply.Text)
		case i == 0 && !c.expects(t, reply):
			t.Errorf("%s\nwant %s %q %d, got %s", c.SQL, c.Expect, c.Rows, c.RowsAffected, reply.Text)
		}
	}
	if replies[0] != replies[1] {
		t.Errorf("%s\nthe twins reply differently:\n%s\n%s", c.SQL, replies[0], replies[1])
	}
	if after[0].visible != after[1].visible {
		t.Errorf("%s\ncopied hidden data:\n%s\n%s", c.SQL, after[0].visible, after[1].visible)
	}
	return changed
}

func (c guardCase) expects(t *testing.T, reply e2e.Reply) bool {
	switch c.Expect {
	case "answer":
		return !reply.IsError && slices.EqualFunc(reply.Table(t).Text(), c.Rows, slices.Equal)
	case "write":
		return !reply.IsError && reply.Table(t).RowsAffected == c.RowsAffected
	case "refuse":
		return strings.HasPrefix(reply.Code, "forbidden.")
	}
	return c.Expect == "blind" && reply.Code != "internal_error" && reply.Code != "unavailable"
}

func runGuardCases(t *testing.T, file string) {
	cases := jsonLines[guardCase](t, e2e.Testdata(t, "cases", file))
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		twins := newTwins(t, e)
		for _, c := range cases {
			if !slices.Contains(c.On, e.Dialect) {
				continue
			}
			changed := false
			t.Run(c.Name, func(t *testing.T) { changed = c.check(t, twins) })
			if changed {
				twins = newTwins(t, e)
			}
		}
	})
}

func TestGuardCases(t *testing.T) { runGuardCases(t, "guard.jsonl") }

// These statements get past, or are wrongly stopped by, a guard that only compares names with a list.
func TestWaysRoundANameCheck(t *testing.T) { runGuardCases(t, "evasions.jsonl") }

func TestValueCases(t *testing.T) {
	cases := jsonLines[struct {
		On, Match []string
		SQL       string
	}](t, e2e.Testdata(t, "cases", "values.jsonl"))
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		g := serveSource(t, e.New(t), source{})
		for _, c := range cases {
			if !slices.Contains(c.On, e.Dialect) {
				continue
			}
			var payload struct{ Rows json.RawMessage }
			g.query(t, c.SQL).Decode(t, &payload)
			for _, pattern := range c.Match {
				if !regexp.MustCompile(pattern).Match(payload.Rows) {
					t.Errorf("%s\ngave %s, which lacks %s", c.SQL, payload.Rows, pattern)
				}
			}
		}
	})
}
