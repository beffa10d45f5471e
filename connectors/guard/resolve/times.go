package resolve

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// noteTimes records the constants among some expressions that stand for a time.
func (w *walker) noteTimes(exprs ...*syntax.Expr) {
	for _, e := range exprs {
		if w.dialect.DropsZones && (e.Kind == syntax.Param || (e.Kind == syntax.Literal && hasZone(e))) {
			w.Times = append(w.Times, e)
		}
	}
}

var zoned = lazy.Regexp(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$`)

func hasZone(e *syntax.Expr) bool {
	return e.Class == syntax.Untyped && e.Pos >= 0 && zoned().MatchString(e.Name)
}

// noteWrittenTimes records the constants that a write gives to columns of times.
func (w *walker) noteWrittenTimes(write *syntax.Write) {
	t := w.Target.Table
	isTime := func(name string) bool { return t.Column(name).Class == syntax.Time }
	for _, assignment := range write.Set {
		if isTime(assignment.Columns[0]) {
			w.noteTimes(assignment.Value)
		}
	}
	if write.Rows == nil {
		return
	}
	columns := InsertedColumns(write, t)
	for _, row := range write.Rows.Rows {
		for i, e := range row[:min(len(row), len(columns))] {
			if isTime(columns[i]) {
				w.noteTimes(e)
			}
		}
	}
}

// InsertedColumns returns the columns that an INSERT's values go to, in order.
func InsertedColumns(w *syntax.Write, t *bind.Table) []string {
	if len(w.Columns) > 0 || w.Rows == nil {
		return w.Columns
	}
	return t.Unlisted()
}
