package sqlsource

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A rewriting makes a plain SELECT of a habit.
type rewriting struct {
	*habit
	driver Driver
	given  []schema.Scalar
	shown  shownSchema
	// conditionEnds are the last tokens of the ON clauses that have been put in parentheses.
	conditionEnds []int
	builder
}

// namedTables returns the tables that the habit asks about by name, whose details are worth reading.
func (r *rewriting) namedTables() ([]*bind.Table, error) {
	if r.command != nil && r.command.table != "" && r.command.view != indexInfo {
		b := findVisible(r.shown.Guard, r.command.table)
		if b == nil {
			return nil, noSuchTable(r.shown.Guard, r.command.table)
		}
		return []*bind.Table{b}, nil
	}
	values := slices.Clone(r.given)
	for i := range r.Tokens {
		values = append(values, r.PlainValue(i, i))
	}
	var named []*bind.Table
	for _, value := range values {
		if value.Kind != schema.String || len(named) == maxDescribed {
			continue
		}
		if b := findVisible(r.shown.Guard, value.Text); b != nil {
			named = append(named, b)
		}
	}
	return named, nil
}

func (r *rewriting) rewrite() error {
	if r.command != nil {
		r.writeCommand()
		return nil
	}
	next := 0
	for _, m := range r.mentions {
		if m.first < next { // it is another's argument
			continue
		}
		if m.picking == pickedByJoin && r.Is(m.first-1, ",") { // which takes no ON clause
			r.copyTokens(next, m.first-1)
			r.sql.WriteString("JOIN ")
		} else {
			r.copyTokens(next, m.first)
		}
		next = r.writeMention(m)
	}
	r.copyTokens(next, len(r.Tokens))
	return nil
}

// writeMention writes a subquery and its alias. It returns the next token to copy.
func (r *rewriting) writeMention(m mention) int {
	switch m.picking {
	case notPicked:
		r.writeView(m.view, m.table, r.usedColumns(m))
	case pickedInside:
		r.writePicked(m)
	case pickedByJoin:
		r.writeView(m.view, "", withArgument(r.usedColumns(m)))
	}
	end := m.aliasEnd(r.Text)
	alias := r.At(end)
	if end == m.last {
		alias = r.driver.Dialect.Quote(strings.ToLower(r.Name(m.nameEnd)))
	}
	r.sql.WriteString(" AS " + alias)
	if m.picking == pickedByJoin {
		return r.writeJoinCondition(alias, m)
	}
	return end + 1
}

// copyTokens copies the caller's text from one token up to another, and numbers its placeholders anew.
func (r *rewriting) copyTokens(from, to int) {
	for i := from; i < to; i++ {
		if i == from || r.Tokens[i].Start > r.Tokens[i-1].End {
			r.sql.WriteByte(' ')
		}
		switch token := r.Tokens[i]; {
		case token.Kind == syntax.ParamToken:
			r.sql.WriteString(r.rebind(token, r.given[token.Param]))
		case r.startsFullColumnName(i): // the view has become a subquery, which has no schema
			i += 2
			r.sql.WriteString(r.driver.Dialect.Quote(strings.ToLower(r.Name(i))))
		default:
			r.sql.WriteString(r.At(i))
		}
		if slices.Contains(r.conditionEnds, i) {
			r.sql.WriteByte(')')
		}
	}
	r.sql.WriteByte(' ')
}

// startsFullColumnName reports whether a token is the first of a name such as information_schema.tables.table_name.
func (h *habit) startsFullColumnName(i int) bool {
	return h.Is(i+1, ".") && h.Is(i+3, ".") && slices.ContainsFunc(h.mentions, func(m mention) bool {
		return h.Is(m.first+1, ".") && strings.EqualFold(h.Name(m.first), h.Name(i)) && strings.EqualFold(h.Name(m.first+2), h.Name(i+2))
	})
}

// usedColumns leaves out the columns that the statement cannot be reading: all of them are megabytes on a large schema.
func (r *rewriting) usedColumns(m mention) []string {
	view := m.view
	if r.readsWholeRows(m) {
		return view.columns
	}
	words := map[string]bool{}
	for i := range r.Tokens {
		if (r.Is(i, "*") && !r.Is(i-1, "(")) || r.Is(i, "natural") {
			return view.columns
		}
		words[strings.ToLower(r.Name(i))] = true
	}
	used := slices.DeleteFunc(slices.Clone(view.columns), func(column string) bool { return !words[column] })
	if len(used) == 0 {
		return view.columns[:1]
	}
	return used
}

// readsWholeRows reports whether a view's alias renames its columns, or stands anywhere but before a dot.
func (h *habit) readsWholeRows(m mention) bool {
	alias := m.aliasEnd(h.Text)
	if alias == m.last {
		alias = m.nameEnd
	} else if h.Is(alias+1, "(") {
		return true
	}
	for i := range h.Tokens {
		bare := !h.Is(i-1, ".") && !h.Is(i+1, ".")
		if i != alias && bare && strings.EqualFold(h.Name(i), h.Name(alias)) {
			return true
		}
	}
	return false
}

// writeView writes a view as a subquery. With the name of a table, or for indexInfo of an index, it holds only the rows of that.
func (r *rewriting) writeView(view *systemView, of string, columns []string) {
	shown := r.shown
	ofIndex := of != "" && view == indexInfo
	if of != "" && !ofIndex {
		shown.tables = nil
		if b := findVisible(shown.Guard, of); b != nil {
			shown.tables = []*bind.Table{b}
		}
	}
	values := Values{Bind: func(text string) string { return r.bind(textOf(text)) }}
	for _, name := range columns {
		values.Columns = append(values.Columns, ValuesColumn{r.driver.Dialect.Quote(name), integerColumns[name]})
	}
	for row := range view.rows(shown) {
		if ofIndex && !strings.EqualFold(row[argumentColumn], of) {
			continue
		}
		cells := make([]*string, len(columns))
		for i, name := range columns {
			if text, ok := row[name]; ok {
				cells[i] = &text
			}
		}
		values.Rows = append(values.Rows, cells)
	}
	r.sql.WriteString("(" + r.driver.SelectValues(values) + ")")
}

// Values are rows that a SELECT is to give.
type Values struct {
	Columns []ValuesColumn
	Rows    [][]*string // nil is NULL
	// Bind returns a placeholder for a text. It must be called in the order in which the placeholders stand.
	Bind func(text string) string
}

// ValuesColumn is a column of text, or of integers.
type ValuesColumn struct {
	QuotedName string
	Integer    bool
}

// JSON returns the rows as an array of arrays.
func (v Values) JSON() string {
	encoded, _ := json.Marshal(v.Rows, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
	return string(encoded)
}
