package write

import (
	"cmp"
	"slices"
	"strconv"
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

// fillPins finishes the text of an INSERT's rows. They are stored last, so that the pins are among their columns.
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
	if p.write.InsertedColumns != nil {
		p.aliasPins()
	}
}

// aliasPins lengthens the list of AS new (a, b), which must name every value.
func (p *planner) aliasPins() {
	t, aliases := p.Text, strings.Join(p.pinNames(), ", ")
	opener := t.Find(p.layout.source, "as") + 2
	switch {
	case t.At(opener) != "(":
		p.refuseToFill()
	case p.layout.set > 0:
		p.rewritten.Edits.Insert(t.Tokens[opener].End, splice.Text(aliases+", "))
	default:
		p.appendTo(t.Closer(opener), splice.Text(aliases))
	}
}

// pinNames returns a name for each filled column that no statement can spell.
func (p *planner) pinNames() []string {
	names := make([]string, len(p.filled))
	for i := range names {
		names[i] = syntax.ReservedPrefix + "pin" + strconv.Itoa(i)
	}
	return names
}

func (p *planner) refuseToFill() {
	refuse("This INSERT omits a column that the row filter of %q fixes, and it cannot be filled in here. Give that column too.", p.written())
}

// appendTo adds items to the list that ends before a token.
func (p *planner) appendTo(end int, items splice.Fragment) {
	p.rewritten.Edits.Insert(p.Text.Tokens[end-1].End, splice.Format(", %s ", items))
}

// keptColumns returns the columns that an update sets to what they hold: a filter pins them, and is tested before the write.
func (p *planner) keptColumns() []string {
	if len(p.write.Set) == 0 {
		return nil
	}
	return slices.DeleteFunc(storedNames(p.table, p.write.SetColumns()), func(name string) bool {
		return p.table.Pin(name) == nil || len(p.newRows(p.table.FilterColumns()).inexact) > 0
	})
}
