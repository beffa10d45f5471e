package splice

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// SQL is a statement as the database is to run it.
type SQL struct {
	Text string
	Args []schema.Scalar
	// Sources says where each of Args comes from.
	Sources []*Value
	// SingleUse says that it must be prepared anew each time.
	SingleUse bool
}

// Renderer places the values of one call.
type Renderer struct {
	Dialect *syntax.Dialect
	Params  []schema.Scalar
	// Attributes are the caller's. With Unbound, each is taken as null instead.
	Attributes map[string]schema.Scalar
	Unbound    bool
	Key        *mask.Key // nil where no statement is run
	// Lift makes literals parameters, so that statements which differ only in them share one verdict.
	Lift bool
	// SingleUse is passed on to all that is rendered.
	SingleUse bool
}

const maxRewritten, maxArgs = 8 << 20, 32_000

// Statement renders the caller's statement, in which its parameters keep their numbers.
func (r Renderer) Statement(f Fragment) SQL {
	out := output{Renderer: r}
	if r.Dialect.NumberedPlaceholders {
		for i := range r.Params {
			out.numbersOf(&Value{Param: i + 1})
		}
	}
	return out.render(f)
}

// Query renders a query of the guard's own, which takes only the values that it holds.
func (r Renderer) Query(f Fragment) SQL {
	out := output{Renderer: r}
	return out.render(f)
}

// output is a statement being written.
type output struct {
	Renderer
	text    strings.Builder
	sql     SQL
	numbers map[Value][]int // the placeholders that each value has been given
}

func (o *output) render(f Fragment) SQL {
	seams := make([]int, len(f))
	for i, piece := range f {
		seams[i] = o.text.Len()
		if piece.Value == nil {
			o.text.WriteString(piece.Text)
		} else {
			o.value(piece.Value)
		}
		if o.text.Len() > maxRewritten || len(o.sql.Args) > maxArgs {
			syntax.Abort(syntax.TooComplex("with the policy applied it would be longer than the limit"))
		}
	}
	o.sql.Text, o.sql.SingleUse = o.text.String(), o.SingleUse
	checkSeams(o.Dialect, o.sql.Text, seams)
	return o.sql
}

func (o *output) value(v *Value) {
	lifted := o.Lift && v.Liftable
	if v.Literal != "" && !lifted {
		o.text.WriteString(v.Literal)
		return
	}
	for i, number := range o.numbersOf(v) {
		if i > 0 {
			o.text.WriteString(", ")
		}
		arg := o.sql.Args[number-1]
		o.placeholder(number, arg)
		if lifted && arg.Kind == schema.Number {
			o.text.WriteString(o.Dialect.IntegerCast)
		}
	}
}

// numbersOf returns the placeholders of a value: one, or one for each element of a list.
func (o *output) numbersOf(v *Value) []int {
	if numbers, known := o.numbers[*v]; known {
		return numbers
	}
	var numbers []int
	for _, arg := range o.Scalars(v) {
		o.sql.Args = append(o.sql.Args, arg)
		o.sql.Sources = append(o.sql.Sources, v)
		numbers = append(numbers, len(o.sql.Args))
	}
	if o.Dialect.NumberedPlaceholders {
		if o.numbers == nil {
			o.numbers = map[Value][]int{}
		}
		o.numbers[*v] = numbers
	}
	return numbers
}

func (o *output) placeholder(number int, arg schema.Scalar) {
	sign := o.Dialect.PlaceholderSigns[:1]
	switch {
	case o.Dialect.NumberedPlaceholders:
		o.text.WriteString(sign + strconv.Itoa(number))
	case NeedsCast(o.Dialect, arg):
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(arg.Text, "-"), ".")
		digits := len(whole) + len(fraction)
		if digits > 65 || len(fraction) > 30 {
			syntax.Abort(syntax.Refusal("A number in params has more digits than this database's decimals hold. Send it as a string."))
		}
		fmt.Fprintf(&o.text, "CAST(%s AS DECIMAL(%d, %d))", sign, digits, len(fraction))
	default:
		o.text.WriteString(sign)
	}
}

// NeedsCast reports whether a value must be cast to a decimal, which makes the statement's text depend on it.
func NeedsCast(d *syntax.Dialect, value schema.Scalar) bool {
	if !d.DecimalsNeedCast || value.Kind != schema.Number || strings.ContainsAny(value.Text, "eE") {
		return false
	}
	return strings.Contains(value.Text, ".") || len(strings.TrimPrefix(value.Text, "-")) >= 19
}
