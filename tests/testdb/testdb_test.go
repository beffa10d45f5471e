package testdb_test

import (
	"database/sql"
	"testing"

	"github.com/gomodule/redigo/redis"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestDataSurvivesARestartAndStaysInItsDatabase(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		server := e.Private(t)
		db := server.New(t, "CREATE TABLE notes (body varchar(9)); INSERT INTO notes VALUES ('kept')")
		server.Restart(t)
		db.SQL.SetMaxIdleConns(0)
		if got := db.Value(t, "SELECT body FROM notes"); got != "kept" {
			t.Errorf("got %q after the restart", got)
		}
		if _, err := server.New(t).SQL.Exec("SELECT body FROM notes"); err == nil {
			t.Error("a fresh database has another's table")
		}
	})
}

func TestPgBouncer(t *testing.T) {
	db := testdb.Postgres15.New(t)
	pooled, err := sql.Open("pgx", db.PgBouncer(t)+"?default_query_exec_mode=exec")
	testdb.Require(t, err)
	defer pooled.Close()
	var name string
	if err := pooled.QueryRow("SELECT current_database()").Scan(&name); err != nil || name != db.Name {
		t.Errorf("got %q, %v; want %q", name, err, db.Name)
	}
}

func TestMongoDB(t *testing.T) {
	if _, err := testdb.MongoDB.New(t).Mongo.Collection("notes").InsertOne(t.Context(), map[string]int{"n": 1}); err != nil {
		t.Error(err)
	}
}

func TestRedisDatabasesAreApart(t *testing.T) {
	for range 2 {
		conn, err := redis.DialURL(testdb.Redis.New(t).URL)
		testdb.Require(t, err)
		defer conn.Close()
		if n, err := redis.Int(conn.Do("INCR", "key")); n != 1 || err != nil {
			t.Errorf("a fresh database counts %d, error %v", n, err)
		}
	}
}
