package writes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const statuses = "SELECT status FROM orders ORDER BY id"

func (s *shop) shipAll() e2e.Args {
	return s.sql("UPDATE orders SET status = ? WHERE status = 'open'", "sent")
}

func TestAnApprovalFromRequestToCommit(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		posts := make(chan string, 10)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			posts <- r.Header.Get("Content-Type") + " " + string(body)
		}))
		defer hook.Close()
		s := open(t, newDB(t, e), settings{policy: hiding + "maxWritesPerHour: 1, maxApprovedWrites: 2", top: "approvals: {webhookUrl: " + hook.URL + "}"})

		id := idOf(t, s.execute(t, s.shipAll()))
		e2e.Want(t, "the id of the same call", idOf(t, s.execute(t, s.shipAll())), id)
		post := <-posts
		e2e.Holds(t, post, `application/json {"text":"Agent bot asks`, id)
		e2e.Lacks(t, post, "sent", "open", "orders")
		repeat := with(s.shipAll(), "approvalId", id)
		s.execute(t, repeat).WantError(t, "approval_pending", id)
		s.db.Exec(t, "UPDATE orders SET status = status") // would wait if a lock were held

		e2e.Holds(t, s.approvals(t, "ann", "list").Stdout, id+"  bot   shop.execute  2")
		shown := s.approvals(t, "ann", "show", id).Stdout
		e2e.Holds(t, shown, "| UPDATE orders SET status = ", `1 = "sent"`, "2, and maxWritesPerCall is 1",
			`- 1   1       "open"  "from [REDACTED:email]"  "[REDACTED]"`, `+ 2   1       "sent"  null`)
		e2e.Lacks(t, shown, "secret", "theirs")
		e2e.Want(t, "approving", s.approvals(t, "ann", "approve", id, "--reason", "as agreed").Code, 0)
		e2e.Holds(t, s.approvals(t, "bob", "deny", id).Stderr, "it is approved")
		e2e.Holds(t, s.approvals(t, "ann", "list").Stdout, "No request")

		s.Connect(t, "other").Call(t, "shop_execute", repeat).WantError(t, "invalid_argument", "no request")
		s.execute(t, with(s.sql("UPDATE orders SET status = ? WHERE status = 'open'", "lost"), "approvalId", id)).WantError(t, "invalid_argument", "another call")
		s.wantStored(t, statuses, "open; open; paid; open")

		wantReply(t, s.execute(t, repeat), `{"rowsAffected":2}`)
		s.wantStored(t, statuses, "sent; sent; paid; open")
		s.db.Exec(t, "UPDATE orders SET status = 'open' WHERE id < 3")
		wantReply(t, s.execute(t, repeat), `{"rowsAffected":2}`)
		s.wantStored(t, statuses, "open; open; paid; open")
		wantReply(t, s.execute(t, s.sql("DELETE FROM stock WHERE sku = 'mug'")), `{"rowsAffected":1}`) // the hour's one row is still there
		e2e.Want(t, "further posts", len(posts), 0)

		var trail []string
		for _, l := range s.audit(t) {
			if l.ApprovalID == id {
				trail = append(trail, strings.Join(strings.Fields(fmt.Sprint(l.AgentID, " ", l.Tool, " ", l.Decision, " ", l.Error.Code, " ", l.Approver, " ", l.ApproverReason, " ", l.Replayed)), " "))
			}
		}
		e2e.Want(t, "the audit log", strings.Join(trail, "\n"), `bot shop.execute deny approval_required false
bot shop.execute deny approval_required false
bot shop.execute deny approval_pending false
bot approvals.approve allow ann as agreed false
bot approvals.deny error invalid_argument bob false
bot shop.execute error invalid_argument ann false
bot shop.execute allow ann false
bot shop.execute allow ann true`)
		if e == testdb.SQLite { // a decision is no call of the agent's
			e2e.Lacks(t, e2e.Run(t, "audit", "summary", "-c", s.config).Stdout, "approvals")
			log := filepath.Join(filepath.Dir(s.config), "audit.log")
			e2e.Lacks(t, e2e.Run(t, "diff", s.config, s.config, "--audit", log).Stdout, "approvals")
		}
	})
}

