package splice

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// The forms of a number that every database reads alike.
var (
	IntegerText = lazy.Regexp(`^-?(0|[1-9][0-9]*)$`)
	DecimalText = lazy.Regexp(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)
)

// Scalars returns what a value stands for in this call. Only a list attribute gives more than one.
func (r Renderer) Scalars(v *Value) []schema.Scalar {
	switch {
	case v.Param > 0:
		return r.Params[v.Param-1 : v.Param]
	case v.Pad != 0:
		return []schema.Scalar{{Kind: schema.String, Text: r.pad(v.Pad)}}
	case v.Attribute == "":
		return []schema.Scalar{v.Scalar}
	case r.Unbound:
		return []schema.Scalar{{}}
	}
	given, ok := r.Attributes[v.Attribute]
	if !ok {
		syntax.Abort(syntax.Refusal("A row filter needs the attribute %q, which this caller does not have.", v.Attribute))
	}
	if given.Kind == schema.List && !v.InList {
		syntax.Abort(syntax.Refusal("The attribute %q is a list, which a row filter can only use as IN (:%[1]s).", v.Attribute))
	}
	elements := slices.Clone(given.Elements())
	if len(elements) == 0 {
		syntax.Abort(syntax.Refusal("The attribute %q is an empty list.", v.Attribute))
	}
	for i, element := range elements {
		elements[i], ok = convert(element, v.Class)
		if !ok {
			syntax.Abort(syntax.Refusal("The attribute %q does not have the type of the column that a row filter compares it with.", v.Attribute))
		}
	}
	return elements
}

func (r Renderer) pad(which Pad) string {
	if r.Key == nil {
		return ""
	}
	inner, outer := r.Key.Pads()
	if which == InnerPad {
		return inner
	}
	return outer
}

// convert turns an attribute into the class that its filter compares it with. It is strict, because
// the databases are not: some would match '1abc' to 1, and the number 1 to '1abc'.
func convert(v schema.Scalar, class syntax.Class) (converted schema.Scalar, fits bool) {
	as := func(kind schema.ScalarKind) schema.Scalar { return schema.Scalar{Kind: kind, Text: v.Text} }
	switch {
	case v.Kind == schema.Null:
		return v, false
	case class == syntax.Integer && v.Kind == schema.Bool:
		return v, true
	case class == syntax.Integer:
		return as(schema.Number), IntegerText().MatchString(v.Text)
	case class.Numeric():
		return as(schema.Number), DecimalText().MatchString(v.Text)
	case class == syntax.Boolean:
		return as(schema.Bool), v.Text == "true" || v.Text == "false"
	case class.Ordered() || class == syntax.Untyped:
		return as(schema.String), true
	}
	return v, true
}

// Unfolded returns a condition for CASE to test, which the planner will not take as true because WHERE also has it.
func Unfolded(d *syntax.Dialect, condition Fragment) Fragment {
	return Format(cmp.Or(d.Unfolded, "%s"), condition)
}
