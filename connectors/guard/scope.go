package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// resolver works out what each name in one statement means, applies the rules on columns and
// functions, and notes what the rewrite needs. Where it is unsure, the rewrite does more, never less.
type resolver struct {
	*Guard
	text   *syntax.Text
	params []schema.Scalar // nil when the values are not known yet
	steps  syntax.Budget
	family syntax.Family

	tables     []*relation
	named      []*relation // the same, and last the one that was refused
	target     *relation   // of a write, while the statement can see its rows
	writes     bool
	otherNames []string // that the target's rows go by
	names      []string // every column name that the statement spells
	qualified  []*syntax.Expr
	edits      []edit
	constants  []edit // literals that could be parameters instead
	binds      map[int]*splice.Value
	stars      []starUse
	renamed    []string // CTEs that share a table's name

	expands    bool // a star, a natural join or column aliases depend on which columns exist
	wholeRows  bool
	unresolved bool
	// redefinesTruth is set for an output named true or false, which in SQLite are only names.
	redefinesTruth bool
	guessed        bool // x.name was taken for a column, since no function has that name

	// failures counts the parts that might raise an error, and exposed those of them that are not
	// safely behind an aggregate. exposedEarly is set when one might run before a row filter.
	failures, exposed int
	exposedEarly      bool
	triedOnStatistics bool // syntax.Postgres would run a part that might fail on sampled values, of any rows
	lastQuery         *scope
	aggregates        bool
	sortsBySubquery   bool
	oneRowPart        bool
	topN              *sortedBy // the first key of the last ORDER BY … LIMIT on a single table
	rewrites          int       // subqueries and parameters so far, whose text the rewrite may change

	touched map[*catalog.Column]bool // only while reading a view's definition
	impure  []bind.Call
	filter  *filterScope // only while reading a row filter
}

func (g *Guard) newResolver(text *syntax.Text) *resolver {
	return &resolver{Guard: g, family: g.Catalog.Dialect.Family, text: text}
}

func (r *resolver) spend(steps int) {
	r.steps.Spend(steps)
}

// column is a column of a table, or of a subquery's result.
type column struct {
	name, key  string
	class      syntax.Class
	base       *catalog.Column // the stored column whose values it shows unchanged
	visibility schema.Visibility
	rule       string
	fails      bool // computing it might raise an error
	rewritten  bool // the database would name it after text that the rewrite may change
}

func (c *column) inStar() bool {
	return c.visibility != schema.Denied && (c.base == nil || !c.base.Implicit)
}

// result is the columns of a query or relation.
type result struct {
	columns []column
	open    bool // it has columns whose names are unknown
}

// relation is one entry of a FROM clause.
type relation struct {
	result
	name    string
	from    *syntax.From
	binding *bind.Table // nil unless it is a table or view

	facts         []fact
	qualifiers    []syntax.Span            // the "schema." of schema.table.column
	selected      []*column                // those used after grouping
	ungroupable   map[*syntax.Expr]*column // the places that name those of them which have no equality
	usedWhole     bool
	implicit      []*column // those named that a star leaves out
	feedsFunction bool      // a table function after it may read its columns
	hinted        bool      // the rewrite names its indexes
	groupedAt     int       // where GROUP BY lists its primary key, or 0
}

// mayBeScalar reports whether it is a lone function with no column definitions, whose row may be a plain value.
func (rel *relation) mayBeScalar() bool { return rel.from != nil && len(rel.from.Calls) == 1 }

// field is a column as an expression finds it.
type field struct {
	*column
	rel *relation // nil for an output alias or a merged join column
}

// sortedBy is a key of ORDER BY.
type sortedBy struct {
	field
	descending bool
}

// starUse is a star in a select list.
type starUse struct {
	expr    *syntax.Expr
	fields  []field
	inexact bool // fields may not be just what the database gives
}

// scope is one level of names.
type scope struct {
	parent    *scope
	ctes      []*cte
	relations []*relation
	fields    []field // what * gives, in order
	outputs   []column
	pendingOn []func()
	// selectedFields holds, for each output, the column that it plainly shows.
	selectedFields []field
	aggregates     bool
	merges         bool // a join merges columns, so * is no plain list of them
	grouped        bool // the clause being read runs after grouping
}

func (s *scope) isOpen() bool {
	return slices.ContainsFunc(s.relations, func(rel *relation) bool { return rel.open })
}

