package guard

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const maxColumns = 4096

// cte is a common table expression, resolved once when it is first needed.
type cte struct {
	syntax.CTE
	scope           *scope
	result          result
	started, mayErr bool
	read            bool
}

// with returns a scope in which the CTEs are visible, each seeing what the dialect lets it see.
func (r *resolver) with(w syntax.With, parent *scope) *scope {
	if len(w.CTEs) == 0 {
		return parent
	}
	all := &scope{parent: parent}
	for _, definition := range w.CTEs {
		all.ctes = append(all.ctes, &cte{CTE: definition, result: result{open: true}})
	}
	for i, c := range all.ctes {
		switch {
		case r.family == syntax.SQLite || w.Recursive && (r.family == syntax.Postgres || r.Catalog.Dialect.MariaDB):
			c.scope = all
		case w.Recursive:
			c.scope = &scope{parent: parent, ctes: all.ctes[:i+1]}
		default:
			c.scope = &scope{parent: parent, ctes: all.ctes[:i]}
		}
	}
	for _, c := range all.ctes {
		r.resolveCTE(c)
	}
	return all
}

func (r *resolver) resolveCTE(c *cte) {
	if c.started {
		return
	}
	c.started, c.mayErr = true, true
	before := r.failures
	publish := func(res result) {
		// A mask that only a later arm brings in was not known when that arm read the CTE.
		for i, seen := range c.result.columns {
			if c.read && i < len(res.columns) && seen.visibility != schema.Masked {
				refuseMasks(result{columns: res.columns[i : i+1]})
			}
		}
		c.result = r.renamedTo(res, c.Columns)
		c.result.open = c.result.open || c.Open
	}
	// The recursive arm reads the columns of the first, whose types it may widen.
	publish(r.queryWithAnchor(c.Query, c.scope, func(anchor result) {
		anchor.columns = slices.Clone(anchor.columns)
		for i := range anchor.columns {
			anchor.columns[i].base = nil
		}
		publish(anchor)
	}))
	c.mayErr = r.failures > before
}

func (r *resolver) findCTE(s *scope, name string) *cte {
	for ; s != nil; s = s.parent {
		r.spend(len(s.ctes) + 1)
		for _, c := range s.ctes {
			if r.sameAlias(c.Name, name) || r.Catalog.Dialect.MariaDB && r.Catalog.Dialect.Fold(c.Name) == r.Catalog.Dialect.Fold(name) {
				return c
			}
		}
	}
	return nil
}

// renamedTo applies column aliases, which skip the columns that a star would.
func (r *resolver) renamedTo(res result, names []string) result {
	if len(names) == 0 {
		return res
	}
	if r.spend(len(res.columns)); res.open && r.family == syntax.Postgres && slices.ContainsFunc(r.stars, func(s starUse) bool { return s.inexact }) {
		refuseMasks(res) // which alias is the masked column's is unknown
	}
	columns := slices.DeleteFunc(slices.Clone(res.columns), func(c column) bool { return !c.inStar() })
	for i, name := range names {
		if i == len(columns) && !res.open {
			break // the database refuses it
		} else if i == len(columns) {
			columns = append(columns, column{visibility: schema.Visible})
		}
		if res.open { // positions are uncertain, and so are the values
			columns[i].class, columns[i].base, columns[i].fails = syntax.Other, nil, true
		}
		columns[i].name, columns[i].key, columns[i].rewritten = name, r.Catalog.Dialect.Fold(name), false
	}
	return result{columns, res.open}
}

func (r *resolver) query(q *syntax.Query, parent *scope) result {
	return r.queryWithAnchor(q, parent, nil)
}

