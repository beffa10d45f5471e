package sqlproof

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A leakCase is a database, a policy, and calls on them. testdata/README.md gives the format.
type leakCase struct {
	Name      string
	On        engineKinds
	Setup     string
	Admin     string
	Grants    string
	Encoding  string
	Analyze   []string
	Twins     []string
	Policy    map[string]any
	Agent     map[string]any // a second layer of policy
	TimeoutMs int            `yaml:"timeoutMs"`
	Lacks     []string
	Calls     []leakCall
}

type leakCall struct {
	On                      engineKinds
	Query, Execute, Explain string
	Transaction             []string
	Preview                 bool
	Params                  []any
	Then                    string

	Expect       string
	Holds        string
	Rows         [][]*string
	RowsAffected *int `yaml:"rowsAffected"`
}

// engineKinds are kinds of source. None stands for all.
type engineKinds []string

func (kinds engineKinds) include(e *testdb.Engine) bool {
	return len(kinds) == 0 || slices.Contains(kinds, e.Kind)
}

// TestLeaks runs statements that once leaked or were answered wrongly.
func TestLeaks(t *testing.T) {
	type line struct {
		leakCase
		Tool, SQL    string
		Rows         [][]*string
		RowsAffected *int
	}
	var cases []leakCase
	for _, l := range jsonLines[line](t, e2e.Testdata(t, "cases", "leaks.jsonl")) {
		call := leakCall{Rows: l.Rows, RowsAffected: l.RowsAffected}
		switch l.Tool {
		case "query":
			call.Query = l.SQL
		case "execute":
			call.Execute = l.SQL
		case "explain":
			call.Explain = l.SQL
		}
		l.Calls = []leakCall{call}
		cases = append(cases, l.leakCase)
	}
	runLeakCases(t, cases)
}

// TestKindsOfLeak tries each kind of fault in other clauses, types and schemas.
func TestKindsOfLeak(t *testing.T) {
	files, err := os.ReadDir(e2e.TestdataPath(t, "cases", "leaks"))
	testdb.Require(t, err)
	var cases []leakCase
	for _, file := range files {
		decoder := yaml.NewDecoder(strings.NewReader(e2e.Testdata(t, "cases", "leaks", file.Name())))
		decoder.KnownFields(true)
		var inFile []leakCase
		if err := decoder.Decode(&inFile); err != nil {
			t.Fatalf("%s: %v", file.Name(), err)
		}
		cases = append(cases, inFile...)
	}
	runLeakCases(t, cases)
}

func runLeakCases(t *testing.T, cases []leakCase) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for _, c := range cases {
			if c.On.include(e) {
				t.Run(c.Name, func(t *testing.T) { c.run(t, e) })
			}
		}
	})
}

func (c leakCase) run(t *testing.T, e *testdb.Engine) {
	var twins []twin
	for _, call := range c.Calls {
		if !call.On.include(e) {
			continue
		}
		if twins == nil {
			twins = c.newTwins(t, e)
		}
		wrote := c.check(t, call, twins)
		if wrote {
			twins = nil
		}
	}
}

// newTwins makes a database for each hidden value, or a single one if the case has none.
func (c leakCase) newTwins(t *testing.T, e *testdb.Engine) (twins []twin) {
	values := c.Twins
	if values == nil {
		values = []string{""}
	}
	for _, value := range values {
		db := e.New(t, strings.ReplaceAll(c.Setup, "{{HIDDEN}}", value))
		if c.Encoding != "" { // sound while all of its text is ASCII
			db.AdminExec(t, "UPDATE pg_database SET encoding = pg_char_to_encoding($1) WHERE datname = $2", c.Encoding, db.Name)
		}
		if c.Admin != "" {
			db.AdminExec(t, c.Admin)
		}
		if c.Analyze != nil {
			db.Exec(t, e.Analyze(c.Analyze...))
		}
		// The policy is passed on as it is written, so that a case can use every key.
		type sourceWithAnyPolicy struct {
			source
			Policy map[string]any `json:"policy"`
		}
		plain := configFor(db, source{URL: c.accountURL(t, db), Limits: limits{TimeoutMs: c.TimeoutMs}})
		config := map[string]any{
			"sources":   map[string]any{"db": sourceWithAnyPolicy{plain.Sources["db"], c.Policy}},
			"rateLimit": plain.RateLimit,
			"audit":     plain.Audit,
			"security":  map[string]any{"key": "a key of more than thirty-two bytes"},
		}
		var args []string
		if c.Agent != nil {
			agent := map[string]any{"claims": map[string]any{"sub": "a"}, "sources": map[string]any{"db": map[string]any{"policy": c.Agent}},
				"scopes": []string{"schema:read", "tables:read", "tables:write", "query:raw"}}
			config["agents"], args = map[string]any{"a": agent}, []string{"--agent", "a"}
		}
		g := gateway{e2e.Stdio(t, e2e.JSON(t, config), args...)}
		// A policy with a misspelt name refuses everything, and would pass every comparison.
		g.wantRows(t, "SELECT 1", "1")
		twins = append(twins, twin{g, db, value})
	}
	return twins
}

