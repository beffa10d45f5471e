package guard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/rewrite"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/verify"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Parsed is a statement that has been read but not judged.
type Parsed struct {
	*syntax.Text
	tree *syntax.Statement // nil until it is needed, if the query is known

	known   *remembered
	knownTo *Guard
	values  []schema.Scalar // of its lifted literals
}

// Read parses one statement. It needs no catalog.
func Read(d *syntax.Dialect, sql string) (*Parsed, error) {
	text, tree, err := parse(d, sql)
	if err != nil {
		return nil, err
	}
	return &Parsed{Text: text, tree: tree}, nil
}

// Verb returns select, insert, update or delete.
func (p *Parsed) Verb() syntax.Verb {
	if p.tree != nil && p.tree.Write != nil {
		return p.tree.Write.Verb
	}
	return syntax.Select
}

// OnlyAdds reports whether the statement is an INSERT that updates nothing.
func (p *Parsed) OnlyAdds() bool { return p.Verb() == syntax.Insert && !p.tree.Write.Upserts() }

// MayPassOverRows reports whether an INSERT may leave one of its keys to an old row that it has not tested:
// it skips conflicts, or one of its rows may be stored before another meets that one.
func (p *Parsed) MayPassOverRows() bool {
	w := p.tree.Write
	return w.SkipsConflicts || (w.Upserts() && w.Rows != nil && len(w.Rows.Rows) != 1)
}

// TakesParams reports whether the statement has placeholders.
func (p *Parsed) TakesParams() bool { return p.Params > 0 }

// Request is a statement with all that it is to run with.
type Request struct {
	*Parsed
	Params []schema.Scalar
	// Declared holds the types that the first parameters are sent with. The class Untyped stands for none.
	Declared   []syntax.ParamType
	Attributes map[string]schema.Scalar
	Key        *mask.Key // of pseudonyms; nil will do for a statement that is not run
	// Unbound judges without values: missing parameters and all attributes are taken as null.
	Unbound bool
	// Rows is how many rows the caller will read, or 0 to leave the statement's own limit alone.
	Rows int
	// Unindexed is for a second try, after the planner chose one of Verdict.HiddenIndexes.
	Unindexed bool
	// Cautious is for a second try, after a value was too large to read. Nothing of the statement then runs before a filter.
	Cautious bool
	// ReturnsInAnyOrder says that the rows of RETURNING are for the gateway, which shows nothing of their order.
	ReturnsInAnyOrder bool
	// Childless holds the keys that Verdict.KeysReliedOn gave. An INSERT fails if an old row refers to a new one by any of them.
	Childless []*catalog.ForeignKey
}

// Judge applies the policy to a statement. Errors are *connectors.Error. The verdict is never nil.
func (g *Guard) Judge(request Request) (v *Verdict, err error) {
	v = &Verdict{Cautious: request.Cautious, childless: request.Childless}
	defer syntax.Catch(&err)
	if recalled := g.recall(request); recalled != nil {
		return recalled, nil
	}
	if request.tree == nil {
		request.tree = syntax.Must(g.Catalog.Dialect.ParseText(request.Text))
	}
	if err := cmp.Or(g.Check(), write.CheckWhere(request.tree.Write)); err != nil {
		return v, err
	}
	values := g.valuesOf(request)

	s, err := resolve.Resolve(g.Binder, request.Text, request.tree, values.Params)
	v.Uses = usesOf(s)
	if err != nil {
		return v, err
	}
	analysis := plain.Analyse(s, values.Params, request.Declared...)
	if request.Cautious {
		analysis.Distrust()
	}
	options := rewrite.Options{Unindexed: request.Unindexed, ReturnsInAnyOrder: request.ReturnsInAnyOrder}
	rewritten := syntax.Must(rewrite.Rewrite(s, analysis, options))
	values.Lift = rewritten.Lifted
	values.SingleUse = s.Dialect().LosesOuterColumns && s.IsCorrelated()
	v.describe(s, rewritten)

	var final splice.Fragment
	if s.Tree.Write != nil {
		written := syntax.Must(write.Prepare(s, analysis, rewritten, values, request.Childless))
		final = written.SQL
		v.describeWrite(s, written)
		if err := v.checkLateReads(s); err != nil {
			return &Verdict{Uses: v.Uses}, err
		}
	} else {
		v.Bounded = bound(s, rewritten.Edits, request.Rows)
		final = rewritten.Edits.All()
	}
	v.completeNeeds(s)
	v.SQL = values.Statement(final)
	v.Reusable = (rewritten.SharesPlan || len(v.Args) == 0) && !spellsClock(s) && !v.filtersSpellClock()

	err = verify.Check(g.Binder, verify.Input{SQL: v.SQL, Values: values, Tested: v.Write != nil && v.Write.Tested})
	if err != nil {
		return &Verdict{Uses: v.Uses}, err
	}
	if !analysis.ReadParams && !s.ReadValues && !request.Cautious {
		g.remember(request, v)
	}
	return v, nil
}

