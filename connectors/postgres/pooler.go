package postgres

import (
	"context"
	"crypto/rand"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// Behind a pooler a connection has no process of its own in the server. So each of its statements starts with a comment,
// by which another connection finds it in pg_stat_activity.

func pooledSession(server string) sqlsource.Session {
	return sqlsource.Session{Server: server, ID: "/* mcpolyglot " + rand.Text()[:12] + " */ ", Pooled: true}
}

// marked returns a statement as it is sent.
func (c *conn) marked(sql string) string {
	if c.line.Session.Pooled {
		return c.line.Session.ID + sql
	}
	return sql
}

// Only a process inside our transaction is ours to end. The pooler may lead to another server each time.
const endPooledIfIdleSQL = `SELECT ` + serverStart + ` = $2 AND pg_catalog.current_setting('track_activities')::bool
		AND coalesce(pg_catalog.bool_and(CASE WHEN state LIKE 'idle in%' AND state_change < pg_catalog.now() - interval '1 s'
			THEN pg_catalog.pg_terminate_backend(pid) ELSE false END), true)
	FROM pg_catalog.pg_stat_activity WHERE usename = session_user AND state <> 'idle' AND pg_catalog.starts_with(query, $1)`

// endPooledIfIdle waits in the pooler's queue behind the statement that it asks about, if that has not begun.
func (c *conn) endPooledIfIdle(ctx context.Context, session sqlsource.Session) (ended bool, err error) {
	args := [][]byte{[]byte(session.ID), []byte(session.Server)}
	c.execute(endPooledIfIdleSQL, false, args, func(row [][]byte) { ended = string(row[0]) == "t" })
	err = c.exchange(ctx)
	return ended, err
}
