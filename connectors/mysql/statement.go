package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// ready brings the session in line with a statement.
func (c *conn) ready(s *sqlsource.Statement) (err error) {
	if c.catalog != s.Catalog {
		c.prepared.Purge()
		c.catalog = s.Catalog
	}
	c.instants = s.Instants
	if c.timeout != s.Timeout {
		if _, err = c.rows("SET SESSION " + c.timeLimit(s.Timeout)); err == nil {
			c.timeout = s.Timeout
		}
	}
	return err
}

// begin starts a transaction, and checks that the verdict's tables are as the catalog has them.
// The checks also lock those tables, so they cannot change before the statement runs.
func (c *conn) begin(s *sqlsource.Statement, command string) error {
	var checks []func(columns []string, rows [][]string) bool
	for _, t := range s.Tables {
		if slices.ContainsFunc(s.Uses, func(u guard.Use) bool { return u.Binding.Table == t }) {
			command += "; SELECT * FROM " + s.Catalog.QuotedName(t) + " LIMIT 0"
			starred := slices.DeleteFunc(slices.Clone(t.Columns), func(c *catalog.Column) bool { return c.Implicit })
			checks = append(checks, func(columns []string, _ [][]string) bool {
				return slices.EqualFunc(starred, columns, func(c *catalog.Column, name string) bool { return c.Name == name })
			})
		}
		if !s.Hinted(t) {
			command += "; SELECT CONCAT('view ', VIEW_DEFINITION) FROM information_schema.VIEWS WHERE TABLE_SCHEMA = " + quote(t.Name.Schema) + " AND TABLE_NAME = " + quote(t.Name.Table)
			checks = append(checks, func(_ []string, rows [][]string) bool {
				return len(rows) == 0 && t.Version == "" || len(rows) == 1 && rows[0][0] == t.Version
			})
		}
	}
	stale := false
	err := c.results(command, func(columns []string, rows [][]string) {
		stale, checks = stale || !checks[0](columns, rows), checks[1:]
	})
	// An account that may read only some columns cannot select *. It cannot read a new one either.
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && (refusal.Number == 1142 || refusal.Number == 1143) {
		err = nil
	}
	if err == nil && stale {
		return sqlsource.ErrStale
	}
	return err
}

func (c *conn) prepare(sql guard.SQL) (driver.Stmt, []driver.NamedValue, error) {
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
	key := string(types) + sql.Text
	if stmt, ok := c.prepared.Get(key); ok {
		return stmt, args, nil
	}
	stmt, err := c.session.Prepare(sql.Text)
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

func (c *conn) query(sql guard.SQL) (driver.Rows, error) {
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
		if !s.ByName || slices.ContainsFunc(s.Tables, func(t *catalog.Table) bool { return !s.Hinted(t) }) {
			defer c.rollback()
			if err := c.begin(s, c.opening("START TRANSACTION READ ONLY")); err != nil {
				return err
			}
		}
		sql := s.SQL
		if s.Explain {
			sql.Text = "EXPLAIN FORMAT=TRADITIONAL " + sql.Text
		}
		result, err := c.query(sql)
		if err != nil {
			return err
		}
		return c.stream(result, s, rows)
	}))
}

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

var missingColumn = regexp.MustCompile(`^Unknown column '(?:[^']*\.)?([^'.]*)'`)

// translate turns the server's refusal into the agent's error.
func (c *conn) translate(s *sqlsource.Statement, err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	coded := &connectors.Error{Code: strconv.Itoa(int(refusal.Number)), Message: refusal.Message}
	switch refusal.Number {
	case 1053, 1927, 4031, 1461: // the server is closing the session, or has no room for its statements
		c.broken = true
		return errors.New(refusal.Message)
	case 1146, 1176, 1615: // a table or index that the catalog has is gone
		if strings.Contains(coded.Message, syntax.ReservedPrefix) {
			return connectors.Errorf(connectors.ForbiddenPolicy, "This server would take a name from the WITH clause for the table of that name. Give it another name.")
		}
		return &sqlsource.UnknownName{Cause: coded, Listed: true}
	case 3024, 1969:
		return sqlsource.ErrTimeout
	case 1290, 1836:
		if strings.Contains(refusal.Message, "read-only") { // 1290 is for any option of the server
			c.broken = true
			return &sqlsource.ReadOnlyServer{Message: refusal.Message}
		}
	case 1792:
		coded.Code = connectors.ForbiddenReadOnly
	case 1216, 1217, 1451, 1452:
		return sqlsource.ForeignKeyError(coded.Code)
	case 1062, 1586:
		if s == nil || s.Restricted() {
			return sqlsource.DuplicateError(coded.Code)
		}
	case 1064:
		return syntaxRefusal(s, refusal.Message)
	case 1054:
		unknown := &sqlsource.UnknownName{Cause: coded}
		if name := missingColumn.FindStringSubmatch(coded.Message); name != nil {
			unknown.Column = name[1]
		}
		return unknown
	}
	return coded
}

// syntaxRefusal points into the agent's own text, where the server quotes the rewritten one.
func syntaxRefusal(s *sqlsource.Statement, message string) error {
	_, near, _ := strings.Cut(message, " near '")
	for near = near[:max(strings.LastIndex(near, "' at line"), 0)]; s != nil && len(near) > 2; near = near[:len(near)-1] {
		if i := strings.Index(s.Written, near); i >= 0 {
			return syntax.Unreadable(s.Written, i, "this server does not have that syntax")
		}
	}
	return connectors.Errorf("1064", "This server does not have some of the statement's syntax.")
}
