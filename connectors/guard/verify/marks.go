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
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A filter or a mask may read what the caller may not. So each stretch of the text that is exactly a table's filter,
// with this caller's values, or exactly a column's mask, is replaced by a mark before the rest is read.

const (
	markPrefix = syntax.ReservedPrefix + "mark"
	anyRow     = syntax.ReservedPrefix + "any"
)

// marks says what stood in the place of each.
type marks map[string][]match

// match is a table's filters or one of its masks, on the row of some name. That is empty if they read no column.
type match struct {
	isMask bool
	table  *bind.Table
	row    string
}

// holds reports whether a condition is the filters of a table, on the row of this name.
func (f marks) holds(e *syntax.Expr, t *bind.Table, row string) bool {
	return e.Kind == syntax.ColumnOf && e.Table == "" && slices.ContainsFunc(f[e.Name], func(m match) bool {
		return !m.isMask && m.table == t && (m.row == "" || strings.EqualFold(m.row, row))
	})
}

// isMaskOf reports whether an expression is one of a table's masks, on the row of this name.
func (f marks) isMaskOf(e *syntax.Expr, t *bind.Table, row string) bool {
	return e.Table == "" && slices.ContainsFunc(f[e.Name], func(m match) bool {
		return m.isMask && m.table == t && strings.EqualFold(m.row, row)
	})
}

// valued is a text whose placeholders have values.
type valued struct {
	*syntax.Text
	args []schema.Scalar
}

type pattern struct {
	valued
	match
}

func markPolicy(binder *bind.Binder, text *syntax.Text, in Input) (*syntax.Text, marks, error) {
	patterns := patternsFor(binder, text, in.Values)
	if len(patterns) == 0 {
		return text, nil, nil
	}
	found, final := marks{}, valued{text, in.SQL.Args}
	var marked strings.Builder
	done := 0
	for i := 0; i < len(text.Tokens); i++ {
		require(!strings.HasPrefix(strings.ToLower(text.Name(i)), markPrefix), "a reserved name is used")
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

// patternsFor returns the filters and masks of each table whose full name the text holds.
func patternsFor(binder *bind.Binder, text *syntax.Text, values splice.Renderer) []pattern {
	var patterns []pattern
	d := binder.Catalog.Dialect
	add := func(m match, f splice.Fragment) {
		// A table that only another's filter reads may need an attribute that this caller lacks.
		if sql, err := render(values, f.Named(anyRow)); err == nil {
			patterns = append(patterns, pattern{valued{syntax.Must(d.Tokenize(sql.Text)), sql.Args}, m})
		}
	}
	for _, t := range tablesIn(binder, text) {
		if len(t.Filters) > 0 {
			add(match{table: t}, t.Condition())
		}
		for _, c := range t.Shown {
			computed := c.Mask.Form() != policy.Redact || (c.Visibility == policy.Visible && !c.ShowsAsStored())
			if computed && c.Visibility != policy.Denied && strings.Contains(text.SQL, d.Quote(c.Name)) {
				add(match{table: t, isMask: true}, c.SQL(d))
			}
		}
	}
	return patterns
}

func tablesIn(binder *bind.Binder, text *syntax.Text) []*bind.Table {
	var tables []*bind.Table
	for i := range text.Tokens {
		if text.At(i) != "." || text.Kind(i-1) != syntax.QuotedToken {
			continue
		}
		found := binder.Catalog.Lookup(text.Name(i-1), text.Name(i+1))
		if found != nil && !slices.Contains(tables, binder.Bind(found)) {
			tables = append(tables, binder.Bind(found))
		}
	}
	return tables
}

func render(values splice.Renderer, f splice.Fragment) (sql splice.SQL, err error) {
	defer syntax.Catch(&err)
	return values.Query(f), nil
}

// matchAt returns the filters that start at a token, and the length of the longest. The others are its first conjuncts.
func matchAt(text valued, start int, patterns []pattern) (matches []match, length int) {
	startsCondition := text.Is(start-1, "where", "when")
	for _, p := range patterns {
		if !p.isMask && !startsCondition {
			continue
		}
		if row, ok := p.matches(text, start); ok {
			matches = append(matches, match{p.isMask, p.table, row})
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
