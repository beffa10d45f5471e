package redact

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestAKeyIsDroppedInAnyCase(t *testing.T) {
	rules := New(schema.Redact{Keys: []string{"iban", "κωδικοσ"}})
	for name, dropped := range map[string]bool{"İban": true, "IBAN": true, "κωδικος": true, "ibans": false} {
		if rules.DropsKey([]byte(name)) != dropped {
			t.Errorf("%s: want dropped to be %t", name, dropped)
		}
	}
}
