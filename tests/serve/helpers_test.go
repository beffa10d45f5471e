// Package serve tests the running gateway through the built binary.
package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shopScript = `
CREATE TABLE orders (id int PRIMARY KEY, tenant int NOT NULL, note varchar(100), hits int NOT NULL DEFAULT 0);
CREATE TABLE payroll (id int PRIMARY KEY, salary int);
INSERT INTO orders VALUES (1, 7, 'seven', 0), (2, 8, 'eight', 0);
INSERT INTO payroll VALUES (1, 5000);`

const allScopes = "scopes: [schema:read, tables:read, tables:write, query:raw]"

// source is the entry of a writable source named db, open for more keys.
func source(db *testdb.DB) string { return sourceAt(db, db.URL) }

func sourceAt(db *testdb.DB, url string) string {
	return fmt.Sprintf("sources:\n  db:\n    kind: %s\n    url: %q\n    %s\n    policy: {tables: {orders: write}}\n", db.Engine.Kind, url, allScopes)
}

const (
	sharedToken = "transport: {kind: http, auth: {type: bearer, token: shared}}\n"
	noLimit     = "rateLimit: {defaultPerMinute: 10000000, maxConcurrent: 1000}\n"
	auditToFile = "audit: {path: audit.log, console: false}\n"
	hit         = "UPDATE orders SET hits = hits + 1 WHERE id = 1"
)

// agent is an entry of agents, whose token is its id.
func agent(id, sources string) string {
	return fmt.Sprintf("  %s: {tokens: [{hash: %q}], sources: %s}\n", id, e2e.Hash(id), sources)
}

// await returns the pattern's first group, once the log has it.
func await(t *testing.T, log *e2e.Log, pattern string) string {
	t.Helper()
	var match []string
	e2e.Eventually(t, "the output has "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(log.String())
		return match != nil
	})
	return match[len(match)-1]
}

// An answer is an HTTP response. Its status is 0 if none came.
type answer struct {
	e2e.Reply
	status int
	header http.Header
	body   string
}

func send(client *http.Client, method, url, body string, headers ...string) answer {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	a := answer{status: response.StatusCode, header: response.Header, body: string(text)}
	var message struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	_, data, _ := strings.Cut(a.body, "data: ")
	if json.Unmarshal([]byte(data), &message) == nil && len(message.Result.Content) == 1 {
		a.Reply = e2e.ParseReply(message.Result.Content[0].Text, message.Result.IsError)
	}
	return a
}

func get(url string, headers ...string) answer {
	return send(http.DefaultClient, http.MethodGet, url, "", headers...)
}

func callLine(id int, tool string, args e2e.Args) string {
	encoded, _ := json.Marshal(args)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, encoded)
}

func call(s *e2e.Server, token, tool string, args e2e.Args, headers ...string) answer {
	return send(http.DefaultClient, http.MethodPost, s.URL, callLine(1, tool, args), append(headers, "Authorization", "Bearer "+token)...)
}

func query(s *e2e.Server, token, sql string, headers ...string) answer {
	return call(s, token, "db_query", e2e.Args{"sql": sql}, headers...)
}

func inBackground(request func() answer) <-chan answer {
	done := make(chan answer, 1)
	go func() { done <- request() }()
	return done
}

type auditLine struct {
	AgentID, Subject, Tool, Decision, Reason, Statement, ConfigHash string
	Tables                                                          []string
	Rows, WriteID, Count                                            int
	Replayed                                                        bool
	Error                                                           struct{ Code string }
}

func auditPath(config string) string { return filepath.Join(filepath.Dir(config), "audit.log") }

func readAudit(t *testing.T, path string) (lines []auditLine) {
	t.Helper()
	text, err := os.ReadFile(path)
	testdb.Require(t, err)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, auditLine{})
		testdb.Require(t, json.Unmarshal([]byte(line), &lines[len(lines)-1]))
	}
	return lines
}

// hold runs a statement in a Postgres transaction that keeps its locks until release.
func hold(t *testing.T, db *testdb.DB, statement string) (release func()) {
	t.Helper()
	tx, err := db.Admin.BeginTx(t.Context(), nil)
	testdb.Require(t, err)
	_, err = tx.Exec(statement)
	testdb.Require(t, err)
	return func() { tx.Rollback() }
}

func awaitBlocked(t *testing.T, db *testdb.DB) {
	t.Helper()
	e2e.Eventually(t, "a statement is held up", func() bool {
		return db.Value(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND (wait_event_type = 'Lock' OR wait_event = 'SyncRep')") != "0"
	})
}