func TestAnApprovalGoesStale(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		const everything = "SELECT status, note, quantity, (SELECT count(*) FROM items) FROM orders, stock ORDER BY id, sku"
		for _, c := range []struct {
			call         e2e.Args
			change, undo string
		}{
			{s.shipAll(), "UPDATE orders SET note = 'new' WHERE id = 2", "UPDATE orders SET note = NULL WHERE id = 2"},
			{s.shipAll(), "UPDATE orders SET status = 'open' WHERE id = 3", "UPDATE orders SET status = 'paid' WHERE id = 3"},
			{s.shipAll(), "UPDATE orders SET status = CASE id WHEN 3 THEN 'open' ELSE 'paid' END WHERE id IN (2, 3)", "UPDATE orders SET status = CASE id WHEN 2 THEN 'open' ELSE 'paid' END WHERE id IN (2, 3)"},
			{s.shipAll(), "UPDATE orders SET note = 'from ben@example.com' WHERE id = 1", "UPDATE orders SET note = 'from ana@example.com' WHERE id = 1"},
			{together(with(s.shipAll(), "expectRows", 3)), "UPDATE orders SET status = 'paid' WHERE id = 4", "UPDATE orders SET status = 'open' WHERE id = 4"},
			{s.sql("DELETE FROM stock WHERE quantity > 0"), "UPDATE stock SET quantity = quantity + 1", "UPDATE stock SET quantity = quantity - 1"},
			{s.sql("UPDATE stock SET quantity = (SELECT max(balance) FROM wallets) WHERE sku = 'mug'"), "UPDATE wallets SET balance = balance + 1", ""},
			{s.sql("INSERT INTO items (order_id) SELECT balance FROM wallets"), "UPDATE wallets SET balance = balance + 1", ""},
			{s.sql("UPDATE stock SET touched = " + pick(e, "random()", "RAND()", "random()") + " WHERE sku = 'mug'"), "", ""},
			{s.sql("INSERT INTO stock (sku, quantity) VALUES ('tea', 1) " + pick(e, "ON CONFLICT (sku) DO UPDATE SET", "ON DUPLICATE KEY UPDATE", "ON CONFLICT (sku) DO UPDATE SET") + " quantity = 1"),
				"INSERT INTO stock VALUES ('tea', 9, NULL)", "DELETE FROM stock WHERE sku = 'tea'"},
		} {
			repeat := s.approved(t, c.call)
			for _, script := range []string{c.change, c.undo} { // changing the rows back does not revive it
				if script != "" {
					s.db.Exec(t, script)
				}
				before := stored(t, s.db, everything)
				if reply := s.execute(t, repeat); reply.Code != "approval_stale" {
					t.Errorf("%v after %q: %s", c.call, script, reply.Text)
				}
				s.wantStored(t, everything, before)
			}
		}
	})
}

func TestARowThatChangesDuringTheRepeatIsNotOverwritten(t *testing.T) {
	onEvery(t, slices.Concat(testdb.Postgreses, testdb.MySQLs), func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: "maxApprovedWrites: 100"})
		repeat := s.approved(t, s.sql("UPDATE orders SET note = 'mine' WHERE status = 'open'"))
		rival, err := s.db.SQL.Begin()
		testdb.Require(t, err)
		defer rival.Rollback()
		_, err = rival.Exec("UPDATE orders SET note = 'precious' WHERE id = 2")
		testdb.Require(t, err)

		replies := make(chan e2e.Reply, 1)
		go func() {
			reply, _ := s.bot.Try(t.Context(), "shop_execute", repeat)
			replies <- reply
		}()
		e2e.Eventually(t, "the repeat waits for the row", func() bool {
			return s.db.Value(t, pick(e, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
				"SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND COMMAND = 'Execute' AND TIME > 0", "")) != "0"
		})
		testdb.Require(t, rival.Commit())
		(<-replies).WantError(t, "approval_stale")
		s.wantStored(t, "SELECT note FROM orders WHERE id = 2", "precious")
	})
}

func TestAChangeUnderARedactionMarkIsPointedOut(t *testing.T) {
	t.Parallel()
	s := open(t, newDB(t, testdb.SQLite), settings{policy: "maxWritesPerHour: 0, maxApprovedWrites: 1"})
	id := idOf(t, s.execute(t, s.sql("UPDATE orders SET note = replace(note, 'ana', 'eve') WHERE id = 1")))
	e2e.Holds(t, s.approvals(t, "ann", "show", id).Stdout, `"from [REDACTED:email]" (changed)`)
}

