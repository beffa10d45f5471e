package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/rewrite"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/write"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Verdict is an allowed statement, ready to run. Of a refused one, only Uses is set.
type Verdict struct {
	splice.SQL
	Uses []Use
	// Needs says, for the audit log, what the statement needs of each table.
	Needs []connectors.Use
	// Outputs describes the result's columns, unless some are unknown.
	Outputs []Output
	// Bounded says that the statement gives no more than Request.Rows rows.
	Bounded bool
	// Pure says that the statement runs no code of the database's own, so it leaves nothing to roll back.
	Pure bool
	// Cautious says that the request was.
	Cautious bool
	// Reusable says that one plan suits whatever values Args may hold.
	Reusable bool
	// StillClock says that a write's checks and censuses hold only if the clock stands still for the rest of the transaction.
	StillClock bool
	rewrite.Indexes
	Write *write.Plan

	// Tables are those that must still be as the catalog has them, for the verdict to hold.
	Tables []*catalog.Table
	// Concealing holds those of them that have hidden columns. How their other columns are computed matters too.
	Concealing []*catalog.Table
	// ByName says that the statement reads only columns that it names and that no rule could hide,
	// so that adding a column to a table cannot change what it means.
	ByName bool
	// Guessed says that the verdict relies on there being no function or column of some name.
	Guessed bool
	// UnknownColumn is a name that the catalog lacks. Unless it means something else to the database, the statement will fail.
	UnknownColumn string
	// LookedUp holds the real values of masked columns that the statement finds rows by.
	LookedUp []string

	times           []splice.Value
	binder          *bind.Binder
	runsWhenPlanned bool
	serves          *Verdict // the write, if this is a query of the guard's own
	runsUserCode    bool

	// Of a write.
	changes, referenced []write.Change
	referable           []*bind.Table
	childless           []*catalog.ForeignKey
	unvalidated         []*catalog.ForeignKey
	onlyAdds            bool
}

// Use is a table that a statement names.
type Use struct {
	Written string      // its name in the statement
	Binding *bind.Table // nil for the table that was refused
	// Table is its full name, for the audit log. It is empty if there is no such table.
	Table  string
	Writes bool
}

// Output is a column of the result.
type Output struct {
	Name string // when set, it replaces the database's, which would quote the rewritten text
	JSON bool
}

func usesOf(s *resolve.Statement) []Use {
	var uses []Use
	for _, rel := range s.Tables {
		uses = append(uses, Use{rel.From.Table.Written(), rel.Table, rel.Table.Name.String(), rel == s.Target})
	}
	if ref := s.Refused; ref != nil {
		refused := Use{Written: ref.Written(), Writes: s.Target != nil && s.Target.From.Table == ref}
		if t := s.Binder.Catalog.Lookup(ref.Schema, ref.Name); t != nil {
			refused.Table = t.Name.String()
		}
		uses = append(uses, refused)
	}
	return uses
}

func (v *Verdict) describe(s *resolve.Statement, rewritten *rewrite.Result) {
	v.binder, v.Indexes, v.Needs = s.Binder, rewritten.Indexes, readsOf(s)
	v.LookedUp, v.times = s.LookedUp, timesOf(s)
	v.rely(s.Dependencies())
	v.Pure = len(s.Binder.Policy.Functions) == 0 && !slices.ContainsFunc(v.Tables, isView)
	v.UnknownColumn = s.UnknownColumn
	v.runsUserCode = len(s.Calls.Impure) > 0
	v.Guessed = s.Calls.Guessed || (s.Unresolved && s.Dialect().UncheckedSchema)
	// A new column could also take a name from a filter's subquery.
	v.ByName = !s.DependsOnShape() && !namesHideableColumn(s) && !slices.ContainsFunc(s.Bound(), (*bind.Table).FiltersBySubquery)
	v.runsWhenPlanned = s.Dialect().RunsOneRowSubqueries && s.Tree.Query != nil && hasOneRowSubquery(s)
	if s.Outputs.Open {
		return
	}
	v.Outputs = make([]Output, len(s.Outputs.Columns))
	for i, c := range s.Outputs.Columns {
		v.Outputs[i].JSON = c.Class == syntax.JSON && !c.Masked()
		if c.Relabelled {
			v.Outputs[i].Name = c.Name
		}
	}
}

func (v *Verdict) describeWrite(s *resolve.Statement, written *write.Result) {
	v.Write = &written.Plan
	v.rely(written.Relied)
	v.NoIndexScans = v.NoIndexScans || written.CascadesByHiddenIndex
	v.unvalidated = written.Unvalidated
	w, own := s.Tree.Write, write.OwnChanges(s)
	own[len(own)-1].Kept = written.Kept
	v.changes, v.referenced, v.referable = slices.Concat(own, written.Cascades), written.Referenced, written.Referable
	v.StillClock = len(written.Censuses) > 0 && (s.Target.Table.RowsMayVary() || slices.ContainsFunc(v.referable, (*bind.Table).RowsMayVary))
	v.onlyAdds = w.Verb == syntax.Insert && !w.Upserts()
	for _, change := range v.changes {
		v.Needs = append(v.Needs, connectors.Use{Table: change.Table.Name.String(), Verb: change.Verb, Written: change.Columns})
	}
	for _, key := range written.Referenced {
		v.Needs = append(v.Needs, connectors.Use{Table: key.Table.Name.String(), Read: key.Columns})
	}
}

func (v *Verdict) rely(tables []*catalog.Table) {
	for _, t := range tables {
		if slices.Contains(v.Tables, t) {
			continue
		}
		v.Tables = append(v.Tables, t)
		if v.binder.Bind(t).HidesColumns {
			v.Concealing = append(v.Concealing, t)
		}
	}
}

func isView(t *catalog.Table) bool { return t.View }

