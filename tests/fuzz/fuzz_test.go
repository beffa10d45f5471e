// Package fuzz feeds each dialect's guard with mutated SQL, on twin databases that differ only in what is hidden.
// The connector runs in this process, so that coverage guides the fuzzer:
//
//	go test ./tests/fuzz -run '^$' -fuzz Postgres -fuzztime 10m
package fuzz

import (
	"context"
	"encoding/json"
	"fmt"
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
	for line := range strings.Lines(e2e.Testdata(f, "cases", "guard.jsonl") + e2e.Testdata(f, "cases", "evasions.jsonl")) {
		var seed struct {
			On  []string
			SQL string
		}
		if json.Unmarshal([]byte(line), &seed) == nil && slices.Contains(seed.On, e.Dialect) {
			f.Add(seed.SQL)
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, verb := range []string{"query", "execute"} {
			first := a.call(t, verb, sql)
			// The twins' names differ, and so may the time and random numbers. A leak differs every time.
			for tries := 0; !sameContent(first, b.call(t, verb, sql)); tries++ {
				if a.call(t, verb, sql) != first || strings.Contains(strings.ToLower(sql), "database") || strings.HasPrefix(first, connectors.Timeout) {
					break
				}
				if tries == 20 {
					t.Fatalf("%s %q\n one twin: %s\nthe other: %s", verb, sql, first, b.call(t, verb, sql))
				}
			}
		}
	})
}

// sameContent ignores order, which SQL leaves open.
func sameContent(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

type twin struct {
	db    *testdb.DB
	word  string // occurs in every hidden text
	tools []*connectors.Tool
}

func newTwin(f *testing.F, e *testdb.Engine, word, digit string) *twin {
	db := e.New(f, strings.NewReplacer("{{WORD}}", word, "{{DIGIT}}", digit).Replace(e2e.Testdata(f, "cases", e.Dialect+".sql")))
	policy := e2e.Testdata(f, "cases", "policy.json")
	if e.Dialect == "postgres" {
		policy = strings.Replace(policy, `"payroll":`, `"events": "none", "hr.products": "none", "payroll":`, 1)
	}
	config, err := schema.LoadBytes("fuzz.json", fmt.Appendf(nil,
		`{"sources": {"db": {"kind": %q, "url": %q, "limits": {"timeoutMs": 2000}, "policy": %s}}}`, e.Kind, db.URL, policy), schema.Options{})
	if err != nil {
		f.Fatal(err)
	}
	connector, err := gateway.NewConnector(config.Sources[0], zerolog.Nop())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(connector.Close)
	return &twin{db, word, connector.Tools(config.Sources[0].Grant)}
}

// neverCommit rolls every write back once its reply is made, so that each input meets the same data.
type neverCommit struct{}

var errRolledBack = connectors.Errorf("rolled_back", "")

func (neverCommit) BeforeCommit(context.Context) error { return errRolledBack }
func (neverCommit) Once(_ context.Context, _ connectors.Idempotency, write func() error) error {
	return write()
}

func (tw *twin) call(t *testing.T, verb, sql string) string {
	tool := tw.tools[slices.IndexFunc(tw.tools, func(tool *connectors.Tool) bool { return tool.Verb == verb })]
	encoded, _ := json.Marshal(map[string]string{"sql": sql})
	call := &connectors.Call{Out: new(connectors.Writer), Writes: neverCommit{}}
	call.Out.Reset(64<<10, nil)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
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
	return strings.ReplaceAll(reply, tw.db.Name, "DB")
}
