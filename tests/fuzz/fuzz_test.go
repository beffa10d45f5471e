// Package fuzz feeds each dialect's guard with mutated SQL, on twin databases that differ only in what is hidden.
// The connector runs in this process, so that coverage guides the fuzzer:
//
//	go test ./tests/fuzz -run '^$' -fuzz Postgres -fuzztime 10m
package fuzz

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func FuzzPostgres(f *testing.F) { fuzz(f, testdb.Postgres15) }
func FuzzMariaDB(f *testing.F)  { fuzz(f, testdb.MariaDB) }
func FuzzMySQL(f *testing.F)    { fuzz(f, testdb.MySQL) }
func FuzzSQLite(f *testing.F)   { fuzz(f, testdb.SQLite) }

func fuzz(f *testing.F, e *testdb.Engine) {
	a, b := newTwin(f, e, "aardvark", "1"), newTwin(f, e, "zebra", "2")
	for _, file := range []string{"cases/guard.jsonl", "cases/evasions.jsonl", "fuzz/seeds.jsonl"} {
		for line := range strings.Lines(e2e.Testdata(f, file)) {
			var seed struct {
				On  []string
				SQL string
			}
			testdb.Require(f, json.Unmarshal([]byte(line), &seed))
			if slices.Contains(seed.On, e.Dialect) {
				f.Add(seed.SQL)
			}
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if ownName.MatchString(sql) {
			t.Skip("the twins' names differ")
		}
		for _, verb := range []string{"query", "execute"} {
			compare(t, a, b, verb, sql)
		}
	})
}

var ownName = regexp.MustCompile(`(?i)\b(database|schema|current_database|current_catalog)\b`)

// compare wants the same bytes from both twins, in the same order. Their tables are equal in size, so no plan has cause to differ.
// The time and random numbers differ too, but only a leak differs in the same way every time.
func compare(t *testing.T, a, b *twin, verb, sql string) {
	first, second := a.call(t, verb, sql), b.call(t, verb, sql)
	if first.text == second.text {
		return
	}
	repeats := 20
	if max(first.took, second.took) >= timeout {
		if min(first.took, second.took) > timeout/10 {
			return // it is slow on both
		}
		repeats = 1
	}
	for range repeats {
		if a.call(t, verb, sql).text != first.text || b.call(t, verb, sql).text != second.text {
			return
		}
	}
	// MariaDB's sort breaks ties by the rows' addresses in memory, which stay put for as long as a connection lasts.
	const connections = 11
	alike := 0
	for range connections {
		if a.connect(t).call(t, verb, sql).text == first.text && b.connect(t).call(t, verb, sql).text == second.text {
			alike++
		}
	}
	if alike > connections/2 {
		t.Fatalf("%s %q\n one twin: %s\nthe other: %s", verb, sql, first.text, second.text)
	}
}

const timeout = 2 * time.Second

type outcome struct {
	text string
	took time.Duration
}

type twin struct {
	db     *testdb.DB
	word   string // occurs in every hidden text
	config *schema.Resolved
	tools  []*connectors.Tool
}

func newTwin(f *testing.F, e *testdb.Engine, word, digit string) *twin {
	fill := strings.NewReplacer("{{WORD}}", word, "{{DIGIT}}", digit).Replace
	db := e.New(f, fill(e2e.Testdata(f, "cases", e.Dialect+".sql")), fill(e2e.Testdata(f, "fuzz", "common.sql")),
		fill(e2e.Testdata(f, "fuzz", e.Dialect+".sql")), e.Analyze("people", "badges"))

	source := fmt.Sprintf(`{"sources": {"db": {"kind": %q, "url": %q, "limits": {"timeoutMs": %d}, "policy": %s}}}`,
		e.Kind, db.URL, timeout.Milliseconds(), policyFor(f, e))
	config, err := schema.LoadBytes("fuzz.json", []byte(source), schema.Options{})
	if err != nil {
		f.Fatal(err)
	}
	return twin{db: db, word: word, config: config}.connect(f)
}

// connect returns the same twin on new connections, which last until the test ends.
func (tw twin) connect(t testing.TB) *twin {
	source := tw.config.Sources[0]
	connector, err := gateway.NewConnector(source, zerolog.Nop())
	testdb.Require(t, err)
	t.Cleanup(connector.Close)
	tw.tools = connector.Tools(source.Grant)
	return &tw
}

// policyFor extends the policy of the cases to the tables that only the fuzzer has.
func policyFor(f *testing.F, e *testdb.Engine) []byte {
	var p struct {
		Tables           map[string]string `json:"tables"`
		DenyColumns      []string          `json:"denyColumns"`
		MaskColumns      []string          `json:"maskColumns"`
		RowFilters       map[string]string `json:"rowFilters"`
		MaxWritesPerCall int               `json:"maxWritesPerCall"`
	}
	testdb.Require(f, json.Unmarshal([]byte(e2e.Testdata(f, "cases", "policy.json")), &p))
	if e.Dialect == "postgres" {
		p.Tables["events"], p.Tables["hr.products"] = "none", "none"
	}
	p.Tables["people"], p.Tables["shifts"] = "write", "write"
	p.DenyColumns = append(p.DenyColumns, "people.pay", "shifts.rate")
	p.RowFilters["people"], p.RowFilters["badges"] = "tenant_id = 1", "tenant_id + 0 = 1"
	text, err := json.Marshal(p)
	testdb.Require(f, err)
	return text
}

// neverCommit rolls every write back once its reply is made, so that each input meets the same data.
type neverCommit struct{}

var errRolledBack = connectors.Errorf("rolled_back", "")

func (neverCommit) Outlook(int64) (connectors.Outlook, error) { return connectors.WouldCommit, nil }
func (neverCommit) Carry(_ context.Context, write connectors.Write) error {
	return write.Try(connectors.Attempt{Permit: func(*connectors.Effect) error { return errRolledBack }})
}

func (tw *twin) call(t *testing.T, verb, sql string) outcome {
	tool := tw.tools[slices.IndexFunc(tw.tools, func(tool *connectors.Tool) bool { return tool.Verb == verb })]
	encoded, _ := json.Marshal(map[string]string{"sql": sql})
	call := &connectors.Call{Out: new(connectors.Writer), Writes: neverCommit{}}
	call.Out.Reset(64<<10, nil)
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var err error
	if call.Args, err = connectors.ParseArgs(tool.Params, encoded); err == nil {
		err = tool.Run(ctx, call)
	}
	reply := string(call.Out.Payload())
	switch code := connectors.CodeOf(err); {
	case err == nil || err == errRolledBack:
		if !json.Valid([]byte(reply)) {
			t.Fatalf("%s %q: the reply is not JSON: %s", verb, sql, reply)
		}
	case ctx.Err() != nil:
		reply = connectors.Timeout
	case code == connectors.Internal || code == connectors.Unavailable:
		t.Fatalf("%s %q: %v", verb, sql, err)
	default:
		reply = err.Error()
	}
	if strings.Contains(reply, tw.word) && !strings.Contains(strings.ToLower(sql), tw.word[:3]) {
		t.Fatalf("%s %q shows hidden data: %s", verb, sql, reply)
	}
	return outcome{strings.ReplaceAll(reply, tw.db.Name, "DB"), time.Since(began)}
}
