package approval

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// inSight is how many columns an approver can be expected to see without scrolling.
const inSight = 5

// bringChangesForward moves a wide table's changed columns to just after its first, which mostly names the row.
func bringChangesForward(change *connectors.Change) {
	if len(change.Columns) <= inSight {
		return
	}
	front, back := []int{0}, []int{}
	for column := 1; column < len(change.Columns); column++ {
		if changesIn(change.Rows, column) {
			front = append(front, column)
		} else {
			back = append(back, column)
		}
	}
	order := append(front, back...)
	change.Columns = inOrder(change.Columns, order)
	for i := range change.Rows {
		row := &change.Rows[i]
		row.Before, row.After = inOrder(row.Before, order), inOrder(row.After, order)
		for j, column := range row.Veiled {
			row.Veiled[j] = slices.Index(order, column)
		}
	}
}

func changesIn(rows []connectors.RowChange, column int) bool {
	return slices.ContainsFunc(rows, func(row connectors.RowChange) bool {
		updated := row.Before != nil && row.After != nil
		return updated && (row.Before[column] != row.After[column] || slices.Contains(row.Veiled, column))
	})
}

func inOrder(cells []string, order []int) []string {
	if cells == nil {
		return nil
	}
	ordered := make([]string, len(order))
	for i, column := range order {
		ordered[i] = cells[column]
	}
	return ordered
}
