package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A planner that estimates a condition by trying it on sampled values does so through a barrier too, and
// the samples come from all rows. So a stand-in passes on a column's samples only where no such try can fail.

func (r *rewriter) mustHideStatistics(c *bind.Column) bool {
	if r.dialect.HideStatistics == nil || !c.ShowsAsStored() {
		return false
	}
	switch c.Class {
	case syntax.Integer, syntax.Decimal, syntax.Float, syntax.Boolean, syntax.Time:
		// Only comparisons are ever tried on these. A conversion comes first, and has no samples.
		return len(r.Calls.Impure) > 0
	}
	// A pattern is judged as text, so no other type that has LIKE is here.
	harmless := c.Class == syntax.String || (c.Class == syntax.Key && (c.Enum != nil || r.dialect.SampledKeys[cmp.Or(c.BaseType, c.Type)]))
	// Under any collation but the default, even LIKE and = can fail.
	return !harmless || c.Collation != "" || r.bringsCollation() || !r.onlyEverydayOperations()
}

// bringsCollation reports whether the statement names one, or reads a column that could lend its own to another.
func (r *rewriter) bringsCollation() bool {
	r.budget.Spend(len(r.References) / 16)
	hasOwn := func(ref *resolve.Reference) bool { return ref.Stored != nil && ref.Stored.Collation != "" }
	return r.Text.Mentions("collate") || slices.ContainsFunc(r.References, hasOwn)
}

var (
	everydayOperators = syntax.Set("+ - * / % || -> ->> #> #>> @> <@ ? && = <> < <= > >=")
	// everydayScalars give one value for each row. Neither they nor everydayAggregates are tried on samples.
	everydayScalars = syntax.Set(`abs ceil floor round trunc mod greatest least coalesce ifnull nullif if iif
		lower upper trim btrim ltrim rtrim length char_length left right substr substring replace concat concat_ws split_part like_escape
		now current_date current_timestamp curdate date date_trunc date_part extract age timezone to_char date_format strftime
		year month day datediff json_extract json_unquote`)
	everydayAggregates = syntax.Set(`count sum avg min max string_agg array_agg bool_and bool_or stddev percentile_cont
		row_number rank dense_rank lag lead ntile first_value last_value`)
)

// onlyEverydayOperations reports whether the statement has nothing that could fail or run long on a sample of text.
func (r *rewriter) onlyEverydayOperations() bool {
	r.budget.Spend(len(r.Operations) / 16)
	return len(r.Calls.Impure) == 0 && !slices.ContainsFunc(r.Operations, func(e *syntax.Expr) bool { return !r.isEveryday(e) })
}

func (r *rewriter) isEveryday(e *syntax.Expr) bool {
	if r.Calls.RunsUserCode(e) {
		return false
	}
	switch e.Kind {
	case syntax.Like:
		return r.analysis.HasSafePattern(e)
	case syntax.Cast: // another type may bring a collation
		return e.Class != syntax.Other
	case syntax.Operator, syntax.InQuery:
		return everydayOperators[e.Name]
	case syntax.Call, syntax.Builtin:
		name := strings.ToLower(e.Name)
		return everydayScalars[name] || everydayAggregates[name]
	}
	// The rest is grammar, which runs no operator of its own but comparisons.
	return true
}
