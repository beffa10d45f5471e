package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A writeCell is one way to write. The first is the plain one, to which the others are compared.
type writeCell struct {
	name             string
	statements       int
	keyed, allowance bool
	redis            bool
}

var writeCells = []writeCell{
	{name: "plain", statements: 1},
	{name: "keyed", statements: 1, keyed: true},
	{name: "keyed-redis", statements: 1, keyed: true, redis: true},
	{name: "allowance", statements: 1, allowance: true},
	{name: "five-statements", statements: 5},
}

func (c writeCell) workload() workload {
	update := object{"sql": "UPDATE wallets SET balance = balance + {u} WHERE id = {n}"}
	args := update
	if c.statements > 1 {
		args = object{"statements": slices.Repeat([]object{update}, c.statements)}
	}
	if c.keyed {
		args["idempotencyKey"] = "key-{u}"
	}
	return workload{tool: "db_execute", args: toJSON(args), want: fmt.Sprintf(`"rowsAffected\":%d}`, c.statements)}
}

func (c writeCell) server(b *bench, db *testdb.DB) (server, error) {
	policy := object{"tables": object{"wallets": "write"}, "denyColumns": []string{"wallets.secret"}, "maxWritesPerCall": 5}
	if c.allowance {
		policy["maxWritesPerHour"] = 1_000_000_000
	}
	more := object{}
	if c.redis {
		store, err := createOn(testdb.Redis)
		if err != nil {
			return server{}, err
		}
		more["state"] = object{"url": store.URL}
	}
	return b.ours(gatewayConfig(sqlSource(db, policy), more)), nil
}

func createOn(e *testdb.Engine) (*testdb.DB, error) {
	server, err := e.Shared()
	if err != nil {
		return nil, err
	}
	return server.Create()
}

func newWallets(e *testdb.Engine) (*testdb.DB, error) {
	db, err := createOn(e)
	if err != nil {
		return nil, err
	}
	script := "CREATE TABLE wallets (id INT PRIMARY KEY, balance BIGINT NOT NULL DEFAULT 0, secret TEXT); INSERT INTO wallets (id) VALUES (1)"
	for id := 2; id <= keys; id++ {
		script += fmt.Sprintf(", (%d)", id)
	}
	_, err = db.SQL.Exec(script)
	return db, err
}

func timeWrites(b *bench) error {
	engines, err := testdb.Named(cmp.Or(b.Engines, "postgres15,mysql,sqlite"))
	if err != nil {
		return err
	}
	out := table{
		heading: "## Writes\n\nOne call at a time, on stdio. Each statement updates a row by its key.",
		columns: append(append([]string{"cell"}, figureColumns...), "time a call, as a multiple of plain"),
	}
	for _, e := range engines {
		db, err := newWallets(e)
		if err != nil {
			return err
		}
		var plain float64
		for i, c := range writeCells {
			cell := fmt.Sprintf("writes/%s/%s", e, c.name)
			if i > 0 && !b.wants(cell) {
				continue
			}
			s, err := c.server(b, db)
			if !b.succeeded(cell, err) {
				continue
			}
			f, err := s.measure(c.workload(), false, b.Duration)
			if !b.succeeded(cell, err) {
				continue
			}
			if i == 0 {
				plain = f.callsPerSecond
			}
			out.row(append(append([]string{cell}, f.cells()...), number(plain/f.callsPerSecond))...)
		}
	}
	return nil
}
