// Package postgres is the PostgreSQL source: its grammar, catalog, wire protocol and values.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// New returns the connector for a Postgres source.
func New(source *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	return sqlsource.New(source, sqlsource.Driver{Name: "PostgreSQL", Dialect: Dialect,
		Connect: func(ctx context.Context) (sqlsource.Conn, error) { return connect(ctx, source) }}, log)
}

type conn struct {
	pg        *pgconn.PgConn
	line      sqlsource.Line
	source    *schema.Source
	inherited inherited
	// direct says that no pooler stands in between, so settings and prepared statements last.
	direct                bool
	broken, inTransaction bool
	writes                *writes // nil unless Begin has been called

	prepared *simplelru.LRU[string, string] // text → name
	evicted  []string
	serial   int
	catalog  *catalog.Catalog // that the prepared statements were made under
	probes   map[*catalog.Table]string

	steps   []step
	encoder encoder

	snapshot, stamp string
}

const maxPrepared = 256

func connect(ctx context.Context, source *schema.Source) (*conn, error) {
	config, err := parseConfig(source.URL.Reveal())
	if err != nil {
		return nil, err
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectFailure(err)
	}
	c := &conn{pg: pg, source: source}
	c.prepared, _ = simplelru.NewLRU(maxPrepared, func(_, name string) { c.evicted = append(c.evicted, name) })
	if err := c.setUp(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func parseConfig(raw string) (*pgconn.Config, error) {
	if strings.Contains(raw, "://") {
		u, err := sqlsource.ParseURL(raw)
		if err != nil {
			return nil, err
		}
		// The spellings of Node's driver, which the TypeScript tool used.
		query := u.Query()
		if ssl := query.Get("ssl"); query.Get("sslmode") == "no-verify" {
			query.Set("sslmode", "require")
		} else if ssl != "" && !query.Has("sslmode") {
			query.Set("sslmode", map[bool]string{true: "disable", false: "verify-full"}[ssl == "false" || ssl == "0"])
		}
		query.Del("ssl")
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		raw = u.String()
	}
	config, err := pgconn.ParseConfig(raw)
	if err != nil {
		// The message quotes the URL first; only a cause that names a setting is passed on.
		if cause := errors.Unwrap(err); cause != nil && strings.Contains(err.Error(), "configure TLS") {
			return nil, fmt.Errorf("its TLS settings (sslmode, sslrootcert) are not valid: %v", cause)
		}
		return nil, errors.New("its url is not valid; write postgres://user:password@host:5432/database, and check its parameters")
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "mcpolyglot"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

func connectFailure(err error) error {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(refused.Message)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(first)
}

// script runs statements of our own in one transaction, and returns the rows of each as text.
func (c *conn) script(ctx context.Context, reuse bool, statements ...string) ([][][]string, error) {
	results := make([][][]string, len(statements))
	c.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", true, nil, nil)
	c.queueSettings(sqlsource.CatalogTimeout, true)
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
