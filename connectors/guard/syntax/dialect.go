// Package syntax is the guard's first stage: from a statement's text to a small tree that all dialects share.
// It also defines Dialect, the traits by which the later stages tell one database's SQL from another's.
package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Dialect describes one database's SQL. A stage asks for a trait, never for the database's name.
type Dialect struct {
	// Parse reads one statement with the dialect's real grammar. It refuses any node or field that it does not know.
	Parse func(*Text) (*Statement, error)

	Lexicon
	Naming
	Values

	Family  Family
	MariaDB bool
}

// Family is a grammar.
type Family uint8

const (
	Postgres Family = iota
	MySQL
	SQLite
)

// Lexicon says how text splits into tokens.
type Lexicon struct {
	NameQuotes           string // the signs that open a quoted name. The guard writes the first
	StringQuotes         string
	BackslashEscapes     bool // in every string
	EscapeStrings        bool // E'\n'
	DollarQuotes         bool // $tag$text$tag$
	UnicodeNames         bool // U&"d\0061ta"
	NamesStartWithDigits bool
	DigitSeparators      bool // 1_000

	HashComments          bool
	DashCommentsNeedSpace bool
	ReturnEndsComments    bool // a lone CR ends a line comment
	NestedComments        bool
	ExecutableComments    bool // /*! … */
	UnclosedComments      bool // a block comment may run to the end

	// PlaceholderSigns holds ? or $ or both. The guard writes the first.
	PlaceholderSigns string
	// NumberedPlaceholders lets one value stand in several places.
	NumberedPlaceholders bool
	// LongPlaceholderNames reads $1( and $1:: as the start of one name.
	LongPlaceholderNames bool
	// ArrayParameters lets a list be one value, as in ANY($1).
	ArrayParameters bool

	// The parser backtracks over these, so their nesting is bounded.
	RereadsSubqueries, RereadsIntervals bool
}

// Folding is how a database compares the names of columns and aliases.
type Folding uint8

const (
	Exact Folding = iota
	FoldsASCII
	// FoldsByCollation goes by tables of the database's own, in which İ may be i.
	FoldsByCollation
)

// Naming says what a name means.
type Naming struct {
	ColumnNames        Folding
	FoldsFunctionNames bool
	LowersBareNames    bool // a name with capitals must be quoted
	// OnlySchema is the name that a statement writes for the schema, where tables have none.
	OnlySchema string
	// SchemasAreDatabases makes every schema but the connection's own foreign to the source.
	SchemasAreDatabases bool
	// IsSystem reports whether a name lies among the system tables. The schema may be empty.
	IsSystem func(schemaName, table string) bool
}

// Values says how values are compared and converted.
type Values struct {
	TimesAreText bool // and so compare as text
	ReadsZones   bool // a timestamp's text may end in an offset from UTC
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

// mayCollateAlike takes a Latin letter with a mark to match any other Latin letter.
func mayCollateAlike(a, b rune) bool {
	marked := max(a, b) >= utf8.RuneSelf
	if marked && unicode.Is(unicode.Latin, a) && unicode.Is(unicode.Latin, b) {
		return true
	}
	return unicode.ToLower(a) == unicode.ToLower(b)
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
