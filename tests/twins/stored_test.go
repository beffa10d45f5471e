package twins

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func stored(t *testing.T, db *testdb.DB, table *table) [][]string {
	return db.Rows(t, "SELECT * FROM "+table.name+" ORDER BY id")
}

// checkStored checks that each twin's visible data equals the reference's, and that its hidden data is as it was made.
func (tr *trial) checkStored(t *testing.T, target *table) string {
	var want [][]string
	if !target.hidden {
		for _, row := range stored(t, tr.reference.DB, target) {
			want = append(want, row[:len(row)-target.veils()])
		}
	}
	for e, twin := range tr.twins {
		made := tr.made[e][target]
		shown, hidden := target.split(stored(t, twin.DB, target))
		_, wereHidden := target.split(made)

		var visibleParts [][]string
		for _, row := range shown {
			if name := target.changedHiddenColumn(row, made); name != "" {
				return fmt.Sprintf("it changed the hidden column %s in %q", name, row)
			}
			visibleParts = append(visibleParts, target.visiblePart(row))
		}
		fault := cmp.Or(
			differentRow("it changed the hidden rows", hidden, wereHidden),
			differentRow("it left the wrong data", visibleParts, want))
		if fault != "" {
			return fault
		}
	}
	return ""
}

func (t *table) split(rows [][]string) (shown, hidden [][]string) {
	for _, row := range rows {
		if t.shows(row[tenantAt], row[stateAt]) {
			shown = append(shown, row)
		} else {
			hidden = append(hidden, row)
		}
	}
	return shown, hidden
}

// changedHiddenColumn names a hidden column that is not as it was made or, in a new row, not NULL.
func (t *table) changedHiddenColumn(row []string, made [][]string) string {
	original := slices.Repeat([]string{testdb.Null}, len(row))
	for _, m := range made {
		if m[idAt] == row[idAt] {
			original = m
		}
	}
	for i, c := range t.columns {
		if c.hidden() && row[i] != original[i] {
			return c.name
		}
	}
	return ""
}

func (t *table) veils() (count int) {
	for _, c := range t.columns {
		if c.veil != nil {
			count++
		}
	}
	return count
}

// visiblePart returns a row as the stripped edition holds it, without the veiled columns, which no write may change.
func (t *table) visiblePart(row []string) (part []string) {
	for i, c := range t.columns {
		switch c.visibility {
		case visible:
			part = append(part, row[i])
		case masked:
			part = append(part, strings.Trim(redacted, "'"))
		}
	}
	return part
}

// differentRow describes the first row in which two tables differ.
func differentRow(fault string, got, want [][]string) string {
	for i := range min(len(got), len(want)) {
		if !slices.Equal(got[i], want[i]) {
			return fmt.Sprintf("%s:\n got %q\nwant %q", fault, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("%s: %d rows, not %d", fault, len(got), len(want))
	}
	return ""
}
