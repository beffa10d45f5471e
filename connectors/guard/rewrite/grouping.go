package rewrite

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A query that groups by a table's primary key may select its other columns, but not through a subquery.
// So those columns join the keys, which changes no group.

// groupedAt returns where GROUP BY lists a table's whole primary key, or 0.
func (r *rewriter) groupedAt(rel *resolve.Relation) int {
	if !r.dialect.KeysDetermineColumns || rel == nil || rel.Table == nil {
		return 0
	}
	// Children may repeat the key, and then one more column would split its group.
	if rel.Table.HasHeirs() && rel.From.Table.Prefix == "" {
		return 0
	}
	at := 0
	for _, c := range rel.Table.Columns {
		if !c.PrimaryKey {
			continue
		}
		key, pos := r.inEveryGroup(rel, c)
		if pos <= 0 {
			return 0
		}
		// Of the masks, only a pseudonym tells all keys apart.
		if !key.ShowsAsStored() && key.Mask.Form() != policy.Hash {
			return 0
		}
		at = pos
	}
	return at
}

// inEveryGroup returns where further keys can stand, if every group is grouped by a column.
func (r *rewriter) inEveryGroup(rel *resolve.Relation, c *catalog.Column) (key *bind.Column, pos int) {
	isColumn := func(f resolve.Field) bool { return f.Relation == rel && f.Stored.Column == c }
	if i := slices.IndexFunc(rel.Block.GroupKeys, isColumn); i >= 0 {
		return rel.Block.GroupKeys[i].Stored, rel.Block.GroupKeyExprs[i].Pos
	}
	var found *resolve.Reference
	var holds func(e *syntax.Expr) bool
	holds = func(e *syntax.Expr) bool {
		switch ref := r.Reference(e); {
		case e.Kind == syntax.KeyList:
			return slices.ContainsFunc(e.Args, holds)
		case e.Kind == syntax.GroupingSet && e.Name == syntax.EachSet:
			return len(e.Args) > 0 && !slices.ContainsFunc(e.Args, func(set *syntax.Expr) bool { return !holds(set) })
		case ref != nil && !ref.Unsure && isColumn(ref.Field):
			found = ref
			return true
		}
		return false
	}
	if rel.Block.Query == nil || !slices.ContainsFunc(rel.Block.Query.GroupBy, holds) {
		return nil, 0
	}
	return found.Stored, r.startOfGroupBy(found.Expr.Pos)
}

// startOfGroupBy returns where the list of keys starts that holds an offset, or 0.
func (r *rewriter) startOfGroupBy(pos int) int {
	t := r.Text
	for i, depth := t.Index(pos), 0; i > 0; i-- {
		r.budget.Spend(1)
		switch {
		case t.At(i) == ")":
			depth++
		case t.At(i) == "(":
			depth = max(depth-1, 0)
		case depth == 0 && t.Is(i, "by", "distinct", "all") && (t.Is(i-1, "group") || t.Is(i-2, "group")):
			return t.Tokens[i].End
		}
	}
	return 0
}

func (r *rewriter) groupByKey(rel *resolve.Relation) {
	at := r.groupedAt(rel)
	if at == 0 {
		return
	}
	group := func(key string) { r.Edits.Insert(at, splice.Text(" "+key+", ")) }
	// A column of a grouping set must stay null in the groups that lack it.
	done := slices.Clone(rel.Block.GroupKeys)
	if len(rel.Block.Query.DistinctOn) == 0 {
		done = append(done, rel.Block.SetKeys...)
	} else if slices.ContainsFunc(rel.Block.Query.GroupBy, isGroupingSet) {
		return // the database refuses whatever is missing
	}
	for _, use := range rel.Uses {
		isText := r.givesAsText(rel, use.Stored)
		asText := isText || (use.Grouped && groupsAsText(use.Field))
		if asText {
			r.readBackFromText(use)
		}
		if !use.Grouped || slices.Contains(done, use.Field) {
			continue
		}
		done = append(done, use.Field)
		if asText && !isText {
			group(r.qualified(use.Field) + r.dialect.TextCast)
		} else {
			group(r.qualified(use.Field))
		}
	}
	for i, lookup := range r.Lookups {
		if lookup.Column.Relation == rel && lookup.Column.Grouped && !isRequired(lookup.Expr, rel) {
			group(r.dialect.Quote(rel.Name) + "." + lookupName(i))
		}
	}
	comparable := !slices.ContainsFunc(rel.Columns, func(c resolve.Column) bool {
		return c.InStar() && (c.Class == syntax.Other || c.Stored.Ungroupable)
	})
	switch {
	case !rel.UsedWhole:
	case comparable:
		group(r.dialect.Quote(rel.Name) + ".*")
	default:
		for _, item := range rel.Block.Query.Items {
			r.takeRowsFromGroup(rel, item.Expr)
		}
	}
}

