package postgres

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// attempt is one judged statement on its way through a connection.
type attempt struct {
	c *conn
	*sqlsource.Statement
	rows             *sqlsource.Rows
	main             int // the step that is the statement itself
	stale            bool
	unsure           bool   // stale only in that a table has changed somehow, as ANALYZE changes it
	probe, probeRead string // see checkUnchanged
	types            []uint32
	unread           int   // bytes of rows that came after the reply was full
	passed           int64 // written rows that passed their filter
	dangling         bool  // one of them refers to no visible row
}

// begin queues the start of a transaction, and the checks that the verdict's tables are as the catalog has them.
// The checks also lock those tables, so they cannot change before the statement runs.
func (c *conn) begin(s *sqlsource.Statement, rows *sqlsource.Rows, command string) *attempt {
	a := &attempt{c: c, Statement: s, rows: rows}
	if c.catalog != s.Catalog {
		c.prepared.Purge()
		c.catalog, c.probes, c.readTimes = s.Catalog, map[*catalog.Table]string{}, map[string]string{}
	}
	if command != "" {
		c.execute(command, true, nil, nil)
	}
	if !c.direct || s.Timeout != c.source.Limits.Timeout {
		c.queueSettings(s.Timeout, true)
	}
	c.queueSession(s.Session)
	c.queueActivity(s.Agent)
	a.checkSchema()
	a.avoidIndexes()
	a.avoidCaches()
	return a
}

var typeOIDs = [...]uint32{
	sqlsource.Text: pgtype.TextOID, sqlsource.Int32: pgtype.Int4OID, sqlsource.Int64: pgtype.Int8OID, sqlsource.Numeric: pgtype.NumericOID,
	sqlsource.Boolean: pgtype.BoolOID, sqlsource.Date: pgtype.DateOID, sqlsource.Timestamp: pgtype.TimestampOID, sqlsource.ZonedTimestamp: pgtype.TimestamptzOID,
}

func paramTypes(s *sqlsource.Statement) []uint32 {
	var oids []uint32
	for _, t := range s.Types {
		oids = append(oids, typeOIDs[t])
	}
	return oids
}

// queue adds the statement itself. Values travel as text both ways, so nothing is rounded.
func (a *attempt) queue(sql string, maxRows int, done func(tag []byte)) {
	args := make([][]byte, len(a.Args))
	for i, arg := range a.Args {
		if arg.Kind != schema.Null {
			args[i] = append([]byte{}, arg.Text...)
		}
	}
	// A prepared statement keeps its plan, so only those that avoid the same steps may share one.
	switch {
	case a.NoIndexScans:
		sql += " /* no index scans */"
	case a.NoIndexOnlyScans:
		sql += " /* no index-only scans */"
	}
	if a.NoCaches {
		sql += " /* no caches */"
	}
	name, s := a.c.parse(sql, paramTypes(a.Statement), a.Reusable && !a.Explain)
	s.fields, s.row, s.done = a.columns, a.row, done
	a.main = len(a.c.steps)
	a.c.run(name, args, maxRows, s)
}

func (a *attempt) columns(fields []pgproto3.FieldDescription) {
	if a.Write != nil && a.Write.Tested {
		fields = fields[1:]
	}
	if a.unsure || (a.Write != nil && !a.Write.Returns) {
		return
	}
	names := make([]string, len(fields))
	a.types = make([]uint32, len(fields))
	for i, f := range fields {
		names[i], a.types[i] = string(f.Name), f.DataTypeOID
	}
	a.rows.Columns(names)
	a.c.pg.Frontend().SetMaxBodyLen(a.LargestRow())
}

func (a *attempt) row(values [][]byte) {
	if a.Write != nil && a.Write.Tested {
		if values[0] != nil {
			a.passed++
		}
		a.dangling = a.dangling || string(values[0]) == "0"
		values = values[1:]
	}
	if a.types == nil {
		return
	}
	if a.stale || !a.rows.Begin() {
		for _, value := range values {
			a.unread += len(value)
		}
		a.c.broken = a.unread > sqlsource.WorthDraining && a.Write == nil
		return
	}
	for i, value := range values {
		switch w := a.rows.Cell(i); {
		case w == nil:
		case a.Explain:
			a.rows.Text(i, value)
		default:
			a.c.encoder.value(w, a.Catalog, a.types[i], value)
		}
	}
	a.rows.End()
}

// send runs what is queued, and says what came of it.
func (a *attempt) send(ctx context.Context) error {
	a.c.pg.Frontend().SetMaxBodyLen(max(a.LargestRow(), 1<<20)) // an error may quote a value of any size
	err := a.c.exchange(ctx)
	a.c.pg.Frontend().SetMaxBodyLen(0)
	refusal, refused := errors.AsType[*serverError](err)
	_, tooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	switch {
	case a.stale, refused && a.provesStale(refusal):
		return sqlsource.ErrStale
	case tooLarge && a.types == nil:
		return connectors.Errorf(connectors.TooLarge, "The statement failed, and its error quotes a value that is too large to read.")
	case tooLarge && a.Write != nil:
		return connectors.Errorf(connectors.TooLarge, "A returned row is too large for the reply, so the write was rolled back. Return fewer columns.")
	case tooLarge, err == errAbandoned:
		a.rows.Overflow()
		return nil
	}
	return translate(err, a.Statement)
}

func (c *conn) Read(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) error {
	if c.writes != nil {
		return c.readAmongWrites(ctx, s, rows)
	}
	a, err := c.read(ctx, s, rows)
	if a.unsure && !c.broken { // this time with the full checks
		a, err = c.read(ctx, s, rows)
	}
	if err == nil && !c.broken {
		a.rememberUnchanged()
	}
	return err
}

func (c *conn) read(ctx context.Context, s *sqlsource.Statement, rows *sqlsource.Rows) (*attempt, error) {
	// What is sent at once is one transaction anyway, and on a direct connection that is read-only by default.
	command := "BEGIN READ ONLY"
	if c.direct && s.Pure {
		command = ""
	}
	a := c.begin(s, rows, command)
	sql, maxRows := s.Text, rows.Limit()+1
	if s.Analyze { // times and buffers tell of what others have read
		sql = "EXPLAIN (ANALYZE, TIMING false, SUMMARY false, BUFFERS false) " + sql
	} else if s.Explain { // costs depend on the size of every column
		sql = "EXPLAIN (COSTS " + strconv.FormatBool(len(s.Concealing) == 0) + ") " + sql
	} else if s.Bounded {
		maxRows = 0
	}
	a.queue(sql, maxRows, nil)
	if command != "" {
		c.execute("ROLLBACK", true, nil, nil)
	}
	defer c.Rollback(ctx) // after an error the server skips the queued one
	return a, a.send(ctx)
}

func (c *conn) Prepare(ctx context.Context, s *sqlsource.Statement) error {
	a := c.begin(s, nil, "BEGIN READ ONLY")
	a.main = len(c.steps)
	c.describe(s.Text, paramTypes(s), false, nil)
	defer c.Rollback(ctx)
	return a.send(ctx)
}
