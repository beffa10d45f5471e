package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// writes is a transaction that Begin opened.
type writes struct {
	command string // that starts it; empty once it is sent
}

func (c *conn) Begin(isolated bool) {
	c.writes = &writes{"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ WRITE"}
	if isolated { // a write acts on the latest rows and not on the snapshot, so reads must lock them
		c.writes.command = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; START TRANSACTION READ WRITE"
	}
}

// join checks the tables of the transaction's next statement, after starting the transaction if that is still due.
func (c *conn) join(s *sqlsource.Statement) error {
	if c.broken {
		return driver.ErrBadConn
	}
	if err := c.mayWrite(); err != nil {
		return err
	}
	if err := c.ready(s); err != nil {
		return err
	}
	command := "DO 0"
	if c.writes.command != "" {
		command = c.opening(c.writes.command)
	}
	c.writes.command = ""
	if s.StillClock && !c.clockStopped {
		command, c.clockStopped = command+"; SET timestamp = @@timestamp", true
	}
	return c.begin(s, command)
}

func (c *conn) readAmongWrites(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	err := c.watch(ctx, func() error {
		if err := c.join(s); err != nil {
			return err
		}
		result, err := c.query(s.SQL)
		if err != nil {
			return err
		}
		return c.stream(result, s, rows)
	})
	if err == nil && c.broken {
		return cmp.Or(ctx.Err(), error(sqlsource.ErrGivenUp))
	}
	return c.translate(s, err)
}

// rowsChanged counts the rows that this session has written, those of its triggers too.
func (c *conn) rowsChanged() (total int64, err error) {
	rows, err := c.rows("SHOW SESSION STATUS WHERE Variable_name IN ('Handler_write', 'Handler_update', 'Handler_delete')")
	for _, row := range rows {
		n, _ := strconv.ParseInt(row[1], 10, 64)
		total += n
	}
	return total, err
}

func (c *conn) Write(ctx context.Context, s *sqlsource.Statement, _ *sqlsource.Rows) (changes sqlsource.Changes, err error) {
	err = c.watch(ctx, func() (err error) {
		changes, err = c.write(s)
		return err
	})
	return changes, c.translate(s, err)
}

func (c *conn) write(s *sqlsource.Statement) (changes sqlsource.Changes, err error) {
	if err := c.join(s); err != nil {
		return changes, err
	}
	if err := c.refuseShiftedInstants(s); err != nil {
		return changes, err
	}
	if !s.Write.Spreads {
		return c.execute(s.SQL)
	}
	before, err := c.rowsChanged()
	if err != nil {
		return changes, err
	}
	changes, err = c.execute(s.SQL)
	if err != nil {
		return changes, err
	}
	after, err := c.rowsChanged()
	changes.Total = after - before
	return changes, err
}

func (c *conn) execute(sql splice.SQL) (changes sqlsource.Changes, err error) {
	p, args, err := c.prepare(sql)
	if err != nil {
		return changes, err
	}
	result, err := p.Stmt.(driver.StmtExecContext).ExecContext(context.Background(), args)
	if err != nil {
		return changes, err
	}
	id, _ := result.LastInsertId()
	changes.InsertID = uint64(id) // the driver passes an unsigned id as signed
	changes.Affected, err = result.RowsAffected()
	return changes, err
}

func (c *conn) Commit(ctx context.Context) error {
	c.writes = nil
	err := c.watch(ctx, func() error {
		_, err := c.rows(c.closing("COMMIT AND NO CHAIN"))
		return err
	})
	c.broken = c.broken || err != nil
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == 1213 { // a deadlock
		return c.translate(nil, err)
	}
	return err
}
