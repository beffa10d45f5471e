package rewrite

import (
	"slices"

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
		i := slices.IndexFunc(rel.Block.GroupKeys, func(f resolve.Field) bool { return f.Relation == rel && f.Stored.Column == c })
		if i < 0 || rel.Block.GroupKeyExprs[i].Pos <= 0 {
			return 0
		}
		// Of the masks, only a pseudonym tells all keys apart.
		if key := rel.Block.GroupKeys[i].Stored; !key.ShowsAsStored() && key.Mask.Form() != policy.Hash {
			return 0
		}
		at = rel.Block.GroupKeyExprs[i].Pos
	}
	return at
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
		if !use.Grouped {
			continue
		}
		asText := groupsAsText(use.Field)
		if asText {
			r.readBackFromText(use)
		}
		if slices.Contains(done, use.Field) {
			continue
		}
		done = append(done, use.Field)
		if asText {
			group(r.qualified(use.Field) + r.dialect.TextCast)
		} else {
			group(r.qualified(use.Field))
		}
	}
	comparable := !slices.ContainsFunc(rel.Columns, func(c resolve.Column) bool {
		return c.InStar() && (c.Class == syntax.Other || c.Stored.Ungroupable)
	})
	if rel.UsedWhole && comparable {
		group(r.dialect.Quote(rel.Name) + ".*")
	}
}

func isGroupingSet(e *syntax.Expr) bool {
	return e.Contains(func(part *syntax.Expr) bool { return part.Kind == syntax.GroupingSet })
}

// groupsAsText reports whether a column's type has no equality, so that it is grouped by its text.
func groupsAsText(f resolve.Field) bool {
	return f.OfTable() && f.Stored.Ungroupable && f.Hidden == nil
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
