package clauses

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Origin is where the value that a write gives a column comes from.
type Origin uint8

const (
	// Fixed is a value that the call spells out for every row that it writes, or that the database fills in.
	Fixed Origin = iota
	// Computed is a value that may depend on data, and is the same while the data is.
	Computed
	// Fresh is a value that is new at each run: it uses the time, a random UUID, or an id that the call generated.
	Fresh
)

// Params are the values of a write's placeholders, and which of them hold an id that the call generated.
type Params struct {
	Values []schema.Scalar
	IDs    []IDUse
}

var freshWords = syntax.Set(`now current_timestamp current_date current_time localtime localtimestamp transaction_timestamp
	statement_timestamp clock_timestamp utc_timestamp utc_date utc_time curdate curtime sysdate 'now' 'today'
	gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 uuid`)

// freshWithoutArguments are functions that give the present time unless they are given another.
var freshWithoutArguments = syntax.Set("unix_timestamp unixepoch datetime date time julianday")

// scalarFunctions are those that commonly stand around a time or an id. They see nothing but their arguments.
var scalarFunctions = syntax.Set(`cast coalesce ifnull nullif greatest least concat replace lower upper round floor values
	extract date_part date_trunc date_add date_sub date_format make_interval timezone convert_tz to_char
	strftime datetime date time julianday unixepoch unix_timestamp uuid_to_bin`)

// Origins returns the origin of each column's new values. The write must have passed Confirm.
func (w *Write) Origins(table *catalog.Table, params Params) map[*catalog.Column]Origin {
	values := w.newValues(table)
	readsOtherRows := !w.joined.empty() || !w.query.empty() || slices.ContainsFunc(values, func(v newValue) bool { return w.hasSubquery(v.span) })
	// Of several rows, the data decides which are skipped or updated. So it matters even what is spelt out for those that are written.
	severalRows := len(w.rows) != 1 || !w.query.empty()
	dataChooses := severalRows && (w.Upsert || w.skipsConflicts)

	origins := map[*catalog.Column]Origin{}
	foreign := map[*catalog.Column]bool{}
	filledIn := map[*catalog.Column]bool{}
	for _, v := range values {
		origins[v.column] = max(origins[v.column], w.originOf(v.span, params))
		if v.empty() || w.hasSubquery(v.span) || (readsOtherRows && w.mayReadOtherData(v)) {
			foreign[v.column] = true
		} else if w.leavesToDatabase(v, params) {
			filledIn[v.column] = true
		}
	}
	for column, origin := range origins {
		// Other rows could change unseen under the cover of a fresh value.
		if foreign[column] || (origin == Fixed && dataChooses && !filledIn[column]) {
			origins[column] = Computed
		}
	}
	return origins
}

// newValue is an expression that a write gives a column. It is empty if it cannot be told among those of a query.
type newValue struct {
	span
	column   *catalog.Column
	assigned bool // by SET, so it sees the row that it changes
}

func (w *Write) newValues(table *catalog.Table) (values []newValue) {
	add := func(name string, value span, assigned bool) {
		column := table.Column(name)
		if column == nil {
			return
		}
		values = append(values, newValue{value, column, assigned})
		if column.Pseudo { // rowid is another name for the key
			for _, input := range column.Inputs {
				values = append(values, newValue{value, table.Column(input), assigned})
			}
		}
	}
	for _, a := range w.assignments {
		for _, name := range a.columns {
			add(name, a.value, true)
		}
	}
	for i, name := range w.Inserted(table) {
		if w.rows == nil {
			add(name, span{}, false)
		}
		for _, row := range w.rows {
			if i < len(row) {
				add(name, row[i], false)
			} else if w.listed != nil {
				add(name, span{}, false)
			}
		}
	}
	return values
}

func (w *Write) originOf(value span, params Params) Origin {
	origin := Fixed
	for i := value.first; i < value.end; i++ {
		switch kind := w.text.Kind(i); {
		case w.isFresh(i, params):
			return Fresh
		case kind == syntax.QuotedToken, kind == syntax.WordToken && !w.text.Is(i, "null", "default", "true", "false"):
			origin = Computed
		}
	}
	return origin
}

func (w *Write) isFresh(i int, params Params) bool {
	t := w.text
	if t.Kind(i) == syntax.ParamToken {
		return slices.ContainsFunc(params.IDs, func(use IDUse) bool { return use.Param == int(t.Tokens[i].Param) })
	}
	word := strings.ToLower(t.At(i))
	if t.Is(i+1, "(") {
		return freshWords[word] || (freshWithoutArguments[word] && t.Is(i+2, ")"))
	}
	// Without this, a column named uuid or now would count.
	isKeyword := strings.HasPrefix(word, "current_") || strings.HasPrefix(word, "local") || strings.HasPrefix(word, "utc_")
	return freshWords[word] && !t.Is(i-1, ".") && (isKeyword || t.Kind(i) == syntax.StringToken)
}

func (w *Write) hasSubquery(value span) bool {
	for i := value.first; i < value.end; i++ {
		inTable := w.text.Is(i, "in") && w.text.Name(i+1) != "" // SQLite's x IN t
		if w.text.Is(i, "select", "table") || inTable {
			return true
		}
	}
	return false
}

// mayReadOtherData reports whether a value may name any column but the one that it sets, or be an aggregate.
// A word that is not known to be something else counts.
func (w *Write) mayReadOtherData(v newValue) bool {
	t := w.text
	openCases := 0
	for i := v.first; i < v.end; i++ {
		afterCast := t.Is(i-1, "as", "::") || (t.Is(i-1, ":") && t.Is(i-2, ":"))
		switch {
		case t.Name(i) == "", afterCast, w.isFresh(i, Params{}):
		case t.Is(i+1, "(") && scalarFunctions[strings.ToLower(t.At(i))]:
		case t.Is(i, "case"):
			openCases++
		case t.Is(i, "end") && openCases > 0:
			openCases--
		case t.Is(i, "when", "then", "else", "is", "not", "null", "and", "or", "true", "false", "as", "default", "distinct"):
		case t.Is(i-2, "extract") && t.Is(i+1, "from"):
			i++
		case t.Is(i, "at") && t.Is(i+1, "time") && t.Is(i+2, "zone"):
			i += 2
		case t.Is(i, "interval") && slices.Contains([]syntax.TokenKind{syntax.StringToken, syntax.NumberToken, syntax.ParamToken}, t.Kind(i+1)):
			if t.Is(i+2, "second", "minute", "hour", "day", "week", "month", "year") {
				i += 2
			}
		default:
			last := t.NameEnd(i)
			ofThisRow := last == i || (last == i+2 && (t.At(i) == w.name || t.Is(i, "excluded")))
			if !v.assigned || !ofThisRow || !strings.EqualFold(t.Name(last), v.column.Name) {
				return true
			}
			i = last
		}
	}
	return false
}

// leavesToDatabase reports whether a value is DEFAULT, or the NULL or 0 that asks for a generated id.
func (w *Write) leavesToDatabase(v newValue, params Params) bool {
	token := w.text.Tokens[v.first]
	text := w.text.At(v.first)
	if token.Kind == syntax.ParamToken && int(token.Param) < len(params.Values) {
		text = params.Values[token.Param].Text
	}
	number, err := strconv.ParseFloat(text, 64)
	asksForID := text == "" || w.text.Is(v.first, "null") || (err == nil && number == 0)
	return w.text.Is(v.first, "default") || (v.column.Generated && asksForID)
}
