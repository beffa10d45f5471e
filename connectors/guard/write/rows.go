package write

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// newRows is what can be known of some columns of the new rows, before they are written.
type newRows struct {
	// queries select the columns under their own names. There are none if some value cannot be known.
	queries []splice.Fragment
	// inexact names the columns whose stored values may differ from what the queries give.
	inexact []string
	// given says that the caller gives one of the columns a value, and empty that every row has a null among them.
	given, empty bool
}

// cell is one column of one new row.
type cell struct {
	sql   splice.Fragment // nil if it cannot be known
	text  string          // the constant's own, if it is one
	exact bool
	given bool
	null  bool
}

// rowsPerQuery keeps a check within what any database allows of one UNION.
const rowsPerQuery = 200

func (p *planner) newRows(columns []string) newRows {
	if p.write.Verb == syntax.Update {
		return p.updatedRows(columns)
	}
	if p.spreadsRow() {
		return newRows{inexact: columns, given: slices.ContainsFunc(p.positions(columns), func(at int) bool { return at >= 0 })}
	}
	if p.write.Rows == nil || p.write.Rows.Rows != nil {
		return p.listedRows(columns, p.listedCells(columns))
	}
	return p.selectedRows(columns)
}

// spreadsRow reports whether one of an INSERT's values stands for several, as (x).* does, so that positions mean nothing.
func (p *planner) spreadsRow() bool {
	q := p.write.Rows
	if q == nil {
		return false
	}
	isFields := func(e *syntax.Expr) bool { return e.Kind == syntax.Field && e.Name == "" }
	return slices.ContainsFunc(p.Operations, isFields) || slices.ContainsFunc(p.Names, isFields) ||
		slices.ContainsFunc(slices.Concat(q.Rows...), func(e *syntax.Expr) bool { return e.Kind == syntax.Star })
}

// describe sums rows up, and reports whether every cell of them is known.
func describe(columns []string, rows ...[]cell) (summary newRows, known bool) {
	summary.empty, known = true, true
	for _, row := range rows {
		hasNull := slices.ContainsFunc(row, func(c cell) bool { return c.null })
		summary.empty = summary.empty && hasNull
		for i, c := range row {
			summary.given = summary.given || (c.given && !hasNull)
			known = known && c.sql != nil
			if !c.exact && !slices.Contains(summary.inexact, columns[i]) {
				summary.inexact = append(summary.inexact, columns[i])
			}
		}
	}
	if !known {
		summary.inexact = columns
	}
	return summary, known
}

// selectList names the cells of a row, and gives each its column's type.
func (p *planner) selectList(columns []string, row []cell) splice.Fragment {
	items := []splice.Fragment{splice.Text("SELECT 1 AS " + syntax.ReservedPrefix + "one")}
	for i, name := range columns {
		items = append(items, slices.Concat(p.asStored(name, row[i].sql), splice.Text(" AS "+p.dialect.Quote(name))))
	}
	return splice.Join(items, ", ")
}

func (p *planner) asStored(column string, value splice.Fragment) splice.Fragment {
	c := p.table.Column(column)
	before, after := p.dialect.AsStored(c.Type, c.Collation, c.Class)
	return slices.Concat(splice.Text(before+"("), value, splice.Text(")"+after))
}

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
	case p.meetsSameRows():
	case !slices.ContainsFunc(row, func(c cell) bool { return !c.given || !c.exact }): // all are constants
		rows.queries = []splice.Fragment{p.selectList(columns, row)}
		return rows
	default:
		rows.inexact = columns
	}
	ref := p.write.Target.Table
	from := splice.Text(ref.Prefix + p.table.QuotedName + ref.Suffix + " AS " + p.rowName())
	if at.from < at.where {
		from = splice.Format("%s, %s", p.tokens(at.from+1, at.where), from)
	}
	// With a LIMIT, this tests more rows than will change.
	query := splice.Format("%s FROM %s WHERE %s"+p.dialect.Barrier, p.selectList(columns, row), from, where)
	rows.queries = []splice.Fragment{query}
	return rows
}

// meetsSameRows reports whether an UPDATE's WHERE is sure to find the same rows each time, as one with random() is not.
func (p *planner) meetsSameRows() bool {
	isTable := func(rel *resolve.Relation) bool {
		return rel.Table != nil && !rel.Table.View && !rel.From.Table.Sampled
	}
	isPlain := func(c resolve.Condition) bool {
		_, joins := p.analysis.Joins[c.Expr]
		return joins || p.analysis.Tests[c.Expr] != nil
	}
	return !slices.ContainsFunc(p.Top.Relations, func(rel *resolve.Relation) bool { return rel.From != nil && !isTable(rel) }) &&
		!slices.ContainsFunc(p.Top.Conditions, func(c resolve.Condition) bool { return !isPlain(c) })
}

