package sqlsource

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A pragma's function may take its argument from a parameter or from another table's row, as in
// sqlite_master m JOIN pragma_table_info(m.name). It then becomes its rows for all arguments, and a condition picks from those.

// argumentColumn holds the argument for which a pragma gives a row.
const argumentColumn = "arg"

// A picking is the place of that condition.
type picking uint8

const (
	notPicked picking = iota // the argument is a string, or there is none
	pickedInside
	pickedByJoin
)

// pickingOf returns notPicked for an argument or a join that it cannot rewrite.
func pickingOf(t *syntax.Text, m mention) picking {
	first, last := m.argument()
	isColumn := t.Name(first) != "" && t.NameEnd(first) == last
	isJoined := t.Is(m.first-1, "join", ",")
	switch {
	case t.Kind(first) == syntax.ParamToken && first == last:
		return pickedInside
	case isColumn && !isJoined && last > first: // a bare name could there mean one of the view's own columns
		return pickedInside
	case isColumn && isJoined && mayTakeCondition(t, m):
		return pickedByJoin
	}
	return notPicked
}

// mayTakeCondition reports whether a mention's join is an inner or a left one that may have an ON clause.
func mayTakeCondition(t *syntax.Text, m mention) bool {
	for i := m.first - 2; t.Is(i, "natural", "left", "right", "full", "outer", "inner", "cross"); i-- {
		if t.Is(i, "natural", "right", "full") {
			return false
		}
	}
	return !t.Is(m.aliasEnd(t)+1, "using")
}

// writePicked writes a subquery of the rows for one argument.
func (r *rewriting) writePicked(m mention) {
	columns := r.usedColumns(m)
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = r.driver.Dialect.Quote(name)
	}
	r.sql.WriteString("(SELECT " + strings.Join(quoted, ", ") + " FROM ")
	r.writeView(m.view, "", withArgument(columns))
	r.sql.WriteString(" AS for_all_arguments WHERE ")
	r.writeCondition("for_all_arguments", m)
	r.sql.WriteString(")")
}

func withArgument(columns []string) []string {
	return slices.Concat(columns, []string{argumentColumn})
}

func (r *rewriting) writeCondition(alias string, m mention) {
	first, last := m.argument()
	r.sql.WriteString(alias + "." + argumentColumn + " =")
	r.copyTokens(first, last+1)
}

// writeJoinCondition follows a mention's alias. It returns the next token to copy.
func (r *rewriting) writeJoinCondition(alias string, m mention) int {
	r.sql.WriteString(" ON ")
	r.writeCondition(alias, m)
	next := m.aliasEnd(r.Text) + 1
	if !r.Is(next, "on") {
		return next
	}
	r.sql.WriteString("AND (")
	end := r.Find(next+1, slices.Concat(afterTable, []string{","})...)
	r.conditionEnds = append(r.conditionEnds, end-1)
	return next + 1
}
