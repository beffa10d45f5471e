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
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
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
	return sqlsource.NewRemote(source, func(endpoint *dial.Endpoint) sqlsource.Driver {
		return sqlsource.Driver{Name: name, Dialect: Dialect, SelectValues: selectValues, Variants: map[string]*syntax.Dialect{"mariadb": MariaDB},
			Connect: (&server{Endpoint: endpoint, source: source}).connect}
	}, log)
}

// session is the part of the driver's connection that we use, without database/sql's pool around it.
type session interface {
	driver.Conn
	driver.Validator
	driver.Pinger
	driver.QueryerContext
}

type conn struct {
	session
	socket     *socket
	server     *server
	source     *schema.Source
	protection connectors.Protection
	line       sqlsource.Line
	inherited  inherited
	zone       zone
	instants   map[string]time.Time // of the running statement
	agent      string               // likewise
	database   string
	timeZone   string // that the URL asks for
	mariaDB    bool
	modes      string // the session's sql_mode
	sealing    sealing
	timeout    time.Duration
	broken     bool
	writes     *writes // nil unless Begin has been called
	// clockStopped says that now() stands still until the transaction ends.
	clockStopped bool

	prepared    *simplelru.LRU[string, *prepared]
	catalog     *catalog.Catalog          // that they were prepared under
	definitions map[*catalog.Table]string // the CREATE statements that have been found to agree with it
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

// newConn logs in, and sets nothing up. at is as for dial.
func (s *server) newConn(ctx context.Context, at net.Addr) (*conn, error) {
	opened, err := s.dial(ctx, at)
	if err != nil {
		return nil, err
	}
	c := &conn{session: opened.driver.(session), socket: opened.socket, server: s, source: s.source,
		database: opened.target.database, timeZone: opened.target.timeZone, protection: opened.protection}
	c.line.Socket = c.socket
	c.prepared, _ = simplelru.NewLRU(maxPrepared, func(_ string, p *prepared) { p.close() })
	return c, nil
}

func (c *conn) Protection() connectors.Protection { return c.protection }

func (s *server) connect(ctx context.Context) (sqlsource.Conn, error) {
	c, err := s.newConn(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := c.watch(ctx, c.setUp); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// watch runs work. If ctx ends meanwhile, or a row passes its allowance, it stops the statement in the server.
func (c *conn) watch(ctx context.Context, work func() error) (err error) {
	interrupted := c.line.Wait(ctx, func() { err = work() })
	abandoned := interrupted != nil || c.socket.allowance <= 0
	c.broken = c.broken || abandoned || !c.IsValid()
	if err != nil && sqlsource.Dead(interrupted) {
		return interrupted
	}
	if !abandoned || c.line.Session.ID == "" {
		return err
	}
	if reached := c.kill(); !reached && err != nil && interrupted == context.DeadlineExceeded {
		return sqlsource.ErrSilent
	}
	return err
}

// kill ends the session from another, and reports whether the server answered at all.
func (c *conn) kill() (reached bool) {
	ctx, cancel := context.WithTimeout(context.Background(), sqlsource.StopTimeout)
	defer cancel()
	other, err := c.server.newConn(ctx, c.socket.RemoteAddr())
	if err == nil {
		defer other.Close()
		err = other.watch(ctx, func() error {
			_, err := other.rows("KILL " + c.line.Session.ID)
			return err
		})
	}
	return err == nil || errors.As(err, new(*mysql.MySQLError))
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
