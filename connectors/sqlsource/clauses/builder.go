package clauses

import (
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Derived is a statement that was put together from parts of the caller's and text of our own.
type Derived struct {
	SQL    string
	Params []Param
	// OnlyOwnRows marks a query that can find no rows but those of the write, whatever else the table shows by then.
	OnlyOwnRows bool
}

// Param is the value of one placeholder of a Derived statement.
type Param struct {
	// Original is the index of the caller's parameter, or -1 if the value is ours.
	Original int
	Value    schema.Scalar
}

// span is the tokens from first up to, but without, end.
type span struct{ first, end int }

func (s span) empty() bool { return s.first >= s.end }

// builder makes a Derived statement. It numbers the placeholders anew, since it may drop or repeat some.
type builder struct {
	text    *syntax.Text
	dialect *syntax.Dialect
	sql     strings.Builder
	params  []Param
	numbers map[int]int // of the caller's parameters that have been used
}

func newBuilder(text *syntax.Text, dialect *syntax.Dialect) *builder {
	return &builder{text: text, dialect: dialect, numbers: map[int]int{}}
}

func (b *builder) write(parts ...string) {
	for _, part := range parts {
		b.sql.WriteString(part)
	}
}

// copy writes tokens of the caller's, with the space between them.
func (b *builder) copy(s span) {
	if s.empty() {
		return
	}
	b.write(" ")
	done := b.text.Tokens[s.first].Start
	for _, token := range b.text.Tokens[s.first:s.end] {
		if token.Kind == syntax.ParamToken {
			b.write(b.text.SQL[done:token.Start])
			b.original(int(token.Param))
			done = token.End
		}
	}
	b.write(b.text.SQL[done:b.text.Tokens[s.end-1].End], " ")
}

// numbered reports whether the dialect's usual placeholder is $1, and not ?.
func (b *builder) numbered() bool { return b.dialect.PlaceholderSigns[0] == '$' }

// original keeps a parameter that stands twice as one, since its type may show in only one of the places.
func (b *builder) original(index int) {
	if number := b.numbers[index]; number > 0 && b.numbered() {
		b.write("$", strconv.Itoa(number))
		return
	}
	b.placeholder(Param{Original: index})
	b.numbers[index] = len(b.params)
}

func (b *builder) bind(value schema.Scalar) { b.placeholder(Param{Original: -1, Value: value}) }

func (b *builder) placeholder(param Param) {
	b.params = append(b.params, param)
	if b.numbered() {
		b.write("$", strconv.Itoa(len(b.params)))
	} else {
		b.write("?")
	}
}

// each calls item n times, and writes the separator in between.
func (b *builder) each(n int, separator string, item func(i int)) {
	for i := range n {
		if i > 0 {
			b.write(separator)
		}
		item(i)
	}
}

// columns writes a list of names, each after the qualifier.
func (b *builder) columns(qualifier string, names []string) {
	b.each(len(names), ", ", func(i int) { b.write(qualifier, b.dialect.Quote(names[i])) })
}

func (b *builder) done() Derived { return Derived{SQL: b.sql.String(), Params: b.params} }
