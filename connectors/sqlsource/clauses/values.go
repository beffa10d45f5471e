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
	var all []string
	for _, c := range table.Columns {
		if !c.Implicit {
			all = append(all, c.Name)
		}
	}
	return all
}

// Assigned returns the columns that an UPDATE or an upsert sets.
func (w *Write) Assigned() (columns []string) {
	for _, a := range w.assignments {
		columns = append(columns, a.columns...)
	}
	return columns
}

// Origin is where the value that a write gives a column comes from.
type Origin uint8

const (
	// Fixed is a value that the call spells out, or that the database fills in.
	Fixed Origin = iota
	// Computed is a value that may depend on data, and is the same while the data is.
	Computed
	// Fresh is a value that is new at each run: it uses the time, a random UUID, or an id that the call generated.
	Fresh
)

var freshWords = syntax.Set(`now current_timestamp current_date current_time localtime localtimestamp transaction_timestamp
	statement_timestamp clock_timestamp utc_timestamp utc_date utc_time curdate curtime sysdate 'now' 'today'
	gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 uuid`)

// freshWithoutArguments are functions that give the present time unless they are given another.
var freshWithoutArguments = syntax.Set("unix_timestamp unixepoch datetime date time julianday")

// OriginOf says where a column's new values come from. isFresh says which parameters hold a generated id.
func (w *Write) OriginOf(column string, table *catalog.Table, isFresh func(param int) bool) Origin {
	var values []span
	for _, a := range w.assignments {
		if catalog.HasName(a.columns, column) {
			values = append(values, a.value)
		}
	}
	origin := Fixed
	if i := indexOfName(w.Inserted(table), column); i >= 0 {
		if w.rows == nil {
			origin = Computed
		}
		for _, row := range w.rows {
			values = append(values, row[min(i, len(row)):min(i+1, len(row))]...)
		}
	}
	readsOtherRows := false
	for _, value := range values {
		for i := value.first; i < value.end; i++ {
			origin = max(origin, w.originOfToken(i, isFresh))
			readsOtherRows = readsOtherRows || w.text.Is(i, "select")
		}
	}
	if readsOtherRows { // which could change unseen under the cover of a fresh value
		return Computed
	}
	return origin
}

func (w *Write) originOfToken(i int, isFresh func(param int) bool) Origin {
	t := w.text
	word := strings.ToLower(t.At(i))
	isCall := t.Is(i+1, "(")
	// Without this, a column named uuid or now would count.
	isKeyword := strings.HasPrefix(word, "current_") || strings.HasPrefix(word, "local") || strings.HasPrefix(word, "utc_")
	switch kind := t.Kind(i); {
	case kind == syntax.ParamToken && isFresh(int(t.Tokens[i].Param)):
		return Fresh
	case freshWords[word] && (isCall || isKeyword || kind == syntax.StringToken):
		return Fresh
	case freshWithoutArguments[word] && isCall && t.Is(i+2, ")"):
		return Fresh
	case kind == syntax.QuotedToken, kind == syntax.WordToken && !t.Is(i, "null", "default", "true", "false"):
		return Computed
	}
	return Fixed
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

func indexOfName(names []string, name string) int {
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
