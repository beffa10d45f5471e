package postgres

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (c *converter) write(verb syntax.Verb, with *ast.WithClause, target *ast.RangeVar, returning *ast.ReturningClause) *syntax.Write {
	if len(returning.GetOptions()) > 0 {
		syntax.Unsupported("RETURNING WITH", "Use the names old and new.")
	}
	return &syntax.Write{Verb: verb, With: c.with(with), Target: c.table(target), Returning: c.items(returning.GetExprs()), OtherNames: []string{"old", "new"}}
}

func (c *converter) update(s *ast.UpdateStmt) *syntax.Write {
	w := c.write(syntax.Update, s.WithClause, s.Relation, s.ReturningClause)
	w.From, w.Where = c.fromList(s.FromClause), c.expr(s.WhereClause)
	c.assign(w, s.TargetList)
	return w
}

func (c *converter) delete(s *ast.DeleteStmt) *syntax.Write {
	w := c.write(syntax.Delete, s.WithClause, s.Relation, s.ReturningClause)
	w.From, w.Where = c.fromList(s.UsingClause), c.expr(s.WhereClause)
	return w
}

func (c *converter) insert(s *ast.InsertStmt) *syntax.Write {
	w := c.write(syntax.Insert, s.WithClause, s.Relation, s.ReturningClause)
	for _, n := range s.Cols {
		column := n.GetResTarget()
		w.Columns = append(w.Columns, column.Name)
		c.notePart(w, column)
	}
	if s.SelectStmt != nil {
		w.Rows = c.subquery(s.SelectStmt)
	}
	if s.Override == ast.OverridingKind_OVERRIDING_USER_VALUE {
		syntax.Unsupported("OVERRIDING USER VALUE", "Leave the generated column out.")
	}
	if s.OnConflictClause != nil {
		c.conflict(w, s.OnConflictClause)
	}
	return w
}

func (c *converter) conflict(w *syntax.Write, clause *ast.OnConflictClause) {
	w.InsertedName, w.ConflictIndex = "excluded", clause.Infer.GetConname()
	w.SkipsConflicts = clause.Action == ast.OnConflictAction_ONCONFLICT_NOTHING
	c.assign(w, clause.TargetList)
	w.Rest = append(w.Rest, c.exprs(clause.WhereClause, clause.Infer.GetWhereClause())...)
	for _, n := range clause.Infer.GetIndexElems() {
		key := n.GetIndexElem()
		w.ConflictKeys = append(w.ConflictKeys, key.Name)
		if key.Expr != nil {
			w.Rest = append(w.Rest, c.expr(key.Expr))
		} else {
			w.Rest = append(w.Rest, syntax.Node(syntax.ColumnOf, key.Name))
		}
	}
}

func (c *converter) assign(w *syntax.Write, targets []*ast.Node) {
	for _, n := range targets {
		target := n.GetResTarget()
		c.notePart(w, target)
		multi := target.Val.GetMultiAssignRef()
		switch {
		case multi == nil:
			w.Set = append(w.Set, syntax.Assignment{Value: c.expr(target.Val)})
		case multi.Colno == 1: // the next columns share this source
			w.Set = append(w.Set, syntax.Assignment{Value: c.expr(multi.Source)})
		}
		last := &w.Set[len(w.Set)-1]
		last.Columns = append(last.Columns, target.Name)
	}
}

// notePart records a column of which only an element or a field is set.
func (c *converter) notePart(w *syntax.Write, target *ast.ResTarget) {
	if len(target.Indirection) > 0 {
		w.SetInPart = append(w.SetInPart, target.Name)
		w.Rest = append(w.Rest, c.exprs(target.Indirection...)...)
	}
}
