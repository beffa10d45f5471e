package plain

import (
	"cmp"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// findsOneValue reports whether all of a column's values that equal v are sure to equal each other.
// They need not if the column is what gets converted, and that pads it, rounds it or moves it to or from a zone.
func (l *language) findsOneValue(subject operand, v Value) bool {
	column := subject.class
	switch {
	case v.Class == syntax.Float:
		return column == syntax.Float
	case v.Class == syntax.NullClass, l.dialect.ComparesAnything:
		return true
	case v.Class == syntax.Untyped && l.dialect.ConvertsBeforeReading: // it takes the column's type
		return true
	case column == syntax.Time:
		return l.dialect.KeepsTimesApart(cmp.Or(subject.Stored.BaseType, subject.Stored.Type), v.exact)
	case v.Class == syntax.Untyped:
		return column == syntax.String || column == syntax.Key || column.Numeric()
	case v.Class == syntax.String:
		return v.exact && (column == syntax.String || column == syntax.Key)
	case v.Class == syntax.Integer, v.Class == syntax.Decimal:
		return column.Numeric()
	case v.Class == syntax.Boolean, v.Class == syntax.Key:
		return column == v.Class
	}
	return false
}
