package sqlite

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (c *converter) write(verb syntax.Verb, with *ast.With, table *ast.QualifiedName, alias, index *ast.Ident, returning []*ast.ResultColumn) *syntax.Write {
	w := &syntax.Write{Verb: verb, With: c.with(with), Target: c.tableOrFunction(table, false, nil), Returning: c.items(returning)}
	w.Target.Alias = name(alias)
	w.Target.Table.Hints = c.hints(w.Target.Table, alias, index)
	w.Target.Table.ForcesIndex = verb == syntax.Insert // which takes no hint
	if alias != nil {                                  // RETURNING knows the table by its own name
		w.OtherNames = []string{table.Name.Name}
	}
	return w
}

func (c *converter) onConflict(w *syntax.Write, action ast.ConflictAction) {
	switch action {
	case ast.ConflictReplace:
		syntax.RefuseReplace()
	case ast.ConflictIgnore:
		w.SkipsConflicts = true
	case ast.ConflictDefault:
		w.AfterVerb = c.text.Tokens[c.text.Find(0, w.Verb)].End
	}
}

func (c *converter) update(s *ast.UpdateStmt) *syntax.Write {
	w := c.write(syntax.Update, s.With, s.Table, s.Alias, s.IndexedBy, s.Returning)
	c.onConflict(w, s.OrConflict)
	w.Set, w.From, w.Where = c.assignments(s.Set), c.fromList(s.From), c.expr(s.Where)
	return w
}

func (c *converter) delete(s *ast.DeleteStmt) *syntax.Write {
	w := c.write(syntax.Delete, s.With, s.Table, s.Alias, s.IndexedBy, s.Returning)
	w.Where = c.expr(s.Where)
	return w
}

func (c *converter) insert(s *ast.InsertStmt) *syntax.Write {
	if s.Replace {
		syntax.RefuseReplace()
	}
	w := c.write(syntax.Insert, s.With, s.Table, s.Alias, nil, s.Returning)
	c.onConflict(w, s.OrConflict)
	w.Columns = names(s.Columns)
	if s.Select != nil {
		w.Rows = c.selectStmt(s.Select)
	}
	for _, upsert := range s.Upserts {
		key := c.ordering(upsert.Target)
		w.InsertedName = "excluded"
		w.SkipsConflicts = w.SkipsConflicts || upsert.DoNothing
		w.Set = append(w.Set, c.assignments(upsert.Set)...)
		w.Rest = slices.Concat(w.Rest, key, c.exprs(upsert.TargetWhere, upsert.Where))
		if len(s.Upserts) == 1 {
			w.ConflictKeys = columnNames(key)
		}
	}
	return w
}

// columnNames returns the columns of a key. An expression is empty.
func columnNames(key []*syntax.Expr) []string {
	var names []string
	for _, e := range key {
		name := ""
		if e.Kind == syntax.ColumnOf {
			name = e.Name
		}
		names = append(names, name)
	}
	return names
}

func (c *converter) assignments(pairs []*ast.SetPair) []syntax.Assignment {
	var set []syntax.Assignment
	for _, pair := range pairs {
		set = append(set, syntax.Assignment{Columns: names(pair.Columns), Value: c.expr(pair.Value)})
	}
	return set
}
