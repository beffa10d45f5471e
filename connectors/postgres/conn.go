// Package postgres is the PostgreSQL source: its grammar, catalog, wire protocol and values.
package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// New returns the connector for a Postgres source.
func New(source *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	return sqlsource.NewRemote(source, func(endpoint *dial.Endpoint) sqlsource.Driver {
		return sqlsource.Driver{Name: "PostgreSQL", Dialect: Dialect, SelectValues: selectValues, Connect: (&server{endpoint, source}).connect}
	}, log)
}

type conn struct {
	link
	line      sqlsource.Line
	source    *schema.Source
	inherited inherited
	activity  activity
	// direct says that no pooler stands in between, so settings and prepared statements last.
	direct                bool
	broken, inTransaction bool
	writes                *writes // nil unless Begin has been called

	prepared *simplelru.LRU[string, string] // text → name
	evicted  []string
	serial   int
	catalog  *catalog.Catalog // that the prepared statements were made under
	probes   map[*catalog.Table]string
	// readTimes holds when the server last read each probe of checkUnchanged.
	readTimes map[string]string

	steps   []step
	encoder encoder

	snapshot, stamp string
}

const maxPrepared = 256

func (s *server) connect(ctx context.Context) (sqlsource.Conn, error) {
	opened, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &conn{link: opened, source: s.source}
	c.prepared, _ = simplelru.NewLRU(maxPrepared, func(_, name string) { c.evicted = append(c.evicted, name) })
	if err = c.setUp(ctx); err == nil {
		err = c.keepSearchPath(ctx)
	}
	if err != nil {
		c.Close()
		return nil, sqlsource.AfterLogin{Cause: err}
	}
	return c, nil
}

func (c *conn) Protection() connectors.Protection { return c.protection }

// script runs statements of our own in one transaction, and returns the rows of each as text.
func (c *conn) script(ctx context.Context, reuse bool, statements ...string) ([][][]string, error) {
	results := make([][][]string, len(statements))
	c.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", true, nil, nil)
	c.queueSettings(sqlsource.CatalogTimeout, true)
	c.queueSession(nil)
	c.execute("SET LOCAL jit = off", true, nil, nil)
	if c.inherited.rawBytes { // else one byte that is not UTF-8, in any comment, fails it all
		c.execute("SET LOCAL client_encoding = 'SQL_ASCII'", true, nil, nil)
	}
	for i, sql := range statements {
		c.execute(sql, reuse, nil, func(values [][]byte) {
			row := make([]string, len(values))
			for j, value := range values {
				row[j] = strings.ToValidUTF8(string(value), "\uFFFD")
			}
			results[i] = append(results[i], row)
		})
	}
	c.execute("ROLLBACK", true, nil, nil)
	defer c.Rollback(ctx)
	return results, translate(c.exchange(ctx), nil)
}

func (c *conn) Broken() bool { return c.broken }

func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	c.pg.Close(ctx)
}
