package sqlsource

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// row is a row that the gateway has read for itself. No pattern has been applied to its cells, so they leave only through the draft.
type row struct {
	cells []jsontext.Value
	draft *connectors.Draft
	place int // in the result that it came from
}

func numberRow(digits string) row {
	draft := connectors.NewDraft(new(connectors.Writer), 0)
	draft.Integer([]byte(digits))
	return row{[]jsontext.Value{draft.Payload()}, draft, 0}
}

// text joins the cells at some positions. Equal values give equal text.
func (r row) text(positions []int) string {
	var text []byte
	for _, i := range positions {
		text = append(append(text, r.cells[i]...), ',')
	}
	return string(text)
}

func (r row) hasNull(positions []int) bool {
	return slices.ContainsFunc(positions, func(i int) bool { return r.cells[i].Kind() == 'n' })
}

func (r row) whole() string {
	var text []byte
	for _, cell := range r.cells {
		text = append(append(text, cell...), ',')
	}
	return string(text)
}

// published returns the JSON text of each cell as the caller sees it. Of no row it returns nil.
func (r *row) published() (cells []string) {
	if r == nil {
		return nil
	}
	for _, cell := range r.cells {
		cells = append(cells, r.draft.Published(cell))
	}
	return cells
}

// sortRows puts rows in an order that depends on nothing but their cells: by those at the positions, and then by all.
func sortRows(rows []row, positions []int) {
	slices.SortFunc(rows, func(a, b row) int {
		for _, i := range positions {
			if order := compareCells(a.cells[i], b.cells[i]); order != 0 {
				return order
			}
		}
		return slices.CompareFunc(a.cells, b.cells, compareCells)
	})
}

// compareCells puts 9 before 10.
func compareCells(a, b jsontext.Value) int {
	if a.Kind() == '0' && b.Kind() == '0' {
		return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
	}
	return bytes.Compare(a, b)
}

func withoutRows(rows, unwanted []row, name func(row) string) []row {
	known := make(map[string]bool, len(unwanted))
	for _, r := range unwanted {
		known[name(r)] = true
	}
	return slices.DeleteFunc(rows, func(r row) bool { return known[name(r)] })
}

// capture takes a result in the same encoding as a reply, so that what is compared is what the caller would see.
type capture struct {
	draft *connectors.Draft
	rows  *Rows
}

// largestRow is the Statement.MaxBytes of a statement whose rows are captured.
func (o *observer) largestRow() int {
	if o.a.detail == keysOnly {
		return o.a.config.Limits.MaxBytes
	}
	return maxObservedBytes / 4
}

func (o *observer) newCapture(limit int) capture {
	room := o.a.room
	if o.a.detail != exactly { // no more is of use than could fit in the reply
		room = largestFor(o.a.call.Out.Room())
	}
	draft := connectors.NewDraft(o.a.call.Out, room)
	return capture{draft, newRows(&connectors.Call{Out: &draft.Writer, RowsAsArrays: true}, limit)}
}

func (o *observer) finishCapture(c capture) (names []string, rows []row, err error) {
	c.rows.finish()
	c.draft.Byte('}')
	o.a.room -= c.draft.Len()
	if c.rows.truncated {
		o.unshown = tooMany
	}
	var result struct {
		Columns []string           `json:"columns"`
		Rows    [][]jsontext.Value `json:"rows"`
	}
	if err := json.Unmarshal(c.draft.Payload(), &result, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, nil, connectors.Errorf(connectors.Internal, "The changed rows could not be read, so the write was rolled back.")
	}
	for place, cells := range result.Rows {
		rows = append(rows, row{cells, c.draft, place})
	}
	return result.Columns, rows, nil
}

// publish writes the first columns of captured rows as a result.
func publish(to *Rows, names []string, rows []row, truncated bool) {
	to.Columns(names)
	for _, r := range rows {
		if !to.Begin() {
			return
		}
		for i := range names {
			if w := to.Cell(i); w != nil {
				r.draft.Publish(w, r.cells[i])
			}
		}
		if !to.End() {
			return
		}
	}
	if truncated {
		to.Overflow()
	}
}
