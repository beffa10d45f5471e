package twins

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// Visible numbers stay small and visible codes are digits, so that an expression can be made to fail on these hidden values and on no others.
const (
	poisonNumber = "9973"
	poisonText   = "aardvark"
)

const (
	null        = "NULL"
	redacted    = "'[REDACTED]'"
	rowsInTable = 14
	firstNewID  = 100
)

var words = []string{"ant", "bee", "cat", "dog", "eel"}

// An edition is one of the three databases of a world.
type edition int

const (
	poisoned edition = iota // hidden values make expressions fail
	harmless                // hidden values look like visible ones, and hidden rows are fewer
	stripped                // the hidden parts are not there
)

// A row holds a literal for each of a table's columns.
type row struct {
	id     int
	shown  bool
	values []string
}

// rows returns a table's data in one edition. Those of the stripped edition still have every column.
func (w *world) rows(t *table, e edition) (rows []row) {
	stream := uint64(1 + slices.Index(w.tables, t))
	shared := rand.New(rand.NewPCG(w.seed, stream))
	own := rand.New(rand.NewPCG(w.seed, stream<<8+uint64(e)))
	parents := w.shownIDs(t.parent)

	for id := 1; id <= rowsInTable; id++ {
		tenant, state := oneOf(shared, "1", "1", "1", "3"), oneOf(shared, "open", "open", "open", "paid")
		if id%3 == 0 {
			tenant, state = "2", "void"
		}
		r := row{id, t.shows(tenant, state), []string{strconv.Itoa(id), tenant, quote(state), strconv.Itoa(id)}}
		if !r.shown && e == harmless {
			r.values[serialAt] = strconv.Itoa(50 + id)
		}
		for _, c := range t.columns[leftAt:] {
			if c.veil != nil {
				r.values = append(r.values, oneOf(shared, null, c.veil.value(1+shared.IntN(4), e, r.shown), c.veil.value(1+shared.IntN(9), e, r.shown)))
				continue
			}
			value := c.ordinary(shared)
			switch {
			case r.shown && !c.hidden():
			case e == harmless:
				value = c.ordinary(own)
			default:
				value = c.poison(own)
			}
			r.values = append(r.values, value)
		}
		if t.parent != nil {
			r.values[parentAt] = oneOf(shared, parents...)
			knownToAll := !t.columns[parentAt].hidden()
			if !r.shown || (!knownToAll && e == harmless) {
				r.values[parentAt] = null
			}
		}

		kept := e == poisoned || (e == harmless && own.IntN(3) > 0)
		if r.shown || kept {
			rows = append(rows, r)
		}
	}
	return rows
}

// shownIDs returns the values with which a row may refer to a table in every edition.
func (w *world) shownIDs(t *table) []string {
	ids := []string{null}
	if t == nil {
		return ids
	}
	for _, r := range w.rows(t, stripped) {
		if r.id < 10 {
			ids = append(ids, strconv.Itoa(r.id))
		}
	}
	return ids
}

func (c column) ordinary(r *rand.Rand) string {
	digit := 1 + r.IntN(9)
	switch {
	case r.IntN(10) == 0:
		return null
	case c.kind == number:
		return strconv.Itoa(digit)
	case c.kind == code:
		return quote(strconv.Itoa(digit))
	case c.kind == word:
		return quote(words[digit%len(words)])
	}
	return c.family.ordinary(digit)
}

// poison repeats itself, so that it comes to stand among the most common values of the statistics.
func (c column) poison(r *rand.Rand) string {
	switch c.kind {
	case number:
		return poisonNumber
	case typed:
		return c.family.poison
	}
	return quote(poisonText + "(" + strconv.Itoa(r.IntN(2))) // no number, JSON or regular expression
}

func quote(text string) string { return "'" + text + "'" }
