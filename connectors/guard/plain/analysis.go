package plain

import (
	"maps"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Analysis says which parts of a statement are in the language.
type Analysis struct {
	// Plain says that all of it is, so that it needs no barrier.
	Plain bool
	// Tests and Joins hold, by their expression, the conditions that are one of those.
	Tests map[*syntax.Expr]*Test
	Joins map[*syntax.Expr]Join
	// ReadParams says that the analysis depended on what a parameter holds, so it does not carry over to other values.
	ReadParams bool
	// Distrusted says that even reading or sorting a value may fail.
	Distrusted bool

	language *language
}

// Join is an equality of two columns that are so alike that what holds of one holds of the other.
type Join [2]resolve.Field

// language reads the parts of one statement.
type language struct {
	*resolve.Statement
	*Analysis
	dialect *syntax.Dialect
	params  []schema.Scalar // empty for a row filter, whose attributes are converted to fit
	// declared holds the types that the first parameters are sent with.
	declared []syntax.ParamType
	uses     map[int]paramUse
}

// Analyse finds what cannot fail in a statement, given its parameters.
func Analyse(s *resolve.Statement, params []schema.Scalar, declared ...syntax.ParamType) *Analysis {
	a := &Analysis{Tests: map[*syntax.Expr]*Test{}, Joins: map[*syntax.Expr]Join{}}
	l := &language{Statement: s, Analysis: a, dialect: s.Dialect(), params: params, declared: declared}
	a.language = l
	for _, block := range s.Blocks {
		for _, c := range block.Conditions {
			if test := l.test(c.Expr); test != nil {
				a.Tests[c.Expr] = test
			} else if join, ok := l.join(c.Expr); ok {
				a.Joins[c.Expr] = join
			}
		}
	}
	a.Plain = l.statement()
	return a
}

// Distrust takes every part of the statement for one that can fail, but for the lookups, which only a stand-in can make.
func (a *Analysis) Distrust() {
	a.Plain, a.Distrusted = false, true
	clear(a.Joins)
	maps.DeleteFunc(a.Tests, func(_ *syntax.Expr, test *Test) bool { return test.LooksUp == nil })
}

// Constant returns an expression as a value that is known before any row is read.
func (a *Analysis) Constant(e *syntax.Expr) (Value, bool) { return a.language.value(e) }

// Test returns any condition as a test, or nil.
func (a *Analysis) Test(e *syntax.Expr) *Test { return a.language.test(e) }

// IsTestOrJoin reports whether a condition has either form, even under Distrust. It then holds of the same rows each time.
func (a *Analysis) IsTestOrJoin(e *syntax.Expr) bool {
	_, joins := a.language.join(e)
	return joins || a.Test(e) != nil
}

// HasSafePattern reports whether a LIKE has a pattern that cannot fail or run long on any text.
func (a *Analysis) HasSafePattern(e *syntax.Expr) bool {
	_, ok := a.language.pattern(e)
	return ok
}

func (l *language) join(e *syntax.Expr) (Join, bool) {
	left, right, ok := l.twoColumns(e)
	if !ok || e.Name != "=" || left.Relation == right.Relation {
		return Join{}, false
	}
	integers := left.Class == syntax.Integer && right.Class == syntax.Integer && left.Stored.Collation == right.Stored.Collation
	return Join{left, right}, integers || sameType(left, right)
}

// SameType reports whether a constant means the same against either column.
func (j Join) SameType() bool { return sameType(j[0], j[1]) }
