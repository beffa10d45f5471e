package sqlsource

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
)

// attempt is one run of a transaction on a connection.
type attempt struct {
	*transaction
	ctx    context.Context
	conn   Conn
	detail detail
	start  connectors.Position // of the reply
	room   int                 // bytes that may still be read of the changed rows
	done   []*observer
	ended  bool
	// failedLate says that a deferred constraint failed, which any of several statements may have broken.
	failedLate bool
	// misnamed is the verdict on the latest statement that had an unknown name.
	misnamed *guard.Verdict
}

// settleTimeout is the time that a commit or rollback gets. A cancel does not cut it short, since the outcome would be lost.
const settleTimeout = 2 * time.Second

// attempt runs the statements and then finish. It rolls back unless finish commits.
func (t *transaction) attempt(ctx context.Context, detail detail, start connectors.Position, finish func(*attempt) error) error {
	if err := t.admit(); err != nil {
		return err
	}
	defer t.leave()
	return t.run(ctx, func(conn Conn) (failed int, err error) {
		a := &attempt{transaction: t, ctx: ctx, conn: conn, detail: detail, start: start}
		defer func() {
			if _, unknown := errors.AsType[*UnknownName](err); unknown && a.misnamed != nil {
				t.steps[0].verdict = a.misnamed // whose columns are then suggested; a new attempt is judged anew
			}
		}()
		failed, err = a.runAll(finish)
		// An account that may write a table but not read it still writes, with no keys in the audit line.
		if err == errKeysUnreadable {
			a.detail = countOnly
			return a.runAll(finish)
		}
		// Postgres says so when a row changed between its reading and its writing. A new run sees the change.
		for range maxReruns {
			if !a.isIsolated() || failed == noStep || connectors.CodeOf(err) != "40001" {
				break
			}
			failed, err = a.runAll(finish)
		}
		return failed, err
	})
}

const maxReruns = 3

// isIsolated reports whether rows that are read, to be compared or checked, must not change before they are written. A plain INSERT reads none.
func (a *attempt) isIsolated() bool {
	return slices.ContainsFunc(a.steps, func(s *step) bool {
		return s.verdict.Write.NeedsSnapshot || (a.detail == exactly && !s.request.OnlyAdds())
	})
}

func (a *attempt) runAll(finish func(*attempt) error) (failed int, err error) {
	a.done, a.ended, a.room = nil, false, maxObservedBytes
	defer a.rollback()
	a.conn.Begin(a.isIsolated())

	w := a.call.Out
	w.Rewind(a.start)
	if a.listed {
		w.Raw(`{"results":[`)
	}
	for i, s := range a.steps {
		if i > 0 {
			w.Byte(',')
		}
		a.failedLate = false
		if err := a.runStep(s); a.failedLate {
			return noStep, err
		} else if err != nil {
			return i, err
		}
	}
	if a.listed {
		w.Raw(`],"rowsAffected":`)
		w.Int(a.affected())
		w.Byte('}')
	}
	a.describeInRecord()
	a.call.Record.SetRows(int(a.affected()))
	return noStep, finish(a)
}

func (a *attempt) rollback() {
	if a.ended {
		return
	}
	a.ended = true
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), settleTimeout)
	defer cancel()
	a.conn.Rollback(ctx)
}

// runStep runs a statement, and adds its result to the reply.
func (a *attempt) runStep(s *step) error {
	if err := a.fillIDs(s); err != nil {
		return err
	}
	o := a.newObserver(s)
	if err := o.run(); err != nil {
		return err
	}
	a.done = append(a.done, o)
	if s.expectRows != nil && *s.expectRows != o.changes.Affected {
		return connectors.Errorf(connectors.UnexpectedRows,
			"It affected %d rows, and expectRows is %d, so the whole call was rolled back. Read the rows again.", o.changes.Affected, *s.expectRows)
	}
	w := a.call.Out
	if s.verdict.Write.Returns {
		o.reply.finish()
		w.Byte(',')
	} else {
		w.Byte('{')
	}
	w.Raw(`"rowsAffected":`)
	w.Int(o.changes.Affected)
	w.Byte('}')
	return nil
}

