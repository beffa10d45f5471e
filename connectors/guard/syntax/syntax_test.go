package syntax_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func TestTokensFollowTheDialect(t *testing.T) {
	for _, c := range []struct{ dialect, sql, want string }{
		{"postgres", `a /* x /* y */ z */ b`, "a|b"},
		{"mysql", `a /* x /* y */ z`, "a|z"},
		{"postgres", `'a\' b`, `'a\'|b`},
		{"postgres", `E'a\' b'`, `E'a\' b'`},
		{"mysql", `'a\' b' "c"`, `'a\' b'|"c"`},
		{"postgres", "$x$ ' $x$ $1", "$x$ ' $x$|$1"},
		{"postgres", "a # b --c", "a|#|b"},
		{"mysql", "a --b # c", "a|-|-|b"},
		{"mysql", "t.1e 1e3 1x", "t|.|1e|1e3|1x"},
		{"sqlite", "[a b] ?2 /* open", "[a b]|?2"},
		{"mysql", "a /*! b */", "error"},
		{"postgres", "1x", "error"},
		{"sqlite", "$1(x)", "error"},
	} {
		got := []string{"error"}
		if text, err := guardtest.Dialects[c.dialect].Tokenize(c.sql); err == nil {
			got = nil
			for i := range text.Tokens {
				got = append(got, text.At(i))
			}
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: %s gives %q, want %s", c.dialect, c.sql, got, c.want)
		}
	}
}

type (
	known struct {
		Read, Overlooked string
		Children         []any
	}
	unknown struct{}
)

func TestANodeOrAFieldThatIsNotListedIsRefused(t *testing.T) {
	fields := syntax.KnownFields("known: Read Children")
	check := func(tree any) (err error) {
		defer syntax.Catch(&err)
		fields.Check(tree)
		return nil
	}
	guardtest.WantRefusal(t, "listed fields", check(&known{Read: "x", Children: []any{known{}}}), "")
	guardtest.WantRefusal(t, "another field", check(known{Children: []any{&known{Overlooked: "x"}}}), "known.Overlooked")
	guardtest.WantRefusal(t, "another node", check(known{Children: []any{unknown{}}}), "unknown")
}
