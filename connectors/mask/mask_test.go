package mask

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func TestForms(t *testing.T) {
	key := New(schema.NewSecret("0123456789abcdef0123456789abcdef"))
	for _, c := range []struct {
		mask       policy.Mask
		text, want string
	}{
		{policy.Last4, "555-0100", "***0100"},
		{policy.Last4, "0100", "***"},
		{policy.Last4 | policy.Lookup, "día é", "***ía é"},
		{policy.Domain, `"a@b"@example.com`, "***@example.com"},
		{policy.Domain, "ann@", "***"},
		{policy.Domain, "ann", "***"},
		{policy.Year, "1984-05-06 07:00:00", "1984-**-**"},
		{policy.Year, "19840506", "***"},
		{policy.Lookup, "ann", "[REDACTED]"},
		// A stored pseudonym must stay the same from one version to the next.
		{policy.Hash, "ann", "h_2bbbdb7fe58ea3a68b5a"},
	} {
		got := key.Apply(c.mask, c.text)
		if got != c.want || HasForm(c.mask, got) != (c.mask.Form() != policy.Redact) || HasForm(c.mask, c.text) {
			t.Errorf("%v of %q is %q, want %q", c.mask, c.text, got, c.want)
		}
	}
}

func TestKeysAreRemovedAtAnyDepth(t *testing.T) {
	for value, want := range map[string]string{
		`{"a": 1.50, "SSN": {"x": [1]}, "b": "ssn"}`:                    `{"a":1.50,"b":"ssn"}`,
		`[{"\u0073sn": 1}, {"o": {"api_token": 2, "token": 3}}, "ssn"]`: `[{},{"o":{"token":3}},"ssn"]`,
		`{"ssn": 1, "ssn": 2}`:                                          `{}`,
		`{"ssn": 1`:                                                     ``,
	} {
		if got, _, _ := WithoutKeys([]byte(value), []string{"ssn", "*_token"}); string(got) != want {
			t.Errorf("%s gives %s, want %s", value, got, want)
		}
	}
}
