package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// standIn is the subquery that takes a table's place.
type standIn struct {
	*resolve.Relation
	barrier    bool
	sorted     bool              // by all that it shows
	conditions []splice.Fragment // that follow the filters inside a barrier
	found      []splice.Fragment // further items, which say whether a lookup finds the row
	order      splice.Fragment   // the ORDER BY inside a barrier
	limit      string            // in place of the dialect's barrier, which it also is
}

// standIns decides which tables are replaced, and how.
func (r *rewriter) standIns() map[*resolve.Relation]*standIn {
	all := map[*resolve.Relation]*standIn{}
	for _, rel := range r.Tables {
		t := rel.Table
		remedy := r.keepOffHiddenIndexes(rel)
		sorted := remedy == sortRows
		staysInPlace := remedy == noRemedy && !r.reachesHidden(rel) && !r.isReadByOwnFilter(rel) && !r.mayBeIndexedBySecret(rel)
		if rel == r.Target || staysInPlace {
			continue
		}
		in := &standIn{Relation: rel, sorted: sorted}
		looksUp := slices.ContainsFunc(r.Lookups, func(lookup resolve.Lookup) bool { return lookup.Column.Relation == rel })
		// An index or a partition may find rows for a lookup by a part of the value, and those too are a secret.
		meetsSecretRows := t.HidesRows() || looksUp
		distrusted := r.analysis.Distrusted && (meetsSecretRows || !t.Virtual()) // behind a barrier, that could not be searched
		in.barrier = remedy != noRemedy || distrusted || (meetsSecretRows && !r.analysis.Plain) || r.mustNotMerge(rel) || r.mayLoseGroups(rel)
		if in.barrier || looksUp {
			in.conditions = r.conditions(rel, syntax.RowAlias)
		}
		if in.barrier && remedy == noRemedy && !r.analysis.Distrusted {
			order, limit := r.topRows(rel)
			in.order, in.limit = splice.Text(order), limit
		}
		all[rel] = in
	}
	return all
}

// isReadByOwnFilter reports whether a row filter looks up its own table, where a write could then not be joined to it.
func (r *rewriter) isReadByOwnFilter(rel *resolve.Relation) bool {
	inFilter := r.Target != nil && r.Tree.Write == nil
	return r.dialect.ReadsTargetThroughFrom && inFilter && rel.Table.Table == r.Target.Table.Table
}

// mustNotMerge reports whether the database could go wrong by merging a stand-in into its query: lose a column's name or a group's row.
func (r *rewriter) mustNotMerge(rel *resolve.Relation) bool {
	hasHaving := rel.Block.Query != nil && rel.Block.Query.Having != nil
	groupsComputed := slices.ContainsFunc(rel.Block.GroupKeys, func(f resolve.Field) bool { return f.Relation == rel && !f.Stored.ShowsAsStored() })
	losesName := r.dialect.MergingLosesNames && (rel.FeedsFunction || (hasHaving && groupsComputed))
	isOuter := func(use *resolve.Reference) bool { return use.Outer }
	losesGroup := r.dialect.MergingLosesGroups && hasHaving && rel.Block.Query.Having.HasSubquery() && slices.ContainsFunc(rel.Uses, isOuter)
	return losesName || losesGroup
}

// mayLoseGroups reports whether a scan that skips from group to group could stop at a hidden row, and miss the visible ones behind it.
func (r *rewriter) mayLoseGroups(rel *resolve.Relation) bool {
	q := rel.Block.Query
	isNoRange := func(f *bind.Filter) bool { return !f.OnlyTests || f.MayBeFolded }
	if !r.dialect.SkipsEntries || q == nil || len(rel.Block.Relations) > 1 || !slices.ContainsFunc(rel.Table.Filters, isNoRange) {
		return false
	}
	isCall := func(item syntax.Item) bool { return item.Expr.Kind == syntax.Call || item.Expr.Kind == syntax.Builtin }
	countsEveryRow := func(item syntax.Item) bool {
		return strings.EqualFold(item.Expr.Name, "count") && isCall(item) && (len(item.Expr.Args) == 0 || item.Expr.Args[0].Kind == syntax.Literal)
	}
	groups := q.Distinct || len(q.GroupBy) > 0 || slices.ContainsFunc(q.Items, isCall)
	return groups && !slices.ContainsFunc(q.Items, countsEveryRow)
}

