package mongo_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

func TestSkipPassesOverVisibleDocumentsOnly(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	wantDocuments(t, call(t, c, "find", `{"collection":"orders","projection":{"_id":1},"sort":{"_id":-1},"skip":1}`), `{"_id":10}`)
}

func TestDescriptions(t *testing.T) {
	db := shop(t)
	path := config(t, db, shopPolicy, "descriptions: {users: People, users.home.city: Where, users.ssn: hush, payroll: hush}")
	listing := call(t, e2e.Stdio(t, path), "list_collections", `{}`).JSON
	if !strings.Contains(listing, `"name":"users","comment":"People"`) || !strings.Contains(listing, `"comment":"Where"`) || strings.Contains(listing, "hush") {
		t.Error(listing)
	}
	for path, fails := range map[string]bool{path: false, config(t, db, "descriptions: {usres: People}"): true} {
		if out := e2e.Run(t, "validate", "--live", "-c", path); (out.Code != 0) != fails {
			t.Errorf("%+v", out)
		}
	}
}
