package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// filterScope collects what a filter says of the row that it tests.
type filterScope struct {
	*bind.Filter
	row *relation
}

// read qualifies a column of the tested row, so that no name of the agent's can stand in for it.
func (f *filterScope) read(r *resolver, e *syntax.Expr, m match, s *scope) {
	i := r.text.Index(e.Pos)
	if e.Pos < 0 || r.text.Name(i) == "" {
		syntax.Abort(syntax.Refusal("The column %q cannot be used in this place.", e.Name))
	}
	// A nearer table function may have a column of this name. Then only the database can tell which is meant.
	if !m.unsure || e.Table != "" {
		r.edits = append(r.edits, edit{r.text.Range(i, r.text.NameEnd(i)), fragment{{Text: " "}, {Row: true}, {Text: "." + r.Catalog.Dialect.Quote(m.name) + " "}}})
	}
	f.Columns = append(f.Columns, m.base)
	for ; s != nil; s = s.parent {
		for _, rel := range s.relations {
			if rel != f.row {
				f.Captures = append(f.Captures, rel.name)
			}
		}
	}
}

// compared gives each attribute in a comparison the class of what it is compared with.
func (f *filterScope) compared(r *resolver, e *syntax.Expr, args []value) {
	for i, operand := range e.Args {
		if operand.Kind == syntax.Param && len(args) > 1 {
			other := args[0]
			if i == 0 {
				other = args[1]
			}
			r.paramBind(r.text.Index(operand.Pos)).Class = other.class
		}
	}
}

// compileFilter reads a filter as one expression on t's rows, and guards it as it would a statement.
func (db reader) Filter(above *bind.Binder, t *catalog.Table, written schema.Filter) (filter *bind.Filter, err error) {
	g := &Guard{above, db.Database}
	defer syntax.Catch(&err)
	filter = &bind.Filter{Filter: written}
	template := syntax.Must(g.Catalog.Dialect.ReadTemplate(written.Text))
	var attributes []string
	sql := template.Fill(func(p syntax.Placeholder) int {
		attributes = append(attributes, p.Name)
		return 1
	})
	const opener = "SELECT "
	text, statement := mustParse(g.Catalog.Dialect, opener+"("+sql+")")
	if text.Closer(1) != len(text.Tokens)-1 || statement.Query == nil || len(statement.Query.Items) != 1 {
		syntax.Abort(syntax.Refusal("A row filter must be one expression."))
	}
	binding := g.Bind(t)
	row := &relation{name: t.Name.Table, binding: binding, result: result{columns: g.columnsOf(binding)}}
	s := &scope{}
	s.add(row)
	r := g.newResolver(text)
	r.filter = &filterScope{filter, row}
	r.use(statement.Query.Items[0].Expr, s)
	r.rewrite(statement, false)
	for i, token := range text.Tokens {
		if token.Kind == syntax.ParamToken {
			r.paramBind(i).Attribute = attributes[token.Param]
		}
	}
	filter.Condition, filter.MayFail = r.splice(syntax.Span{Start: len(opener), End: len(text.SQL)}), r.failures > 0
	filter.Tables, filter.SpellsClock = r.dependencies(), r.spellsClock()
	return filter, nil
}

// condition returns all of a table's filters as one expression on the rows named row.
// A lower layer's filter that might fail runs only on rows that passed those above it.
func condition(b *bind.Table, row string) fragment {
	if len(b.Filters) == 0 {
		return fragment{{Text: "1 = 1"}}
	}
	all := b.Filters[0].Condition.Named(row)
	for _, f := range b.Filters[1:] {
		if f.MayFail {
			all = slices.Concat(all, literal(" AND "), guarded(all, f.Condition.Named(row)))
		} else {
			all = slices.Concat(all, literal(" AND "), f.Condition.Named(row))
		}
	}
	return all
}

// guarded returns an expression that evaluates then only where when holds.
func guarded(when, then fragment) fragment {
	return slices.Concat(literal("CASE WHEN "), when, literal(" THEN "), then, literal(" END"))
}

// rereads reports whether a filter's subqueries read one of these columns of the table that it filters.
func (g *Guard) rereads(f *bind.Filter, t *catalog.Table, columns []string) bool {
	return slices.ContainsFunc(t.Columns, func(column *catalog.Column) bool {
		return catalog.HasName(columns, column.Name) && (slices.Contains(f.Others, column) || slices.ContainsFunc(f.Tables, func(view *catalog.Table) bool {
			if !view.View {
				return false
			}
			reach := reader{g.db}.Reach(view)
			return reach.Columns[column] || reach.Columns == nil && slices.Contains(reach.Tables, t)
		}))
	})
}

// convert turns an attribute into the class that its filter compares it with. It is strict, because
// the databases are not: MariaDB would match '1abc' to 1, and the number 1 to '1abc'.
func convert(name string, v schema.Scalar, class syntax.Class) schema.Scalar {
	fits := v.Kind != schema.Null
	switch class {
	case syntax.Integer:
		if fits = integerText.MatchString(v.Text) || v.Kind == schema.Bool; v.Kind != schema.Bool {
			v.Kind = schema.Number
		}
	case syntax.Decimal, syntax.Float:
		v.Kind, fits = schema.Number, decimalText.MatchString(v.Text)
	case syntax.Boolean:
		v.Kind, fits = schema.Bool, v.Text == "true" || v.Text == "false"
	case syntax.String, syntax.Key, syntax.Time, syntax.Untyped:
		v.Kind = schema.String
	}
	if !fits {
		syntax.Abort(syntax.Refusal("The attribute %q does not have the type of the column that a row filter compares it with.", name))
	}
	return v
}
