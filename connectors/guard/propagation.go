package guard

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Given c = constant, a planner may test the filter on that constant in place of c. The two can still differ:
// in case, as an enum's number, or in the digits that an index rounds away. The filter would then let a hidden row by.

// survivesPropagation reports whether a filter only asks its row's columns to be null, or to equal something by their own rules.
func survivesPropagation(s *resolve.Statement, analysis *plain.Analysis) bool {
	negates := slices.ContainsFunc(s.Operations, func(e *syntax.Expr) bool { return e.Kind == syntax.Not })
	isSafe := map[*syntax.Expr]bool{}
	for _, e := range s.Operations {
		equates := (e.Kind == syntax.Compare || e.Kind == syntax.InQuery) && (e.Name == "=" || e.Name == "IN") && !e.Negated && !negates
		byOwnRules := analysis.Plain || analysis.Test(e) != nil
		for _, arg := range e.Args {
			if ref := s.Reference(arg); ref != nil {
				isSafe[arg] = (e.Kind == syntax.Is && e.Name == "NULL") || (equates && (byOwnRules || ref.Class == syntax.Integer))
			}
		}
	}
	return !slices.ContainsFunc(s.Target.Uses, func(ref *resolve.Reference) bool { return !isSafe[ref.Expr] })
}
