package clauses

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
	for i := range w.assignments {
		w.assignments[i].columns = parsed.Set[i].Columns
	}
	w.parsed = parsed
	return true
}
