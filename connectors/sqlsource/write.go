package sqlsource

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

func (s *session) execute(ctx context.Context, call *connectors.Call) error {
	j, err := s.jobFromArgs(call)
	if err == nil && j.request.Verb() == "select" {
		err = connectors.Errorf(connectors.ForbiddenPolicy, "This tool takes INSERT, UPDATE or DELETE. Send a SELECT to the query tool.")
	}
	if call.Args.Bool(dryRunParam.Name) {
		return s.dryRun(ctx, call, j, err)
	}
	if err != nil {
		return err
	}
	return j.write(ctx, call.Args.String(keyParam.Name))
}

func (j *job) write(ctx context.Context, key string) error {
	once := connectors.Idempotency{Key: key, Window: j.grant.Policy.IdempotencyWindow}
	if key != "" {
		// A policy that has since been narrowed also refuses the replay.
		if err := j.check(ctx); err != nil {
			return err
		}
		once.Fingerprint = sha256.Sum256(fmt.Appendf(nil, "%q %#v", j.request.SQL, j.request.Params))
	}
	return j.call.Writes.Once(ctx, once, func() error {
		if err := j.admit(); err != nil {
			return err
		}
		defer j.leave()
		rows := newRows(j.call, j.grant.RowCap())
		return j.run(ctx, func(conn Conn, s *Statement) error {
			rows.restart(s.Outputs)
			if err := j.writeUncommitted(ctx, conn, s, rows); err != nil {
				undo, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
				defer cancel()
				conn.Rollback(undo)
				return err
			}
			return commit(ctx, conn)
		})
	})
}

// settleTimeout is the time that a commit or rollback gets. A cancel does not cut it short, since the outcome would be lost.
const settleTimeout = 2 * time.Second

func (j *job) writeUncommitted(ctx context.Context, conn Conn, s *Statement, rows *Rows) error {
	changes, err := conn.Write(ctx, s, rows)
	if err != nil {
		return err
	}
	if limit := j.grant.Policy.MaxWritesPerCall; max(changes.Affected, changes.Total) > int64(limit) {
		counted := fmt.Sprintf("%d rows", changes.Affected)
		if changes.Affected <= int64(limit) {
			counted = fmt.Sprintf("%d rows with its cascades and triggers", changes.Total)
		}
		return connectors.Errorf(connectors.ForbiddenPolicy,
			"The statement affected %s, and maxWritesPerCall is %d, so it was rolled back. Change fewer rows in each call.", counted, limit)
	}
	if changes.Outside {
		return connectors.Errorf(connectors.ForbiddenPolicy,
			"The statement would put a row outside the row filter of %q, so it was rolled back. Give it values like those of the rows that you can read.", s.Uses[0].Written)
	}
	w := j.call.Out
	if s.Write.Returns {
		rows.finish()
		w.Byte(',')
	} else {
		w.Byte('{')
	}
	w.Raw(`"rowsAffected":`)
	w.Int(changes.Affected)
	w.Byte('}')
	if w.Room() < 0 {
		return connectors.Errorf(connectors.TooLarge, "The reply would be larger than maxBytes, so the write was rolled back. Return fewer columns.")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	j.call.Record.SetRows(int(changes.Affected))
	if err := j.call.Writes.BeforeCommit(ctx); err != nil {
		if _, coded := errors.AsType[*connectors.Error](err); !coded {
			err = connectors.Errorf(connectors.Unavailable, "The write could not be recorded, so it was rolled back.")
		}
		return err
	}
	return nil
}

// commit's error is always coded, so that the write is never tried again.
func commit(ctx context.Context, conn Conn) error {
	deadline := time.Now().Add(settleTimeout)
	if own, ok := ctx.Deadline(); ok && own.After(deadline) {
		deadline = own
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	err := conn.Commit(ctx)
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return coded
	} else if err != nil {
		return connectors.Errorf(connectors.OutcomeUnknown, "The database did not confirm the commit, so it is unknown whether the write happened. "+
			"Read the rows to find out. A retry with the same idempotencyKey will not write again.")
	}
	return nil
}
