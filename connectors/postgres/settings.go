package postgres

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// oldestVersion is as server_version_num counts. The catalog of an older server lacks columns that we read.
const oldestVersion = 12_0000

// inherited is what the database's owner has set for this role. We only ever tighten it.
type inherited struct {
	statementTimeout, idleTimeout time.Duration // 0 is none
	readOnly                      bool
	// rawBytes is set where the server stores text unchecked, in the encoding SQL_ASCII.
	rawBytes bool
}

const serverStart = "pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::text"

const inheritedSQL = `SELECT pg_catalog.pg_backend_pid(), ` + serverStart + `, pg_catalog.current_setting('server_version_num'),
	pg_catalog.date_part('epoch', pg_catalog.current_setting('statement_timeout')::interval),
	pg_catalog.date_part('epoch', pg_catalog.current_setting('idle_in_transaction_session_timeout', true)::interval),
	pg_catalog.current_setting('transaction_read_only')`

// setUp learns what the server is, and fixes the session's settings if they would last.
func (c *conn) setUp(ctx context.Context) error {
	c.line.Socket = c.pg.Conn()
	version := 0
	c.execute(inheritedSQL, false, nil, func(row [][]byte) {
		// A pooler hands out a process id of its own.
		c.direct = string(row[0]) == strconv.Itoa(int(c.pg.PID()))
		if c.direct {
			c.line.Session = sqlsource.Session{ID: string(row[0]), Server: string(row[1])}
		} else {
			c.line.Session = pooledSession(string(row[1]))
		}
		version, _ = strconv.Atoi(string(row[2]))
		c.inherited = inherited{
			statementTimeout: sqlsource.Seconds(string(row[3])),
			idleTimeout:      sqlsource.Seconds(string(row[4])),
			readOnly:         string(row[5]) == "on",
			rawBytes:         c.pg.ParameterStatus("server_encoding") == "SQL_ASCII",
		}
	})
	err := c.exchange(ctx)
	reported := c.pg.ParameterStatus("server_version")
	if err == nil && version < oldestVersion {
		return fmt.Errorf("its server is PostgreSQL %s, and the oldest that works is %d", reported, oldestVersion/1_0000)
	}
	if err != nil || !c.direct {
		return err
	}
	c.queueSettings(c.source.Limits.Timeout, false)
	return c.exchange(ctx)
}

// settings fixes how text is read and written, and makes the server end a statement that runs too long, or
// a transaction whose gateway has vanished. $1 and $2 are in milliseconds, and $3 says whether they end with the transaction.
const settings = `SELECT pg_catalog.set_config(name, value, $3) FROM (VALUES ('statement_timeout', $1), ('idle_in_transaction_session_timeout', $2),
	('standard_conforming_strings', 'on'), ('client_encoding', 'UTF8'), ('DateStyle', 'ISO'), ('extra_float_digits', '3'),
	('default_transaction_read_only', 'on'), ('bytea_output', 'hex'), ('client_min_messages', 'error'), ('transform_null_equals', 'off')) s (name, value)`

func (c *conn) queueSettings(timeout time.Duration, local bool) {
	statement := sqlsource.Stricter(timeout, c.inherited.statementTimeout)
	idle := sqlsource.Stricter(timeout+sqlsource.AbandonedAfter, c.inherited.idleTimeout)
	c.execute(settings, local, [][]byte{milliseconds(statement), milliseconds(idle), strconv.AppendBool(nil, local)}, nil)
}

func milliseconds(d time.Duration) []byte {
	return strconv.AppendInt(nil, max(d.Milliseconds(), 1), 10)
}

const whyReadOnly = "the server is a standby, or the role has default_transaction_read_only on"

// mayWrite is asked before BEGIN READ WRITE, which would override the role's default.
func (c *conn) mayWrite() error {
	if c.inherited.readOnly {
		return &sqlsource.ReadOnlyServer{Message: whyReadOnly}
	}
	return nil
}

func (c *conn) Line() *sqlsource.Line { return &c.line }

func (c *conn) Ping(ctx context.Context) error {
	c.execute("SELECT", false, nil, nil)
	return c.exchange(ctx)
}

const endIfIdleSQL = `SELECT coalesce((SELECT CASE WHEN state LIKE 'idle%' AND state_change < pg_catalog.now() - interval '1 s'
		THEN pg_catalog.pg_terminate_backend(pid) ELSE false END
	FROM pg_catalog.pg_stat_activity WHERE pid = $1 AND usename = session_user), true)`

func (c *conn) EndIfIdle(ctx context.Context, session sqlsource.Session) (ended bool, err error) {
	if session.Pooled {
		return c.endPooledIfIdle(ctx, session)
	}
	if session.Server != c.line.Session.Server {
		return false, nil
	}
	c.execute(endIfIdleSQL, false, [][]byte{[]byte(session.ID)}, func(row [][]byte) { ended = string(row[0]) == "t" })
	err = c.exchange(ctx)
	return ended, err
}
