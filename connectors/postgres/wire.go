package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// A call queues all of its statements and sends them at once, so it costs one round trip.

// step is a queued statement, and what to do with its reply.
type step struct {
	text      string // its key in the cache, if it is being prepared
	describes bool   // it is only described, not run
	fields    func([]pgproto3.FieldDescription)
	row       func([][]byte)
	done      func(tag []byte)
}

// parse queues a statement's text unless it is prepared already, and returns its name.
func (c *conn) parse(sql string, types []uint32, reuse bool) (name string, s step) {
	if reuse && c.direct && len(sql) < 16<<10 {
		key := sql
		if types != nil {
			key = fmt.Sprint(types, sql)
		}
		if name, ok := c.prepared.Get(key); ok {
			return name, s
		}
		c.serial++
		name, s.text = "s"+strconv.Itoa(c.serial), key
		c.prepared.Add(key, name)
	}
	c.pg.Frontend().SendParse(&pgproto3.Parse{Name: name, Query: c.marked(sql), ParameterOIDs: types})
	return name, s
}

func (c *conn) execute(sql string, reuse bool, args [][]byte, row func([][]byte)) {
	name, s := c.parse(sql, nil, reuse)
	s.row = row
	c.run(name, args, 0, s)
}

func (c *conn) run(name string, args [][]byte, maxRows int, s step) {
	frontend := c.pg.Frontend()
	frontend.SendBind(&pgproto3.Bind{PreparedStatement: name, Parameters: args})
	if s.fields != nil {
		frontend.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	}
	frontend.SendExecute(&pgproto3.Execute{MaxRows: uint32(maxRows)})
	c.steps = append(c.steps, s)
}

func (c *conn) describe(sql string, types []uint32, reuse bool, fields func([]pgproto3.FieldDescription)) {
	name, s := c.parse(sql, types, reuse)
	s.describes, s.fields = true, fields
	c.pg.Frontend().SendDescribe(&pgproto3.Describe{ObjectType: 'S', Name: name})
	c.steps = append(c.steps, s)
}

// serverError is the database's refusal of one step.
type serverError struct {
	*pgconn.PgError
	step int
}

var errAbandoned = errors.New("the rest of the result was not read")

// exchange sends what is queued and reads the replies. If ctx ends, or a step sets c.broken,
// it stops the statement in the server and gives the connection up.
func (c *conn) exchange(ctx context.Context) error {
	frontend := c.pg.Frontend()
	for _, name := range c.evicted {
		frontend.SendClose(&pgproto3.Close{ObjectType: 'S', Name: name})
	}
	closed := len(c.evicted)
	frontend.SendSync(&pgproto3.Sync{})
	var err error
	interrupted := c.line.Wait(ctx, func() {
		if err = frontend.Flush(); err == nil {
			err = c.receive()
		}
	})
	clear(c.steps)
	c.steps, c.broken = c.steps[:0], c.broken || interrupted != nil
	if err == nil {
		c.evicted = c.evicted[closed:]
		return nil
	}
	if _, refused := errors.AsType[*serverError](err); refused {
		return err
	}
	c.broken = true
	if sqlsource.Dead(interrupted) {
		return interrupted
	}
	if reached := c.cancel(); !reached && interrupted == context.DeadlineExceeded {
		return sqlsource.ErrSilent
	}
	return err
}

// cancel stops the running statement, and reports whether the server took the request.
func (c *conn) cancel() (reached bool) {
	ctx, cancel := context.WithTimeout(context.Background(), sqlsource.StopTimeout)
	defer cancel()
	began := time.Now()
	// It returns no error when it gives up waiting for the server to close the request's connection.
	return c.pg.CancelRequest(ctx) == nil && time.Since(began) < sqlsource.StopTimeout*9/10
}

func (c *conn) receive() error {
	var refusal error
	for at := 0; !c.broken; {
		message, err := c.pg.Frontend().Receive()
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.DataRow:
			if row := c.steps[at].row; row != nil {
				row(m.Values)
			}
		case *pgproto3.RowDescription:
			if c.steps[at].fields != nil {
				c.steps[at].fields(m.Fields)
			}
			if c.steps[at].describes {
				at++
			}
		case *pgproto3.NoData:
			if c.steps[at].describes {
				at++
			}
		case *pgproto3.CommandComplete:
			if done := c.steps[at].done; done != nil {
				done(m.CommandTag)
			}
			at++
		case *pgproto3.ParameterStatus:
			if m.Name == "application_name" {
				c.activity.reported = m.Value
			}
		case *pgproto3.PortalSuspended:
			at++
		case *pgproto3.ErrorResponse:
			cause := pgconn.ErrorResponseToPgError(m)
			if m.SeverityUnlocalized != "ERROR" && m.Severity != "ERROR" {
				return errors.New(cause.Message)
			}
			refusal = &serverError{cause, at}
			// The server skips all that follows, so none of it was prepared.
			for _, s := range c.steps[min(at, len(c.steps)):] {
				c.prepared.Remove(s.text)
			}
		case *pgproto3.ReadyForQuery:
			c.inTransaction = m.TxStatus != 'I'
			return refusal
		}
	}
	return errAbandoned
}

// Rollback ends the transaction, if one is open.
func (c *conn) Rollback(ctx context.Context) {
	c.writes = nil
	if c.inTransaction && !c.broken {
		c.execute("ROLLBACK", false, nil, nil)
		c.broken = c.exchange(ctx) != nil || c.broken
	}
}
