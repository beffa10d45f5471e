package mysql

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// inherited is what the database's owner has set for this account. We only ever tighten it.
type inherited struct {
	statementTimeout, rowLockTimeout, tableLockTimeout time.Duration // 0 is none
	// idleTimeout is MariaDB's for a transaction. MySQL has only the one for a session.
	idleTimeout time.Duration
	readOnly    bool
}

// keptModes are the server's modes that change neither how text is read nor how values are written.
var keptModes = syntax.Set(`ONLY_FULL_GROUP_BY NO_ZERO_DATE NO_ZERO_IN_DATE ERROR_FOR_DIVISION_BY_ZERO NO_UNSIGNED_SUBTRACTION
	NO_AUTO_VALUE_ON_ZERO ALLOW_INVALID_DATES TIME_TRUNCATE_FRACTIONAL`)

// setUp learns what the server is, and fixes the session's settings. The time zone stays the server's, unless the URL names one.
func (c *conn) setUp() error {
	rows, err := c.rows("SELECT CONNECTION_ID(), CONCAT_WS(':', @@hostname, @@port, @@server_id), VERSION(), @@sql_mode, DATABASE()")
	if err != nil {
		return err
	}
	c.line.Session = sqlsource.Session{ID: rows[0][0], Server: rows[0][1]}
	version, serverModes := rows[0][2], rows[0][3]
	c.mariaDB, c.database = strings.Contains(version, "MariaDB"), rows[0][4]
	if err := checkVersion(version, c.mariaDB); err != nil {
		return err
	}
	c.modes = "STRICT_ALL_TABLES"
	for mode := range strings.SplitSeq(serverModes, ",") {
		if keptModes[mode] {
			c.modes += "," + mode
		}
	}
	// A GROUP_CONCAT that is cut short is then too large for any reply, and never silently wrong.
	settings := fmt.Sprintf("sql_mode = '%s', autocommit = 1, sql_auto_is_null = 0, sql_quote_show_create = 1, sql_select_limit = %d, group_concat_max_len = %d",
		c.modes, c.source.Limits.RowCap+1, max(4*c.source.Limits.MaxBytes, 16<<20))
	settings += ", lc_messages = 'en_US'" // what is hidden is cut from an error by its English words
	if c.timeZone != "" {
		settings += ", time_zone = " + quote(c.timeZone)
	}
	owners := "@@max_execution_time / 1000, @@wait_timeout, @@transaction_read_only"
	if c.mariaDB {
		// That cache would give a row the filter's verdict on another that equals it, as José does jose.
		// And in making an IN of an EXISTS, the planner can move a merged filter to another column.
		// A rowid filter can lose the rows of a sorted join.
		settings += ", optimizer_switch = 'subquery_cache=off,exists_to_in=off,rowid_filter=off'"
		owners = "@@max_statement_time, @@idle_transaction_timeout, @@tx_read_only"
	} else {
		settings += ", optimizer_switch = 'use_invisible_indexes=off'" // the guard takes those to order no rows
	}
	rows, err = c.rows("SET NAMES utf8mb4; SET SESSION " + settings + "; SELECT " + owners +
		", @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@time_zone, @@system_time_zone; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
	if err != nil {
		return err
	}
	row := rows[0]
	c.inherited = inherited{
		statementTimeout: sqlsource.Seconds(row[0]),
		idleTimeout:      sqlsource.Seconds(row[1]),
		readOnly:         row[2] != "0" && row[2] != "OFF",
		rowLockTimeout:   sqlsource.Seconds(row[3]),
		tableLockTimeout: sqlsource.Seconds(row[4]),
	}
	c.zone, err = c.zoneNamed(row[5], row[6])
	return err
}

// timeZoneOf reads a URL's timezone, as the drivers for Node and Java spell it. "" leaves the server's.
func timeZoneOf(parameter string) string {
	switch parameter {
	case "local", "LOCAL", "SERVER":
		return ""
	case "Z", "UTC":
		return "+00:00"
	}
	return strings.Replace(parameter, " ", "+", 1) // a query's + is decoded as a space
}

// checkVersion refuses a server whose information_schema lacks what we read: check constraints, or ignored indexes.
func checkVersion(version string, mariaDB bool) error {
	name, oldest := "MySQL", []int{8, 0, 16}
	if mariaDB {
		name, oldest = "MariaDB", []int{10, 6, 0}
	}
	have := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &have[0], &have[1], &have[2]); err != nil || slices.Compare(have, oldest) >= 0 {
		return nil
	}
	return fmt.Errorf("its server is %s %d.%d.%d, and the oldest that works is %d.%d.%d", name, have[0], have[1], have[2], oldest[0], oldest[1], oldest[2])
}

