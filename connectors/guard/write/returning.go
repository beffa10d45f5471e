package write

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"

// spellOutReturning makes RETURNING show of the target just what a SELECT would.
func (p *planner) spellOutReturning() {
	for _, item := range p.Returned {
		span := p.Text.NameSpan(item.Expr.Pos)
		first, next := p.Text.Index(span.Start), p.Text.Index(span.End)
		for p.Text.Is(next, ")") { // (x) has the name of x
			first, next = first-1, next+1
			span = p.Text.Range(first, next-1)
		}
		hasAlias := !p.Text.Is(next, ",", "")
		var list []splice.Fragment
		for _, f := range item.Fields {
			if f.Column == nil { // a table of the FROM clause
				list = append(list, splice.Text(p.dialect.Quote(f.Relation.Name)+".*"))
				continue
			}
			shown := f.Stored.SQL(p.dialect).Named(p.returnedRowName())
			if !hasAlias {
				shown = append(shown, splice.Piece{Text: " AS " + p.dialect.Quote(f.Name)})
			}
			list = append(list, shown)
		}
		p.rewritten.Edits.Replace(span, splice.Format(" %s ", splice.Join(list, ", ")))
	}
}

// returnedRowName returns the name that RETURNING has for the target's row, whether or not the statement has that clause.
func (p *planner) returnedRowName() string {
	if p.dialect.ReturningSeesOnlyTarget {
		return p.dialect.Quote(p.table.Name.Table)
	}
	return p.rowName()
}
