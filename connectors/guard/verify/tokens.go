package verify

// The rest of this package reads the tree of the parser that the stages use too. This goes by the tokens,
// so that a subquery which that parser drops, or a keyword which it takes for a name, cannot bring in a table.

// clause is how far a level of brackets has come.
type clause int

const (
	noQuery clause = iota
	selectList
	afterFrom
)

// requireTablesMet checks that wherever a keyword announces a table, the walk of the tree has met one.
func (r *reader) requireTablesMet(tested bool) {
	t := r.text
	levels := []clause{noQuery}
	for i := 0; i < len(t.Tokens); i++ {
		current := &levels[len(levels)-1]
		switch {
		case t.At(i) == "(":
			levels = append(levels, noQuery)
		case t.At(i) == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case t.Is(i, "select"):
			*current = selectList
		case t.Is(i-1, "as", "for"): // a label, or an index hint
		case tested && len(levels) == 1 && t.Is(i, "returning"): // its first item is the guard's own, and is not walked
			i = t.Find(i+1, ",")
		case t.Is(i, "from") && *current == selectList && !r.isOperatorsFrom(i):
			*current = afterFrom
			r.requireTableAt(i + 1)
		case t.Is(i, "join", "table"), t.Is(i, "straight_join") && *current != selectList:
			r.requireTableAt(i + 1)
		}
	}
}

// isOperatorsFrom reports whether a FROM is that of IS DISTINCT FROM, or of nth_value(…) FROM FIRST OVER.
func (r *reader) isOperatorsFrom(i int) bool {
	t := r.text
	return t.Is(i-1, "distinct") || (t.Is(i+1, "first") && t.Is(i+2, "over", "respect"))
}

func (r *reader) requireTableAt(i int) {
	t := r.text
	for t.Is(i, "(", "lateral") && !r.met[i] {
		i++
	}
	isFunction := t.At(t.NameEnd(i)+1) == "(" || (t.Is(i, "rows") && t.Is(i+1, "from"))
	require(r.met[i] || isFunction || t.Is(i, "select", "with", "values", "dual"), "the text names a table where the parser saw none")
}
