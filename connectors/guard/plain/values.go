package plain

import (
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// A value is known before any row is read, and computing it cannot fail:
//
//	value = literal | typed literal | parameter | parameter::type | integer + integer | lower('text') | time
//	time  = now() | current_date | time + INTERVAL '7 days' | current_date - 7 | date_trunc('month', time)
//	      | time::date | date(time) | date_format(time, '%Y-%m-01') | date('now', '-1 month'), where that cannot fail

// Value is such a value, in the guard's own words.
type Value struct {
	SQL   splice.Fragment
	Class syntax.Class
	// steps counts the operations that a time is made of. It is 0 for any other value, and for a time that may lie far off.
	steps int
	// typedParam marks a parameter with a cast or a declared type.
	typedParam bool
	// exact marks a text that is surely not padded, or a time that surely has no zone.
	exact bool
	// folded is the argument, if the value is lower or upper of one.
	folded *Value
}

// Literal returns the literal that the value is, or nil.
func (v Value) Literal() *splice.Value {
	if len(v.SQL) == 1 && v.SQL[0].Value != nil && v.SQL[0].Value.Literal != "" {
		return v.SQL[0].Value
	}
	return nil
}

// Param returns the number, from 1, of the parameter that the value is, or 0.
func (v Value) Param() int {
	if len(v.SQL) == 1 && v.SQL[0].Value != nil {
		return v.SQL[0].Value.Param
	}
	return 0
}

func (l *language) value(e *syntax.Expr) (Value, bool) {
	switch {
	case l.Calls.RunsUserCode(e):
		return Value{}, false
	case e.Kind == syntax.Literal:
		return l.literal(e)
	case e.Kind == syntax.Param:
		return l.param(e)
	case l.IsBoolean(e) && !l.Expands && !l.Unresolved:
		return Value{SQL: splice.Text(strings.ToUpper(e.Name)), Class: syntax.Integer}, true
	case e.Kind == syntax.Cast && e.SQL != "" && e.Args[0].Kind == syntax.Param && l.dialect.ConvertsBeforeReading:
		// Used once, the parameter has this type, and is converted when it is bound.
		param, ok := l.param(e.Args[0])
		return Value{SQL: slices.Concat(param.SQL, splice.Text("::"+e.SQL)), Class: e.Class, typedParam: true, exact: e.Exact}, ok && l.use(e.Args[0]).places == 1
	}
	if sum, ok := l.sum(e); ok {
		return sum, true
	}
	if l.foldsCase(e) {
		text, ok := l.value(e.Args[0])
		return Value{SQL: splice.Format(l.dialect.Builtin(l.builtin(e))+"(%s)", text.SQL), Class: syntax.String, exact: true, folded: &text}, ok && text.Class == syntax.Untyped && l.isCheapToCopy(text)
	}
	t, ok := l.time(e)
	return t, ok && t.steps <= maxSteps
}

// shortText is the longest text that a value may be computed from, where memory is bounded. Running out of it would tell that some row had asked.
const shortText = 256

// isCheapToCopy holds for a literal, since each copy counts toward the statement's size, as a parameter's does not.
func (l *language) isCheapToCopy(v Value) bool {
	if !l.dialect.ComparesAnything || v.Param() == 0 {
		return true
	}
	text, known := l.textOf(v)
	return known && len(text) <= shortText
}

// foldsCase reports whether an expression is lower or upper of another.
func (l *language) foldsCase(e *syntax.Expr) bool {
	name := l.builtin(e)
	return (name == "lower" || name == "upper") && len(e.Args) == 1
}

func (l *language) literal(e *syntax.Expr) (Value, bool) {
	t, v := l.Text, Value{Class: e.Class, exact: e.Exact}
	if e.SQL != "" {
		v.SQL = splice.Text(e.SQL)
		if e.Class == syntax.Time && isTime(e.Name) {
			v.steps = 1
		}
		return v, true
	}
	if e.Pos < 0 {
		return v, false
	}
	first := t.Index(e.Pos)
	last := first
	if t.At(first) == "-" {
		last++
	}
	if t.Is(first, "null", "true", "false") {
		v.SQL = splice.Text(strings.ToUpper(t.At(first)))
		return v, true
	}
	isNumber := t.Kind(last) == syntax.NumberToken && e.Class.Numeric()
	// Two strings in a row are one literal.
	isString := t.Kind(first) == syntax.StringToken && e.Class == syntax.Untyped && t.Kind(first+1) != syntax.StringToken
	v.SQL = l.tokens(first, last)
	if slices.Contains(l.Times, e) {
		v.SQL[0].Value.Literal = ""
	}
	return v, isNumber || isString
}

func (l *language) tokens(first, last int) splice.Fragment {
	span := l.Text.Range(first, last)
	return splice.Of(&splice.Value{Span: span, Literal: l.Text.Slice(span), Scalar: l.Text.PlainValue(first, last)})
}

// sum accepts the sum or difference of two small integers.
func (l *language) sum(e *syntax.Expr) (Value, bool) {
	if !isSum(e) || e.Args[0].Kind != syntax.Literal || e.Args[1].Kind != syntax.Literal {
		return Value{}, false
	}
	var spans [2]syntax.Span
	for i, arg := range e.Args {
		term, ok := l.literal(arg)
		if !ok || term.Literal() == nil || term.Literal().Scalar.Kind != schema.Number {
			return Value{}, false
		}
		spans[i] = term.Literal().Span
	}
	t := l.Text
	adjacent := t.Index(spans[0].End)+1 == t.Index(spans[1].Start)
	return Value{SQL: l.tokens(t.Index(spans[0].Start), t.Index(spans[1].End)-1), Class: syntax.Integer}, adjacent
}

func isSum(e *syntax.Expr) bool {
	return e.Kind == syntax.Operator && e.Schema == "" && len(e.Args) == 2 && (e.Name == "+" || e.Name == "-")
}

// maxSteps keeps a time between the years 600 and 3400, where no arithmetic overflows: no step is as long as a century.
const maxSteps = 5

var (
	clockKeywords = syntax.Set("current_date current_timestamp localtimestamp")
	localClocks   = syntax.Set("current_date localtimestamp")
	clockCalls    = syntax.Set("now curdate utc_timestamp")
	timeUnits     = syntax.Set("minute hour day week month quarter year")
	periodStarts  = syntax.Set("%Y-%m-01 %Y-01-01 %Y-%m-%d")
	timeMakers    = syntax.Set("date datetime julianday unixepoch strftime")
)

func (l *language) time(e *syntax.Expr) (Value, bool) {
	name := l.builtin(e)
	switch {
	case clockKeywords[name] && len(e.Args) == 0 && e.Kind == syntax.Builtin:
		return Value{SQL: splice.Text(name), Class: syntax.Time, steps: 1, exact: localClocks[name]}, true
	case (clockKeywords[name] || clockCalls[name]) && len(e.Args) == 0:
		return Value{SQL: splice.Text(l.dialect.Builtin(name) + "()"), Class: syntax.Time, steps: 1}, true
	case timeMakers[name] && l.dialect.ComparesAnything:
		return l.timeOfAnything(name, e.Args)
	case isSum(e):
		return l.shifted(e)
	case name == "date_trunc" && len(e.Args) == 2 && isOneOf(e.Args[0], timeUnits):
		t, ok := l.around(l.dialect.Builtin(name)+"('"+e.Args[0].Name+"', ", e.Args[1], ")")
		t.exact = false // it may give a date a zone
		return t, ok
	case name == "date_format" && len(e.Args) == 2 && isOneOf(e.Args[1], periodStarts):
		return l.around("date_format(", e.Args[0], ", '"+e.Args[1].Name+"')")
	case name == "date" && len(e.Args) == 1:
		t, ok := l.around(l.dialect.Builtin(name)+"(", e.Args[0], ")")
		t.exact = true
		return t, ok
	case e.Kind == syntax.Cast && e.Class == syntax.Time && e.SQL != "":
		t, ok := l.around("CAST(", e.Args[0], " AS "+e.SQL+")")
		t.exact = e.Exact
		return t, ok
	}
	return Value{}, false
}

func isOneOf(e *syntax.Expr, words map[string]bool) bool {
	return e.Kind == syntax.Literal && e.Class == syntax.Untyped && words[e.Name]
}

// around puts text around a time that lies near today.
func (l *language) around(before string, e *syntax.Expr, after string) (Value, bool) {
	t, ok := l.value(e)
	if !ok || t.steps == 0 {
		return Value{}, false
	}
	return Value{SQL: slices.Concat(splice.Text(before), t.SQL, splice.Text(after)), Class: syntax.Time, steps: t.steps + 1, exact: t.exact}, true
}

var fewDays = lazy.Regexp(`^[0-9]{1,4}$`)

func (l *language) shifted(e *syntax.Expr) (Value, bool) {
	period, by := e.Args[1], ""
	switch {
	case period.Kind != syntax.Literal:
	case period.Class == syntax.ShortPeriod:
		by = period.SQL
	case period.Class == syntax.Integer && l.dialect.ConvertsBeforeReading && fewDays().MatchString(period.Name):
		by = period.Name
	}
	t, ok := l.around("(", e.Args[0], " "+e.Name+" "+by+")")
	return t, ok && by != ""
}

// timeOfAnything accepts a function that gives NULL for what it cannot read.
func (l *language) timeOfAnything(name string, args []*syntax.Expr) (Value, bool) {
	// Only a format can make the result long.
	if name == "strftime" && len(args) > 0 && (args[0].Kind != syntax.Literal || len(args[0].Name) > shortText) {
		return Value{}, false
	}
	var parts []splice.Fragment
	for _, arg := range args {
		part, ok := l.value(arg)
		if !ok {
			return Value{}, false
		}
		parts = append(parts, part.SQL)
	}
	return Value{SQL: splice.Format(name+"(%s)", splice.Join(parts, ", "))}, true
}

// timeText is what every database reads as a time without complaint. Go's own parser takes more.
var timeText = lazy.Regexp(`^[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?(Z|[-+](0\d|1[0-3]):[0-5]\d)?)?)?$`)

// isTime reports whether text is a valid date or timestamp between the years 1000 and 2999.
func isTime(text string) bool {
	return timeText().MatchString(text) && slices.ContainsFunc([]string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339}, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}
