// Package clauses finds the parts of an INSERT, UPDATE or DELETE among its tokens, and builds other statements from them:
// the SELECT of the rows that it would meet, or the same write with a longer RETURNING list.
//
// It decides nothing about access. The guard judges every statement made here as if the caller had sent it.
package clauses

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Write is the layout of a write that the dialect's parser has accepted.
type Write struct {
	text    *syntax.Text
	dialect *syntax.Dialect
	parsed  *syntax.Write // once the layout is confirmed

	// Values are those of its parameters.
	Values []schema.Scalar

	Verb     string
	with     span
	target   span   // the table, with its alias and hints
	table    span   // its name alone
	fullName string // the catalog's, which no CTE can answer to
	name     string // by which the statement refers to the table, as written
	alias    bool   // that name is an alias which follows the target, as in an INSERT

	// Of an INSERT.
	listed []string // its columns, if it names them
	rows   [][]span // the values of each row
	query  span     // empty for VALUES
	Upsert bool

	assignments []assignment // of an UPDATE or an upsert

	// Of an UPDATE or a DELETE, each without its keyword.
	joined, where, order, limit span

	returning int // its keyword, or the end
}

// assignment sets one column, or several from one row or subquery.
type assignment struct {
	columns []string
	value   span
}

// Read finds the clauses of a write, whose target has this full name in SQL.
func Read(text *syntax.Text, dialect *syntax.Dialect, fullName string) *Write {
	w := &Write{text: text, dialect: dialect, fullName: fullName}
	verb := text.Find(0, "insert", "update", "delete")
	for text.Is(verb-1, "with", "recursive", ",") { // it is the name of a CTE
		verb = text.Find(verb+1, "insert", "update", "delete")
	}
	w.Verb, w.with = strings.ToLower(text.At(verb)), span{0, verb}
	w.returning = w.find(verb, len(text.Tokens), "returning")

	first := verb + 1
	for text.Is(first, "or", "low_priority", "high_priority", "ignore", "into", "from") || text.Is(first-1, "or") {
		first++
	}
	switch w.Verb {
	case "insert":
		w.readInsert(first)
	case "update":
		set := w.find(first, w.returning, "set")
		w.readTarget(span{first, set})
		end := w.readConditions(set, "from")
		w.assignments = w.readAssignments(span{set + 1, end})
	default:
		if !text.Is(first-1, "from") { // MySQL's DELETE x FROM t AS x
			first = w.find(first, w.returning, "from") + 1
		}
		w.readTarget(span{first, w.readConditions(first, "using")})
	}
	return w
}

// find returns the first of the keywords or signs from token i on that lies in no brackets, or else end.
func (w *Write) find(i, end int, wanted ...string) int {
	for depth := 0; i < end; i++ {
		isComparison := w.text.Is(i, "from") && w.text.Is(i-1, "distinct")
		isAlias := w.text.Kind(i) == syntax.WordToken && w.text.Is(i-1, "as")
		switch {
		case depth == 0 && w.text.Is(i, wanted...) && !isComparison && !isAlias:
			return i
		case w.text.Is(i, "(", "["):
			depth++
		case w.text.Is(i, ")", "]"):
			depth--
		}
	}
	return end
}

// split cuts a list at its commas.
func (w *Write) split(list span) (items []span) {
	for first := list.first; first < list.end; {
		comma := w.find(first, list.end, ",")
		items = append(items, span{first, comma})
		first = comma + 1
	}
	return items
}

// inside returns what the parenthesis at token i holds.
func (w *Write) inside(i int) span { return span{i + 1, w.text.Closer(i)} }

