package clauses

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Inserted returns the columns that an INSERT gives values for, in order.
func (w *Write) Inserted(table *catalog.Table) []string {
	givesNone := len(w.rows) > 0 && len(w.rows[0]) == 0
	if w.Verb != "insert" || w.listed != nil || givesNone {
		return w.listed
	}
	return table.Unlisted()
}

// Assigned returns the columns that an UPDATE or an upsert sets.
func (w *Write) Assigned() (columns []string) {
	for _, a := range w.assignments {
		columns = append(columns, a.columns...)
	}
	return columns
}

// Pinned returns the number or placeholder that an UPDATE or a DELETE requires a column to equal, if its WHERE starts so.
func (w *Write) Pinned(column string) (value syntax.Token, ok bool) {
	t := w.text
	if w.Verb == "insert" || !w.joined.empty() || w.find(w.where.first, w.where.end, "or", "xor", "|") < w.where.end {
		return value, false
	}
	name := t.NameEnd(w.where.first)
	isValue := t.Kind(name+2) == syntax.NumberToken || t.Kind(name+2) == syntax.ParamToken
	endsThere := name+3 == w.where.end || t.Is(name+3, "and")
	if t.Name(name) != column || !t.Is(name+1, "=") || !isValue || !endsThere {
		return value, false
	}
	return t.Tokens[name+2], true
}

// indexOfName prefers the same spelling, since a Postgres table may have both v and "V".
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// StoredTokens returns the strings and placeholders of a write whose values may end up in a row:
// all but those that only choose rows or shape the reply.
func StoredTokens(t *syntax.Text) (stored []syntax.Token) {
	for i := 0; i < len(t.Tokens); i++ {
		if t.Is(i, "where", "having", "returning") {
			i = t.Find(i+1, "union", "intersect", "except", "on", "do")
		} else if kind := t.Kind(i); kind == syntax.StringToken || kind == syntax.ParamToken {
			stored = append(stored, t.Tokens[i])
		}
	}
	return stored
}
