package resolve

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The class of a result types a filter's attributes, rules out overloads, and marks JSON for the reply.
// No barrier depends on it.

var (
	givesText    = syntax.Set("lower upper trim btrim ltrim rtrim")
	givesInteger = syntax.Set("length char_length character_length octet_length count row_number rank dense_rank")
	givesTime    = syntax.Set("now current_date current_timestamp curdate localtimestamp")
	givesOperand = syntax.Set("coalesce ifnull nullif min max")
)

func classOf(d *syntax.Dialect, e *syntax.Expr, args []value) syntax.Class {
	switch e.Kind {
	case syntax.And, syntax.Or, syntax.Not, syntax.Is, syntax.Compare, syntax.Like:
		return syntax.Boolean
	case syntax.Cast:
		return e.Class
	case syntax.Case:
		results := []value{args[len(args)-1]}
		for i := 1; i < len(args); i += 2 {
			results = append(results, args[i])
		}
		return commonClass(d, results)
	case syntax.Call, syntax.Builtin:
		return classOfCall(d, strings.ToLower(e.Name), args)
	}
	return syntax.Other
}

func classOfCall(d *syntax.Dialect, name string, args []value) syntax.Class {
	switch {
	case d.JSONFunctions[name]:
		return syntax.JSON
	case givesInteger[name]:
		return syntax.Integer
	case givesTime[name]:
		return syntax.Time
	case givesOperand[name]:
		return commonClass(d, args)
	case len(args) != 1:
	case givesText[name] && (args[0].class == syntax.String || args[0].class == syntax.Untyped):
		return syntax.String
	case (name == "sum" || name == "avg") && args[0].class.Numeric():
		return syntax.Decimal
	}
	return syntax.Other
}

// commonClass returns the class that several alternatives share.
func commonClass(d *syntax.Dialect, values []value) syntax.Class {
	common := syntax.NullClass
	for _, v := range values {
		adapts := v.class == syntax.NullClass || (v.class == syntax.Untyped && d.ConvertsBeforeReading)
		switch {
		case adapts:
		case common == syntax.NullClass || common == v.class:
			common = v.class
		default:
			return syntax.Other
		}
	}
	if common == syntax.NullClass || common == syntax.Untyped {
		return syntax.String
	}
	return common
}