// names reads a list of columns. A name that is qualified, or followed by a subscript or a field, gives each of its parts.
func (w *Write) names(list span) (names []string) {
	for i := list.first; i < list.end; i++ {
		if name := w.text.Name(i); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (w *Write) readTarget(target span) {
	t := w.text
	first := target.first
	if t.Is(first, "only") && first+1 < target.end {
		first++
	}
	alias := t.NameEnd(first) + 1
	if t.Is(first, "(") {
		first, alias = first+1, t.Closer(first)+1
	}
	w.table = span{first, t.NameEnd(first) + 1}
	if t.Is(alias, "*") {
		alias++
	}
	if t.Is(alias, "partition") {
		alias = t.Closer(alias+1) + 1
	}
	if t.Is(alias, "as") {
		alias++
	}
	if alias < target.end && !t.Is(alias, "indexed", "not", "use", "force", "ignore") {
		first = alias
	}
	w.target, w.name = target, w.lastPart(first)
}

// lastPart returns the last part of the dotted name at token i, as written. U&"…" is one part of several tokens.
func (w *Write) lastPart(i int) string {
	last := w.text.NameEnd(i)
	if last >= len(w.text.Tokens) {
		return ""
	}
	first := last
	for first > i && !w.text.Is(first-1, ".") {
		first--
	}
	return w.text.Slice(w.text.Range(first, last))
}

// readConditions reads what says which rows an UPDATE or a DELETE meets, and returns where that starts.
func (w *Write) readConditions(i int, joinKeyword string) int {
	end := len(w.text.Tokens)
	limit := w.find(i, end, "limit")
	order := w.find(i, limit, "order")
	where := w.find(i, min(order, w.returning), "where")
	joined := w.find(i, where, joinKeyword)
	w.joined, w.where = span{joined + 1, where}, span{where + 1, min(order, w.returning)}
	w.order, w.limit = span{order + 2, limit}, span{limit + 1, end}
	return joined
}

func (w *Write) readAssignments(list span) (assignments []assignment) {
	for _, item := range w.split(list) {
		equals := w.find(item.first, item.end, "=")
		assignments = append(assignments, assignment{w.names(span{item.first, equals}), span{equals + 1, item.end}})
	}
	return assignments
}

func (w *Write) readInsert(first int) {
	t := w.text
	i := t.NameEnd(first) + 1
	w.target, w.table, w.name = span{first, i}, span{first, i}, w.lastPart(first)
	if t.Is(i, "as") {
		w.name, w.alias = w.lastPart(i+1), true
		i = t.NameEnd(i+1) + 1
	}
	if t.Is(i, "partition") {
		i = t.Closer(i+1) + 1
	}
	if t.Is(i, "(") && !t.Is(i+1, "select", "with", "values", "table", "(") {
		for _, item := range w.split(w.inside(i)) {
			w.listed = append(w.listed, t.Name(item.first))
		}
		i = t.Closer(i) + 1
	}
	if t.Is(i, "overriding") {
		i += 3
	}

	conflict := w.find(i, w.returning, "on")
	for conflict < w.returning && !t.Is(conflict+1, "conflict", "duplicate") {
		conflict = w.find(conflict+1, w.returning, "on")
	}
	w.readRows(span{i, conflict})
	// SQLite takes several conflict clauses.
	for update := w.find(conflict, w.returning, "update"); update < w.returning; update = w.find(update+1, w.returning, "update") {
		first := update + 1
		if t.Is(first, "set") {
			first++
		}
		w.Upsert = true
		w.assignments = append(w.assignments, w.readAssignments(span{first, w.find(first, w.returning, "where", "on")})...)
	}
}

func (w *Write) readRows(rows span) {
	t := w.text
	switch {
	case t.Is(rows.first, "default"):
		w.rows = [][]span{nil}
	case t.Is(rows.first, "set"):
		w.rows = [][]span{nil}
		for _, a := range w.readAssignments(span{rows.first + 1, w.find(rows.first, rows.end, "as")}) {
			w.listed, w.rows[0] = append(w.listed, a.columns[len(a.columns)-1]), append(w.rows[0], a.value)
		}
	case t.Is(rows.first, "values", "value") && !w.combinesQueries(rows) && !w.choosesRows(rows):
		for _, row := range w.split(span{rows.first + 1, rows.end}) {
			w.rows = append(w.rows, w.split(w.inside(w.find(row.first, row.end, "("))))
		}
	default:
		w.query = rows
	}
}

func (w *Write) combinesQueries(query span) bool {
	return w.find(query.first, query.end, "union", "intersect", "except") < query.end
}

// choosesRows reports whether VALUES may give only some of its rows.
func (w *Write) choosesRows(values span) bool {
	return w.find(values.first, values.end, "order", "limit", "offset", "fetch") < values.end
}
