// Package writes proves transactions, previews, allowances and approval through the built binary, on every SQL engine.
package writes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shopScript = `
CREATE TABLE wallets (id INT PRIMARY KEY, owner VARCHAR(40), balance INT NOT NULL CHECK (balance >= 0));
CREATE TABLE orders (id SERIAL_KEY, tenant INT NOT NULL, status VARCHAR(40), note VARCHAR(200), phone VARCHAR(20), secret VARCHAR(40));
CREATE TABLE items (id SERIAL_KEY, order_id BIGINT NOT NULL, sku VARCHAR(20));
CREATE TABLE stock (sku VARCHAR(20) PRIMARY KEY, quantity INT NOT NULL, touched VARCHAR(60));
INSERT INTO wallets VALUES (1, 'ana', 100), (2, 'ben', 0);
INSERT INTO orders (tenant, status, note, phone, secret) VALUES
  (1, 'open', 'from ana@example.com', '555-0101', 's1'), (1, 'open', NULL, '555-0102', 's2'), (1, 'paid', NULL, NULL, 's3'), (2, 'open', 'theirs', NULL, 's4');
INSERT INTO stock VALUES ('kettle', 5, NULL), ('mug', 7, NULL);`

// spell writes SQL in an engine's own way: SERIAL_KEY for a generated key, and ? for each parameter.
func spell(e *testdb.Engine, sql string) string {
	sql = strings.ReplaceAll(sql, "SERIAL_KEY", pick(e, "BIGSERIAL PRIMARY KEY", "BIGINT AUTO_INCREMENT PRIMARY KEY", "INTEGER PRIMARY KEY"))
	for n := 1; e.Dialect == "postgres" && strings.Contains(sql, "?"); n++ {
		sql = strings.Replace(sql, "?", "$"+strconv.Itoa(n), 1)
	}
	return sql
}

func pick(e *testdb.Engine, postgres, mysql, sqlite string) string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[e.Dialect]
}

func onEvery(t *testing.T, engines []*testdb.Engine, body func(*testing.T, *testdb.Engine)) {
	t.Parallel()
	testdb.Each(t, engines, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		body(t, e)
	})
}

func newDB(t *testing.T, e *testdb.Engine, scripts ...string) *testdb.DB {
	t.Helper()
	return e.New(t, spell(e, shopScript+strings.Join(scripts, ";\n")))
}

// settings are the parts of a config that tests vary, as YAML.
type settings struct {
	url    string // the database's own when empty
	tables string // writable, besides the shop's
	policy string // members of the source's policy
	source string // members of the source
	top    string // lines
	agents []string
}

// Each agent's and approver's token is its name.
func (s settings) yaml(db *testdb.DB) string {
	if s.url == "" {
		s.url = db.URL
	}
	text := fmt.Sprintf(`
rateLimit: {defaultPerMinute: 100000, maxConcurrent: 100}
audit: {path: audit.log, console: false}
sources:
  shop: {kind: %s, url: %q, limits: {timeoutMs: 60000}, scopes: [schema:read, tables:read, tables:write, query:raw], %s
    policy: {tables: {%s wallets: write, orders: write, items: write, stock: write}, %s}}
approvers:
  ann: {tokens: [{hash: %q}]}
  bob: {tokens: [{hash: %q}]}
%s
agents:
`, db.Engine.Kind, s.url, s.source, s.tables, s.policy, e2e.Hash("ann"), e2e.Hash("bob"), s.top)
	for _, agent := range append([]string{"bot", "other"}, s.agents...) {
		text += fmt.Sprintf("  %s: {tokens: [{hash: %q}], sources: {shop: {}}}\n", agent, e2e.Hash(agent))
	}
	return text
}

// hiding hides a column and a tenant's rows, and masks a column.
const hiding = `denyColumns: [orders.secret], maskColumns: [orders.phone], rowFilters: {orders: "tenant = 1"}, `

// shop is a running gateway over a database, and a session of the agent bot.
type shop struct {
	*e2e.Server
	db     *testdb.DB
	config string
	bot    *e2e.Client
}

