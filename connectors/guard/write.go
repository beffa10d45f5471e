package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A write's target cannot be replaced by a subquery. So here every name is checked against it,
// its filters join the WHERE clause, and the rows that result must pass them before the commit.

// WritePlan is what a connector must check while it runs a write.
type WritePlan struct {
	Target *catalog.Table
	// Returns says that the caller asked for rows.
	Returns bool
	// Tested says that the first column of RETURNING is ours: 1 if the row passes the filters.
	Tested bool
	// Census, in MySQL, counts the rows that pass the filters. Across the write it must stay the same,
	// or for an insert grow by the rows inserted.
	Census *Census
	// Spreads says that cascades or triggers may change rows that the statement's own count leaves out.
	Spreads bool
	// UpsertRows is the number of rows that a MySQL upsert lists; the server counts an updated one twice.
	UpsertRows int
}

// Census is a count of rows before and after a write.
type Census struct {
	SQL
	Grows     bool
	AfterOnly bool // it finds only generated keys, so the count before is 0
}

func (r *resolver) write(w *syntax.Write) result {
	if w.Verb != "insert" {
		checkWhere(w)
	}
	// In strict mode, MySQL's writes turn the warnings of any conversion into errors.
	r.exposedEarly, r.writes = r.family == syntax.MySQL, true
	target := &relation{name: w.Target.Alias, from: w.Target}
	checkNotReserved(w.Target.Alias)
	r.table(target, nil)
	b := target.binding
	if b.Access < schema.Write {
		syntax.Abort(syntax.Refusal("Table %q is read-only.%s", written(w.Target.Table), map[bool]string{true: " Write to the tables behind the view."}[b.View]))
	}
	if b.NoRollback {
		syntax.Abort(syntax.Refusal("Table %q has no transactions, so a write past its limits could not be undone. It must use InnoDB.", written(w.Target.Table)))
	}
	r.target, r.otherNames = target, append([]string{target.name, b.Name.Table}, w.ConflictNames...)
	r.checkWritten(w)
	// In Postgres, neither WITH nor a plain subquery in FROM can see the target.
	sees := func(may bool) {
		if r.target = nil; may {
			r.target = target
		}
	}
	sees(r.family != syntax.Postgres)
	s := &scope{parent: r.with(w.With, nil)}
	var joins []equality
	for _, from := range w.From {
		sees(r.family != syntax.Postgres || from.Query == nil || from.Lateral)
		r.from(from, s, &joins)
	}
	s.resolvePendingOn()
	if sees(false); w.Rows != nil {
		refuseMasks(r.query(w.Rows, s.parent))
		if r.family == syntax.MySQL { // whose upsert also sees what the rows came from
			s.parent = r.upsertSources(w, r.lastQuery)
		}
	}
	sees(true)
	joined := *s
	s.add(target)
	for _, name := range w.ConflictNames {
		s.relations = append(s.relations, &relation{name: name, result: target.result})
	}
	if w.Verb != "insert" {
		r.condition(w.Where, s, s.relations, &joins, true)
		r.spread(joins)
	}
	r.useAll(w.Values, s)
	if r.family == syntax.SQLite { // whose RETURNING sees the target alone
		s.relations, s.fields, joined = s.relations[len(joined.relations):], s.fields[len(joined.fields):], scope{}
	}
	return r.items(r.maskReturning(w, &joined), s)
}

func (r *resolver) upsertSources(w *syntax.Write, rows *scope) *scope {
	s := &scope{}
	if w.ConflictColumns != nil {
		s.add(&relation{name: w.ConflictNames[0], result: result{columns: r.renamedTo(result{open: true}, w.ConflictColumns).columns}})
	} else if w.Rows.Rows == nil {
		s.relations, s.fields = rows.relations, rows.fields
	}
	return s
}