func TestAnApprovedTransactionWithNewIDsAndTimes(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		s := open(t, newDB(t, e), settings{policy: "maxApprovedWrites: 100"})
		repeat := s.approved(t, with(together(
			s.sql("INSERT INTO orders (tenant, note) VALUES (1, CURRENT_TIMESTAMP)"),
			s.sql("INSERT INTO items (order_id, sku) VALUES (inserted_id(1), 'a'), (inserted_id(1), 'b')"),
			s.sql("UPDATE orders SET status = 'filled' WHERE id = inserted_id(1)"),
		), "idempotencyKey", "k"))
		e2e.Holds(t, s.approvals(t, "ann", "show", repeat["approvalId"].(string)).Stdout, "not exactly as shown: note.", "not exactly as shown: order_id.")
		s.db.Exec(t, "INSERT INTO orders (tenant) VALUES (1)")
		time.Sleep(time.Second)
		e2e.Want(t, "rows", s.execute(t, repeat).Table(t).RowsAffected, 4)
		delete(repeat, "approvalId")
		e2e.Want(t, "rows of the key's replay", s.execute(t, repeat).Table(t).RowsAffected, 4)
		s.wantStored(t, "SELECT status, sku FROM orders JOIN items ON order_id = orders.id ORDER BY sku", "filled a; filled b")
	})
}

func TestApprovalUnderTriggersCascadesAndRandomKeys(t *testing.T) {
	onEvery(t, testdb.Postgreses, func(t *testing.T, e *testdb.Engine) {
		db := newDB(t, e, `
			CREATE TABLE "Posts" (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), title text, tags text[], edited timestamptz DEFAULT now());
			CREATE TABLE comments (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), post uuid REFERENCES "Posts" ON DELETE CASCADE);
			CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.edited = clock_timestamp(); RETURN NEW; END';
			CREATE TRIGGER stamp BEFORE UPDATE ON "Posts" FOR EACH ROW EXECUTE FUNCTION stamp()`)
		s := open(t, db, settings{tables: "Posts: write, comments: write,", policy: "maxWritesPerHour: 0, maxApprovedWrites: 100"})
		for _, call := range []e2e.Args{
			together(s.sql(`INSERT INTO "Posts" (title, tags) VALUES (?, ARRAY['a', 'b'])`, "Hello"), s.sql("INSERT INTO comments (post) VALUES (lastval()), (lastval())")),
			s.sql(`UPDATE "Posts" SET title = upper(title), tags[1] = 'c' WHERE title = ?`, "Hello"),
		} {
			s.execute(t, s.approved(t, call)).Table(t)
		}
		s.wantStored(t, `SELECT title, tags, count(*) FROM "Posts" p JOIN comments ON post = p.id GROUP BY 1, 2`, "HELLO {c,b} 2")

		remove := s.sql(`DELETE FROM "Posts" WHERE title = 'HELLO'`)
		e2e.Holds(t, s.execute(t, with(remove, "preview", true)).JSON, `"rowsAffected":1,"rowsAffectedIndirectly":2`)
		repeat := s.approved(t, remove)
		e2e.Holds(t, s.approvals(t, "ann", "show", repeat["approvalId"].(string)).Stdout, "Cascades and triggers change 2 more rows")
		db.Exec(t, `INSERT INTO comments (post) SELECT id FROM "Posts"`)
		s.execute(t, repeat).WantError(t, "approval_stale")
		wantReply(t, s.execute(t, s.approved(t, remove)), `{"rowsAffected":1}`)
	})
}

func (s *shop) reload(t *testing.T, config string) {
	t.Helper()
	reloads := strings.Count(s.Stderr.String(), "config.reloaded")
	testdb.Require(t, os.WriteFile(s.config+".new", []byte(config), 0o600))
	testdb.Require(t, os.Rename(s.config+".new", s.config))
	testdb.Require(t, s.Signal(syscall.SIGHUP))
	e2e.Eventually(t, "the config is reloaded", func() bool { return strings.Count(s.Stderr.String(), "config.reloaded") > reloads })
}

