// Package mysql is the MySQL and MariaDB source: their grammar, catalog, connection and values.
package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// New returns the connector for a MySQL or MariaDB source.
func New(source *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	name := "MySQL"
	if source.Kind == schema.MariaDB {
		name = "MariaDB"
	}
	return sqlsource.New(source, sqlsource.Driver{Name: name, Dialect: Dialect,
		Connect: func(ctx context.Context) (sqlsource.Conn, error) { return connect(ctx, source) }}, log)
}

// session is the part of the driver's connection that we use, without database/sql's pool around it.
type session interface {
	driver.Conn
	driver.Validator
	driver.QueryerContext
}

type conn struct {
	session
	socket   *socket
	source   *schema.Source
	id       string
	database string
	mariaDB  bool
	timeout  time.Duration
	broken   bool

	prepared *simplelru.LRU[string, driver.Stmt]
	catalog  *catalog.Catalog // that they were prepared under
}

// socket stops reading when a row passes its allowance. The driver would hold all of it in memory.
type socket struct {
	net.Conn
	allowance int
}

const unlimited = math.MaxInt

func (s *socket) Read(p []byte) (int, error) {
	if s.allowance <= 0 {
		return 0, io.ErrShortBuffer
	}
	n, err := s.Conn.Read(p[:min(len(p), s.allowance)])
	s.allowance -= n
	return n, err
}

// The server allows 16,382 prepared statements in all.
const maxPrepared = 32

// keptModes are the server's modes that change neither how text is read nor how values are written.
var keptModes = syntax.Set(`ONLY_FULL_GROUP_BY NO_ZERO_DATE NO_ZERO_IN_DATE ERROR_FOR_DIVISION_BY_ZERO NO_UNSIGNED_SUBTRACTION
	NO_AUTO_VALUE_ON_ZERO ALLOW_INVALID_DATES TIME_TRUNCATE_FRACTIONAL`)

func dial(ctx context.Context, source *schema.Source) (*conn, error) {
	config, err := parseConfig(source.URL.Reveal())
	if err != nil {
		return nil, err
	}
	c := &conn{source: source, database: config.DBName}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		raw, err := new(net.Dialer).DialContext(ctx, network, address)
		c.socket = &socket{raw, unlimited}
		return c.socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c.session = opened.(session)
	c.prepared, _ = simplelru.NewLRU(maxPrepared, func(_ string, stmt driver.Stmt) { stmt.Close() })
	return c, nil
}

func connect(ctx context.Context, source *schema.Source) (*conn, error) {
	c, err := dial(ctx, source)
	if err != nil {
		return nil, err
	}
	err = c.watch(ctx, func() error {
		rows, err := c.rows("SELECT CONNECTION_ID(), VERSION(), @@sql_mode, DATABASE()")
		if err != nil {
			return err
		}
		c.id, c.mariaDB, c.database = rows[0][0], strings.Contains(rows[0][1], "MariaDB"), rows[0][3]
		modes := "STRICT_ALL_TABLES"
		for mode := range strings.SplitSeq(rows[0][2], ",") {
			if keptModes[mode] {
				modes += "," + mode
			}
		}
		// A GROUP_CONCAT that is cut short is then too large for any reply, and never silently wrong.
		_, err = c.rows(fmt.Sprintf(`SET NAMES utf8mb4; SET SESSION sql_mode = '%s', time_zone = '+00:00', autocommit = 1, sql_auto_is_null = 0,
			sql_select_limit = %d, group_concat_max_len = %d; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY`,
			modes, source.Limits.RowCap+1, max(4*source.Limits.MaxBytes, 16<<20)))
		return err
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// watch runs work. If ctx ends meanwhile, or a row passes its allowance, it stops the statement in the server.
func (c *conn) watch(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, func() { c.socket.SetDeadline(time.Now()) })
	err := work()
	abandoned := !stop() || c.socket.allowance <= 0
	if c.broken = c.broken || abandoned || !c.IsValid(); abandoned && c.id != "" {
		killing, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if other, err := dial(killing, c.source); err == nil {
			defer other.Close()
			other.watch(killing, func() error {
				_, err := other.rows("KILL " + c.id)
				return err
			})
		}
	}
	return err
}

// results runs statements of our own, and calls each for the rows of each in turn.
func (c *conn) results(sql string, each func(columns []string, rows [][]string)) error {
	result, err := c.QueryContext(context.Background(), sql, nil)
	if err != nil {
		return err
	}
	defer result.Close()
	for sets := result.(driver.RowsNextResultSet); ; {
		columns := sets.Columns()
		var rows [][]string
		values := make([]driver.Value, len(columns))
		for len(columns) > 0 {
			if err = sets.Next(values); err != nil {
				break
			}
			row := make([]string, len(values))
			for i, value := range values {
				if text, ok := value.([]byte); ok {
					row[i] = string(text)
				} else if value != nil {
					row[i] = fmt.Sprint(value)
				}
			}
			rows = append(rows, row)
		}
		if err != nil && err != io.EOF {
			return err
		}
		if len(columns) > 0 {
			each(columns, rows)
		}
		if err = sets.NextResultSet(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// rows runs statements of our own, and returns all of their rows as text.
func (c *conn) rows(sql string) (all [][]string, err error) {
	err = c.results(sql, func(_ []string, rows [][]string) { all = append(all, rows...) })
	return all, err
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

func (c *conn) Broken() bool { return c.broken }

func (c *conn) Close() { c.session.Close() }
