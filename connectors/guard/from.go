package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

func (s *scope) add(rel *relation) {
	s.relations = append(s.relations, rel)
	s.fields = rel.starFields(s.fields)
}

func (rel *relation) starFields(fields []field) []field {
	fields = slices.Grow(fields, len(rel.columns))
	for i := range rel.columns {
		if c := &rel.columns[i]; c.inStar() {
			fields = append(fields, field{c, rel})
		}
	}
	return fields
}

// from adds one entry of a FROM clause to s.
func (r *resolver) from(f *syntax.From, s *scope, joins *[]equality) {
	checkNotReserved(f.Alias)
	if f.Left != nil {
		r.join(f, s, joins)
		return
	}
	rel := &relation{name: f.Alias, from: f}
	switch {
	case f.Table != nil:
		r.table(rel, s)
	case f.Query != nil && f.Lateral:
		r.early(func() { rel.result = r.query(f.Query, s) })
	case f.Query != nil:
		rel.result = r.query(f.Query, &scope{parent: s.parent})
	default:
		r.tableFunction(rel, s)
	}
	r.expands = r.expands || len(f.Columns) > 0 && rel.binding != nil
	rel.result = r.renamedTo(rel.result, f.Columns)
	r.spend(len(rel.columns) + 50)
	s.add(rel)
}

func checkNotReserved(name string) {
	if len(name) >= len(syntax.ReservedPrefix) && strings.EqualFold(name[:len(syntax.ReservedPrefix)], syntax.ReservedPrefix) {
		syntax.Abort(syntax.Refusal("Aliases that start with %s are reserved. Choose another.", syntax.ReservedPrefix))
	}
}

// tableFunction checks a function in FROM. Its arguments see the tables before it, and its columns are unknown.
func (r *resolver) tableFunction(rel *relation, s *scope) {
	rel.open = true
	r.early(func() { r.useAll(rel.from.Calls, s) })
	for _, earlier := range s.relations {
		earlier.feedsFunction = true
	}
	if rel.name == "" && len(rel.from.Calls) > 0 {
		rel.name = rel.from.Calls[0].Name
	}
}

func (r *resolver) table(rel *relation, s *scope) {
	ref := rel.from.Table
	if rel.name == "" {
		rel.name = ref.Name
	}
	if c := r.findCTE(s, ref.Name); c != nil && ref.Schema == "" && rel.from.Calls == nil {
		if r.resolveCTE(c); c.mayErr {
			r.failures++
		}
		rel.result, c.read = c.result, true
		r.pinCTE(c, rel.from)
		return
	}
	r.named = append(r.named, rel)
	rel.binding = r.bindRef(ref)
	rel.columns = r.columnsOf(rel.binding)
	if rel.binding.View {
		r.failures++
	}
	if rel.from.Calls != nil && rel.binding.Restricted() {
		syntax.Abort(syntax.Refusal("Searching %q in this way would cover its hidden parts. Search a visible column with LIKE.", ref.Name))
	}
	r.early(func() { r.useAll(rel.from.Calls, s) })
	for _, name := range ref.Indexes {
		i := slices.IndexFunc(rel.binding.Indexes, func(index *catalog.Index) bool { return strings.EqualFold(index.Name, name) })
		if i < 0 || !rel.binding.ShowsIndex(rel.binding.Indexes[i]) {
			syntax.Abort(syntax.Refusal("The index %q is not accessible. Leave the hint out; describe_table lists the indexes that you may use.", name))
		}
	}
	if ref.Suffix != "" && rel.binding.HidesColumns {
		syntax.Abort(syntax.Refusal("The partition that a row of %q lies in may tell of its hidden columns. Leave PARTITION out, and use WHERE.", ref.Name))
	}
	r.wholeRows = r.wholeRows || ref.Suffix != "" // any column may be the key
	if ref.Sampled && len(rel.binding.Filters) > 0 {
		syntax.Abort(syntax.Refusal("TABLESAMPLE depends on where hidden rows lie, so it cannot be used on %q. Use ORDER BY random() with a LIMIT.", ref.Name))
	}
	r.tables = append(r.tables, rel)
}

