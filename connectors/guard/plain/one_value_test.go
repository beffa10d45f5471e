package plain_test

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func TestWhichEqualitiesFindOneValue(t *testing.T) {
	const all = "postgres mysql mariadb sqlite"
	for _, c := range []struct {
		dialects, condition string
		placedType          string
		declared            []syntax.ParamType
		want                bool
	}{
		{dialects: all, condition: "id = 1", want: true},
		{dialects: all, condition: "id = '1'", want: true},
		{dialects: all, condition: "total = 1", want: true},
		{dialects: all, condition: "memo = lower('A')", want: true},
		{dialects: all, condition: "placed = '2024-03-10'", want: true},
		{dialects: "mysql mariadb", condition: "id = 1e0"},
		{dialects: "mysql mariadb", condition: "placed = now()", placedType: "datetime(6)", want: true},
		{dialects: "mysql mariadb", condition: "placed = '2024-11-03 01:30'", placedType: "timestamp"},
		{dialects: "postgres", condition: "id = $1::float8"},
		{dialects: "postgres", condition: "memo = $1::varchar", want: true},
		{dialects: "postgres", condition: "memo = $1::bpchar"},
		{dialects: "postgres", condition: "placed = date(now())", want: true},
		{dialects: "postgres", condition: "placed = localtimestamp - interval '1 day'", want: true},
		{dialects: "postgres", condition: "placed = now() - interval '1 day'"},
		{dialects: "postgres", condition: "placed = current_date::timestamptz"},
		{dialects: "postgres", condition: "placed = now()", placedType: "timestamp(3) with time zone", want: true},
		{dialects: "postgres", condition: "placed = $1", declared: []syntax.ParamType{{Class: syntax.Time, Exact: true}}, want: true},
		{dialects: "postgres", condition: "placed = $1", declared: []syntax.ParamType{{Class: syntax.Time}}},
	} {
		for name := range strings.FieldsSeq(c.dialects) {
			g := guardtest.Guard(t, guardtest.Dialects[name], guardtest.Policy)
			s, err := guardtest.Resolve(g, "SELECT id FROM orders WHERE "+c.condition)
			if err != nil {
				t.Fatalf("%s: %s: %v", name, c.condition, err)
			}
			if c.placedType != "" {
				s.Tables[0].Table.Column("placed").Type = c.placedType
			}
			test := plain.Analyse(s, nil, c.declared...).Test(s.Top.Conditions[0].Expr)
			if test == nil || test.FindsOneValue != c.want {
				t.Errorf("%s: %s: got %+v", name, c.condition, test)
			}
		}
	}
}
