package sqlsource

import (
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Rows streams a result into the reply. A driver calls Columns, then for each row Begin, Cell and End.
type Rows struct {
	w       *connectors.Writer
	start   connectors.Position
	arrays  bool
	limit   int
	outputs []guard.Output
	plan    *guard.Verdict // set when the rows are its plan

	keys      []connectors.Fragment
	row       connectors.Position
	count     int
	truncated bool
	oversized bool
	overflow  bool   // a row did not fit
	zoneless  bool   // see NoteZoneless
	advice    string // on how to get the rest, if the reply is truncated
}

func newRows(call *connectors.Call, limit int) *Rows {
	return &Rows{w: call.Out, start: call.Out.Position(), arrays: call.RowsAsArrays, limit: limit}
}

// restart drops what an earlier try wrote.
func (r *Rows) restart(outputs []guard.Output) {
	r.w.Rewind(r.start)
	*r = Rows{w: r.w, start: r.start, arrays: r.arrays, limit: r.limit, outputs: outputs, advice: r.advice}
}

// Restart drops what was written, for a driver that runs the statement again.
func (r *Rows) Restart() { r.restart(r.outputs) }

// Limit is the most rows that the reply may hold. Reading one more tells whether it is truncated.
func (r *Rows) Limit() int { return r.limit }

// Columns starts the result.
func (r *Rows) Columns(names []string) {
	if len(r.outputs) != len(names) {
		r.outputs = nil
	}
	for i, output := range r.outputs {
		if output.Name != "" {
			names[i] = output.Name
		}
	}
	for i, name := range names {
		if strings.Contains(name, syntax.ReservedPrefix) { // it quotes the rewritten text, and so a filter
			names[i] = "column" + strconv.Itoa(i+1)
		}
	}
	makeUnique(names)
	r.keys = make([]connectors.Fragment, len(names))
	r.w.Raw(`{"columns":[`)
	for i, name := range names {
		start := r.w.Position()
		if i > 0 {
			r.w.Byte(',')
		}
		if !r.arrays {
			r.w.Name(name)
			r.w.Byte(':')
		}
		r.keys[i] = r.w.Cut(start)
		if i > 0 {
			r.w.Byte(',')
		}
		r.w.Name(name)
	}
	r.w.Raw(`],"rows":[`)
}

// makeUnique renames the later of two columns with one name: v, v_2.
func makeUnique(names []string) {
	const free, claimed = 0, 1
	next := make(map[string]int, len(names))
	for _, name := range names {
		next[name] = claimed
	}
	if len(next) == len(names) {
		return
	}
	for i, name := range names {
		if next[name] == claimed {
			next[name] = 2
			continue
		}
		for next[names[i]] != free {
			names[i] = name + "_" + strconv.Itoa(next[name])
			next[name]++
		}
		next[names[i]] = claimed
	}
}

// Text writes what the database reports as text, but which the guard may know to be JSON.
func (r *Rows) Text(i int, text []byte) {
	switch {
	case r.plan != nil:
		r.w.Text([]byte(r.plan.PlanText(string(text))))
	case r.outputs != nil && r.outputs[i].JSON:
		r.w.JSONOrText(text)
	default:
		r.w.Text(text)
	}
}

// NoteZoneless records that a time was written without the zone that it should have.
func (r *Rows) NoteZoneless() { r.zoneless = true }

// Fits reports whether a value of this size is worth encoding. If not, End drops its row.
func (r *Rows) Fits(size int) bool {
	r.oversized = r.oversized || size > largestFor(r.w.Room())
	return !r.oversized
}

// Begin starts a row, or reports that the reply is full.
func (r *Rows) Begin() bool {
	if r.truncated = r.truncated || r.count == r.limit; r.truncated {
		return false
	}
	r.row = r.w.Position()
	if r.count > 0 {
		r.w.Byte(',')
	}
	if r.arrays {
		r.w.Byte('[')
	} else {
		r.w.Byte('{')
	}
	return true
}

// Cell starts the value of column i. It returns nil when the row has outgrown the reply, and End then drops it.
func (r *Rows) Cell(i int) *connectors.Writer {
	if r.w.Room() < 0 {
		return nil
	}
	r.w.Fragment(r.keys[i])
	return r.w
}

const tailSize = len(`],"rowCount":10000,"truncated":false,"rowsAffected":10000000}`)

// End ends a row, and reports whether it fitted.
func (r *Rows) End() bool {
	if r.arrays {
		r.w.Byte(']')
	} else {
		r.w.Byte('}')
	}
	if r.w.Room() < tailSize+len(r.advice) || r.oversized {
		r.w.Rewind(r.row)
		r.Overflow()
		return false
	}
	r.count++
	return true
}

// Overflow records that the next row is too large for any reply.
func (r *Rows) Overflow() { r.truncated, r.overflow = true, r.count < r.limit }

// finish writes the result's last fields, and leaves the object open.
func (r *Rows) finish() {
	r.w.Raw(`],"rowCount":`)
	r.w.Int(int64(r.count))
	r.w.Raw(`,"truncated":`)
	r.w.Bool(r.truncated)
	const tooLarge = `,"notice":"The next row did not fit in the reply. Select fewer rows or columns, or part of a long value."`
	switch {
	case r.overflow && (r.count == 0 || r.advice == "") && r.w.Room() > len(tooLarge)+tailSize:
		r.w.Raw(tooLarge)
	case r.truncated:
		r.w.Raw(r.advice)
	}
}

// adviseOnRest keeps room to say how to get the rest, unless the reply is tiny. ownSQL says that the caller wrote the statement.
func (r *Rows) adviseOnRest(ownSQL bool) {
	switch {
	case r.w.Room() < connectors.TinyReply:
	case ownSQL:
		r.advice = `,"notice":"More rows exist. For the rest, add ORDER BY and OFFSET; or filter, aggregate, or select fewer columns."`
	default:
		r.advice = `,"notice":"More rows exist. For the rest, narrow the arguments."`
	}
}
