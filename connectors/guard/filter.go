package guard

import (
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Filter is a row filter compiled for one table.
type Filter struct {
	schema.Filter

	condition fragment
	columns   []*Column // of the filtered table
	others    []*Column // that its subqueries read, of any table
	tables    []*Table  // that its subqueries read
	captures  []string  // aliases of those, which would hide the filtered table's own
	fails     bool

	spellsClock bool
}

// filterScope collects what a filter says of the row that it tests.
type filterScope struct {
	*Filter
	row *relation
}

// read qualifies a column of the tested row, so that no name of the agent's can stand in for it.
func (f *filterScope) read(r *resolver, e *Expr, m match, s *scope) {
	i := r.text.Index(e.Pos)
	if e.Pos < 0 || r.text.Name(i) == "" {
		Abort(refuse("The column %q cannot be used in this place.", e.Name))
	}
	// A nearer table function may have a column of this name. Then only the database can tell which is meant.
	if !m.unsure || e.Table != "" {
		r.edits = append(r.edits, edit{r.text.Range(i, r.text.NameEnd(i)), fragment{{text: " "}, {row: true}, {text: "." + r.family.Quote(m.name) + " "}}})
	}
	f.columns = append(f.columns, m.base)
	for ; s != nil; s = s.parent {
		for _, rel := range s.relations {
			if rel != f.row {
				f.captures = append(f.captures, rel.name)
			}
		}
	}
}

// compared gives each attribute in a comparison the class of what it is compared with.
func (f *filterScope) compared(r *resolver, e *Expr, args []value) {
	for i, operand := range e.Args {
		if operand.Kind == Param && len(args) > 1 {
			other := args[0]
			if i == 0 {
				other = args[1]
			}
			r.paramBind(r.text.Index(operand.Pos)).class = other.class
		}
	}
}

func (g *Guard) applyFilters(b *Binding, layer *schema.Layer, filters []schema.Filter, above *Guard) {
	for _, written := range filters {
		filter, err := above.compileFilter(b.Table, written)
		if err == nil {
			b.Filters = append(b.Filters, filter)
			continue
		}
		message := err.(*connectors.Error).Message
		b.hide("", "the row filter %q of %s does not apply to it: %s", written.Key, layer.Name, message)
		// A * filter simply hides a table that lacks its columns.
		if written.Key != "*" || connectors.CodeOf(err) != connectors.NotFound {
			b.Fault = &Problem{Layer: layer, Origin: written.Origin,
				Message: fmt.Sprintf("the row filter %q of %s cannot be applied to %s: %s", written.Key, layer.Name, b.Name, message)}
		}
	}
}

// compileFilter reads a filter as one expression on t's rows, and guards it as it would a statement.
func (g *Guard) compileFilter(t *Table, written schema.Filter) (filter *Filter, err error) {
	defer catch(&err)
	filter = &Filter{Filter: written}
	template := Must(g.family.ReadTemplate(written.Text))
	var attributes []string
	sql := template.Fill(func(p Placeholder) int {
		attributes = append(attributes, p.Name)
		return 1
	})
	const opener = "SELECT "
	text, statement := g.Catalog.Dialect.mustParse(opener + "(" + sql + ")")
	if text.Closer(1) != len(text.Tokens)-1 || statement.Query == nil || len(statement.Query.Items) != 1 {
		Abort(refuse("A row filter must be one expression."))
	}
	binding := g.Bind(t)
	row := &relation{name: t.Name.Table, binding: binding, result: result{columns: binding.columns}}
	s := &scope{}
	s.add(row)
	r := g.newResolver(text)
	r.filter = &filterScope{filter, row}
	r.use(statement.Query.Items[0].Expr, s)
	r.rewrite(statement, false)
	for i, token := range text.Tokens {
		if token.Kind == ParamToken {
			r.paramBind(i).attribute = attributes[token.param]
		}
	}
	filter.condition, filter.fails = r.splice(Span{len(opener), len(text.SQL)}), r.failures > 0
	filter.tables, filter.spellsClock = r.dependencies(), r.spellsClock()
	return filter, nil
}

// Must returns v, or aborts with err.
func Must[T any](v T, err error) T {
	if err != nil {
		Abort(err)
	}
	return v
}

// condition returns all of a table's filters as one expression on the rows named row.
// A lower layer's filter that might fail runs only on rows that passed those above it.
func (b *Binding) condition(row string) fragment {
	if len(b.Filters) == 0 {
		return fragment{{text: "1 = 1"}}
	}
	all := b.Filters[0].condition.named(row)
	for _, f := range b.Filters[1:] {
		if f.fails {
			all = slices.Concat(all, literal(" AND "), guarded(all, f.condition.named(row)))
		} else {
			all = slices.Concat(all, literal(" AND "), f.condition.named(row))
		}
	}
	return all
}

// guarded returns an expression that evaluates then only where when holds.
func guarded(when, then fragment) fragment {
	return slices.Concat(literal("CASE WHEN "), when, literal(" THEN "), then, literal(" END"))
}

func (b *Binding) filtersBySubquery() bool {
	return slices.ContainsFunc(b.Filters, func(f *Filter) bool { return len(f.tables) > 0 })
}

// rereads reports whether a filter's subqueries read one of these columns of the table that it filters.
func (c *Catalog) rereads(f *Filter, t *Table, columns []string) bool {
	return slices.ContainsFunc(t.Columns, func(column *Column) bool {
		return containsFold(columns, column.Name) && (slices.Contains(f.others, column) || slices.ContainsFunc(f.tables, func(view *Table) bool {
			if !view.View {
				return false
			}
			reach := c.reachOf(view)
			return reach.columns[column] || reach.columns == nil && slices.Contains(reach.tables, t)
		}))
	})
}

// convert turns an attribute into the class that its filter compares it with. It is strict, because
// the databases are not: MariaDB would match '1abc' to 1, and the number 1 to '1abc'.
func convert(name string, v schema.Scalar, class Class) schema.Scalar {
	fits := v.Kind != schema.Null
	switch class {
	case Integer:
		if fits = integerText.MatchString(v.Text) || v.Kind == schema.Bool; v.Kind != schema.Bool {
			v.Kind = schema.Number
		}
	case Decimal, Float:
		v.Kind, fits = schema.Number, decimalText.MatchString(v.Text)
	case Boolean:
		v.Kind, fits = schema.Bool, v.Text == "true" || v.Text == "false"
	case String, Key, Time, Untyped:
		v.Kind = schema.String
	}
	if !fits {
		Abort(refuse("The attribute %q does not have the type of the column that a row filter compares it with.", name))
	}
	return v
}