func (p *planner) updatedCell(name string, values []tokenRange) cell {
	if !catalog.HasName(p.table.ChangedWith(p.write.SetColumns()), name) {
		return cell{sql: p.column(name).Named(p.rowName()), exact: true}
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
	return found
}

// listedCells returns the rows of VALUES, of INSERT … SET and of DEFAULT VALUES.
func (p *planner) listedCells(columns []string) [][]cell {
	listed := [][]*syntax.Expr{nil}
	if p.write.Rows != nil {
		listed = p.write.Rows.Rows
	}
	places := p.layout.valueRows(p.Text)
	positions := p.positions(columns)
	rows := make([][]cell, len(listed))
	for r, exprs := range listed {
		var texts []tokenRange
		if len(places) == len(listed) {
			texts = split(p.Text, places[r])
		}
		for i, name := range columns {
			switch at := positions[i]; {
			case at < 0 || at >= len(exprs):
				rows[r] = append(rows[r], p.omittedCell(name))
			case len(texts) == len(exprs):
				rows[r] = append(rows[r], p.cellOf(name, exprs[at], texts[at]))
			default:
				rows[r] = append(rows[r], p.cellOf(name, exprs[at], tokenRange{}))
			}
		}
	}
	return rows
}

// positions returns where each column stands among an INSERT's values, or -1.
func (p *planner) positions(columns []string) []int {
	inserted := storedNames(p.table, resolve.InsertedColumns(p.write, p.table))
	positions := make([]int, len(columns))
	for i, name := range columns {
		positions[i] = slices.IndexFunc(inserted, func(other string) bool { return strings.EqualFold(other, name) })
		// Given twice, it is not known which holds.
		if positions[i] >= 0 && catalog.HasName(inserted[positions[i]+1:], name) {
			refuse("The column %q is given twice. Give it once.", name)
		}
	}
	return positions
}

func (p *planner) listedRows(columns []string, cells [][]cell) newRows {
	rows, known := describe(columns, cells...)
	if !known {
		return rows
	}
	var selects []splice.Fragment
	seen := map[string]bool{}
	for _, row := range cells {
		sql := p.selectList(columns, row)
		rendered := p.values.Query(sql)
		if key := fmt.Sprint(rendered.Text, rendered.Args); !seen[key] {
			seen[key] = true
			selects = append(selects, sql)
		}
	}
	for chunk := range slices.Chunk(selects, rowsPerQuery) {
		rows.queries = append(rows.queries, splice.Join(chunk, " UNION ALL "))
	}
	return rows
}

// withoutOwnKeys is for a table that refers to itself. It leaves out the rows that refer to a row of the same INSERT.
func (p *planner) withoutOwnKeys(test rowTest) (queries []splice.Fragment, inexact []string) {
	if p.write.Rows != nil && p.write.Rows.Rows == nil {
		return nil, test.columns
	}
	constants := func(row []cell) (key string, all bool) {
		for _, c := range row {
			if c.text == "" {
				return "", false
			}
			key += strconv.Quote(c.text)
		}
		return key, true
	}
	inserted := map[string]bool{}
	for _, row := range p.listedCells(test.key.TargetColumns) {
		key, all := constants(row)
		inserted[key] = all
	}
	rest := slices.DeleteFunc(p.listedCells(test.columns), func(row []cell) bool {
		key, all := constants(row)
		return all && inserted[key]
	})
	rows := p.listedRows(test.columns, rest)
	return rows.queries, rows.inexact
}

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
	default:
		rows.queries = []splice.Fragment{splice.Format("%s %s FROM "+sourceAlias, p.withSource(), p.selectList(columns, row))}
	}
	return rows
}

// withSource returns a WITH clause that names an INSERT's query, and its columns by their positions.
func (p *planner) withSource() splice.Fragment {
	width := len(resolve.InsertedColumns(p.write, p.table))
	if result := p.Block(p.write.Rows).Result; !result.Open {
		width = len(result.Columns)
	}
	names := make([]string, width)
	for i := range names {
		names[i] = sourceColumn(i)
	}
	return splice.Format("WITH "+sourceAlias+" ("+strings.Join(names, ", ")+") AS (%s)", p.tokens(p.layout.source, p.layout.afterRows))
}

func (p *planner) selectedCell(name string, at int) cell {
	q := p.write.Rows
	result := p.Block(q).Result
	if at < 0 || (at >= len(result.Columns) && !result.Open) {
		return p.omittedCell(name)
	}
	hasStar := slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Expr.Kind == syntax.Star })
	if at < len(q.Items) && !hasStar && !addsTotals(q) {
		if c := p.cellOf(name, q.Items[at].Expr, tokenRange{}); c.exact {
			return c
		}
	}
	// A column that its own table's filter pins is that constant.
	if source := p.copied(name); source.OfTable() {
		if pin := source.Relation.Table.Pin(source.Stored.Name); pin != nil {
			return cell{sql: pin, exact: true, given: true}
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
	if at < 0 || at >= len(q.Items) {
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
