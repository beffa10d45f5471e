package write

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// layout gives the tokens at which a write's clauses start. An absent clause starts where the next does.
type layout struct {
	verb        int
	afterTarget int // and its alias, in an INSERT
	list        int // the bracket before an INSERT's columns, or 0
	source      int // of an INSERT's rows
	afterRows   int
	set         int // the keyword, in an UPDATE or in INSERT … SET
	from        int // the keyword
	where       int // the keyword
	afterWhere  int
	limit       int // the keyword
	returning   int // the keyword
}

// tokenRange runs from one token up to another.
type tokenRange struct{ first, end int }

func layoutOf(t *syntax.Text, w *syntax.Write) layout {
	at := layout{verb: t.Find(0, w.Verb), returning: len(t.Tokens)}
	afterTarget := t.Index(w.Target.Table.Span.End)
	if len(w.Returning) > 0 {
		at.returning = findKeyword(t, afterTarget, "returning")
	}
	if w.Verb == syntax.Insert {
		at.locateRows(t, w, afterTarget)
		return at
	}
	at.where = t.Find(afterTarget, "where")
	at.afterWhere = min(t.Find(at.where+1, "order", "limit"), at.returning)
	at.limit = min(t.Find(at.afterWhere, "limit"), at.returning)
	at.set, at.from = t.Find(afterTarget, "set"), at.where
	if w.Verb == syntax.Update && len(w.From) > 0 {
		at.from = t.Find(at.set, "from")
		for t.Is(at.from-1, "distinct") {
			at.from = t.Find(at.from+1, "from")
		}
	}
	return at
}

func (at *layout) locateRows(t *syntax.Text, w *syntax.Write, i int) {
	if w.Target.Alias != "" {
		i = t.NameEnd(i+1) + 1
	}
	at.afterTarget = i
	if t.At(i) == "(" && (len(w.Columns) > 0 || t.At(i+1) == ")") {
		at.list = i
		i = t.Closer(i) + 1
	}
	if t.Is(i, "overriding") {
		i += 3
	}
	if t.Is(i, "set") {
		at.set = i
	}
	at.source = i
	at.afterRows = t.Find(i, "on")
	for t.Is(at.afterRows, "on") && !startsUpsert(t, at.afterRows+1) {
		at.afterRows = t.Find(at.afterRows+1, "on")
	}
	at.afterRows = min(at.afterRows, at.returning)
}

func startsUpsert(t *syntax.Text, i int) bool {
	if t.Is(i, "duplicate") {
		return t.Is(i+1, "key")
	}
	namesConstraint := t.Is(i+1, "on") && t.Is(i+2, "constraint")
	return t.Is(i, "conflict") && (t.Is(i+1, "(", "do") || namesConstraint)
}

// findKeyword is Text.Find, but passes over a word that follows AS, which is a name.
func findKeyword(t *syntax.Text, i int, keywords ...string) int {
	i = t.Find(i, keywords...)
	for t.Is(i-1, "as") && t.Is(i, keywords...) {
		i = t.Find(i+1, keywords...)
	}
	return i
}

// split parts a range at its commas.
func split(t *syntax.Text, all tokenRange) []tokenRange {
	var parts []tokenRange
	for first := all.first; first < all.end; {
		end := min(t.Find(first, ","), all.end)
		parts = append(parts, tokenRange{first, end})
		first = end + 1
	}
	return parts
}

// inside returns what the bracket at a token holds.
func inside(t *syntax.Text, opener int) tokenRange { return tokenRange{opener + 1, t.Closer(opener)} }

// assigned returns what follows the equals sign of each assignment in a range.
func assigned(t *syntax.Text, all tokenRange) []tokenRange {
	values := split(t, all)
	for i := range values {
		values[i].first = t.Find(values[i].first, "=") + 1
	}
	return values
}

// valueRows returns what each row of an INSERT's VALUES holds, or nil if it is written in any other way.
func (at layout) valueRows(t *syntax.Text) []tokenRange {
	if !t.Is(at.source, "values", "value") {
		return nil
	}
	var rows []tokenRange
	for _, row := range split(t, tokenRange{at.source + 1, at.afterRows}) {
		if t.Is(row.first, "row") {
			row.first++
		}
		if t.At(row.first) != "(" {
			return nil
		}
		rows = append(rows, inside(t, row.first))
	}
	return rows
}
