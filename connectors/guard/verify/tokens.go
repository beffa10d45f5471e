package verify

// The rest of this package reads the tree of the parser that the stages use too. This goes by the tokens,
// so that a subquery which that parser drops, or a keyword which it takes for a name, cannot bring in a table.

// clause is where a level of brackets stands.
type clause int

const (
	elsewhere clause = iota
	selectList
	fromList
)

// requireTablesMet checks that wherever the text announces a table, the walk of the tree has met one.
func (r *reader) requireTablesMet(tested bool) {
	t := r.text
	levels := []clause{elsewhere}
	announced := false
	for i := 0; i < len(t.Tokens); i++ {
		last := len(levels) - 1
		switch {
		case t.Is(i, "(") && announced:
			levels = append(levels, fromList)
		case t.Is(i, "(", "["):
			levels = append(levels, elsewhere)
		case t.Is(i, ")", "]") && last > 0:
			levels = levels[:last]
		case tested && last == 0 && t.Is(i, "returning"): // its first item is the guard's own, and is not walked
			levels[last] = elsewhere
			i = t.Find(i+1, ",")
		case announced && !r.met[i] && (t.Is(i, "lateral", "{") || t.Is(i-1, "{")):
		case announced && t.Is(i, "with"):
			levels[last], announced = elsewhere, false
		default:
			require(!announced || r.met[i] || r.startsNoTable(i), "the text names a table where the parser saw none")
			levels[last], announced = r.after(i, levels[last])
		}
	}
}

// after returns the clause that goes on after a token, and whether a table comes next.
func (r *reader) after(i int, current clause) (next clause, announces bool) {
	t := r.text
	switch {
	case t.Is(i, "select"):
		return selectList, false
	case t.Is(i-1, "as", "for"): // a label, or an index hint
		return current, false
	case t.Is(i, "from") && current == selectList && !r.isOperatorsFrom(i):
		return fromList, true
	case r.endsFrom(i) && current == fromList:
		return elsewhere, false
	}
	return current, t.Is(i, "join", "table") || (t.Is(i, ",", "straight_join") && current == fromList)
}

// isOperatorsFrom reports whether a FROM is that of IS DISTINCT FROM, or of nth_value(…) FROM FIRST OVER.
func (r *reader) isOperatorsFrom(i int) bool {
	t := r.text
	return t.Is(i-1, "distinct") || (t.Is(i+1, "first") && t.Is(i+2, "over", "respect"))
}

// endsFrom reports whether a token starts a later clause that may have commas.
func (r *reader) endsFrom(i int) bool {
	t := r.text
	isWindow := t.Is(i, "window") && t.Is(i+2, "as") && t.Is(i+3, "(")
	return t.Is(i, "where", "group", "order", "limit", "values", "update") || isWindow || (r.dialect.Returning && t.Is(i, "returning"))
}

// startsNoTable reports whether a part of FROM is a query or a function.
func (r *reader) startsNoTable(i int) bool {
	t := r.text
	isCall := t.At(t.NameEnd(i)+1) == "(" || (t.Is(i, "rows") && t.Is(i+1, "from"))
	return isCall || t.Is(i, "select", "values", "dual", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")
}
