package guard

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Parsed is a statement that has been read but not judged.
type Parsed struct {
	*syntax.Text
	statement *syntax.Statement // nil until it is needed, if the query is known

	known   *remembered
	knownTo *Guard
	values  []schema.Scalar // of its lifted literals
}

// Read parses one statement. It needs no catalog.
func Read(d *syntax.Dialect, sql string) (p *Parsed, err error) {
	defer syntax.Catch(&err)
	text, statement := mustParse(d, sql)
	return &Parsed{Text: text, statement: statement}, nil
}

func mustParse(d *syntax.Dialect, sql string) (*syntax.Text, *syntax.Statement) {
	text := syntax.Must(d.Read(sql))
	return text, parse(d, text)
}

func parse(d *syntax.Dialect, text *syntax.Text) *syntax.Statement {
	if err := text.CheckVerb(); err != nil {
		syntax.Abort(err)
	}
	return syntax.Must(d.Parse(text))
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
func (p *Parsed) TakesParams() bool { return p.Params > 0 }

// VerbOf returns the kind of a statement that Read refused, or nothing if the text is not one readable statement.
func VerbOf(d *syntax.Dialect, sql string, refusal string) string {
	t, err := d.Read(sql)
	switch {
	case err != nil, syntax.IsUnreadable(refusal):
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
	Tables []*catalog.Table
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
	family    *syntax.Dialect
}

// Use is a table that a statement reads or writes.
type Use struct {
	Written string      // its name in the statement
	Binding *bind.Table // nil for the table that was refused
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
func (v *Verdict) Hinted(t *catalog.Table) bool {
	return slices.ContainsFunc(v.relations, func(rel *relation) bool { return rel.hinted && rel.binding.Table == t })
}

// MayRead reports whether running the statement could need a column. It is for an engine that asks.
func (v *Verdict) MayRead(t *catalog.Table, column string) bool {
	if slices.ContainsFunc(v.relations, func(rel *relation) bool { return rel.binding.View || len(rel.binding.Filters) > 0 }) {
		return slices.Contains(v.Tables, t) || slices.ContainsFunc(v.Tables, func(t *catalog.Table) bool { return t.View })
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
	defer syntax.Catch(&err)
	if v = g.recall(request); v != nil {
		return v, nil
	}
	if request.statement == nil {
		request.statement = parse(g.Catalog.Dialect, request.Text)
	}
	if v, err = g.judge(request); err == nil {
		g.remember(request, v)
	}
	return v, err
}

func (g *Guard) judge(request Request) (v *Verdict, err error) {
	r := g.newResolver(request.Text)
	v = &Verdict{family: g.Catalog.Dialect}
	defer func() {
		for _, rel := range r.named {
			write := request.statement.Write
			v.Uses = append(v.Uses, Use{written(rel.from.Table), rel.binding, write != nil && rel.from == write.Target})
		}
	}()
	defer syntax.Catch(&err)
	if err := g.Check(); err != nil {
		return v, err
	}
	attributes := r.takeValues(request)

	var res result
	if q := request.statement.Query; q != nil {
		res = r.query(q, nil)
		v.RunsWhenPlanned = r.oneRowPart && r.family == syntax.MySQL && !r.Catalog.Dialect.MariaDB
	} else {
		res = r.write(request.statement.Write)
	}
	// A subquery that is selected and also sorted by must stay the same text in both places.
	lift := !r.sortsBySubquery && len(r.constants) <= maxLifted && (r.family != syntax.Postgres || r.plansAlike())
	if lift {
		r.edits = append(r.edits, r.constants...)
	}
	r.rewrite(request.statement, request.Unindexed)
	v.Tables, v.relations, v.Guessed = r.dependencies(), r.tables, r.guessed || r.unresolved && r.family == syntax.MySQL
	if w := request.statement.Write; w != nil {
		v.Write = r.planWrite(w, v, func(f fragment) SQL { return r.render(f, attributes, lift) })
	} else {
		v.Bounded = r.bound(request.statement.Query, request.Rows)
	}
	v.SQL = r.render(r.splice(syntax.Span{Start: 0, End: len(r.text.SQL)}), attributes, lift)
	v.Pure = len(g.Policy.Functions) == 0 && !slices.ContainsFunc(v.Tables, func(t *catalog.Table) bool { return t.View })
	v.Reusable = (lift || len(v.Args) == 0) && !r.spellsClock()
	v.ByName = !r.dependsOnShape() && !r.namesARule() && !slices.ContainsFunc(r.tables, func(rel *relation) bool { return rel.binding.FiltersBySubquery() })
	for _, rel := range r.tables {
		if rel.binding.HidesColumns && !request.Unindexed {
			v.HiddenIndexes = append(v.HiddenIndexes, hiddenIndexes(rel.binding)...)
		}
	}
	if !res.open {
		v.Outputs = make([]Output, len(res.columns))
		for i, c := range res.columns {
			if v.Outputs[i].JSON = c.class == syntax.JSON && c.visibility == schema.Visible; c.rewritten {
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
	return r.family == syntax.Postgres && (slices.ContainsFunc(r.text.Tokens, func(t syntax.Token) bool {
		return t.Kind == syntax.StringToken && clockWords.MatchString(r.text.Slice(t.Span))
	}) || slices.ContainsFunc(r.tables, func(rel *relation) bool {
		return slices.ContainsFunc(rel.binding.Filters, func(f *bind.Filter) bool { return f.SpellsClock })
	}))
}

// takeValues checks the parameters and returns the attributes; nil means that none are bound.
func (r *resolver) takeValues(request Request) map[string]schema.Scalar {
	r.params = request.Params
	if missing := r.text.Params - len(r.params); missing > 0 && request.Unbound {
		r.params = append(slices.Clone(r.params), make([]schema.Scalar, missing)...)
	} else if missing != 0 {
		syntax.Abort(connectors.Errorf(connectors.InvalidArgument, "The statement takes %d parameters, written %s, but params holds %d.",
			r.text.Params, r.Catalog.Dialect.Placeholders(), len(r.params)))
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
	return slices.ContainsFunc(r.names, func(name string) bool { return r.isRuleName(name) })
}

// plansAlike reports whether the best plan is the same whatever the values: every table is small,
// or the only one is read by a unique key. Otherwise skewed data needs a plan for each value.
func (r *resolver) plansAlike() bool {
	if !slices.ContainsFunc(r.tables, func(rel *relation) bool { return !rel.binding.Small || rel.binding.FiltersBySubquery() }) {
		return true
	}
	rel := r.tables[0]
	return len(r.tables) == 1 && len(rel.binding.Descendants()) == 0 && slices.ContainsFunc(rel.binding.Indexes, func(index *catalog.Index) bool {
		return index.Unique && !index.Partial && !slices.ContainsFunc(index.Columns, func(name string) bool {
			return !slices.ContainsFunc(rel.facts, func(f fact) bool { return f.pins && f.column.Name == name })
		})
	})
}

// bound reports whether a query gives at most the rows that will be read. Postgres uses no parallel
// workers for a statement that is read in part, so one that groups gets a LIMIT instead.
func (r *resolver) bound(q *syntax.Query, rows int) bool {
	if q.Limit != nil {
		limit, err := strconv.Atoi(q.Limit.Name)
		return q.Limit.Kind == syntax.Literal && err == nil && limit <= rows
	}
	if r.family != syntax.Postgres || rows == 0 || !r.aggregates || r.text.At(0) == "(" {
		return false
	}
	r.replace(syntax.Span{Start: len(r.text.SQL), End: len(r.text.SQL)}, " LIMIT "+strconv.Itoa(rows))
	return true
}