// fillIDs gives a statement the ids that it asks for, and has it judged with them.
func (a *attempt) fillIDs(s *step) error {
	for _, use := range s.ids {
		source := use.Statement - 1
		if use.Statement == clauses.Latest {
			source = a.latestToGenerateID()
		}
		if source < 0 {
			return connectors.Errorf(connectors.InvalidArgument, "It asks for the last id, and no earlier statement of this call is an INSERT.")
		}
		id, kind, ok := a.done[source].insertedID()
		if !ok {
			return connectors.Errorf(connectors.InvalidArgument, "It asks for the id of statement %d, so that one must insert exactly one row, "+
				"in a table whose primary key is one column that you can read, and not of bytes. "+
				"On MySQL, an upsert that gives several keys must give them as they are stored, and leave them so. The whole call was rolled back.", source+1)
		}
		s.request.Params[use.Param], s.job.types[use.Param] = id, kind
	}
	if len(s.ids) == 0 {
		return nil
	}
	if err := s.judge(a.snap); err != nil {
		return err
	}
	return a.checkTogether()
}

// latestToGenerateID finds the latest INSERT that left its key to the database, or else the latest INSERT.
func (a *attempt) latestToGenerateID() int {
	latest := -1
	for i, o := range slices.Backward(a.done) {
		if o.clauses.Verb != "insert" {
			continue
		}
		if o.leavesKeyOut() {
			return i
		}
		latest = max(latest, i)
	}
	return latest
}

// send hands a judged statement to the connection.
func (a *attempt) send(j *job, do func(*Statement) error) error {
	err := do(j.statement(a.snap))
	if err == ErrHiddenIndex && !j.request.Unindexed {
		j.request.Unindexed = true
		if err = j.judge(a.snap); err == nil {
			err = do(j.statement(a.snap))
		}
	}
	if _, unknown := errors.AsType[*UnknownName](err); unknown {
		a.misnamed = j.verdict
	}
	return err
}

// verdicts returns those of the statements that have run.
func (a *attempt) verdicts() (verdicts []*guard.Verdict) {
	for _, o := range a.done {
		verdicts = append(verdicts, o.verdict)
	}
	return verdicts
}

func (a *attempt) affected() (rows int64) {
	for _, o := range a.done {
		rows += o.changes.Affected
	}
	return rows
}

func (a *attempt) count() *connectors.Effect {
	effect := &connectors.Effect{}
	for _, o := range a.done {
		effect.Rows += o.changes.Affected + o.indirect()
		effect.Indirect += o.indirect()
	}
	return effect
}

// commit asks the gateway, and commits if it may. From then on its error is coded, so that the write is never tried again.
func (a *attempt) commit(gate connectors.Attempt) error {
	if a.call.Out.Room() < 0 {
		return connectors.Errorf(connectors.TooLarge, "The reply would be larger than maxBytes, so the write was rolled back. Return fewer columns.")
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	effect := a.count()
	if gate.Shown {
		a.show(effect)
	}
	a.call.Record.Keys = a.changedKeys()
	if err := gate.Permit(effect); err != nil {
		return err
	}

	deadline := time.Now().Add(settleTimeout)
	if own, ok := a.ctx.Deadline(); ok && own.After(deadline) {
		deadline = own
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(a.ctx), deadline)
	defer cancel()
	a.ended = true
	err := a.conn.Commit(ctx)
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return coded
	} else if err != nil {
		return connectors.Errorf(connectors.OutcomeUnknown, "The database did not confirm the commit, so it is unknown whether the write happened. "+
			"Read the rows to find out. A retry with the same idempotencyKey will not write again.")
	}
	return nil
}
