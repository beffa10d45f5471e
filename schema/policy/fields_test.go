package policy_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func TestPaths(t *testing.T) {
	config, err := schema.LoadBytes("fields.yaml", []byte(`sources: {db: {kind: mongo, url: "mongodb://127.0.0.1/db", policy: {
  denyColumns: [fs.files.card.number, "*.a.a.b"], maskColumns: ["*.Number", other.name]}}}`), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	root := config.Sources[0].Grant.Policy.Fields("FS.files").Root()
	for path, want := range map[string]policy.Visibility{
		"card.number": policy.Denied, "Card.NUMBER.last": policy.Denied, "old.card.number": policy.Masked,
		"card": policy.Visible, "card.numbers": policy.Visible, "name": policy.Visible,
		"x.a.a.a.b": policy.Denied, "a.x.a.b": policy.Visible,
	} {
		if _, rule := root.Enter(path); rule.Shows() != want {
			t.Errorf("%s shows as %v, want %v", path, rule.Shows(), want)
		}
	}
}