func (r *resolver) queryWithAnchor(q *syntax.Query, parent *scope, anchor func(result)) result {
	s := &scope{parent: r.with(q.With, parent)}
	var res result
	switch {
	case q.Arms != nil:
		res = r.queryWithAnchor(q.Arms[0], s.parent, anchor)
		if anchor != nil {
			anchor(res)
		}
		for _, arm := range q.Arms[1:] {
			res = r.union(res, r.query(arm, s.parent))
		}
		s.add(&relation{result: res})
	case q.Rows != nil:
		res = r.values(q.Rows, s)
		s.add(&relation{result: res})
	default:
		res = r.block(q, s)
	}
	s.outputs = res.columns
	r.oneRowPart = r.oneRowPart || parent != nil && len(q.From) > 0 && (s.aggregates && len(q.GroupBy) == 0 || q.Limit != nil && q.Limit.Name == "1")
	if q.Distinct {
		refuseMasks(res)
	}
	for i, e := range q.OrderBy {
		key := r.sortKey(e, s, res, true)
		if i == 0 && q.Limit != nil && len(s.relations) == 1 && len(q.GroupBy) == 0 && key.rel == s.relations[0] && key.base != nil && key.class != syntax.Other {
			r.topN = &sortedBy{key, e.Descending}
		}
	}
	r.useAll(q.Rest, s)
	if q.Limit != nil {
		r.use(q.Limit, s)
	}
	r.lastQuery = s
	return res
}

func refuseMasks(res result) {
	for _, c := range res.columns {
		if c.visibility == schema.Masked {
			syntax.Abort(maskedColumn(c.rule))
		}
	}
}

func (r *resolver) union(left, right result) result {
	r.spend(len(left.columns))
	left.columns = slices.Clone(left.columns)
	for i := range left.columns {
		l, other := &left.columns[i], column{fails: true, visibility: schema.Visible}
		if i < len(right.columns) && !right.open && !left.open {
			other = right.columns[i]
		}
		if i < len(right.columns) && right.columns[i].visibility == schema.Masked {
			l.visibility, l.rule = schema.Masked, right.columns[i].rule
		}
		if l.class != other.class {
			l.class = syntax.Other
		}
		// Only within one plain class can the arms' values be converted without fail.
		l.fails = l.fails || other.fails || r.family != syntax.SQLite && (l.class == syntax.Other || l.class == syntax.Key)
		l.base = nil
	}
	return left
}

func (r *resolver) values(rows [][]*syntax.Expr, s *scope) result {
	before := r.failures
	for _, row := range rows {
		r.useAll(row, s)
	}
	res := result{open: r.family == syntax.MySQL} // MariaDB and syntax.MySQL name these differently
	for i := range rows[0] {
		name := "column" + strconv.Itoa(i+1)
		res.columns = append(res.columns, column{name: name, key: name, visibility: schema.Visible, fails: r.failures > before})
	}
	return res
}

// block resolves one SELECT, but for its ORDER BY and LIMIT.
func (r *resolver) block(q *syntax.Query, s *scope) result {
	var joins []equality
	for _, from := range q.From {
		r.from(from, s, &joins)
	}
	s.resolvePendingOn()
	s.grouped = true
	res := r.items(q.Items, s)
	s.outputs, s.grouped = res.columns, false
	r.condition(q.Where, s, s.relations, &joins, true)
	r.spread(joins)
	s.grouped = true
	var keys []field
	for _, e := range q.GroupBy {
		keys = append(keys, r.sortKey(e, s, res, false))
	}
	noteGroupedKeys(q.GroupBy, keys, s)
	if q.Having != nil {
		r.early(func() { r.use(q.Having, s) })
	}
	return res
}