// correlates reports whether an outer query's rows are in reach.
func (s *scope) correlates() bool {
	for s = s.parent; s != nil; s = s.parent {
		if len(s.relations) > 0 {
			return true
		}
	}
	return false
}

func (r *resolver) sameAlias(a, b string) bool {
	return a == b || r.Catalog.FoldsTables && r.Catalog.Dialect.Fold(a) == r.Catalog.Dialect.Fold(b)
}

// findRelation returns the relation that a qualifier names, and its scope.
func (r *resolver) findRelation(s *scope, schemaName, name string) (*relation, *scope) {
	for ; s != nil; s = s.parent {
		r.spend(len(s.relations) + 1)
		for _, rel := range s.relations {
			if r.sameAlias(rel.name, name) && (schemaName == "" || rel.binding != nil && r.sameAlias(rel.binding.Name.Schema, r.Catalog.SchemaOf(schemaName))) {
				return rel, s
			}
		}
	}
	return nil, nil
}

func (r *resolver) findIn(columns []column, key string) *column {
	r.spend(len(columns))
	for i := range columns {
		if columns[i].key == key {
			return &columns[i]
		}
	}
	return nil
}

// match is the outcome of looking a column up.
type match struct {
	field
	scope  *scope
	denied field // a denied column of that name was passed over
	unsure bool  // a nearer relation has unknown columns
}

// findColumn looks a name up as the database would if denied columns did not exist.
func (r *resolver) findColumn(s *scope, e *syntax.Expr) (m match) {
	key := r.Catalog.Dialect.Fold(e.Name)
	for ; s != nil; s = s.parent {
		if e.Table == "" {
			r.spend(len(s.fields) + 1)
			if i := slices.IndexFunc(s.fields, func(f field) bool { return f.key == key }); i >= 0 {
				m.field, m.scope = s.fields[i], s
				return m
			}
		}
		for _, rel := range s.relations {
			if r.spend(1); e.Table != "" && !r.sameAlias(rel.name, e.Table) ||
				e.Schema != "" && rel.binding != nil && !r.sameAlias(rel.binding.Name.Schema, r.Catalog.SchemaOf(e.Schema)) {
				continue
			}
			switch c := r.findIn(rel.columns, key); {
			case c == nil:
				m.unsure = m.unsure || rel.open
			case c.visibility == schema.Denied:
				m.denied = field{c, rel}
			default:
				m.field, m.scope = field{c, rel}, s
				return m
			}
			if e.Table != "" && r.family == syntax.Postgres {
				return m
			}
		}
		if e.Table == "" && r.family != syntax.Postgres {
			if c := r.findIn(s.outputs, key); c != nil {
				m.field, m.scope = field{column: c}, s
				return m
			}
		}
	}
	return m
}

// columnValue resolves a column reference.
func (r *resolver) columnValue(e *syntax.Expr, s *scope) value {
	if r.names = append(r.names, e.Name); e.Table != "" && r.family == syntax.Postgres {
		r.qualified = append(r.qualified, e)
	}
	r.protectTarget(e)
	m := r.findColumn(s, e)
	if m.column == nil {
		return r.unknownColumn(e, s, m)
	}
	// The database may mean another column than we found.
	if m.unsure {
		r.fail()
	}
	if alias := r.findIn(s.outputs, m.key); alias != nil && e.Table == "" && s.grouped {
		if alias.fails {
			r.fail()
		}
		if r.family == syntax.MySQL && alias.visibility == schema.Masked {
			syntax.Abort(maskedColumn(alias.rule))
		}
	}
	if m.rel != nil && m.rel.binding != nil {
		if e.Schema != "" {
			r.noteQualifier(m.rel, e)
		}
		if m.base.Implicit && !slices.Contains(m.rel.implicit, m.column) {
			m.rel.implicit = append(m.rel.implicit, m.column)
		}
		if m.scope.grouped && m.groupsAsText() && e.Pos >= 0 {
			if m.rel.ungroupable == nil {
				m.rel.ungroupable = map[*syntax.Expr]*column{}
			}
			m.rel.ungroupable[e] = m.column
		}
		if r.filter != nil && m.rel == r.filter.row {
			r.filter.read(r, e, m, s)
		}
	}
	v := r.fieldValue(m.field, m.scope)
	v.outer = m.scope != s
	return v
}