func open(t *testing.T, db *testdb.DB, s settings) *shop {
	t.Helper()
	return serve(t, db, e2e.YAML(t, s.yaml(db)))
}

func serve(t *testing.T, db *testdb.DB, config string) *shop {
	t.Helper()
	server := e2e.HTTP(t, config)
	return &shop{server, db, config, server.Connect(t, "bot")}
}

func (s *shop) execute(t *testing.T, args e2e.Args) e2e.Reply {
	t.Helper()
	return s.bot.Call(t, "shop_execute", args)
}

func (s *shop) sql(sql string, params ...any) e2e.Args {
	args := e2e.Args{"sql": spell(s.db.Engine, sql)}
	if params != nil {
		args["params"] = params
	}
	return args
}

func together(statements ...e2e.Args) e2e.Args { return e2e.Args{"statements": statements} }

func with(args e2e.Args, name string, value any) e2e.Args {
	extended := e2e.Args{name: value}
	for name, value := range args {
		extended[name] = value
	}
	return extended
}

var approvalID = regexp.MustCompile(`approvalId: (\w+)$`)

func idOf(t *testing.T, reply e2e.Reply) string {
	t.Helper()
	found := approvalID.FindStringSubmatch(reply.Text)
	if reply.Code != "approval_required" || found == nil {
		t.Fatalf("want approval_required with an id, got %s", reply.Text)
	}
	return found[1]
}

// approved asks for approval of a call, has it given, and returns the call to repeat.
func (s *shop) approved(t *testing.T, args e2e.Args) e2e.Args {
	t.Helper()
	id := idOf(t, s.execute(t, args))
	s.mustDecide(t, id, "approve")
	return with(args, "approvalId", id)
}

// desk makes a request of the page's.
func (s *shop) desk(t *testing.T, token, method, path, body string, headers ...string) (status int, text string) {
	request, _ := http.NewRequest(method, s.Base+"/approvals/requests"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}

func (s *shop) mustDecide(t *testing.T, id, verb string) {
	t.Helper()
	if status, text := s.desk(t, "ann", "POST", "/"+id+"/"+verb, "{}"); status != http.StatusOK {
		t.Fatalf("%s: %d %s", verb, status, text)
	}
}

func (s *shop) approvals(t *testing.T, token string, args ...string) e2e.Output {
	t.Helper()
	return e2e.Command{Config: s.config, Args: append([]string{"approvals"}, args...), Env: []string{"MCPOLYGLOT_APPROVER_TOKEN=" + token}}.Run(t)
}

type auditLine struct {
	AgentID, Tool, Decision, ApprovalID, Approver, ApproverReason, Statement, Rule string
	Tables                                                                         []string
	Changed                                                                        json.RawMessage
	WriteID                                                                        int
	Preview, Replayed                                                              bool
	Error                                                                          struct{ Code string }
}

func (s *shop) audit(t *testing.T) (lines []auditLine) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(filepath.Dir(s.config), "audit.log"))
	testdb.Require(t, err)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, auditLine{})
		testdb.Require(t, json.Unmarshal([]byte(line), &lines[len(lines)-1]))
	}
	return lines
}

func (s *shop) lastAudit(t *testing.T) auditLine {
	t.Helper()
	lines := s.audit(t)
	return lines[len(lines)-1]
}

func stored(t *testing.T, db *testdb.DB, sql string) string {
	t.Helper()
	var rows []string
	for _, row := range db.Rows(t, sql) {
		rows = append(rows, strings.Join(row, " "))
	}
	return strings.Join(rows, "; ")
}

func (s *shop) wantStored(t *testing.T, sql, rows string) {
	t.Helper()
	e2e.Want(t, sql, stored(t, s.db, sql), rows)
}

func wantReply(t *testing.T, reply e2e.Reply, payload string) {
	t.Helper()
	if reply.IsError || reply.JSON != payload {
		t.Errorf("want %s\n got %s", payload, reply.Text)
	}
}