// pinCTE renames a MySQL CTE that shares a table's name. Should the server scope it otherwise than we do,
// it then finds nothing, and not that table.
func (r *resolver) pinCTE(c *cte, f *syntax.From) {
	checkNotReserved(c.Name)
	if r.family != syntax.MySQL || len(r.Catalog.Named(c.Name)) == 0 {
		return
	}
	n := slices.Index(r.renamed, c.Name)
	fresh := n < 0
	if fresh {
		n, r.renamed = len(r.renamed), append(r.renamed, c.Name)
	}
	pinned, t := syntax.ReservedPrefix+"with"+strconv.Itoa(n), r.text
	for i := 0; fresh && i < len(t.Tokens); i++ {
		if r.spend(1); t.Name(i) == c.Name && t.Is(i-1, "with", "recursive", ",") {
			as := i + 1
			if t.At(as) == "(" {
				as = t.Closer(as) + 1
			}
			if t.Is(as, "as") && t.At(as+1) == "(" {
				r.replace(t.Tokens[i].Span, " "+pinned+" ")
			}
		}
	}
	if f.Alias == "" {
		pinned += " AS " + r.Catalog.Dialect.Quote(f.Table.Name)
	}
	r.replace(f.Table.Span, " "+pinned+" ")
}

// bindRef returns the table that a name leads to, or refuses it.
func (r *resolver) bindRef(ref *syntax.TableRef) *bind.Table {
	if ref.Database != "" && ref.Database != r.Catalog.Database {
		syntax.Abort(syntax.Refusal("The database %q is not accessible. Write the table as schema.table.", ref.Database))
	}
	advice := ""
	if t := r.Catalog.Lookup(ref.Schema, ref.Name); t != nil {
		b := r.Bind(t)
		if b.Access > schema.None {
			return b
		}
		advice = b.Advice
	} else if r.Catalog.Foreign(ref.Schema, ref.Name) {
		syntax.Abort(syntax.Refusal("System table %q is not accessible, nor is any table outside this source. %s", written(ref), syntax.SchemaAdvice))
	} else if !r.WouldHide(ref.Schema, ref.Name) {
		syntax.Abort(connectors.Errorf(connectors.NotFound, "There is no table %q.%s", written(ref), r.SuggestTables(ref.Name)))
	}
	if advice == "" {
		advice = r.SuggestTables(ref.Name)
	}
	syntax.Abort(syntax.Refusal("Table %q is not accessible.%s", written(ref), advice))
	return nil
}

func written(ref *syntax.TableRef) string {
	return schema.Name{Schema: ref.Schema, Table: ref.Name}.String()
}

func (r *resolver) noSuchColumn(name string) error {
	return connectors.Errorf(connectors.NotFound, "There is no column %q.%s", name, suggestColumns(r.Catalog.Dialect, r.tables, name))
}

func suggestColumns(f *syntax.Dialect, tables []*relation, name string) string {
	var names []string
	for _, rel := range tables {
		for _, c := range rel.binding.Shown {
			if c.InStar() {
				names = append(names, c.Name)
			}
		}
	}
	nearest := schema.Nearest(name, names)
	if nearest == nil {
		return " describe_table lists the columns that you may use."
	}
	for i := range nearest {
		nearest[i] = f.QuoteIfNeeded(nearest[i])
	}
	return syntax.DidYouMean(nearest)
}

