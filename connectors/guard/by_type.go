package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A column may compare otherwise than its bare value does. An enum beside a number is its position in the list,
// and a column of numeric affinity makes a number of the '2021' beside it.

// readByType returns the columns of a filter's row for which the bare value may not stand in.
func readByType(s *resolve.Statement) (columns []*catalog.Column) {
	byValue := map[*syntax.Expr]bool{}
	for _, e := range s.Operations {
		for _, arg := range e.Args {
			if ref := s.Reference(arg); ref != nil && ref.Relation == s.Target {
				byValue[arg] = readsOnlyValue(s, e, ref.Stored.Column)
			}
		}
	}
	for _, ref := range s.Target.Uses {
		if !byValue[ref.Expr] {
			columns = append(columns, ref.Stored.Column)
		}
	}
	return columns
}

var textFunctions = syntax.Set("lower upper")

// readsOnlyValue reports whether an operation surely gives the same for a column and for a constant that it stores as given.
func readsOnlyValue(s *resolve.Statement, e *syntax.Expr, c *catalog.Column) bool {
	allOperands := func(test func(*resolve.Statement, *syntax.Expr) bool) bool {
		return !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool {
			ref := s.Reference(arg)
			isColumn := ref != nil && ref.Relation == s.Target && ref.Stored.Column == c
			return !isColumn && !test(s, arg)
		})
	}
	isEquality := e.Name == "=" || e.Name == "<>" || e.Name == "IN"
	switch {
	case e.Kind == syntax.Is:
		return e.Name == "NULL"
	case s.Dialect().ComparesAnything: // such a constant is no number, so only its order beside one can differ
		compares := e.Kind == syntax.Compare || e.Kind == syntax.InQuery
		ordersText := e.Kind == syntax.Compare && allOperands(isNeverNumber)
		return e.Kind == syntax.Call || e.Kind == syntax.Like || (compares && isEquality) || ordersText
	case c.Class == syntax.Integer:
		return e.Kind == syntax.Compare && allOperands(isInteger)
	case c.Enum != nil:
		readsLabel := e.Kind == syntax.Like || (e.Kind == syntax.Compare && isEquality) || (e.Kind == syntax.Call && textFunctions[strings.ToLower(e.Name)])
		return readsLabel && allOperands(isText)
	}
	return false
}

func isNeverNumber(_ *resolve.Statement, e *syntax.Expr) bool {
	return e.Kind == syntax.Literal && e.Class == syntax.Untyped && !splice.LooksNumeric(e.Name)
}

func isInteger(s *resolve.Statement, e *syntax.Expr) bool {
	return classOfOperand(s, e) == syntax.Integer
}

func isText(s *resolve.Statement, e *syntax.Expr) bool {
	class := classOfOperand(s, e)
	return class == syntax.String || class == syntax.Untyped
}

// classOfOperand returns Other for anything but a literal, an attribute or a table's column.
func classOfOperand(s *resolve.Statement, e *syntax.Expr) syntax.Class {
	switch ref := s.Reference(e); {
	case e.Kind == syntax.Literal:
		return e.Class
	case e.Kind == syntax.Param:
		return s.ParamClasses[s.Text.ParamAt(e.Pos)]
	case ref != nil && !ref.Unsure && ref.Stored != nil:
		return ref.Stored.Class
	}
	return syntax.Other
}
