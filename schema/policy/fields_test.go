package policy_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestPaths(t *testing.T) {
	config, err := schema.LoadBytes("fields.yaml", []byte(`sources: {db: {kind: mongo, url: "mongodb://127.0.0.1/db", policy: {
  denyColumns: [fs.files.card.number, "*.a.a.b"], maskColumns: ["*.Number", other.name]}}}`), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	root := config.Sources[0].Grant.Policy.Fields("FS.files").Root()
	for path, want := range map[string]schema.Visibility{
		"card.number": schema.Denied, "Card.NUMBER.last": schema.Denied, "old.card.number": schema.Masked,
		"card": schema.Visible, "card.numbers": schema.Visible, "name": schema.Visible,
		"x.a.a.a.b": schema.Denied, "a.x.a.b": schema.Visible,
	} {
		if _, rule := root.Enter(path); rule.Shows() != want {
			t.Errorf("%s shows as %v, want %v", path, rule.Shows(), want)
		}
	}
}
