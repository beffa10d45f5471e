package guard

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Parsed is a statement that has been read but not judged.
type Parsed struct {
	*Text
	statement *Statement // nil until it is needed, if the query is known

	known   *remembered
	knownTo *Guard
	values  []schema.Scalar // of its lifted literals
}

// Read parses one statement. It needs no catalog.
func (d *Dialect) Read(sql string) (p *Parsed, err error) {
	defer catch(&err)
	text, statement := d.mustParse(sql)
	return &Parsed{Text: text, statement: statement}, nil
}

func (d *Dialect) mustParse(sql string) (*Text, *Statement) {
	text := Must(d.Family.Read(sql))
	return text, d.parse(text)
}

func (d *Dialect) parse(text *Text) *Statement {
	if err := text.checkVerb(); err != nil {
		Abort(err)
	}
	return Must(d.Parse(text))
}

// Verb returns select, insert, update or delete.
func (p *Parsed) Verb() string {
	if p.statement != nil && p.statement.Write != nil {
		return p.statement.Write.Verb
	}
	return "select"
}

// OnlyAdds reports whether the statement is an INSERT that updates nothing.
func (p *Parsed) OnlyAdds() bool { return p.Verb() == "insert" && len(p.statement.Write.Upsert) == 0 }

// TakesParams reports whether the statement has placeholders.
func (p *Parsed) TakesParams() bool { return p.params > 0 }

// VerbOf returns the kind of a statement that Read refused, or nothing if the text is not one readable statement.
func (d *Dialect) VerbOf(sql string, refusal string) string {
	t, err := d.Family.Read(sql)
	switch {
	case err != nil, strings.HasPrefix(refusal, unreadable):
		return ""
	case t.Is(0, "with", "("):
		if verb := t.Find(0, "select", "insert", "update", "delete", "merge"); verb < len(t.Tokens) {
			return strings.ToLower(t.At(verb))
		}
		return "select"
	}
	return strings.ToLower(t.At(0))
}

// Request is a statement with all that it is to run with.
type Request struct {
	*Parsed
	Params     []schema.Scalar
	Attributes map[string]schema.Scalar
	// Unbound judges without values: missing parameters and all attributes are taken as null.
	Unbound bool
	// Rows is how many rows the caller will read, or 0 to leave the statement's own limit alone.
	Rows int
	// Unindexed is for a second try, after SQLite chose one of Verdict.HiddenIndexes.
	Unindexed bool
}

// Verdict is an allowed statement, ready to run. Of a refused one, only Uses is set.
type Verdict struct {
	SQL
	Uses []Use
	// Outputs describes the result's columns, unless some are unknown.
	Outputs []Output
	// Bounded says that the statement gives no more than Request.Rows rows.
	Bounded bool
	// Pure says that the statement runs no code of the database's own, so it leaves nothing to roll back.
	Pure bool
	// Reusable says that one plan suits whatever values Args may hold.
	Reusable bool

	// Tables are those that must still be as the catalog has them, for the verdict to hold.
	Tables []*Table
	// ByName says that the statement reads only columns that it names and that no rule mentions,
	// so that adding a column to a table cannot change what it means.
	ByName bool
	// Guessed says that the verdict relies on there being no function or column of some name.
	Guessed bool
	// RunsWhenPlanned marks a statement with a subquery of one row, which MySQL runs even for EXPLAIN.
	RunsWhenPlanned bool
	HiddenIndexes   []string

	Write *WritePlan

	relations []*relation
	family    Family
}

// Use is a table that a statement reads or writes.
type Use struct {
	Written string   // its name in the statement
	Binding *Binding // nil for the table that was refused
	Writes  bool
}

// Output is a column of the result.
type Output struct {
	Name string // when set, it replaces the database's, which would quote the rewritten text
	JSON bool
}

// SuggestColumns returns a sentence that names the visible columns nearest to an unknown one.
func (v *Verdict) SuggestColumns(name string) string {
	return suggestColumns(v.family, v.relations, name)
}

// Hinted reports whether the statement names an index of t, and so fails if a view has taken its place.
func (v *Verdict) Hinted(t *Table) bool {
	return slices.ContainsFunc(v.relations, func(rel *relation) bool { return rel.hinted && rel.binding.Table == t })
}

// MayRead reports whether running the statement could need a column. It is for an engine that asks.
func (v *Verdict) MayRead(t *Table, column string) bool {
	if slices.ContainsFunc(v.relations, func(rel *relation) bool { return rel.binding.View || len(rel.binding.Filters) > 0 }) {
		return slices.Contains(v.Tables, t) || slices.ContainsFunc(v.Tables, func(t *Table) bool { return t.View })
	}
	return slices.ContainsFunc(v.relations, func(rel *relation) bool { return rel.binding.Table == t && rel.binding.Shows(column) })
}

// Judge applies the policy to a statement. Errors are *connectors.Error.
func (g *Guard) Judge(request Request) (v *Verdict, err error) {
	defer func() {
		if v == nil {
			v = &Verdict{}
		}
	}()
	defer catch(&err)
	if v = g.recall(request); v != nil {
		return v, nil
	}
	if request.statement == nil {
		request.statement = g.Catalog.Dialect.parse(request.Text)
	}
	if v, err = g.judge(request); err == nil {
		g.remember(request, v)
	}
	return v, err
}

