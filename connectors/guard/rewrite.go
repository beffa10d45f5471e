package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// rowAlias names a table inside the subquery that stands in for it.
const rowAlias = syntax.ReservedPrefix + "row"

// rewrite pins each table to the one that was judged, and puts a subquery in place of each restricted one.
// With unindexed, SQLite is kept off the indexes of tables that have one on a hidden column.
func (r *resolver) rewrite(statement *syntax.Statement, unindexed bool) {
	for _, p := range statement.Patches {
		r.replace(p.Span, p.Text)
	}
	for i, token := range r.text.Tokens {
		if token.Kind == syntax.ParamToken {
			r.edits = append(r.edits, edit{token.Span, fragment{{Value: r.paramBind(i)}}})
		}
	}
	for _, rel := range r.tables {
		ref, b := rel.from.Table, rel.binding
		name := " " + ref.Prefix + b.QuotedName + ref.Suffix + " "
		hints := r.hints(rel, unindexed)
		if r.redefinesTruth && len(b.Filters) > 0 {
			syntax.Abort(syntax.Refusal("SQLite would read the alias true or false in place of that value, in row filters too. Choose another alias."))
		}
		if statement.Write != nil && rel.from == statement.Write.Target {
			r.replace(ref.Span, name)
		} else if r.needsSubquery(rel) {
			r.replaceBySubquery(rel, name+"AS "+rowAlias+hints)
		} else {
			r.replace(ref.Span, name)
			if hints != "" && hints != " "+r.text.Slice(ref.Hints) {
				r.replace(ref.Hints, hints+" ")
			}
		}
	}
}

// needsSubquery reports whether anything hidden in a table is within the statement's reach. It goes by
// the names that the statement spells anywhere, so a mistake about scopes cannot let one through.
func (r *resolver) needsSubquery(rel *relation) bool {
	b := rel.binding
	if !b.Restricted() {
		return false
	}
	r.spend(len(r.names) * (1 + len(b.Columns)/16))
	return len(b.Filters) > 0 || r.dependsOnShape() || r.spellsHidden(b) || r.family == syntax.Postgres && r.mayMeanRow(rel)
}

func (r *resolver) spellsHidden(b *bind.Table) bool {
	return slices.ContainsFunc(r.columnsOf(b), func(c column) bool {
		return c.visibility != schema.Visible && slices.ContainsFunc(r.names, func(name string) bool { return r.Catalog.Dialect.MayMean(name, c.name) })
	})
}

// mayMeanRow reports whether Postgres could read some name as a whole row: t, or t.name for name(t).
func (r *resolver) mayMeanRow(rel *relation) bool {
	return slices.Contains(r.names, rel.name) || slices.ContainsFunc(r.qualified, func(e *syntax.Expr) bool {
		return e.Table == rel.name && r.findIn(rel.columns, e.Name) == nil
	})
}

// dependsOnShape reports whether the statement may read columns that it does not name.
func (r *resolver) dependsOnShape() bool { return r.expands || r.wholeRows || r.unresolved }

func (g *Guard) selectItem(c *column) string {
	name := g.Catalog.Dialect.Quote(c.name)
	switch {
	case c.visibility == schema.Visible:
		return rowAlias + "." + name + " AS " + name
	case g.Catalog.Dialect.Family == syntax.Postgres:
		return "'" + connectors.Mask + "'::text AS " + name
	}
	return "'" + connectors.Mask + "' AS " + name
}

// selectList returns the columns of the subquery that stands in for rel. Postgres wants a privilege
// for each of them, so there it has only those that the statement may read.
func (r *resolver) selectList(rel *relation) string {
	all := r.family != syntax.Postgres || r.dependsOnShape() || r.mayMeanRow(rel)
	var list []string
	for _, c := range r.columnsOf(rel.binding) {
		if c.inStar() && (all || slices.Contains(r.names, c.name)) {
			list = append(list, r.selectItem(&c))
		}
	}
	return strings.Join(list, ", ")
}

func (r *resolver) replaceBySubquery(rel *relation, source string) {
	ref, b := rel.from.Table, rel.binding
	list := r.selectList(rel)
	for _, c := range rel.implicit {
		if b.View && c.class != syntax.Integer {
			syntax.Abort(syntax.Refusal("%s searches or scores all of %q, hidden rows too. Search a visible column with LIKE.", c.name, b.Name.Table))
		}
		list += ", " + r.selectItem(c)
		r.spellOutStars(rel, c)
	}
	all := "SELECT " + list + " FROM" + source
	subquery := literal(all)
	// MySQL refuses to give JSON_TABLE a column of a subquery that it has merged.
	barrier := len(b.Filters) > 0 && r.needsBarrier(b) || rel.feedsFunction && r.family == syntax.MySQL && !r.Catalog.Dialect.MariaDB
	if len(b.Filters) > 0 || barrier {
		subquery = slices.Concat(subquery, literal(" WHERE "), condition(b, rowAlias))
	}
	if barrier {
		subquery = slices.Concat(subquery, r.narrowing(rel.facts, rowAlias), literal(r.innerOrder(rel)))
		if r.triedOnStatistics { // the planner looks for them through OFFSET, but not through a union
			subquery = slices.Concat(literal("("), subquery, literal(") UNION ALL "+all+" WHERE false"))
		}
		subquery = append(subquery, piece{Text: [...]string{" OFFSET 0", " LIMIT 9223372036854775807", " LIMIT -1 OFFSET 0"}[r.family]})
	}
	subquery = slices.Concat(literal(" ("), subquery, literal(") "))
	if rel.from.Alias == "" {
		subquery = append(subquery, piece{Text: "AS " + r.Catalog.Dialect.Quote(ref.Name) + " "})
	}
	r.spend(len(subquery) + len(list)/4)
	r.edits = append(r.edits, edit{ref.Span, subquery})
	if ref.Hints.End > ref.Hints.Start {
		r.replace(ref.Hints, "")
	}
	for _, qualifier := range rel.qualifiers {
		r.replace(qualifier, " ")
	}
	if rel.groupedAt > 0 && r.family == syntax.Postgres {
		r.groupByAll(rel)
	}
}

