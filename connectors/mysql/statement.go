package mysql

import (
	"context"
	"database/sql/driver"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// ready brings the session in line with a statement.
func (c *conn) ready(s *sqlsource.Statement) (err error) {
	if c.catalog != s.Catalog {
		c.prepared.Purge()
		c.catalog, c.definitions = s.Catalog, map[*catalog.Table]string{}
	}
	c.instants, c.agent = s.Instants, s.Agent
	if c.timeout != s.Timeout {
		if _, err = c.rows("SET SESSION " + c.timeLimit(s.Timeout)); err == nil {
			c.timeout = s.Timeout
		}
	}
	return err
}

func (c *conn) prepare(sql splice.SQL) (driver.Stmt, []driver.NamedValue, error) {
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
	if stmt, ok := c.prepared.Get(key); ok {
		return stmt, args, nil
	}
	text := sql.Text
	if c.agent != "" { // the process list and the slow log show a statement's comment
		text = "/* " + connectors.ActivityName("mcpolyglot", c.agent) + " */ " + text
	}
	stmt, err := c.session.Prepare(text)
	if err != nil {
		return nil, nil, err
	}
	if c.prepared.Add(key, stmt); stmt.NumInput() != len(args) {
		return nil, nil, connectors.Errorf(connectors.InvalidArgument, "The server finds %d placeholders in the statement, not %d.", stmt.NumInput(), len(args))
	}
	return stmt, args, nil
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
	stmt, args, err := c.prepare(sql)
	if err != nil {
		return nil, err
	}
	return stmt.(driver.StmtQueryContext).QueryContext(context.Background(), args)
}

func (c *conn) Read(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	if c.writes != nil {
		return c.readAmongWrites(ctx, s, rows)
	}
	return c.translate(s, c.watch(ctx, func() error {
		if err := c.ready(s); err != nil {
			return err
		}
		locks := s.Locks || !s.ByName || slices.ContainsFunc(s.Tables, func(t *catalog.Table) bool { return !slices.Contains(s.Hinted, t) })
		if locks {
			defer c.rollback()
			if err := c.begin(s, c.opening("START TRANSACTION READ ONLY")); err != nil {
				return err
			}
		}
		sql := s.SQL
		switch {
		case s.Analyze && c.mariaDB:
			sql.Text = "ANALYZE " + sql.Text
		case s.Analyze:
			sql.Text = "EXPLAIN ANALYZE " + sql.Text
		case s.Explain:
			sql.Text = "EXPLAIN FORMAT=TRADITIONAL " + sql.Text
		}
		result, err := c.query(sql)
		if err == nil {
			err = c.stream(result, s, rows)
		}
		if locks {
			return err
		}
		return c.checkAfterwards(s, err)
	}))
}

// estimates are the columns of a plan that depend on the size of whole rows.
var estimates = syntax.Set("rows filtered")

func (c *conn) stream(result driver.Rows, s *sqlsource.Statement, rows *sqlsource.Rows) (err error) {
	names := slices.Clone(result.Columns())
	encoders, values := make([]encoder, len(names)), make([]driver.Value, len(names))
	for i := range names {
		encoders[i] = encoderFor(result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
	}
	rows.Columns(names)
	for more := true; more; {
		c.socket.allowance = s.LargestRow()
		if err = result.Next(values); err != nil || !rows.Begin() {
			break
		}
		for i, value := range values {
			if s.Explain && len(s.Concealing) > 0 && estimates[names[i]] {
				value = nil
			}
			if w := rows.Cell(i); w != nil {
				encoders[i].write(w, rows, i, value, c.zone)
			}
		}
		more = rows.End()
	}
	if c.socket.allowance <= 0 && err != nil {
		rows.Overflow()
		return nil
	}
	c.socket.allowance = sqlsource.WorthDraining
	if result.Close(); c.socket.allowance > 0 {
		c.socket.allowance = unlimited
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (c *conn) rollback() error {
	c.writes = nil
	if c.broken || !c.IsValid() {
		return nil
	}
	_, err := c.rows(c.closing("ROLLBACK AND NO CHAIN"))
	c.broken = err != nil
	return err
}

func (c *conn) Rollback(ctx context.Context) { c.watch(ctx, c.rollback) }

func (c *conn) Prepare(ctx context.Context, s *sqlsource.Statement) error {
	return c.translate(s, c.watch(ctx, func() error {
		// MariaDB will not even prepare a write in a read-only transaction.
		defer c.rollback()
		_, err := c.rows("START TRANSACTION READ WRITE")
		if err == nil {
			_, _, err = c.prepare(s.SQL)
		}
		return err
	}))
}
