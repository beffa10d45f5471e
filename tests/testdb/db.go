package testdb

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/mongo"
)

// Password is that of every account on a SQL server.
const Password = "test-Passw0rd"

// Null is how Rows shows SQL's NULL.
const Null = "NULL"

// A DB is one database. On a SQL server its owner is an account of the same name, which is no superuser.
type DB struct {
	Engine *Engine
	Server *Server
	Name   string
	URL    string // what a source's url takes; for SQLite, the file's path

	SQL   *sql.DB // as the owner; runs several statements at once
	Admin *sql.DB // as a superuser, in this database
	Mongo *mongo.Database

	number int64
}

// Create makes an empty database.
func (s *Server) Create() (*DB, error) {
	db := &DB{Engine: s.Engine, Server: s, number: s.databases.Add(1)}
	db.Name = fmt.Sprintf("db%04d", db.number)
	if err := s.Engine.flavor.create(db); err != nil {
		return nil, fmt.Errorf("creating a database on %s: %w", s.Engine, err)
	}
	return db, nil
}

// New makes a database, runs the SQL scripts in it, and drops it when the test ends.
func (s *Server) New(t testing.TB, scripts ...string) *DB {
	t.Helper()
	db, err := s.Create()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Drop(); err != nil {
			t.Logf("dropping %s: %v", db.Name, err)
		}
	})
	for _, script := range scripts {
		db.Exec(t, script)
	}
	return db
}

// Drop closes the handles and removes the database.
func (db *DB) Drop() error {
	if db.SQL != nil {
		db.SQL.Close()
		db.Admin.Close()
	}
	return db.Engine.flavor.drop(db)
}

func (db *DB) open(driver, ownerDSN, adminDSN string) (err error) {
	if db.SQL, err = sql.Open(driver, ownerDSN); err != nil {
		return err
	}
	db.Admin, err = sql.Open(driver, adminDSN)
	return err
}

// Exec runs one or more statements as the owner.
func (db *DB) Exec(t testing.TB, script string, args ...any) {
	t.Helper()
	execute(t, db.SQL, script, args)
}

// AdminExec runs one or more statements as a superuser.
func (db *DB) AdminExec(t testing.TB, script string, args ...any) {
	t.Helper()
	execute(t, db.Admin, script, args)
}

func execute(t testing.TB, handle *sql.DB, script string, args []any) {
	t.Helper()
	if _, err := handle.Exec(script, args...); err != nil {
		t.Fatalf("%v\nin: %.500s", err, strings.TrimSpace(script))
	}
}

// Rows returns a query's result as text.
func (db *DB) Rows(t testing.TB, query string, args ...any) [][]string {
	t.Helper()
	rows, err := TextRows(db.SQL.Query(query, args...))
	if err != nil {
		t.Fatalf("%v\nin: %.500s", err, query)
	}
	return rows
}

// Value returns a query's one value as text.
func (db *DB) Value(t testing.TB, query string, args ...any) string {
	t.Helper()
	rows := db.Rows(t, query, args...)
	if len(rows) != 1 || len(rows[0]) != 1 {
		t.Fatalf("want one value, got %q\nin: %s", rows, query)
	}
	return rows[0][0]
}

// TextRows reads what a call of Query returned.
func TextRows(rows *sql.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			if row[i] = cell.String; !cell.Valid {
				row[i] = Null
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// URLThrough returns the database's URL with another host and port, such as a proxy's.
func (db *DB) URLThrough(addr string) string {
	return strings.Replace(db.URL, db.Server.Addr(), addr, 1)
}

func (s *Server) accountURL(user, database string) string {
	u := url.URL{Scheme: s.Engine.Kind, User: url.UserPassword(user, Password), Host: s.Addr(), Path: database}
	return u.String()
}
