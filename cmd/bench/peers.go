package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// An entrant is a contender that is set up for one database.
type entrant struct {
	contender
	server
}

// A contest holds one cell's figures.
type contest struct {
	cell   string
	ours   *figures
	tenant *figures // ours, under a row filter and a mask
	peers  []figures
}

func (c *contest) record(e entrant, f figures) {
	switch {
	case e.name == tenantContender:
		c.tenant = &f
	case e.pkg == "":
		c.ours = &f
	default:
		c.peers = append(c.peers, f)
	}
}

// againstBest divides our figure by the best peer's. It is false when either is missing.
func (c contest) againstBest(figure func(figures) float64, best func([]float64) float64) (float64, bool) {
	if c.ours == nil || len(c.peers) == 0 {
		return 0, false
	}
	var peers []float64
	for _, f := range c.peers {
		peers = append(peers, figure(f))
	}
	return figure(*c.ours) / best(peers), true
}

func comparePeers(b *bench) error {
	engines, err := testdb.Named(cmp.Or(b.Engines, "postgres15,mysql,sqlite"))
	if err != nil {
		return err
	}
	for _, e := range engines {
		db, err := newStore(e)
		if err != nil {
			return err
		}
		entrants := b.entrants(db)
		fmt.Printf("\n## Beside the peers on %s\n", e)
		contests := b.runContests(e, entrants)
		printRatios("mcpolyglot", contests)
		printRatios("With a row filter and a mask besides, mcpolyglot", asTenant(contests))
		b.compareStarts(e, entrants)
		b.compareReplySizes(db, contests)
		if e.Dialect == "postgres" {
			b.runPgbench(db)
		}
	}
	return nil
}

// entrants sets up the chosen servers for a database.
func (b *bench) entrants(db *testdb.DB) []entrant {
	var entrants []entrant
	for _, c := range contenders {
		if slices.Contains(b.Servers, c.name) {
			if s, err := c.server(b, db); b.succeeded(c.name, err) {
				entrants = append(entrants, entrant{c, s})
			}
		}
	}
	return entrants
}

func able(entrants []entrant, e *testdb.Engine, overHTTP bool) []entrant {
	return slices.DeleteFunc(slices.Clone(entrants), func(en entrant) bool { return en.lacks != nil && en.lacks(e, overHTTP) })
}

func cellName(e *testdb.Engine, workload string, overHTTP bool) string {
	return e.Name + "/" + workload + "/" + transportName(overHTTP)
}

func (b *bench) runContests(e *testdb.Engine, entrants []entrant) (contests []contest) {
	out := table{
		heading: "mcpolyglot denies a column of each table, redacts, wraps and writes its audit file. No statement's text repeats.\n" +
			fmt.Sprintf("One call is in flight on stdio, and %d on HTTP.", inFlight),
		columns: append([]string{"cell", "server"}, figureColumns...),
	}
	for _, q := range storeQueries {
		for _, overHTTP := range []bool{false, true} {
			c := contest{cell: cellName(e, q.name, overHTTP)}
			if !b.wants(c.cell) {
				continue
			}
			running := able(entrants, e, overHTTP)
			// The servers take turns, so that a change in the machine's load weighs on all.
			runs := make([][]figures, len(running))
			for range b.Runs {
				for i, en := range running {
					if f, err := en.measure(q.call(en.tool), overHTTP, b.Duration); b.succeeded(c.cell+" on "+en.name, err) {
						runs[i] = append(runs[i], f)
					}
				}
			}
			for i, en := range running {
				if len(runs[i]) > 0 {
					f := medianRun(runs[i])
					c.record(en, f)
					out.row(append([]string{c.cell, en.name}, f.cells()...)...)
				}
			}
			contests = append(contests, c)
		}
	}
	return contests
}

// medianRun returns the run with the median number of calls a second.
func medianRun(runs []figures) figures {
	slices.SortFunc(runs, func(a, b figures) int { return cmp.Compare(a.callsPerSecond, b.callsPerSecond) })
	return runs[len(runs)/2]
}

