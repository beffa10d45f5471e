package plain

import (
	"cmp"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Where a parameter has one type wherever it stands, any of its places may be the one that gives it. Another type
// could round it, cut it short or bring a collation. So it is a value only if all of its places give it the same.

// paramUse is what the places of one parameter have in common.
type paramUse struct {
	places int
	family string // of the type that each gives it; empty if they differ, or one is not understood
}

// typedByItsPlace reports whether a parameter surely has the type that it would have if it stood only here.
func (l *language) typedByItsPlace(e *syntax.Expr) bool {
	if !l.dialect.ConvertsBeforeReading {
		return true
	}
	use := l.use(e)
	return use.places <= 1 || use.family != ""
}

func (l *language) use(e *syntax.Expr) paramUse {
	if l.uses == nil {
		l.countUses()
	}
	return l.uses[l.Text.ParamAt(e.Pos)]
}

func (l *language) countUses() {
	l.uses = map[int]paramUse{}
	families := l.familiesByPlace()
	for _, token := range l.Text.Tokens {
		if token.Kind != syntax.ParamToken || families[token.Start] == noType {
			continue
		}
		use, family := l.uses[int(token.Param)], families[token.Start]
		if use.places > 0 && use.family != family {
			family = ""
		}
		l.uses[int(token.Param)] = paramUse{use.places + 1, family}
	}
}

// noType is the family of a place that takes a parameter of any type, and gives it none.
const noType = " "

// places gives, by a parameter's offset in the text, the family of the type that it would take there.
type places map[int]string

func (p places) note(e *syntax.Expr, family string) {
	if e.Kind == syntax.Param {
		p[e.Pos] = family
	}
}

// familiesByPlace lists the places that are understood. A list of several values is none, since they type each other.
func (l *language) familiesByPlace() places {
	found, text := places{}, l.dialect.TypeFamily("text")
	for _, e := range l.Operations {
		switch {
		case l.Calls.RunsUserCode(e):
		case e.Kind == syntax.Compare && e.Name == "= ANY":
			if family := l.familyOf(e.Args[0], e); family != "" {
				found.note(e.Args[1], family+"[]")
			}
		case e.Kind == syntax.Compare && e.Name == "BETWEEN":
			found.note(e.Args[1], l.familyOf(e.Args[0], e))
			found.note(e.Args[2], l.familyOf(e.Args[0], e))
		case e.Kind == syntax.Compare && syntax.Mirrored[e.Name] != "" && e.Args[0].Kind == syntax.Param:
			found.note(e.Args[0], l.familyOf(e.Args[1], e))
		case e.Kind == syntax.Compare && len(e.Args) == 2:
			found.note(e.Args[1], l.familyOf(e.Args[0], e))
		case e.Kind == syntax.Like && l.familyOf(e.Args[0], e) == text:
			found.note(e.Args[1], text)
		case l.foldsCase(e):
			found.note(e.Args[0], text)
		case e.Kind == syntax.Cast && e.SQL != "":
			found.note(e.Args[0], l.dialect.TypeFamily(strings.TrimPrefix(e.SQL, l.dialect.BuiltinSchema+".")))
		case e.Kind == syntax.Is && e.Name == "NULL":
			found.note(e.Args[0], noType)
		}
	}
	if write := l.Tree.Write; write != nil {
		l.noteWritten(write, found)
	}
	return found
}

// familyOf returns the family of one side of a comparison, or nothing if that is unknown.
func (l *language) familyOf(side, comparison *syntax.Expr) string {
	if l.foldsCase(side) && l.column(side.Args[0]).OfTable() && l.column(side.Args[0]).Class == syntax.String {
		return l.dialect.TypeFamily("text")
	}
	f := l.column(side)
	if !f.OfTable() || (!f.Stored.ShowsAsStored() && !l.IsLookup(comparison)) {
		return ""
	}
	return l.dialect.TypeFamily(cmp.Or(f.Stored.BaseType, f.Stored.Type))
}

// noteWritten notes the parameters that are a column's whole value. They take its very type, even if that is a domain.
func (l *language) noteWritten(write *syntax.Write, found places) {
	give := func(column string, e *syntax.Expr) {
		if c := l.Target.Table.Column(column); c != nil && !catalog.HasName(write.SetInPart, column) {
			found.note(e, l.dialect.TypeFamily(c.Type))
		}
	}
	for _, assignment := range write.Set {
		give(assignment.Columns[0], assignment.Value)
	}
	columns := resolve.InsertedColumns(write, l.Target.Table)
	for _, row := range rowsTypedByColumns(write.Rows) {
		for i, e := range row[:min(len(row), len(columns))] {
			if e.Kind == syntax.Star || e.Kind == syntax.Field { // it may stand for several
				break
			}
			give(columns[i], e)
		}
	}
}

// rowsTypedByColumns returns the rows of an INSERT, unless some clause types their values before they reach the columns.
func rowsTypedByColumns(q *syntax.Query) [][]*syntax.Expr {
	switch {
	case q == nil || q.Distinct || len(q.OrderBy)+len(q.GroupBy)+len(q.DistinctOn) > 0:
		return nil
	case q.Rows != nil && q.With.CTEs == nil && q.Limit == nil && q.Offset == nil:
		return q.Rows
	}
	var row []*syntax.Expr
	for _, item := range q.Items {
		row = append(row, item.Expr)
	}
	return [][]*syntax.Expr{row}
}