// reachesHidden reports whether anything hidden in a table is within the statement's reach. It goes by
// the names that the statement spells anywhere, so a mistake about scopes cannot let one through.
func (r *rewriter) reachesHidden(rel *resolve.Relation) bool {
	t := rel.Table
	if !t.Restricted() && !t.HidesRows() {
		return false
	}
	return t.HidesRows() || r.mayReadAll(rel) || slices.ContainsFunc(t.Shown, func(c bind.Column) bool {
		return !c.ShowsAsStored() && r.spells(c.Name)
	})
}

func (r *rewriter) spells(column string) bool {
	r.budget.Spend(1 + len(r.Names)/16)
	return slices.ContainsFunc(r.Names, func(e *syntax.Expr) bool {
		lastPart := e.Name[strings.LastIndexByte(e.Name, '.')+1:] // a nested join may name its columns table.column
		return r.dialect.MayMean(e.Name, column) || r.dialect.MayMean(lastPart, column)
	})
}

// mayReadAll reports whether the statement may read columns of a table that it does not name.
func (r *rewriter) mayReadAll(rel *resolve.Relation) bool {
	if r.DependsOnShape() || !r.dialect.RowsAreValues {
		return r.DependsOnShape()
	}
	// The database could read t as the whole row, and t.name as name(t).
	r.budget.Spend(len(r.Names))
	return slices.ContainsFunc(r.Names, func(e *syntax.Expr) bool {
		return e.Name == rel.Name || (e.Table == rel.Name && rel.Table.Column(e.Name) == nil)
	})
}

// selected returns the columns of a stand-in. It has only those that the statement may read,
// since each needs a privilege, and room if the database stores the subquery.
func (r *rewriter) selected(rel *resolve.Relation) []*bind.Column {
	var columns []*bind.Column
	all := r.mayReadAll(rel)
	for i := range rel.Table.Shown {
		if c := &rel.Table.Shown[i]; c.InStar() && (all || r.spells(c.Name)) {
			columns = append(columns, c)
		}
	}
	for _, use := range rel.Uses {
		if use.Stored.Implicit && !slices.Contains(columns, use.Stored) {
			columns = append(columns, use.Stored)
		}
	}
	return columns
}

func (r *rewriter) selectList(in *standIn) splice.Fragment {
	var items []splice.Fragment
	for _, c := range r.selected(in.Relation) {
		if c.Implicit {
			r.exposeImplicit(in.Relation, c)
		}
		value := c.SQL(r.dialect)
		if in.Table.HidesRows() && in.barrier && r.mustHideStatistics(c) {
			value = splice.Text(r.dialect.HideStatistics(syntax.RowAlias + "." + r.dialect.Quote(c.Name)))
		}
		if r.givesAsText(in.Relation, c) {
			value = splice.Format("(%s)"+r.dialect.TextCast, value)
		}
		items = append(items, slices.Concat(value, splice.Text(" AS "+r.dialect.Quote(c.Name))))
	}
	items = append(items, in.found...)
	if items == nil {
		return splice.Text("1 AS " + syntax.ReservedPrefix + "one")
	}
	return splice.Join(items, ", ").Named(syntax.RowAlias)
}

// exposeImplicit lets a column such as rowid through a stand-in, where a star would show it.
func (r *rewriter) exposeImplicit(rel *resolve.Relation, c *bind.Column) {
	if rel.Table.View && c.Class != syntax.Integer {
		syntax.Abort(syntax.Refusal("%s searches or scores all of %q, hidden rows too. Search a visible column with LIKE.", c.Name, rel.Table.Name.Table))
	}
	if r.Text.Mentions("natural") { // a stand-in's columns would all be joined on
		syntax.Abort(syntax.Refusal("%s cannot be read beside a NATURAL join of %q. Join with USING or ON.", c.Name, rel.Table.Name.Table))
	}
	r.mustSpellStars(rel, c.Name)
}