// valuesOf checks that a request has a value for each placeholder.
func (g *Guard) valuesOf(request Request) splice.Renderer {
	d, params := g.Catalog.Dialect, request.Params
	missing := request.Text.Params - len(params)
	switch {
	case missing > 0 && request.Unbound:
		params = append(slices.Clone(params), make([]schema.Scalar, missing)...)
	case missing != 0:
		syntax.Abort(connectors.Errorf(connectors.InvalidArgument, "The statement takes %d parameters, written %s, but params holds %d.",
			request.Text.Params, d.Placeholders(), len(params)))
	}
	unbound := request.Unbound && request.Attributes == nil
	return splice.Renderer{Dialect: d, Params: params, Attributes: request.Attributes, Unbound: unbound, Key: request.Key}
}

// bound reports whether a query gives at most the rows that will be read. It gives a LIMIT to one
// that aggregates, where reading it in part would cost it its parallel workers.
func bound(s *resolve.Statement, edits *splice.Edits, rows int) bool {
	if limit := s.Tree.Query.Limit; limit != nil {
		n, err := strconv.Atoi(limit.Name)
		return limit.Kind == syntax.Literal && err == nil && n <= rows
	}
	if !s.Dialect().ParallelNeedsLimit || rows == 0 || s.Text.At(0) == "(" || !slices.ContainsFunc(s.Operations, isAggregate) {
		return false
	}
	edits.Insert(len(s.Text.SQL), splice.Text(" LIMIT "+strconv.Itoa(rows)))
	return true
}

var commonAggregates = syntax.Set("count sum avg min max")

func isAggregate(e *syntax.Expr) bool {
	return (e.Kind == syntax.Call || e.Kind == syntax.Builtin) && commonAggregates[strings.ToLower(e.Name)]
}

var clockWords = lazy.Regexp(`(?i)\b(now|today|tomorrow|yesterday)\b`)

// filtersSpellClock is spellsClock for the filters that a write's foreign keys are tested by.
func (v *Verdict) filtersSpellClock() bool {
	return slices.ContainsFunc(v.referable, hasFilterThatSpellsClock)
}

func hasFilterThatSpellsClock(t *bind.Table) bool {
	return slices.ContainsFunc(t.Filters, func(f *bind.Filter) bool { return f.SpellsClock })
}

// spellsClock reports whether a statement or one of its filters has a literal, such as 'today', that
// becomes a time once, when the statement is prepared.
func spellsClock(s *resolve.Statement) bool {
	if !s.Dialect().ClockLiterals {
		return false
	}
	if slices.ContainsFunc(s.Bound(), hasFilterThatSpellsClock) {
		return true
	}
	return slices.ContainsFunc(s.Text.Tokens, func(t syntax.Token) bool {
		return t.Kind == syntax.StringToken && clockWords().MatchString(s.Text.Slice(t.Span))
	})
}