func (g *Guard) judge(request Request) (v *Verdict, err error) {
	r := g.newResolver(request.Text)
	v = &Verdict{family: g.family}
	defer func() {
		for _, rel := range r.named {
			write := request.statement.Write
			v.Uses = append(v.Uses, Use{written(rel.from.Table), rel.binding, write != nil && rel.from == write.Target})
		}
	}()
	defer catch(&err)
	if err := g.Check(); err != nil {
		return v, err
	}
	attributes := r.takeValues(request)

	var res result
	if q := request.statement.Query; q != nil {
		res = r.query(q, nil)
		v.RunsWhenPlanned = r.oneRowPart && r.family == MySQL && !r.Catalog.MariaDB
	} else {
		res = r.write(request.statement.Write)
	}
	// A subquery that is selected and also sorted by must stay the same text in both places.
	lift := !r.sortsBySubquery && len(r.constants) <= maxLifted && (r.family != Postgres || r.plansAlike())
	if lift {
		r.edits = append(r.edits, r.constants...)
	}
	r.rewrite(request.statement, request.Unindexed)
	v.Tables, v.relations, v.Guessed = r.dependencies(), r.tables, r.guessed || r.unresolved && r.family == MySQL
	if w := request.statement.Write; w != nil {
		v.Write = r.planWrite(w, v, func(f fragment) SQL { return r.render(f, attributes, lift) })
	} else {
		v.Bounded = r.bound(request.statement.Query, request.Rows)
	}
	v.SQL = r.render(r.splice(Span{0, len(r.text.SQL)}), attributes, lift)
	v.Pure = len(g.policy.Functions) == 0 && !slices.ContainsFunc(v.Tables, func(t *Table) bool { return t.View })
	v.Reusable = (lift || len(v.Args) == 0) && !r.spellsClock()
	v.ByName = !r.dependsOnShape() && !r.namesARule() && !slices.ContainsFunc(r.tables, func(rel *relation) bool { return rel.binding.filtersBySubquery() })
	for _, rel := range r.tables {
		if rel.binding.hidesColumns && !request.Unindexed {
			v.HiddenIndexes = append(v.HiddenIndexes, rel.binding.hiddenIndexes()...)
		}
	}
	if !res.open {
		v.Outputs = make([]Output, len(res.columns))
		for i, c := range res.columns {
			if v.Outputs[i].JSON = c.class == JSON && c.visibility == schema.Visible; c.rewritten {
				v.Outputs[i].Name = c.name
			}
		}
	}
	return v, nil
}

var clockWords = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday)\b`)

// spellsClock reports whether the statement or a filter has a literal, such as 'today', that Postgres
// turns into a time once, when it prepares the statement.
func (r *resolver) spellsClock() bool {
	return r.family == Postgres && (slices.ContainsFunc(r.text.Tokens, func(t Token) bool {
		return t.Kind == StringToken && clockWords.MatchString(r.text.Slice(t.Span))
	}) || slices.ContainsFunc(r.tables, func(rel *relation) bool {
		return slices.ContainsFunc(rel.binding.Filters, func(f *Filter) bool { return f.spellsClock })
	}))
}

// takeValues checks the parameters and returns the attributes; nil means that none are bound.
func (r *resolver) takeValues(request Request) map[string]schema.Scalar {
	r.params = request.Params
	if missing := r.text.params - len(r.params); missing > 0 && request.Unbound {
		r.params = append(slices.Clone(r.params), make([]schema.Scalar, missing)...)
	} else if missing != 0 {
		Abort(connectors.Errorf(connectors.InvalidArgument, "The statement takes %d parameters, written %s, but params holds %d.",
			r.text.params, r.family.Placeholders(), len(r.params)))
	}
	if request.Attributes == nil && !request.Unbound {
		return noAttributes
	}
	return request.Attributes
}

// maxLifted is where a list of values costs more as parameters than a shared plan could save.
const maxLifted = 500

var noAttributes = map[string]schema.Scalar{}

// namesARule reports whether the statement spells a name that a column rule ends in.
func (r *resolver) namesARule() bool {
	return slices.ContainsFunc(r.names, func(name string) bool { return r.ruleNames()[strings.ToLower(name)] })
}

// plansAlike reports whether the best plan is the same whatever the values: every table is small,
// or the only one is read by a unique key. Otherwise skewed data needs a plan for each value.
func (r *resolver) plansAlike() bool {
	if !slices.ContainsFunc(r.tables, func(rel *relation) bool { return !rel.binding.Small || rel.binding.filtersBySubquery() }) {
		return true
	}
	rel := r.tables[0]
	return len(r.tables) == 1 && len(rel.binding.children) == 0 && slices.ContainsFunc(rel.binding.Indexes, func(index *Index) bool {
		return index.Unique && !index.Partial && !slices.ContainsFunc(index.Columns, func(name string) bool {
			return !slices.ContainsFunc(rel.facts, func(f fact) bool { return f.pins && f.column.Name == name })
		})
	})
}

// bound reports whether a query gives at most the rows that will be read. Postgres uses no parallel
// workers for a statement that is read in part, so one that groups gets a LIMIT instead.
func (r *resolver) bound(q *Query, rows int) bool {
	if q.Limit != nil {
		limit, err := strconv.Atoi(q.Limit.Name)
		return q.Limit.Kind == Literal && err == nil && limit <= rows
	}
	if r.family != Postgres || rows == 0 || !r.aggregates || r.text.At(0) == "(" {
		return false
	}
	r.replace(Span{len(r.text.SQL), len(r.text.SQL)}, " LIMIT "+strconv.Itoa(rows))
	return true
}
