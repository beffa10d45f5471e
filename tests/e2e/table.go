package e2e

import (
	"encoding/json"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A Table is the reply of query or execute, whether its rows came as objects or as arrays.
type Table struct {
	Columns      []string
	Rows         [][]json.RawMessage `json:"-"`
	RowCount     int
	Truncated    bool
	RowsAffected int
}

// Table decodes the reply. An error reply fails the test.
func (r Reply) Table(t testing.TB) Table {
	t.Helper()
	var payload struct {
		Table
		Rows []json.RawMessage
	}
	r.Decode(t, &payload)
	table := payload.Table
	for _, raw := range payload.Rows {
		var row []json.RawMessage
		var object map[string]json.RawMessage
		if raw[0] == '[' {
			check(t, json.Unmarshal(raw, &row))
		} else {
			check(t, json.Unmarshal(raw, &object))
			for _, column := range table.Columns {
				if cell, ok := object[column]; ok {
					row = append(row, cell)
				}
			}
		}
		if len(row) != len(table.Columns) || object != nil && len(object) != len(row) {
			t.Fatalf("the row %.500s does not fit the columns %q", raw, table.Columns)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Text returns the rows as testdb's Rows does: strings without their quotes, null as NULL, and all else as JSON.
func (table Table) Text() [][]string {
	var rows [][]string
	for _, cells := range table.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if string(cell) == "null" {
				row[i] = testdb.Null
			} else if json.Unmarshal(cell, &row[i]) != nil {
				row[i] = string(cell)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