func (r *resolver) fieldValue(f field, s *scope) value {
	if f.fails {
		r.fail()
	}
	if r.touched != nil && f.base != nil {
		r.touched[f.base] = true
	}
	if r.filter != nil && f.base != nil && f.rel != r.filter.row {
		r.filter.Others = append(r.filter.Others, f.base)
	}
	if f.rel != nil && s.grouped && !slices.Contains(f.rel.selected, f.column) {
		f.rel.selected = append(f.rel.selected, f.column)
	}
	return value{field: f, class: f.class}
}

func (r *resolver) noteQualifier(rel *relation, e *syntax.Expr) {
	if i := r.text.Index(e.Pos); e.Pos >= 0 {
		if last := r.text.NameEnd(i); last >= i+4 {
			rel.qualifiers = append(rel.qualifiers, r.text.Range(i, last-3))
		}
	}
}

// unknownColumn handles a name that is no visible column. Unless a rule names it, the database decides.
func (r *resolver) unknownColumn(e *syntax.Expr, s *scope, m match) value {
	if r.family == syntax.Postgres && m.denied.column == nil {
		if rel, _ := r.findRelation(s, e.Table, e.Name); rel != nil {
			if r.filter != nil && (rel.from == nil || rel.from.Calls == nil) { // a column of the statement's could take this name
				syntax.Abort(syntax.Refusal("A row filter must name columns, not the whole row."))
			}
			return r.wholeRow(rel)
		}
	}
	if r.family == syntax.SQLite && e.Table == "" && (strings.EqualFold(e.Name, "true") || strings.EqualFold(e.Name, "false")) {
		return value{class: syntax.Integer}
	}
	if m.denied.column != nil {
		syntax.Abort(deniedColumn(m.denied.rule))
	}
	// A denied column that does not exist is refused in the same words, so the reply does not tell which it is.
	for outer := s; outer != nil && !m.unsure; outer = outer.parent {
		for _, rel := range outer.relations {
			if e.Table == "" || r.sameAlias(rel.name, e.Table) {
				r.checkAbsent(rel, e.Name)
			}
		}
	}
	if r.family == syntax.Postgres && e.Table != "" {
		if rel, _ := r.findRelation(s, e.Schema, e.Table); rel != nil && rel.mayBeScalar() {
			r.checkFieldCast(e.Name)
		}
		r.fieldOrFunction(e.Name)
		r.wholeRows = true
	}
	// What a filter leaves to the database, the statement around it could supply.
	if r.filter != nil && m.unsure && e.Table == "" && !jsonEachColumns[r.Catalog.Dialect.Fold(e.Name)] {
		syntax.Abort(connectors.Errorf(connectors.NotFound, "There is no column %q. If it is a table function's, write that alias before it.", e.Name))
	}
	tellsUpsert := r.family == syntax.Postgres && r.filter == nil && e.Name == "xmax" // as in RETURNING xmax = 0
	if !m.unsure && !tellsUpsert && (r.filter != nil || r.target != nil && r.target.binding.Restricted()) {
		syntax.Abort(r.noSuchColumn(e.Name))
	}
	r.unresolved = r.unresolved || !m.unsure || r.family == syntax.Postgres
	r.fail()
	return value{}
}

var jsonEachColumns = syntax.Set("key value")

func (r *resolver) checkAbsent(rel *relation, name string) {
	if rel.binding != nil && r.Policy != nil {
		if rule, _ := r.Policy.Column(rel.binding.Name, name); rule.Visibility == schema.Denied {
			syntax.Abort(deniedColumn(rule.Key))
		}
	}
}

func (r *resolver) wholeRow(rel *relation) value {
	if r.filter != nil && rel == r.filter.row {
		syntax.Abort(syntax.Refusal("A row filter must name columns, not the whole row."))
	}
	if r.writes {
		refuseMasks(rel.result)
	}
	r.wholeRows, rel.usedWhole = true, true
	r.fail()
	return value{row: rel}
}

func deniedColumn(rule string) error {
	return syntax.Refusal("The statement names the denied column %q. Leave it out; describe_table lists the columns that you may use.", rule)
}

func maskedColumn(rule string) error {
	return syntax.Refusal("The masked column %q can only be selected as it is: its value is hidden, so filtering, joining, sorting, "+
		"grouping, computing or writing with it would give a wrong answer.", rule)
}
