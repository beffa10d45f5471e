package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A maskCase is one rule on the members, and what each row then shows.
type maskCase struct {
	name   string
	policy object
	shows  string
}

var maskCases = []maskCase{
	{"no-mask", object{}, price},
	{"hash", object{"masks": object{"member.email": "hash"}}, `\"h_`},
	{"last4", object{"masks": object{"member.phone": "last4"}}, `***0`},
	{"domain", object{"masks": object{"member.email": "domain"}}, `***@example.com`},
	{"year", object{"masks": object{"member.born": "year"}}, `-**-**`},
	{"lookup", object{"masks": object{"member.phone": "lookup"}}, `[REDACTED]`},
	{"json-key", object{"denyColumns": []string{"member.settings->ssn"}}, `theme`},
	{"nested-key", object{"denyColumns": []string{"member.settings->kind"}}, `every`},
}

const (
	memberRows = 200
	memberSQL  = "SELECT id, name, email, phone, born, settings, fee FROM member WHERE id >= {n} AND visits <> -{u} ORDER BY id LIMIT 200"
)

func newMembers(e *testdb.Engine) (*testdb.DB, error) {
	return newDatabase(e,
		spell(e, "CREATE TABLE member (id integer PRIMARY KEY, name varchar(40), email varchar(60), phone varchar(20), born date, settings {json}, fee decimal(10, 2), visits int)"),
		insert("member", keys+memberRows, func(i int) string {
			settings := fmt.Sprintf(`{"theme": "dark", "ssn": "%09d", "alerts": [{"kind": "mail", "every": %d}]}`, i, i%7)
			return fmt.Sprintf("%d, '%s', 'member%d@example.com', '+1 555 020 0%03d', '19%02d-05-17', '%s', %s, %d",
				i, surnames[i%len(surnames)], i, i%1000, 40+i%60, settings, price, i%50)
		}))
}

// compareMasks reads 200 rows under each mask and under a rule on a JSON key, beside the peers, which read them bare.
func compareMasks(b *bench) error {
	engines, err := testdb.Named(cmp.Or(b.Engines, "postgres15"))
	if err != nil {
		return err
	}
	for _, e := range engines {
		db, err := newMembers(e)
		if err != nil {
			return err
		}
		peers := slices.DeleteFunc(b.entrants(db), func(en entrant) bool { return en.pkg == "" })
		out := table{
			heading: fmt.Sprintf("## Masks and JSON keys on %s, %d rows", e, memberRows),
			columns: slices.Concat([]string{"cell"}, figureColumns, []string{"× the best peer's calls/s"}),
		}
		for _, overHTTP := range []bool{false, true} {
			b.timeMasks(&out, db, able(peers, e, overHTTP), overHTTP)
		}
	}
	return nil
}

func (b *bench) timeMasks(out *table, db *testdb.DB, peers []entrant, overHTTP bool) {
	cell := func(name string) string { return cellName(db.Engine, "masks/"+name, overHTTP) }
	cases := slices.DeleteFunc(slices.Clone(maskCases), func(c maskCase) bool { return !b.wants(cell(c.name)) })
	if len(cases) == 0 {
		return
	}
	call := func(tool, want string) workload {
		return storeQuery{sql: memberSQL, want: want, rows: memberRows}.call(tool)
	}

	var against contest
	for _, peer := range peers {
		if f, err := peer.measure(call(peer.tool, price), overHTTP, b.Duration); b.succeeded(cell(peer.name), err) {
			against.record(peer, f)
		}
	}
	for _, c := range cases {
		s := b.ours(gatewayConfig(sqlSource(db, c.policy), object{"security": object{"key": securityKey}}))
		f, err := s.measure(call("db_query", c.shows), overHTTP, b.Duration)
		if !b.succeeded(cell(c.name), err) {
			continue
		}
		against.ours = &f
		multiple := ""
		if r, ok := against.againstBest(func(f figures) float64 { return f.callsPerSecond }, slices.Max); ok {
			multiple = ratio(r)
		}
		out.row(slices.Concat([]string{cell(c.name)}, f.cells(), []string{multiple})...)
	}
}

const securityKey = "the benchmark's key, of thirty-two bytes or more"
