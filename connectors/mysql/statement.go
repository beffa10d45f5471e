package mysql

import (
	"context"
	"database/sql/driver"
	"io"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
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

func (c *conn) Read(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	if c.writes != nil {
		return c.readAmongWrites(ctx, s, rows)
	}
	return c.translate(s, c.watch(ctx, func() error {
		if err := c.ready(s); err != nil {
			return err
		}
		if s.Epochs != nil {
			restore, err := c.keepInstants()
			if err != nil {
				return err
			}
			defer restore()
		}
		unhinted := slices.ContainsFunc(s.Tables, func(t *catalog.Table) bool { return !slices.Contains(s.Hinted, t) })
		if s.Locks || !s.ByName || unhinted {
			return c.readLocked(s, rows)
		}
		return c.readUnlocked(s, rows)
	}))
}

// readLocked checks the statement's tables, and keeps them from changing until it has run.
func (c *conn) readLocked(s *sqlsource.Statement, rows *sqlsource.Rows) error {
	defer c.rollback()
	if err := c.begin(s, c.opening("START TRANSACTION READ ONLY")); err != nil {
		return err
	}
	result, err := c.query(c.asked(s))
	if err != nil {
		return err
	}
	return c.stream(result, s, rows)
}

// readUnlocked is for a statement that fails by itself after any change that matters, but for one to a generated column.
func (c *conn) readUnlocked(s *sqlsource.Statement, rows *sqlsource.Rows) error {
	sql := c.asked(s)
	p, args, err := c.prepare(sql)
	if err != nil {
		return c.checkAfterwards(s, err)
	}
	if len(s.Concealing) > 0 {
		if err := c.sealIfDue(&p.seal, sql.Text); err != nil {
			return err
		}
	}
	result, err := p.runSealed(args)
	if err == nil {
		err = c.stream(result, s, rows)
	}
	if err == nil && p.seal.vouchesFor(s.Concealing) {
		return nil
	}
	err = c.checkAfterwards(s, err)
	if err == nil {
		p.seal.passed(s.Concealing)
	}
	return err
}

// asked returns the statement, or the one that gives its plan.
func (c *conn) asked(s *sqlsource.Statement) splice.SQL {
	sql := s.SQL
	switch {
	case s.Analyze && c.mariaDB:
		sql.Text = "ANALYZE " + sql.Text
	case s.Analyze:
		sql.Text = "EXPLAIN ANALYZE " + sql.Text
	case s.Explain:
		sql.Text = "EXPLAIN FORMAT=TRADITIONAL " + sql.Text
	}
	return sql
}

// estimates are the columns of a plan that depend on the size of whole rows.
var estimates = syntax.Set("rows filtered")

func (c *conn) stream(result driver.Rows, s *sqlsource.Statement, rows *sqlsource.Rows) (err error) {
	names := slices.Clone(result.Columns())
	encoders, values := make([]encoder, len(names)), make([]driver.Value, len(names))
	for i := range names {
		encoders[i] = encoderFor(result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
	}
	rows.Columns(names[:len(names)-len(s.Epochs)])
	for more := true; more; {
		c.socket.allowance = s.LargestRow()
		if err = result.Next(values); err != nil || !rows.Begin() {
			break
		}
		for i, value := range c.zone.resolve(values, s.Epochs) {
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
