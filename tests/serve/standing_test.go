package serve

import (
	"fmt"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestReplaysAndApprovalsStayWithTheirClaims(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	for session, subject := range map[string]any{`session: {settings: {request.jwt.claims: ":claims"}},`: "ann", "": nil} {
		db := testdb.Postgres15.New(t, "CREATE TABLE notes (id serial, body text)")
		s := e2e.HTTP(t, e2e.YAML(t, idp.config()+fmt.Sprintf(`audit: {console: false}
sources:
  db: {kind: postgres, url: %q, scopes: [tables:write], %s policy: {tables: {notes: write}, maxApprovedWrites: 9}}
approvers: {boss: {tokens: [{hash: %q}]}}
`, db.URL, session, e2e.Hash("boss"))))
		first := s.Connect(t, idp.token(t, claims{"sub": subject, "org": "a", "jti": "1"}))
		renewed := s.Connect(t, idp.token(t, claims{"sub": subject, "org": "a", "jti": "2", "exp": time.Now().Add(2 * time.Hour).Unix()}))
		other := s.Connect(t, idp.token(t, claims{"sub": subject, "org": "b"}))

		keyed := e2e.Args{"sql": "INSERT INTO notes (body) VALUES ('x') RETURNING id", "idempotencyKey": "k"}
		if reply, replay := first.Call(t, "db_execute", keyed), renewed.Call(t, "db_execute", keyed); reply.IsError || reply.JSON != replay.JSON {
			t.Errorf("the reply is %s, and its replay %s", reply.Text, replay.Text)
		}
		other.Call(t, "db_execute", keyed).WantError(t, "invalid_argument", "claims")
		for _, name := range []string{"sid", "session_id"} {
			otherSession := s.Connect(t, idp.token(t, claims{"sub": subject, "org": "a", name: "2"}))
			otherSession.Call(t, "db_execute", keyed).WantError(t, "invalid_argument", "claims")
		}

		repeat := func(by *e2e.Client) e2e.Reply {
			call := e2e.Args{"sql": "INSERT INTO notes (body) VALUES ('y'), ('z')"}
			id := approvalID.FindStringSubmatch(first.Call(t, "db_execute", call).Text)[1]
			approve(s.Base+"/approvals", id, "boss")
			call["approvalId"] = id
			return by.Call(t, "db_execute", call)
		}
		repeat(other).WantError(t, "approval_stale", "claims")
		repeat(renewed).Table(t)
	}
}
