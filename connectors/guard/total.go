package guard

import (
	"regexp"
	"slices"
	"strings"
)

// This file decides which expressions cannot fail. An error raised on a filtered-out row would tell of
// that row, so anything not proved here costs the statement a barrier.

func (c Class) numeric() bool { return c == Integer || c == Decimal || c == Float }

var (
	integerText = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
	decimalText = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)
	timeText    = regexp.MustCompile(`^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([ T]([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}(\.[0-9]{1,6})?)?$`)
	periodText  = regexp.MustCompile(`^[0-9]{1,3} ?(second|minute|hour|day|week|month|year)s?$`)
)

// PeriodClass returns the class of an interval written as "7 days".
func PeriodClass(text string) Class {
	if periodText.MatchString(strings.ToLower(text)) {
		return ShortPeriod
	}
	return Other
}

// comparable reports whether comparing two values cannot fail.
func (r *resolver) comparable(a, b value) bool {
	if a.class == Untyped {
		a, b = b, a
	}
	for _, v := range []*value{&a, &b} {
		if v.class == Now {
			v.class = Time
		}
	}
	switch {
	case r.family == SQLite, a.class == NullClass, b.class == NullClass:
		return true
	case a.class == Other, a.class == JSON:
		return false
	case b.class == Untyped:
		return r.family == Postgres || !b.known || a.class.reads(b.text) // Postgres converts it before it reads a row
	case a.class.numeric() && b.class.numeric():
		return a.class == b.class || a.class == Integer || b.class == Integer || r.family == MySQL
	case a.class == Key && b.class == Key:
		return a.constant || b.constant || sameType(a, b)
	}
	return a.class == b.class
}

// reads reports whether MySQL converts a string to the class without complaint.
func (c Class) reads(text string) bool {
	return c == String || c == Untyped || c.numeric() && decimalText.MatchString(text) || c == Time && timeText.MatchString(text)
}

func sameType(a, b value) bool {
	return a.column != nil && b.column != nil && a.base != nil && b.base != nil &&
		a.base.Type == b.base.Type && a.base.Collation == b.base.Collation
}

var (
	textToText   = Set("lower upper trim btrim ltrim rtrim")
	textToNumber = Set("length char_length character_length octet_length")
	firstNonNull = Set("coalesce ifnull nullif")
	currentTime  = Set("now current_date current_timestamp curdate localtimestamp")
	timeToNumber = Set("year month day quarter hour")
	sqliteTotal  = Set("date time datetime julianday unixepoch round substr substring instr typeof min max iif")
	jsonResults  = Set("json json_group_array json_group_object json_object json_array json_extract json_arrayagg json_objectagg json_query json_keys json_set json_insert json_replace json_remove json_merge_patch")
)

// classOf returns the class of an operation's result, and whether the operation itself cannot fail.
func (r *resolver) classOf(e *Expr, args []value) (Class, bool) {
	switch e.Kind {
	case And, Logic:
		return Boolean, true
	case Compare:
		return Boolean, !slices.ContainsFunc(args[1:], func(v value) bool { return !r.comparable(args[0], v) })
	case Like:
		pattern := args[1]
		plain := pattern.known && len(pattern.text) < 1000 && !strings.HasSuffix(pattern.text, `\`)
		return Boolean, plain && (args[0].class == String || r.family == SQLite)
	case Case:
		results := []value{args[len(args)-1]}
		for i := 1; i < len(args); i += 2 {
			results = append(results, args[i])
		}
		return r.common(results)
	case Cast:
		if r.family == Postgres && len(e.Args) == 1 && e.Args[0].Kind == Param && e.Class != Other && r.usedOnce(e.Args[0]) {
			return e.Class, true // the parameter has this type, and is converted when it is bound
		}
		return e.Class, r.family == SQLite || len(args) == 1 && args[0].class == Time && e.Class == Time && r.family == MySQL
	case Operator:
		if len(args) == 2 && args[0].class == Now && args[1].class == ShortPeriod && (e.Name == "+" || e.Name == "-") {
			return Time, true
		}
		return Other, r.family == SQLite && e.Name != "||" && !strings.HasPrefix(e.Name, "->")
	case Call, Builtin:
		if e.Kind == Builtin || r.isPlainBuiltin(e) {
			return r.callClass(strings.ToLower(e.Name), args)
		}
	}
	return Other, false
}

func (r *resolver) usedOnce(param *Expr) bool {
	r.spend(len(r.text.Tokens))
	own := r.text.Tokens[r.text.Index(param.Pos)]
	return !slices.ContainsFunc(r.text.Tokens, func(t Token) bool { return t.Kind == ParamToken && t.param == own.param && t != own })
}

func (r *resolver) isPlainBuiltin(e *Expr) bool {
	fn := r.Catalog.Function(e.Schema, e.Name)
	return fn.Kind == PureFunction && !slices.ContainsFunc(fn.Rivals, func(rival string) bool { return r.allowsFunction(rival, e.Name) })
}

func (r *resolver) callClass(name string, args []value) (Class, bool) {
	is := func(c Class) bool { return len(args) == 1 && (args[0].class == c || r.family == SQLite) }
	switch {
	case textToText[name] && (is(String) || is(Untyped)):
		return String, true
	case textToNumber[name] && is(String):
		return Integer, true
	case firstNonNull[name]:
		return r.common(args)
	case currentTime[name] && len(args) == 0:
		return Now, true
	case r.family == MySQL && timeToNumber[name] && is(Time):
		return Integer, true
	case jsonResults[name] && (r.family == MySQL || r.family == SQLite && name != "json_extract"):
		return JSON, false
	}
	return Other, r.family == SQLite && sqliteTotal[name]
}

// common returns the class that several alternatives share, and whether bringing them to it cannot fail.
func (r *resolver) common(values []value) (Class, bool) {
	class := NullClass
	for _, v := range values {
		switch {
		case v.class == NullClass, v.class == Untyped && r.family == Postgres:
		case class == NullClass || class == v.class:
			class = v.class
		default:
			return Other, r.family == SQLite
		}
	}
	if class == NullClass || class == Untyped {
		return String, true
	}
	if class > Time {
		class = Other
	}
	return class, class != Other || r.family == SQLite
}

// aggregateClass recognises the aggregates and window functions whose arguments see only rows that passed.
func aggregateClass(e *Expr, args []value) (Class, bool) {
	if e.Kind != Call && e.Kind != Builtin {
		return Other, false
	}
	switch strings.ToLower(e.Name) {
	case "count", "row_number", "rank", "dense_rank":
		return Integer, true
	case "sum", "avg":
		if len(args) > 0 && (args[0].class == Integer || args[0].class == Decimal) {
			return Decimal, true
		}
		return Other, true
	case "min", "max":
		if len(args) == 1 { // with more, SQLite's are plain functions
			return args[0].class, true
		}
	}
	return Other, false
}
