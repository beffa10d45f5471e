package write

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

const sourceAlias = syntax.ReservedPrefix + "source"

func sourceColumn(position int) string { return "c" + strconv.Itoa(position+1) }

// selectedRows is for INSERT … SELECT. It runs that query again only for the columns that are not constant.
func (p *planner) selectedRows(columns []string) newRows {
	row := make([]cell, len(columns))
	readsSource := false
	for i, at := range p.positions(columns) {
		row[i] = p.selectedCell(columns[i], at)
		if row[i].given && !row[i].exact && at >= 0 {
			row[i].sql, readsSource = splice.Text(sourceAlias+"."+sourceColumn(at)), true
		}
	}
	rows, known := describe(columns, row)
	switch {
	case !known:
	case !readsSource:
		rows.queries = []splice.Fragment{p.selectList(columns, row)}
		rows.recipients = splice.Format("%s %s FROM "+sourceAlias, p.withSource(), p.selectList(nil, nil))
	default:
		rows.queries = []splice.Fragment{splice.Format("%s %s FROM "+sourceAlias, p.withSource(), p.selectList(columns, row))}
		p.doubtConstants(&rows, columns, row)
	}
	return rows
}

// withSource returns a WITH clause that names an INSERT's query, and its columns by their positions.
func (p *planner) withSource() splice.Fragment {
	names := make([]string, len(p.inserted))
	for i := range names {
		names[i] = sourceColumn(i)
	}
	return splice.Format("WITH "+sourceAlias+" ("+strings.Join(names, ", ")+") AS (%s)", p.tokens(p.layout.source, p.layout.afterRows))
}

func (p *planner) selectedCell(name string, at int) cell {
	q := p.write.Rows
	if at < 0 {
		return p.omittedCell(name)
	}
	if at < len(q.Items) && !hasStar(q.Items) && !addsTotals(q) {
		if c := p.cellOf(name, q.Items[at].Expr, tokenRange{}); c.exact {
			return c
		}
	}
	// A column that its own table's filter pins is that constant.
	if source := p.copied(name); source.OfTable() {
		if pin := source.Relation.Table.Pin(source.Stored.Name); pin != nil {
			return cell{sql: pin, exact: p.comparesAsStored(p.table.Column(name)), given: true}
		}
	}
	return cell{given: true}
}

// copied returns the column that an INSERT's query names for one of the target's, if each new row has a visible row's
// value of it. Only a column of the query's own FROM clause qualifies, and only if nothing can make it null.
func (p *planner) copied(name string) resolve.Field {
	q := p.write.Rows
	if p.write.Verb != syntax.Insert || q == nil || q.Arms != nil || addsTotals(q) || p.spreadsRow() || p.DependsOnShape() || p.Converted != nil {
		return resolve.Field{}
	}
	block, at := p.Block(q), p.positions([]string{name})[0]
	if at < 0 || at >= len(q.Items) || slices.Contains(p.write.SetInPart, name) {
		return resolve.Field{}
	}
	ref := p.Reference(q.Items[at].Expr)
	if ref == nil || ref.Unsure || !ref.OfTable() || !ref.Stored.ShowsAsStored() || ref.Relation.Block != block || ref.Relation.Nullable {
		return resolve.Field{}
	}
	from, to := ref.Stored, p.table.Column(name)
	integers := from.Class == syntax.Integer && to.Class == syntax.Integer && (p.dialect.CastsAsStored || p.dialect.ComparesAnything)
	if !integers && (from.Type != to.Type || from.Collation != to.Collation) {
		return resolve.Field{}
	}
	// An aggregate of no rows gives one row of nulls.
	if len(q.GroupBy) == 0 && (q.Having != nil || slices.ContainsFunc(q.Exprs(), func(e *syntax.Expr) bool { return e != q.Where && e.Contains(mayAggregate) })) {
		return resolve.Field{}
	}
	return ref.Field
}

func mayAggregate(e *syntax.Expr) bool {
	isCall := e.Kind == syntax.Call || e.Kind == syntax.Builtin
	return e.Query != nil || (isCall && (len(e.Args) > 0 || strings.EqualFold(e.Name, "count")))
}

// addsTotals reports whether a query has rows in which a grouped value is null.
func addsTotals(q *syntax.Query) bool {
	isSet := func(e *syntax.Expr) bool { return e.Kind == syntax.GroupingSet }
	return q.Rollup || slices.ContainsFunc(q.GroupBy, func(e *syntax.Expr) bool { return e.Contains(isSet) })
}
