package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// runPgbench prints the most that Postgres gives a client that does nothing with the rows.
func (b *bench) runPgbench(db *testdb.DB) {
	out := table{
		heading: "The limit: `pgbench` on the same statements, in calls a second.",
		columns: []string{"cell", "1 client", "1 client, prepared", fmt.Sprint(inFlight, " clients"), fmt.Sprint(inFlight, " clients, prepared")},
	}
	for _, q := range storeQueries {
		cell := db.Engine.Name + "/" + q.name + "/pgbench"
		if !b.wants(cell) {
			continue
		}
		cells := []string{cell}
		for _, clients := range []int{1, inFlight} {
			for _, protocol := range []string{"simple", "prepared"} {
				rate, err := b.pgbench(db, q.sql, clients, protocol)
				if !b.succeeded(cell, err) {
					return
				}
				cells = append(cells, number(rate))
			}
		}
		out.row(cells...)
	}
}

func (b *bench) pgbench(db *testdb.DB, sql string, clients int, protocol string) (float64, error) {
	script := fmt.Sprintf("\\set n random(1, %d)\n\\set u random(-1000000000, -1)\n%s;\n", keys, strings.NewReplacer("{n}", ":n", "-{u}", ":u").Replace(sql))
	dir, err := workspace(map[string]string{"script.sql": script})
	if err != nil {
		return 0, err
	}
	out, err := command(dir, filepath.Join(filepath.Dir(db.Server.Program), "pgbench"), "--no-vacuum", "--file=script.sql", "--protocol="+protocol,
		fmt.Sprint("--client=", clients), fmt.Sprint("--time=", max(1, int(b.Duration.Seconds()))), db.URL).CombinedOutput()
	rate := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)
	if err != nil || rate == nil {
		return 0, fmt.Errorf("pgbench: %v\n%s", err, out)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}
