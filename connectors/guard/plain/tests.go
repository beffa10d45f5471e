package plain

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A test is a condition on one table's row that cannot fail:
//
//	test    = operand < value | operand [NOT] BETWEEN value AND value | operand [NOT] IN (value, …)
//	        | operand = ANY (value) | operand [NOT] LIKE pattern | column IS [NOT] NULL, TRUE or FALSE
//	        | boolean column | column @> value and the dialect's other SafeOperators | AND, OR and NOT of tests
//	operand = column | lower(column) | upper(column) | column ->> 'key', where that is a SafeOperator | member, see json.go

// Test is such a condition, in the guard's own words.
type Test struct {
	Relation *resolve.Relation
	SQL      splice.Fragment
	// Strict says that a row of nulls fails it.
	Strict bool

	// Column is set if the test compares one bare column. Rest is then what follows it.
	Column *bind.Column
	Rest   splice.Fragment
	// Pin is the value, if that comparison is an equality.
	Pin splice.Fragment
	// FindsOneValue says that there is a pin, and that a unique key lets only one row have it.
	FindsOneValue bool
	// Bounds says that it keeps the column within a range or a list.
	Bounds bool
	// Pattern says that it may tell apart two values that are equal, as LIKE does.
	Pattern bool
	// LooksUp is set if it passes only rows that have one of some given values in this masked column.
	LooksUp *bind.Column
}

// operand is the left side of a comparison.
type operand struct {
	resolve.Field
	sql   splice.Fragment
	class syntax.Class
	bare  bool
}

// test returns e as a test, or nil.
func (l *language) test(e *syntax.Expr) *Test {
	if l.Calls.RunsUserCode(e) {
		return nil
	}
	switch e.Kind {
	case syntax.And, syntax.Or:
		return l.junction(e)
	case syntax.Not:
		if inner := l.test(e.Args[0]); inner != nil {
			return &Test{Relation: inner.Relation, SQL: splice.Format("(NOT (%s))", inner.SQL)}
		}
	case syntax.ColumnOf:
		if subject, ok := l.operand(e); ok && isTruthValue(subject.class) {
			return &Test{Relation: subject.Relation, SQL: subject.sql, Strict: true}
		}
	case syntax.Is:
		return l.is(e)
	case syntax.Compare:
		return l.comparison(e)
	case syntax.Like:
		return l.like(e)
	case syntax.Operator:
		return l.safeOperator(e)
	}
	return nil
}

func isTruthValue(class syntax.Class) bool { return class == syntax.Boolean || class == syntax.Integer }

func (l *language) junction(e *syntax.Expr) *Test {
	var parts []splice.Fragment
	joined := &Test{Strict: true}
	for _, arg := range e.Operands() {
		part := l.test(arg)
		if part == nil || (joined.Relation != nil && part.Relation != joined.Relation) {
			return nil
		}
		if joined.LooksUp != part.LooksUp {
			joined.LooksUp = nil
		}
		if parts == nil {
			joined.LooksUp = part.LooksUp
		}
		joined.Relation, joined.Strict = part.Relation, joined.Strict && part.Strict
		parts = append(parts, part.SQL)
	}
	word := " AND "
	if e.Kind == syntax.Or {
		word = " OR "
	}
	joined.SQL = splice.Format("(%s)", splice.Join(parts, word))
	return joined
}

func (l *language) is(e *syntax.Expr) *Test {
	subject, ok := l.operand(e.Args[0])
	if !ok || (e.Name != "NULL" && !isTruthValue(subject.class)) {
		return nil
	}
	test := subject.followedBy(splice.Text(" IS" + not(e) + " " + e.Name))
	test.Strict = e.Negated == (e.Name == "NULL")
	return test
}

