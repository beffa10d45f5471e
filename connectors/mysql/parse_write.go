package mysql

import (
	"github.com/sqlc-dev/marino/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// write converts what all writes share. The target is the first table after the keyword before.
func (c *converter) write(verb syntax.Verb, before string, with *ast.WithClause, target *ast.TableRefsClause) *syntax.Write {
	name, alias := onlyTable(target.TableRefs)
	first := c.text.Find(0, before) + 1
	for c.text.Is(first, "low_priority", "high_priority", "ignore", "into") {
		first++
	}
	from := &syntax.From{Table: c.table(name, first, alias.O != ""), Alias: c.spelled(alias)}
	return &syntax.Write{Verb: verb, With: c.with(with), Target: from, Respelled: c.respelled.clauses}
}

// chooseRows converts the clauses that say which rows an UPDATE or DELETE meets.
func (c *converter) chooseRows(w *syntax.Write, where ast.ExprNode, order *ast.OrderByClause, limit *ast.Limit) {
	w.Where, w.Rest = c.expr(where), c.ordering(order)
	if limit != nil {
		w.Limit = c.expr(limit.Count)
	}
}

func (c *converter) update(s *ast.UpdateStmt) *syntax.Write {
	w := c.write(syntax.Update, "update", s.With, s.TableRefs)
	w.Set, w.SkipsConflicts = c.assignments(s.List), s.IgnoreErr
	w.Sortable = true
	c.chooseRows(w, s.Where, s.Order, s.Limit)
	return w
}

func (c *converter) delete(s *ast.DeleteStmt) *syntax.Write {
	// DELETE t FROM t and DELETE FROM t USING t can mean only the one table that follows.
	before := "from"
	if s.IsMultiTable && !s.BeforeFrom {
		before = "using"
	}
	w := c.write(syntax.Delete, before, s.With, s.TableRefs)
	w.Sortable = !s.IsMultiTable
	c.chooseRows(w, s.Where, s.Order, s.Limit)
	return w
}

func (c *converter) insert(s *ast.InsertStmt) *syntax.Write {
	if s.IsReplace {
		syntax.RefuseReplace()
	}
	w := c.write(syntax.Insert, "insert", nil, s.Table)
	w.Set, w.SkipsConflicts = c.assignments(s.OnDuplicate), s.IgnoreErr
	for _, column := range s.Columns {
		w.Columns = append(w.Columns, c.spelled(column.Name))
	}
	switch {
	case s.Select != nil:
		w.Rows = c.query(s.Select)
	case len(s.Lists) > 1 || len(s.Lists[0]) > 0:
		w.Rows = &syntax.Query{}
		for _, row := range s.Lists {
			w.Rows.Rows = append(w.Rows.Rows, c.exprs(row...))
		}
	}
	if s.RowAlias != nil {
		w.InsertedName = c.spelled(*s.RowAlias)
	}
	for _, alias := range s.ColumnAliases {
		w.InsertedColumns = append(w.InsertedColumns, c.spelled(*alias))
	}
	return w
}

func (c *converter) assignments(list []*ast.Assignment) []syntax.Assignment {
	var set []syntax.Assignment
	for _, assignment := range list {
		set = append(set, syntax.Assignment{Columns: []string{c.spelled(assignment.Column.Name)}, Value: c.expr(assignment.Expr)})
	}
	return set
}

// onlyTable returns the single table of a clause, and its alias.
func onlyTable(n ast.ResultSetNode) (*ast.TableName, ast.CIStr) {
	switch v := n.(type) {
	case *ast.Join:
		if v.Right == nil {
			return onlyTable(v.Left)
		}
	case *ast.TableSource:
		if name, ok := v.Source.(*ast.TableName); ok {
			return name, v.AsName
		}
	}
	refuseManyTables()
	return nil, ast.CIStr{}
}

func refuseManyTables() {
	syntax.Unsupported("A write that joins tables", "Name one table, and put the others in subqueries.")
}