func (r *resolver) items(items []syntax.Item, s *scope) result {
	res := result{columns: make([]column, 0, len(items))}
	s.selectedFields = make([]field, 0, len(items))
	for _, item := range items {
		if item.Expr.Kind == syntax.Star {
			r.star(item.Expr, s, &res)
		} else {
			failures, rewrites := r.exposed, r.rewrites
			v := r.pass(item.Expr, s)
			c := column{class: v.class, visibility: schema.Visible, fails: r.exposed > failures}
			if v.column != nil {
				c.base, c.visibility, c.rule = v.base, v.visibility, v.rule
			}
			if c.class >= syntax.NullClass {
				c.class = syntax.Other
			}
			c.name, c.key, c.rewritten = item.Name, r.Catalog.Dialect.Fold(item.Name), r.rewrites > rewrites && r.family != syntax.Postgres
			if r.family == syntax.SQLite && (c.key == "true" || c.key == "false") {
				r.redefinesTruth = r.redefinesTruth || item.Expr.Kind != syntax.ColumnOf || item.Expr.Name != item.Name
			}
			// Through a subquery, MariaDB respells a column's name and SQLite forgets what rowid stands for.
			c.rewritten = c.rewritten || r.family == syntax.MySQL && item.Expr.Kind == syntax.ColumnOf
			if c.base != nil && c.base.Implicit {
				if r.family == syntax.SQLite && c.base.Class == syntax.Integer && len(c.base.Inputs) == 1 && item.Name == item.Expr.Name {
					c.name, c.rewritten = c.base.Inputs[0], true
				}
				c.base = nil
			}
			res.columns, res.open = append(res.columns, c), res.open || item.Name == ""
			s.selectedFields = append(s.selectedFields, v.field)
		}
		if len(res.columns) > maxColumns {
			syntax.Abort(syntax.TooComplex("a select list has more than the limit of 4,096 columns"))
		}
	}
	return res
}

func (r *resolver) star(e *syntax.Expr, s *scope, res *result) {
	r.expands = true
	r.protectTarget(e)
	fields, open, home := s.fields, s.isOpen(), s
	if e.Table != "" {
		var rel *relation
		if rel, home = r.findRelation(s, e.Schema, e.Table); rel == nil {
			r.unresolved, res.open = true, true
			return
		}
		if r.filter != nil && rel == r.filter.row {
			r.wholeRow(rel)
		}
		if fields, open = rel.starFields(nil), rel.open; e.Schema != "" {
			r.noteQualifier(rel, e)
		}
	}
	r.spend(len(fields))
	for _, f := range fields {
		r.fieldValue(f, home)
		res.columns = append(res.columns, *f.column)
	}
	s.selectedFields = append(s.selectedFields, fields...)
	res.open = res.open || open
	r.stars = append(r.stars, starUse{e, fields, open || s.merges && e.Table == ""})
}

// sortKey resolves an entry of GROUP BY or ORDER BY, which may name an output by position or alias.
func (r *resolver) sortKey(e *syntax.Expr, s *scope, res result, preferOutput bool) field {
	at := -1
	switch {
	case e.Kind == syntax.Literal && e.Class == syntax.Integer:
		position, _ := strconv.Atoi(e.Name)
		at = position - 1
	case e.Kind == syntax.ColumnOf && e.Table == "" && (preferOutput || r.findColumn(&scope{relations: s.relations, fields: s.fields}, e).column == nil):
		key := r.Catalog.Dialect.Fold(e.Name)
		at = slices.IndexFunc(res.columns, func(c column) bool { return c.key == key })
		r.spend(len(res.columns))
		if r.names = append(r.names, e.Name); at >= 0 {
			r.protectTarget(e)
		}
	case e.Kind == syntax.Opaque && e.Name == syntax.GroupingSet:
		for _, member := range e.Args {
			r.sortKey(member, s, res, preferOutput)
		}
		return field{}
	}
	if at < 0 || at >= len(res.columns) {
		before := r.rewrites
		key := r.use(e, s).field
		r.sortsBySubquery = r.sortsBySubquery || r.rewrites > before
		return key
	}
	refuseMasks(result{columns: res.columns[at : at+1]})
	if at < len(s.selectedFields) {
		return s.selectedFields[at]
	}
	return field{}
}

// noteGroupedKeys finds the tables that are grouped by their whole primary key. Postgres then lets their
// other columns be selected, but not through a subquery, so the rewrite has to list them.
func noteGroupedKeys(exprs []*syntax.Expr, keys []field, s *scope) {
	for _, rel := range s.relations {
		if rel.binding == nil || len(keys) == 0 {
			continue
		}
		for _, c := range rel.binding.Columns {
			if !c.PrimaryKey {
				continue
			}
			i := slices.IndexFunc(keys, func(f field) bool { return f.rel == rel && f.base == c })
			if rel.groupedAt = 0; i < 0 || exprs[i].Pos <= 0 {
				break
			}
			rel.groupedAt = exprs[i].Pos
		}
	}
}
