package resolve

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (w *walker) write(write *syntax.Write) Result {
	t := w.writeTarget(write)
	var forSources *target
	if w.dialect.SourcesSeeTarget {
		forSources = t
	}

	w.protected = forSources
	s := w.newScope(w.with(write.With, nil), nil)
	w.Top = s.block
	for _, from := range write.From {
		w.protected = t
		if from.Query != nil && !from.Lateral {
			w.protected = forSources
		}
		w.from(from, s)
		w.Expands = w.Expands || (w.dialect.NestedJoinIsSubquery && from.Left != nil)
	}
	w.endFrom(s)

	if write.Rows != nil {
		w.insertedRows(write, t, s)
	}

	w.protected = t
	joined := side{slices.Clone(s.relations), slices.Clone(s.fields)}
	s.add(t.Relation)
	for _, name := range t.names[2:] {
		s.relations = append(s.relations, &Relation{Name: name, Result: t.Result})
	}
	w.condition(write.Where, s, s.relations, true)
	for _, assignment := range write.Set {
		refuseConverting(w.use(assignment.Value, s).latentType())
	}
	w.useAll(s, write.Rest...)
	w.useAll(s, write.Limit)
	w.noteWrittenTimes(write)
	w.checkLatentTargets(write)
	if w.dialect.ReturningSeesOnlyTarget {
		s.relations, s.fields = s.relations[len(joined.relations):], s.fields[len(joined.fields):]
		joined = side{}
	}
	w.inReturning = true
	return w.returning(write.Returning, t, joined, s)
}

// writeTarget looks the target up, and checks that it and the columns that are set can be written.
func (w *walker) writeTarget(write *syntax.Write) *target {
	ref := write.Target.Table
	w.Target = &Relation{Name: cmp.Or(write.Target.Alias, ref.Name), From: write.Target}
	w.table(w.Target)
	t := &target{Relation: w.Target, catalog: w.catalog, budget: &w.budget}
	t.names = append([]string{t.Name, t.Table.Name.Table}, write.OtherNames...)
	if write.InsertedName != "" {
		t.names = append(t.names, write.InsertedName)
	}
	for _, name := range t.names {
		checkNotReserved(name)
	}
	switch {
	case t.Table.View:
		refuse("Table %q is read-only. Write to the tables behind the view.", ref.Written())
	case t.Table.Access < policy.Write:
		syntax.Abort(syntax.Refusal("Table %q is read-only.", ref.Written()).By(t.Table.By()))
	case write.ConflictIndex != "":
		checkIndex(t.Table, write.ConflictIndex, "Name the key's columns instead")
	}
	for _, name := range slices.Concat(write.Columns, write.SetColumns()) {
		// The write stage decides on a column that only has hidden keys.
		if c := w.findIn(t.Columns, w.dialect.Fold(name)); c == nil || c.Hidden != nil {
			t.checkColumn(name)
		}
		w.refuseIfDenied(t.Relation, name)
		if t.Table.Column(name) == nil {
			w.refuseMissingColumn(name)
		}
	}
	if write.Rows != nil && len(write.Columns) == 0 {
		refuseUnlistedColumns(t.Table)
	}
	return t
}

func refuseUnlistedColumns(t *bind.Table) {
	for _, c := range t.Shown {
		if c.Visibility == policy.Visible || c.Implicit || c.Skipped {
			continue
		}
		state := "masked"
		if c.Visibility == policy.Denied {
			state = "denied"
		}
		refuse("An INSERT with no column list, like SELECT *, covers the %s column %q. Name the columns.", state, c.Rule)
	}
}

// insertedRows resolves the source of an INSERT, and lets s see what an upsert may see of it.
func (w *walker) insertedRows(write *syntax.Write, t *target, s *scope) {
	w.protected = nil
	// A value may read a column of the row that is being inserted.
	if w.dialect.AssignsInOrder && write.Rows.Rows != nil {
		w.protected = t
	}
	if w.dialect.AssignsInOrder && wrapsValues(write.Rows) { // the database may take it for either a query or plain VALUES
		refuse("Write the VALUES of an INSERT with no brackets around them, and no LIMIT or ORDER BY after them.")
	}
	columns := w.query(write.Rows, s.parent).Columns
	refuseMasks(columns)
	for _, c := range columns {
		refuseConverting(c.latent)
	}
	if !w.dialect.UpsertSeesSource {
		return
	}
	source := &scope{parent: s.parent, block: &Block{}}
	if write.InsertedColumns != nil {
		aliased := w.renamed(Result{Open: true}, write.InsertedColumns)
		source.add(&Relation{Name: write.InsertedName, Result: Result{Columns: aliased.Columns}})
	} else if write.Rows.Rows == nil {
		source.relations = w.Block(write.Rows).Relations
	}
	s.parent = source
}

// wrapsValues reports whether a query is nothing but brackets and clauses around VALUES.
func wrapsValues(q *syntax.Query) bool {
	return len(q.Arms) == 1 && (q.Arms[0].Rows != nil || wrapsValues(q.Arms[0]))
}

// returning resolves RETURNING. Its stars and masked columns are left for the rewrite to spell out.
func (w *walker) returning(items []syntax.Item, t *target, joined side, s *scope) Result {
	var result Result
	for _, item := range items {
		e := item.Expr
		fields := w.returnedFields(e, t, joined)
		if fields == nil {
			w.item(item, s, &result)
			continue
		}
		for _, f := range fields {
			w.refer(e, f, s)
			result.Columns = append(result.Columns, *f.Column)
		}
		if e.Kind == syntax.Star && e.Table == "" && len(joined.relations) > 0 {
			unnamed := slices.ContainsFunc(joined.relations, func(rel *Relation) bool { return rel.Name == "" })
			if s.merges || unnamed {
				refuse("RETURNING *, like SELECT *, covers the hidden columns of %q. Name the columns.", t.Name)
			}
			for _, rel := range joined.relations {
				w.star(&syntax.Expr{Kind: syntax.Star, Table: rel.Name, Pos: -1}, s, &result)
				fields = append(fields, Field{Relation: rel}) // all of its columns
			}
		}
		w.Returned = append(w.Returned, Star{Expr: e, Fields: fields})
	}
	return result
}

// returnedFields returns what an item shows of a target that has hidden columns, if it is a star or one of those.
func (w *walker) returnedFields(e *syntax.Expr, t *target, joined side) []Field {
	onlyTable := e.Table == "" && (e.Kind == syntax.Star || len(joined.relations) == 0)
	if !t.Table.HidesColumns || (!onlyTable && !w.catalog.SameAlias(e.Table, t.Name)) {
		return nil
	}
	if e.Kind == syntax.Star {
		return t.starFields()
	}
	if c := w.findIn(t.Columns, w.dialect.Fold(e.Name)); e.Kind == syntax.ColumnOf && c != nil && !c.Denied() && !c.Stored.ShowsAsStored() {
		return []Field{{c, t.Relation}}
	}
	return nil
}
