package mysql

import (
	"context"
	"database/sql/driver"
	"reflect"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// The server allows 16,382 prepared statements in all, and each of these may take two.
const maxPrepared = 32

// prepared is a statement that the server holds for this connection.
type prepared struct {
	driver.Stmt
	seal seal
}

func (p *prepared) close() {
	p.Stmt.Close()
	p.seal.drop()
}

func (c *conn) prepare(sql splice.SQL) (*prepared, []driver.NamedValue, error) {
	args := make([]driver.NamedValue, len(sql.Args))
	// MySQL keeps the widest type that a placeholder has had, and would convert later values to it.
	types := make([]byte, len(args))
	for i, arg := range sql.Args {
		if instant, ok := c.instants[arg.Text]; ok { // the server would drop a Z, and MariaDB any offset
			arg.Text = c.zone.wallClockAt(instant)
		}
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: valueOf(arg)}
		types[i] = byte(reflect.ValueOf(args[i].Value).Kind())
	}
	key := c.agent + " " + string(types) + sql.Text
	if sql.SingleUse {
		c.prepared.Remove(key)
	}
	if p, ok := c.prepared.Get(key); ok {
		return p, args, nil
	}
	stmt, err := c.session.Prepare(c.signed(sql.Text))
	if err != nil {
		return nil, nil, err
	}
	if stmt.NumInput() != len(args) {
		defer stmt.Close()
		return nil, nil, connectors.Errorf(connectors.InvalidArgument, "The server finds %d placeholders in the statement, not %d.", stmt.NumInput(), len(args))
	}
	p := &prepared{Stmt: stmt}
	c.prepared.Add(key, p)
	return p, args, nil
}

// signed names the agent in a comment, which the process list and the slow log show.
func (c *conn) signed(sql string) string {
	if c.agent == "" {
		return sql
	}
	return "/* " + connectors.ActivityName("mcpolyglot", c.agent) + " */ " + sql
}

// valueOf sends a decimal as text; the guard has put a CAST around its placeholder.
func valueOf(arg schema.Scalar) driver.Value {
	switch arg.Kind {
	case schema.Null:
		return nil
	case schema.Bool:
		return arg.Text == "true"
	case schema.Number:
		if n, err := strconv.ParseInt(arg.Text, 10, 64); err == nil {
			return n
		}
		if f, err := strconv.ParseFloat(arg.Text, 64); err == nil && strings.ContainsAny(arg.Text, "eE") {
			return f
		}
	}
	return arg.Text
}

func (c *conn) query(sql splice.SQL) (driver.Rows, error) {
	p, args, err := c.prepare(sql)
	if err != nil {
		return nil, err
	}
	return run(p.Stmt, args)
}

func run(stmt driver.Stmt, args []driver.NamedValue) (driver.Rows, error) {
	return stmt.(driver.StmtQueryContext).QueryContext(context.Background(), args)
}
