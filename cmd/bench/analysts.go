package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// compareFilters measures what a row filter costs an analyst. Each query runs under the filter, and again
// with no policy and the filter written into it. Both go through the gateway, so the ratio is that of the plans.
func compareFilters(b *bench) error {
	engines, err := testdb.Named(cmp.Or(b.Engines, "postgres15,mysql,mariadb,sqlite"))
	if err != nil {
		return err
	}
	for _, e := range engines {
		unwanted := func(q analystQuery) bool { return !b.wants(e.Name + "/" + q.name) }
		queries := slices.DeleteFunc(slices.Clone(analystQueries), unwanted)
		if len(queries) == 0 {
			continue
		}
		db, err := newSales(e, b.Rows)
		if err != nil {
			return err
		}
		filtered, open := b.salesServers(db)
		const patience = 30 * time.Minute
		err = filtered.use(false, patience, func(filtered *session) error {
			return open.use(false, patience, func(open *session) error {
				b.timeQueries(e, queries, filtered, open)
				return nil
			})
		})
		if err := cmp.Or(err, db.Drop()); err != nil {
			return err
		}
	}
	return nil
}

// salesServers serves the database to an analyst of one tenant, and with no policy.
func (b *bench) salesServers(db *testdb.DB) (filtered, open server) {
	source := sqlSource(db, object{})
	source["limits"] = object{"rowCap": 1000, "timeoutMs": 60_000}
	const filter = "tenant_id = :tenant"
	policy := object{"rowFilters": object{"orders": filter, "customers": filter}, "denyColumns": []string{"*.secret"}}
	return b.asTenant(source, policy), b.ours(gatewayConfig(source, nil))
}

func (b *bench) timeQueries(e *testdb.Engine, queries []analystQuery, filtered, open *session) {
	out := table{
		heading: fmt.Sprintf("## Analysts' queries on %s, with %s orders", e, number(float64(b.Rows))),
		columns: []string{"query", "under the filter, ms", "filter by hand, ms", "ratio"},
	}
	var ratios []float64
	for _, q := range queries {
		guarded, byHand, err := timePair(filtered, open, q.text(e), b.Duration/4)
		if !b.succeeded(e.Name+"/"+q.name, err) {
			continue
		}
		r := guarded.Seconds() / byHand.Seconds()
		ratios = append(ratios, r)
		out.row(q.name, milliseconds(guarded), milliseconds(byHand), ratio(r))
	}
	if len(ratios) > 0 {
		out.row("**geometric mean**", "", "", "**"+ratio(geometricMean(ratios))+"**")
		out.row("**worst**", "", "", "**"+ratio(slices.Max(ratios))+"**")
	}
}

// A form is one way to ask a query, and what came of it.
type form struct {
	name    string
	session *session
	sql     string
	payload string
	times   []time.Duration
}

// timePair runs a query's two forms turn about, so that any other load falls on both, and returns their median times.
// The first turn warms the caches, and does not count.
func timePair(filtered, open *session, template string, budget time.Duration) (guarded, byHand time.Duration, err error) {
	a := &form{name: "under the filter", session: filtered, sql: withoutFilter(template)}
	b := &form{name: "with the filter by hand", session: open, sql: withFilterByHand(template)}
	order := []*form{a, b}
	for began := time.Now(); len(a.times) < 3 || time.Since(began) < budget; {
		for _, f := range order {
			payload, took, err := f.session.timeQuery(f.sql)
			if err != nil {
				return 0, 0, fmt.Errorf("%s: %w", f.name, err)
			}
			f.payload, f.times = payload, append(f.times, took)
		}
		if a.payload != b.payload {
			return 0, 0, fmt.Errorf("the rows differ:\n%.600s\n%.600s", a.payload, b.payload)
		}
		slices.Reverse(order) // the second finds the rows in the processor's cache
	}
	return median(a.times[1:]), median(b.times[1:]), nil
}

// timeQuery returns the payload of a reply that has at least one row, and the time until it had arrived.
func (run *session) timeQuery(sql string) (payload string, took time.Duration, err error) {
	params := toJSON(object{"name": "db_query", "arguments": object{"sql": sql}})
	var raw bytes.Buffer
	began := time.Now()
	err = run.request("tools/call", params, "", &raw)
	took = time.Since(began)
	if err != nil {
		return "", 0, err
	}

	var message struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	if err := json.Unmarshal(raw.Bytes(), &message); err != nil || len(message.Result.Content) != 1 {
		return "", 0, fmt.Errorf("wrong reply: %.400s", &raw)
	}
	reply := e2e.ParseReply(message.Result.Content[0].Text, message.Result.IsError)
	var table struct{ RowCount int }
	if err := json.Unmarshal([]byte(reply.JSON), &table); err != nil || table.RowCount == 0 {
		return "", 0, fmt.Errorf("no rows: %.400s", reply.Text)
	}
	return reply.JSON, took, nil
}