// groupByAll adds to GROUP BY the columns that follow from a table's key. One whose type has
// no equality is grouped by its text, and read back from that.
func (r *resolver) groupByAll(rel *relation) {
	row := " " + r.Catalog.Dialect.Quote(rel.name) + "."
	group := func(key string) { r.replace(syntax.Span{Start: rel.groupedAt, End: rel.groupedAt}, row+key+", ") }
	for _, c := range rel.selected {
		if c.groupsAsText() {
			group(r.Catalog.Dialect.Quote(c.name) + "::text")
			r.spellOutStars(rel, c)
		} else if !c.base.PrimaryKey {
			group(r.Catalog.Dialect.Quote(c.name))
		}
	}
	for e, c := range rel.ungroupable {
		i := r.text.Index(e.Pos)
		end := r.text.Range(i, r.text.NameEnd(i)).End
		r.replace(syntax.Span{Start: e.Pos, End: e.Pos}, "(")
		r.replace(syntax.Span{Start: end, End: end}, c.throughText()+")")
	}
	if rel.usedWhole && !slices.ContainsFunc(rel.columns, func(c column) bool { return c.inStar() && (c.class == syntax.Other || c.groupsAsText()) }) {
		group("*")
	}
}

func (c *column) groupsAsText() bool {
	return c.base != nil && c.base.Ungroupable && c.visibility == schema.Visible
}

func (c *column) throughText() string { return "::text::" + c.base.Type }

// needsBarrier reports whether something that might fail could run on a row that the filters reject.
// A filter with a subquery may become a join, and then even a select list can run before it.
func (r *resolver) needsBarrier(b *bind.Table) bool {
	return r.exposedEarly || b.FiltersBySubquery() && r.exposed > 0
}

// innerOrder repeats a top-N query's order inside the barrier, where an index can give it.
func (r *resolver) innerOrder(rel *relation) string {
	if r.topN == nil || r.topN.rel != rel || r.family == syntax.MySQL { // which stores the whole subquery first
		return ""
	}
	return " ORDER BY " + rowAlias + "." + r.Catalog.Dialect.Quote(r.topN.base.Name) + map[bool]string{true: " DESC"}[r.topN.descending]
}

// spellOutStars lists the columns of each star over rel, since a star cannot leave out or convert the given column.
func (r *resolver) spellOutStars(rel *relation, given *column) {
	r.stars = slices.DeleteFunc(r.stars, func(star starUse) bool {
		if !slices.ContainsFunc(star.fields, func(f field) bool { return f.rel == rel }) {
			return false
		}
		var names []string
		for _, f := range star.fields {
			if star.inexact || star.expr.Pos < 0 || f.rel.name == "" {
				syntax.Abort(syntax.Refusal("Name the columns of %q instead of using * beside %s.", rel.name, given.name))
			}
			name := r.Catalog.Dialect.Quote(f.rel.name) + "." + r.Catalog.Dialect.Quote(f.name)
			if f.rel.groupedAt > 0 && f.groupsAsText() {
				name += f.throughText()
			}
			names = append(names, name)
		}
		i := r.text.Index(star.expr.Pos)
		r.replace(r.text.Range(i, r.text.NameEnd(i)), " "+strings.Join(names, ", ")+" ")
		return true
	})
}

// hints returns what follows a table's alias. It keeps the planner off indexes on hidden columns,
// which would give the rows in the order of those columns.
func (r *resolver) hints(rel *relation, unindexed bool) string {
	ref, b := rel.from.Table, rel.binding
	written := ""
	if ref.Hints.End > ref.Hints.Start {
		written = " " + r.text.Slice(ref.Hints)
	}
	switch {
	case r.family == syntax.Postgres || b.View || ref.ForcesIndex:
		return written
	case r.family == syntax.SQLite:
		if unindexed && written == "" && len(hiddenIndexes(b)) > 0 {
			return " NOT INDEXED"
		}
		return written
	}
	// Naming an index also makes the statement fail if a view has since taken the table's name.
	var usable []string
	for _, index := range b.Indexes {
		if b.ShowsIndex(index) {
			usable = append(usable, r.Catalog.Dialect.Quote(index.Name))
		}
	}
	if strings.Contains(strings.ToLower(written), "force") { // which cannot be mixed with USE
		if hidden := hiddenIndexes(b); hidden != nil {
			syntax.Abort(syntax.Refusal("Write FORCE INDEX on %q without a FOR clause, or leave the hint out.", ref.Name))
		}
		return written
	}
	rel.hinted = usable != nil
	return " USE INDEX (" + strings.Join(usable, ", ") + ")" + written
}

func hiddenIndexes(b *bind.Table) []string {
	var names []string
	for _, index := range b.Indexes {
		if !b.ShowsIndex(index) {
			names = append(names, index.Name)
		}
	}
	return names
}

// dependencies returns every table whose definition the rewrite relies on.
func (r *resolver) dependencies() []*catalog.Table {
	var tables []*catalog.Table
	for _, rel := range r.tables {
		r.spend(len(tables))
		tables = r.WithSources(tables, rel.binding.Table)
		for _, f := range rel.binding.Filters {
			for _, t := range f.Tables {
				tables = r.WithSources(tables, t)
			}
		}
	}
	return tables
}