// maskReturning spells out what RETURNING shows of a target that has hidden columns. joined holds the FROM clause.
func (r *resolver) maskReturning(w *syntax.Write, joined *scope) (items []syntax.Item) {
	t, row := r.text, r.Catalog.Dialect.Quote(r.target.name)+"."
	if r.family == syntax.SQLite {
		row = ""
	}
	for _, item := range w.Returning {
		e := item.Expr
		mine := r.target.binding.HidesColumns && (r.sameAlias(e.Table, r.target.name) || e.Table == "" && (e.Kind == syntax.Star || len(joined.relations) == 0))
		first := t.Index(e.Pos)
		last, list := t.NameEnd(first), []string(nil)
		for i := range r.target.columns {
			c := &r.target.columns[i]
			switch name := r.Catalog.Dialect.Quote(c.name); {
			case !mine:
			case e.Kind == syntax.Star && c.inStar() && c.visibility == schema.Visible:
				list, items = append(list, row+name), append(items, syntax.Item{Expr: syntax.Node(syntax.ColumnOf, c.name), Name: c.name})
			case c.visibility == schema.Masked && (e.Kind == syntax.Star && c.inStar() || e.Kind == syntax.ColumnOf && c.key == r.Catalog.Dialect.Fold(e.Name)):
				mask := "'" + connectors.Mask + "'"
				if t.Is(last+1, ",", "") { // it has no alias of its own
					mask += " AS " + name
				}
				list, items = append(list, mask), append(items, syntax.Item{Expr: syntax.Node(syntax.Literal, ""), Name: c.name})
			}
		}
		for i := 0; mine && e.Kind == syntax.Star && e.Table == "" && i < len(joined.relations); i++ {
			name := joined.relations[i].name
			if joined.merges || name == "" {
				syntax.Abort(syntax.Refusal("RETURNING *, like SELECT *, covers the hidden columns of %q. Name the columns.", r.target.name))
			}
			list, items = append(list, r.Catalog.Dialect.Quote(name)+".*"), append(items, syntax.Item{Expr: &syntax.Expr{Kind: syntax.Star, Table: name, Pos: -1}})
		}
		if list == nil {
			items = append(items, item)
		} else {
			r.replace(t.Range(first, last), " "+strings.Join(list, ", ")+" ")
		}
	}
	return items
}

// protectTarget refuses a name that could mean something hidden in the write's target. It ignores scopes:
// a column of another table that has a hidden column's name must be qualified.
func (r *resolver) protectTarget(e *syntax.Expr) {
	if r.target == nil || !r.target.binding.HidesColumns {
		return
	}
	mine := catalog.HasName(r.otherNames, e.Table)
	wholeRow := r.family == syntax.Postgres && e.Kind == syntax.ColumnOf && e.Table == "" && catalog.HasName(r.otherNames, e.Name) && r.findIn(r.target.columns, e.Name) == nil
	// Postgres reads row.name as name(row) when there is no such column.
	wholeRow = wholeRow || r.family == syntax.Postgres && mine && r.findIn(r.target.columns, e.Name) == nil && r.Catalog.Callee("", e.Name).Unary
	if wholeRow || e.Kind == syntax.Star && mine {
		syntax.Abort(syntax.Refusal("Whole-row use of %q would read its hidden columns. Name the columns that you need.", r.target.name))
	}
	if e.Kind == syntax.ColumnOf && (mine || e.Table == "") {
		r.checkTargetColumn(e.Name)
	}
}

func (r *resolver) checkTargetColumn(name string) {
	r.spend(len(r.target.columns))
	if slices.ContainsFunc(r.target.columns, func(c column) bool { return c.name == name && c.visibility == schema.Visible }) {
		return
	}
	for _, c := range r.target.columns {
		switch {
		case c.visibility == schema.Visible || !r.Catalog.Dialect.MayMean(name, c.name):
		case c.visibility == schema.Masked:
			syntax.Abort(maskedColumn(c.rule))
		default:
			syntax.Abort(deniedColumn(c.rule))
		}
	}
}

// checkWritten checks the columns that a write sets.
func (r *resolver) checkWritten(w *syntax.Write) {
	b := r.target.binding
	changed := slices.Concat(w.Columns, w.Upsert)
	for _, name := range changed {
		r.checkTargetColumn(name)
		if r.checkAbsent(r.target, name); b.Column(name) == nil {
			syntax.Abort(r.noSuchColumn(name))
		}
	}
	for _, c := range r.columnsOf(b) {
		if w.Rows != nil && len(w.Columns) == 0 && c.visibility != schema.Visible && !c.base.Implicit {
			syntax.Abort(syntax.Refusal("An INSERT with no column list, like SELECT *, covers the %s column %q. Name the columns.",
				map[bool]string{false: "denied", true: "masked"}[c.visibility == schema.Masked], c.rule))
		}
	}
	if w.Verb == "insert" {
		changed = w.Upsert
	}
	changed = b.ChangedWith(changed)
	checks := slices.Clone(b.Checks)
	for _, c := range b.Columns {
		if !c.Pseudo && len(c.Inputs) > 0 { // computing it may fail, as a check does
			checks = append(checks, c.Inputs)
		}
	}
	for _, check := range checks {
		if !b.Shows(check...) && catalog.ShareName(check, changed) {
			syntax.Abort(syntax.Refusal("A constraint or a generated column ties a column that this statement sets to a hidden one, so its outcome would tell of hidden data."))
		}
	}
	if len(w.Upsert) > 0 && len(b.Filters) > 0 {
		syntax.Abort(syntax.Refusal("An upsert on %q could meet a row outside its row filter. Send an UPDATE, and an INSERT if that changes no row.", b.Name.Table))
	}
}

func checkWhere(w *syntax.Write) {
	verb := strings.ToUpper(w.Verb)
	if w.Where == nil {
		syntax.Abort(syntax.Refusal("%s without a WHERE clause is refused. Say which rows to change.", verb))
	}
	if !namesColumn(w.Where) {
		syntax.Abort(syntax.Refusal("The WHERE clause of this %s names no column that narrows it. Say which rows to change.", verb))
	}
}

