package history

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Filter chooses lines. An empty part chooses all.
type Filter struct {
	Agent    string
	Table    string // bare or qualified, in any case
	Column   string // bare, or after its table
	Decision string
}

// Matches reports whether a line passes every part of the filter.
func (f Filter) Matches(line *Line) bool {
	switch {
	case f.Agent != "" && f.Agent != line.Agent:
		return false
	case f.Decision != "" && f.Decision != line.Decision:
		return false
	case f.Table != "" && !slices.ContainsFunc(line.Tables, f.choosesTable):
		return false
	}
	return f.Column == "" || f.usesColumn(line) || f.refusedOverColumn(line)
}

func (f Filter) choosesTable(table string) bool { return f.Table == "" || endsIn(table, f.Table) }

// endsIn reports whether short is the last parts of a dotted name.
func endsIn(name, short string) bool {
	start := len(name) - len(short)
	if start < 0 || !strings.EqualFold(name[start:], short) {
		return false
	}
	return start == 0 || name[start-1] == '.'
}

// columnsIn visits what the filter's column may mean in a table. Names may hold dots, so there can be several readings.
func (f Filter) columnsIn(table string, match func(column string) bool) bool {
	if !f.choosesTable(table) {
		return false
	}
	for i := range len(f.Column) {
		if f.Column[i] == '.' && endsIn(table, f.Column[:i]) && match(f.Column[i+1:]) {
			return true
		}
	}
	return false
}

func (f Filter) usesColumn(line *Line) bool {
	for _, use := range line.Uses {
		whole := slices.Contains(use.Read, connectors.WholeDocument)
		named := func(wanted string) bool {
			// Of a document's nested field, the line has only the top.
			top, _, _ := strings.Cut(wanted, ".")
			same := func(column string) bool { return strings.EqualFold(column, wanted) || strings.EqualFold(column, top) }
			return slices.ContainsFunc(use.Read, same) || slices.ContainsFunc(use.Written, same)
		}
		if f.columnsIn(use.Table, func(column string) bool { return whole || named(column) }) {
			return true
		}
		bare := f.choosesTable(use.Table) && !strings.Contains(f.Column, ".")
		if bare && (whole || named(f.Column)) {
			return true
		}
	}
	return false
}

// refusedOverColumn finds the calls that never got to use the column, since they were refused for naming it.
func (f Filter) refusedOverColumn(line *Line) bool {
	if line.Reason == "" || line.Decision == Error {
		return false
	}
	quoted := func(column string) bool { return HasWord(line.Reason, column) || HasWord(line.Rule, column) }
	if !strings.Contains(f.Column, ".") {
		return quoted(f.Column)
	}
	return slices.ContainsFunc(line.Tables, func(table string) bool { return f.columnsIn(table, quoted) })
}

// Words yields the parts of a statement or a message that could be names.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// HasWord reports whether a name is among a text's Words, in any case.
func HasWord(text, name string) bool {
	for word := range Words(text) {
		if strings.EqualFold(word, name) {
			return true
		}
	}
	return false
}

// ParseMoment reads a time, a UTC date, or an age such as 7d. A date stands for its first moment, or with end for its last.
func ParseMoment(text string, now time.Time, end bool) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		if end {
			return day.AddDate(0, 0, 1).Add(-time.Nanosecond), nil
		}
		return day, nil
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return now.UTC().AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf("%q is no moment; write 2027-06-30, 2027-06-30T12:00:00Z, or an age such as 7d or 12h", text)
}
