package sqlite

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// Details implements sqlsource.Detailer.
func (s *sandbox) Details(ctx context.Context, t *catalog.Table) (*sqlsource.Details, error) {
	return within(ctx, s, func() (*sqlsource.Details, error) { return s.conn.details(ctx, t) })
}

func (c *conn) details(ctx context.Context, t *catalog.Table) (*sqlsource.Details, error) {
	c.db.SetInterrupt(ctx)
	name := "'" + strings.ReplaceAll(t.Name.Table, "'", "''") + "'"
	objects, err := c.rows("SELECT type, name, sql FROM main.sqlite_schema WHERE tbl_name = " + name + " COLLATE NOCASE")
	if err != nil {
		return nil, err
	}
	details := &sqlsource.Details{Conditions: map[string]string{}, Rows: c.estimateRows(t, name)}
	for _, row := range objects {
		text, err := Dialect.Tokenize(row[2]) // which blanks out its comments
		if err != nil {
			continue
		}
		last := len(text.Tokens) - 1
		if where := text.Find(0, "where"); row[0] == "index" && where < last {
			details.Conditions[row[1]] = text.Slice(text.Range(where+1, last))
		}
		for i := 0; row[0] == "table" && i < last; i++ {
			if text.Is(i, "check") && text.Is(i+1, "(") {
				details.Checks = append(details.Checks, text.Slice(text.Range(i+2, text.Closer(i+1)-1)))
			}
		}
	}
	return details, nil
}

// countedRows is how many rows are worth counting. SQLite keeps no estimate but that of ANALYZE.
const countedRows = 100_000

func (c *conn) estimateRows(t *catalog.Table, quotedName string) int64 {
	number := func(sql string) int64 {
		rows, err := c.rows(sql)
		if err != nil || len(rows) == 0 {
			return 0
		}
		n, _ := strconv.ParseInt(rows[0][0], 10, 64)
		return n
	}
	counted := number(fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM main.%s LIMIT %d)", Dialect.Quote(t.Name.Table), countedRows+1))
	if counted <= countedRows {
		return counted
	}
	return number("SELECT max(CAST(stat AS INTEGER)) FROM main.sqlite_stat1 WHERE tbl = " + quotedName)
}

// selectValues implements sqlsource.Driver's SelectValues. Its LIMIT lets a join index the rows.
func selectValues(v sqlsource.Values) string {
	items := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		kind := "TEXT"
		if column.Integer {
			kind = "INTEGER"
		}
		items[i] = fmt.Sprintf("CAST(given.value ->> %d AS %s) AS %s", i, kind, column.QuotedName)
	}
	return fmt.Sprintf("SELECT %s FROM json_each(%s) AS given LIMIT %d", strings.Join(items, ", "), v.Bind(v.JSON()), len(v.Rows))
}