func namesColumn(e *syntax.Expr) bool {
	if e == nil {
		return false
	}
	if e.Kind == syntax.Compare && len(e.Args) == 2 {
		if a, b := e.Args[0], e.Args[1]; a.Kind == syntax.ColumnOf && b.Kind == syntax.ColumnOf && a.Table == b.Table && a.Name == b.Name {
			return false
		}
	}
	isColumn := e.Kind == syntax.ColumnOf && !catalog.HasName([]string{"true", "false"}, e.Name)
	return isColumn || slices.ContainsFunc(e.Args, namesColumn) || e.Query != nil && queryNamesColumn(e.Query)
}

func queryNamesColumn(q *syntax.Query) bool {
	return namesColumn(q.Where) || namesColumn(q.Having) || slices.ContainsFunc(q.Arms, queryNamesColumn) || slices.ContainsFunc(q.From, joinNamesColumn)
}

func joinNamesColumn(f *syntax.From) bool {
	return namesColumn(f.On) || slices.ContainsFunc(f.Calls, namesColumn) || f.Left != nil && (joinNamesColumn(f.Left) || joinNamesColumn(f.Right))
}

// planWrite adds the target's filters to the statement, and works out what else it may change.
func (r *resolver) planWrite(w *syntax.Write, v *Verdict, render func(fragment) SQL) *WritePlan {
	b := r.target.binding
	plan := &WritePlan{Target: b.Table, Returns: len(w.Returning) > 0}
	effects := &effects{resolver: r, verdict: v, plan: plan, seen: map[*catalog.ForeignKey]catalog.Action{}}
	if w.Verb == "insert" {
		effects.follow(b.Table, w.Upsert, false)
	} else {
		effects.follow(b.Table, w.Columns, w.Verb == "delete")
	}
	if len(w.Upsert) > 0 && r.family == syntax.MySQL && w.Rows != nil {
		plan.UpsertRows = len(w.Rows.Rows)
	}
	if b.Replaces && w.AfterVerb > 0 {
		r.replace(syntax.Span{Start: w.AfterVerb, End: w.AfterVerb}, " OR ABORT ")
	}
	if len(b.Filters) == 0 {
		return plan
	}
	for _, f := range b.Filters {
		// The test of a new row would see the table as it was, and other rows could change sides too.
		if w.Verb == "update" && r.rereads(f, b.Table, b.ChangedWith(w.Columns)) {
			syntax.Abort(syntax.Refusal("The row filter of %q looks up a column that this statement sets, so rows could leave the filter. Leave that column as it is.", b.Name.Table))
		}
		if catalog.ShareName(f.Captures, r.otherNames[:2]) {
			syntax.Abort(syntax.Refusal("The row filter of %q uses the name %q for another table. Give the table a different alias.", b.Name.Table, r.target.name))
		}
	}
	if w.Verb != "insert" {
		r.filterWhere()
	}
	switch {
	case w.Verb == "delete":
	case r.family == syntax.MySQL:
		plan.Census = r.census(w, render)
	default:
		r.testReturnedRows()
		plan.Tested = true
	}
	return plan
}

func (r *resolver) filterWhere() {
	t, b, row := r.text, r.target.binding, r.Catalog.Dialect.Quote(r.target.name)
	where := t.Find(0, "where")
	enders := []string{"order", "limit", "returning"}
	if r.family == syntax.MySQL {
		enders = enders[:2]
	}
	span := t.Range(where+1, t.Find(where+1, enders...)-1)
	filter := condition(b, row)
	own := slices.Concat(literal("("), r.splice(span), literal(")"))
	if r.needsBarrier(b) {
		own = guarded(filter, own)
		filter = slices.Concat(filter, r.narrowing(r.target.facts, row))
	}
	r.edits = slices.DeleteFunc(r.edits, func(e edit) bool { return e.Start >= span.Start && e.End <= span.End })
	r.edits = append(r.edits, edit{span, slices.Concat(literal(" "), filter, literal(" AND "), own, literal(" "))})
}

func (r *resolver) testReturnedRows() {
	row := r.target.name
	if r.family == syntax.SQLite { // whose RETURNING does not know the alias
		row = r.target.binding.Name.Table
	}
	test := guarded(condition(r.target.binding, r.Catalog.Dialect.Quote(row)), literal("1"))
	at := len(r.text.SQL)
	if i := r.text.Find(0, "returning"); i < len(r.text.Tokens) {
		at, test = r.text.Tokens[i].End, slices.Concat(literal(" "), test, literal(", "))
	} else {
		test = slices.Concat(literal(" RETURNING "), test)
	}
	r.edits = append(r.edits, edit{syntax.Span{Start: at, End: at}, test})
}
