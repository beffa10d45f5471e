package write

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The checks find an INSERT's values by their positions. So the final text names the column of each position,
// and the database refuses the rows if they are not as wide as the guard took them to be.

// insertedColumns returns the column of each of an INSERT's values.
func (p *planner) insertedColumns() []string {
	if p.write.Verb != syntax.Insert {
		return nil
	}
	columns := storedNames(p.table, resolve.InsertedColumns(p.write, p.table))
	widths := p.rowWidths()
	if len(p.write.Columns) == 0 && widths != nil && (widths[0] == 0 || p.dialect.TakesShortRows) {
		columns = columns[:min(widths[0], len(columns))]
	}
	for _, width := range widths {
		if width != len(columns) {
			refuse("This INSERT has %d values for %d columns of %q. Name the columns, and give each row one value for each.", width, len(columns), p.written())
		}
	}
	return columns
}

// rowWidths returns how many values each listed row has, or each row of the query. It is nil if only the database can tell.
func (p *planner) rowWidths() (widths []int) {
	q := p.write.Rows
	if q == nil || p.spreadsRow() {
		return nil
	}
	for _, row := range q.Rows {
		widths = append(widths, len(row))
	}
	if widths != nil {
		return widths
	}
	if result := p.Block(q).Result; !result.Open {
		return []int{len(result.Columns)}
	}
	if items := armsOf(q)[0].Items; len(items) > 0 && !hasStar(items) {
		return []int{len(items)}
	}
	return nil
}

func hasStar(items []syntax.Item) bool {
	return slices.ContainsFunc(items, func(item syntax.Item) bool { return item.Expr.Kind == syntax.Star })
}

// spellColumns gives a column list to an INSERT that has values and no list.
func (p *planner) spellColumns() {
	if len(p.write.Columns) > 0 || len(p.inserted) == 0 {
		return
	}
	// No list would fit. Nothing is then assumed of any value, nor that any column is left out.
	if p.dialect.TakesShortRows && p.rowWidths() == nil {
		return
	}
	var names []splice.Fragment
	for _, name := range p.inserted {
		names = append(names, splice.Text(p.dialect.Quote(name)))
	}
	list, at := splice.Join(names, ", "), p.layout
	if at.list > 0 { // an empty one
		p.rewritten.Edits.Insert(p.Text.Tokens[at.list].End, list)
		return
	}
	p.rewritten.Edits.Insert(p.Text.Tokens[at.afterTarget-1].End, splice.Format(" (%s) ", list))
}
