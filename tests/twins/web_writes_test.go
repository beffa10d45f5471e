package twins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A webWriter makes writes whose values are few, so that they often meet a key, a reference or a partition's bound.
type webWriter struct {
	*web
	labels map[*node][]string // of each table's rows in one twin, hidden ones too
	last   int                // label
	lost   []string           // the ids of the parents that orphans refer to
}

func (w *webWriter) newLabel() string {
	w.last++
	return strconv.Itoa(w.last)
}

func (w *webWriter) anyLabel(n *node) string { return w.either(append(w.labels[n.root], "0")...) }

// call returns a write, or at times a transaction of several.
func (w *webWriter) call() statement {
	if w.theme == lookups && w.chance(60) {
		return w.openingCall()
	}
	if w.hasUnvalidatedKey() && w.chance(10) {
		return w.repeatedUpdate()
	}
	s := w.write()
	if w.chance(10) {
		s.next = new(w.write())
	}
	return s
}

var severalRowsPercent = map[theme]int{orders: 70, lookups: 20}

func (w *webWriter) write() statement {
	n := oneOf(w.Rand, w.nodes...)
	for n.root.access != "write" {
		n = oneOf(w.Rand, w.nodes...)
	}
	if w.chance(80) {
		n = n.root
	}
	var sql string
	switch choice := w.IntN(10); {
	case w.chance(severalRowsPercent[w.theme]):
		sql = w.severalRows(n)
	case choice < 4:
		sql = "UPDATE " + w.mayIgnore() + n.name + " SET " + w.assignments(n, "") + " WHERE n = " + w.anyLabel(n)
	case choice < 6:
		sql = "DELETE FROM " + n.name + " WHERE n = " + w.anyLabel(n)
	default:
		sql = w.insert(n)
	}
	if !w.on("mysql") && w.chance(10) {
		sql += " RETURNING *"
	}
	return w.statementOf(sql)
}

func (w *webWriter) statementOf(sql string) statement {
	g := generator{world: w.world}
	g.sql = g.bind(sql)
	return g.statement
}

func (w *webWriter) mayIgnore() string {
	if w.chance(10) {
		return w.pick("", "IGNORE ", "OR IGNORE ")
	}
	return ""
}

func (w *webWriter) settable(n *node) []string {
	return slices.DeleteFunc(slices.Clone(n.stored), func(column string) bool { return n.hides(column) && w.chance(95) })
}

// number returns a value for a column. Only hidden rows have the ids from 7 on, and only a reference may ask for one.
func (w *webWriter) number(column string) string {
	switch column {
	case "tenant":
		return w.either("1", "1", "1", "2", "3")
	case "id":
		return w.either("1", "2", "3", "4", "5", "6")
	}
	return w.either("1", "1", "2", "2", "3", "4", "5", "7", "7", "8", "8")
}

// value returns a constant, or an expression that may read the columns of a row.
func (w *webWriter) value(column, row string, from *node) string {
	number := w.number(column)
	readsRow := from != nil && (column != "id" || w.noIDIsHidden())
	switch choice := w.IntN(20); {
	case choice < 2:
		return null
	case choice < 4:
		return asParameter(number)
	case choice < 6:
		return "abs(" + number + ")"
	case choice < 9 && readsRow:
		return row + "." + w.either(append(w.settable(from), "tenant")...)
	}
	return number
}

func (w *webWriter) noIDIsHidden() bool { return len(w.policy.RowFilters) == 0 }

// assignments returns a SET list. In an upsert, inserted is the format of a value that was to be inserted.
func (w *webWriter) assignments(n *node, inserted string) string {
	var list []string
	for _, column := range w.some(w.settable(n), oneOf(w.Rand, 1, 1, 1, 2, 2, 3)) {
		value := w.value(column, n.name, n)
		switch {
		case inserted != "" && w.chance(35):
			value = fmt.Sprintf(inserted, column)
		case inserted != "" && w.chance(20):
			value = "coalesce(" + fmt.Sprintf(inserted, column) + ", " + n.name + "." + column + ")"
		case !w.on("sqlite") && w.chance(5):
			value = "DEFAULT"
		}
		list = append(list, column+" = "+value)
	}
	return strings.Join(list, ", ")
}

func (w *webWriter) insert(n *node) string {
	columns, onConflict := w.some(w.settable(n), 1+w.IntN(6)), ""
	keys := slices.DeleteFunc(slices.Clone(w.keys), func(key uniqueKey) bool { return key.node != n })
	if len(keys) > 0 && w.chance(40) {
		key := oneOf(w.Rand, keys...)
		onConflict = w.onConflict(key)
		if w.chance(50) { // so that nothing else keeps the row from meeting the key
			columns = slices.DeleteFunc(w.settable(n), func(column string) bool { return !slices.Contains(key.columns, column) })
		}
	}
	columns = append([]string{"n"}, columns...)
	sql := "INTO " + n.name + " (" + strings.Join(columns, ", ") + ") "
	if n == n.root && w.chance(10+40*len(n.generated)) {
		sql, columns = "INTO "+n.name+" ", w.unlisted(n)
	}
	row := func(from *node) string {
		var values []string
		for _, column := range columns {
			switch {
			case column == "n":
				values = append(values, w.newLabel())
			case slices.Contains(n.generated, column):
				values = append(values, "DEFAULT")
			default:
				values = append(values, w.value(column, "origin", from))
			}
		}
		return strings.Join(values, ", ")
	}
	switch choice := w.IntN(10); {
	case choice < 2:
		from := oneOf(w.Rand, w.nodes...)
		sql += "SELECT " + row(from) + " FROM " + from.name + " origin WHERE origin.n = " + w.anyLabel(from)
	case choice < 3:
		sql += "VALUES (" + row(nil) + "), (" + row(nil) + ")"
	default:
		sql += "VALUES (" + row(nil) + ")"
	}

	if onConflict == "" && w.chance(15) {
		return w.ignoring(sql)
	}
	return "INSERT " + sql + onConflict
}

// ignoring returns an INSERT that skips the rows which conflict, given its text from INTO on.
func (w *webWriter) ignoring(into string) string {
	return w.pick("INSERT "+into+" ON CONFLICT DO NOTHING", "INSERT IGNORE "+into, "INSERT OR IGNORE "+into)
}

// unlisted returns the columns that an INSERT with no list gives values for. SQLite passes over the generated ones.
func (w *webWriter) unlisted(n *node) []string {
	if w.on("sqlite") {
		return append([]string{"n"}, n.stored...)
	}
	return slices.Concat([]string{"n"}, n.generated, n.stored)
}

func (w *webWriter) onConflict(key uniqueKey) string {
	if w.on("mysql") {
		return " ON DUPLICATE KEY UPDATE " + w.assignments(key.node, "VALUES(%s)")
	}
	return " ON CONFLICT (" + strings.Join(key.columns, ", ") + ") DO UPDATE SET " + w.assignments(key.node, "excluded.%s")
}