func (r *rewriter) replace(in *standIn) {
	ref, t := in.From.Table, in.Table
	from := splice.Text(r.source(in.Relation) + "AS " + syntax.RowAlias + r.hints(in.Relation))
	sql := splice.Format(" (SELECT %s FROM%s", r.selectList(in), from)
	if len(in.conditions) > 0 && r.known.lateral(in.Relation) {
		sql = slices.Concat(splice.Text(" LATERAL"), sql)
	}
	if len(t.Filters) > 0 || len(in.conditions) > 0 {
		sql = append(sql, splice.Format(" WHERE %s", where(t, syntax.RowAlias, in.conditions))...)
	}
	if in.sorted {
		in.order = r.visibleOrder(in)
	}
	end := ") "
	if in.barrier {
		sql = append(sql, in.order...)
		end = cmp.Or(in.limit, r.dialect.Barrier) + end
	}
	if in.From.Alias == "" {
		end += "AS " + r.dialect.Quote(in.Name) + " "
	}
	r.budget.Spend(len(sql))
	r.Edits.Replace(ref.Span, append(sql, splice.Piece{Text: end}))
	if ref.Hints.End > ref.Hints.Start {
		r.Edits.ReplaceText(ref.Hints, " ")
	}
	r.requalify(in.Relation)
	r.groupByKey(in.Relation)
	r.restoreRowType(in.Relation)
}

// requalify turns schema.table.column into name.column, since a subquery has no schema, and a renamed table has lost its own name.
func (r *rewriter) requalify(rel *resolve.Relation) {
	var previous *syntax.Expr
	for _, use := range rel.Uses {
		e := use.Expr
		changes := e.Schema != "" || (rel.Renamed && e.Table != "")
		if e == previous || !changes || e.Pos < 0 {
			continue
		}
		previous = e
		switch first := r.Text.Index(e.Pos); {
		case use.Shadowed && !rel.Renamed:
			resolve.RefuseNamesake(rel.Name)
		case e.Kind == syntax.Star:
			r.spelledStars[e] = "its schema"
		default:
			r.Edits.ReplaceText(r.Text.Range(first, r.Text.NameEnd(first)-2), " "+r.dialect.Quote(rel.Name))
		}
	}
}

func (r *rewriter) mustSpellStars(rel *resolve.Relation, cause string) {
	for _, use := range rel.Uses {
		if use.Expr.Kind != syntax.Star {
			continue
		}
		if use.Expr.Pos < 0 { // it is not written, so it cannot be replaced
			syntax.Abort(syntax.Refusal("Name the columns of %q beside %s, and give its join no alias.", rel.Name, cause))
		}
		r.spelledStars[use.Expr] = cause
	}
}

// spellOutStars lists the columns of the stars that cannot stay, since a star can neither leave out nor convert a column.
func (r *rewriter) spellOutStars() {
	for _, star := range r.Stars {
		cause, must := r.spelledStars[star.Expr]
		if !must {
			continue
		}
		var names []string
		for _, f := range star.Fields {
			if star.Inexact || star.Expr.Pos < 0 || f.Relation.Name == "" {
				syntax.Abort(syntax.Refusal("Name the columns instead of using * beside %s.", cause))
			}
			names = append(names, r.qualified(f)+r.throughText(f))
		}
		r.Edits.ReplaceText(r.Text.NameSpan(star.Expr.Pos), " "+strings.Join(names, ", ")+" ")
	}
}

func (r *rewriter) qualified(f resolve.Field) string {
	return r.dialect.Quote(f.Relation.Name) + "." + r.dialect.Quote(f.Name)
}