// namesHideableColumn reports whether a table would hide a new column that had one of the statement's names.
func namesHideableColumn(s *resolve.Statement) bool {
	if !s.Binder.Policy.HidesColumns() {
		return false
	}
	return slices.ContainsFunc(s.Names, func(e *syntax.Expr) bool {
		return e.Table == "" && slices.ContainsFunc(s.Tables, func(rel *resolve.Relation) bool {
			rule, _ := s.Binder.Policy.Column(rel.Table.Name, e.Name)
			return rule.Visibility != policy.Visible && rel.Table.Column(e.Name) == nil
		})
	})
}

// readsOf lists the columns that a statement needs to see in each table.
func readsOf(s *resolve.Statement) []connectors.Use {
	var reads []connectors.Use
	for _, rel := range s.Tables {
		name := rel.Table.Name.String()
		at := slices.IndexFunc(reads, func(use connectors.Use) bool { return use.Table == name })
		if at < 0 {
			at, reads = len(reads), append(reads, connectors.Use{Table: name})
		}
		reads[at].Read = append(reads[at].Read, columnsRead(rel)...)
	}
	for i := range reads {
		slices.Sort(reads[i].Read)
		reads[i].Read = slices.Compact(reads[i].Read)
	}
	return reads
}

func columnsRead(rel *resolve.Relation) []string {
	var names []string
	for _, use := range rel.Uses {
		if use.Stored != nil {
			names = append(names, use.Stored.Name)
		}
	}
	for _, c := range rel.Table.Shown {
		if rel.UsedWhole && c.InStar() {
			names = append(names, c.Name)
		}
	}
	// A generated column is hidden along with what it is computed from.
	return slices.DeleteFunc(rel.Table.WithInputs(names), func(name string) bool { return rel.Table.Column(name).Pseudo })
}

func timesOf(s *resolve.Statement) []splice.Value {
	var times []splice.Value
	for _, e := range s.Times {
		if e.Kind == syntax.Param {
			times = append(times, splice.Value{Param: s.Text.ParamAt(e.Pos) + 1})
		} else {
			times = append(times, splice.Value{Scalar: schema.Scalar{Text: e.Name}})
		}
	}
	return times
}

// Times returns the text of each value that the statement compares with a time, or stores as one.
func (v *Verdict) Times(params []schema.Scalar) []string {
	var texts []string
	for _, value := range v.times {
		if value.Param > 0 && value.Param <= len(params) {
			value.Scalar = params[value.Param-1]
		}
		texts = append(texts, value.Scalar.Text)
	}
	for i, source := range v.Sources {
		if source.Class == syntax.Time {
			texts = append(texts, v.Args[i].Text)
		}
	}
	return texts
}

// CheckLookedUp applies the limit on lookups to all the statements of one call.
func CheckLookedUp(verdicts []*Verdict) (err error) {
	defer syntax.Catch(&err)
	var values []string
	for _, v := range verdicts {
		values = append(values, v.LookedUp...)
	}
	resolve.CheckLookedUp(values)
	return nil
}

// SuggestColumns returns a sentence that names the visible columns nearest to an unknown one.
func (v *Verdict) SuggestColumns(name string) string {
	var tables []*bind.Table
	for _, use := range v.Uses {
		tables = append(tables, use.Binding)
	}
	return resolve.SuggestColumns(v.binder.Catalog.Dialect, tables, name)
}

// Names reports whether the statement itself names a table.
func (v *Verdict) Names(t *catalog.Table) bool {
	return slices.ContainsFunc(v.Uses, func(use Use) bool { return use.Binding.Table == t })
}

// MayRead reports whether running the statement could need a column. It is for an engine that asks.
func (v *Verdict) MayRead(t *catalog.Table, column string) bool {
	if v.serves != nil {
		return true
	}
	if !v.Names(t) {
		return slices.Contains(v.Tables, t) || slices.ContainsFunc(v.Tables, isView)
	}
	mayReadAny := func(use Use) bool {
		looksUp := func(f *bind.Filter) bool { return use.Binding.Table == t || len(f.Tables) > 0 }
		return slices.ContainsFunc(use.Binding.Filters, looksUp) || (use.Binding.View && v.mayReachThrough(use.Binding.Table, t))
	}
	return slices.ContainsFunc(v.Uses, mayReadAny) || !slices.ContainsFunc(v.binder.Bind(t).Shown, func(c bind.Column) bool {
		showsNothing := c.Visibility != policy.Visible && c.Mask == policy.Redact
		return showsNothing && strings.EqualFold(c.Name, column)
	})
}

func (v *Verdict) mayReachThrough(view, t *catalog.Table) bool {
	sources := v.binder.WithSources(nil, view)
	return slices.Contains(sources, t) || slices.ContainsFunc(sources, v.binder.MayReadUnseen)
}

// Query returns a verdict for one of the queries of a write's plan. The write itself checks the schema.
func (v *Verdict) Query(sql splice.SQL) *Verdict {
	avoided := rewrite.Indexes{HiddenIndexes: v.HiddenIndexes, NoIndexOnlyScans: v.NoIndexOnlyScans, NoIndexScans: v.NoIndexScans, NoCaches: v.NoCaches}
	return &Verdict{SQL: sql, Reusable: v.Reusable, ByName: true, StillClock: v.StillClock, Indexes: avoided, binder: v.binder, serves: v}
}

// RunsUserCode reports whether the statement may call a user-defined function.
func (v *Verdict) RunsUserCode() bool { return v.runsUserCode }

// Filtered reports whether the statement touches a table that hides rows.
func (v *Verdict) Filtered() bool {
	return slices.ContainsFunc(v.Uses, func(use Use) bool { return use.Binding != nil && use.Binding.HidesRows() })
}