var makesJSON = syntax.Set("to_json to_jsonb row_to_json json_build_object jsonb_build_object json_build_array jsonb_build_array")

// takeRowsFromGroup is for a whole row that cannot be a key. All of a group's are the same, so where it is made JSON, any will do.
// It looks only through what is surely no aggregate, since those do not nest.
func (r *rewriter) takeRowsFromGroup(rel *resolve.Relation, e *syntax.Expr) {
	isMaker := e.Kind == syntax.Call && makesJSON[e.Name] && !r.Calls.RunsUserCode(e)
	if !isMaker && e.Kind != syntax.Cast && e.Kind != syntax.Operator {
		return
	}
	for _, arg := range e.Args {
		isName := arg.Kind == syntax.ColumnOf && arg.Table == "" && arg.Name == rel.Name && r.Reference(arg) == nil
		isStar := arg.Kind == syntax.Star && arg.Table == rel.Name && arg.Schema == ""
		if isMaker && (isName || isStar) && arg.Pos >= 0 && !r.Unresolved {
			r.Edits.Replace(r.Text.NameSpan(arg.Pos), splice.Format(r.dialect.AnyOfGroup, splice.Text(r.dialect.Quote(rel.Name)+".*")))
		}
		r.takeRowsFromGroup(rel, arg)
	}
}

func isGroupingSet(e *syntax.Expr) bool {
	return e.Contains(func(part *syntax.Expr) bool { return part.Kind == syntax.GroupingSet })
}

// groupsAsText reports whether a column's type has no equality, so that it is grouped by its text.
func groupsAsText(f resolve.Field) bool {
	return f.OfTable() && f.Stored.Ungroupable && f.Hidden == nil
}

// givesAsText reports whether the stand-in itself must turn such a column into text: a subquery can read only a bare key.
func (r *rewriter) givesAsText(rel *resolve.Relation, c *bind.Column) bool {
	if !c.Ungroupable || rel.UsedWhole || r.Unresolved || !rel.Table.Restricted() {
		return false
	}
	r.budget.Spend(len(rel.Uses))
	inSubquery := func(use *resolve.Reference) bool {
		return use.Stored == c && use.Grouped && use.Outer && groupsAsText(use.Field)
	}
	unplaced := func(use *resolve.Reference) bool { return use.Stored == c && (use.Unsure || use.Expr.Pos < 0) }
	return slices.ContainsFunc(rel.Uses, inSubquery) && !slices.ContainsFunc(rel.Uses, unplaced) && r.groupedAt(rel) > 0 && len(rel.Block.Query.DistinctOn) == 0
}

func (r *rewriter) readBackFromText(use *resolve.Reference) {
	switch e := use.Expr; {
	case e.Kind == syntax.Star:
		r.spelledStars[e] = use.Name
	case e.Pos >= 0:
		r.Edits.Insert(e.Pos, splice.Text("("))
		r.Edits.Insert(r.Text.NameSpan(e.Pos).End, splice.Text(r.throughText(use.Field)+")"))
	}
}

// throughText returns the casts that read a column back from its text, if it is grouped by that.
func (r *rewriter) throughText(f resolve.Field) string {
	if !groupsAsText(f) || r.groupedAt(f.Relation) == 0 || !f.Relation.Table.Restricted() {
		return ""
	}
	return r.dialect.TextCast + "::" + f.Stored.Type
}

// mayGroupByLiteral reports whether a query that aggregates may need an equality with a literal, to select a column that is no key.
func (r *rewriter) mayGroupByLiteral() bool {
	return r.dialect.LiteralsDetermineColumns && slices.ContainsFunc(r.Blocks, r.readsBesideAggregate)
}

// readsBesideAggregate reports whether a block may aggregate, and also reads a column that is no key.
func (r *rewriter) readsBesideAggregate(block *resolve.Block) bool {
	q := block.Query
	if q == nil {
		return false
	}
	aggregates := len(q.GroupBy) > 0
	var readsOther func(e *syntax.Expr) bool
	readsOther = func(e *syntax.Expr) bool {
		if e.Kind == syntax.Builtin && !e.Decorated {
			return false
		}
		r.budget.Spend(len(block.GroupKeys) / 16)
		ref := r.Reference(e)
		isOther := ref != nil && ref.Relation != nil && !slices.Contains(block.GroupKeys, ref.Field)
		return isOther || e.Kind == syntax.Star || e.Query != nil || slices.ContainsFunc(e.Args, readsOther)
	}
	afterGrouping := slices.DeleteFunc(q.Exprs(), func(e *syntax.Expr) bool { return e == q.Where })
	for _, e := range afterGrouping {
		aggregates = aggregates || e.Contains(func(part *syntax.Expr) bool { return part.Kind == syntax.Builtin })
	}
	return aggregates && slices.ContainsFunc(afterGrouping, readsOther)
}
