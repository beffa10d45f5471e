package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// Details implements sqlsource.Detailer.
func (c *conn) Details(ctx context.Context, t *catalog.Table) (*sqlsource.Details, error) {
	ofTable := quote(t.Name.Schema) + " AND TABLE_NAME = " + quote(t.Name.Table)
	checks := "information_schema.CHECK_CONSTRAINTS"
	if !c.mariaDB {
		checks += " JOIN information_schema.TABLE_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)"
	}
	var rows [][]string
	err := c.watch(ctx, func() (err error) {
		rows, err = c.rows(c.unlimited("SELECT 'rows', TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = " + ofTable +
			"; SELECT 'check', CHECK_CLAUSE FROM " + checks + " WHERE CONSTRAINT_SCHEMA = " + ofTable + " ORDER BY CONSTRAINT_NAME"))
		return err
	})
	c.broken = c.broken || err != nil
	details := new(sqlsource.Details)
	for _, row := range rows {
		if row[0] == "rows" {
			details.Rows, _ = strconv.ParseInt(row[1], 10, 64)
		} else if check := c.expression(row[1]); quotesOnlyColumns(t, check) {
			details.Checks = append(details.Checks, check)
		}
	}
	return details, err
}

const (
	// A value holds rowsInChunk rows, since each row is cut out of it by a scan from its start.
	rowsInChunk                 = 100
	rowMark, cellMark, nullMark = "\x1e", "\x1f", "\x1d"
)

var withoutMarks = strings.NewReplacer(rowMark, " ", cellMark, " ", nullMark, " ")

// selectValues implements sqlsource.Driver's SelectValues. The parser has no JSON_TABLE, and a UNION of all rows would pass the guard's limits.
func selectValues(v sqlsource.Values) string {
	items := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		// A collation may take a control character for nothing at all, so the mark is compared as a number.
		item := fmt.Sprintf("CASE WHEN ASCII(%s) <> %d THEN %[1]s END", field("line", cellMark, strconv.Itoa(i+1)), nullMark[0])
		if column.Integer {
			item = "CAST(" + item + " AS SIGNED)"
		}
		items[i] = item + " AS " + column.QuotedName
	}
	chunks := []string{"SELECT 0 AS place, 0 AS size, '' AS chunk"}
	for rows := range slices.Chunk(v.Rows, rowsInChunk) {
		chunks = append(chunks, fmt.Sprintf("SELECT %d, %d, %s", len(chunks), len(rows), v.Bind(joinRows(rows))))
	}
	numbers := []string{"SELECT 1 AS n"}
	for n := 2; n <= min(len(v.Rows), rowsInChunk); n++ {
		numbers = append(numbers, "SELECT "+strconv.Itoa(n))
	}
	// Each LIMIT keeps its subquery from being merged, and so worked out again for every use.
	limit := " LIMIT " + strconv.Itoa(len(v.Rows)+1)
	lines := "SELECT place, n, " + field("chunk", rowMark, "n") + " AS line FROM (" + strings.Join(chunks, " UNION ALL ") + ") AS chunks" +
		" JOIN (" + strings.Join(numbers, " UNION ALL ") + ") AS numbers ON n <= size" + limit
	return "SELECT " + strings.Join(items, ", ") + " FROM (" + lines + ") AS given ORDER BY place, n" + limit
}

// field is the n-th part of a text, from 1.
func field(text, mark, n string) string {
	return fmt.Sprintf("SUBSTRING_INDEX(SUBSTRING_INDEX(%s, '%s', %s), '%[2]s', -1)", text, mark, n)
}

func joinRows(rows [][]*string) string {
	var text strings.Builder
	for _, row := range rows {
		for _, cell := range row {
			if cell == nil {
				text.WriteString(nullMark)
			} else {
				text.WriteString(withoutMarks.Replace(*cell))
			}
			text.WriteString(cellMark)
		}
		text.WriteString(rowMark)
	}
	return text.String()
}