func (l *language) comparison(e *syntax.Expr) *Test {
	op, args := e.Name, e.Args
	read := l.operand
	if l.IsLookup(e) {
		read = l.lookedUpColumn
	}
	subject, ok := read(args[0])
	if mirrored := syntax.Mirrored[op]; !ok && mirrored != "" {
		op, args = mirrored, []*syntax.Expr{args[1], args[0]}
		subject, ok = read(args[0])
	}
	if !ok || op == "" {
		return nil
	}
	var values []splice.Fragment
	asOtherType, oneValue := false, false
	for _, arg := range args[1:] {
		v, ok := l.value(arg)
		if !ok || !l.comparesWith(subject, v, op == "IN") {
			return nil
		}
		values = append(values, v.SQL)
		asOtherType = asOtherType || (subject.class == syntax.Key && v.Class != syntax.Untyped)
		oneValue = op == "=" && subject.bare && l.findsOneValue(subject, v)
	}
	var rest splice.Fragment
	switch op {
	case "BETWEEN":
		rest = splice.Format(not(e)+" BETWEEN %s AND %s", values...)
	case "IN", "= ANY":
		rest = splice.Format(not(e)+" "+op+" (%s)", splice.Join(values, ", "))
	default:
		rest = splice.Format(" "+op+" %s", values[0])
	}
	test := subject.followedBy(rest)
	test.Pattern = asOtherType // citext, for one, is compared with text as text
	test.Bounds = subject.bare && op != "<>" && !e.Negated
	if op == "=" && subject.bare {
		test.Pin, test.FindsOneValue = values[0], oneValue
	}
	if l.IsLookup(e) {
		test.LooksUp = subject.Stored
	}
	return test
}

func (l *language) like(e *syntax.Expr) *Test {
	subject, isOperand := l.operand(e.Args[0])
	pattern, isPattern := l.pattern(e)
	isText := subject.class == syntax.String || l.dialect.ComparesAnything
	if !isOperand || !isPattern || !isText {
		return nil
	}
	test := subject.followedBy(splice.Format(not(e)+" "+e.Name+" %s", pattern.SQL))
	test.Pattern = true
	return test
}

const maxPattern = 200

