package plain

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// param is the only way for a parameter to become a value.
func (l *language) param(e *syntax.Expr) (Value, bool) {
	if !l.typedByItsPlace(e) {
		return Value{}, false
	}
	index := l.Text.ParamAt(e.Pos)
	v := Value{SQL: splice.Of(&splice.Value{Param: index + 1}), Class: syntax.Untyped}
	switch {
	case l.dialect.ConvertsBeforeReading && index < len(l.declared) && l.declared[index].Class != syntax.Untyped:
		v.Class, v.exact, v.typedParam = l.declared[index].Class, l.declared[index].Exact, true
	case index >= len(l.params) || l.params[index].Kind == schema.String:
	case l.dialect.ConvertsBeforeReading: // every parameter travels as text
	case l.params[index].Kind == schema.Null:
		v.Class = syntax.NullClass
	default:
		v.Class = syntax.Decimal
	}
	return v, true
}

// textOf returns what a literal or a parameter holds.
func (l *language) textOf(v Value) (text string, known bool) {
	if len(v.SQL) == 1 && v.SQL[0].Value != nil && v.Param() == 0 {
		scalar := v.SQL[0].Value.Scalar
		return scalar.Text, scalar.Kind != schema.Null
	}
	if n := v.Param(); n > 0 && n <= len(l.params) {
		l.ReadParams = true
		return l.params[n-1].Text, true
	}
	return "", false
}

// TextOf returns what a literal or a parameter holds.
func (a *Analysis) TextOf(v Value) (text string, known bool) { return a.language.textOf(v) }

var uuidText = lazy.Regexp(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// shortNumber fits every numeric type that it may be converted to.
var shortNumber = lazy.Regexp(`^-?[0-9]{1,30}(\.[0-9]{1,20})?$`)

var portableText = lazy.Regexp(`^[0-9A-Za-z !"#$%&'()*+,./:;<=>?_@-]*$`)

// fitsCharset reports whether text surely converts to the character set of a collation, which happens when a row asks for it.
func (l *language) fitsCharset(v Value, collation string) bool {
	if strings.HasPrefix(collation, "utf8mb4_") {
		return true
	}
	text, known := l.textOf(v)
	return known && portableText().MatchString(text)
}

// readsAs reports whether a string converts to a class without complaint, where that happens as rows are read.
func (l *language) readsAs(v Value, class syntax.Class) bool {
	text, known := l.textOf(v)
	switch {
	case !known: // an attribute, which the config's author answers for
		return v.Param() > 0
	case class.Numeric():
		return shortNumber().MatchString(text)
	case class == syntax.Time:
		return isTime(text)
	}
	return class == syntax.Key && uuidText().MatchString(text)
}
