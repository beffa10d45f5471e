// Package syntax is the guard's first stage: from a statement's text to a small tree that all dialects share.
// It also defines Dialect, the traits by which the later stages tell one database's SQL from another's.
package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Dialect describes one database's SQL. A stage asks for a trait, never for the database's name.
type Dialect struct {
	// Parse reads one statement with the dialect's real grammar. It refuses any node or field that it does not know.
	Parse func(*Text) (*Statement, error)

	Lexicon
	Naming
	Scoping
	Values
	Masking
	Planner
	Writing
}

// Quote returns name as a quoted identifier.
func (d *Dialect) Quote(name string) string {
	quote := d.NameQuotes[:1]
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// QuoteIfNeeded returns a dotted name as a person would write it.
func (d *Dialect) QuoteIfNeeded(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		needsCase := d.LowersBareNames && part != lowerASCII(part)
		if needsCase || strings.ContainsFunc(part, endsWord) {
			parts[i] = d.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// Fold returns the spelling by which the database compares the names of columns and aliases.
func (d *Dialect) Fold(name string) string {
	switch d.ColumnNames {
	case FoldsByCollation:
		return strings.ToLower(name)
	case FoldsASCII:
		return lowerASCII(name)
	}
	return name
}

// MayMean reports whether the database might take a written name for a column's. It errs toward yes.
func (d *Dialect) MayMean(written, column string) bool {
	if strings.EqualFold(written, column) {
		return true
	}
	if d.ColumnNames != FoldsByCollation || utf8.RuneCountInString(written) != utf8.RuneCountInString(column) {
		return false
	}
	return slices.EqualFunc([]rune(written), []rune(column), mayCollateAlike)
}

// mayCollateAlike takes a Latin letter with a mark to match any other Latin letter, and any other letter to match itself without marks.
func mayCollateAlike(a, b rune) bool {
	marked := max(a, b) >= utf8.RuneSelf
	if marked && unicode.Is(unicode.Latin, a) && unicode.Is(unicode.Latin, b) {
		return true
	}
	return baseLetter(a) == baseLetter(b)
}

func baseLetter(r rune) rune {
	if r >= utf8.RuneSelf && !unicode.Is(unicode.Hangul, r) {
		r, _ = utf8.DecodeRuneInString(norm.NFKD.String(string(r)))
	}
	return unicode.ToUpper(unicode.ToLower(r))
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// Placeholders shows how the dialect writes parameters.
func (d *Dialect) Placeholders() string {
	if d.PlaceholderSigns[0] == '$' {
		return "$1, $2"
	}
	return "?"
}

// ParseText parses a statement of a kind that can run.
func (d *Dialect) ParseText(text *Text) (statement *Statement, err error) {
	defer Catch(&err)
	if err := text.checkVerb(); err != nil {
		return nil, err
	}
	return d.Parse(text)
}

// Builtin returns the name of a built-in function or type, in a form that nothing else can answer to.
func (d *Dialect) Builtin(name string) string {
	if d.BuiltinSchema == "" {
		return name
	}
	return d.BuiltinSchema + "." + name
}

// TellsItsTurn reports whether a function gives values from which the order of its calls can be told.
func (d *Dialect) TellsItsTurn(function string) bool {
	name := strings.ToLower(function)
	return d.Clocks[name] || d.Series[name]
}