// pattern accepts a short pattern. One that ends in its escape character fails on text that matches it so far.
func (l *language) pattern(e *syntax.Expr) (Value, bool) {
	v, ok := l.value(e.Args[1])
	if !ok || v.Class != syntax.Untyped {
		return v, false
	}
	text, known := l.textOf(v)
	return v, known && len(text) <= maxPattern && !strings.HasSuffix(strings.TrimRight(text, " "), `\`)
}

func (l *language) safeOperator(e *syntax.Expr) *Test {
	subject, rest, ok := l.columnAndConstant(e)
	if !ok || e.Name == "->>" {
		return nil
	}
	return subject.followedBy(rest)
}

// columnAndConstant accepts one of the dialect's SafeOperators between a column and a value.
func (l *language) columnAndConstant(e *syntax.Expr) (subject operand, rest splice.Fragment, ok bool) {
	if len(e.Args) != 2 || e.Schema != "" || l.Calls.RunsUserCode(e) {
		return subject, nil, false
	}
	subject, isColumn := l.bareColumn(e.Args[0])
	v, isValue := l.value(e.Args[1])
	if !isColumn || !isValue || !l.dialect.SafeOperators[subject.Stored.Type][e.Name] {
		return subject, nil, false
	}
	fits := v.Class == syntax.Untyped || v.Class == syntax.JSON
	recurses := subject.Stored.Class == syntax.JSON && (e.Name == "@>" || e.Name == "<@")
	return subject, slices.Concat(splice.Text(" "+e.Name+" "), v.SQL), fits && (!recurses || l.isShallow(e.Args[1], v))
}

// isShallow reports whether a JSON constant has too few brackets to exhaust the stack beside a row that is as deep.
func (l *language) isShallow(e *syntax.Expr, v Value) bool {
	const mostBrackets = 200
	text := e.Name
	if e.Kind != syntax.Literal {
		for _, piece := range v.SQL {
			if piece.Value != nil {
				text, _ = l.textOf(Value{SQL: splice.Fragment{piece}})
			}
		}
	}
	return strings.Count(text, "[")+strings.Count(text, "{") <= mostBrackets
}

func (l *language) operand(e *syntax.Expr) (operand, bool) {
	if l.foldsCase(e) {
		inner, ok := l.bareColumn(e.Args[0])
		sql := splice.Format(l.dialect.Builtin(l.builtin(e))+"(%s)", inner.sql)
		return operand{Field: inner.Field, sql: sql, class: syntax.String}, ok && inner.class == syntax.String
	}
	if e.Kind == syntax.Operator && e.Name == "->>" {
		inner, rest, ok := l.columnAndConstant(e)
		return operand{Field: inner.Field, sql: splice.Format("(%s%s)", inner.sql, rest), class: syntax.String}, ok
	}
	if member, ok := l.member(e); ok {
		return member, true
	}
	return l.bareColumn(e)
}

func (l *language) bareColumn(e *syntax.Expr) (operand, bool) {
	f := l.column(e)
	// Computing a view's column may fail, which tells of nothing if none of its rows is hidden.
	ofOpenView := f.OfTable() && f.Relation.Table.View && len(f.Relation.Table.Filters) == 0 && f.Stored.ShowsAsStored()
	if !isReadable(f) && !ofOpenView {
		return operand{}, false
	}
	return operand{Field: f, sql: splice.Column(l.dialect.Quote(f.Stored.Name)), class: f.Class, bare: true}, true
}

// lookedUpColumn reads the real value of a masked column, where resolve has allowed that.
func (l *language) lookedUpColumn(e *syntax.Expr) (operand, bool) {
	f := l.column(e)
	if !f.OfTable() || (!isStored(f) && len(f.Relation.Table.Filters) > 0) {
		return operand{}, false
	}
	return operand{Field: f, sql: splice.Column(l.dialect.Quote(f.Stored.Name)), class: f.Stored.Class, bare: true}, true
}

func (o operand) followedBy(rest splice.Fragment) *Test {
	test := &Test{Relation: o.Relation, SQL: slices.Concat(o.sql, rest), Strict: true}
	if o.bare {
		test.Column, test.Rest = o.Stored, rest
	}
	return test
}

func not(e *syntax.Expr) string {
	if e.Negated {
		return " NOT"
	}
	return ""
}

// comparesWith reports whether comparing an operand with a value converts at most the value, and that without fail.
// It marks the literal as liftable if a parameter would do just the same.
func (l *language) comparesWith(subject operand, v Value, inList bool) bool {
	class := subject.class
	if literal := v.Literal(); literal != nil {
		asNumber := literal.Scalar.Kind == schema.Number && class.Numeric()
		asText := literal.Scalar.Kind == schema.String && (class == syntax.String || l.dialect.ConvertsBeforeReading)
		literal.Liftable = asNumber || asText
	}
	switch {
	case l.dialect.ComparesAnything:
		return true
	case !class.Ordered():
		return false
	case v.Class == syntax.NullClass, v.Class == syntax.Untyped && l.dialect.ConvertsBeforeReading:
		return true
	case v.Class == syntax.Untyped:
		return class == syntax.String || l.readsAs(v, class)
	case v.folded != nil && !l.dialect.ConvertsBeforeReading && !l.fitsCharset(*v.folded, subject.Stored.Collation):
		return false
	case class.Numeric() && v.typedParam && v.Class != class && v.Class != syntax.Integer:
		// A plan for all values converts it on each row. So the column must be what is converted.
		return class == syntax.Integer && !inList
	case class.Numeric():
		return v.Class == syntax.Integer || v.Class == syntax.Decimal || (v.Class == syntax.Float && class != syntax.Decimal)
	case inList && class == syntax.Time: // a list is brought to one type, and a late date fits no timestamp
		return false
	case class == syntax.Key:
		return l.dialect.ConvertsBeforeReading && (v.Class == syntax.Key || v.Class == syntax.String)
	}
	return class == v.Class
}
