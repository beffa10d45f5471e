package sqlsource

import (
	"context"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// previewRows is how many changed rows a preview shows of each statement.
const previewRows = 10

// preview runs the statements, rolls them back, and answers with what they did.
func (t *transaction) preview(ctx context.Context) error {
	t.call.Record.Preview = true
	start := t.call.Out.Position()
	var ran *attempt
	detail := sample
	if !t.mayShowRows() {
		detail = keysOnly
	}
	err := t.attempt(ctx, detail, start, func(a *attempt) error {
		ran = a
		return nil
	})
	if err != nil {
		return err
	}
	effect := ran.count()
	outlook, err := t.call.Writes.Outlook(effect.Rows)
	if err != nil {
		return err
	}

	w := t.call.Out
	w.Rewind(start)
	w.Raw(`{"preview":true,"outcome":`)
	w.Name(string(outlook))
	w.Raw(`,"rowsAffected":`)
	w.Int(ran.affected())
	if effect.Indirect > 0 {
		w.Raw(`,"rowsAffectedIndirectly":`)
		w.Int(effect.Indirect)
	}
	if !t.listed {
		ran.done[0].writeSample(w, w.Room())
		w.Byte('}')
		return nil
	}
	w.Raw(`,"results":[`)
	for i, o := range ran.done {
		if i > 0 {
			w.Byte(',')
		}
		w.Raw(`{"rowsAffected":`)
		w.Int(o.changes.Affected)
		o.writeSample(w, w.Room()/(len(ran.done)-i))
		w.Byte('}')
	}
	w.Raw(`]}`)
	return nil
}

// mayShowRows reports whether the caller's scopes let it read what it chooses. A named query shows only what its author returns.
func (t *transaction) mayShowRows() bool {
	needed := schema.TablesRead
	if t.steps[0].named {
		needed |= schema.QueryRaw
	}
	return t.grant.Scopes.Has(needed)
}

// writeSample adds the first of the changed rows to an open object, as many as fit in room.
func (o *observer) writeSample(w *connectors.Writer, room int) {
	if o.a.detail != sample {
		return
	}
	changes, columns := o.pair(), o.columns
	if o.clauses.Verb == "update" && len(o.after) == 0 { // the rows could not be found again
		for i := range o.before {
			changes = append(changes, change{before: &o.before[i]})
		}
	}
	start, reserve := w.Position(), w.Room()-room+len(`}]}`)
	for count := min(len(changes), previewRows, o.a.grant.RowCap()); ; count-- {
		var before, after [][]string
		for _, c := range changes[:count] {
			before, after = append(before, c.before.published()), append(after, c.after.published())
		}
		w.Raw(`,"columns":[`)
		w.Items(len(columns), 0, func(i int) { w.Name(columns[i]) })
		w.Raw(`],"before":`)
		o.writeRows(w, columns, before)
		w.Raw(`,"after":`)
		o.writeRows(w, columns, after)
		w.Raw(`,"truncated":`)
		w.Bool(count < len(changes) || o.unshown != "")
		if o.unshown != "" && o.unshown != tooMany {
			w.Raw(`,"notice":`)
			w.String("The changed rows cannot all be shown: " + o.unshown + ".")
		}
		if count == 0 || w.Room() >= reserve {
			return
		}
		w.Rewind(start)
	}
}

func (o *observer) writeRows(w *connectors.Writer, columns []string, rows [][]string) {
	opener, closer := byte('{'), byte('}')
	if o.a.call.RowsAsArrays {
		opener, closer = '[', ']'
	}
	w.Byte('[')
	for n, cells := range slices.DeleteFunc(rows, func(cells []string) bool { return cells == nil }) {
		if n > 0 {
			w.Byte(',')
		}
		w.Byte(opener)
		for i, cell := range cells {
			if i > 0 {
				w.Byte(',')
			}
			if !o.a.call.RowsAsArrays {
				w.Name(columns[i])
				w.Byte(':')
			}
			w.Raw(cell)
		}
		w.Byte(closer)
	}
	w.Byte(']')
}
