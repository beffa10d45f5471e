package write

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// newRows is what can be known of some columns of the new rows, before they are written.
type newRows struct {
	// queries select the columns under their own names. There are none if some value cannot be known.
	queries []splice.Fragment
	// recipients is set if the queries give only constants. It selects the rows that get them, which may be none.
	recipients splice.Fragment
	// pinned selects, by name, each constant that such a query has for a column which a filter pins. It is tested by itself too.
	pinned []pinnedConstant
	// inexact names the columns whose stored values may differ from what the queries give.
	inexact []string
	// given says that the caller gives one of the columns a value, and empty that every row has a null among them.
	given, empty bool
}

type pinnedConstant struct {
	column string
	query  splice.Fragment
}

// cell is one column of one new row.
type cell struct {
	sql   splice.Fragment // nil if it cannot be known
	text  string          // what tells a constant from others, if it is one
	exact bool
	given bool
	null  bool
	kept  bool // it is the column itself, whose type a conversion could only lose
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

// doubtConstants is for a query that may find other rows than the write does, or none, and so may never test the constants in it.
func (p *planner) doubtConstants(rows *newRows, columns []string, row []cell) {
	for i, name := range columns {
		switch {
		case !row[i].given || slices.Contains(rows.inexact, name):
		case p.table.Pin(name) != nil:
			rows.pinned = append(rows.pinned, pinnedConstant{name, p.selectList(columns[i:i+1], row[i:i+1])})
		default:
			rows.inexact = append(rows.inexact, name)
		}
	}
}

// readsSteadily reports whether the statement's tables show the same rows each time, while the data is the same.
func (p *planner) readsSteadily() bool {
	return !slices.ContainsFunc(p.Tables, func(rel *resolve.Relation) bool { return rel.From.Table.Sampled || rel.Table.RowsMayVary() })
}

// selectList names the cells of a row, and gives each its column's type.
func (p *planner) selectList(columns []string, row []cell) splice.Fragment {
	items := []splice.Fragment{splice.Text("SELECT 1 AS " + syntax.ReservedPrefix + "one")}
	for i, name := range columns {
		value := row[i].sql
		if !row[i].kept {
			value = p.asColumn(name, value)
		}
		items = append(items, slices.Concat(value, splice.Text(" AS "+p.dialect.Quote(name))))
	}
	return splice.Join(items, ", ")
}

func (p *planner) asStored(column string, value splice.Fragment) splice.Fragment {
	c := p.table.Column(column)
	before, after := p.dialect.AsStored(c.Type, c.Collation, c.Class)
	return slices.Concat(splice.Text(before+"("), value, splice.Text(")"+after))
}

// asColumn returns a value that a check compares just as it would the stored column.
func (p *planner) asColumn(column string, value splice.Fragment) splice.Fragment {
	c, stored := p.table.Column(column), p.asStored(column, value)
	if c.Collation == "" || p.dialect.CollatedAsColumn == "" {
		return stored
	}
	return splice.Format(p.dialect.CollatedAsColumn, splice.Text(p.dialect.Quote(c.Name)), splice.Text(p.table.QuotedName), stored)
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
		switch {
		case len(places) == len(listed):
			texts = split(p.Text, places[r])
		case p.layout.set > 0 && p.write.InsertedName == "":
			texts = assigned(p.Text, tokenRange{p.layout.set + 1, p.layout.afterRows})
		}
		for i, name := range columns {
			switch at := positions[i]; {
			case at < 0:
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
	positions := make([]int, len(columns))
	for i, name := range columns {
		isSame := func(other string) bool { return p.dialect.Fold(other) == p.dialect.Fold(name) }
		positions[i] = slices.IndexFunc(p.inserted, isSame)
		// Given twice, it is not known which holds.
		if positions[i] >= 0 && slices.ContainsFunc(p.inserted[positions[i]+1:], isSame) {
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
	if !p.insertsEachKeyAsListed(test.key) {
		return test.rows.queries, test.rows.inexact
	}
	constants := func(row []cell) (key string, all bool) {
		for _, c := range row {
			if c.text == "" || !c.exact {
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

// insertsEachKeyAsListed reports whether a reference that is spelled as a listed row's key is sure to lead to that row.
func (p *planner) insertsEachKeyAsListed(key *catalog.ForeignKey) bool {
	for i, name := range key.Columns {
		from, to := p.table.Column(name), p.table.Column(key.TargetColumns[i])
		if !areAlike(from, to) {
			return false
		}
	}
	q := p.write.Rows
	return q == nil || (q.Limit == nil && q.Offset == nil)
}
