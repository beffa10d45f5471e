package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// company is a config whose agents each have a policy of their own. The first agent's token is given.
func company(db *testdb.DB, agentCount, tableCount int, firstToken string) object {
	tables := object{}
	for i := range tableCount {
		tables[tableName(i)] = "read"
	}
	source := sqlSource(db, object{"defaultAccess": "none", "tables": tables, "denyColumns": []string{"*.secret"}})
	source["id"] = "db"
	var agents []object
	for i := range agentCount {
		own := object{}
		for n := range 20 {
			own[tableName((i*7+n)%tableCount)] = "read"
		}
		id, token := fmt.Sprint("agent", i), fmt.Sprint("token", i)
		if i == 0 {
			token = firstToken
		}
		policy := object{"defaultAccess": "none", "tables": own, "denyColumns": []string{tableName(i*7%tableCount) + ".amount"}}
		agents = append(agents, object{"id": id, "tokens": []object{{"hash": e2e.Hash(token)}}, "sources": object{"db": object{"policy": policy}}})
	}
	return gatewayConfig(source, object{"sources": []object{source}, "agents": agents, "transport": object{"kind": "http"}})
}

// rowsForEach gives each of manyTables as many rows as a scan samples.
func rowsForEach(tableCount int) string {
	return repeated(tableCount, "", func(i int) string {
		return "\nINSERT INTO " + tableName(i) + " SELECT n, NULL, 'Code no. ' || n, n / 4.0, DATE '2024-01-01' + n, 'hidden' FROM generate_series(1, 100) n"
	})
}

func timeCommands(b *bench) error {
	const runs = 3
	sizes := func(scale int) (agents, tables int) { return 100 * scale, 500 * scale }
	out := table{
		heading: fmt.Sprintf("## Each command, small and ten times larger\n\nEach agent has a policy of its own. Times are the median of up to %d runs.", runs),
		columns: []string{"cell", "size", "ms", "growth"},
	}
	for _, line := range []string{
		"validate", "validate --live", "resolve", "resolve --agent agent1", "diff mcpolyglot.json changed.json", "tools",
		"call --agent agent1 db_list_tables", "doctor", "scan", "report -o report.html", "import original.ts", "init URL", "reload",
	} {
		cell := "commands/" + line
		if !b.wants(cell) {
			continue
		}
		var small time.Duration
		for _, scale := range scales {
			agents, tables := sizes(scale)
			script := manyTables(tables)
			if line == "scan" {
				script += rowsForEach(tables)
			}
			db, err := databaseFor(testdb.Postgres15, script)
			if err != nil {
				return err
			}
			before, after := company(db, agents, tables, sharedToken), company(db, agents, tables, "rotated")
			took, err := medianOf(runs, func() (time.Duration, error) {
				if line == "reload" {
					return b.timeReload(before, after)
				}
				return b.timeCommand(strings.Fields(strings.Replace(line, "URL", db.URL, 1)), before, after)
			})
			if !b.succeeded(cell, err) {
				break
			}
			growth := ""
			if small == 0 {
				small = took
			} else {
				growth = ratio(took.Seconds() / small.Seconds())
			}
			out.row(cell, fmt.Sprintf("%d agents, %d tables", agents, tables), milliseconds(took), growth)
		}
	}
	return nil
}

func (b *bench) timeCommand(args []string, config, changed object) (time.Duration, error) {
	files := map[string]string{"mcpolyglot.json": toJSON(config), "changed.json": toJSON(changed), "original.ts": "export default " + toJSON(config)}
	if args[0] == "init" {
		files = nil
	}
	dir, err := workspace(files)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	var stderr bytes.Buffer
	cmd := command(dir, append([]string{b.gateway}, args...)...)
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%w\n%.1000s", err, &stderr)
	}
	return time.Since(began), nil
}

// timeReload measures from a change of the config file until the old token is refused.
func (b *bench) timeReload(config, changed object) (took time.Duration, err error) {
	s := b.ours(config)
	err = s.use(true, 0, func(run *session) error {
		text := []byte(toJSON(changed))
		began := time.Now()
		if err := os.WriteFile(filepath.Join(run.cmd.Dir, "http.json"), text, 0o600); err != nil {
			return err
		}
		var reply bytes.Buffer
		for run.request("ping", "{}", s.token, &reply) == nil {
			time.Sleep(5 * time.Millisecond)
		}
		took = time.Since(began)
		if !strings.Contains(reply.String(), "unauthorized") {
			return fmt.Errorf("want a refusal, got %q", &reply)
		}
		return nil
	})
	return took, err
}
