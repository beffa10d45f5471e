package sqlsource

import (
	"errors"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// derive has the guard judge a statement that was made from the write.
func (o *observer) derive(derived clauses.Derived) (*job, error) {
	j, err := o.a.derivedJob(derived, o.request.Params, o.job.types)
	if err == nil {
		j.request.Childless = o.request.Childless
		j.request.ReturnsInAnyOrder = !o.verdict.Write.Returns
		err = j.judge(o.a.snap)
	}
	if err == nil && j.request.Verb() == "select" && !derived.OnlyOwnRows {
		err = j.verdict.CheckReadAfter(o.writesSoFar())
	}
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return nil, unobservable("a statement that reads them is refused (" + coded.Message + ")")
	}
	if err == nil && !j.verdict.Names(o.table.Table) {
		return nil, unobservable(unsteady)
	}
	return j, err
}

func (o *observer) write(j *job, rows *Rows) error {
	o.written = true
	return o.a.send(j, func(s *Statement) (err error) {
		s.Written, s.More = o.request.SQL, len(o.a.done)+1 < len(o.a.steps)
		s.Earlier = o.a.verdicts()
		if rows != o.reply {
			s.MaxBytes = o.largestRow()
		}
		rows.restart(s.Outputs)
		o.changes, err = checkedWrite{o.a.ctx, o.a.conn, s, o.a.call.Out}.run(rows)
		// A reference to a hidden row is refused after the write and one to a missing row during it, and the two must read alike.
		refused := err == error(s.Write.Outside)
		o.a.failedLate = err != nil && !refused && s.Settling && len(s.Earlier) > 0
		return err
	})
}

// writeReturning runs the write with our columns after the caller's own in its RETURNING list.
func (o *observer) writeReturning() ([]row, error) {
	j, err := o.derive(o.clauses.AlsoReturning(o.columns, !o.a.driver.Dialect.ReturningSeesOnlyTarget))
	if err != nil {
		return nil, err
	}
	c := o.newCapture(max(o.limit(), o.reply.Limit()))
	err = o.write(j, c.rows)
	// These are Postgres's codes for a missing privilege, and for a table whose rules return nothing.
	if code := connectors.CodeOf(err); o.a.detail == keysOnly && (code == "42501" || code == "0A000") {
		return nil, errKeysUnreadable
	} else if err != nil {
		return nil, err
	}
	names, rows, err := o.finishCapture(c)
	if err != nil {
		return nil, err
	}
	own := len(names) - len(o.columns)
	if o.verdict.Write.Returns {
		o.reply.restart(nil)
		publish(o.reply, names[:own], rows, c.rows.truncated)
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[own:]
	}
	return rows, nil
}

func (o *observer) read(derived clauses.Derived) ([]row, error) {
	return o.readUpTo(derived, o.limit())
}

func (o *observer) readUpTo(derived clauses.Derived, limit int) ([]row, error) {
	j, err := o.derive(derived)
	if err != nil {
		return nil, err
	}
	c := o.newCapture(limit)
	err = o.a.send(j, func(s *Statement) error {
		s.Written, s.MaxBytes = o.request.SQL, o.largestRow()
		c.rows.restart(s.Outputs)
		return o.a.conn.Read(o.a.ctx, s, c.rows)
	})
	code := connectors.CodeOf(err)
	isRefusal := code != connectors.Internal && code != connectors.Timeout && code != connectors.Unavailable
	if isRefusal && o.a.detail == keysOnly {
		return nil, errKeysUnreadable
	} else if err != nil {
		return nil, err
	}
	_, rows, err := o.finishCapture(c)
	return rows, err
}
