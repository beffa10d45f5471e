package rewrite_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/rewrite"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

// The golden files show whole rewrites. This test is of the rules on what may go inside a barrier.
func TestWhatIsCopiedInsideABarrier(t *testing.T) {
	const from = "SELECT abs(c.id) FROM customers c "
	guardtest.Each(t, func(t *testing.T, d *syntax.Dialect) {
		g := guardtest.Guard(t, d, guardtest.Policy)
		for sql, copied := range map[string]bool{
			from + "JOIN orders o ON o.qty = 41":                                      true,
			from + "LEFT JOIN orders o ON o.qty = 41":                                 true,
			from + "RIGHT JOIN orders o ON o.qty = 41":                                false,
			from + "JOIN orders o ON o.id = c.id WHERE o.qty IS NULL":                 true,
			from + "LEFT JOIN orders o ON o.id = c.id WHERE o.qty IS NULL":            false,
			from + "LEFT JOIN orders o ON o.id = c.id WHERE o.qty IS NOT NULL":        true,
			from + "LEFT JOIN orders o ON o.id = c.id WHERE NOT (o.qty IS NOT NULL)":  false,
			from + ", orders o WHERE o.qty = 1 OR o.id = 2":                           true,
			from + ", orders o WHERE o.qty = 1 OR c.id = 2":                           false,
			from + ", orders o WHERE o.qty = abs(1)":                                  false,
			from + ", orders o WHERE o.qty = c.id AND c.id = 5":                       true,
			from + ", orders o WHERE NOT EXISTS (SELECT abs(1) WHERE o.qty = 5)":      false,
			from + "LEFT JOIN orders o ON o.qty = c.id AND c.id = 5 WHERE c.dept > 0": false,
		} {
			s, err := guardtest.Resolve(g, sql)
			if err != nil {
				t.Fatal(err)
			}
			result, err := rewrite.Rewrite(s, plain.Analyse(s, nil), rewrite.Options{})
			if err != nil {
				t.Fatal(err)
			}
			text := splice.Renderer{Dialect: d, Attributes: guardtest.Attributes}.Statement(result.Edits.All()).Text
			inside, _, hasBarrier := strings.Cut(text[strings.Index(text, " WHERE "):], d.Barrier)
			if !hasBarrier || strings.Contains(inside, d.Quote("qty")) != copied {
				t.Errorf("%s\nwant a barrier, and the test of qty copied: %v\ngot %s", sql, copied, text)
			}
		}
	})
}
