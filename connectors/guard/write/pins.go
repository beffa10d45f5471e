package write

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// An INSERT that omits a column which a filter pins gets it filled in.

func (p *planner) omittedPins() []string {
	listsColumns := len(p.write.Columns) > 0 || p.write.Rows == nil
	if p.write.Verb != syntax.Insert || !listsColumns {
		return nil
	}
	given := storedNames(p.table, p.write.Columns)
	return slices.DeleteFunc(p.table.FilterColumns(), func(name string) bool {
		c := p.table.Column(name)
		return p.table.Pin(name) == nil || c.Computed() || c.Fresh || c.Pseudo || slices.Contains(given, name)
	})
}

func (p *planner) fillPins() {
	if len(p.filled) == 0 {
		return
	}
	var names, values, assignments []splice.Fragment
	for _, name := range p.filled {
		quoted, value := splice.Text(p.dialect.Quote(name)), p.asStored(name, p.table.Pin(name))
		names, values = append(names, quoted), append(values, value)
		assignments = append(assignments, splice.Format("%s = %s", quoted, value))
	}
	t, at, edits := p.Text, p.layout, p.rewritten.Edits
	nameList, valueList := splice.Join(names, ", "), splice.Join(values, ", ")
	switch {
	case p.write.Rows == nil:
		edits.Replace(t.Range(cmp.Or(at.list, at.source), at.afterRows-1), splice.Format(" (%s) VALUES (%s) ", nameList, valueList))
	case at.set > 0:
		edits.Insert(t.Tokens[at.set].End, splice.Format(" %s, ", splice.Join(assignments, ", ")))
	default:
		p.appendTo(t.Closer(at.list), nameList)
		for _, end := range p.rowEnds() {
			p.appendTo(end, valueList)
		}
	}
}

// appendTo adds items to the list that ends before a token.
func (p *planner) appendTo(end int, items splice.Fragment) {
	p.rewritten.Edits.Insert(p.Text.Tokens[end-1].End, splice.Format(", %s ", items))
}

var afterSelectList = strings.Fields("from where group having window order limit offset fetch union except intersect")

// rowEnds returns the token after each list of values that makes a new row: a row of VALUES, or a select list.
func (p *planner) rowEnds() []int {
	t, at := p.Text, p.layout
	var ends []int
	for _, row := range at.valueRows(t) {
		ends = append(ends, row.end)
	}
	want := len(p.write.Rows.Rows)
	if want == 0 {
		want = countArms(p.write.Rows)
		for i := t.Find(at.source, "select"); i < at.afterRows; i = t.Find(i+1, "select") {
			ends = append(ends, min(selectListEnd(t, i), at.afterRows))
		}
	}
	if len(ends) != want {
		refuse("This INSERT omits a column that the row filter of %q fixes. It is filled in only after a plain VALUES or SELECT, with no brackets around it.", p.written())
	}
	return ends
}

func selectListEnd(t *syntax.Text, i int) int {
	end := t.Find(i, afterSelectList...)
	for t.Is(end-1, "distinct", "within") { // IS DISTINCT FROM, WITHIN GROUP
		end = t.Find(end+1, afterSelectList...)
	}
	return end
}

func countArms(q *syntax.Query) int {
	arms := 0
	for _, arm := range q.Arms {
		arms += countArms(arm)
	}
	return max(arms, 1)
}