// timeLimit returns the assignments that make the server end, by itself, what a call of this length has left behind.
func (c *conn) timeLimit(timeout time.Duration) string {
	statement := sqlsource.Stricter(timeout, c.inherited.statementTimeout)
	// MySQL's own limit holds for a SELECT only.
	locks := fmt.Sprintf("innodb_lock_wait_timeout = %d, lock_wait_timeout = %d",
		afterTimeout(timeout, c.inherited.rowLockTimeout), afterTimeout(timeout, c.inherited.tableLockTimeout))
	if c.mariaDB {
		return fmt.Sprintf("max_statement_time = %.6f, idle_transaction_timeout = %d, %s", statement.Seconds(), afterTimeout(timeout, c.inherited.idleTimeout), locks)
	}
	return fmt.Sprintf("max_execution_time = %d, %s", statement.Milliseconds(), locks)
}

// afterTimeout is in whole seconds.
func afterTimeout(timeout, theirs time.Duration) int {
	return int(math.Ceil(sqlsource.Stricter(timeout+sqlsource.AbandonedAfter, theirs).Seconds()))
}

// opening returns a statement that starts a transaction, such that the server ends it if we vanish.
func (c *conn) opening(start string) string {
	if c.mariaDB {
		return start
	}
	return fmt.Sprintf("SET SESSION wait_timeout = %d; %s", afterTimeout(c.timeout, c.inherited.idleTimeout), start)
}

// closing returns a statement that ends a transaction, undoes opening, and lets the clock run again.
func (c *conn) closing(end string) string {
	if c.clockStopped {
		end, c.clockStopped = end+"; SET timestamp = DEFAULT", false
	}
	if c.mariaDB {
		return end
	}
	return fmt.Sprintf("%s; SET SESSION wait_timeout = %.0f", end, c.inherited.idleTimeout.Seconds())
}

// mayWrite is asked before START TRANSACTION READ WRITE, which would override the server's default.
func (c *conn) mayWrite() error {
	if c.inherited.readOnly {
		return &sqlsource.ReadOnlyServer{Message: "the server has transaction_read_only on."}
	}
	return nil
}

func (c *conn) Line() *sqlsource.Line { return &c.line }

func (c *conn) Ping(ctx context.Context) error {
	return c.watch(ctx, func() error { return c.session.Ping(context.Background()) })
}

func (c *conn) EndIfIdle(ctx context.Context, session sqlsource.Session) (ended bool, err error) {
	if session.Server != c.line.Session.Server {
		return false, nil
	}
	err = c.watch(ctx, func() error {
		const id, command, seconds = 0, 4, 5
		sessions, err := c.rows(c.unlimited("SHOW PROCESSLIST"))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(sessions, func(row []string) bool { return row[id] == session.ID })
		if i < 0 {
			ended = true
			return nil
		}
		// The server subtracts whole seconds, so its 1 may be an instant.
		idleFor, _ := strconv.Atoi(sessions[i][seconds])
		ended = sessions[i][command] == "Sleep" && idleFor >= 2
		if ended {
			_, err = c.rows("KILL " + session.ID)
		}
		return err
	})
	return ended, err
}
