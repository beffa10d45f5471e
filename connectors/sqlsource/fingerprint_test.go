package sqlsource

import (
	"crypto/sha256"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestFingerprintsOfFormat1(t *testing.T) {
	for stored, params := range map[string][]schema.Scalar{
		`"DELETE" []schema.Scalar(nil)`: nil,
		`"DELETE" []schema.Scalar{schema.Scalar{Kind:0x1, Text:"é\n"}, schema.Scalar{Kind:0x2, Text:"7"}, schema.Scalar{Kind:0x3, Text:"true"}, schema.Scalar{Kind:0x0, Text:""}}`: {
			{Kind: schema.String, Text: "é\n"}, {Kind: schema.Number, Text: "7"}, {Kind: schema.Bool, Text: "true"}, {},
		},
	} {
		read := &job{request: guard.Request{Parsed: &guard.Parsed{Text: &syntax.Text{SQL: "DELETE"}}}}
		tx := transaction{steps: []*step{{written: written{sql: "DELETE;", params: params}, job: read}}}
		if tx.fingerprint() != sha256.Sum256([]byte(stored)) {
			t.Errorf("a key that was stored for %s no longer matches its call", stored)
		}
	}
}
