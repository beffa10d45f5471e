package resolve

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// A masked column's value is not there to compute with, so any use but passing it to the reply would be silently wrong.

func refuseMasks(columns []Column) {
	for _, c := range columns {
		if c.Masked() {
			refuseHidden(c.Hidden)
		}
	}
}

// checkMaskedOperands refuses an operation on a masked column.
func (w *walker) checkMaskedOperands(_ *syntax.Expr, args []value) {
	for _, arg := range args {
		if arg.Masked() {
			refuseHidden(arg.Hidden)
		}
	}
}

// checkKeys refuses to group or sort by a masked column.
func (w *walker) checkKeys(columns ...Column) { refuseMasks(columns) }
