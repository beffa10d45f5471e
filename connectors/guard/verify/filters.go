package verify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A filter may read what the caller may not. So each stretch of the text that is exactly a table's filter,
// with this caller's values, is replaced by a mark before the rest is read.

const (
	markPrefix = syntax.ReservedPrefix + "filter"
	anyRow     = syntax.ReservedPrefix + "any"
)

// filters says, by mark, whose filters stood there.
type filters map[string][]match

// match is a table's filters, on the row of some name. That is empty if they read no column.
type match struct {
	table *bind.Table
	row   string
}

// holds reports whether a condition is the filters of a table, on the row of this name.
func (f filters) holds(e *syntax.Expr, t *bind.Table, row string) bool {
	return e.Kind == syntax.ColumnOf && e.Table == "" && slices.ContainsFunc(f[e.Name], func(m match) bool {
		return m.table == t && (m.row == "" || strings.EqualFold(m.row, row))
	})
}

// valued is a text whose placeholders have values.
type valued struct {
	*syntax.Text
	args []schema.Scalar
}

type pattern struct {
	valued
	table *bind.Table
}

func markFilters(binder *bind.Binder, text *syntax.Text, in Input) (*syntax.Text, filters, error) {
	patterns := patternsFor(binder, text, in.Values)
	if len(patterns) == 0 {
		return text, nil, nil
	}
	found, final := filters{}, valued{text, in.SQL.Args}
	var marked strings.Builder
	done := 0
	for i := 0; i < len(text.Tokens); i++ {
		require(!strings.HasPrefix(strings.ToLower(text.Name(i)), markPrefix), "a reserved name is used")
		if !text.Is(i-1, "where", "when") {
			continue
		}
		matches, length := matchAt(final, i, patterns)
		if length == 0 {
			continue
		}
		mark := markPrefix + strconv.Itoa(len(found))
		found[mark] = matches
		span := text.Range(i, i+length-1)
		marked.WriteString(text.SQL[done:span.Start] + " " + mark + " ")
		done = span.End
		i += length - 1
	}
	text, err := binder.Catalog.Dialect.Tokenize(marked.String() + text.SQL[done:])
	return text, found, err
}

// patternsFor returns the filters of each table whose full name the text holds.
func patternsFor(binder *bind.Binder, text *syntax.Text, values splice.Renderer) []pattern {
	var patterns []pattern
	for i := range text.Tokens {
		if text.At(i) != "." || text.Kind(i-1) != syntax.QuotedToken {
			continue
		}
		found := binder.Catalog.Lookup(text.Name(i-1), text.Name(i+1))
		if found == nil {
			continue
		}
		t := binder.Bind(found)
		if len(t.Filters) == 0 || slices.ContainsFunc(patterns, func(p pattern) bool { return p.table == t }) {
			continue
		}
		// A table that only another's filter reads may need an attribute that this caller lacks.
		if sql, err := render(values, t.Condition().Named(anyRow)); err == nil {
			patterns = append(patterns, pattern{valued{syntax.Must(binder.Catalog.Dialect.Tokenize(sql.Text)), sql.Args}, t})
		}
	}
	return patterns
}

func render(values splice.Renderer, f splice.Fragment) (sql splice.SQL, err error) {
	defer syntax.Catch(&err)
	return values.Query(f), nil
}

// matchAt returns the filters that start at a token, and the length of the longest. The others are its first conjuncts.
func matchAt(text valued, start int, patterns []pattern) (matches []match, length int) {
	for _, p := range patterns {
		if row, ok := p.matches(text, start); ok {
			matches = append(matches, match{p.table, row})
			length = max(length, len(p.Tokens))
		}
	}
	return matches, length
}

func (p pattern) matches(text valued, start int) (row string, ok bool) {
	for i, token := range p.Tokens {
		at := start + i
		switch {
		case p.At(i) == anyRow:
			row = cmp.Or(row, text.Name(at))
			ok = row != "" && row == text.Name(at)
		case token.Kind == syntax.ParamToken:
			ok = text.Kind(at) == syntax.ParamToken && text.args[text.Tokens[at].Param] == p.args[token.Param]
		default:
			ok = text.At(at) == p.At(i)
		}
		if !ok {
			return "", false
		}
	}
	return row, true
}
