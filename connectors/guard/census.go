package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// census stands in for RETURNING, which MySQL lacks. It is narrowed by whatever the statement fixes of its rows.
func (r *resolver) census(w *syntax.Write, render func(fragment) SQL) *Census {
	b := r.target.binding
	count := slices.Concat(literal("SELECT COUNT(*) FROM "+b.QuotedName+" AS "+rowAlias+" WHERE "), condition(b, rowAlias))
	set := b.ChangedWith(w.Columns)
	if w.Verb == "update" {
		steady := func(c *catalog.Column) bool {
			return !catalog.HasName(set, c.Name) && len(c.Inputs) == 0 && !c.Stamped && !b.Triggers
		}
		if !slices.ContainsFunc(b.Filters, func(f *bind.Filter) bool {
			return slices.ContainsFunc(f.Columns, func(c *catalog.Column) bool { return !steady(c) })
		}) {
			return nil
		}
		facts := slices.DeleteFunc(slices.Clone(r.target.facts), func(f fact) bool { return !f.travels || !steady(f.column) })
		return &Census{SQL: render(slices.Concat(count, r.narrowing(facts, rowAlias), literal(" FOR UPDATE")))}
	}
	for _, c := range b.Columns {
		if !c.PrimaryKey || b.Triggers {
			continue
		}
		key := " AND " + rowAlias + "." + r.Catalog.Dialect.Quote(c.Name)
		i := slices.IndexFunc(w.Columns, func(name string) bool { return strings.EqualFold(name, c.Name) })
		if !catalog.HasName(set, c.Name) && c.Generated && len(w.Columns) > 0 {
			return &Census{SQL: render(append(count, piece{Text: key + " >= LAST_INSERT_ID()"})), Grows: true, AfterOnly: true}
		}
		if keys := r.insertedKeys(w.Rows, i); keys != nil {
			count = slices.Concat(count, literal(key+" IN ("), keys, literal(")"))
		}
	}
	return &Census{SQL: render(count), Grows: true}
}

// insertedKeys lists the constants in one column of VALUES, if none of them asks for a generated key.
func (r *resolver) insertedKeys(rows *syntax.Query, column int) fragment {
	var keys fragment
	for i := 0; column >= 0 && rows != nil && i < len(rows.Rows) && column < len(rows.Rows[i]); i++ {
		e := rows.Rows[i][column]
		key, ok := r.constant(e)
		if e.Kind == syntax.Param {
			key, ok = r.paramBind(r.text.Index(e.Pos)), true
		}
		if !ok || catalog.HasName([]string{"", "0"}, r.pass(e, nil).text) {
			return nil
		}
		keys = append(keys, piece{Text: ", "}, piece{Value: key})
	}
	if keys == nil {
		return nil
	}
	return keys[1:]
}
