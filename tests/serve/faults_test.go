//go:build unix

package serve

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var servers = append(append([]*testdb.Engine{}, testdb.Postgreses...), testdb.MySQLs...)

func readSalary(t *testing.T, c *e2e.Client) e2e.Reply {
	t.Helper()
	return c.Call(t, "db_query", e2e.Args{"sql": salaries})
}

func TestConnectionStrings(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shopScript)
		const password = "qq1@qq2#qq3/qq4?qq5"
		if e.Dialect == "postgres" {
			db.AdminExec(t, fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", db.Name, password))
		} else {
			db.AdminExec(t, fmt.Sprintf("ALTER USER %s IDENTIFIED BY '%s'", db.Name, password))
		}
		try := func(address string) string {
			out := e2e.Command{Config: e2e.YAML(t, sourceAt(db, "${env:URL}")), Env: []string{"URL=" + address},
				Args: []string{"call", "db_query", `{"sql":"` + salaries + `"}`}}.Run(t)
			e2e.Lacks(t, out.Stdout+out.Stderr, "qq1", "qq2", "qq3", "qq4", "qq5")
			return out.Stdout + out.Stderr
		}
		account := e.Dialect + "://" + url.UserPassword(db.Name, password).String() + "@"
		place := db.Server.Addr() + "/" + db.Name
		e2e.Holds(t, try(account+place), "5000")
		if out := try(e.Dialect + "://" + db.Name + ":" + password + "@" + place); !strings.Contains(out, "5000") {
			e2e.Holds(t, out, "%2F")
		}
		e2e.Holds(t, strings.ToLower(try(e.Dialect+"://"+db.Name+":qq1@"+place)), "unavailable", "password")
		for _, parameter := range []string{"useSSL=false", "currentSchema=public"} {
			if out := try(account + place + "?" + parameter); !strings.Contains(out, "5000") {
				name, _, _ := strings.Cut(parameter, "=")
				e2e.Holds(t, strings.ToLower(out), strings.ToLower(name))
			}
		}

		if e.Dialect == "postgres" {
			e2e.Holds(t, try(fmt.Sprintf("%s/%s?host=%s&port=%d", account, db.Name, db.Server.Dir, db.Server.Port)), "5000")
		} else {
			e2e.Holds(t, try(account+"localhost/"+db.Name+"?socket="+db.Value(t, "SELECT @@socket")), "5000")
		}
	})
}

// giveTo copies a file into a server's folder, under the account that the server runs as.
func giveTo(t *testing.T, server *testdb.Server, path string) string {
	text, err := os.ReadFile(path)
	testdb.Require(t, err)
	copied := filepath.Join(server.Dir, filepath.Base(filepath.Dir(path))+".pem")
	testdb.Require(t, os.WriteFile(copied, text, 0o600))
	folder, err := os.Stat(server.Dir)
	testdb.Require(t, err)
	testdb.Require(t, os.Chown(copied, int(folder.Sys().(*syscall.Stat_t).Uid), -1))
	return copied
}

func TestPostgresVerifiesItsServer(t *testing.T) {
	cert, key := certificateFiles(t)
	server := testdb.Postgres15.Private(t)
	db := server.New(t, shopScript)
	try := func(host, parameters string) e2e.Output {
		address, _, _ := strings.Cut(db.URLThrough(fmt.Sprintf("%s:%d", host, server.Port)), "?")
		return e2e.Command{Config: e2e.YAML(t, sourceAt(db, address+"?sslmode=verify-full"+parameters)),
			Args: []string{"call", "db_query", `{"sql":"` + salaries + `"}`}}.Run(t)
	}
	e2e.Holds(t, try("127.0.0.1", "&sslrootcert="+cert).Stderr, "TLS")

	for setting, path := range map[string]string{"ssl_cert_file": cert, "ssl_key_file": key} {
		db.AdminExec(t, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, giveTo(t, server, path)))
	}
	db.AdminExec(t, "ALTER SYSTEM SET ssl = on")
	server.Restart(t)
	e2e.Holds(t, try("127.0.0.1", "&sslrootcert="+cert).Stdout, "5000")
	e2e.Holds(t, try("127.0.0.1", "").Stderr, "certificate")
	e2e.Holds(t, try("localhost", "&sslrootcert="+cert).Stderr, "certificate")
	e2e.Holds(t, try("127.0.0.1", "&sslrootcert="+cert+".missing").Stderr, ".missing")
}

func TestBehindPgBouncer(t *testing.T) {
	db := testdb.Postgres15.New(t, shopScript, "CREATE TABLE moments (at timestamptz); INSERT INTO moments VALUES ('2020-06-01 12:00+00')")
	// Resetting after each transaction stands for getting another client's server connection.
	for _, settings := range [][]string{{"default_pool_size = 2"}, {"server_reset_query_always = 1"}} {
		db.Exec(t, "UPDATE orders SET hits = 0")
		config := e2e.YAML(t, sharedToken+noLimit+sourceAt(db, db.PgBouncer(t, settings...)))
		replicas := []*e2e.Server{e2e.HTTP(t, config), e2e.HTTP(t, config)}
		var workers []<-chan answer
		for worker := range 6 {
			workers = append(workers, inBackground(func() (last answer) {
				s := replicas[worker%2]
				for i := range 20 {
					read := call(s, "shared", "db_query", e2e.Args{"sql": "SELECT at, $1::int AS n FROM moments", "params": []int{i}})
					e2e.Holds(t, read.Text, `"2020-06-01T12:00:00Z"`, fmt.Sprintf(`"n":%d}`, i))
					last = call(s, "shared", "db_execute", e2e.Args{"sql": hit})
					e2e.Want(t, "a write", last.Message+last.JSON, `{"rowsAffected":1}`)
				}
				return last
			}))
		}
		for _, done := range workers {
			<-done
		}
		e2e.Want(t, "writes", hits(t, db), "120")
	}
}

