// Package guard holds the SQL rules, written once for all dialects. A dialect reports plain facts about
// a statement; the guard judges them under a policy and a catalog, and rewrites the text so that hidden
// tables, columns and rows do not exist for it. It does no I/O.
package guard

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Family is a grammar, with the rules of lexing and naming that go with it.
type Family uint8

const (
	Postgres Family = iota
	MySQL
	SQLite
)

// Dialect is what the guard needs to know of a database's SQL.
type Dialect struct {
	Family Family
	// Parse reads one statement with the dialect's real grammar. It refuses any node that it does not know.
	Parse func(*Text) (*Statement, error)
}

// Quote returns name as a quoted identifier.
func (f Family) Quote(name string) string {
	quote := `"`
	if f == MySQL {
		quote = "`"
	}
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// fold returns the spelling by which the database compares the names of columns and aliases.
func (f Family) fold(name string) string {
	switch f {
	case MySQL:
		return strings.ToLower(name)
	case SQLite:
		return lowerASCII(name)
	}
	return name
}

// mayMean reports whether the database might take a written name for a column's. MySQL folds names
// by tables of its own, in which İ is i, so any Latin letter with a mark is taken to match any other.
func (f Family) mayMean(written, column string) bool {
	if strings.EqualFold(written, column) {
		return true
	}
	return f == MySQL && utf8.RuneCountInString(written) == utf8.RuneCountInString(column) &&
		slices.EqualFunc([]rune(written), []rune(column), func(a, b rune) bool {
			return max(a, b) >= utf8.RuneSelf && unicode.Is(unicode.Latin, a) && unicode.Is(unicode.Latin, b) || unicode.ToLower(a) == unicode.ToLower(b)
		})
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// barrier is the clause that stops the planner from merging a subquery or pushing conditions into it.
func (f Family) barrier() string {
	return [...]string{Postgres: " OFFSET 0", MySQL: " LIMIT 9223372036854775807", SQLite: " LIMIT -1 OFFSET 0"}[f]
}

// Placeholders shows how the dialect writes parameters.
func (f Family) Placeholders() string {
	if f == Postgres {
		return "$1, $2"
	}
	return "?"
}
