package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (p *planner) updatedRows(columns []string) newRows {
	at := p.layout
	values := assigned(p.Text, tokenRange{at.set + 1, at.from})
	where := p.where()
	row := make([]cell, len(columns))
	for i, name := range columns {
		row[i] = p.updatedCell(name, values)
		// An aggregate, which the UPDATE would refuse, must not make sense in this query either.
		if row[i].sql != nil && !row[i].exact {
			where = splice.Format("(%s) AND CASE WHEN 1 = 0 THEN (%s) IS NULL ELSE 1 = 1 END", where, row[i].sql)
		}
	}
	rows, known := describe(columns, row)
	switch {
	case !known:
		return rows
	case !slices.ContainsFunc(row, func(c cell) bool { return !c.given || !c.exact }): // all are constants
		rows.queries = []splice.Fragment{p.selectList(columns, row)}
		rows.recipients = p.selectFromTarget(p.selectList(nil, nil), where)
		return rows
	case !p.meetsSameRows():
		rows.inexact = columns
	case len(rows.inexact) > 0:
		p.doubtConstants(&rows, columns, row)
	}
	rows.queries = []splice.Fragment{p.selectFromTarget(p.selectList(columns, row), where)}
	return rows
}

// selectFromTarget returns a query of the rows that an UPDATE meets. With a LIMIT, that is more than will change.
func (p *planner) selectFromTarget(selectList, where splice.Fragment) splice.Fragment {
	ref, at := p.write.Target.Table, p.layout
	from := splice.Text(ref.Prefix + p.table.QuotedName + ref.Suffix + " AS " + p.rowName() + p.rewritten.TargetHints)
	if at.from < at.where {
		from = splice.Format("%s, %s", p.tokens(at.from+1, at.where), from)
	}
	return splice.Format("%s FROM %s WHERE %s", selectList, from, where)
}

// meetsSameRows reports whether an UPDATE's WHERE is sure to find the same rows in the same data, as one with random() or a clock is not.
func (p *planner) meetsSameRows() bool {
	isOtherThanTable := func(rel *resolve.Relation) bool { return rel.From != nil && rel.Table == nil }
	mayVary := func(c resolve.Condition) bool {
		return !p.analysis.IsTestOrJoin(c.Expr) || c.Expr.Contains((*syntax.Expr).MayVaryByCall)
	}
	return p.readsSteadily() && !slices.ContainsFunc(p.Top.Relations, isOtherThanTable) && !slices.ContainsFunc(p.Top.Conditions, mayVary)
}

// restsOnRowsMet reports whether a test of an UPDATE holds only if its check or census finds the rows that the write does.
func (p *planner) restsOnRowsMet(test rowTest) bool {
	isOfConstants := test.rows.recipients != nil
	isLeftToReturning := len(test.rows.inexact) > 0 && p.dialect.Returning
	return p.write.Verb == syntax.Update && !isOfConstants && !isLeftToReturning
}

func (p *planner) updatedCell(name string, values []tokenRange) cell {
	if !catalog.HasName(p.table.ChangedWith(p.write.SetColumns()), name) {
		return cell{sql: p.column(name).Named(p.rowName()), exact: true, kept: true}
	}
	found := cell{given: true}
	for i, assignment := range p.write.Set {
		switch {
		case !slices.Contains(storedNames(p.table, assignment.Columns), name):
		case len(assignment.Columns) > 1 || len(values) != len(p.write.Set):
			return cell{given: true}
		default: // of several, the last one holds
			found = p.cellOf(name, assignment.Value, values[i])
		}
	}
	found.given = true // even a default, since the caller chooses the rows that get it
	return found
}
