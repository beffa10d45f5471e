package guard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// The rewrite splices the caller's own text. Printing it again from a tree could respell a literal.

// fragment is SQL whose values are not placed yet.
type fragment []piece

// piece is text, a bound value, or the name of the row that a filter tests.
type piece struct {
	text string
	bind *bind
	row  bool
}

// bind is a value: a parameter of the caller's, an attribute, or a literal.
type bind struct {
	param     int // from 1
	attribute string
	class     Class // that the attribute must have

	literal  string
	span     Span
	value    schema.Scalar
	liftable bool
}

type edit struct {
	Span
	with fragment
}

func literal(text string) fragment { return fragment{{text: text}} }

func (f fragment) named(row string) fragment {
	named := slices.Clone(f)
	for i := range named {
		if named[i].row {
			named[i] = piece{text: row}
		}
	}
	return named
}

func (r *resolver) replace(s Span, text string) { r.edits = append(r.edits, edit{s, literal(text)}) }

// paramBind returns the bind for the placeholder at a token.
func (r *resolver) paramBind(token int) *bind {
	n := int(r.text.Tokens[token].param)
	if r.binds[n] == nil {
		if r.binds == nil {
			r.binds = map[int]*bind{}
		}
		r.binds[n] = &bind{param: n + 1}
	}
	return r.binds[n]
}

// splice returns a span of the text with the edits inside it applied.
func (r *resolver) splice(s Span) fragment {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	out := make(fragment, 0, 4*len(r.edits)+1)
	for _, e := range r.edits {
		if e.Start < s.Start || e.End > s.End {
			continue // outside the span, or within a larger edit that was built from it
		}
		out = append(append(out, piece{text: r.text.SQL[s.Start:e.Start]}), e.with...)
		s.Start = e.End
	}
	return append(out, piece{text: r.text.Slice(s)})
}

// SQL is a statement as the database is to run it.
type SQL struct {
	Text  string
	Args  []schema.Scalar
	binds []*bind // where each of Args comes from; nil for the caller's own parameters
}

// render places the values. With lift, literals become parameters, so that statements which
// differ only in them share one prepared plan.
func (r *resolver) render(f fragment, attributes map[string]schema.Scalar, lift bool) SQL {
	var b strings.Builder
	b.Grow(len(r.text.SQL) + 16*len(f))
	var args []schema.Scalar
	var numbers map[*bind]int
	if r.family != MySQL { // whose placeholders have no numbers
		args = append(args, r.params...)
		numbers = map[*bind]int{}
	}
	binds := make([]*bind, len(args))
	for _, p := range f {
		if p.bind == nil {
			b.WriteString(p.text)
			continue
		}
		value, number := p.bind.value, numbers[p.bind]
		switch name := p.bind.attribute; {
		case name != "" && attributes == nil:
			value = schema.Scalar{}
		case name != "":
			value = p.bind.attributeIn(attributes)
		case p.bind.param > 0:
			value, number = r.params[p.bind.param-1], p.bind.param
		case !lift || !p.bind.liftable:
			b.WriteString(p.bind.literal)
			continue
		}
		if number == 0 || r.family == MySQL {
			args, binds = append(args, value), append(binds, p.bind)
			if number = len(args); numbers != nil {
				numbers[p.bind] = number
			}
		}
		r.family.writePlaceholder(&b, number, value, p.bind.liftable)
		if b.Len() > maxRewritten || len(args) > maxArgs {
			Abort(tooComplex("with the policy applied it would be too long"))
		}
	}
	return SQL{b.String(), args, binds}
}

func (b *bind) attributeIn(attributes map[string]schema.Scalar) schema.Scalar {
	given, ok := attributes[b.attribute]
	if !ok {
		Abort(refuse("A row filter needs the attribute %q, which this caller does not have.", b.attribute))
	}
	return convert(b.attribute, given, b.class)
}

// needsCast reports whether a value is a decimal for MySQL. Its driver has no such type, and a string would be compared as a float.
func (f Family) needsCast(value schema.Scalar) bool {
	return f == MySQL && value.Kind == schema.Number && !strings.ContainsAny(value.Text, "eE") &&
		(strings.Contains(value.Text, ".") || len(strings.TrimPrefix(value.Text, "-")) >= 19)
}

const maxRewritten, maxArgs = 8 << 20, 32_000

func (f Family) writePlaceholder(b *strings.Builder, number int, value schema.Scalar, lifted bool) {
	switch f {
	case Postgres:
		b.WriteString("$" + strconv.Itoa(number))
		if lifted && value.Kind == schema.Number {
			b.WriteString("::int4")
		}
	case SQLite:
		b.WriteString("?" + strconv.Itoa(number))
	case MySQL:
		if !f.needsCast(value) {
			b.WriteByte('?')
			return
		}
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(value.Text, "-"), ".")
		if len(whole)+len(fraction) > 65 || len(fraction) > 30 {
			Abort(refuse("A number in params has more digits than MySQL's decimals hold. Send it as a string."))
		}
		b.WriteString("CAST(? AS DECIMAL(" + strconv.Itoa(len(whole)+len(fraction)) + ", " + strconv.Itoa(len(fraction)) + "))")
	}
}
