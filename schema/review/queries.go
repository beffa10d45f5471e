package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

func (d *differ) queries(old, now []*schema.Query) {
	pairs(old, now, func(q *schema.Query) string { return q.Name }, func(name string, old, now *schema.Query) {
		switch {
		case old == nil:
			d.add(Widened, "query", name, absent, strings.TrimSpace(now.SQL)).At = now.Origin.String()
		case now == nil:
			d.add(Narrowed, "query", name, present, absent)
		default:
			d.text(Widened, "query", name, strings.TrimSpace(old.SQL), strings.TrimSpace(now.SQL))
			d.text(Neutral, "query description", name, old.Description, now.Description)
			pairs(old.Params, now.Params, func(p schema.QueryParam) string { return p.Name }, func(param string, old, now schema.QueryParam) {
				d.text(widenedIf(!acceptsLess(old, now)), "query parameter", name+"."+param, paramText(old), paramText(now))
				d.text(Neutral, "query parameter description", name+"."+param, old.Description, now.Description)
			})
		}
	})
}

// acceptsLess reports whether every value that the parameter takes now was taken before.
func acceptsLess(old, now schema.QueryParam) bool {
	sameKind := old.Type == now.Type && old.List == now.List && old.Attribute == now.Attribute
	sameDefault := !now.HasDefault || old.HasDefault && slices.Equal(old.Default, now.Default)
	withinEnum := len(old.Enum) == 0 ||
		len(now.Enum) > 0 && !slices.ContainsFunc(now.Enum, func(value schema.Scalar) bool { return !slices.Contains(old.Enum, value) })
	return sameKind && sameDefault && withinEnum && (old.Min == "" || atMost(old.Min, now.Min)) && (old.Max == "" || atMost(now.Max, old.Max))
}

func atMost(a, b string) bool { return a != "" && b != "" && !schema.Exceeds(a, b) }

func paramText(p schema.QueryParam) string {
	if p.Name == "" {
		return absent
	}
	list := func(values []schema.Scalar) []string {
		var texts []string
		for _, value := range values {
			texts = append(texts, scalarText(value))
		}
		return texts
	}
	text := p.Type
	for _, trait := range []struct {
		holds bool
		text  string
	}{
		{p.List, "list"},
		{p.Attribute != "", "from attribute " + p.Attribute},
		{p.Min != "", "min " + p.Min},
		{p.Max != "", "max " + p.Max},
		{len(p.Enum) > 0, fmt.Sprint("enum ", slices.Sorted(slices.Values(list(p.Enum))))},
		{p.HasDefault, fmt.Sprint("default ", list(p.Default))},
	} {
		if trait.holds {
			text += ", " + trait.text
		}
	}
	return text
}