func TestDatabaseGoesAndComesBack(t *testing.T) {
	testdb.Each(t, []*testdb.Engine{testdb.Postgres15, testdb.MariaDB}, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		server := e.Private(t)
		db := server.New(t, shopScript)
		server.Stop()
		c := e2e.Stdio(t, e2e.YAML(t, source(db)+fmt.Sprintf("  other: {kind: sqlite, url: %q}", testdb.SQLite.New(t, shopScript).URL)))
		e2e.Holds(t, strings.Join(c.ToolNames(t), " "), "db_query", "other_list_tables")
		e2e.Holds(t, c.Call(t, "other_list_tables", nil).JSON, "orders")
		readSalary(t, c).WantError(t, "unavailable")

		server.Restart(t)
		e2e.Holds(t, readSalary(t, c).Text, "5000")
		server.Restart(t)
		e2e.Holds(t, readSalary(t, c).Text, "5000")

		dropConnections := func() {
			if e.Dialect == "postgres" {
				db.AdminExec(t, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '"+db.Name+"'")
			} else {
				db.AdminExec(t, "KILL USER "+db.Name)
			}
		}
		e2e.Eventually(t, "the test's own handle is back", func() bool { return db.Admin.Ping() == nil })
		dropConnections()
		e2e.Holds(t, readSalary(t, c).Text, "5000")
		dropConnections()
		e2e.Holds(t, c.Call(t, "db_execute", e2e.Args{"sql": hit}).Text, "rowsAffected")
		e2e.Holds(t, c.Call(t, "db_query", e2e.Args{"sql": "SELECT hits FROM orders WHERE id = 1"}).JSON, `"hits":1`)
		e2e.Lacks(t, c.Process.Stderr.String(), testdb.Password)
	})
}

const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"script","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func TestTwoStdioServersReadAFileAndShareALog(t *testing.T) {
	const calls = 500
	port, err := testdb.FreePort()
	testdb.Require(t, err)
	config := e2e.YAML(t, noLimit+auditToFile+source(testdb.Postgres15.New(t, shopScript))+fmt.Sprintf("metrics: {listen: \"127.0.0.1:%d\"}", port))
	e2e.Stdio(t, config)
	e2e.Want(t, "the metrics port's status", get(fmt.Sprintf("http://127.0.0.1:%d/metrics", port)).status, 0)

	requests := handshake
	for id := 1; id <= calls; id++ {
		requests += callLine(id, "db_query", e2e.Args{"sql": salaries})
	}
	requests = strings.TrimSuffix(requests, "\n")
	file, err := os.Open(e2e.WriteFile(t, "requests.jsonl", requests))
	testdb.Require(t, err)
	defer file.Close()
	fromFile, fromPipe := e2e.Command{Config: config}.Cmd(t, "serve"), e2e.Command{Config: config}.Cmd(t, "serve")
	fromFile.Stdin, fromPipe.Stdin = file, strings.NewReader(requests)
	for _, cmd := range []*exec.Cmd{fromFile, fromPipe} {
		cmd.Stdout = new(bytes.Buffer)
		testdb.Require(t, cmd.Start())
	}
	for _, cmd := range []*exec.Cmd{fromFile, fromPipe} {
		testdb.Require(t, cmd.Wait())
		replies := cmd.Stdout.(*bytes.Buffer).String()
		e2e.Want(t, "lines on stdout", strings.Count(replies, "\n"), calls+1)
		e2e.Want(t, "answers", strings.Count(replies, `salary\":5000`), calls)
	}
	e2e.Want(t, "whole audit lines", len(readAudit(t, auditPath(config))), 2*calls)
}

func TestStatementStopsInTheDatabase(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t, shopScript, "CREATE TABLE n (i int); INSERT INTO n VALUES (0)"+strings.Repeat(",(1)", 999))
		endless := e2e.Args{"sql": "SELECT sum(a.i + b.i + c.i + d.i) AS endless FROM n a, n b, n c, n d"}
		running := "SELECT count(*) FROM information_schema.processlist WHERE info LIKE '%endless%' AND command <> 'Sleep' AND id <> connection_id()"
		if e.Dialect == "postgres" {
			running = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%endless%' AND state = 'active' AND pid <> pg_backend_pid()"
		}
		stopped := func() bool { return db.Value(t, running) == "0" }

		c := e2e.Stdio(t, e2e.YAML(t, source(db)+"    limits: {timeoutMs: 1000}"))
		c.Call(t, "db_query", endless).WantError(t, "timeout")
		e2e.Eventually(t, "the timed-out statement stops", stopped)

		patient := source(db) + "    limits: {timeoutMs: 60000}\n"
		for _, c := range []*e2e.Client{e2e.Stdio(t, e2e.YAML(t, patient)), e2e.HTTP(t, e2e.YAML(t, sharedToken+patient)).Connect(t, "shared")} {
			ctx, cancel := context.WithCancel(t.Context())
			go c.Try(ctx, "db_query", endless)
			e2e.Eventually(t, "the statement runs", func() bool { return !stopped() })
			cancel()
			e2e.Eventually(t, "the cancelled statement stops", stopped)
			await(t, &c.Process.Stderr, `"code":"cancelled"`)
			e2e.Holds(t, readSalary(t, c).Text, "5000")
		}
	})
}
