package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// from adds one entry of a FROM clause to s.
func (w *walker) from(f *syntax.From, s *scope) {
	checkNotReserved(f.Alias)
	if f.Left != nil {
		w.join(f, s)
		return
	}
	rel := &Relation{Name: f.Alias, From: f}
	switch {
	case f.Table != nil:
		w.tableOrCTE(rel, s)
	case f.Query != nil && f.Lateral:
		rel.Result = w.query(f.Query, s)
	case f.Query != nil:
		rel.Result = w.query(f.Query, s.parent)
	default:
		w.tableFunction(rel, s)
	}
	if len(f.Columns) > 0 && rel.Table != nil {
		w.Expands = true
	}
	rel.Result = w.renamed(rel.Result, f.Columns)
	w.budget.Spend(len(rel.Columns) + 50)
	s.add(rel)
	w.relations = append(w.relations, rel)
}

// tableFunction checks a function in FROM. Its arguments see the tables before it, and its columns are unknown.
func (w *walker) tableFunction(rel *Relation, s *scope) {
	rel.Open = true
	w.arguments(rel, s)
	for _, earlier := range s.relations {
		earlier.FeedsFunction = true
	}
	if rel.Name == "" && len(rel.From.Calls) > 0 {
		first := rel.From.Calls[0]
		rel.nameIsGuessed = w.dialect.RowsAreValues && rel.From.Inlinable == syntax.Span{}
		if !rel.nameIsGuessed || first.Kind == syntax.Call { // a wrong guess would cover an outer table
			rel.Name = first.Name
		}
	}
	isCastOfUserCode := func(e *syntax.Expr) bool {
		return (e.Kind == syntax.Cast || isCastCall(w.catalog, e)) && len(e.Args) > 0 && e.Args[0].Contains(w.Calls.RunsUserCode)
	}
	if w.Binder.HidesAnything() && slices.ContainsFunc(rel.From.Calls, isCastOfUserCode) { // the planner may drop the cast, and no barrier would be left
		refuse("A user-defined function cannot stand within a cast in FROM. Cast its column in the select list.")
	}
	if rel.From.Inlinable != (syntax.Span{}) && w.Calls.RunsUserCode(rel.From.Calls[0]) {
		w.Calls.Inlinable = append(w.Calls.Inlinable, rel)
	}
}

func (w *walker) arguments(rel *Relation, s *scope) {
	s.inArguments = true
	for _, call := range rel.From.Calls {
		// Its columns are not known, so a latent one could not be followed.
		if t := w.use(call, s).latentType(); t != nil && !(w.Calls.RunsUserCode(call) && w.onlySelects(rel.From)) {
			refuseLatent(t)
		}
	}
	s.inArguments = false
}

func (w *walker) tableOrCTE(rel *Relation, s *scope) {
	rel.Name = cmp.Or(rel.Name, rel.From.Table.Name)
	c := w.findCTE(s, rel.From)
	if c == nil {
		w.table(rel)
		w.arguments(rel, s)
		return
	}
	w.resolveCTE(c)
	rel.Result, c.read = c.result, true
	w.CTEUses = append(w.CTEUses, rel.From)
}

func (w *walker) table(rel *Relation) {
	ref := rel.From.Table
	w.Refused = ref
	rel.Table = w.lookUp(ref)
	w.Refused = nil
	w.Tables = append(w.Tables, rel)
	rel.Columns = w.columnsOf(rel.Table)
	rel.latent = latentOf(w.Binder, rel.Table.Name.Table, syntax.Other)
	checkTableOptions(w.Text, rel.From, rel.Table)
	// Any column may be the key of a partition.
	if ref.Suffix != "" {
		w.WholeRows = true
	}
}

func (w *walker) columnsOf(t *bind.Table) []Column {
	columns := make([]Column, len(t.Shown))
	for i := range t.Shown {
		stored := &t.Shown[i]
		columns[i] = w.newColumn(stored.Name)
		columns[i].Stored, columns[i].Class = stored, stored.Class
		if stored.Visibility != policy.Visible {
			columns[i].Hidden, columns[i].Class = stored, syntax.String
		} else {
			columns[i].latent = latentOf(w.Binder, stored.ActiveType, stored.Class)
		}
	}
	return columns
}

// checkTableOptions refuses the ways of reading a table that go round its columns and rows.
func checkTableOptions(text *syntax.Text, from *syntax.From, t *bind.Table) {
	ref := from.Table
	if from.Calls != nil && t.Restricted() {
		refuse("Searching %q in this way would cover its hidden parts. Search a visible column with LIKE.", ref.Name)
	}
	for _, name := range ref.Indexes {
		checkIndex(t, name, "Leave the hint out")
	}
	if ref.Suffix != "" && t.HidesColumns {
		refuse("The partition that a row of %q lies in may tell of its hidden columns. Leave PARTITION out, and use WHERE.", ref.Name)
	}
	if !ref.Sampled {
		return
	}
	// Hidden values decide where a row lies too, which a sample that can be repeated would map.
	splitByHidden := func(member *catalog.Table) bool { return len(t.Secrets(member.SplitBy...)) > 0 }
	placedByHidden := t.StoredInHiddenOrder() || slices.ContainsFunc(t.Family(), splitByHidden)
	if len(t.Filters) > 0 || (t.HidesColumns && text.Mentions("repeatable")) || placedByHidden {
		refuse("TABLESAMPLE depends on where hidden data lies, so it cannot be used on %q. Use ORDER BY random() with a LIMIT.", ref.Name)
	}
}

// checkIndex refuses an index on a hidden column, and in the same words one that does not exist.
func checkIndex(t *bind.Table, name, instead string) {
	if index := t.Index(name); index == nil || !t.ShowsIndex(index) {
		refuse("The index %q is not accessible. %s; describe_table lists the indexes that you may use.", name, instead)
	}
}

// lookUp returns the table that a name leads to, or refuses it.
func (w *walker) lookUp(ref *syntax.TableRef) *bind.Table {
	if ref.Database != "" && ref.Database != w.catalog.Database {
		refuse("The database %q is not accessible. Write the table as schema.table.", ref.Database)
	}
	found := w.catalog.Lookup(ref.Schema, ref.Name)
	if found == nil {
		syntax.Abort(w.missingTable(ref))
	}
	t := w.Binder.Bind(found)
	if t.Access == policy.None {
		syntax.Abort(w.hiddenTable(ref, t.Advice).By(t.By()))
	}
	return t
}

func (w *walker) missingTable(ref *syntax.TableRef) error {
	cause, broken := w.catalog.Broken[strings.ToLower(ref.Name)]
	switch {
	case w.catalog.Foreign(ref.Schema, ref.Name):
		return syntax.Refusal("System table %q is not accessible, nor is any table outside this source. %s", ref.Written(), syntax.SchemaAdvice)
	case w.Binder.WouldHide(ref.Schema, ref.Name):
		return w.hiddenTable(ref, "")
	case broken:
		return connectors.Errorf(connectors.NotFound, "%q cannot be read: %s.", ref.Written(), cause)
	}
	return connectors.Errorf(connectors.NotFound, "There is no table %q.%s", ref.Written(), w.Binder.SuggestTables(ref.Name))
}

func (w *walker) hiddenTable(ref *syntax.TableRef, advice string) *connectors.Error {
	if advice == "" {
		advice = w.Binder.SuggestTables(ref.Name)
	}
	return syntax.Refusal("Table %q is not accessible.%s", ref.Written(), advice)
}
