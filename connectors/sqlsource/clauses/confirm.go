package clauses

import "slices"

// Confirm reports whether the parser finds the same layout, and then takes its names for the columns.
// Tokens alone cannot tell those: a name may be escaped, folded, cut short or written as a string, and a keyword may be a name.
func (w *Write) Confirm() bool {
	tree, err := w.dialect.ParseText(w.text)
	if err != nil || tree.Write == nil {
		return false
	}
	parsed := tree.Write
	if w.Verb != parsed.Verb || len(w.listed) != len(parsed.Columns) || len(w.assignments) != len(parsed.Set) {
		return false
	}
	if len(parsed.From) == 0 && !w.joined.empty() { // MySQL's DELETE FROM x USING t AS x
		w.readTarget(w.joined)
		w.joined = span{}
	}
	copy(w.listed, parsed.Columns)
	var assignments []assignment
	for i, a := range w.assignments {
		a.columns = parsed.Set[i].Columns
		assignments = append(assignments, w.takeApart(a)...)
	}
	w.assignments, w.skipsConflicts = assignments, parsed.SkipsConflicts
	return true
}

// takeApart makes a = 1 and b = 2 of (a, b) = (1, 2).
func (w *Write) takeApart(a assignment) []assignment {
	t, open := w.text, a.value.first
	if t.Is(open, "row") {
		open++
	}
	isRow := t.Is(open, "(") && t.Closer(open) == a.value.end-1 && !t.Is(open+1, "select", "with", "values", "table", "(")
	if len(a.columns) == 1 || !isRow {
		return []assignment{a}
	}
	values := w.split(w.inside(open))
	if len(values) != len(a.columns) || slices.ContainsFunc(values, func(value span) bool { return t.Is(value.end-1, "*") }) {
		return []assignment{a}
	}
	single := make([]assignment, len(values))
	for i, value := range values {
		single[i] = assignment{a.columns[i : i+1], value}
	}
	return single
}
