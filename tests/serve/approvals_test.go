package serve

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var approvalID = regexp.MustCompile(`approvalId: (\w+)`)

func approve(page, id, token string) answer {
	return send(http.DefaultClient, "POST", page+"/requests/"+id+"/approve", "{}", "Authorization", "Bearer "+token)
}

func TestApproversUnderOAuth(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	db := testdb.SQLite.New(t, "CREATE TABLE notes (id INTEGER PRIMARY KEY)")
	config := e2e.YAML(t, idp.config()+fmt.Sprintf(`
audit: {path: audit.log}
sources:
  db: {kind: sqlite, url: %q, scopes: [tables:write], policy: {tables: {notes: write}, maxApprovedWrites: 5}}
agents: {assistant: {claims: {azp: chat}, sources: {db: {}}}}
approvers: {managers: {claims: {groups: managers}}}
`, db.URL))
	s := e2e.HTTP(t, config)
	manager := func(subject, client string) string {
		return idp.token(t, claims{"sub": subject, "azp": client, "groups": []string{"staff", "managers"}})
	}
	assistant, args := s.Connect(t, manager("ann", "chat")), e2e.Args{"sql": "INSERT INTO notes VALUES (1), (2)"}
	id := approvalID.FindStringSubmatch(assistant.Call(t, "db_execute", args).Text)[1]
	args["approvalId"] = id

	for who, token := range map[string]string{
		"the one who asked":         manager("ann", "desk"),
		"another manager's agent":   manager("bob", "chat"),
		"someone who is no manager": idp.token(t, claims{"sub": "cat", "groups": []string{"staff"}}),
		"a manager with no subject": manager("", "desk"),
	} {
		e2e.Want(t, "the status for "+who, approve(s.Base+"/approvals", id, token).status, http.StatusForbidden)
	}
	assistant.Call(t, "db_execute", args).WantError(t, "approval_pending")
	e2e.Want(t, "the status for another manager", approve(s.Base+"/approvals", id, manager("bob", "desk")).status, http.StatusOK)
	s.Connect(t, manager("bob", "chat")).Call(t, "db_execute", args).WantError(t, "invalid_argument", "no request")
	e2e.Holds(t, assistant.Call(t, "db_execute", args).JSON, `"rowsAffected":2`)
	await(t, &s.Stderr, `("subject":"ann".*"writeId":1.*"approver":"managers","approverSubject":"bob")`)
}
