package postgres

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// writes is a transaction that Begin opened.
type writes struct {
	command string // that starts it; empty once it is sent
	spreads bool   // one of its statements may have left deferred triggers to run
}

func (c *conn) Begin(isolated bool) {
	c.writes = &writes{command: "BEGIN READ WRITE"}
	if isolated {
		c.writes.command += ", ISOLATION LEVEL REPEATABLE READ"
	}
}

// join queues the checks of the transaction's next statement, after the transaction's start if that is still due.
func (c *conn) join(s *sqlsource.Statement, rows *sqlsource.Rows) (*attempt, error) {
	if c.broken {
		return nil, errAbandoned
	}
	if err := c.mayWrite(); err != nil {
		return nil, err
	}
	command := c.writes.command
	c.writes.command = ""
	return c.begin(s, rows, command), nil
}

func (c *conn) readAmongWrites(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	a, err := c.join(s, rows)
	if err != nil {
		return err
	}
	a.queue(s.Text, rows.Limit()+1, nil)
	if err := a.send(ctx); err != nil || !c.broken {
		return err
	}
	return cmp.Or(ctx.Err(), error(sqlsource.ErrGivenUp))
}

// rowsChanged counts what this session has changed. Between two readings in a transaction, that is all of a write's effects.
const rowsChanged = `SELECT CASE WHEN pg_catalog.current_setting('track_counts')::bool THEN coalesce(sum(
	pg_catalog.pg_stat_get_xact_tuples_inserted(oid) + pg_catalog.pg_stat_get_xact_tuples_updated(oid) + pg_catalog.pg_stat_get_xact_tuples_deleted(oid)), 0) END
	FROM pg_catalog.pg_class WHERE relkind = 'r' AND oid >= ` + firstUserOID

func (c *conn) Write(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) (sqlsource.Changes, error) {
	var changes sqlsource.Changes
	a, err := c.join(s, rows)
	if err != nil {
		return changes, err
	}
	c.writes.spreads = c.writes.spreads || s.Write.Spreads
	spreads := s.Write.Spreads || (c.writes.spreads && !s.More)
	uncounted := false
	count := func(sign int64) {
		c.execute(rowsChanged, true, nil, func(row [][]byte) {
			n, err := strconv.ParseInt(string(row[0]), 10, 64)
			changes.Total, uncounted = changes.Total+sign*n, uncounted || err != nil
		})
	}
	if s.Write.Blind { // the server's count of transactions would tell whether this one came as far as writing a row
		c.execute("SELECT pg_catalog.txid_current()", true, nil, func([][]byte) {})
	}
	if spreads {
		count(-1)
	}
	a.queue(s.Text, 0, func(tag []byte) {
		changes.Affected, s.Settling = pgconn.NewCommandTag(string(tag)).RowsAffected(), !s.More
	})
	// Deferred triggers and constraints run now, so that they are counted and the commit has nothing left to refuse.
	if !s.More {
		c.execute("SET CONSTRAINTS ALL IMMEDIATE", true, nil, nil)
	}
	if spreads {
		count(+1)
	}
	err = a.send(ctx)
	if err == nil && uncounted {
		err = connectors.Errorf(connectors.ForbiddenPolicy, "The rows that cascades and triggers change cannot be counted while the server's track_counts is off.")
	}
	changes.Outside = s.Write.Tested && a.passed != changes.Affected
	changes.Dangling = a.dangling
	return changes, err
}

func (c *conn) Commit(ctx context.Context) error {
	c.writes = nil
	c.execute("COMMIT", false, nil, nil)
	err := c.exchange(ctx)
	// After a cancel or a shutdown the commit may still have been written.
	if refusal, ok := errors.AsType[*serverError](err); ok && (strings.HasPrefix(refusal.Code, "57") || strings.HasPrefix(refusal.Code, "08")) {
		return errors.New(refusal.Message)
	}
	return translate(err, nil)
}