func (r *resolver) join(f *syntax.From, s *scope, joins *[]equality) {
	// SQLite reads a join in parentheses as SELECT * of it.
	r.expands = r.expands || r.family == syntax.SQLite && f.Right.Left != nil
	firstRelation, firstField := len(s.relations), len(s.fields)
	r.from(f.Left, s, joins)
	midRelation, midField := len(s.relations), len(s.fields)
	r.from(f.Right, s, joins)

	// A condition may be applied early only to a side whose unmatched rows are dropped.
	var narrowed []*relation
	switch f.Join {
	case syntax.InnerJoin:
		narrowed = s.relations[firstRelation:]
	case syntax.LeftJoin:
		narrowed = s.relations[midRelation:]
	case syntax.RightJoin:
		narrowed = s.relations[firstRelation:midRelation]
	}
	if f.Natural || len(f.Using) > 0 {
		merged := r.merge(f, s.fields[firstField:midField], s.fields[midField:], s.relations[firstRelation:], narrowed, joins)
		s.fields, s.merges = append(s.fields[:firstField], merged...), true
	}
	inner := &scope{parent: s.parent, relations: s.relations[firstRelation:], fields: s.fields[firstField:]}
	if r.family == syntax.SQLite {
		s.pendingOn = append(s.pendingOn, func() { r.condition(f.On, s, narrowed, joins, false) })
	} else {
		r.condition(f.On, inner, narrowed, joins, false)
	}
	if f.Alias != "" {
		s.resolvePendingOn()
		rel := &relation{name: f.Alias, result: result{open: inner.isOpen()}}
		for _, member := range s.fields[firstField:] {
			rel.columns = append(rel.columns, *member.column)
		}
		rel.result, r.expands = r.renamedTo(rel.result, f.Columns), true
		s.relations, s.fields = slices.Clone(s.relations[:firstRelation]), s.fields[:firstField]
		s.add(rel)
	}
}

// resolvePendingOn ends a FROM clause. SQLite's ON clauses see all of it, later tables too.
func (s *scope) resolvePendingOn() {
	for _, resolve := range s.pendingOn {
		resolve()
	}
	s.pendingOn = nil
}

// merge joins on the columns of USING or NATURAL, and returns what * gives for the join.
func (r *resolver) merge(f *syntax.From, left, right []field, relations, narrowed []*relation, joins *[]equality) []field {
	find := func(fields []field, key string) int {
		r.spend(len(fields))
		return slices.IndexFunc(fields, func(f field) bool { return f.key == key })
	}
	names := f.Using
	if f.Natural {
		r.expands = true
		for _, l := range left {
			if find(right, l.key) >= 0 {
				names = append(names, l.name)
			}
		}
	}
	if f.Natural && (&scope{relations: relations}).isOpen() {
		r.unresolved, r.exposedEarly = true, true
	}
	left, right = slices.Clone(left), slices.Clone(right)
	var common []field
	for _, name := range names {
		r.names = append(r.names, name)
		i, j := find(left, r.Catalog.Dialect.Fold(name)), find(right, r.Catalog.Dialect.Fold(name))
		if i < 0 || j < 0 {
			for _, rel := range relations {
				r.checkAbsent(rel, name)
			}
			r.unresolved, r.exposedEarly = true, true
			continue
		}
		r.early(func() {
			a, b := r.unmasked(r.fieldValue(left[i], &scope{})), r.unmasked(r.fieldValue(right[j], &scope{}))
			if !r.comparable(a, b) {
				r.fail()
			} else {
				noteEquality(a, b, narrowed, joins)
			}
		})
		switch f.Join {
		case syntax.RightJoin:
			left[i] = right[j]
		case syntax.FullJoin:
			left[i] = field{column: &column{name: left[i].name, key: left[i].key, visibility: schema.Visible, fails: true}}
		}
		right = slices.Delete(right, j, j+1)
		if r.family != syntax.SQLite { // which leaves them where they are
			common = append(common, left[i])
			left = slices.Delete(left, i, i+1)
		}
	}
	if r.family == syntax.MySQL && f.Join == syntax.RightJoin {
		left, right = right, left
	}
	return slices.Concat(common, left, right)
}