func TestAChangedPolicyOrApproverEndsAnApproval(t *testing.T) {
	t.Parallel()
	db, usual := newDB(t, testdb.SQLite), settings{policy: "maxApprovedWrites: 100"}
	s := open(t, db, usual)
	repeat := s.approved(t, s.shipAll())
	s.reload(t, settings{policy: "maxApprovedWrites: 100, denyColumns: [wallets.owner]"}.yaml(db))
	s.execute(t, repeat).WantError(t, "approval_stale", "policy")

	repeat = s.approved(t, s.shipAll())
	s.reload(t, settings{}.yaml(db))
	s.execute(t, repeat).WantError(t, "approval_stale", "policy")

	s.reload(t, usual.yaml(db))
	repeat = s.approved(t, s.shipAll())
	s.reload(t, strings.Replace(usual.yaml(db), "  ann:", "  cat:", 1))
	s.execute(t, repeat).WantError(t, "approval_stale", "may no longer")

	repeat = s.approved(t, s.shipAll())
	s.reload(t, "\n\n"+strings.Replace(settings{policy: usual.policy, agents: []string{"newcomer"}}.yaml(db), "  ann:", "  cat:", 1))
	wantReply(t, s.execute(t, repeat), `{"rowsAffected":3}`)
}

func TestDeniedExpiredAndTooMany(t *testing.T) {
	t.Parallel()
	db := newDB(t, testdb.SQLite)
	s := open(t, db, settings{policy: "maxApprovedWrites: 100"})
	numbered := func(n int) e2e.Args { return s.sql("UPDATE orders SET note = ? WHERE status = 'open'", fmt.Sprint(n)) }
	var ids []string
	for n := range 10 {
		ids = append(ids, idOf(t, s.execute(t, numbered(n))))
	}
	s.execute(t, numbered(10)).WantError(t, "rate_limited", "10 open requests")
	idOf(t, s.Connect(t, "other").Call(t, "shop_execute", numbered(10)))

	e2e.Want(t, "denying", s.approvals(t, "ann", "deny", ids[0], "--reason", "Not before Monday.").Code, 0)
	s.execute(t, with(numbered(0), "approvalId", ids[0])).WantError(t, "approval_denied", "Not before Monday.")
	e2e.Holds(t, s.approvals(t, "ann", "approve", ids[0]).Stderr, "it is denied")
	idOf(t, s.execute(t, numbered(10)))
	s.execute(t, with(numbered(0), "approvalId", "made-up")).WantError(t, "invalid_argument", "no request")

	brief := open(t, db, settings{policy: "maxApprovedWrites: 100", top: "approvals: {ttlMinutes: 0.05}"})
	approved, undecided := brief.approved(t, numbered(1)), idOf(t, brief.execute(t, numbered(2)))
	time.Sleep(3 * time.Second)
	brief.execute(t, approved).WantError(t, "approval_denied", "expired")
	brief.execute(t, with(numbered(2), "approvalId", undecided)).WantError(t, "approval_denied", "expired")
	e2e.Holds(t, brief.approvals(t, "ann", "approve", undecided).Stderr, "it is expired")
	s.wantStored(t, "SELECT count(note) FROM orders", "2")
}

