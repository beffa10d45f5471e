package sqlite

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// authorize is the second wall. While a judged statement is compiled, it may touch only what the verdict accounts for.
func (c *conn) authorize(action sqlite3.AuthorizerActionCode, table, column, _, trigger string) sqlite3.AuthorizerReturnCode {
	s, allowed := c.judged, true
	if s == nil {
		return sqlite3.AUTH_OK
	}
	switch action {
	case sqlite3.AUTH_SELECT, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE, sqlite3.AUTH_PRAGMA: // full-text tables use pragmas
	case sqlite3.AUTH_READ:
		// A write also reads for its foreign keys and triggers. A bare count may be of a CTE.
		t := s.Catalog.Lookup("", table)
		allowed = t == nil || column == "" || s.Write != nil || s.MayRead(t, column)
	case sqlite3.AUTH_INSERT, sqlite3.AUTH_UPDATE, sqlite3.AUTH_DELETE:
		// Connecting a virtual table prepares, but never runs, writes to the schema and to its shadow tables.
		t := s.Catalog.Lookup("", table)
		allowed = t == nil || t.Owner != nil || t.Name.System || s.Write != nil && (t == s.Write.Target || s.Write.Spreads || trigger != "")
	default:
		allowed = false
	}
	if !allowed {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// prepare compiles a statement under the schema that it was judged against, and binds its values.
// The caller resets c.version.
func (c *conn) prepare(s *sqlsource.Statement) (*sqlite3.Stmt, error) {
	if err := c.choosePlanner(s); err != nil {
		return nil, err
	}
	if version, err := c.readVersion(); err != nil {
		return nil, err
	} else if version != s.Catalog.Version {
		return nil, sqlsource.ErrStale
	}
	if c.catalog != s.Catalog {
		c.prepared.Purge()
		c.catalog = s.Catalog
	}
	sql := s.Text
	if s.Explain {
		sql = "EXPLAIN QUERY PLAN " + sql
	}
	// What is hidden differs between the agents that share a connection.
	key := sql + strings.Join(append([]string{""}, s.HiddenIndexes...), "\x00")
	stmt, known := c.prepared.Get(key)
	if !known {
		var err error
		if stmt, err = c.compile(s, sql); err != nil {
			return nil, err
		}
		if len(key) > 4<<10 { // long statements are large once compiled, so only the latest is kept
			c.prepared.Remove(c.long)
			c.long = key
		}
		c.prepared.Add(key, stmt)
	}
	if stmt == nil {
		return nil, sqlsource.ErrHiddenIndex
	}
	for i, arg := range s.Args[:min(len(s.Args), stmt.BindCount())] {
		if err := bindValue(stmt, i+1, arg); err != nil {
			return nil, err
		}
	}
	return stmt, nil
}

func (c *conn) compile(s *sqlsource.Statement, sql string) (*sqlite3.Stmt, error) {
	c.judged = s
	stmt, tail, err := c.db.Prepare(sql)
	c.judged = nil
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(tail) != "" || s.Write == nil && !stmt.ReadOnly() {
		stmt.Close()
		return nil, connectors.Errorf(connectors.ForbiddenReadOnly, "SQLite does not read this as one read-only statement.")
	}
	if len(s.HiddenIndexes) == 0 {
		return stmt, nil
	}
	plan, err := c.rows("EXPLAIN QUERY PLAN " + s.Text)
	if err != nil || slices.ContainsFunc(plan, func(row []string) bool {
		return slices.ContainsFunc(s.HiddenIndexes, func(index string) bool { return readsBy(row[3], index) })
	}) {
		stmt.Close()
		return nil, err
	}
	return stmt, nil
}

// readsBy reports whether a step of a plan reads a table by an index.
func readsBy(step, index string) bool {
	if index == syntax.AutomaticIndex {
		return strings.HasPrefix(step, "SEARCH "+syntax.RowAlias+" USING AUTOMATIC ")
	}
	return strings.Contains(step+" ", " INDEX "+index+" ")
}

func bindValue(stmt *sqlite3.Stmt, i int, arg schema.Scalar) error {
	switch arg.Kind {
	case schema.String:
		return stmt.BindText(i, arg.Text)
	case schema.Bool:
		return stmt.BindBool(i, arg.Text == "true")
	case schema.Null:
		return stmt.BindNull(i)
	}
	if n, err := strconv.ParseInt(arg.Text, 10, 64); err == nil {
		return stmt.BindInt64(i, n)
	}
	if f, err := strconv.ParseFloat(arg.Text, 64); err == nil && strings.ContainsAny(arg.Text, ".eE") {
		return stmt.BindFloat(i, f)
	}
	return connectors.Errorf(connectors.InvalidArgument, "Parameter %d is too large for SQLite to hold exactly. Send it as a string.", i)
}

func startRows(stmt *sqlite3.Stmt, first int, rows *sqlsource.Rows) {
	names := make([]string, stmt.ColumnCount()-first)
	for i := range names {
		names[i] = stmt.ColumnName(first + i)
	}
	rows.Columns(names)
}

// writeRow reports whether the reply has room for more.
func writeRow(stmt *sqlite3.Stmt, first int, rows *sqlsource.Rows) bool {
	if !rows.Begin() {
		return false
	}
	for column, count := first, stmt.ColumnCount(); column < count; column++ {
		w := rows.Cell(column - first)
		if w == nil {
			break
		}
		switch stmt.ColumnType(column) {
		case sqlite3.INTEGER:
			w.Int(stmt.ColumnInt64(column))
		case sqlite3.FLOAT:
			w.Float(stmt.ColumnFloat(column), 64)
		case sqlite3.NULL:
			w.Null()
		case sqlite3.BLOB:
			if data := stmt.ColumnRawBlob(column); rows.Fits(len(data)) {
				w.Base64(data)
			}
		default:
			if text := stmt.ColumnRawText(column); rows.Fits(len(text)) {
				rows.Text(column-first, text)
			}
		}
	}
	return rows.End()
}

func (c *conn) Read(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	c.db.SetInterrupt(ctx)
	if err := c.join(); err != nil {
		return translate(err, s)
	}
	defer c.version.Reset()
	stmt, err := c.prepare(s)
	if err != nil {
		return translate(err, s)
	}
	first := 0
	if s.Explain {
		first = stmt.ColumnCount() - 1 // the plan's text
	}
	startRows(stmt, first, rows)
	for stmt.Step() && writeRow(stmt, first, rows) {
	}
	err = stmt.Err()
	stmt.Reset()
	return translate(err, s)
}

// join starts the transaction that Begin asked for, if that is still due.
func (c *conn) join() error {
	if !c.opening {
		return nil
	}
	c.opening = false
	return c.db.Exec("BEGIN IMMEDIATE")
}

func (c *conn) Write(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) (changes sqlsource.Changes, err error) {
	c.db.SetInterrupt(ctx)
	if err := c.join(); err != nil {
		return changes, translate(err, s)
	}
	stmt, err := c.prepare(s)
	if c.version.Reset(); err != nil {
		return changes, translate(err, s)
	}
	first, before := 0, c.db.TotalChanges()
	if s.Write.Tested {
		first = 1
	}
	if s.Write.Returns {
		startRows(stmt, first, rows)
	}
	for stmt.Step() {
		if s.Write.Tested {
			isOutside := stmt.ColumnType(0) == sqlite3.NULL
			changes.Outside = changes.Outside || isOutside
			changes.Dangling = changes.Dangling || (!isOutside && stmt.ColumnInt(0) != 1)
		}
		if s.Write.Returns {
			writeRow(stmt, first, rows)
		}
	}
	err = stmt.Err()
	stmt.Reset()
	changes.Affected, changes.Total = c.db.Changes(), c.db.TotalChanges()-before
	if err == nil && !s.More {
		s.Settling = true
		err = c.checkDeferredKeys()
	}
	return changes, translate(err, s)
}

// checkDeferredKeys fails now as the commit would.
func (c *conn) checkDeferredKeys() error {
	broken, _, err := c.db.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if err == nil && broken > 0 {
		return sqlite3.CONSTRAINT_FOREIGNKEY
	}
	return err
}

func (c *conn) Commit(ctx context.Context) error {
	c.db.SetInterrupt(ctx)
	err := c.db.Exec("COMMIT")
	if errors.Is(err, sqlite3.BUSY) || errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.INTERRUPT) && !c.db.GetAutocommit() {
		c.Rollback(ctx)
		return translate(err, nil)
	}
	c.broken = err != nil
	return err
}

func (c *conn) Rollback(context.Context) {
	c.opening = false
	if c.db.SetInterrupt(context.Background()); !c.db.GetAutocommit() {
		c.broken = c.db.Exec("ROLLBACK") != nil
	}
}

func (c *conn) Prepare(ctx context.Context, s *sqlsource.Statement) error {
	c.db.SetInterrupt(ctx)
	defer c.version.Reset()
	_, err := c.prepare(s)
	return translate(err, s)
}
