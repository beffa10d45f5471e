package guard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// The rewrite splices the caller's own text. Printing it again from a tree could respell a literal.

type fragment = splice.Fragment
type piece = splice.Piece

type edit struct {
	syntax.Span
	with fragment
}

func literal(text string) fragment { return fragment{{Text: text}} }

func (r *resolver) replace(s syntax.Span, text string) {
	r.edits = append(r.edits, edit{s, literal(text)})
}

// paramBind returns the bind for the placeholder at a token.
func (r *resolver) paramBind(token int) *splice.Value {
	n := int(r.text.Tokens[token].Param)
	if r.binds[n] == nil {
		if r.binds == nil {
			r.binds = map[int]*splice.Value{}
		}
		r.binds[n] = &splice.Value{Param: n + 1}
	}
	return r.binds[n]
}

// splice returns a span of the text with the edits inside it applied.
func (r *resolver) splice(s syntax.Span) fragment {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	out := make(fragment, 0, 4*len(r.edits)+1)
	for _, e := range r.edits {
		if e.Start < s.Start || e.End > s.End {
			continue // outside the span, or within a larger edit that was built from it
		}
		out = append(append(out, piece{Text: r.text.SQL[s.Start:e.Start]}), e.with...)
		s.Start = e.End
	}
	return append(out, piece{Text: r.text.Slice(s)})
}

// SQL is a statement as the database is to run it.
type SQL struct {
	Text  string
	Args  []schema.Scalar
	binds []*splice.Value // where each of Args comes from; nil for the caller's own parameters
}

// render places the values. With lift, literals become parameters, so that statements which
// differ only in them share one prepared plan.
func (r *resolver) render(f fragment, attributes map[string]schema.Scalar, lift bool) SQL {
	var b strings.Builder
	b.Grow(len(r.text.SQL) + 16*len(f))
	var args []schema.Scalar
	var numbers map[*splice.Value]int
	if r.family != syntax.MySQL { // whose placeholders have no numbers
		args = append(args, r.params...)
		numbers = map[*splice.Value]int{}
	}
	binds := make([]*splice.Value, len(args))
	for _, p := range f {
		if p.Value == nil {
			b.WriteString(p.Text)
			continue
		}
		value, number := p.Value.Scalar, numbers[p.Value]
		switch name := p.Value.Attribute; {
		case name != "" && attributes == nil:
			value = schema.Scalar{}
		case name != "":
			value = attributeIn(p.Value, attributes)
		case p.Value.Param > 0:
			value, number = r.params[p.Value.Param-1], p.Value.Param
		case !lift || !p.Value.Liftable:
			b.WriteString(p.Value.Literal)
			continue
		}
		if number == 0 || r.family == syntax.MySQL {
			args, binds = append(args, value), append(binds, p.Value)
			if number = len(args); numbers != nil {
				numbers[p.Value] = number
			}
		}
		writePlaceholder(r.family, &b, number, value, p.Value.Liftable)
		if b.Len() > maxRewritten || len(args) > maxArgs {
			syntax.Abort(syntax.TooComplex("with the policy applied it would be too long"))
		}
	}
	return SQL{b.String(), args, binds}
}

func attributeIn(b *splice.Value, attributes map[string]schema.Scalar) schema.Scalar {
	given, ok := attributes[b.Attribute]
	if !ok {
		syntax.Abort(syntax.Refusal("A row filter needs the attribute %q, which this caller does not have.", b.Attribute))
	}
	return convert(b.Attribute, given, b.Class)
}

// needsCast reports whether a value is a decimal for MySQL. Its driver has no such type, and a string would be compared as a float.
func needsCast(f syntax.Family, value schema.Scalar) bool {
	return f == syntax.MySQL && value.Kind == schema.Number && !strings.ContainsAny(value.Text, "eE") &&
		(strings.Contains(value.Text, ".") || len(strings.TrimPrefix(value.Text, "-")) >= 19)
}

const maxRewritten, maxArgs = 8 << 20, 32_000

func writePlaceholder(f syntax.Family, b *strings.Builder, number int, value schema.Scalar, lifted bool) {
	switch f {
	case syntax.Postgres:
		b.WriteString("$" + strconv.Itoa(number))
		if lifted && value.Kind == schema.Number {
			b.WriteString("::int4")
		}
	case syntax.SQLite:
		b.WriteString("?" + strconv.Itoa(number))
	case syntax.MySQL:
		if !needsCast(f, value) {
			b.WriteByte('?')
			return
		}
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(value.Text, "-"), ".")
		if len(whole)+len(fraction) > 65 || len(fraction) > 30 {
			syntax.Abort(syntax.Refusal("A number in params has more digits than MySQL's decimals hold. Send it as a string."))
		}
		b.WriteString("CAST(? AS DECIMAL(" + strconv.Itoa(len(whole)+len(fraction)) + ", " + strconv.Itoa(len(fraction)) + "))")
	}
}
