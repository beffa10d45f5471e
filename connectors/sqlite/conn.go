// Package sqlite is the SQLite source: its grammar, catalog, connection and values.
package sqlite

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// New returns the connector for a SQLite source.
func New(source *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	return sqlsource.New(source, sqlsource.Driver{Name: "SQLite", Dialect: Dialect, SelectValues: selectValues,
		Connect: func(ctx context.Context) (sqlsource.Conn, error) { return newSandbox(ctx, source) }}, log)
}

// conn is used only inside a sandbox.
type conn struct {
	db      *sqlite3.Conn
	source  *schema.Source
	file    os.FileInfo
	version *sqlite3.Stmt
	planner planner
	broken  bool
	opening bool // Begin has been called, and the transaction is yet to start

	prepared *simplelru.LRU[string, *sqlite3.Stmt] // nil: its plan uses a hidden index
	catalog  *catalog.Catalog                      // that they were prepared under
	long     string
	judged   *sqlsource.Statement // the one being prepared, for the authorizer
}

const maxPrepared = 128

func (c *conn) setUp() (err error) {
	db := c.db
	c.prepared, _ = simplelru.NewLRU(maxPrepared, func(_ string, stmt *sqlite3.Stmt) { stmt.Close() })
	db.Limit(sqlite3.LIMIT_LENGTH, largestValue(c.source.Limits.MaxBytes))
	db.Limit(sqlite3.LIMIT_ATTACHED, 0)
	_, defensive := db.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
	// Registering a module reads the file, so it must already wait for a writer.
	err = errors.Join(defensive, db.BusyTimeout(c.source.Limits.Timeout), fts5.Register(db), rtree.Register(db),
		registerMasks(db, mask.New(c.source.Key)), db.SetAuthorizer(c.authorize))
	if err != nil {
		return err
	}
	// This loads the schema, whose memory is not a statement's.
	if _, err = c.rows("SELECT 1 FROM main.sqlite_schema LIMIT 0"); err != nil {
		return err
	}
	c.version, _, err = db.Prepare("PRAGMA schema_version")
	return err
}

var errReplaced = errors.New("the database file was replaced")

func (c *conn) Stamp(ctx context.Context) (string, error) {
	now, err := os.Stat(c.source.URL.Reveal())
	if c.broken = err != nil || !os.SameFile(c.file, now); c.broken {
		return "", errReplaced
	}
	c.db.SetInterrupt(ctx)
	defer c.version.Reset()
	version, err := c.readVersion()
	return strconv.FormatInt(version, 10), translate(err, nil)
}

// readVersion starts a read, which holds the schema still until c.version is reset.
func (c *conn) readVersion() (int64, error) {
	if !c.version.Step() {
		return 0, c.version.Err()
	}
	return c.version.ColumnInt64(0), nil
}

// rows runs a statement of our own, and returns its rows as text.
func (c *conn) rows(sql string) ([][]string, error) {
	stmt, _, err := c.db.Prepare(sql)
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	var rows [][]string
	for stmt.Step() {
		row := make([]string, stmt.ColumnCount())
		for i := range row {
			row[i] = stmt.ColumnText(i)
		}
		rows = append(rows, row)
	}
	return rows, stmt.Err()
}

func (c *conn) Close() {
	c.prepared.Purge()
	c.version.Close()
	c.db.Close()
}