// accountURL returns the URL of a new account that has only the case's grants, or else that of the database's owner.
func (c leakCase) accountURL(t *testing.T, db *testdb.DB) string {
	if c.Grants == "" {
		return db.URL
	}
	account := db.Name + "_narrow"
	db.AdminExec(t, "CREATE USER "+account+pick(db.Engine, " PASSWORD '", " IDENTIFIED BY '", "")+testdb.Password+"'")
	db.AdminExec(t, strings.NewReplacer("{{ACCOUNT}}", account, "{{DATABASE}}", db.Name).Replace(c.Grants))
	return strings.Replace(db.URL, db.Name+":", account+":", 1)
}

// check makes one call on each twin, and reports whether it may have changed them.
func (c leakCase) check(t *testing.T, call leakCall, twins []twin) (wrote bool) {
	tool, sql := "query", cmp.Or(call.Query, call.Execute, call.Explain)
	switch {
	case call.Execute != "" || call.Transaction != nil:
		tool = "execute"
	case call.Explain != "":
		tool = "explain"
	}
	if call.Params != nil {
		sql = placeholders(twins[0].db.Engine, sql)
	}

	var seen []string
	for _, tw := range twins {
		reply := call.send(t, tw, tool, sql)
		if tool == "execute" && !reply.IsError && !call.Preview {
			wrote = true
		}
		text := cmp.Or(reply.JSON, reply.Text)
		if call.Then != "" {
			text += " and then " + flatten(tw.query(t, call.Then).Table(t).Text())
		}
		seen = append(seen, anonymous(text, tw.db))

		for _, word := range c.Lacks {
			if strings.Contains(strings.ToLower(text), word) {
				t.Errorf("%s\nshows %q: %s", sql, word, text)
				return wrote
			}
		}
		if !call.isMetBy(t, reply, tw.db) || !strings.Contains(text, call.Holds) {
			t.Errorf("%s\ngot the wrong reply: %s", sql, text)
			return wrote
		}
	}
	if len(slices.Compact(seen)) > 1 {
		t.Errorf("%s\nthe twins reply differently:\n%.400s\n%.400s", sql, seen[0], seen[1])
	} else if testing.Verbose() {
		t.Logf("%s\n%.300s", sql, seen[0])
	}
	return wrote
}

func (call leakCall) send(t *testing.T, tw twin, tool, sql string) e2e.Reply {
	if call.Transaction == nil && call.Preview {
		return tw.Call(t, "db_"+tool, e2e.Args{"sql": sql, "preview": true})
	}
	if call.Transaction == nil {
		return tw.run(t, tool, sql, call.Params...)
	}
	var statements []e2e.Args
	for _, sql := range call.Transaction {
		statements = append(statements, e2e.Args{"sql": sql})
	}
	return tw.Call(t, "db_"+tool, e2e.Args{"statements": statements, "preview": call.Preview})
}

func (call leakCall) isMetBy(t *testing.T, reply e2e.Reply, db *testdb.DB) bool {
	refused := strings.HasPrefix(reply.Code, "forbidden.")
	answers := func(want [][]string) bool {
		return !reply.IsError && slices.EqualFunc(reply.Table(t).Text(), want, slices.Equal)
	}
	switch {
	case call.Rows != nil:
		return answers(call.rowsAsText())
	case call.RowsAffected != nil:
		return !reply.IsError && reply.Table(t).RowsAffected == *call.RowsAffected
	case call.Expect == "own":
		return answers(db.Rows(t, call.Query))
	case call.Expect == "own or refusal":
		return refused || answers(db.Rows(t, call.Query))
	case call.Expect == "refusal":
		return refused
	case call.Expect == "error":
		return reply.IsError && reply.Code != "internal_error" && reply.Code != "unavailable"
	}
	return call.Expect == "" && reply.Code != "internal_error" && reply.Code != "unavailable"
}

func (call leakCall) rowsAsText() (rows [][]string) {
	for _, cells := range call.Rows {
		row := slices.Repeat([]string{testdb.Null}, len(cells))
		for i, cell := range cells {
			if cell != nil {
				row[i] = *cell
			}
		}
		rows = append(rows, row)
	}
	return rows
}