// asTenant puts the figures under a row filter and a mask in place of ours.
func asTenant(contests []contest) []contest {
	contests = slices.Clone(contests)
	for i := range contests {
		contests[i].ours = contests[i].tenant
	}
	return contests
}

func printRatios(subject string, contests []contest) {
	measures := []struct {
		figure func(figures) float64
		best   func([]float64) float64
		ratios []float64
	}{
		{figure: func(f figures) float64 { return f.callsPerSecond }, best: slices.Max[[]float64]},
		{figure: func(f figures) float64 { return f.cpu.Seconds() }, best: slices.Min[[]float64]},
		{figure: func(f figures) float64 { return f.p99.Seconds() }, best: slices.Min[[]float64]},
		{figure: func(f figures) float64 { return float64(f.peakMemory) }, best: slices.Min[[]float64]},
	}
	out := table{heading: subject + " as a multiple of the best peer for each figure:", columns: []string{"cell", "calls/s", "CPU a call", "p99", "peak memory"}}
	for _, c := range contests {
		cells := []string{c.cell}
		for i, m := range measures {
			if r, ok := c.againstBest(m.figure, m.best); ok {
				measures[i].ratios, cells = append(m.ratios, r), append(cells, ratio(r))
			}
		}
		if len(cells) > 1 {
			out.row(cells...)
		}
	}
	if out.begun {
		cells := []string{"**geometric mean**"}
		for _, m := range measures {
			cells = append(cells, "**"+ratio(geometricMean(m.ratios))+"**")
		}
		out.row(cells...)
	}
}

func (b *bench) compareStarts(e *testdb.Engine, entrants []entrant) {
	const starts = 5
	out := table{heading: fmt.Sprintf("From starting the process to the first row, the median of %d starts:", starts), columns: []string{"cell", "server", "ms"}}
	for _, overHTTP := range []bool{false, true} {
		c := contest{cell: cellName(e, "start", overHTTP)}
		if !b.wants(c.cell) {
			continue
		}
		for _, en := range able(entrants, e, overHTTP) {
			median, err := medianOf(starts, func() (time.Duration, error) {
				f, err := en.measure(storeQueries[0].call(en.tool), overHTTP, 0)
				return f.firstResult, err
			})
			if b.succeeded(c.cell+" on "+en.name, err) {
				c.record(en, figures{firstResult: median})
				out.row(c.cell, en.name, milliseconds(median))
			}
		}
		if r, ok := c.againstBest(func(f figures) float64 { return f.firstResult.Seconds() }, slices.Min); ok {
			out.row(c.cell, "**mcpolyglot ÷ the fastest peer**", "**"+ratio(r)+"**")
		}
	}
}

func (b *bench) compareReplySizes(db *testdb.DB, contests []contest) {
	arrays := b.ours(gatewayConfig(sqlSource(db, storePolicy), object{"server": object{"rows": "arrays"}}))
	size := func(f figures) float64 { return float64(f.replyBytes) }
	out := table{heading: "Reply bytes, and their multiple of the leanest peer's:", columns: []string{"cell", "`rows: objects`", "`rows: arrays`"}}
	for _, q := range storeQueries {
		i := slices.IndexFunc(contests, func(c contest) bool { return c.cell == cellName(db.Engine, q.name, false) && c.ours != nil })
		if i < 0 {
			continue
		}
		c := contests[i]
		lean, err := arrays.measure(q.call("db_query"), false, 0)
		if !b.succeeded(c.cell+" with arrays", err) {
			continue
		}
		cells := []string{c.cell}
		for _, c.ours = range []*figures{c.ours, &lean} {
			text := number(size(*c.ours))
			if r, ok := c.againstBest(size, slices.Min); ok {
				text += " (" + ratio(r) + ")"
			}
			cells = append(cells, text)
		}
		out.row(cells...)
	}
}
