package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// This file decides which expressions cannot fail. An error raised on a filtered-out row would tell of
// that row, so anything not proved here costs the statement a barrier.

var (
	integerText = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
	decimalText = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)
	timeText    = regexp.MustCompile(`^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([ T]([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}(\.[0-9]{1,6})?)?$`)
)

// comparable reports whether comparing two values cannot fail.
func (r *resolver) comparable(a, b value) bool {
	if a.class == syntax.Untyped {
		a, b = b, a
	}
	for _, v := range []*value{&a, &b} {
		if v.class == syntax.Now {
			v.class = syntax.Time
		}
	}
	switch {
	case r.family == syntax.SQLite, a.class == syntax.NullClass, b.class == syntax.NullClass:
		return true
	case a.class == syntax.Other, a.class == syntax.JSON:
		return false
	case b.class == syntax.Untyped:
		return r.family == syntax.Postgres || !b.known || reads(a.class, b.text) // syntax.Postgres converts it before it reads a row
	case a.class.Numeric() && b.class.Numeric():
		return a.class == b.class || a.class == syntax.Integer || b.class == syntax.Integer || r.family == syntax.MySQL
	case a.class == syntax.Key && b.class == syntax.Key:
		return a.constant || b.constant || sameType(a, b)
	}
	return a.class == b.class
}

// reads reports whether MySQL converts a string to the class without complaint.
func reads(c syntax.Class, text string) bool {
	return c == syntax.String || c == syntax.Untyped || c.Numeric() && decimalText.MatchString(text) || c == syntax.Time && timeText.MatchString(text)
}

func sameType(a, b value) bool {
	return a.column != nil && b.column != nil && a.base != nil && b.base != nil &&
		a.base.Type == b.base.Type && a.base.Collation == b.base.Collation
}

var (
	textToText   = syntax.Set("lower upper trim btrim ltrim rtrim")
	textToNumber = syntax.Set("length char_length character_length octet_length")
	firstNonNull = syntax.Set("coalesce ifnull nullif")
	currentTime  = syntax.Set("now current_date current_timestamp curdate localtimestamp")
	timeToNumber = syntax.Set("year month day quarter hour")
	sqliteTotal  = syntax.Set("date time datetime julianday unixepoch round substr substring instr typeof min max iif")
	jsonResults  = syntax.Set("json json_group_array json_group_object json_object json_array json_extract json_arrayagg json_objectagg json_query json_keys json_set json_insert json_replace json_remove json_merge_patch")
)

// classOf returns the class of an operation's result, and whether the operation itself cannot fail.
func (r *resolver) classOf(e *syntax.Expr, args []value) (syntax.Class, bool) {
	switch e.Kind {
	case syntax.And, syntax.Logic:
		return syntax.Boolean, true
	case syntax.Compare:
		return syntax.Boolean, !slices.ContainsFunc(args[1:], func(v value) bool { return !r.comparable(args[0], v) })
	case syntax.Like:
		pattern := args[1]
		plain := pattern.known && len(pattern.text) < 1000 && !strings.HasSuffix(pattern.text, `\`)
		return syntax.Boolean, plain && (args[0].class == syntax.String || r.family == syntax.SQLite)
	case syntax.Case:
		results := []value{args[len(args)-1]}
		for i := 1; i < len(args); i += 2 {
			results = append(results, args[i])
		}
		return r.common(results)
	case syntax.Cast:
		if r.family == syntax.Postgres && len(e.Args) == 1 && e.Args[0].Kind == syntax.Param && e.Class != syntax.Other && r.usedOnce(e.Args[0]) {
			return e.Class, true // the parameter has this type, and is converted when it is bound
		}
		return e.Class, r.family == syntax.SQLite || len(args) == 1 && args[0].class == syntax.Time && e.Class == syntax.Time && r.family == syntax.MySQL
	case syntax.Operator:
		if len(args) == 2 && args[0].class == syntax.Now && args[1].class == syntax.ShortPeriod && (e.Name == "+" || e.Name == "-") {
			return syntax.Time, true
		}
		return syntax.Other, r.family == syntax.SQLite && e.Name != "||" && !strings.HasPrefix(e.Name, "->")
	case syntax.Call, syntax.Builtin:
		if e.Kind == syntax.Builtin || r.isPlainBuiltin(e) {
			return r.callClass(strings.ToLower(e.Name), args)
		}
	}
	return syntax.Other, false
}

func (r *resolver) usedOnce(param *syntax.Expr) bool {
	r.spend(len(r.text.Tokens))
	own := r.text.Tokens[r.text.Index(param.Pos)]
	return !slices.ContainsFunc(r.text.Tokens, func(t syntax.Token) bool { return t.Kind == syntax.ParamToken && t.Param == own.Param && t != own })
}

func (r *resolver) isPlainBuiltin(e *syntax.Expr) bool {
	fn := r.Catalog.Callee(e.Schema, e.Name)
	return fn.Kind == catalog.PureFunction && !slices.ContainsFunc(fn.Rivals, func(rival string) bool { return r.AllowsFunction(rival, e.Name) })
}

func (r *resolver) callClass(name string, args []value) (syntax.Class, bool) {
	is := func(c syntax.Class) bool { return len(args) == 1 && (args[0].class == c || r.family == syntax.SQLite) }
	switch {
	case textToText[name] && (is(syntax.String) || is(syntax.Untyped)):
		return syntax.String, true
	case textToNumber[name] && is(syntax.String):
		return syntax.Integer, true
	case firstNonNull[name]:
		return r.common(args)
	case currentTime[name] && len(args) == 0:
		return syntax.Now, true
	case r.family == syntax.MySQL && timeToNumber[name] && is(syntax.Time):
		return syntax.Integer, true
	case jsonResults[name] && (r.family == syntax.MySQL || r.family == syntax.SQLite && name != "json_extract"):
		return syntax.JSON, false
	}
	return syntax.Other, r.family == syntax.SQLite && sqliteTotal[name]
}

// common returns the class that several alternatives share, and whether bringing them to it cannot fail.
func (r *resolver) common(values []value) (syntax.Class, bool) {
	class := syntax.NullClass
	for _, v := range values {
		switch {
		case v.class == syntax.NullClass, v.class == syntax.Untyped && r.family == syntax.Postgres:
		case class == syntax.NullClass || class == v.class:
			class = v.class
		default:
			return syntax.Other, r.family == syntax.SQLite
		}
	}
	if class == syntax.NullClass || class == syntax.Untyped {
		return syntax.String, true
	}
	if class > syntax.Time {
		class = syntax.Other
	}
	return class, class != syntax.Other || r.family == syntax.SQLite
}

// aggregateClass recognises the aggregates and window functions whose arguments see only rows that passed.
func aggregateClass(e *syntax.Expr, args []value) (syntax.Class, bool) {
	if e.Kind != syntax.Call && e.Kind != syntax.Builtin {
		return syntax.Other, false
	}
	switch strings.ToLower(e.Name) {
	case "count", "row_number", "rank", "dense_rank":
		return syntax.Integer, true
	case "sum", "avg":
		if len(args) > 0 && (args[0].class == syntax.Integer || args[0].class == syntax.Decimal) {
			return syntax.Decimal, true
		}
		return syntax.Other, true
	case "min", "max":
		if len(args) == 1 { // with more, syntax.SQLite's are plain functions
			return args[0].class, true
		}
	}
	return syntax.Other, false
}
