package guard

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// turnsOf reads a view's definition by its tokens, so that one which the parser cannot follow is covered too.
func turnsOf(d *syntax.Dialect, definition string) bind.Turns {
	t, err := d.Tokenize(definition)
	if err != nil {
		return bind.Turns{Told: true, Draws: true, ShowOrder: true}
	}
	turns := bind.Turns{Sorted: sortsFrom(t, 0)}
	for i := range t.Tokens {
		if t.At(i+1) == "(" {
			turns.Told = turns.Told || d.TellsItsTurn(t.Name(i))
			turns.Draws = turns.Draws || d.Series[strings.ToLower(t.Name(i))]
		}
		turns.ShowOrder = turns.ShowOrder || turns.Told || followsOrder(d, t, i)
	}
	return turns
}

// followsOrder reports whether what starts at a token gives values that depend on the order of its rows.
func followsOrder(d *syntax.Dialect, t *syntax.Text, i int) bool {
	collects := t.At(i+1) == "(" && collectingName().MatchString(t.Name(i)) && !sortsFrom(t, i+2)
	numbers := t.Is(i, "over") && (t.At(i+1) != "(" || !sortsFrom(t, i+2))
	startsQuery := t.Is(i, "select") || (t.Is(i, "with") && t.At(i-1) == "(")
	keepsOrder := (i == 0 || t.At(i-1) == "(") && (limitsFrom(t, i) || t.Is(i-2, "array"))
	picks := (keepsOrder || (startsQuery && picksRows(d, t, i))) && !sortsFrom(t, i)
	matches := d.MatchesByOrder && t.Is(i, "except", "intersect")
	return collects || numbers || picks || matches || t.Is(i, "tablesample")
}

// sortsFrom reports whether an ORDER BY follows a token, within the same brackets.
func sortsFrom(t *syntax.Text, i int) bool { return t.Is(t.Find(i, "order"), "order") }

func limitsFrom(t *syntax.Text, i int) bool {
	return t.Is(t.Find(i, "limit", "offset", "fetch"), "limit", "offset", "fetch")
}

// picksRows reports whether the query that starts at a token keeps only the first of some rows.
func picksRows(d *syntax.Dialect, t *syntax.Text, start int) bool {
	distinctOn := t.Is(start+1, "distinct") && t.Is(start+2, "on")
	givesRows := t.Is(start-2, "in", "exists", "from", "join", "as", "materialized") && !t.Is(start-3, "distinct")
	isValue := t.At(start-1) == "(" && !givesRows
	aggregates := t.Is(start+1, "count", "sum", "avg", "min", "max", "total") && t.Is(t.Closer(start+2)+1, "from") && !t.Is(t.Find(start, "group"), "group")
	return limitsFrom(t, start) || distinctOn || (d.TakesFirstRow && isValue && !aggregates)
}

// collectingName matches the aggregates that keep their rows' order, such as string_agg and json_group_array.
var collectingName = lazy.Regexp(`(?i)agg(_\w+)?$|group_|^(any_value|st_collect)$`)
