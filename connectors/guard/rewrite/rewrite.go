// Package rewrite changes a resolved statement so that what is hidden does not exist for it. Each table is pinned
// by its full name, and a restricted one is replaced by a stand-in:
//
//	(SELECT visible columns, masks FROM table WHERE filter AND tests <barrier>)
package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Options are what the caller may vary.
type Options struct {
	// Unindexed is for a second try, after the planner chose one of Result.HiddenIndexes.
	Unindexed bool
	// ReturnsInAnyOrder says that the caller will not learn in which order RETURNING gives its rows.
	ReturnsInAnyOrder bool
}

// Result is a rewritten statement. A write's target is only pinned; the write stage does the rest.
type Result struct {
	Edits *splice.Edits
	// Lifted says that literals may become parameters.
	Lifted bool
	// SharesPlan says that one plan then suits all their values.
	SharesPlan bool
	// TargetTests holds what every row that a write meets must pass, as conditions on a row.
	TargetTests []splice.Fragment
	// TargetHints follows the alias of a write's target, in a query that reads it.
	TargetHints string
	Indexes
}

// rewriter holds the input and the output of the stage.
type rewriter struct {
	*resolve.Statement
	*Result
	analysis *plain.Analysis
	dialect  *syntax.Dialect
	options  Options
	known    facts
	budget   syntax.Budget
	// filtersLate is the answer of mayFilterLate.
	filtersLate bool
	// spelledStars holds the stars that must be replaced by their columns, each with the column that is the cause.
	spelledStars map[*syntax.Expr]string
}

// Rewrite applies the policy to a statement's text.
func Rewrite(s *resolve.Statement, analysis *plain.Analysis, options Options) (result *Result, err error) {
	defer syntax.Catch(&err)
	r := &rewriter{Statement: s, analysis: analysis, dialect: s.Dialect(), options: options, spelledStars: map[*syntax.Expr]string{}}
	r.Result = &Result{Edits: splice.Edit(s.Text)}
	for _, patch := range s.Tree.Patches {
		r.Edits.ReplaceText(patch.Span, patch.Text)
	}
	r.fenceFunctions()
	r.pinCalls()
	r.pinCTEs()
	r.keepSubqueriesApart()
	r.refuseRedefinedBooleans()

	r.known, r.filtersLate = r.narrow(), r.mayFilterLate()
	standIns := r.standIns()
	r.refuseEarlyLimit(standIns)
	moved := slices.Concat(r.moveSearches(standIns), r.moveLookups(standIns))
	for _, rel := range s.Tables {
		if in := standIns[rel]; in != nil {
			r.replace(in)
			r.disarmRepeats(in)
		} else {
			r.pinTable(rel)
		}
	}
	r.NoCaches = r.mayCacheBySecret()
	r.spellOutStars()
	r.maskTargetColumns()
	r.placeValues(moved)
	if s.Target != nil {
		r.TargetTests = r.targetTests()
	}
	if options.Unindexed {
		r.HiddenIndexes = nil
	}
	return r.Result, nil
}

// source returns a table's full name, with what the statement wrote around it.
func (r *rewriter) source(rel *resolve.Relation) string {
	ref := rel.From.Table
	prefix := ref.Prefix
	switch {
	case !r.Binder.HidesAnything():
	case rel != r.Target && r.readsOneRow(rel):
		// It has no children now. This keeps out any that it gains, for less than a check would cost.
		prefix = r.dialect.WithoutChildren
	case !slices.Contains(r.Scanned, rel.Table.Table):
		r.Scanned = append(r.Scanned, rel.Table.Table)
	}
	return " " + prefix + rel.Table.QuotedName + ref.Suffix + " "
}

// pinTable leaves a table in place, under the name that was judged.
func (r *rewriter) pinTable(rel *resolve.Relation) {
	ref := rel.From.Table
	source := r.source(rel)
	if rel.Renamed {
		source += "AS " + r.dialect.Quote(rel.Name) + " "
		r.requalify(rel)
	}
	r.Edits.ReplaceText(ref.Span, source)
	hints := r.hints(rel)
	if hints != "" {
		r.Edits.ReplaceText(ref.Hints, hints+" ")
	}
	if rel == r.Target {
		r.TargetHints = r.targetHints(hints)
	}
}

// fenceFunctions keeps the caller's conditions off the rows that a table function reads and leaves out.
func (r *rewriter) fenceFunctions() {
	if !r.Binder.HidesAnything() {
		return
	}
	for _, rel := range r.Calls.Inlinable {
		r.Edits.Insert(rel.From.Inlinable.Start, splice.Text(" LATERAL (SELECT * FROM "))
		r.Edits.Insert(rel.From.Inlinable.End, splice.Text(r.dialect.Barrier+") AS "+r.dialect.Quote(rel.Name)+" "))
	}
}

// mayCacheBySecret reports whether a part of the statement may run for each row of a table that shows what it computes from a secret.
func (r *rewriter) mayCacheBySecret() bool {
	computes := func(rel *resolve.Relation) bool {
		return rel.Table.Opened || slices.ContainsFunc(rel.Table.Shown, func(c bind.Column) bool { return c.InStar() && !c.ShowsAsStored() })
	}
	feedsFunction := func(b *resolve.Block) bool {
		return slices.ContainsFunc(b.Relations, func(rel *resolve.Relation) bool { return rel.FeedsFunction })
	}
	runsByRow := len(r.Blocks) > 1 || slices.ContainsFunc(r.Blocks, feedsFunction)
	return r.dialect.Indexes == syntax.BySettings && runsByRow && slices.ContainsFunc(r.Tables, computes)
}

func (r *rewriter) pinCalls() {
	for _, pin := range r.Calls.Pinned {
		r.Edits.Insert(pin.Expr.Pos, splice.Text(" "+r.dialect.Quote(pin.Schema)+"."))
	}
	for _, e := range r.Operations {
		if e.Kind == syntax.Call && e.Name == resolve.TypeOf {
			opener := r.Text.NameEnd(r.Text.Index(e.Pos)) + 1
			r.Edits.Insert(r.Text.Range(opener, r.Text.Closer(opener)).End, splice.Text(r.dialect.TextCast+" "))
		}
	}
}

// refuseRedefinedBooleans keeps a statement from changing what true means in the filters that are put inside it.
func (r *rewriter) refuseRedefinedBooleans() {
	filtered := slices.ContainsFunc(r.Tables, func(rel *resolve.Relation) bool { return len(rel.Table.Filters) > 0 })
	if !r.dialect.BooleansAreNames || !filtered {
		return
	}
	for _, block := range r.Blocks {
		if block.Query != nil && slices.ContainsFunc(block.Query.Items, redefinesBoolean) {
			syntax.Abort(syntax.Refusal("This database would read the alias true or false in place of that value, in row filters too. Choose another alias."))
		}
	}
}

func redefinesBoolean(item syntax.Item) bool {
	unchanged := item.Expr.Kind == syntax.ColumnOf && item.Expr.Name == item.Name
	return catalog.HasName([]string{"true", "false"}, item.Name) && !unchanged
}

func within(spans []syntax.Span, pos int) bool {
	return slices.ContainsFunc(spans, func(span syntax.Span) bool { return span.Start <= pos && pos < span.End })
}
