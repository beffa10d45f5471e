package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func outcome(g *guard.Guard, sql string, params []schema.Scalar) string {
	parsed, err := g.Read(sql)
	if err != nil {
		return err.Error()
	}
	v, err := g.Judge(guard.Request{Parsed: parsed, Params: params, Rows: 10})
	return fmt.Sprint(v.Text, v.Args, v.Outputs, v.Bounded, err)
}

func TestARememberedVerdictIsTheOneThatJudgingWouldGive(t *testing.T) {
	templates := []string{
		"SELECT qty FROM orders WHERE id = #",
		"SELECT qty FROM orders WHERE id = -# AND 1/qty > #",
		"SELECT qty FROM orders WHERE id BETWEEN # AND # + 20 LIMIT #",
		"SELECT #, (SELECT max(qty) FROM orders WHERE id = #) FROM orders WHERE id IN (#, 2)",
		"SELECT qty FROM orders WHERE id = # AND qty = @",
		"SELECT qty FROM orders WHERE id = 1 AND qty LIKE @",
	}
	literals := []string{"1", "7", "007", "999999999", "9999999999", "1.5", "1e3", "'1'", "'it''s'", `'a\\'`, "'x' 'y'", "memo", "1 /* c */", "'1abc'"}
	params := []schema.Scalar{{Kind: schema.Number, Text: "1"}, {Kind: schema.Number, Text: "1.5"}, {Kind: schema.String, Text: `a\`}, {Kind: schema.String, Text: "a"}, {}}
	for dialect, d := range guardtest.Dialects {
		warm := guardtest.Guard(t, d, testPolicy)
		for _, template := range templates {
			for _, literal := range literals {
				for _, param := range params {
					sql, args := strings.ReplaceAll(template, "#", literal), []schema.Scalar(nil)
					if strings.Contains(sql, "@") {
						sql, args = strings.Replace(sql, "@", d.Placeholders()[:min(2, len(d.Placeholders()))], 1), []schema.Scalar{param}
					}
					cold, _ := guard.Over(warm.Catalog).Guard(warm.Policy)
					if got, want := outcome(warm, sql, args), outcome(cold, sql, args); got != want {
						t.Errorf("%s: %s %v\n got %s\nwant %s", dialect, sql, args, got, want)
					}
				}
			}
		}
	}
}

func TestAQueryThatDiffersOnlyInValuesIsNotParsedAgain(t *testing.T) {
	for dialect, d := range guardtest.Dialects {
		counting, parses := *d, 0
		counting.Parse = func(text *syntax.Text) (*syntax.Statement, error) {
			parses++
			return d.Parse(text)
		}
		g := guardtest.Guard(t, &counting, testPolicy)
		outcome(g, "SELECT qty FROM orders WHERE id = 1", nil)
		parses = 0
		if got := outcome(g, "SELECT qty FROM orders WHERE id = 22", nil); parses != 0 || !strings.Contains(got, "22}") {
			t.Errorf("%s: %d parses gave %s", dialect, parses, got)
		}
	}
}