func TestOnlyAnApproverOfTheSourceDecides(t *testing.T) {
	t.Parallel()
	db := newDB(t, testdb.SQLite)
	approvers := fmt.Sprintf(`approvers:
  BOT: {tokens: [{hash: %q}]}
  gone: {tokens: [{hash: %q, revoked: true}]}
  elsewhere: {tokens: [{hash: %q}], sources: []}
`, e2e.Hash("bot's owner"), e2e.Hash("gone"), e2e.Hash("elsewhere"))
	config := strings.Replace(settings{policy: "maxApprovedWrites: 100"}.yaml(db), "approvers:\n", approvers, 1)
	s := serve(t, db, e2e.YAML(t, config))
	id := idOf(t, s.execute(t, s.shipAll()))
	for token, status := range map[string]int{"": 401, "guess": 401, "gone": 401, "bot": 403, "other": 403, "bot's owner": 403, "elsewhere": 404} {
		got, _ := s.desk(t, token, "POST", "/"+id+"/approve", "{}")
		e2e.Want(t, "the status for "+token, got, status)
		e2e.Want(t, "the exit code for "+token, s.approvals(t, token, "approve", id).Code, 1)
	}
	_, listed := s.desk(t, "elsewhere", "GET", "", "")
	e2e.Lacks(t, listed, id)
	for _, header := range [][]string{{"Origin", "https://elsewhere.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		got, _ := s.desk(t, "ann", "POST", "/"+id+"/approve", "{}", header...)
		e2e.Want(t, "the status for "+header[1], got, 403)
	}
	got, _ := s.desk(t, "ann", "GET", "/"+id+"/approve", "")
	e2e.Want(t, "the status of a GET", got, 405)
	s.execute(t, with(s.shipAll(), "approvalId", id)).WantError(t, "approval_pending")

	request, _ := http.NewRequest("POST", s.URL, strings.NewReader("{}"))
	request.Header.Set("Authorization", "Bearer ann")
	response, err := http.DefaultClient.Do(request)
	testdb.Require(t, err)
	response.Body.Close()
	e2e.Want(t, "an approver's token at /mcp", response.StatusCode, 401)

	shared := strings.Replace(config, e2e.Hash("gone"), e2e.Hash("bot"), 1)
	e2e.Holds(t, e2e.Run(t, "validate", "-c", e2e.YAML(t, shared)).Stderr, "duplicate token hash")
}

func TestAnAPIWriteIsOneRowAndItsApproverSeesTheRequest(t *testing.T) {
	t.Parallel()
	received := make(chan string, 10)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.Method + " " + r.URL.Path + " " + string(body)
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, `{"ok":true}`)
	}))
	defer api.Close()
	spec := e2e.WriteFile(t, "spec.yaml", `{openapi: 3.0.0, info: {title: t, version: "1"}, paths: {"/refunds/{id}": {
		parameters: [{name: id, in: path, required: true, schema: {type: string}}],
		get: {operationId: getRefund, responses: {"200": {description: ok}}},
		put: {operationId: putRefund, requestBody: {content: {application/json: {schema: {type: object}}}}, responses: {"200": {description: ok}}}}}}`)
	s := serve(t, nil, e2e.YAML(t, fmt.Sprintf(`
sources:
  api: {kind: openapi, spec: %q, baseUrl: %q, allowMethods: [GET, PUT], auth: {type: bearer, token: the-api-key},
    policy: {operations: {putRefund: write}, maxWritesPerHour: 1, maxApprovedWrites: 1}}
agents: {bot: {tokens: [{hash: %q}], sources: {api: {}}}}
approvers: {ann: {tokens: [{hash: %q}]}}`, spec, api.URL, e2e.Hash("bot"), e2e.Hash("ann"))))
	put := func(body string) e2e.Args {
		return e2e.Args{"operationId": "putRefund", "path": e2e.Args{"id": "7"}, "body": json.RawMessage(body)}
	}
	call := func(args e2e.Args) e2e.Reply { return s.bot.Call(t, "api_call", args) }

	call(put(`{"to":"[REDACTED:email]"}`)).WantError(t, "forbidden.policy", "withheld")
	e2e.Want(t, "the first write fails", call(put(`{"cents":1}`)).IsError, false)
	e2e.Want(t, "a read fails", call(e2e.Args{"operationId": "getRefund", "path": e2e.Args{"id": "7"}}).IsError, false)
	id := idOf(t, call(put(`{"cents":900,"why":"late"}`)))
	e2e.Want(t, "requests before approval", len(received), 2)
	shown := s.approvals(t, "ann", "show", id).Stdout
	e2e.Holds(t, shown, "| PUT /refunds/7", `body = {"cents":900,"why":"late"}`, "maxWritesPerHour is 1")
	e2e.Lacks(t, shown, "the-api-key")

	s.mustDecide(t, id, "approve")
	call(with(put(`{"cents":901,"why":"late"}`), "approvalId", id)).WantError(t, "invalid_argument", "another call")
	for range 2 {
		e2e.Holds(t, call(with(put(`{"why":"late","cents":900}`), "approvalId", id)).JSON, `"ok":true`)
	}
	e2e.Want(t, "requests after approval", len(received), 3)
}
